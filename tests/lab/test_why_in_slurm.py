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
                   "add qos over MaxTRESPerUser=gres/gpu=2 Flags=OverPartQOS",
                   "add qos wide MaxTRESPerUser=gres/gpu=2",
                   "modify account nlp set qos+=over,wide",
                   "modify account vision set GrpTRES=gres/gpu=5"):
        new_lab.run("sacctmgr", "-i", *change.split())
    wait_for(lambda: "gres/gpu=5(" in new_lab.run("scontrol", "show", "assoc_mgr").stdout)
    new_lab.run("scontrol", "create", "partition=capped", f"nodes={new_lab.nodes[2]}", "qos=small")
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


@pytest.mark.parametrize("rule, admitted", [("allowaccounts=nlp", "bob carol"),
                                            ("denyaccounts=nlp", "alice bob")])
def test_a_partition_for_certain_accounts_is_shown_to_those_it_takes(lab, rule, admitted):
    def is_shown(user, *flags):
        return any("theirs" in band["partitions"]
                   for band in lab.json("cluster", *flags, user=user)["bands"])
    lab.run("scontrol", "create", "partition=theirs", f"nodes={lab.nodes[2]}", rule)
    for user, accounts in dict(alice=["vision"], bob=["vision", "nlp"], carol=["nlp"]).items():
        starts = any(lab.run("srun", "--immediate", "-p", "theirs", "-A", account, "-t1", "echo",
                             user=user, status=None).stdout for account in accounts)
        assert starts == is_shown(user, "--direct") == (user in admitted)
        wait_for(lambda: is_shown(user) == (user in admitted), what="the hub")
    wait_for(lambda: not lab.run("squeue", "-h").stdout, what="the jobs to end")
    lab.run("scontrol", "delete", "partition=theirs")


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


@pytest.mark.parametrize("qos, expected", [("wide", ["partition_qos", "small", 1]),
                                           ("over", ["qos", "over", 2])])
def test_the_qos_that_comes_first(lab, holders, qos, expected):
    """Slurm starts as many of bob's jobs as the limit that sweat names."""
    flags = "-p", "capped", "-A", "nlp", f"--qos={qos}", "--gres=gpu:1", "-t", "20"
    *started, job = (submit(lab, *flags, user="bob") for _ in range(expected[2] + 1))
    for answer in both(lab, job, "QOSMaxGRESPerUser", lambda answer: answer["quotas"], "bob"):
        quota, = answer["quotas"]
        assert [quota[key] for key in ("owner", "qos", "limit")] == expected
        assert [user["id"] for user in quota["jobs"]] == started
    lab.run("scancel", job, *started)
    wait_for(lambda: not lab.run("squeue", "-h", "-u", "bob").stdout)


def test_the_time_limit_that_is_offered_starts_the_job(lab, holders):
    """Its own node is taken, and the one in the other partition is due for maintenance."""
    lab.run("scontrol", "create", "reservation=fans", "starttime=now+120minutes", "duration=600",
            f"nodes={lab.nodes[1]}", "flags=maint", "users=root")
    lab.run("scontrol", "create", "partition=week", f"nodes={lab.nodes[0]}", "maxtime=7-0")
    job = submit(lab, "-p", "week", "--gres=gpu:h100:1", "-t", "2-0")
    for answer in both(lab, job, "Resources ReqNodeNotAvail", lambda answer: any(
            3600 < item["time_limit"] < 7200 for item in answer["shorter"] or [])):
        offer = answer["shorter"][0]
        assert (offer["partition"], offer["idle"]) == ("gpu", 1) and offer["time_limit"] < 7200
    lab.run("scontrol", "update", f"job={job}", "timelimit=300", "partition=gpu")
    for answer in both(lab, job, "Resources ReqNodeNotAvail", lambda answer: answer["shorter"] and
                       answer["job"]["time_limit"] == 300 * 60):
        assert [answer["nodes"][key] for key in ("busy", "idle", "reserved")] == [1, 0, 1]
        offer = answer["shorter"][0]
        assert offer["reservation"] == "fans"
    lab.run("scontrol", "update", f"job={job}", f"timelimit={offer['time_limit'] // 60}")
    assert why(lab, job, until=lambda answer: not answer["pending"])["job"]["nodes"] == lab.nodes[1]
    lab.run("scancel", job)
    lab.run("scontrol", "delete", "reservation=fans")
    wait_for(lambda: not lab.run("squeue", "-h", "-p", "week,gpu", "-t", "CG").stdout)
    lab.run("scontrol", "delete", "partition=week")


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


@pytest.mark.parametrize("kind", ["nodes", "partitions"])
def test_private_nodes_leave_the_reason(lab, jobs, kind):
    conf = lab.folder / "etc" / "slurm.conf"
    conf.write_text(re.sub(r"^PrivateData=.*\n", "", conf.read_text(), flags=re.M) +
                    f"PrivateData={kind}\n")
    lab.run("scontrol", "reconfigure")
    answer = why(lab, jobs.after, "--direct", user="carol", until=lambda got: not got["nodes"])
    assert answer["dependencies"][0]["states"] == {"RUNNING": 1}
    assert "keeps nodes or partitions private" in answer["notes"][-1]
    blocked = why(lab, jobs.second, "--direct", user="carol")
    assert (blocked["rank"], blocked["nodes"], blocked["shorter"]) == (None, None, None)
    overview = lab.json("overview", "--direct", user="carol")
    assert overview["jobs"] and f"keeps the cluster's {kind}" in overview["free_error"]


def test_the_controller_down(lab, jobs):
    lab.control("stop", "slurmctld")
    lab.configure(slurm={"timeout": "1s"})
    result = lab.sweat("why", jobs.held, "--direct", "--json", status=1)
    assert "did not finish" in result.stderr and not result.stdout
    why(lab, jobs.held, user=None, until=lambda answer: answer["scheduler"]["stale"])
    result = lab.sweat("why", jobs.held, "--json")
    assert json.loads(result.stdout)["reason"]["code"] == "JobHeldUser"
    assert "the scheduler data is" in result.stderr
