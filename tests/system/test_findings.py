"""Findings about the cluster and its nodes, each with its near misses. All is simulated."""
import csv
import io
import itertools
import json
import time

import pytest

from harness.frames import ended, event, job, snapshot
from harness.layout import push_layout
from harness.process import wait_for

BOB = dict(user="bob", uid=1002, account="nlp")
QUIET = {"gpu.util": 0}
NODES = [dict(name="n1"), dict(name="n2")]


@pytest.fixture
def now():
    return int(time.time()) // 10 * 10


def play(hub, now, minutes, queue=lambda ago: [], nodes=lambda ago: NODES):
    """A poll each minute, up to now. queue and nodes are functions of how many minutes ago."""
    hub.token("scheduler", "scheduler")
    hub.push(*(snapshot(now - 60 * ago, queue(ago), nodes=nodes(ago))
               for ago in range(minutes, -1, -1)), who="scheduler")


def found(hub, **more):
    return hub.get("findings", **more)["items"]


def kinds(hub, **more):
    return sorted(item["kind"] for item in found(hub, **more))


def pending(now, reason, **fields):
    return job(9, 0, **{"submit": now - 7200, "state": "PENDING", "reason": reason, "gpu_count": 2,
                        **fields})


def holder(now, count):
    return job(1, now - 9000, [("n1", 0), ("n1", 1), ("n2", 0), ("n2", 1)][:count])


@pytest.mark.parametrize("minutes, held, reason, expected", [
    (30, 0, None, ["idle_cluster"]), (29, 0, None, []), (70, 0, None, ["idle_cluster"]),
    (60, 1, None, ["spare_capacity"]), (59, 1, None, []), (70, 2, None, []),
    (70, 0, "JobHeldUser", ["spare_capacity"]),
    (30, 4, "Resources", ["backlog"]), (29, 4, "Resources", []), (70, 1, "Priority", ["backlog"]),
    *((70, 4, reason, []) for reason in ("QOSMaxGRESPerUser", "AssocGrpGRES", "Dependency",
                                         "JobHeldAdmin", "BeginTime", "JobArrayTaskLimit")),
])
def test_the_queue_against_the_gpus(hub, now, minutes, held, reason, expected):
    play(hub, now, minutes,
         lambda ago: [holder(now, held)] * bool(held) + [pending(now, reason)] * bool(reason))
    assert kinds(hub) == expected


@pytest.mark.parametrize("node", [dict(state="IDLE,RESERVED"), dict(state="IDLE,COMPLETING"),
                                  dict(state="MIXED", owner="bob")])
def test_reserved_gpus_are_not_free(hub, now, node):
    for ago in range(30, -1, -3):
        push_layout(hub, now - 60 * ago, [dict(name="a"), dict(node, name="b")],
                    queue=[pending(now, "Resources")])
    finding, = found(hub)
    assert "4 of 8 usable GPUs are free, and 4 reserved" in finding["evidence"]
    assert "a reservation" in finding["advice"]
    assert [(row["available"], row["reserved"]) for row in hub.get("cluster")["free"]] == [(4, 4)]


def test_a_reserved_cluster_is_not_idle_or_spare(hub, now):
    play(hub, now, 70, nodes=lambda ago: [dict(node, state="IDLE,MAINTENANCE") for node in NODES])
    assert kinds(hub) == []


def test_a_backlog_is_unbroken_and_survives_a_restart(hub, now):
    array = pending(now, "Priority", array_id=9, array_waiting="0-4", time_limit=1800)
    cpu_job = {**pending(now, "Resources", gpu_count=0), "job_id": 8}
    play(hub, now, 90, lambda ago: [holder(now, 4), cpu_job] + [array] * (ago != 41))
    finding, = found(hub.restart(), who="bob")
    assert (finding["kind"], finding["start"]) == ("backlog", now - 2400)
    assert "for 40m without a break; now 5 jobs ask for 10 GPUs in gpu" in finding["evidence"]
    assert "short jobs (5 of these" in finding["advice"]
    text = hub.cli("findings").stdout
    assert text.startswith("BACKLOG  the cluster   since") and finding["advice"] in text
    row, = csv.DictReader(io.StringIO(hub.cli("findings", "--csv").stdout))
    assert row["evidence"] == finding["evidence"]
    assert json.loads(hub.cli("findings", "--json", "--kind", "xid").stdout) == []
    assert "is not one of unused_gpus" in hub.cli("findings", "-k", "x", status=2).stderr


def test_old_or_broken_scheduler_data_gives_none(hub, now):
    play(hub, now - 600, 60)
    assert kinds(hub) == [] and "scheduler data is" in hub.cli("findings").stderr
    play(hub, now, 0)
    assert kinds(hub) == []


def test_nodes_that_are_down_are_not_idle(hub, now):
    play(hub, now, 70, nodes=lambda ago: [dict(name="n1", state="DOWN")])
    assert kinds(hub) == []


def test_stranded_gpus(hub, now):
    start = now - 9000
    queue = [job(1, start, [("cores", 0)], cpu_count=28, **BOB),
             job(2, start, [("cores", 1)], cpu_count=4),
             job(3, start, [("full", 0), ("full", 1)], cpu_count=32),
             job(4, start, [("roomy", 0)], cpu_count=30),
             job(5, start, [("memory", 0)]), job(6, start, [("brief", 0)])]
    play(hub, now, 20, lambda ago: queue, lambda ago: [
        dict(name="cores", gpu_count=4, cpus_allocated=32), dict(name="full", cpus_allocated=32),
        dict(name="roomy", cpus_allocated=30), dict(name="memory", memory_allocated=1 << 38),
        dict(name="brief", cpus_allocated=32 if ago < 10 else 1),
        dict(name="drained", state="MIXED,DRAIN", cpus_allocated=32)])
    cores, memory = found(hub)
    assert (cores["kind"], cores["nodes"], cores["job"], cores["lost_seconds"]) == (
        "stranded_gpus", ["cores"], "1", 2400)
    assert "job 1 has 28 cores with 1 GPU" in cores["evidence"] and "8 cores" in cores["advice"]
    assert memory["nodes"] == ["memory"] and "256 GiB of memory" in memory["evidence"]
    assert found(hub, who="bob")[0] == cores
    hidden = found(hub, who="alice")[0]
    assert hidden["job"] is None and "job 1" not in hidden["evidence"]
    assert hub.get("nodes/cores")["findings"] == [cores]
    assert cores["evidence"] in hub.cli("node", "cores").stdout
    assert found(hub, limit=1, cursor=hub.get("findings", limit=1)["next"]) == [memory]


def outcomes(node, *runs):
    """Each is a user, a name, and optionally a state, the oldest first."""
    return [(node, *(run.split() + ["FAILED"])[:3]) for run in runs]


FINE = outcomes("n2", *(f"{user} ok COMPLETED" for user in ("ann", "bo", "cy") * 3))


@pytest.mark.parametrize("runs, fires", [
    (outcomes("n1", "ann a", "bo b NODE_FAIL", "cy c") + FINE, True),
    (outcomes("n1", *(f"u{i} a COMPLETED" for i in range(20)), "ann a", "bo b", "cy c") + FINE,
     True),
    (outcomes("n1", "ann train", "ann eval", "ann sweep") + FINE, True),
    (outcomes("n1", "ann a", "bo b") + FINE, False),
    (outcomes("n1", *(f"ann run{i}" for i in range(8))) + FINE, False),
    (outcomes("n1", "di train", "di eval", "di sweep", "di test") + FINE, False),
    (outcomes("n1", "ann a", "bo b", "di c") + FINE * 3 + outcomes("n2", "di c"), False),
    (outcomes("n1", "ann a", "bo b", "cy c") + outcomes("n2", "di a", "ed b", "fa c"), False),
    (outcomes("n1", "ann a", "bo b", "cy c"), False),
    (outcomes("n1", "ann a OUT_OF_MEMORY", "bo b CANCELLED", "cy c TIMEOUT") + FINE, False),
    (outcomes("n1", "ann a", "bo b", "cy c", *(f"u{i} a COMPLETED" for i in range(3))) + FINE,
     False),
], ids=["three users", "after a good day", "one user who succeeds elsewhere", "two", "one script",
        "one user", "a user who fails elsewhere", "failures everywhere", "no other node",
        "the jobs' own ends", "recovered"])
def test_repeat_offender(hub, now, runs, fires):
    ids = itertools.count(1)
    # What is found here is kept, but not past a poll.
    assert found(hub) == []
    hub.poll(now, nodes=NODES, history=[
        ended(job(next(ids), now - 9000, nodes=node, user=user, name=name), now - 8000 + at, state)
        for at, (node, user, name, state) in enumerate(runs)])
    assert [(item["kind"], item["nodes"]) for item in found(hub)] == [
        ("repeat_offender", ["n1"])] * fires
    if fires:
        assert "3 of the last 3 unrelated jobs on n1 failed" in found(hub)[0]["evidence"]
        assert kinds(hub, who="ann") == []


def test_a_stray_process_on_a_gpu_that_no_job_holds(hub, now):
    running, over = job(1, now - 300, [("n1", 2)]), job(2, now - 300, [("n1", 3)])
    leaked = job(3, now - 300, [("n1", 4)])
    hub.feed("n1", now - 300, now, lambda at: [
        {"gpu.util": 80, "owners": [0]}, {**QUIET, "owners": [0] * (at < 100 or at >= 250)},
        *({"gpu.util": 90, "owners": [owner]} for owner in (1, 2, 3))])
    play(hub, now, 5, lambda ago: [running, over if ago else ended(over, now - 30),
                                   leaked if ago > 2 else ended(leaked, now - 120)],
         lambda ago: [dict(name="n1", gpu_count=5)])
    outside, left = found(hub, kind="stray_process")
    assert (outside["gpus"], outside["start"]) == (["n1:0"], now - 300)
    assert "process 4242 of uid 1001, outside any job" in outside["evidence"]
    assert (left["gpus"], left["start"]) == (["n1:4"], now - 120)
    assert "from job 3" in left["evidence"]
    text = hub.cli("node", "n1").stdout
    assert outside["evidence"] in text and "n1:0 has" not in text and "n1:1 has process" in text
    assert kinds(hub, who="bob") == []


def test_lost_gpus_and_xids_are_listed_once(hub, now):
    def xids(at):
        return b"".join(event(now - 300 + at, code=code, bus=f"0000:0{card}:00")
                        for when, code, card in ((0, 48, 0), (100, 48, 0), (200, 63, 0),
                                                 (200, 31, 2)) if when == at)
    play(hub, now, 5, lambda ago: [job(1, now - 300, [("n1", 0), ("n1", 1)])],
         lambda ago: [dict(name="n1", gpu_count=4), dict(name="n2"), dict(name="n3")])
    hub.feed("n1", now - 90000, now - 89990, lambda at: [QUIET] * 4,
             extra=lambda at: event(now - 90000, code=48, bus="0000:03:00"))
    hub.feed("n1", now - 300, now, lambda at: [
        {"gpu.util": 90}, {"gpu.lost": 1} if at >= 100 else {"gpu.util": 90}, QUIET,
        {"gpu.lost": 1} if at < 100 else QUIET], extra=xids)
    hub.feed("n2", now - 100, now, lambda at: [QUIET])
    hub.report(1, lambda report: report["states"].get("down"))
    lost, missing, xid = found(hub, kind="gpu_lost,xid")
    assert (lost["kind"], lost["gpus"], lost["lost_seconds"]) == ("gpu_lost", ["n1:1"], 200)
    assert missing["nodes"] == ["n2"] and "does not list Slurm's GPU 1" in missing["evidence"]
    assert xid["gpus"] == ["n1:0"] and "Xid 48, 2 times: a memory error" in xid["evidence"]
    assert "Xid 63" in xid["evidence"] and "reset the GPU" in xid["advice"]
    assert lost["job"] == "1" and kinds(hub, who="bob") == ["gpu_lost"] * 2
    assert kinds(hub, who="alice") == ["gpu_lost"] * 2 + ["xid"] * 2


def test_a_running_jobs_findings_are_for_those_who_may_see_it(hub, now):
    hub.feed("n1", now - 1200, now, lambda at: [{"gpu.util": 90}, QUIET])
    play(hub, now, 20, lambda ago: [job(1, now - 1200, [("n1", 0), ("n1", 1)])])
    wait_for(lambda: kinds(hub, who="alice") == ["unused_gpus"])
    assert (found(hub)[0]["job"], found(hub)[0]["gpus"]) == ("1", ["n1:1"])
    assert kinds(hub, who="bob") == [] and hub.get("nodes/n1")["findings"] == []
    hub.poll(now + 1)
    assert kinds(hub) == []


def test_findings_that_have_closed_are_told_for_a_time_and_nodes(hub, now):
    start = now - 1800
    run = job(1, start, [("n1", 0), ("n1", 1)])
    hub.feed("n1", start, now, lambda at: [{"gpu.util": 90 * (at < 1200)}, QUIET])
    hub.feed("n2", start, now, lambda at: [
        {"gpu.lost": 1} if 300 <= at < 600 else QUIET, {"gpu.lost": 1} if at >= 1500 else QUIET])
    play(hub, now, 30, lambda ago: [run if ago > 10 else ended(run, start + 1200)])
    hub.states(1, {"working": 1200, "idle": 1200})

    def told(since, until=now, node="n1,n2", who="admin"):
        return [(item["kind"], item["start"] - start, item["open"]) for item in found(
            hub, who=who, node=node, since=since, until=until, kind="unused_gpus,gpu_lost")]
    unused, was_lost, is_lost = (
        ("unused_gpus", 0, False), ("gpu_lost", 300, False), ("gpu_lost", 1500, True))
    assert told(start) == [is_lost, unused, was_lost]
    assert told(start + 700, start + 800) == told(start, node="n1", who="alice") == [unused]
    assert told(start + 1300) == [is_lost] and told(start - 900, start - 60) == []
    assert told(start, node="n1", who="bob") == []
    assert "1 to 64 nodes" in hub.get("findings", status=400, since=start)["error"]["message"]
