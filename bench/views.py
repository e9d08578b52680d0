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

# A cost may grow this many times as much as the input: a large one no longer fits the CPU's caches.
SLACK = 1.75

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


class Site:
    """A generated cluster with its hub, and the least that each view has cost there."""

    def __init__(self, node_count: int, stack: contextlib.ExitStack):
        campus = Campus(node_count)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.size = campus.install(self.folder)
        print(f"generated: {len(campus.nodes)} nodes, {len(campus.jobs)} jobs, "
              f"{len(campus.accounts)} accounts, {len(campus.partitions)} partitions; "
              f"{self.size / 1e6:.1f} MB of replies", flush=True)
        self.views = {"cluster": ["cluster"], "share": ["share"], "share --all": ["share", "--all"],
                      "why (rank)": ["why", campus.waiting_for("Priority")],
                      "why (quota)": ["why", campus.waiting_for("AssocGrpGRES")],
                      "overview": ["overview"], "top": ["top"]}
        hub = Hub(self.folder)
        stack.callback(hub.stop)
        hub.start(env={"PATH": self.folder}, slurm={"poll": "on", "interval": f"{POLL_S}s"})
        wait_for(lambda: time.sleep(1) or hub.request("GET", "/api/v1/shares")[0] == 200, POLL_S,
                 "the first poll")
        settle(hub)
        self.pid = hub.process.pid
        self.env = {"PATH": self.folder, "SWEAT_HUB": hub.url,
                    "SWEAT_TOKEN": hub.token(getpass.getuser())}
        self.costs: Costs = {}

    def note(self, name: str, cost: tuple[float, float]) -> None:
        self.costs[name] = min(cost, self.costs.get(name, cost))

    def ask_hub(self, name: str) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # Resets its peak.
        before = cpu_ms(self.pid)
        self.note(f"{name}: sweat", measure(
            self.views[name], "train" if name == "top" else "From the hub", self.env, self.folder))
        self.note(f"{name}: the hub", (cpu_ms(self.pid) - before, peak_mib(self.pid)))

    def ask_slurm(self, name: str) -> None:
        self.note(f"{name}: direct",
                  measure([*self.views[name], "--direct"], "From Slurm", self.env, self.folder))


def measure_all(flags: argparse.Namespace) -> list[Site]:
    """The sizes take turns, so that other work on the machine slows them alike."""
    with contextlib.ExitStack() as stack:
        sites = [Site(count, stack) for count in sorted(flags.nodes)]
        names = [name for name, words in sites[0].views.items()
                 if not flags.views or words[0] in flags.views]
        for name in names * flags.repeats:
            for site in sites * 3:
                site.ask_hub(name)
            # With no hub, top opens on this machine's GPUs.
            for site in sites if name != "top" else ():
                site.ask_slurm(name)
    return sites


def measure_between_polls(flags: argparse.Namespace) -> list[Site]:
    """A second poll would be charged to whichever view it fell in."""
    for _ in range(2):
        poll = time.time() // POLL_S
        sites = measure_all(flags)
        if time.time() // POLL_S == poll:
            return sites
        print("The hubs polled meanwhile; measuring again.")
    sys.exit("This machine is too slow to measure between two polls.")


def grows_too_fast(sizes: list[int], costs: list[float]) -> bool:
    """From each size to the largest: a fixed cost can hide the trend from the smallest alone."""
    return any(costs[-1] / cost > SLACK * sizes[-1] / size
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
    sites = measure_between_polls(parser.parse_args())
    if not report([site.size for site in sites], [site.costs for site in sites]):
        sys.exit("A view grows faster than its input.")


if __name__ == "__main__":
    main()
