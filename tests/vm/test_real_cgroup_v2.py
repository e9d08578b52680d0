"""Real Slurm on cgroup v2, through the agents and the hub, with every setting at its default."""
import json
import subprocess
import time
from bisect import bisect
from pathlib import Path

import pytest
from pytest import approx

from guest import MIB, compare
from harness.lab import LAB, Lab
from harness.process import BUILD, environment, run, wait_for, write_settings

LOAD = Path(__file__).with_name("known-load")
WINDOW = 10
WINDOWS = 3


class Load:
    """What a job says of itself on one node (tests/vm/known-load)."""

    def __init__(self, lab, job, node, limit_mib):
        self.lab, self.job, self.node = lab, job, lab.nodes[node]
        self.limit = limit_mib * MIB
        self.path = lab.folder / "home" / "alice" / f"load.{job}.{self.node}"

    @property
    def rows(self):
        lines = self.path.read_text().split("\n")[:-1] if self.path.exists() else []
        return [[float(word) for word in line.split()] for line in lines]

    def cpu_seconds(self, at):
        rows = self.rows[1:]
        index = bisect(rows, [at])
        (start, before, _), (end, after, _) = rows[index - 1:index + 1]
        return before + (after - before) * (at - start) / (end - start)

    def shown(self, metric):
        """By the start of each window."""
        items = self.lab.json("query", metric, "--job", self.job, "--period", WINDOW, user="alice")
        return {at: value for series in items if series["labels"]["node"] == self.node
                for at, value in zip(series["times"], series["values"])}


@pytest.fixture(scope="module")
def lab():
    lab = Lab()
    try:
        # Under emulation this takes longer than Lab.up allows.
        subprocess.run([LAB, "up", lab.folder], check=True, timeout=600, env=environment(
            SLURM_LAB_PREFIX=lab.prefix, SLURM_LAB_CGROUP="v2", SLURM_LAB_WAIT=120))
        lab.configure()
        lab.start_hub()
        lab.start_agents()
        yield lab
    finally:
        lab.down()


@pytest.fixture(scope="module")
def loads(lab, disk):
    first, second, third = lab.nodes
    busy = lab.sbatch("-w", first, "-c2", "--mem=600M", "--gres=gpu:1",
                      script=f"$JOB 900 util=90 & {LOAD} 200 1")
    # The file stays in the cache and is charged to the job, which does not need it.
    asleep = lab.sbatch("-w", first, "-c1", "--mem=300M", "--gres=gpu:1", script=(
        f"dd if=/dev/zero of={disk.folder}/cold bs=1M count=100 conv=fsync && {LOAD} 0 0"))
    # A step, and a different load on each of its nodes.
    spread = lab.sbatch("-w", f"{second},{third}", "-N2", "-c1", "--mem=400M", script=(
        f"srun sh -c 'exec {LOAD} $((50 + 70 * SLURM_NODEID)) 0.$((3 * SLURM_NODEID))'"))
    loads = {"busy": Load(lab, busy, 0, 600), "asleep": Load(lab, asleep, 0, 300),
             "spread-asleep": Load(lab, spread, 1, 400), "spread-busy": Load(lab, spread, 2, 400)}
    wait_for(lambda: all(len(load.rows) > 1 for load in loads.values()), 180, "the jobs")
    return loads


@pytest.fixture(scope="module")
def windows(loads):
    """The starts of some windows in which all loads were steady, and which the hub has."""
    first = int(time.time()) // WINDOW * WINDOW + WINDOW
    end = first + WINDOWS * WINDOW
    for load in loads.values():
        wait_for(lambda: load.rows[-1][0] > end, end - time.time() + 30, "the job's account")
    for load in loads.values():
        wait_for(lambda: max(load.shown("job.mem_used"), default=0) >= end - WINDOW, 60, "frames")
    return range(first, end, WINDOW)


@pytest.fixture(params=["busy", "asleep", "spread-asleep", "spread-busy"])
def load(loads, request):
    return loads[request.param]


def mean(load, metric, windows):
    shown = load.shown(metric)
    return sum(shown[at] for at in windows) / len(windows)


def test_cpu_is_what_the_job_measured(load, windows):
    count = len(load.rows[0])
    used = (load.cpu_seconds(windows.stop) - load.cpu_seconds(windows.start)) / WINDOW / WINDOWS
    assert compare("job.cpu_count", mean(load, "job.cpu_count", windows), count) == count
    assert compare("job.cpu_used", mean(load, "job.cpu_used", windows), used) == approx(
        used, abs=0.04)
    assert compare("job.cpu_util", mean(load, "job.cpu_util", windows),
                   100 * used / count) == approx(100 * used / count, abs=4)


def test_memory_is_what_the_job_holds(load, windows):
    held = load.rows[-1][2]
    limit = mean(load, "job.mem_limit", windows)
    assert compare("job.mem_limit", limit, load.limit) == load.limit
    # The job is also charged for its shell, srun, page tables and the like.
    used = mean(load, "job.mem_used", windows)
    assert held - MIB <= compare("job.mem_used", used, held) <= held + 24 * MIB


def test_each_node_reports_only_its_own_jobs(lab, loads, tmp_path):
    for node in lab.nodes:
        settings = write_settings(tmp_path / "sweat.conf", {"agent": {"node": node}})
        line = json.loads(run([BUILD / "sweat", "stat", "--json", "-sZ", "-c1"],
                              SWEAT_CONFIG=settings).stdout)
        assert {str(job["raw_id"]) for job in line["jobs"]} == {
            load.job for load in loads.values() if load.node == node}


def test_a_process_on_a_gpu_is_its_jobs(lab, loads, windows):
    busy, asleep = loads["busy"], loads["asleep"]
    load_file, = (lab.home / busy.node).glob("load?")
    pid = load_file.read_text().split()[0].removeprefix("pids=")
    cgroup = Path(f"/proc/{pid}/cgroup").read_text()
    print(cgroup, end="")
    assert cgroup.startswith(f"0::/system.slice/{busy.node}_slurmstepd.scope/job_{busy.job}/")

    report = lab.report(busy.job, lambda report: report["verdict"] == "working", user="alice")
    gpu, = report["gpus"]
    assert {gpu["uuid"]} == lab.devices_of(busy.job)
    assert gpu["util_max"] == 90 and gpu["in_use_seconds"] >= WINDOWS * WINDOW
    assert report["disagreements"] == []
    gpu, = lab.json("job", asleep.job, user="alice")["gpus"]
    assert gpu["in_use_seconds"] == 0
