"""Rollups, compaction and retention, against sums worked out here. The frames are simulated."""
import json
import random
import time

import pytest

from harness.frames import ended, frame, job
from harness.hub import hours_ago
from harness.process import wait_for

PERIODS = (10, 60, 300, 3600, 86400)

# Three hours that cross a midnight.
T = hours_ago(30) // 86400 * 86400 - 5400
LENGTH = 10800


def make_readings(seed):
    """From time to (mean, min, max, milliseconds covered), with gaps."""
    rng = random.Random(seed)
    readings = {}
    for at in range(T, T + LENGTH, 10):
        if rng.random() > 0.1:
            low, mean, high = sorted(rng.randrange(30, 1001) / 10 for _ in range(3))
            readings[at] = (mean, low, high, rng.choice([10000] * 5 + [6000, 9000]))
    return readings


GPUS = [make_readings(seed) for seed in (1, 2)]


def frames_between(start, end):
    return [frame("n1", at, [{"gpu.util": gpu[at], "gpu.power": 100 * (index + 1)}
                             if at in gpu else {} for index, gpu in enumerate(GPUS)],
                  {"cpu.util": (at - T) // 600}) for at in range(start, end, 10)]


def roll_up(gpus, period, stat, start=0, end=2 ** 40):
    windows = {}
    for gpu in gpus:
        for at, reading in gpu.items():
            if start <= at and at + 10 <= end:
                windows.setdefault(at // period * period, []).append(reading)
    compute = {
        "mean": lambda rows: sum(row[0] * row[3] for row in rows) / sum(row[3] for row in rows),
        "min": lambda rows: min(row[1] for row in rows),
        "max": lambda rows: max(row[2] for row in rows),
        "covered": lambda rows: sum(row[3] for row in rows) / 1000,
    }[stat]
    return pytest.approx({at: compute(rows) for at, rows in windows.items()},
                         abs=0.06 if period < 60 else 0.011)


def check_rollups(hub, periods=PERIODS):
    for period in periods:
        for stat in ("mean", "min", "max", "covered"):
            asked = dict(period=period, stat=stat, since=T, until=T + LENGTH)
            assert hub.series("gpu.util", **asked) == [roll_up([gpu], period, stat) for gpu in GPUS]
            assert hub.series("gpu.util", by="node", **asked) == [roll_up(GPUS, period, stat)]
    if periods == PERIODS:
        for points, step in ((1080, 10), (1079, 20), (100, 120), (12, 900), (2, 7200)):
            asked = dict(points=points, since=T, until=T + LENGTH, by="node")
            assert hub.get("query", metric="gpu.util", **asked)["period"] == step
            assert hub.series("gpu.util", **asked) == [roll_up(GPUS, step, "mean")]


# It starts and ends within a window of every period.
START, END = T + 1234, T + 8765
JOB = job(1, START, [("n1", 0), ("n1", 1)])


def check_job(hub, periods=PERIODS):
    for period in periods:
        for stat in ("mean", "min", "max", "covered"):
            asked = dict(job=1, period=period, stat=stat)
            assert hub.series("gpu.util", **asked) == [
                roll_up([gpu], period, stat, START, END) for gpu in GPUS]
            assert hub.series("gpu.util", by="job", **asked) == [
                roll_up(GPUS, period, stat, START, END)]
    if 3600 in periods:
        assert hub.series("gpu.util", job=1, by="job", points=2) == [
            roll_up(GPUS, 7200, "mean", START, END)]
        lowest, = hub.series("cpu.util", job=1, period=period, stat="min")
        assert min(lowest.values()) == 2


def run_job(hub):
    hub.push(*frames_between(T, T + LENGTH))
    hub.poll(START + 1, JOB)
    hub.poll(END + 1, ended(JOB, END))
    hub.poll(END + 400)
    return hub.report(1, lambda report: report["gpu_seconds"] == 2 * (END - START))


def test_rollups_equal_the_readings_however_they_arrive(hub):
    frames = frames_between(T, T + LENGTH)
    random.Random(3).shuffle(frames)
    for part in range(3):
        hub.wait_for_compaction()
        hub.push(*frames[part::3])
    check_rollups(hub)
    hub.wait_for_compaction()
    check_rollups(hub)
    check_rollups(hub.restart())


def test_frames_not_compacted_yet_give_the_same_answers(hub):
    now = int(time.time()) // 10 * 10
    hub.push(frame("n1", now - 20, [{"gpu.util": (30, 10, 50, 5000)}]),
             frame("n1", now - 10, [{"gpu.util": (90, 80, 100)}]))
    assert hub.sql("SELECT count(*) FROM frames") == 2
    assert hub.series("gpu.util") == [{now - 20: 30, now - 10: 90}]
    if (now - 20) // 3600 == (now - 10) // 3600:
        assert [list(hub.series("gpu.util", period=3600, stat=stat)[0].values())
                for stat in ("mean", "min", "max")] == [[70], [10], [100]]


def test_a_frame_across_windows_and_hours_is_shared_out(hub):
    hour = hours_ago(3)
    hub.push(frame("n1", hour - 5, host={"cpu.util": 40}, length=20))
    hub.wait_for_compaction()
    assert hub.series("cpu.util", since=hour - 60, period=10, stat="covered") == [
        {hour - 10: 5, hour: 10, hour + 10: 5}]


def test_a_sum_that_lacks_a_gpu_is_unknown(hub):
    hub.push(*frames_between(T, T + 600))
    both = [at for at in GPUS[0] if at in GPUS[1] and at < T + 600]
    assert len(both) < 60
    for by in ("node", "cluster"):
        assert hub.series("gpu.power", by=by, since=T, until=T + 600) == [dict.fromkeys(both, 300)]


def test_the_mean_for_one_card_is_of_those_that_were_read(hub):
    def card(used):
        return {"gpu.mem_used": used << 30}
    hub.push(frame("n1", T, [card(10), card(30)]), frame("n1", T + 10, [card(10), {}]),
             frame("n2", T, [card(10), {"split": 1}, {**card(4), "slice": (1, 0, 0.25)},
                             {**card(26), "slice": (1, 1, 0.75)}]))
    assert hub.series("gpu.mem_used", by="node", per_device="true", since=T, until=T + 20) == [
        {T: 20 << 30, T + 10: 10 << 30}, {T: 20 << 30}]


def test_a_jobs_series_and_summary_outlive_the_samples(hub):
    report = run_job(hub)
    check_job(hub)
    hub.restart(retention={"10s": "1h"})
    wait_for(lambda: hub.sql("SELECT count(*) FROM chunks_10s") + hub.sql(
        "SELECT count(*) FROM frames") == 0, what="the expiry")
    assert hub.series("gpu.util", job=1, period=10) == [{}, {}]
    assert "kept only from" in hub.cli("query", "gpu.util", "--job", 1, "--period", 10).stderr
    assert hub.get("query", metric="gpu.util", job=1)["period"] == 60
    check_job(hub, PERIODS[1:])
    check_rollups(hub, PERIODS[1:])
    assert hub.push(frame("n1", START + 6, [{"gpu.util": 0}]))["too_old"] == 1

    hub.restart(retention={"10s": "1h", "60s": "1h", "300s": "1h", "1h": "1h"})
    wait_for(lambda: hub.sql("SELECT count(*) FROM chunks_300s") + hub.sql(
        "SELECT count(*) FROM edges WHERE period < 4") == 0, what="the expiry")
    assert hub.series("gpu.util", job=1, period=60) == [{}, {}]
    check_job(hub, [86400])
    assert hub.get("jobs/1")["gpus"] == report["gpus"]

    hub.restart(retention={"jobs": "1d"})
    wait_for(lambda: hub.request("GET", "/api/v1/jobs/1")[0] == 404, what="the job's expiry")


def test_a_job_longer_than_the_samples_are_kept(hub):
    first = hours_ago(8)
    last = first + 7 * 3600
    running = job(1, first + 1234, [("n1", 0)])
    hub.feed("n1", first, last, lambda at: [{"gpu.util": 50 if at > 1230 else 0}])
    hub.poll(last - 3600, running)
    hub.states(1, {"working": 6 * 3600 - 1240, "unknown": 6})
    hub.restart(retention={"10s": "4h"})
    wait_for(lambda: len(hub.series("gpu.util", since=first, period=10)[0]) <= 3 * 360)
    hub.restart(retention={"10s": "4h"})
    hub.poll(last, ended(running, last - 100))
    hub.states(1, {"working": 7 * 3600 - 1340, "unknown": 6})
    for period in PERIODS[1:]:
        assert set(hub.series("gpu.util", job=1, period=period)[0].values()) == {50}
        assert sum(hub.series("gpu.util", job=1, period=period, stat="covered")[0].values()) == (
            7 * 3600 - 1340)


def test_an_end_learnt_after_the_samples_expired_keeps_the_summary(hub):
    start = hours_ago(6)
    running = job(1, start, [("n1", 0)])
    hub.feed("n1", start, start + 2500, lambda at: [{"gpu.util": 90}])
    hub.poll(start + 2400, running)
    hub.poll(start + 9000)
    hub.states(1, {"working": 2400})
    hub.restart(retention={"10s": "1h"})
    wait_for(lambda: hub.series("gpu.util", since=start, period=10) == [{}], what="the expiry")
    hub.poll(start + 9010, history=[ended(running, start + 2500)])
    assert hub.states(1, {"working": 2400, "unknown": 100})["util_mean"] == 90


def test_points_fit_the_time_asked_for_however_little_of_it_a_job_ran(hub):
    hub.push(*frames_between(T, T + 10))
    hub.poll(T + 30, job(1, T, [("n1", 0)]))
    assert [hub.get("query", metric="gpu.util", points=100, **more)["period"] for more in (
        dict(job=1), dict(job=1, since=T, until=T + 6000), dict(since=T, until=T + 6000))] == [
        10, 60, 60]


def test_the_command(hub):
    run_job(hub)
    first, second = json.loads(hub.cli("query", "gpu.util", "--node", "n1", "--since", "4d",
                                       "--period", "60", "--json").stdout)
    assert first.keys() == {"labels", "times", "values"}
    assert second["labels"] == {"node": "n1", "gpu": "1", "uuid": "GPU-n1-1"}
    assert dict(zip(first["times"], first["values"])) == roll_up(GPUS[:1], 60, "mean")
    table = hub.cli("query", "gpu.power", "--job", 1, "--period", "1h", TZ="Asia/Tokyo").stdout
    assert [line.split() for line in table.splitlines()[:2]] == [
        ["TIME", "(JST)", "1", "n1:0", "1", "n1:1"],
        [time.strftime("%F", time.gmtime(T + 9 * 3600)), "07:00:00", "100", "W", "200", "W"]]
    rows = hub.cli("query", "gpu.power", "--job", 1, "--gpu", "n1:1", "--csv").stdout.splitlines()
    assert rows[0] == "time,node,gpu,uuid,job,value" and rows[1].endswith(",n1,1,GPU-n1-1,1,200")
    page = hub.get("query", metric="gpu.util", job=1, limit=1)
    assert hub.get("query", metric="gpu.util", job=1, cursor=page["next"])["items"][0][
        "labels"]["gpu"] == "1"


@pytest.mark.parametrize("words, status, cause", [
    (["gpu.utl"], 2, "'gpu.utl' is not known"),
    (["gpu.util", "--period", "30"], 2, "not 10, 60, 300"),
    (["gpu.util", "--period", "10", "--since", "1y"], 2, "longer period"),
    (["gpu.util", "--since", "1h", "--until", "2h"], 2, "since is later"),
    (["cpu.util", "--by", "gpu"], 2, "a node's"),
    (["gpu.util", "--by", "job"], 2, "needs a job"),
    (["gpu.util", "--node", "nope"], 1, "no node nope"),
])
def test_bad_queries(hub, words, status, cause):
    assert cause in hub.cli("query", *words, status=status).stderr


def test_a_sum_that_is_left_out_says_why(hub):
    start = hours_ago(1)
    hub.feed("n1", start, start + 60, lambda at: [{"gpu.power": 100}, {"gpu.lost": 1}])
    span = dict(metric="gpu.power", since=start, until=start + 60)
    assert hub.get("query", **span)["notes"] == []
    assert "while a GPU is lost" in hub.cli("query", "gpu.power", "--by", "node", "--since",
                                            "3h").stderr
