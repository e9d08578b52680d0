"""`sweat run` in real jobs, as an ordinary user and with no hub."""
import json
import re
import shutil
import time

import pytest

from harness.process import BUILD, wait_for

# Gives each node's tasks that node's stand-in driver.
PROLOG = """#!/bin/sh
echo "export FAKE_NVML_DIR={home}/$SLURMD_NODENAME"
echo "export LD_LIBRARY_PATH={home}/lib"
"""

WORK = "$JOB {} util=95 power=600"


@pytest.fixture(scope="module")
def lab(new_lab):
    (new_lab.home / "lib").mkdir()
    shutil.copy(BUILD / "tests" / "nvml.so", new_lab.home / "lib" / "libnvidia-ml.so.1")
    prolog = new_lab.home / "prolog"
    prolog.write_text(PROLOG.format(home=new_lab.home))
    prolog.chmod(0o755)
    new_lab.up(f"TaskProlog={prolog}")
    new_lab.configure()
    for node, driver in new_lab.drivers.items():
        driver.write("driver", devices=new_lab.folder / "dev" / node)
    return new_lab


class Job:
    """$RUN in the script is `sweat run --json`, recording to NAME.swf."""

    def __init__(self, lab, name, *flags, script):
        self.lab = lab
        self.name = name
        self.folder = lab.folder / "home" / "alice"
        self.id = lab.sbatch("-J", name, "-o", f"{name}.out", *flags, script=script.replace(
            "$RUN", f"{lab.home}/sweat run --json -o {name}.swf --"))

    @property
    def output(self):
        path = self.folder / f"{self.name}.out"
        return path.read_text() if path.exists() else ""

    @property
    def files(self):
        return sorted(self.folder.glob(f"{self.name}*.swf"))

    def wait(self, timeout=40):
        wait_for(lambda: not self.lab.run("squeue", "-h", "-j", self.id).stdout, timeout)
        return self

    def explain(self, files):
        return json.loads(self.lab.sweat("explain", "--json", *files, user="alice").stdout)


def reports_in(output):
    return [json.loads(line) for line in output.splitlines(True) if re.match("{.*}\n", line)]


def check_covers(lab, job, report, count):
    assert {gpu["uuid"] for gpu in report["gpus"]} == lab.devices_of(job), report["notes"]
    assert len({(gpu["node"], gpu["index"]) for gpu in report["gpus"]}) == count
    assert all(gpu["util_max"] == 95 for gpu in report["gpus"])
    assert str(report["id"]) == job


@pytest.fixture(scope="module", autouse=True)
def limited(lab):
    """Two jobs that run into their time limit, while the other tests use the other nodes."""
    flags = ("-w", lab.nodes[2], "-t", 1, "--gres=gpu:1")
    return [Job(lab, "batch", *flags, script=f"$RUN {WORK.format(600)}; echo over"),
            Job(lab, "step", *flags, script=f"srun $RUN {WORK.format(600)}")]


def two_nodes(lab):
    return "-N", 2, "-w", ",".join(lab.nodes[:2]), "--ntasks-per-node=2"


def test_under_srun_one_task_on_each_node_records_the_gpus_of_all(lab):
    """Slurm hides each task's GPU from the others in the first job, and not in the second."""
    apart = Job(lab, "apart", *two_nodes(lab), "--gpus-per-task=1", "--mem=3G",
                script=f"srun $RUN sh -c 'exec {WORK.format('$((4 + SLURM_PROCID))')}'")
    alike = Job(lab, "alike", *two_nodes(lab), "--gres=gpu:2",
                script=f"srun $RUN sh -c 'exec {WORK.format('$((4 + SLURM_PROCID))')}'")
    for job in (apart.wait(), alike.wait()):
        assert [path.name for path in job.files] == [
            f"{job.name}-{node}.swf" for node in lab.nodes[:2]]
        report, = reports_in(job.output)
        check_covers(lab, job.id, report, 4)
        assert report["gpus"] == job.explain(job.files)["gpus"]
        assert lab.nodes[1] not in str(report["notes"]) and report["elapsed"] >= 7
    assert lab.nodes[1] in str(apart.explain(apart.files[:1])["notes"])
    assert (report["name"], report["user"], report["cpu_count"]) == ("alike", "alice", 4)


def test_in_front_of_srun_it_covers_every_node(lab):
    """Slurm spreads five GPUs unevenly over two nodes."""
    jobs = [(Job(lab, name, *two_nodes(lab), *flags, script=f"$RUN srun {WORK.format(5)}"), count)
            for name, flags, count in (("bytask", ["--gpus-per-task=1"], 4),
                                       ("bynode", ["--gres=gpu:2", "--mem-per-gpu=1G"], 4),
                                       ("uneven", ["--gpus=5"], 5))]
    for job, count in jobs:
        report, = reports_in(job.wait().output)
        check_covers(lab, job.id, report, count)
        assert len(job.files) == 2
        assert (report["state"], report["exit_code"]) == ("COMPLETED", 0), job.output
        assert job.explain(job.files[::-1])["exit_code"] == 0


def test_on_a_login_node_it_follows_the_job_that_srun_makes(lab):
    result = lab.run(
        "env", "-C", lab.folder / "home" / "alice", lab.home / "sweat", "run", "--json", "srun",
        *two_nodes(lab), "--gpus-per-task=1", "sh", "-c", "exec " + WORK.format(7), user="alice",
        JOB=lab.home / "gpu-job", DRIVERS=lab.home, DEVICES=lab.folder / "dev")
    report, = reports_in(result.stderr)
    check_covers(lab, str(report["id"]), report, 4)


def test_it_says_which_nodes_it_missed(lab):
    job = Job(lab, "missed", *two_nodes(lab), "--gres=gpu:1",
              script="PATH=/nowhere $RUN /bin/sleep 2").wait()
    report, = reports_in(job.output)
    assert lab.nodes[1] in str(report["notes"]) and "cannot run scontrol" in str(report["notes"])


def test_slurms_signal_reaches_the_command_once(lab):
    script = """srun $RUN python3 -uc 'import signal as s
s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR1])
print("ready")
print(s.sigwait([s.SIGUSR1]).name, s.sigtimedwait([s.SIGUSR1], 1))'"""
    job = Job(lab, "signal", "-w", lab.nodes[0], script=script)
    wait_for(lambda: "ready" in job.output)
    lab.run("scancel", "-s", "USR1", job.id)
    assert "SIGUSR1 None\n" in job.wait().output


def test_a_cancelled_job_is_recorded_to_its_end(lab):
    job = Job(lab, "cancelled", "-w", lab.nodes[0], "--gres=gpu:1",
              script="srun $RUN sh -c 'sleep 4; echo ready; exec sleep 60'")
    wait_for(lambda: "ready" in job.output)
    cancelled = time.time()
    lab.run("scancel", job.id)
    assert job.explain(job.wait().files)["end"] > cancelled - 1.5


def test_the_report_comes_before_the_time_limit(lab, limited):
    for job in limited:
        report, *_ = wait_for(lambda: reports_in(job.output), 70, job.name)
        assert "DUE TO TIME LIMIT" not in job.output.split("the report so far")[0]
        check_covers(lab, job.id, report, 1)
        assert report["time_limit"] == 60 and 30 <= report["elapsed"] < 60
