"""What a running program costs, with all its threads and child processes."""
import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from usage import cpu_s

# Every process on a machine shares these.
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")


def cpu_ms(pid: int) -> float:
    return cpu_s(pid) * 1000


def children(pid: int) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


def children_cpu_ms(pid: int) -> dict[int, float]:
    clocks = {}
    for child in children(pid):
        with contextlib.suppress(OSError):
            clocks[child] = cpu_ms(child)
    return clocks


def pss_mib(pid: int) -> float:
    total_kib = 0
    for each in (pid, *children(pid)):
        with contextlib.suppress(OSError):
            rollup = Path(f"/proc/{each}/smaps_rollup").read_text()
            total_kib += sum(map(int, re.findall(r"^Pss: +(\d+)", rollup, re.M)))
    return total_kib / 1024


def private_copy(program: Path, folder: Path) -> Path:
    """Copies a program and its libraries, for LD_LIBRARY_PATH. PSS divides a page among those who
    map it, so a program would look smaller for whatever else runs on the same libraries."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for name, path in re.findall(r"(\S+) => (/.*) \(", listing):
        if not C_LIBRARY.match(name):
            shutil.copy(path, folder / name)
    return Path(shutil.copy(program, folder))


def ended_children_faults(pid: int) -> int:
    """It grows whenever the program collects a child that has ended."""
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[8])


class Meter:
    """Counts a program's CPU time from now on. If a child ends before stop(), all that ever
    ended count in full: only a program's exit tells their time to better than 10 ms."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self.own_ms = cpu_ms(process.pid)
        self.children_ms = children_cpu_ms(process.pid)
        self.ended_faults = ended_children_faults(process.pid)

    def stop(self) -> float:
        """Kills the program, so that it spends nothing more, and returns the milliseconds."""
        pid = self.process.pid
        spent_ms = cpu_ms(pid) - self.own_ms + sum(
            clock - self.children_ms.get(child, 0) for child, clock in children_cpu_ms(pid).items())
        any_ended = ended_children_faults(pid) != self.ended_faults
        self.process.kill()
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        final_ms = cpu_ms(pid)
        _, self.process.returncode, usage = os.wait4(pid, 0)
        return spent_ms + any_ended * max((usage.ru_utime + usage.ru_stime) * 1000 - final_ms, 0)
