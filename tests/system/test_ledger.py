"""The ledger. The scheduler and the agents here are simulated."""
import contextlib
import csv
import io
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
import yaml

from harness.frames import ended, job, snapshot
from harness.hub import hours_ago
from harness.process import BUILD, ROOT, run, wait_for, write_settings

T = hours_ago(6)
BUSY = {"gpu.util": 90, "gpu.power": 600}
QUIET = {"gpu.util": 0, "gpu.power": 60}
BOB = dict(user="bob", uid=1002, account="nlp")


def polls(hub, start, end, queue, nodes):
    """One a minute. queue and nodes are functions of the time since T."""
    hub.token("scheduler", "scheduler")
    hub.push(*(snapshot(T + at, queue(at), nodes=nodes(at)) for at in range(start, end + 1, 60)),
             who="scheduler")


def states(row):
    return {state: seconds for state, seconds in row["states"].items() if seconds}


def ledger(hub, end, expected=None, start=0, **more):
    """Once its totals are as expected. It must add up at any moment."""
    seen = []

    def ready():
        seen[:] = [hub.get("ledger", since=T + start, until=T + end, **more)]
        total, rows = seen[0]["total"], seen[0]["items"]
        assert all(sum(row["states"].values()) == row["gpu_seconds"] for row in rows + [total])
        assert all(sum(row["states"][state] for row in rows) == seconds
                   for state, seconds in total["states"].items())
        return expected is None or states(total) == expected
    try:
        wait_for(ready, 20)
    except AssertionError as error:
        raise AssertionError(json.dumps(seen, indent=1)) from error
    return seen[0]


def rows(answer):
    return {row["name"] or row["kind"]: states(row) for row in answer["items"]}


def waiting(job_id, reason="Resources", **fields):
    return job(job_id, 0, submit=T, state="PENDING", reason=reason, gpu_count=1, **fields)


HOUR = {"working": 3600, "idle": 1800, "free": 7800, "down": 1200}


def play_an_hour(hub):
    """Alice works throughout. Bob holds a GPU unused for half of it, and for ten of those minutes
    someone waits for that partition. A second node is drained for ten minutes."""
    works, idles = job(1, T, [("n1", 0)]), job(2, T, [("n1", 1)], **BOB)
    hub.feed("n1", T, T + 3600, lambda at: [BUSY, QUIET])
    polls(hub, 0, 3600, lambda at: [
        works, idles if at < 1800 else ended(idles, T + 1800), waiting(3, "QOSMaxGRESPerUser"),
        waiting(4, partition="old"), *[waiting(5)] * (600 <= at <= 1200)
    ], lambda at: [dict(name="n1"), dict(name="c1", gpu_count=0), dict(
        name="n2", gpu_type="v100", partitions="old,debug",
        state="IDLE,DRAIN" if 600 <= at < 1200 else "IDLE")])
    return ledger(hub, 3600, HOUR)


def test_every_grouping_adds_up_to_capacity(hub):
    answer = play_an_hour(hub)
    assert answer["total"]["gpu_seconds"] == 4 * 3600
    unheld = {"free": 7800, "down": 1200}
    assert rows(answer) == {"bob": {"idle": 1800}, "alice": {"working": 3600}, "unheld": unheld}
    first, second = {"working": 3600, "idle": 1800, "free": 1800}, {"free": 6000, "down": 1200}
    for by, expected in (
            ("account", {"nlp": {"idle": 1800}, "vision": {"working": 3600}, "unheld": unheld}),
            ("node", {"n1": first, "n2": second}), ("gpu-type", {"h100": first, "v100": second}),
            ("partition", {"gpu": first, "old,debug": second})):
        assert rows(ledger(hub, 3600, by=by)) == expected
    assert states(ledger(hub, 1907, start=1150)["total"]) == {
        "working": 757, "idle": 650, "free": 107 + 2 * 707, "down": 100}

    total = answer["total"]
    assert (total["lost_seconds"], total["lost_while_queued_seconds"]) == (1800, 600)
    assert (total["energy_kwh"], total["metered_seconds"]) == (0.63, 5400)
    assert total["cost"] is total["energy_cost"] is answer["items"][-1]["energy_kwh"] is None
    assert [(row["id"], row["lost_seconds"]) for row in answer["jobs"]] == [("2", 1800)]

    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert set(answer) == set(schemas["Ledger"]["properties"])
    assert set(total) == set(schemas["Amounts"]["properties"])


def test_prices_and_the_command(new_hub):
    hub = new_hub.start(ledger=dict(type_prices="H100:4", kwh_price="0.30", currency="EUR"))
    answer = play_an_hour(hub)
    assert [row["cost"] for row in answer["items"]] == [2, 4, None]
    assert answer["total"]["cost"] is None and "no price" in answer["notes"][0]

    hub.restart(ledger=dict(type_prices="H100:4", gpu_hour_price="1.5", kwh_price="0.30",
                            currency="EUR"))
    total = ledger(hub, 3600, HOUR)["total"]
    assert (total["cost"], total["lost_cost"], total["energy_cost"]) == (11, 2, 0.189)
    span = ("--since", str(T - 60), "--until", str(T + 3600))
    text = " ".join(hub.cli("ledger", *span).stdout.split())
    for words in ("4.0 GPU-hours, at a cost of 11.00 EUR", "0.2 of them while other jobs were",
                  "0.63 kWh", "history starts at", "(not held) 2.5",
                  "2 train bob 0.5 0.5 0.2 idle"):
        assert words in text
    table = list(csv.DictReader(io.StringIO(hub.cli("ledger", "--csv", *span).stdout)))
    assert (table[0]["name"], table[0]["states.idle"], table[0]["cost"]) == ("bob", "1800", "2")
    assert json.loads(hub.cli("ledger", "--json", *span).stdout)["since"] == T
    assert "not one of user, account" in hub.cli("ledger", "--by", "qos", status=2).stderr
    assert "later than" in hub.cli("ledger", "-S", "1h", "-E", "2h", status=2).stderr


@pytest.mark.parametrize("key, value", [
    ("gpu_hour_price", "2,50"), ("kwh_price", "-1"), ("gpu_hour_price", "$3"),
    ("type_prices", "h100:2,50"), ("type_prices", "h100")])
def test_a_bad_price_is_refused(tmp_path, key, value):
    path = write_settings(tmp_path / "sweat.conf", {"ledger": {key: value}})
    error = run([BUILD / "sweat", "metrics", "--config", path], None).stderr
    assert f"[ledger] {key}" in error and "2.50" in error


def test_a_user_sees_totals_and_their_own(hub):
    play_an_hour(hub)
    for by, own in (("user", "alice"), ("node", "n1")):
        answer = ledger(hub, 3600, HOUR, who="alice", by=by)
        assert rows(answer) == {own: {"working": 3600}, "others": {"idle": 1800},
                                "unheld": {"free": 7800, "down": 1200}}
        assert answer["jobs"] == [] and "bob" not in json.dumps(answer)
    hub.poll(T + 3610, coordinators={"carol": "nlp"})
    answer = ledger(hub, 3600, who="carol")
    assert list(rows(answer)) == ["bob", "others", "unheld"] and answer["jobs"][0]["id"] == "2"


def test_states_survive_a_restart_and_late_frames_correct_them(new_hub):
    hub = new_hub.start()
    over, live = job(1, T, [("n1", 0)]), job(2, T, [("n1", 1)])
    hub.feed("n1", T, T + 4000, lambda at: [BUSY, BUSY])
    hub.feed("n1", T + 5000, T + 9000, lambda at: [BUSY, BUSY])
    polls(hub, 0, 9000, lambda at: [over if at < 8000 else ended(over, T + 8000), live],
          lambda at: [dict(name="n1")])
    before = {"working": 15000, "unknown": 2000, "free": 1000}
    ledger(hub, 9000, before)
    ledger(hub.restart(), 9000, before)
    first_batches = "SELECT sum(rowid) FROM intervals WHERE time_ms = %d" % ((T + 3600) * 1000)
    kept = hub.sql(first_batches)

    hub.feed("n1", T + 4000, T + 5000, lambda at: [QUIET, BUSY])
    after = {"working": 16000, "idle": 1000, "free": 1000}
    ledger(hub, 9000, after)
    assert hub.sql(first_batches) == kept
    assert ledger(hub.restart(), 9000, after)["jobs"][0]["lost_seconds"] == 1000
    hub.states(1, {"working": 7000, "idle": 1000})


def test_it_agrees_with_the_jobs_reports(hub):
    """Start-up, a sawtooth and a light load, in an array that starts and ends within windows."""
    hub.feed("n1", T, T + 4200, lambda at: [
        QUIET if at < 200 else {"gpu.util": (40, 0, 100)}, QUIET if at < 200 else {"gpu.util": 20}])
    tasks = [job(21 + task, T + 3, [("n1", task)], array_id=20, array_task=task) for task in (0, 1)]
    polls(hub, 60, 4200, lambda at: tasks if at < 4100 else [ended(one, T + 4087) for one in tasks],
          lambda at: [dict(name="n1")])
    report = hub.report(20, lambda report: report["gpu_seconds"] == 2 * 4084)
    # The ledger starts at the first poll, in their start-up.
    expected = {**report["states"], "free": 2 * 113}
    expected["unknown"] -= 2 * 7
    expected["startup"] -= 2 * 50
    array, = ledger(hub, 4200, expected)["jobs"]
    assert {"starved", "light"} < expected.keys() and (array["id"], array["run"]) == ("20", None)
    assert array["lost_seconds"] == pytest.approx(report["lost_seconds"] - 2 * 50, abs=1)


def test_a_card_is_counted_once_however_it_is_shared(hub):
    slices = [{"slice": (0, number, fraction), "slurm_index": number, "gpu.engine_active": 90}
              for number, fraction in enumerate((3 / 7, 3 / 7, 1 / 7))]
    hub.feed("mig", T, T + 2100, lambda at: [{"split": 1, "slurm_index": -2}, *slices])
    hub.feed("n1", T, T + 2100, lambda at: [BUSY, BUSY])
    queue = [job(1, T, [("n1", 0, 0.25)], user="quarter"), job(2, T, [("n1", 0, 0.5)], user="half"),
             job(3, T, [("n1", 1)], user="one"), job(4, T, [("n1", 1)], user="other"),
             job(5, T, [("mig", 0)], user="slice")]
    polls(hub, 0, 2100, lambda at: queue,
          lambda at: [dict(name="n1"), dict(name="mig", gpu_count=3)])
    answer = ledger(hub, 2100, {"working": 4575, "free": 1725})
    assert {row["name"]: row["gpu_seconds"] for row in answer["items"]} == {
        "quarter": 525, "half": 1050, "one": 1050, "other": 1050, "slice": 900, None: 1725}
    assert answer["total"]["energy_kwh"] == pytest.approx(1.75 * 2100 * 600 / 3.6e6, abs=0.001)
    assert ledger(hub, 1000, start=3)["total"]["gpu_seconds"] == 3 * 997


def test_a_job_that_runs_over_a_suspended_one_has_the_whole_gpu(hub):
    """Alice's is suspended from 600 to 1800, and Bob's runs until 1500."""
    hub.feed("n1", T, T + 2400, lambda at: [BUSY])
    over = job(2, T + 600, [("n1", 0)], **BOB)

    def queue(at):
        if at < 600:
            return [job(1, T, [("n1", 0)])]
        pause = (dict(state="SUSPENDED", switched=T + 600) if at < 1800
                 else dict(switched=T + 1800, suspended=1200))
        return [job(1, T, [("n1", 0)], **pause), over if at < 1500 else ended(over, T + 1500)]
    polls(hub, 0, 2400, queue, lambda at: [dict(name="n1", gpu_count=1)])
    answer = ledger(hub, 2400, {"working": 2100, "suspended": 300})
    assert rows(answer) == {"alice": {"working": 1200, "suspended": 300}, "bob": {"working": 900}}
    assert [row["energy_kwh"] for row in answer["items"]] == [0.2, 0.15]


def test_what_was_not_heard_is_unknown(hub):
    assert "no node with GPUs yet" in hub.cli("ledger").stderr
    nodes = [dict(name="n1"), dict(name="n2")]
    polls(hub, 0, 600, lambda at: [], lambda at: nodes)
    unseen = ended(job(1, T + 700, nodes="n[1-2]", gpu_count=2), T + 1000)
    hub.poll(T + 1800, history=[unseen], nodes=nodes)
    # n2 is taken away, and on n1 Slurm gives a GPU to a job that the hub is not shown.
    polls(hub, 1860, 2460, lambda at: [], lambda at: [dict(name="n1", gpus_allocated="0")])
    answer = ledger(hub, 3000, {"free": 4 * 660, "unknown": 4 * 1200 + 2 * 1140})
    assert rows(answer)["alice"] == {"unknown": 600} and "not heard for 29m" in answer["notes"][0]
    assert hub.get("ledger", until=T - 100)["items"] == []


def test_a_lost_gpu_is_down_while_nobody_holds_it(hub):
    polls(hub, 0, 1200, lambda at: [], lambda at: [dict(name="n1"), dict(name="n2")])
    hub.feed("n1", T + 600, T + 1200, lambda at: [QUIET, {"gpu.lost": 1} if at < 100 else QUIET])
    hub.feed("n1", T, T + 600, lambda at: [QUIET, {"gpu.lost": 1} if at >= 400 else QUIET])
    hub.feed("n2", T, T + 1200, lambda at: [QUIET] * (1 if at < 500 else 2))
    assert rows(ledger(hub, 1200, by="node")) == {
        "n1": {"free": 2100, "down": 300}, "n2": {"free": 1900, "down": 500}}


def test_the_ledger_starts_where_jobs_are_still_kept(new_hub):
    hub = new_hub.start()
    old = -2 * 86400
    early = job(1, T + old, [("n1", 0)])
    hub.feed("n1", T + old, T + old + 300, lambda at: [BUSY, QUIET])
    polls(hub, old, old + 600, lambda at: [early if at < old + 300 else ended(
        early, T + old + 300)] * (at < old + 600), lambda at: [dict(name="n1")])
    ledger(hub, old + 600, {"working": 300, "free": 900}, start=old)
    hub.restart(retention={"jobs": "1d"})
    wait_for(lambda: hub.sql("SELECT count(*) FROM intervals") == 0)
    assert hub.get("ledger")["since"] == pytest.approx(time.time() - 86400, abs=60)


def test_long_ledgers_hold_up_no_push_and_only_so_many_may_wait(new_hub):
    """A job on many GPUs is copied many times over in the store, so that a ledger takes a while."""
    hub = new_hub.start()
    nodes = [dict(name="n1", gpu_count=64)]
    wide = job(1, T, [("n1", index) for index in range(64)])
    polls(hub, 0, 120, lambda at: {0: [wide], 60: [ended(wide, T + 60)]}.get(at, []),
          lambda at: nodes)
    wait_for(lambda: hub.sql("SELECT count(*) FROM runs WHERE judged AND NOT listed"))
    hub.stop()
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        store.executemany("INSERT INTO runs SELECT NULL, ?, submit_s, cluster, 0, end_s, 0, 1, -1, "
                          "body, summary FROM runs WHERE job_id = 1", zip(range(2, 8000)))
    hub.start().token("bob")
    with ThreadPoolExecutor(5) as pool:
        answers = as_completed([pool.submit(
            hub.request, "GET", f"/api/v1/ledger?since=0&until={T + 600}", who="bob")
            for _ in range(5)])
        status, refusal = next(answers).result()
        assert (status, refusal["error"]["code"]) == (503, "busy")
        hub.poll(T + 180, nodes=nodes)
        # The first began before that push, and sees nothing of it.
        answer = next(answers).result()[1]
        assert "not heard for 8m" in str(answer["notes"])
        assert states(answer["total"]) == {"free": 64 * 60, "unknown": 64 * 540}
        hub.stop()
        assert "stopping" in str([answer.result() for answer in answers])
