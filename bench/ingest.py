#!/usr/bin/python3
"""Sets the hub's CPU time and memory for taking in readings against VictoriaMetrics's, on the same
simulated cluster, with a request for each node and window."""
import itertools
from pathlib import Path
from typing import Iterator

from hub import Hub
from load import WINDOW_S, Load, Window, clock_at, simulation
from runner import folder, parse, run, show_ratio
from usage import cpu_s, peak_mib
from victoria import Victoria

# Making the series, and the connections, is not counted.
WARM_UP = 8

# The hub binds this many frames of a node into a sheaf, so each node does that once among them.
WINDOWS = 30


def measure_compaction(build: Path, nodes: int) -> float:
    """A paced run is too short to reach the hourly work, so a hub gets a whole hour at its end, and
    is started again after it. Returns CPU seconds for each sample."""
    with folder() as home:
        hub = Hub(build, home)
        clock = clock_at(3590)
        hub.env.update(clock)
        with hub, Load(hub) as load, simulation(
                build, f"--nodes {nodes} --scenario jobs --history 3590s", "500",
                clock) as windows:
            load.send_all(windows)
            hub.settle()
        if not hub.sql("SELECT count(*) FROM chunks_10s"):
            hub.env["FAKETIME"] = f"{int(clock['FAKETIME']) + 120:+}"
            with hub:
                hub.settle()
                return cpu_s(hub.process.pid) / load.samples
    return measure_compaction(build, nodes // 2)


def measure(windows: Iterator[Window], hub: Hub, victoria: Victoria, count: int,
            spread_s: float) -> list[float]:
    """CPU seconds of each for a sample."""
    pids = hub.process.pid, victoria.process.pid
    with Load(hub, victoria) as load:
        for window in itertools.islice(windows, 1 + WARM_UP):
            load.send(window, spread_s)
        if not spread_s:
            hub.settle()
        before, load.samples = list(map(cpu_s, pids)), 0
        for window in itertools.islice(windows, count):
            load.send(window, spread_s)
        if not spread_s:
            hub.settle()
        return [(cpu_s(pid) - start) / load.samples for pid, start in zip(pids, before)]


def main() -> None:
    flags = parse(__doc__, nodes=2000, windows=WINDOWS)
    cluster = f"--nodes {flags.nodes} --scenario jobs"
    hourly = measure_compaction(flags.build, min(flags.nodes, 50))
    print(f"{flags.nodes} nodes of 8 GPUs; {hourly * 1e9:.0f} ns of the hub's CPU time for each "
          "sample are its hourly compaction, measured apart")
    with folder() as home, Hub(flags.build, home) as hub, Victoria(home) as victoria, simulation(
            flags.build, f"{cluster} --history 0s --live") as windows:
        ours, theirs = measure(windows, hub, victoria, flags.windows, WINDOW_S * 0.9)
        show_ratio("CPU for each sample, paced", "ns", (ours + hourly) * 1e9, theirs * 1e9, 1 / 5)
        show_ratio("Peak memory, paced", "MiB", peak_mib(hub.process.pid),
                   peak_mib(victoria.process.pid), 1 / 2)
    history = f"--history {(WARM_UP + flags.windows) * WINDOW_S}s"
    with folder() as home, Hub(flags.build, home) as hub, Victoria(home) as victoria, simulation(
            flags.build, f"{cluster} {history}") as windows:
        ours, theirs = measure(windows, hub, victoria, flags.windows, 0)
        show_ratio("CPU for each sample, flat out", "ns", (ours + hourly) * 1e9, theirs * 1e9)


if __name__ == "__main__":
    run(main)
