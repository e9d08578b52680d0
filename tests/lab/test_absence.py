"""Jobs that the hub never saw running, in a cluster that soon forgets them."""
import os
import subprocess
from pathlib import Path

import pytest

from harness.lab import shows
from harness.process import wait_for


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up("MinJobAge=2")
    new_lab.configure(slurm={"interval": "2s"}, agent={"interval": "1s"},
                      diagnosis={"sustained_work": "10s"})
    new_lab.start_hub()
    new_lab.start_agents()
    return new_lab


def test_a_job_between_two_polls_is_listed_as_unknown(lab):
    job = lab.sbatch("--gres=gpu:2", script="exit 3")
    report = lab.report(job, lambda report: report["state"] == "FAILED")
    assert (report["verdict"], report["util_mean"], len(report["gpus"])) == ("unknown", None, 2)
    assert job in [row["id"] for row in lab.json("jobs", user="alice")]


def test_jobs_that_ran_while_the_hub_was_off(lab):
    seen = lab.sbatch("--gres=gpu:1", script="$JOB 30 util=55")
    lab.report(seen, lambda report: report["state"] == "RUNNING")
    lab.hub.kill()
    busy = lab.sbatch("--gres=gpu:1", script="$JOB 30 util=77")
    silent = lab.sbatch("--gres=gpu:1", script="$JOB 30")
    wait_for(lambda: not lab.run("squeue", "-h", "-t", "all").stdout, 150, "Slurm to forget")
    lab.start_hub()

    for job, util, basis in ((seen, 55, "slurm"), (busy, 77, "process")):
        report = lab.report(job, lambda report: (report["state"], report["verdict"]) ==
                            ("COMPLETED", "working"), user="alice")
        gpu, = report["gpus"]
        assert ({gpu["uuid"]}, gpu["basis"]) == (lab.devices_of(job), basis)
        assert shows(report, util)
        assert 30 <= report["elapsed"] <= 35
    report = lab.report(silent, lambda report: report["state"] == "COMPLETED")
    assert (report["verdict"], report["gpus"][0]["uuid"]) == ("unknown", None)


def test_a_resized_job_is_one_run(lab):
    job = lab.sbatch("-N2", "--gres=gpu:1", script="srun $JOB 5 util=90; "
                     "scontrol update jobid=$SLURM_JOB_ID NumNodes=1; $JOB 5 util=90")
    end = lab.report(job, lambda report: report["state"] == "COMPLETED")["end"]
    wait_for(lambda: lab.run("sacct", "-nX", "-j", job, "-s", "CD", "-S", "now-600", "-E",
                             "now").stdout, what="its record")
    # By the second reading from now, one that began after the record was there has ended.
    for _ in range(2):
        read = lab.history_read_until()
        wait_for(lambda: lab.history_read_until() > max(read, end * 1000), what="accounting")
    report = lab.json("job", job)
    assert (len(report["gpus"]), report["other_runs"]) == (2, [])


def test_a_cgroup_left_behind_holds_nothing(lab):
    node = lab.nodes[0]
    job = lab.sbatch("-w", node, "--gres=gpu:4", script="true")
    lab.report(job, lambda report: report["state"] == "COMPLETED")
    cgroup = Path(f"/sys/fs/cgroup/freezer/slurm_{node}/uid_61001/job_{job}/step_0")
    cgroup.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as leftover:
        (cgroup / "cgroup.procs").write_text(str(leftover.pid))
        lab.drivers[node].set(0, pids=leftover.pid, util=50)

        def processes():
            return lab.json("node", node)["gpus"][0]["processes"]
        process, = wait_for(processes, what="the process")
        assert (process["raw_id"], process["owner"]) == (int(job), "other_job")
        assert process["uid"] == os.getuid()
        # Slurm may take another poll to show the ended job's GPUs as given back.
        wait_for(lambda: [(gpu["state"], gpu["jobs"]) for gpu in lab.json("node", node)["gpus"]] ==
                 [("free", [])] * 4, what="four free GPUs")
        assert f"of job {job}, which does not hold it" in lab.sweat("node", node).stdout
    assert lab.json("job", job)["state"] == "COMPLETED"
