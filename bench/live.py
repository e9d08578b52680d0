#!/usr/bin/python3
"""Reads what a hub costs while a simulated cluster feeds it in real time, with ten waiting jobs
for each node and ten dashboards open, and sets that against a tenth of the cluster."""
import concurrent.futures
import itertools
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from hub import Hub
from load import WINDOW_S, Load, clock_at, simulation
from runner import folder, parse, run, verdict
from usage import cpu_s, peak_mib

WARM_UP = 6

# What each page asks for, and after how many windows it does so again.
OVERVIEW = {"status": 1, "map": 1, "alerts?status=firing&limit=100": 1, "findings?limit=200": 3,
            "jobs?state=running&sort=lost&limit=8": 1, "states?since=1d&points=300": 9}
NODES = {"status": 1, "nodes?sort=trouble&troubles=true&limit=50": 1}
JOBS = {"status": 1, "jobs?since=1d&sort=lost&timeline=true&limit=50": 1}
DASHBOARDS = [OVERVIEW] * 6 + [NODES] * 2 + [JOBS] * 2


@dataclass
class Cost:
    nodes: int
    cores: float
    peak_mib: float
    slowest_frame_s: float
    slowest_page_s: float
    frame_bytes: float


def watch(hub: Hub, page: dict[str, int], delay_s: float, done: threading.Event) -> float:
    """Returns the time of its slowest answer."""
    slowest_s = 0.0
    first_s = time.monotonic() + delay_s
    for turn in itertools.count():
        if done.wait(first_s + turn * WINDOW_S - time.monotonic()):
            break
        for path in (path for path, every in page.items() if turn % every == 0):
            start_s = time.monotonic()
            hub.call("GET", path)
            slowest_s = max(slowest_s, time.monotonic() - start_s)
    return slowest_s


def measure(build: Path, nodes: int, count: int) -> Cost:
    """Starts early in an hour, so that none ends meanwhile: ingest.py measures that work."""
    clock = clock_at(300)
    flags = f"--nodes {nodes} --scenario jobs --queued {nodes * 10} --history 0s --live"
    done = threading.Event()
    with folder() as home:
        hub = Hub(build, home)
        hub.env.update(clock)
        with hub, Load(hub) as load, simulation(build, flags, env=clock) as windows, \
                concurrent.futures.ThreadPoolExecutor(len(DASHBOARDS)) as browsers:
            for window in itertools.islice(windows, WARM_UP):
                load.send(window, WINDOW_S * 0.8)
            pages = [browsers.submit(watch, hub, page, at * WINDOW_S / len(DASHBOARDS), done)
                     for at, page in enumerate(DASHBOARDS)]
            before_s, start_s = cpu_s(hub.process.pid), time.monotonic()
            try:
                for window in itertools.islice(windows, count):
                    load.send(window, WINDOW_S * 0.8)
            finally:
                done.set()
            cores = (cpu_s(hub.process.pid) - before_s) / (time.monotonic() - start_s)
            return Cost(nodes, cores, peak_mib(hub.process.pid), load.slowest_s,
                        max(page.result() for page in pages),
                        sum(len(each.frames) for each in window.requests) / len(window.requests))


def main() -> None:
    flags = parse(__doc__, nodes=2000, windows=18)
    small, large = (measure(flags.build, nodes, flags.windows)
                    for nodes in (flags.nodes // 10, flags.nodes))
    for cost in small, large:
        print(f"{cost.nodes} nodes of 8 GPUs: {cost.cores:.3f} cores ({verdict(cost.cores, 1)}), "
              f"{cost.peak_mib:.0f} MiB ({verdict(cost.peak_mib, 1024)}), slowest frame "
              f"{cost.slowest_frame_s:.2f} s ({verdict(cost.slowest_frame_s, WINDOW_S)}), slowest "
              f"answer to a page {cost.slowest_page_s:.2f} s, {cost.frame_bytes:.0f} bytes a frame")
    growth = large.cores / large.nodes / (small.cores / small.nodes)
    print(f"CPU for each node, large against small: {growth:.2f} ({verdict(growth, 1.3)})")


if __name__ == "__main__":
    run(main)
