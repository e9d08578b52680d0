"""Stand-ins for Slurm's commands, with written replies about jobs that wait."""
import json
import time

from harness.process import BUILD, run, wait_for

NOW = int(time.time())
USERS = {"alice": 61001, "bob": 61002, "carol": 61003}

COMMAND = """#!/bin/sh
case "${0##*/} $*" in
squeue*) reply=jobs ;;
sprio*) reply=factors ;;
*"show qos"*) reply=flags ;;
*withcoord*) reply=coordinators ;;
sacctmgr* | sshare*) exit 0 ;;
sacct*) reply=history ;;
*partitions) reply=partitions ;;
*partition) reply=lines ;;
*nodes) reply=nodes ;;
*config) reply=config ;;
*reservation) reply=reservations ;;
*assoc_mgr*) reply=limits ;;
*"show job"*) printf 'JobId=%s JobName=\\033[2J\\n   Priority=5\\n\\n' "$3"; exit ;;
esac
exec /bin/cat "${0%/*}/$reply"
"""


def node(name, partitions, gres="gpu:h100:4", state="IDLE", features="", memory=256000, cpus=32):
    return {"name": name, "partitions": partitions.split(","), "gres": gres, "cpus": cpus,
            "state": state.split(","), "features": features.split(","), "real_memory": memory}


def partition(name, minutes, tier=1, **more):
    return {"name": name, "maximums": {"time": minutes}, "priority": {"tier": tier},
            "partition": {"state": ["UP"]}, **more}


NODES = [node("h1", "gpu,short,urgent", state="ALLOCATED", features="ib,rack1"),
         node("h2", "gpu,short", state="IDLE,DRAIN", features="ib,rack2"),
         node("a1", "gpu,short,capped", "gpu:a100:2", features="rack1", memory=512000, cpus=64),
         node("s1", "short,theirs"), node("c1", "cpu,short", "")]
PARTITIONS = [partition("gpu", 1440), partition("short", 180), partition("urgent", 1440, tier=5),
              partition("cpu", 10080), partition("capped", 1440, qos={"assigned": "cap"}),
              partition("theirs", 600, accounts={"allowed": "physics"})]


def pending(job_id, reason="Priority", priority=100, gres="gpu:1", user="alice", **more):
    return {"job_id": job_id, "job_state": ["PENDING"], "state_reason": reason, "name": "train",
            "priority": priority, "user_name": user, "user_id": USERS[user], "account": "vision",
            "partition": "gpu", "qos": "normal", "node_count": 1, "cpus": 1, "time_limit": 720,
            "submit_time": NOW - 600, "eligible_time": NOW - 600,
            "tres_per_node": f"gres/{gres}" if gres else "", **more}


def running(job_id, gpus=1, **more):
    return pending(job_id, "None", gres=f"gpu:{gpus}", **{
        "job_state": ["RUNNING"], "nodes": "h1", "start_time": NOW - 300, **more})


def association(account, user="", parent="", place="", limits=""):
    return (f"ClusterName=lab Account={account} UserName={user and f'{user}({USERS[user]})'} "
            f"Partition={place} Priority=0 ID=1\n    ParentAccount={parent and parent + '(1)'}\n"
            f"    GrpJobs=N(0) GrpWall=N(0.00)\n    {limits}\n    Comment=MaxJobs=0\n\n")


def qos(name, limits="", each_user=""):
    return (f"QOS={name}(2)\n    {limits}\n    Account Limits\n        No Accounts\n"
            f"    User Limits\n      alice(61001)\n        {each_user}\n\n")


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("squeue", "scontrol", "sacct", "sacctmgr", "sprio", "sshare"):
            (folder / name).write_text(COMMAND)
            (folder / name).chmod(0o755)
        self.set(jobs=[], nodes=NODES, partitions=PARTITIONS, history='{"jobs": []}', factors="",
                 flags="", lines="", limits="", coordinators="", config="PrivateData = none\n",
                 reservations="No reservations in the system\n")

    def set(self, **replies):
        for name, reply in replies.items():
            (self.folder / "draft").write_text(
                reply if isinstance(reply, str) else json.dumps({name: reply}))
            (self.folder / "draft").replace(self.folder / name)

    def text(self, *words, status=0):
        return run([BUILD / "sweat", "why", *words, "--direct"], status, PATH=self.folder)

    def why(self, job, *jobs):
        if jobs:
            self.set(jobs=jobs)
        return json.loads(self.text(job, "--json").stdout)

    def rank(self, job, *jobs):
        rank = self.why(job, *jobs)["rank"]
        return rank["position"], rank["of"]

    def start(self, hub):
        hub.start(env={"PATH": self.folder}, slurm={"interval": "1s"})
        wait_for(lambda: hub.request("GET", "/api/v1/why/1")[1].get("quotas_read", {}).get("time"),
                 what="the briefing")
        return hub
