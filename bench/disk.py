#!/usr/bin/python3
"""Sets the bytes that the hub keeps for a simulated day against VictoriaMetrics's, for the same
values, and tells what a node takes with all its minima, maxima and rollups."""
from pathlib import Path
from typing import Optional

from hub import BenchError, Hub
from load import Load, clock_at, simulation
from runner import folder, parse, run, show_ratio
from victoria import Victoria

PERIODS = ("10s", "60s", "300s", "1h", "1d")


def feed(build: Path, nodes: int, hub: Hub, victoria: Optional[Victoria]) -> int:
    """A day that is over, so that all of it is compacted. Returns how many samples it had."""
    with Load(hub, victoria) as load, simulation(
            build, f"--nodes {nodes} --scenario jobs --history 24h --poll 2m",
            "60 means" if victoria else "60", clock_at(-3600)) as windows:
        load.send_all(windows)
    hub.settle()
    if hub.sql("SELECT count(*) FROM frames"):
        raise BenchError("the hub has left frames uncompacted")
    return load.samples


def table_bytes(hub: Hub, pattern: str) -> int:
    """Of whole pages, with all that SQLite adds."""
    return int(hub.sql(f"SELECT sum(pgsize) FROM dbstat WHERE name LIKE '{pattern}'"))


def main() -> None:
    flags = parse(__doc__, nodes=16)
    with folder() as home, Hub(flags.build, home, "2m") as hub, Victoria(home) as victoria:
        samples = feed(flags.build, flags.nodes, hub, victoria)
        victoria.merge()
        print(f"{flags.nodes} nodes of 8 GPUs for 24 hours: {samples:,} samples")
        show_ratio("Disk for each sample", "bytes", table_bytes(hub, "chunks_10s") / samples,
                   victoria.stored_bytes() / samples, 1)
    with folder() as home, Hub(flags.build, home, "2m") as hub:
        feed(flags.build, flags.nodes, hub, None)
        sizes = {period: table_bytes(hub, f"chunks_{period}") for period in PERIODS}
        whole = table_bytes(hub, "%")
        sizes["the rest"] = whole - sum(sizes.values())
        print(f"The whole store, for each node and day: {whole / flags.nodes / 1e6:.2f} MB ("
              + ", ".join(f"{name} {size / flags.nodes / 1e6:.3f}" for name, size in sizes.items())
              + ")")


if __name__ == "__main__":
    run(main)
