"""What a running process has cost, with all of its threads."""
import re
import time
from pathlib import Path


def cpu_s(pid: int) -> float:
    """This is the clock that clock_getcpuclockid(3) gives on Linux."""
    return time.clock_gettime(~pid << 3 | 2)


def cpu_during(pid: int, seconds: float) -> float:
    before = cpu_s(pid)
    time.sleep(seconds)
    return cpu_s(pid) - before


def peak_mib(pid: int) -> float:
    """Of its resident memory."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
