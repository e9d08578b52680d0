"""sweat why in a real cluster: through the hub, and straight from Slurm. It keeps one queue."""
import json
import re
from types import SimpleNamespace

import pytest

from harness.process import wait_for


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up()
    for change in ("add qos small MaxTRESPerUser=gres/gpu=1", "modify account nlp set qos+=small",
                   "modify account vision set GrpTRES=gres/gpu=5"):
        new_lab.run("sacctmgr", "-i", *change.split())
    wait_for(lambda: "gres/gpu=5(" in new_lab.run("scontrol", "show", "assoc_mgr").stdout)
    new_lab.configure(slurm={"interval": "1s"})
    new_lab.start_hub()
    return new_lab


def why(lab, job, *flags, user="alice", until=lambda answer: True):
    def ready():
        answer = lab.json("why", job, *flags, user=user)
        return until(answer) and answer
    return wait_for(ready, 60, f"the answer on job {job}")


def both(lab, job, code, until=lambda answer: True, user="alice"):
    return [why(lab, job, *flags, user=user, until=lambda answer: (
        answer["source"] == source and answer["reason"]["code"] in code.split() and until(answer)))
        for source, flags in (("hub", ()), ("slurm", ("--direct",)))]


def submit(lab, *flags, user="carol"):
    return lab.sbatch(*flags, user=user, script="sleep 900")


@pytest.fixture(scope="module")
def holders(lab):
    ids = submit(lab, "--gres=gpu:h100:4", "-w", lab.nodes[0], user="alice"), submit(
        lab, "--gres=gpu:a100:1", "--qos=small")
    for job in ids:
        why(lab, job, until=lambda answer: not answer["pending"])
    return ids


@pytest.mark.parametrize("holder, user, flags, code, expected", [
    (0, "alice", ["--gres=gpu:2"], "AssocGrpGRES", ["GrpTRES", "account", 5, 4, 2]),
    (1, "carol", ["--gres=gpu:1", "--qos=small"], "QOSMaxGRESPerUser",
     ["MaxTRESPerUser", "qos", 1, 1, 1])], ids=["association", "qos"])
def test_a_quota(lab, holders, holder, user, flags, code, expected):
    """It comes first: with a drained node or a queue, Slurm mostly gives other reasons."""
    job = submit(lab, *flags, user=user)
    for answer in both(lab, job, code, lambda answer: answer["quotas"]):
        quota, = answer["quotas"]
        assert [quota[key] for key in ("name", "owner", "limit", "used", "requested")] == expected
        assert quota["tres"] == "gres/gpu"
        assert [user["id"] for user in quota["jobs"]] == [holders[holder]]
    lab.run("scancel", job)


@pytest.fixture(scope="module")
def jobs(lab, holders):
    lab.run("scontrol", "update", f"node={lab.nodes[1]}", "state=drain", "reason=test")
    gpu = "--gres=gpu:h100:1"
    return SimpleNamespace(big=holders[0], held=submit(lab, gpu, "--hold"),
                           after=submit(lab, gpu, f"--dependency=afterok:{holders[0]}"),
                           first=submit(lab, gpu, "-p", "gpu,debug", "-t", "20"),
                           second=submit(lab, gpu, "--nice=300"),
                           long=submit(lab, gpu, "-p", "long", "-t", "2-0", "--nice=600"))


def test_a_blocked_job(lab, jobs):
    for answer in both(lab, jobs.second, "Priority Resources", lambda answer: (
            answer["priority"]["factors"] and answer["estimated_start"] and answer["rank"] and
            answer["rank"]["of"] == 3)):
        assert answer["rank"]["position"] == 2
        assert [job["id"] for job in answer["rank"]["ahead"]] == [jobs.first]
        assert answer["nodes"]["types"] == [{"type": "h100:4, cpu=32, Mem=256000", "total": 2,
                                             "busy": 1, "idle": 0, "reserved": 0, "down": 1}]
        factors, = answer["priority"]["factors"]
        assert (factors["nice"], factors["partition_factor"]) == (300, 500)
    for answer in both(lab, jobs.long, "Priority Resources ReqNodeNotAvail"):
        assert [(item["partition"], item["time_limit"], item["total"])
                for item in answer["shorter"]] == [("gpu", 86400, 1), ("debug", 1800, 1)]


def test_a_hold_and_a_dependency(lab, jobs):
    for answer in both(lab, jobs.held, "JobHeldUser"):
        assert (answer["rank"], answer["priority"]["basis"]) == (None, "held")
    for answer in both(lab, jobs.after, "Dependency"):
        assert answer["dependencies"] == [{"condition": "afterok", "id": jobs.big,
                                           "status": "unfulfilled", "states": {"RUNNING": 1}}]


def test_a_job_of_a_moment_ago_and_the_raw_record(lab, jobs):
    job = lab.sbatch("--begin=now+1hour", script="true")
    text = lab.sweat("why", job, "--raw", user="alice").stdout
    assert f"Job {job} " in text and f"JobId={job} " in text and "SubmitTime=20" in text


def test_private_jobs_and_no_accounting(lab, jobs):
    conf = lab.folder / "etc" / "slurm.conf"
    lab.control("stop", "slurmctld")
    conf.write_text(re.sub(r"^(AccountingStor|Priority|PartitionName=DEFAULT).*\n", "",
                           conf.read_text(), flags=re.M) + "PrivateData=jobs\n")
    lab.control("start", "slurmctld")
    for answer in both(lab, jobs.second, "Priority Resources ReqNodeNotAvail", user="carol",
                       until=lambda answer: answer["priority"]["basis"] == "submission"):
        assert answer["rank"] is None and "private" in answer["no_rank"]
        assert answer["nodes"]["total"] == 2
    assert "that you may see" in lab.sweat("why", jobs.second, user="alice", status=1).stderr
    assert why(lab, jobs.second, "--direct", user=None)["rank"]["of"] >= 3


def test_the_controller_down(lab, jobs):
    lab.control("stop", "slurmctld")
    lab.configure(slurm={"timeout": "1s"})
    result = lab.sweat("why", jobs.held, "--direct", "--json", status=1)
    assert "did not finish" in result.stderr and not result.stdout
    why(lab, jobs.held, user=None, until=lambda answer: answer["scheduler"]["stale"])
    result = lab.sweat("why", jobs.held, "--json")
    assert json.loads(result.stdout)["reason"]["code"] == "JobHeldUser"
    assert "the scheduler data is" in result.stderr
