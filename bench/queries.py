#!/usr/bin/python3
"""Sets the time that the hub takes to give each node's mean utilisation against VictoriaMetrics's,
over a simulated day and month, through HTTP. Neither may use a cache of results."""
import json
import statistics
import time
from pathlib import Path
from typing import Callable

from hub import BenchError, Hub
from load import Load, clock_at, simulation
from runner import folder, parse, run, show_ratio
from victoria import Victoria

REPEATS = 21
DAY_S = 86400

Means = dict[str, float]


def ask_hub(hub: Hub, since: int, until: int, period: int) -> Means:
    items = hub.items("query", metric="gpu.util", by="node", since=since, until=until,
                      period=period, detail="true", limit=1000)
    return {item["labels"]["node"]: statistics.fmean(item["values"], item["covered"])
            for item in items}


def ask_victoria(victoria: Victoria, since: int, until: int) -> Means:
    """It leaves out the start of a range, and a window is stamped with its own."""
    query = f"avg by (node) (avg_over_time(sweat_gpu_util_percent[{until - since}s]))"
    answer = json.loads(victoria.get("/api/v1/query", query=query, time=until - 1, nocache=1))
    return {each["metric"]["node"]: float(each["value"][1]) for each in answer["data"]["result"]}


def median_ms(ask: Callable[[], Means]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        ask()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def measure(build: Path, nodes: int, days: int, recoding: str) -> None:
    """The data ends in mid-hour, so that the hub has as much uncompacted as it usually has."""
    clock = clock_at(-1800)
    until = int(time.time()) + int(clock["FAKETIME"]) - 10
    period = 3600 if days == 1 else DAY_S
    since = (until - days * DAY_S) // period * period
    with folder() as home, Victoria(home) as victoria:
        hub = Hub(build, home, "2m", "[retention]\n10s = 32d\n60s = 32d\n")
        cluster = f"--nodes {nodes} --scenario jobs --history {until - since}s --poll 2m"
        hub.env.update(clock)
        with hub, Load(hub, victoria) as load, simulation(build, cluster, recoding,
                                                          clock) as windows:
            load.send_all(windows)
        until += 60
        hub.env.update(clock_at(-1700))
        with hub:
            hub.settle()
            victoria.merge()
            ours, theirs = ask_hub(hub, since, until, period), ask_victoria(victoria, since, until)
            # Where a GPU has gaps, a mean over time of its node's means is not quite the reverse.
            if len(ours) != nodes or any(abs(ours[node] - theirs[node]) > 0.2 for node in ours):
                raise BenchError(f"the two disagree: {ours} against {theirs}")
            show_ratio(f"Mean of each of {nodes} nodes over {days * 24} hours", "ms",
                       median_ms(lambda: ask_hub(hub, since, until, period)),
                       median_ms(lambda: ask_victoria(victoria, since, until)), 1 / 3)


def main() -> None:
    flags = parse(__doc__, day_nodes=16, month_nodes=2)
    if flags.day_nodes:
        measure(flags.build, flags.day_nodes, 1, "360")
    if flags.month_nodes:
        measure(flags.build, flags.month_nodes, 30, "2880 means gpu.util")


if __name__ == "__main__":
    run(main)
