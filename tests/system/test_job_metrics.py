"""Each job's CPU and memory: from cgroups written here or recorded, and through the hub."""
import os
import shutil
import subprocess
import sys
import time

import pytest

from harness import frames
from harness.frames import ended, job
from harness.hub import hours_ago
from harness.process import wait_for

MIB = 1 << 20
SLUID = "sEKNKTV3WPV500"


def jobs(line):
    return {entry["raw_id"] or entry["sluid"]: entry for entry in line["jobs"]}


def fill(machine, folder, **files):
    for name, text in files.items():
        machine.write(f"sys/fs/cgroup/{folder}/{name.replace('_', '.', 1)}", f"{text}\n")


@pytest.mark.parametrize("scope, name, key", [
    ("system.slice/slurmstepd.scope", "job_7", 7),
    ("docker.slice/docker-1f.scope/system.slice/gpu01_slurmstepd.scope", SLUID, SLUID)])
def test_cgroup_v2(machine, scope, name, key):
    fill(machine, "", cgroup_controllers="cpu memory")
    fill(machine, f"{scope}/{name}", cpu_stat="usage_usec 5000000", cpuset_cpus="0-5,8,10",
         memory_current=900 * MIB, memory_stat=f"file 1\ninactive_file {100 * MIB}",
         memory_max=2048 * MIB)
    fill(machine, f"{scope}/job_8", cpu_stat="usage_usec 1", cpuset_cpus="", memory_current=MIB,
         memory_stat="inactive_file 0", memory_max="max")
    fill(machine, f"{scope}/system", cpu_stat="usage_usec 1")
    fill(machine, "user.slice/slurmstepd.scope/job_9", cpu_stat="usage_usec 1")
    fill(machine.start("-sZ"), f"{scope}/{name}", cpu_stat="usage_usec 5800000")
    found = jobs(machine.until(lambda line: jobs(line)[key].get("job.cpu_used")))
    assert set(found) == {key, 8}
    assert found[key]["job.cpu_used"] == pytest.approx(2, rel=0.3)
    assert found[key]["job.cpu_util"] == pytest.approx(found[key]["job.cpu_used"] / 0.08, abs=0.2)
    assert [found[key][f"job.{name}"] for name in ("cpu_count", "mem_used", "mem_limit")] == [
        8, 800 * MIB, 2048 * MIB]
    # With no limits, there is no share of them.
    assert found[8] == {"raw_id": 8, "sluid": None, "job.cpu_used": 0, "job.mem_used": MIB}


def test_cgroup_v1(machine):
    path = "slurm_gpu01/uid_5/job_7"
    fill(machine, f"cpu,cpuacct/{path}", cpuacct_usage=10 ** 9)
    fill(machine, f"memory/{path}", memory_usage_in_bytes=50 * MIB,
         memory_stat=f"inactive_file 0\ntotal_inactive_file {20 * MIB}",
         memory_limit_in_bytes=9223372036854771712)
    fill(machine, "freezer/slurm_gpu01/uid_5/job_6", cgroup_procs="")
    fill(machine.start("-sZ"), f"cpu,cpuacct/{path}", cpuacct_usage=14 * 10 ** 8)
    assert machine.until(lambda line: jobs(line)[7].get("job.cpu_used"))["jobs"] == [
        {"raw_id": 7, "sluid": None, "job.cpu_used": pytest.approx(1, rel=0.3),
         "job.mem_used": 30 * MIB}]


def test_real_cgroups(machine, corpus):
    shutil.copytree(corpus / "kernel" / "treydock_cgroup_exporter", machine.root / "sys/fs/cgroup",
                    copy_function=shutil.copyfile)
    found = jobs(machine.lines("-sZ", "-c2")[-1])
    assert set(found) == {4, 10, 11}
    assert [found[4][f"job.{name}"] for name in ("cpu_count", "cpu_util", "mem_used", "mem_limit")
            ] == [1, 0, 5 * MIB, 1750 * MIB]
    assert (found[10]["job.cpu_count"], found[10]["job.mem_limit"]) == (2, 2048 * MIB)


# Its work is done by children that come and go, most of them between two readings.
WORKER = """
import os, sys, time
ballast = bytearray(b"x") * (200 << 20)
print(flush=True)
sys.stdin.readline()
for _ in range(12):
    if not os.fork():
        while time.process_time() < 0.1:
            pass
        os._exit(0)
    os.wait()
print(sum(os.times()[2:4]), flush=True)
sys.stdin.readline()
"""


def test_without_controllers_the_processes_are_added_up(machine):
    (machine.root / "proc").rmdir()
    (machine.root / "proc").symlink_to("/proc")
    with subprocess.Popen([sys.executable, "-c", WORKER], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as worker:
        worker.stdout.readline()
        fill(machine, "freezer/slurm/uid_5/job_7", cgroup_procs="")
        fill(machine, "freezer/slurm/uid_5/job_7/step_0", cgroup_procs=worker.pid)
        machine.start("-sZ")
        print(file=worker.stdin, flush=True)
        truth = float(worker.stdout.readline())
        lines = machine.catch_up()
    used = sum(jobs(line)[7].get("job.cpu_used", 0) * line["interval"] for line in lines)
    assert used == pytest.approx(truth, rel=0.3)
    assert 200 * MIB < jobs(lines[-1])[7]["job.mem_used"] < 240 * MIB


def test_a_child_that_is_waited_for_late_is_not_counted_again(machine):
    def process(pid, parent, own, children):
        machine.write(f"proc/{pid}/stat",
                      f"{pid} (a) S {parent} {'0 ' * 9}{own} 0 {children} 0 0 0 0 0 5 0 1\n")
    folder = "freezer/slurm/uid_5/job_7"
    process(10, 1, 3, 20)
    process(11, 10, 400, 0)
    fill(machine, folder, cgroup_procs="10\n11")
    fill(machine.start("-sZ"), folder, cgroup_procs=10)
    lines = machine.catch_up(1)
    process(10, 1, 3, 440)
    lines += machine.catch_up(1)
    assert sum(jobs(line)[7]["job.cpu_used"] * line["interval"] for line in lines) == pytest.approx(
        0.2, rel=0.5)


def test_figures_that_cannot_be_right_are_unknown(machine):
    folder = "system.slice/slurmstepd.scope/job_7"
    machine.write("sys/devices/system/cpu/present", "0-3\n")
    fill(machine, folder, cpu_stat="usage_usec 1", memory_current=MIB,
         memory_stat=f"inactive_file {2 * MIB}")
    fill(machine.start("-sZ"), folder, cpu_stat="usage_usec 9000000")
    entries = [jobs(line)[7] for line in machine.catch_up(1)]
    assert {entry.get("job.cpu_used") for entry in entries} == {0, None}
    assert not any("job.mem_used" in entry for entry in entries)


def test_processes_that_cannot_be_seen_give_no_figure(machine):
    fill(machine, "freezer/slurm/uid_5/job_7", cgroup_procs=os.getpid())
    assert all("job.mem_used" not in entry for entry in machine.start("-sZ").next()["jobs"])
    assert "processes are hidden" in machine.log


@pytest.mark.parametrize("owner", [7, SLUID])
def test_the_hub_keeps_each_runs_own_series(hub, owner):
    """A job on two nodes is requeued onto one of them, within the same hour."""
    start = hours_ago(5)
    fields = dict(nodes="n[1-2]", node_count=2, sluid=SLUID * (owner == SLUID))
    for node, cpus in (("n1", 3), ("n2", 1)):
        hub.feed(node, start, start + 3000, lambda at: [], extra=lambda at: frames.jobs(
            (owner, {"job.cpu_used": cpus if at < 1200 else 8, "job.mem_used": 5 * MIB}),
            (99, {"job.cpu_used": 50})))
    first = job(7, start, **fields)
    second = job(7, start + 1800, **{**fields, "nodes": "n1", "node_count": 1})
    hub.poll(start + 600, first)
    hub.poll(start + 1300, ended(first, start + 1200))
    hub.poll(start + 3000, ended(second, start + 3000))
    run = f"test:7:{start}"

    def check():
        assert hub.series("job.cpu_used", job=run, period=3600) == [{start: 3}, {start: 1}]
        assert hub.series("job.cpu_used", job=run, period=86400, by="job")[0].popitem()[1] == 4
        assert hub.series("job.cpu_used", job=7, period=3600) == [{start: 8}]
        assert set(hub.series("job.mem_used", job=run, period=300, by="job")[0].values()) == {
            10 * MIB}
    check()
    hub.wait_for_compaction()
    check()
    hub.restart(retention={"10s": "1h"})
    wait_for(lambda: hub.sql("SELECT count(*) FROM chunks_10s") == 0, what="expiry")
    check()
    assert "name one" in hub.cli("query", "job.cpu_used", "--by", "cluster", status=2).stderr
    hub.get("query", "bob", 404, metric="job.cpu_used", job=7)


def test_a_live_agents_jobs_reach_the_hub(agent, machine):
    for node in ("gpu01", "gpu02"):
        fill(machine, f"system.slice/{node}_slurmstepd.scope/job_7", cpu_stat="usage_usec 1",
             memory_current=int(node[-1]) * MIB, memory_stat="inactive_file 0")
    agent.start("--sysroot", machine.root)

    def values():
        now = int(time.time())
        agent.hub.poll(now, job(7, hours_ago(1), nodes="gpu01"))
        return [set(points.values()) for points in agent.hub.series("job.mem_used", job=7)
                if points]
    assert wait_for(values) == [{MIB}]
