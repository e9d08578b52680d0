"""The host's readings, from a small /proc written here."""
import os
import time

from harness.process import wait_for
from harness.stat import write

MEMINFO = "MemTotal:        8388608 kB\nMemFree:  1024 kB\nMemAvailable:    6291456 kB\n"


def test_cpu_memory_and_owners_come_from_the_system_root(agent, tmp_path):
    proc = tmp_path / "root" / "proc"
    write(proc / "meminfo", MEMINFO)
    write(proc / "77" / "cgroup", "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0\n")
    write(proc / "77" / "status", "Name:\tpython\nState:\tR (running)\nUid:\t1234\t1234\t0\t0\n")
    agent.driver.set(0, pids=f"77 {os.getpid()}")

    def advance(ticks):
        # Of ten ticks, three are busy. Guest time is already within user time.
        write(proc / "stat", f"cpu  {2 * ticks} 0 {ticks} {5 * ticks} {2 * ticks} 0 0 0 {ticks} 0\n"
                             "cpu0 1 1 1 1\ncpu1 1 1 1 1\ncpu2 1 1 1 1\nintr 5\n")
    advance(10 ** 15)
    agent.start("--sysroot", proc.parent)

    def node():
        # The counters start far below their first values, as after a reset.
        advance(int(time.monotonic() * 100))
        status, node = agent.hub.request("GET", "/api/v1/nodes/gpu01")
        return status == 200 and "cpu.util" in node["metrics"] and node["gpus"] and node
    found = wait_for(node)
    assert found["metrics"] == {"cpu.util": 30, "cpu.system": 10, "cpu.iowait": 20, "cpu.count": 3,
                                "cpu.interrupts": 0, "mem.used": 2 << 30, "mem.total": 8 << 30}
    assert [(process["uid"], process["sluid"], process["owner"])
            for process in found["gpus"][0]["processes"]] == [
        (1234, "sEKNKTV3WPV500", "other_job"), (None, None, None)]

    (proc / "stat").unlink()
    agent.wait_for_log("cpu: cannot read /.*/proc/stat")
    for stat in ("min", "max"):
        assert set(agent.hub.series("cpu.util", stat=stat)[0].values()) == {30}
