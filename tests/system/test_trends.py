"""The whole cluster over time, and its map. The scheduler and the agents here are simulated."""
import time

import pytest
import yaml

from harness.frames import ended, job, snapshot
from harness.hub import Hub, hours_ago
from harness.layout import push_layout
from harness.process import ROOT, wait_for

T = hours_ago(6)
END = 4 * 3600
BUSY, QUIET, LIGHT = ({"gpu.util": util, "gpu.power": 60 + 6 * util} for util in (90, 0, 20))
BOB = dict(user="bob", uid=1002, account="nlp")


def lines(answer):
    return {item["labels"]["name"]: dict(zip(item["times"], item["values"]))
            for item in answer["items"]}


def present(amounts):
    return {name: amount for name, amount in amounts.items() if amount}


def polls(hub, times, queue, nodes):
    hub.token("scheduler", "scheduler")
    hub.push(*(snapshot(T + at, queue(at), nodes=nodes(at)) for at in times), who="scheduler")


def wait_for_ledger(hub, **expected):
    wait_for(lambda: present(hub.get("ledger", since=T, until=T + END)["total"]["states"]) ==
             expected, 20)


def check_against_ledger(hub):
    """Spans that overlap, with ends inside windows, so most of each is from memory."""
    for start, end, points in ((1234, 9876, 200), (0, END, 300), (-500, END, 4), (3000, 3333, 40),
                               (100, 130, 300), (0, END, 2000), (61, 119, 2), (0, END, 300)):
        answer = hub.get("states", since=T + start, until=T + end, points=points)
        since, until, period = answer["since"], answer["until"], answer["period"]
        assert max(start - period, -1) < since - T <= max(start, 0) and until == T + end
        total = hub.get("ledger", since=since, until=until)["total"]
        assert answer["total"]["lost_seconds"] == pytest.approx(total["lost_seconds"], abs=1)
        assert answer["total"]["states"] == pytest.approx(total["states"], abs=1)
        series = lines(answer)
        assert len(series["free"]) <= points
        for at in series["free"]:
            assert sum(line[at] for line in series.values()) == pytest.approx(4, abs=0.005)
        assert total["states"] == pytest.approx({
            state: sum(mean * (min(at + period, until) - max(at, since))
                       for at, mean in line.items())
            for state, line in series.items()}, abs=1 + 0.0005 * (until - since))


def test_states_are_the_ledgers_while_history_is_revised(hub):
    first, live = job(1, T, [("n1", 0)]), job(2, T, [("n1", 1, 0.5)], **BOB)
    assert not any(lines(hub.get("states")).values())
    hub.feed("n1", T, T + 4000, lambda at: [BUSY, LIGHT])
    hub.feed("n1", T + 5000, T + END, lambda at: [BUSY, LIGHT])
    polls(hub, range(0, END + 1, 120),
          lambda at: [first if at < 8000 else ended(first, T + 8000), live],
          lambda at: [dict(name="n1"), dict(
              name="n2", state="IDLE,DRAIN" if 600 <= at < 1200 else "IDLE")])
    wait_for_ledger(hub, working=7000, light=6700, unknown=1500, down=1200, free=41200)
    check_against_ledger(hub)
    series = lines(hub.get("states", "alice", since=T, until=T + END, points=24))
    assert [present({state: line[T + at] for state, line in series.items()})
            for at in (600, 4200, 7800)] == [
        {"working": 1, "light": 0.5, "down": 2, "free": 0.5}, {"unknown": 1.5, "free": 2.5},
        {"working": 0.333, "light": 0.5, "free": 3.167}]

    hub.feed("n1", T + 4000, T + 5000, lambda at: [QUIET, LIGHT])
    wait_for_ledger(hub, working=7000, light=7200, idle=1000, down=1200, free=41200)
    check_against_ledger(hub)

    missed = ended(job(3, T + 2000, nodes="n2", gpu_count=1), T + 2500)
    hub.poll(T + END + 10, live, history=[missed])
    wait_for_ledger(hub, working=7000, light=7200, idle=1000, unknown=500, down=1200, free=40700)
    check_against_ledger(hub)

    hub.feed("n2", T + 3000, T + 3100, lambda at: [QUIET, {"gpu.lost": 1}])
    wait_for_ledger(hub, working=7000, light=7200, idle=1000, unknown=500, down=1300, free=40600)
    check_against_ledger(hub)

    # A quiet spell counts from its start, once it has lasted long enough to be idle.
    for at in (END, END + 100):
        hub.feed("n1", T + at, T + at + 100, lambda at: [QUIET, QUIET])
        hub.poll(T + at + 100, live)
        span = dict(since=T, until=T + at + 100)
        wait_for(lambda: hub.get("ledger", **span)["total"]["states"]["unknown"] == 500)
        series = lines(hub.get("states", points=2000, **span))
        assert series["idle"][T + END] == (0 if at == END else 0.5)


@pytest.fixture(scope="module")
def polled(tmp_path_factory):
    """Polls every 20 s, but for a gap from 600 s to 900 s. After 1200 s they lack the nodes."""
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    array = job(9, 0, submit=T, state="PENDING", array_id=9, array_waiting="1-5")
    polls(hub, [*range(0, 601, 20), *range(900, 1501, 20)],
          lambda at: [job(1, T, [("n1", 0, 0.5)]), *[job(2, T + 150, [("n1", 1)], **BOB)] * (
              at > 150), job(3, T, state="SUSPENDED"), array],
          lambda at: None if at > 1200 else [
              dict(name="n1", cpu_count=32, cpus_allocated=8 if at < 150 else 24),
              dict(name="c1", cpu_count=64, gpu_count=0)])
    yield hub
    hub.stop()


def test_the_queue_has_means_and_gaps(polled):
    answer = polled.get("queue", since=T, until=T + 1800, points=6)
    assert (answer["period"], answer["since"], answer["until"]) == (300, T, T + 1800)
    assert {name: line[T] for name, line in lines(answer).items()} == {
        "running": 1.533, "pending": 5, "cpus_allocated": 16.533, "cpu_count": 96,
        "gpus_allocated": 1.533, "gpu_count": 2}
    series = lines(polled.get("queue", since=T, until=T + 1800))
    assert [at - T for at in series["running"]] == [*range(0, 600, 10), *range(890, 1500, 10)]
    assert max(series["cpu_count"]) == T + 1210 and series["running"][T + 1490] == 2
    assert {name: series[name][T + 1000] for name in polled.get("status")["allocation"]} == (
        polled.get("status")["allocation"])
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    keys = set(schemas["Trend"]["properties"])
    assert (set(answer), set(polled.get("states"))) == (
        keys | {"private"}, keys | {"notes", "total"})


@pytest.mark.parametrize("route", ["queue", "states"])
def test_any_span_is_answered_and_nonsense_is_refused(polled, route):
    for span in (dict(since=0), dict(since=0, points=2), dict(until=0), dict(since=T, until=T),
                 dict(since=4000000000, until=5000000000)):
        answer = polled.get(route, **span)
        assert answer["since"] <= answer["until"]
        assert any(lines(answer).values()) == (span.get("since") == 0)
    for bad, cause in ((dict(points=1), "points"), (dict(since="soon"), "since"),
                       (dict(since="1h", until="2h"), "later than")):
        assert cause in polled.get(route, status=400, **bad)["error"]["message"]


def test_the_queue_outlives_its_finest_period(new_hub):
    hub = new_hub.start(retention={"10s": "1h", "60s": "1h"})
    polls(hub, range(0, 601, 20), lambda at: [job(1, T)], lambda at: None)
    wait_for(lambda: hub.sql("SELECT min(period) FROM totals") == 2)
    assert lines(hub.get("queue", since=T, until=T + 600))["running"] == {T: 1, T + 300: 1}


def test_a_user_gets_no_more_than_the_status_and_the_nodes_give(hub):
    now = int(time.time()) // 10 * 10
    nodes = [dict(name="n1", gpu_count=3), dict(name="c1", gpu_count=0),
             dict(name="n2", gpu_count=1, state="IDLE,DRAIN", reason="fan")]
    queue = [job(1, now - 900, [("n1", 0)]), job(2, now - 900, [("n1", 1)], **BOB)]
    hub.feed("n1", now - 900, now, lambda at: [BUSY, QUIET, QUIET])
    for private, shown in (("none", 6), ("jobs", 4), ("jobs,nodes", 0), ("nodes", 2)):
        push_layout(hub, time.time(), nodes, queue=queue, private=private)
        answer = hub.get("queue", "alice")
        assert sum(map(bool, lines(answer).values())) == shown
        assert answer["private"] == hub.get("status", "alice")["private"]
        assert all(lines(hub.get("queue")).values())
    hub.get("map", "alice", 403)

    push_layout(hub, time.time(), nodes, queue=queue, private="none")
    hub.report(2, lambda report: report["state_now"] == "idle")
    down = dict(name="n2", state="IDLE,DRAIN", reason="fan", gpus=[["?", "down"]])
    for who, second, users in (("admin", ["1", "idle", 1], ["alice", "bob"]),
                               ("alice", ["1", "held"], ["alice"])):
        answer = hub.get("map", who)
        assert answer["nodes"] == [
            dict(name="n1", gpus=[["0", "working", 0], second, ["2", "free"]]), down]
        assert [holder["user"] for holder in answer["jobs"]] == users
