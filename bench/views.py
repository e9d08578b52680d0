#!/usr/bin/python3
"""Measures the scheduler's views on generated clusters of three sizes, through a hub and straight
from stand-ins for Slurm's commands. It fails if one grows clearly faster than its input."""
import argparse
import contextlib
import fcntl
import getpass
import os
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from campus import Campus  # noqa: E402
from harness.hub import Hub  # noqa: E402
from harness.process import BUILD, environment, wait_for  # noqa: E402

# A cost may grow as the input does to this power, which leaves room for sorting and for caches.
STEEPEST = 1.35

# Less CPU time than this is mostly noise, and counts as this much.
LEAST_MS = 10

# The longest time between polls that the hub allows. They fall on its multiples.
POLL_S = 600

# A row's name, and what it costs: CPU milliseconds and peak MiB.
Costs = dict[str, tuple[float, float]]


def cpu_ms(pid: int) -> float:
    """Of all its threads. This is the clock that clock_getcpuclockid(3) gives on Linux."""
    return time.clock_gettime(~pid << 3 | 2) * 1000


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def settle(hub: Hub) -> None:
    def is_quiet():
        before = cpu_ms(hub.process.pid)
        time.sleep(1)
        return cpu_ms(hub.process.pid) - before < 20
    wait_for(is_quiet, 600, "the hub to catch up")


def measure(words: list[str], sign: str, env: dict, folder: Path) -> tuple[float, float]:
    """Runs sweat on a terminal until it has printed sign. GNU time stands in between, since a child
    of this process would start with this one's peak."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    process = subprocess.Popen(
        ["/usr/bin/time", "-f", "%M", "-o", folder / "peak", BUILD / "sweat", *words],
        env=environment(TERM="xterm", **env), stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    output = b""
    # Linux ends a terminal's output with EIO.
    with contextlib.suppress(OSError):
        while select.select([ours], [], [], 120)[0]:
            output += os.read(ours, 1 << 16)
            if words[0] == "top" and sign.encode() in output:
                os.write(ours, b"q")
    os.close(ours)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode or sign.encode() not in output:
        sys.exit(f"sweat {' '.join(words)} did not print '{sign}':\n"
                 f"{output[-2000:].decode(errors='replace')}")
    return (usage.ru_utime + usage.ru_stime) * 1000, int((folder / "peak").read_text()) / 1024


def views_of(campus: Campus) -> dict[str, list[str]]:
    return {"cluster": ["cluster"], "share": ["share"], "share --all": ["share", "--all"],
            "why (rank)": ["why", campus.waiting_for("Priority")],
            "why (quota)": ["why", campus.waiting_for("AssocGrpGRES")],
            "overview": ["overview"], "top": ["top"]}


def measure_view(hub: Hub, name: str, words: list[str], repeats: int) -> Costs:
    """The least of several tries, since other work on the machine can only add."""
    env = {"PATH": hub.folder, "SWEAT_HUB": hub.url, "SWEAT_TOKEN": hub.token(getpass.getuser())}
    pid = hub.process.pid
    client, server = [], []
    for _ in range(repeats):
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets its peak.
        before = cpu_ms(pid)
        client.append(measure(words, "train" if name == "top" else "From the hub", env, hub.folder))
        server.append((cpu_ms(pid) - before, peak_mib(pid)))
    costs = {f"{name}: sweat": min(client), f"{name}: the hub": min(server)}
    # With no hub, top opens on this machine's GPUs.
    if name != "top":
        costs[f"{name}: direct"] = min(measure([*words, "--direct"], "From Slurm", env, hub.folder)
                                       for _ in range(repeats))
    return costs


def measure_size(node_count: int, repeats: int, only: list[str]) -> tuple[int, Costs]:
    campus = Campus(node_count)
    with tempfile.TemporaryDirectory() as folder:
        size = campus.install(Path(folder))
        hub = Hub(Path(folder)).start(env={"PATH": folder},
                                      slurm={"poll": "on", "interval": f"{POLL_S}s"})
        try:
            wait_for(lambda: time.sleep(1) or hub.request("GET", "/api/v1/shares")[0] == 200, 600,
                     "the first poll")
            settle(hub)
            costs = {"the hub's first poll": (cpu_ms(hub.process.pid), peak_mib(hub.process.pid))}
            for name, words in views_of(campus).items():
                if not only or words[0] in only:
                    costs.update(measure_view(hub, name, words, repeats))
        finally:
            hub.stop()
    print(f"generated: {len(campus.nodes)} nodes, {len(campus.jobs)} jobs, {len(campus.accounts)} "
          f"accounts, {len(campus.partitions)} partitions; {size / 1e6:.1f} MB of replies",
          flush=True)
    return size, costs


def measure_between_polls(*how) -> tuple[int, Costs]:
    """A second poll would be charged to whichever view it fell in."""
    for _ in range(2):
        poll = time.time() // POLL_S
        result = measure_size(*how)
        if time.time() // POLL_S == poll:
            return result
        print("The hub polled meanwhile; measuring again.")
    sys.exit("This machine is too slow to measure between two polls.")


def grows_too_fast(sizes: list[int], costs: list[float]) -> bool:
    """From each size to the largest: a fixed cost can hide the trend from the smallest alone."""
    return any(costs[-1] / cost > (sizes[-1] / size) ** STEEPEST
               for size, cost in zip(sizes[:-1], costs))


def report(sizes: list[int], all_costs: list[Costs]) -> bool:
    print(f"\nThe input grows {sizes[-1] / sizes[0]:.1f} times.\n")
    print(f"{'':24}{'CPU ms':>{8 * len(sizes)}}  growth{'peak MiB':>{8 * len(sizes)}}  growth")
    is_good = True
    for name in all_costs[0]:
        times, peaks = zip(*(costs[name] for costs in all_costs))
        is_steep = (grows_too_fast(sizes, [max(ms, LEAST_MS) for ms in times])
                    or grows_too_fast(sizes, list(peaks)))
        print(f"{name:24}" + "".join(
            "".join(f"{cost:8.0f}" for cost in row) + f"{row[-1] / row[0]:8.1f}"
            for row in (times, peaks)) + "  TOO FAST" * is_steep)
        is_good &= not is_steep
    return is_good


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", nargs="*", help="only these commands")
    parser.add_argument("--nodes", type=int, nargs="+", default=[500, 1600, 5000])
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    sizes, costs = zip(*(measure_between_polls(count, flags.repeats, flags.views)
                         for count in sorted(flags.nodes)))
    if not report(list(sizes), list(costs)):
        sys.exit("A view grows faster than its input.")


if __name__ == "__main__":
    main()
