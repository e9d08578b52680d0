"""Reclaiming against real Slurm and a real mail server, with short times. The hub runs as carol,
first in a dry run, then without operator rights, then with them. The tests depend on that order."""
import concurrent.futures
import ctypes
import json

import pytest

from harness.process import wait_for
from harness.receivers import Mailbox, words


def mailbox_in(lab):
    """A thread enters the lab's network to open its socket."""
    def create():
        holder = (lab.folder / "pid" / "namespace").read_text().split()[0]
        with open(f"/proc/{holder}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
        return Mailbox()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(create).result()


def start_hub(lab, **reclaim):
    lab.hub.stop()
    lab.configure(client={"hub_user": "carol"}, slurm={"interval": "1s"}, agent={"interval": "1s"},
                  diagnosis={"idle_after": "10s", "startup_max": "0s"},
                  mail=lab.mailbox.settings, alerts={"group_wait": "0s"},
                  reclaim={"warn_after": "10s", "warn_again_after": "12s", "cancel_after": "14s",
                           "exempt_partitions": "long", **reclaim})
    lab.start_hub(user="carol")


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up()
    with mailbox_in(new_lab) as new_lab.mailbox:
        start_hub(new_lab, mode="dry_run", max_per_hour=100)
        new_lab.start_agents()
        yield new_lab


@pytest.fixture(scope="module")
def jobs(lab):
    first, second, third = lab.nodes

    def submit(node, script, *flags, user="alice"):
        return lab.sbatch("-w", node, "--gres=gpu:1", *flags, user=user, script=script)
    het = lab.sbatch("-w", first, "--gres=gpu:1", ":", "-w", third, "--gres=gpu:1",
                     script="sleep 900")
    # The last task, which is the idle one, has the array's own id.
    array = submit(first, "$JOB 900 util=$((SLURM_ARRAY_TASK_ID ? 0 : 80))", "--array=0-1")
    return {"leader": f"{het}+0", "component": f"{het}+1",
            "sibling": f"{array}_0", "task": f"{array}_1",
            "idle": submit(first, "$JOB 900 util=0"),
            "working": submit(third, "$JOB 900 util=80"),
            "silent": submit(second, "$JOB 900"),
            "exempt": submit(third, "$JOB 900", "-p", "long"),
            "suspended": submit(third, "$JOB 900")}


def entry(lab, job, outcome, reason="", action="cancel", mode="cancel"):
    def found():
        return [item for item in lab.json("reclaim")["items"]
                if (item["job"], item["action"], item["outcome"], item["mode"])
                == (job, action, outcome, mode) and reason in (item["reason"] or "")]
    return wait_for(found, 90, f"{job}: {outcome} {reason}")[0]


def states(lab):
    return dict(line.split() for line in lab.run("squeue", "-h", "-t", "all", "-o", "%i %T")
                .stdout.splitlines())


def mails(lab, job, count=0):
    return lab.mailbox.wait(count, lambda mail: f"job {job.split('+')[0]} " in mail["Subject"])


def doctor(lab):
    checks = json.loads(lab.sweat("doctor", "--json", status=None).stdout)["checks"]
    return next(check for check in checks if check["name"] == "reclaim")


def test_a_dry_run_only_records(lab, jobs):
    for name in ("silent", "suspended", "idle", "task", "leader"):
        assert "been idle for" in entry(lab, jobs[name], "dry_run", mode="dry_run")["evidence"]
    # These two would have been cancelled, and now must not be.
    lab.agents[lab.nodes[1]].stop()
    lab.run("scontrol", "suspend", jobs["suspended"])
    wait_for(lambda: any(job["job"] == jobs["silent"] and "silent" in (job["reason"] or "")
                         for job in lab.json("reclaim", "--pending")))
    assert not lab.mailbox.messages and set(states(lab).values()) == {"RUNNING", "SUSPENDED"}


def test_without_operator_rights_it_says_so(lab, jobs):
    start_hub(lab, mode="cancel", max_per_hour=100)
    lab.hub.wait_for_log("carol, lacks operator rights")
    for name in ("idle", "task", "leader"):
        refusal = entry(lab, jobs[name], "refused", "needs operator rights")
        assert "permission denied" in refusal["reason"] and len(mails(lab, jobs[name])) == 2
    assert "lacks operator rights" in lab.sweat("reclaim", user="bob").stdout
    assert doctor(lab)["status"] == "failed"
    assert set(states(lab).values()) == {"RUNNING", "SUSPENDED"}


def test_idle_jobs_are_cancelled_and_the_others_survive(lab, jobs):
    lab.run("sacctmgr", "-i", "modify", "user", "carol", "set", "adminlevel=operator")
    # Turning it off forgets the refusals, after which the jobs would be left for a day.
    start_hub(lab, mode="off")
    wait_for(lambda: not lab.json("reclaim", "--pending"))
    lab.hub.stop()
    lab.mailbox.messages.clear()
    start_hub(lab, mode="cancel", max_per_hour=3)
    for name in ("idle", "task", "leader"):
        entry(lab, jobs[name], "cancelled")
        first, second, last = mails(lab, jobs[name], 3)
        assert first.recipients == ["alice@example.org"] and "was cancelled" in words(last)
        assert "will be cancelled" in words(first) and "Last warning" in second["Subject"]
    entry(lab, jobs["exempt"], "spared", "partition is exempt")
    entry(lab, jobs["silent"], "spared", "agent is silent")
    entry(lab, jobs["suspended"], "spared", "suspended")
    expected = {"suspended": "SUSPENDED",
                **dict.fromkeys(("idle", "task", "leader", "component"), "CANCELLED")}
    wait_for(lambda: "COMPLETING" not in states(lab).values())
    assert states(lab) == {job: expected.get(name, "RUNNING") for name, job in jobs.items()}
    for name in ("working", "sibling", "exempt", "silent", "suspended"):
        assert not mails(lab, jobs[name])
    record = lab.json("reclaim")["items"]
    assert {item["job"] for item in record if item["mode"] == "cancel"
            and item["outcome"] != "spared"} == {jobs[name] for name in ("idle", "task", "leader")}
    assert doctor(lab)["status"] == "ok"
    assert lab.json("reclaim", user="bob")["items"] == []
    print(lab.sweat("reclaim").stdout, first)
