"""Every kind of rule, replayed over simulated stories whose answers are known.

Times are seconds into the story. Rules resolve at the first clear window, so what holds from a to b
fires at a + for (a + 10 at the least) and resolves at b + 10."""
import csv
import io
import itertools
import json
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
import yaml

from harness import frames
from harness.clock import FakeClock
from harness.frames import ended, event, job, snapshot
from harness.hub import Hub, hours_ago
from harness.process import ROOT, wait_for

GIB = 1 << 30
LENGTH = 1800
BUSY = {"gpu.util": 95, "gpu.power": 560, "gpu.power_limit": 700, "gpu.mem_activity": 40,
        "gpu.temperature": 60, "gpu.lost": 0}
QUIET = {**BUSY, "gpu.util": 0, "gpu.power": 100, "gpu.mem_activity": 0}
SPINNING = {**BUSY, "gpu.util": 100, "gpu.power": 150, "gpu.mem_activity": 0}
BOB = dict(user="bob", uid=1002, account="nlp")


def warm(degrees):
    return {**BUSY, "gpu.temperature": degrees}


def split(*slices):
    """Each slice is a uuid, a fraction, its activity and its GiB."""
    return [{"split": 1, "slurm_index": -2, "gpu.power": 400}] + [
        {"slice": (0, number, fraction), "slurm_index": number, "uuid": uuid,
         "gpu.engine_active": active, "gpu.mem_used": used * GIB}
        for number, (uuid, fraction, active, used) in enumerate(slices)]


# Each node's GPUs at a time, or None where it sent nothing.
NODES = {
    "hot": lambda at: [warm(90 if 300 <= at < 900 else 60), warm(90 if 400 <= at < 440 else 60)],
    "band": lambda at: [warm(60 if at < 100 or at >= 800 else 84 if at < 400 else 78)],
    "pair": lambda at: [BUSY, QUIET if 300 <= at < 900 else BUSY],
    "turn": lambda at: [{**QUIET, "gpu.temperature": 90} if 300 <= at < 1200 else BUSY],
    "gap": lambda at: None if 500 <= at < 700 else [QUIET if 400 <= at < 900 else BUSY],
    "pause": lambda at: [QUIET if 600 <= at < 960 else BUSY],
    "shard": lambda at: [{**QUIET, "gpu.temperature": 90} if 300 <= at < 600 else BUSY],
    "mig": lambda at: split(("MIG-a", 0.75, 90, 30), ("MIG-b", 0.25, 90 * (at >= 600), 10)),
    "remig": lambda at: split(("MIG-c", 0.5, 9, 30), ("MIG-d", 0.5, 9, 30)) if at < 900 else split(
        ("MIG-e", 1.0, 9, 10)),
    "swap": lambda at: [{**warm(90 if 700 <= at < 1000 else 60), "uuid": f"GPU-s{at // 900}"}],
    "hang": lambda at: [SPINNING if 300 <= at < 1200 else BUSY],
    "starve": lambda at: [{**BUSY, "gpu.util": (40, 0, 98), "gpu.mem_used": 4 * GIB,
                           "gpu.mem_total": 80 * GIB}],
    "unused": lambda at: [BUSY, QUIET],
    "slow": lambda at: [QUIET if at < 900 else BUSY],
    "behind": lambda at: [BUSY, BUSY, {**BUSY, "gpu.util": 60 if at < 900 else 95}],
    "turns": lambda at: [{"gpu.util": (48, 0, 100), "gpu.lockstep": (-90, -100, -70)}] * 2,
    "tcp1": lambda at: [BUSY], "tcp2": lambda at: [BUSY],
    "fan": lambda at: [warm(60 + at // 50)],
    "brake": lambda at: [{**BUSY, "gpu.throttle_thermal": 80 * (300 <= at < 900)}],
    "stray": lambda at: [{**BUSY, "owners": [21, 9999] if 300 <= at < 900 else [21]}],
    "lost": lambda at: [BUSY, {"gpu.lost": 1} if 300 <= at < 900 else BUSY],
    "late": lambda at: [BUSY] if at >= 900 else None,
    "shrink1": lambda at: [QUIET], "shrink2": lambda at: [QUIET],
}

# The job's id, its start and end, what it holds, and more of its fields.
JOBS = [
    (1, 0, None, [("pair", 0), ("pair", 1)], {}),
    (2, 0, 700, [("turn", 0)], {}), (3, 700, 1500, [("turn", 0)], BOB),
    (4, 0, None, [("gap", 0)], {}), (5, 0, None, [("pause", 0)], {}),
    (6, 0, None, [("shard", 0, 0.25)], {}), (7, 0, None, [("shard", 0, 0.5)], BOB),
    (8, 0, None, [("mig", 0)], {}), (9, 0, None, [("mig", 1)], BOB),
    (10, 0, None, [("hang", 0)], BOB), (11, 0, 1200, [("starve", 0)], {}),
    (12, 0, 1200, [("unused", 0), ("unused", 1)], {}), (13, 0, None, [("slow", 0)], {}),
    (14, 0, None, [("behind", gpu) for gpu in range(3)], {}),
    (15, 0, 1200, [("turns", 0), ("turns", 1)], {}),
    (16, 0, 1200, [("tcp1", 0), ("tcp2", 0)], dict(node_count=2)),
    (17, 0, 1700, [("fan", 0)], {}), (20, 0, None, [("brake", 0)], {}),
    (21, 0, None, [("stray", 0)], {}), (22, 0, None, [("lost", 1)], BOB),
    (23, 0, 1200, [("shrink1", 0), ("shrink2", 0)], dict(node_count=2)),
]


def host(node, at):
    traffic = {"net.rx": GIB, "net.tx": GIB, "rdma.rx": 0, "rdma.tx": 0}
    return {"cpu.util": 99 if node == "tcp1" and 200 <= at < 500 else 21,
            **(traffic if node.startswith("tcp") else {})}


def extra(node, start, at):
    if node.startswith("tcp"):
        return frames.jobs((16, {"job.mem_used": (30 if 100 <= at < 700 else 10) * GIB}))
    if (node, at) == ("lost", 300):
        return event(start + 305, code=79, uuid="GPU-lost-1")
    if (node, at) == ("pair", 700):
        return event(start + 705, code=13, uuid="GPU-pair-0", pid=7)
    return b""


def queue(start, at):
    for number, begin, end, held, fields in JOBS:
        running = job(number, start + begin, held, **fields)
        if number == 5 and 600 <= at:
            running.update(dict(state="SUSPENDED", switched=start + 600) if at < 960
                           else dict(switched=start + 960, suspended=360))
        if number == 23 and 600 <= at:
            running = job(number, start, held[:1])
        if at >= begin:
            yield ended(running, start + end) if end and at >= end else running


class Past:
    names = itertools.count()

    def __init__(self, hub, start):
        self.hub, self.start = hub, start

    def poll(self, times, queue, nodes=lambda at: None):
        self.hub.token("scheduler", "scheduler")
        self.hub.push(*(snapshot(self.start + at, list(queue(at)), nodes=nodes(at))
                        for at in times), who="scheduler")

    def send(self, path, body, who="admin"):
        status, answer = self.hub.request("POST", f"/api/v1/alerts/{path}", json.dumps(body), who)
        assert status < 300, answer

    def add(self, when, wait=0, who="admin", **terms):
        name = f"r{next(self.names)}"
        self.send("rules", {"name": name, "when": when, "for": wait, "clear_for": 0, **terms}, who)
        return name

    def replay(self, name, since=0, **more):
        return self.hub.get(f"alerts/replays/{name}", since=self.start + since, **more)

    def brief(self, replay):
        """Each alert's subjects, when it fired and resolved, and its GPU-seconds."""
        def name(subject):
            place = ":".join(filter(None, [subject["node"], subject["gpu"]]))
            return "#".join(filter(None, [place, subject["job"]]))
        return [(" ".join(sorted(map(name, alert["subjects"]))), alert["fired"] - self.start,
                 alert["resolved"] and alert["resolved"] - self.start, alert["gpu_seconds"])
                for alert in replay["alerts"]]

    def fired(self, target, when, wait=0, since=0, **terms):
        return self.brief(self.replay(self.add(when, wait, **terms), since, target=target))


def tell(folder, start, env=None):
    past = Past(Hub(folder).start(env, alerts={"group_wait": "0s"}), start)
    for node, gpus in NODES.items():
        past.hub.push(*(frames.frame(node, start + at, gpus(at), host(node, at),
                                     extra=extra(node, start, at))
                        for at in range(0, LENGTH, 10) if gpus(at)))
    past.poll(range(0, LENGTH + 1, 60), lambda at: queue(start, at))
    for number, *_ in JOBS:
        past.hub.report(number)
    return past


@pytest.fixture(scope="module")
def compacted(tmp_path_factory):
    """An hour ends 600 s into it."""
    past = tell(tmp_path_factory.mktemp("old"), hours_ago(8) - 600)
    past.hub.wait_for_compaction()
    yield past
    past.hub.stop()


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    """Its hub's clock is set to just after the story, within the same hour."""
    start = hours_ago(8)
    clock = FakeClock(tmp_path_factory.mktemp("clock"), start + LENGTH + 60)
    past = tell(tmp_path_factory.mktemp("new"), start, clock.env)
    yield past
    assert past.hub.sql("SELECT count(*) FROM chunks_10s") == 0
    past.hub.stop()


@pytest.fixture(scope="module", params=["compacted", "waiting"])
def past(request):
    return request.getfixturevalue(request.param)


def test_a_threshold_per_gpu(past):
    assert past.fired("node:hot", "gpu.temperature > 80", 60) == [("hot:0", 360, 910, 600)]
    assert past.fired("node:hot", "gpu.temperature > 80", 40) == [
        ("hot:0", 340, 910, 600), ("hot:1", 440, 450, 40)]
    assert past.fired("node:hot", "gpu.temperature > 90") == []
    assert past.fired("node:hot", "gpu.temperature > 80", 60, clear_for=120) == [
        ("hot:0", 360, 1020, 600)]


def test_it_resolves_only_past_the_second_threshold(past):
    assert past.fired("node:band", "gpu.temperature > 80", clear=75) == [("band:0", 110, 810, 700)]
    assert past.fired("node:band", "gpu.temperature > 80", clear=79) == [("band:0", 110, 410, 300)]


def test_sums_and_means_per_node_and_job(past):
    for per, name in (("node", "pair"), ("job", "1")):
        def fired(when):
            return past.fired("node:pair", when, per=per)
        assert fired("gpu.util == 47.5") == fired("gpu.power == 660") == [(name, 310, 910, 1200)]
        assert fired("gpu.util < 40") == fired("gpu.power < 600") == []


def test_the_metrics_of_hosts_and_of_jobs(past):
    assert past.fired("cluster", "cpu.util > 90") == [("tcp1", 210, 510, 300)]
    assert past.fired("cluster", "cpu.util == 60", per="job") == [("16", 210, 510, 600)]
    assert past.fired("cluster", "job.mem_used >= 60G") == [("16", 110, 710, 1200)]


def test_heat_is_the_cards_and_idleness_the_jobs(past):
    assert past.fired("node:turn", "gpu.temperature > 80", 60) == [("turn:0#2", 360, 1210, 900)]
    assert past.fired("node:turn", "gpu.util < 5", 60) == [
        ("turn:0#2", 360, 710, 400), ("turn:0#3", 760, 1210, 500)]
    assert past.fired("user:bob", "gpu.temperature > 80", 60) == [("turn:0#3", 760, 1210, 500)]


def test_a_gap_neither_fires_nor_resolves(past):
    for per, name in (("gpu", "gap:0#4"), ("job", "4"), ("node", "gap")):
        assert past.fired("node:gap", "gpu.util < 5", 60, per=per) == [(name, 460, 910, 300)]
        assert past.fired("node:gap", "gpu.util < 5", 200, per=per) == [(name, 800, 910, 300)]
        assert past.fired("node:gap", "gpu.util < 5", 310, per=per) == []


def test_a_suspended_job_is_not_idle(past):
    for per in ("gpu", "job"):
        assert past.fired("job:5", "gpu.util < 5", per=per) == []
        assert past.fired("job:5", "state == idle", per=per) == []
    assert past.fired("job:5", "state == suspended", per="job") == [("5", 610, 970, 360)]


def test_shards_and_slices_count_with_their_share(past):
    assert past.fired("node:shard", "gpu.util < 5") == [
        ("shard:0#6", 310, 610, 75), ("shard:0#7", 310, 610, 150)]
    assert past.fired("node:shard", "gpu.temperature > 80") == [("shard:0", 310, 610, 300)]
    assert past.fired("node:mig", "gpu.util < 5") == [("mig:0/1#9", 10, 610, 150)]
    assert past.fired("node:mig", "gpu.util < 5", per="job") == [("9", 10, 610, 150)]
    assert past.fired("node:mig", "gpu.util == 67.5", per="node") == [("mig", 10, 610, 600)]


def test_cards_and_slices_that_were_replaced(past):
    assert past.fired("node:swap", "gpu.temperature > 80") == [("swap:0", 710, 1010, 300)]
    assert past.fired("node:swap", "gpu.temperature > 80", per="node") == [("swap", 710, 1010, 300)]
    assert past.fired("node:remig", "gpu.mem_used > 50G", per="node") == [("remig", 10, 910, 900)]


def test_a_job_that_shrinks_has_less_at_stake(past):
    (_, fired, resolved, stake), = past.fired("job:23", "gpu.util < 5", per="job")
    assert (fired, resolved) == (10, 1210) and 1200 + 540 <= stake <= 1200 + 600


def test_a_state_counts_from_when_it_was_known(past):
    assert past.hub.report(1)["states"]["idle"] == 600
    assert past.fired("job:1", "state == idle", per="gpu") == [("pair:1#1", 420, 910, 490)]
    assert past.fired("job:1", "state == idle", per="job") == []
    assert past.fired("cluster", "state == hung", 60, per="job") == [("10", 650, 1210, 610)]
    (name, fired, resolved, _), = past.fired("job:11", "state == starved", per="job")
    assert (name, resolved) == ("11", 1210) and fired <= 120


def test_a_job_that_began_before_the_span_is_judged_with_its_past(past):
    assert past.fired("job:10", "state == hung", per="job", since=700) == [("10", 710, 1210, 500)]
    name = past.add("state == hung", per="job")
    assert past.brief(past.replay(name, 500, until=past.start + 800)) == [("10", 600, None, 210)]


@pytest.mark.parametrize("kind, subjects, fires, resolves", [
    ("unused_gpus", "unused:1#12", (30, 180), (1210, 1210)),
    ("straggler", "behind:2#14", (30, 330), (900, 1030)),
    ("taking_turns", "turns:0#15 turns:1#15", (30, 330), (1210, 1210)),
    ("tcp_fallback", "16", (30, 330), (1210, 1210)),
    ("slow_start", "13", (600, 610), (900, 1030)),
    ("oversized_request", "11", (600, 630), (1210, 1210)),
    ("cooling", "fan:0#17", (600, 1500), (1710, 1710)),
    ("throttled", "brake:0#20", (310, 430), (900, 1030)),
    ("stray_process", "stray:0#21", (330, 430), (900, 1030))])
def test_the_findings_of_jobs(past, kind, subjects, fires, resolves):
    target = "job:" + subjects.split("#")[-1]
    (name, fired, resolved, _), = past.fired(target, f"finding == {kind}")
    assert name == subjects
    assert fires[0] <= fired <= fires[1] and resolves[0] <= resolved <= resolves[1]
    assert past.fired("job:8", f"finding == {kind}") == []


def test_xids_and_lost_gpus(past):
    def fired(when):
        return [alert[:3] for alert in past.fired("cluster", when)]
    fault, mistake = ("lost:1#22", 310, None), ("pair:0#1", 710, None)
    assert fired("xid == hardware") == fired("xid == 79") == [fault]
    assert fired("xid == 13") == [mistake] and fired("xid == 48") == []
    assert fired("finding == xid") == [fault, mistake]
    assert past.fired("cluster", "xid == 79", since=900) == []
    assert past.fired("cluster", "finding == gpu_lost", 30) == [("lost:1#22", 330, 910, 600)]


def test_a_node_is_silent_only_once_it_has_been_known(past):
    assert [alert[:3] for alert in past.fired("cluster", "agent == silent")] == [("gap", 540, 710)]


def test_who_would_have_been_told(compacted):
    past = compacted
    name = past.add("gpu.util < 5", 60, notify=["mail:owner", "slack:https://chat.example/secret"])
    past.send(f"attachments/{name}", {"target": "node:turn"})
    past.send(f"silences/{name}", {"for": "1h"})
    replay = past.replay(name)
    assert sorted((told["channel"][:10], told["user"] or "", told["messages"])
                  for told in replay["told"]) == [
        ("mail:owner", "alice", 2), ("mail:owner", "bob", 2), ("slack:http", "", 4)]
    assert (replay["alert_count"], replay["message_count"], replay["gpu_seconds"],
            replay["gpu_seconds_firing"]) == (2, 8, 900, 780)
    assert "secret" not in str(replay)
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert replay.keys() == schemas["Replay"]["properties"].keys()
    assert past.hub.sql("SELECT count(*) FROM deliveries") == 0
    assert not past.hub.get("alerts")["items"]

    text = past.hub.cli("alert", "replay", name, "--since", "1d").stdout
    for words in ("gpu.util < 5 for 1m", "on node:turn", "2 alerts", "2 to alice by mail",
                  "0.2 GPU-hours", "turn:0, job 3 (train) of bob", "starts later than was asked"):
        assert words in text
    rows = csv.DictReader(io.StringIO(past.hub.cli("alert", "replay", name, "--csv").stdout))
    assert [(int(row["fired"]) - past.start, row["gpu_seconds"]) for row in rows] == [
        (360, "400"), (760, "500")]
    shown = json.loads(past.hub.cli("alert", "replay", name, "--json").stdout)
    assert shown["alerts"] == replay["alerts"]


def test_a_user_sees_only_their_own_jobs_and_their_own_mail(compacted):
    past = compacted
    name = past.add("gpu.temperature > 80", notify=["mail:ops@example.org"])
    past.send(f"attachments/{name}", {"target": "cluster"})
    for where in ({}, {"target": "node:turn"}, {"target": "user:bob"}):
        replay = past.replay(name, who="bob", **where)
        assert past.brief(replay) == [("turn:0#3", 710, 1210, 500)]
        assert replay["told"] == [{"channel": "mail:owner", "user": "bob", "messages": 2}]
        assert "alice" not in str(replay) and "ops@" not in str(replay)
    for target in ("user:alice", "job:2", "account:vision"):
        assert past.replay(name, who="bob", target=target)["alert_count"] == 0
    past.replay("silent-agent", who="bob", status=403)
    own = past.add("state == hung", who="bob")
    past.replay(own, who="alice", status=404)
    past.replay(f"bob/{own}", who="alice", status=404)
    assert past.replay(f"bob/{own}")["targets"] == [{"target": "cluster", "user": "bob"}]


def test_what_cannot_be_replayed(compacted):
    def refusal(*words, status=2):
        return compacted.hub.cli("alert", "replay", *words, status=status).stderr
    assert "no history of its own disk" in refusal("store-nearly-full")
    assert "is not a target" in refusal("hung-job", "--target", "rack:1")
    assert "judged per node" in refusal("silent-agent", "--target", "user:bob")
    assert "is not a time" in refusal("hung-job", "--since", "lately")
    assert "since" in refusal("hung-job", "--since", "1h", "--until", "2h")
    assert "nope" in refusal("nope", status=1)
    assert "no 10 s data" in refusal("hung-job", "--since", "1h", status=0)
    assert compacted.hub.get("alerts/replays/hung-job", since=0)["since"] == compacted.start


def test_the_clusters_findings(hub):
    past = Past(hub, hours_ago(12))
    start = past.start
    pending = job(9, 0, submit=start, state="PENDING", reason="Resources", gpu_count=2)
    full = job(1, start + 3600, [("n1", 0), ("n1", 1), ("n2", 0), ("n2", 1)])
    greedy = job(2, start + 7200, [("n1", 0)], cpu_count=32)
    outcomes = [ended(job(30 + i, start + 100, nodes="n1" if i < 3 else "n2", user=f"u{i % 3}",
                          uid=i % 3 + 1, name="abc"[i % 3] * (1 + (i < 3))), start + 200,
                      "FAILED" if i < 3 else "COMPLETED") for i in range(12)]

    def queue(at):
        return (outcomes if at == 240 else [] if at < 3600 else [full, pending] if at < 7200
                else [ended(full, start + 7200), greedy] if at < 12000
                else [ended(greedy, start + 12000)])
    past.poll(range(0, 12601, 60), queue, lambda at: [
        dict(name="n1", cpus_allocated=32 * (7200 <= at < 12000)), dict(name="n2")])

    def fired(kind):
        return [alert[:3] for alert in past.fired("cluster", f"finding == {kind}")]
    assert fired("idle_cluster") == [("", 1810, 3550)]
    assert fired("backlog") == [("", 5410, 7150)]
    assert fired("spare_capacity") == [("", 10810, None)]
    assert fired("stranded_gpus") == [("n1", 7810, 11950)]
    assert fired("repeat_offender") == [("n1", 310, None)]
    assert sorted(past.fired("cluster", "agent == silent")) == [
        ("n1", 10, None, 25200), ("n2", 10, None, 25200)]


def test_a_replay_gives_the_alerts_that_the_live_hub_gave(new_hub, tmp_path):
    start = hours_ago(3) - 50
    clock = FakeClock(tmp_path, start)
    past = Past(new_hub.start(clock.env, alerts={"group_wait": "0s"}), start)
    hub = past.hub
    rules = {"hot": ("gpu.temperature > 80", "gpu", 20), "low": ("gpu.util < 5", "gpu", 20),
             "mean": ("gpu.util < 60", "job", 30), "sum": ("gpu.power < 700", "node", 0),
             "idle": ("state == idle", "gpu", 10), "lost": ("finding == gpu_lost", "gpu", 10)}
    # These two always hold, and so show when the rules between them have seen a window.
    bounds = dict.fromkeys(("a", "z"), ("state == working", "job", 86400))
    running = job(1, start - 400, [("n1", 0), ("n1", 1)])
    steady = job(2, start - 400, [("n2", 0)], **BOB)
    nodes = [dict(name="n1"), dict(name="n2", gpu_count=3)]

    def push(at):
        yield frames.frame("n1", start + at, [warm(90 if 20 <= at < 70 else 60),
                                              QUIET if -90 <= at < 90 else BUSY])
        yield frames.frame("n2", start + at, [BUSY, {"gpu.lost": 1} if 10 <= at < 40 else BUSY]
                           + [BUSY] * (not 60 <= at < 90))

    def step(at):
        clock.set(start + at + 10)
        hub.push(*push(at))
        past.poll([at + 10], lambda _: [running if at < 80 else ended(running, start + 80), steady],
                  lambda _: nodes)

    hub.push(*(frame for at in range(-400, 0, 10) for frame in push(at)))
    step(0)
    hub.report(1), hub.report(2, lambda report: report["gpu_seconds"] == 410)
    for name, (when, per, wait) in sorted({**rules, **bounds}.items()):
        past.send("rules", {"name": name, "when": when, "per": per, "for": wait, "clear_for": 20,
                            "notify": ["mail:owner"]})
    for name in sorted({**rules, **bounds}):
        past.send(f"attachments/{name}", {"target": "job:2" if name in bounds else "cluster"})
    for at in range(0, 120, 10):
        if at:
            step(at)
        for name in bounds:
            wait_for(lambda: [subject["seen"] for subject in hub.get(f"alerts/rules/{name}")[
                "subjects"]] == [start + at + 10], what=f"the round at {at}")

    def essence(alerts):
        return sorted(([alert[key] for key in ("fired", "place", "since", "resolved", "reason",
                                               "gpu_seconds", "gpu_seconds_firing", "told")],
                       [{**subject, "alert": 0} for subject in alert["subjects"]])
                      for alert in alerts)
    for name in rules:
        live = hub.get("alerts", rule=name, since=start)["items"]
        assert live and essence(past.replay(name)["alerts"]) == essence(live), name
    assert past.brief(past.replay("lost")) == [("n2:1", 20, 60, 30), ("n2", 70, 110, 30)]


def test_a_lost_gpu_that_a_restarted_agent_no_longer_lists(new_hub, tmp_path):
    start = hours_ago(3)
    clock = FakeClock(tmp_path, start)
    past = Past(new_hub.start(clock.env), start)
    past.poll([0], lambda at: [], lambda at: [dict(name="n1")])
    for at, second in enumerate([[BUSY], [{"gpu.lost": 1}], [], [], [], [BUSY]]):
        clock.set(start + 10 * at + 10)
        past.hub.push(frames.frame("n1", start + 10 * at, [BUSY, *second]))
    assert past.fired("cluster", "finding == gpu_lost", 30) == [("n1:1", 40, 60, 40)]


def test_long_replays_are_bounded_hold_up_no_ledger_and_stop_with_the_hub(hub):
    past = Past(hub, hours_ago(10 * 8760))
    past.poll([0, 10 * 8760 * 3600], lambda at: [],
              lambda at: [dict(name=f"n{number}") for number in range(500)])
    path = "/api/v1/alerts/replays/silent-agent?since=0"
    with ThreadPoolExecutor(5) as pool:
        asked = as_completed([pool.submit(hub.request, "GET", path) for _ in range(5)])
        status, refusal = next(asked).result()
        assert status == 503 and "too many replays" in refusal["error"]["message"]
        assert hub.get("ledger", since="1h")["total"]["gpu_seconds"] > 0
        hub.stop()
        assert [each.result()[1]["error"]["code"] for each in asked] == ["stopping"] * 4
