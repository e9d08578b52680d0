"""A generated cluster, and stand-ins for Slurm's commands that print it. Nodes, jobs, accounts,
users and reservations all grow together, while node types and partitions stay few."""
import getpass
import json
import os
import random
import time
from pathlib import Path

JOBS_PER_NODE = 10
NODES_PER_ACCOUNT = 5
MEMBERS = 4
ACCOUNTS_PER_SCHOOL = 20

# A prefix, the share of all nodes, cores, MiB, and GPUs with their type.
KINDS = [("c", 0.3, 64, 256000, 0, ""), ("m", 0.1, 64, 2048000, 0, ""),
         ("a", 0.25, 48, 512000, 4, "a100"), ("h", 0.25, 96, 1024000, 8, "h100"),
         ("l", 0.1, 32, 256000, 4, "l40s")]

# A partition's time limit in hours, and the share of each kind's nodes that it has.
BANDS = [(3, 1.0), (12, 0.9), (24, 0.7), (72, 0.5), (168, 0.25)]
REASONS = ["Priority"] * 6 + ["Resources", "Dependency", "JobHeldUser", "AssocGrpGRES"]

COMMAND = """#!/bin/sh
case "${0##*/} $*" in
squeue*) reply=jobs ;;
sshare*) reply=shares ;;
sprio*) reply=factors ;;
sacctmgr*) exit 0 ;;
sacct*) reply=history ;;
*partitions) reply=partitions ;;
*"show partition") reply=partition_lines ;;
*nodes) reply=nodes ;;
*reservation) reply=reservations ;;
*config) reply=config ;;
*assoc_mgr*) reply=quotas ;;
*) echo "the stand-in cannot answer ${0##*/} $*" >&2; exit 1 ;;
esac
exec /bin/cat "${0%/*}/$reply"
"""

CONFIG = """AccountingStorageEnforce = associations,limits,qos
AccountingStorageType   = accounting_storage/slurmdbd
ClusterName             = campus
PriorityFlags           =
PriorityType            = priority/multifactor
PriorityWeightFairShare = 100000
PrivateData             = none
SchedulerType           = sched/backfill
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
"""


def number(value: int) -> dict:
    return {"set": True, "infinite": False, "number": value}


class Campus:
    """Whoever runs this is a member of the first account, and has one job in fifty."""

    def __init__(self, node_count: int):
        self.chance = random.Random(1)
        self.now = int(time.time())
        self.accounts = [f"group{i}" for i in range(node_count // NODES_PER_ACCOUNT)]
        self.nodes: list[dict] = []
        self.partitions: dict[str, dict] = {}
        self.jobs: list[dict] = []
        for reason in ("Priority", "AssocGrpGRES"):
            self.add_job("gpu24h,h24h", 20, 8, 64000, 2, "", job_state=["PENDING"],
                         state_reason=reason)
        for kind in KINDS:
            self.add_nodes(kind, round(node_count * kind[1]))
        while len(self.jobs) < node_count * JOBS_PER_NODE:
            self.add_pending_job()

    def member(self, account: int, place: int) -> tuple[str, int]:
        serial = account * MEMBERS + place
        return (f"user{serial}", 100000 + serial) if serial else (getpass.getuser(), os.getuid())

    def add_job(self, partition: str, hours: int, cores: int, mib: int, gpus: int, gpu_type: str,
                node_count: int = 1, **fields) -> None:
        account, place = (0, 0) if len(self.jobs) % 100 < 2 else (
            self.chance.randrange(len(self.accounts)), self.chance.randrange(MEMBERS))
        user, uid = self.member(account, place)
        tres = f"cpu={cores * node_count},mem={mib * node_count}M,node={node_count}"
        self.jobs.append({
            "cluster": "campus", "job_id": len(self.jobs) + 1, "name": f"train{len(self.jobs)}",
            "user_name": user, "user_id": uid, "account": self.accounts[account], "qos": "normal",
            "partition": partition, "time_limit": number(hours * 60),
            "submit_time": number(self.now - 4000), "eligible_time": number(self.now - 4000),
            "priority": number(self.chance.randrange(1, 100000)), "node_count": number(node_count),
            "cpus": number(cores * node_count), "minimum_cpus_per_node": number(cores),
            "memory_per_node": number(mib),
            "tres_req_str": tres + f",gres/gpu={gpus * node_count}" * bool(gpus),
            "tres_per_node": f"gres/gpu:{gpu_type}{':' * bool(gpu_type)}{gpus}" * bool(gpus),
            **fields})

    def add_nodes(self, kind: tuple, count: int) -> None:
        prefix, _, cores, mib, gpus, gpu_type = kind
        family = "gpu" if gpus else "cpu"
        for hours, share in BANDS:
            for name in (f"{family}{hours}h", f"{prefix}{hours}h"):
                self.partitions.setdefault(name, {"hours": hours, "lists": []})["lists"].append(
                    f"{prefix}[1-{round(count * share)}]")
        for serial in range(1, count + 1):
            name = f"{prefix}{serial}"
            is_down = serial % 40 == 0
            quarters = 0 if is_down else self.chance.choice([0, 2, 3, 4, 4, 4])
            each = gpus // 4
            self.nodes.append({
                "name": name, "cpus": cores, "alloc_cpus": cores // 4 * quarters,
                "real_memory": mib, "alloc_memory": mib // 4 * quarters,
                "state": ["DOWN" if is_down else "ALLOCATED" if quarters == 4
                          else "MIXED" if quarters else "IDLE"],
                "features": [f"rack{serial // 40}", "ib" if serial % 2 else "eth"],
                "partitions": [f"{start}{hours}h" for hours, share in BANDS
                               for start in (family, prefix) if serial <= round(count * share)],
                "gres": f"gpu:{gpu_type}:{gpus}" * bool(gpus),
                "gres_used": f"gpu:{gpu_type}:{each * quarters}(IDX:0-{each * quarters - 1})"
                             * bool(gpus and quarters)})
            for quarter in range(quarters):
                self.add_job(
                    f"{family}3h", 3, cores // 4, mib // 4, each, gpu_type, job_state=["RUNNING"],
                    nodes=name, start_time=number(self.now - self.chance.randrange(3600)),
                    gres_detail=[f"gpu:{gpu_type}:{each}(IDX:{each * quarter}-"
                                 f"{each * quarter + each - 1})"] * bool(gpus))

    def add_pending_job(self) -> None:
        pick = self.chance.choice
        prefix, _, cores, mib, gpus, gpu_type = pick(KINDS)
        hours = pick(BANDS)[0]
        wide, own = f"{'gpu' if gpus else 'cpu'}{hours}h", f"{prefix}{hours}h"
        reason = pick(REASONS)
        rack = f"rack{self.chance.randrange(len(self.nodes) // 400 + 1)}"
        extra = pick([{}] * 6 + [
            {"features": pick(["ib", "eth", rack])},
            {"excluded_nodes": pick(self.nodes)["name"]},
            {"array_job_id": number(len(self.jobs) + 1), "array_task_string": "0-99"}])
        self.add_job(pick([wide, own, f"{wide},{own}"]), self.chance.randint(1, hours),
                     self.chance.randint(1, cores), self.chance.randint(1000, mib),
                     gpus and self.chance.randint(1, gpus), pick([gpu_type, ""]),
                     pick([1, 1, 1, 2, 8]), job_state=["PENDING"], state_reason=reason,
                     dependency="afterok:1(unfulfilled)" * (reason == "Dependency"), **extra)

    def waiting_for(self, reason: str) -> str:
        """A job of the caller's, which asks for the same at every size."""
        return str(next(job["job_id"] for job in self.jobs if job.get("state_reason") == reason))

    def associations(self):
        """Each one's depth, account, parent, user and uid."""
        yield 0, "root", "", "", 0
        for at, account in enumerate(self.accounts):
            school = f"school{at // ACCOUNTS_PER_SCHOOL}"
            if at % ACCOUNTS_PER_SCHOOL == 0:
                yield 1, school, "root", "", 0
            yield 2, account, school, "", 0
            for place in range(MEMBERS):
                yield 3, account, "", *self.member(at, place)

    def share_lines(self):
        for depth, account, _, user, _ in self.associations():
            used = self.chance.random()
            yield (f"{' ' * depth}{account}|{user}||1|0.25|{used * 1e6:.0f}|{used / 1e3:f}|"
                   f"{used / 2:f}|{f'{1 - used:f}' * bool(user)}|{0.5 / used:f}")

    def quota_lines(self):
        for _, account, parent, user, uid in self.associations():
            yield (f"ClusterName=campus Account={account} UserName={user and f'{user}({uid})'} "
                   f"Partition= Priority=0 ID=1\n    ParentAccount={parent and f'{parent}(1)'}\n"
                   f"    GrpTRES=cpu=N(0),gres/gpu={'N' if parent in ('', 'root') else 8}(8)\n"
                   f"    MaxJobs={'1000(1)' * bool(user)}")

    def reservation_lines(self):
        start, end = self.now - 3600, self.now + 86400
        for at, node in enumerate(self.nodes[::100]):
            yield (f"ReservationName=course{at} StartTime={start} EndTime={end} "
                   f"Nodes={node['name']} NodeCnt=1 CoreCnt={node['cpus']} Flags=SPEC_NODES "
                   f"Users=(null) Groups=(null) Accounts={self.accounts[at + 1]} State=ACTIVE")

    def install(self, folder: Path) -> int:
        """Writes the stand-ins and their replies. Returns the size of the replies in bytes."""
        replies = {
            "jobs": [json.dumps({"jobs": self.jobs})], "history": ['{"jobs": []}'],
            "nodes": [json.dumps({"nodes": self.nodes})],
            "partitions": [json.dumps({"partitions": [
                {"name": name, "partition": {"state": ["UP"]}, "priority": {"tier": 1},
                 "nodes": {"configured": ",".join(each["lists"])},
                 "maximums": {"time": number(each["hours"] * 60)}}
                for name, each in self.partitions.items()]})],
            "partition_lines": (
                f"PartitionName={name} Hidden=NO MaxTime={each['hours']}:00:00 State=UP "
                f"Nodes={','.join(each['lists'])} PriorityTier=1 OverSubscribe=NO"
                for name, each in self.partitions.items()),
            "factors": (
                f"{job['job_id']}|{partition}|{job['priority']['number']}|0|0|"
                f"{job['priority']['number']}|0|0|0|0|0|" for job in self.jobs
                if "state_reason" in job for partition in job["partition"].split(",")),
            "shares": self.share_lines(), "quotas": self.quota_lines(),
            "reservations": self.reservation_lines(), "config": [CONFIG]}
        for name in ("squeue", "scontrol", "sshare", "sprio", "sacct", "sacctmgr"):
            (folder / name).write_text(COMMAND)
            (folder / name).chmod(0o755)
        return sum((folder / name).write_text("\n".join(lines) + "\n")
                   for name, lines in replies.items())
