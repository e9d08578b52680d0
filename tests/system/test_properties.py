"""What must hold for any input, tried on seeded random ones."""
import collections
import random

import pytest

from harness import frames
from harness.clock import RunningClock
from harness.demo import simulate
from harness.hub import hours_ago
from harness.process import wait_for

T = hours_ago(30)
PERIODS = (10, 60, 300, 3600, 86400)
Reading = collections.namedtuple("Reading", "start length mean low high")


def random_readings(dice):
    """Watts, with gaps, in frames of several lengths, over 100 minutes."""
    at, level = T, 300
    while at < T + 6000:
        length = dice.choice((10, 10, 10, 5, 2, 1))
        level = dice.choice((level, level, min(max(level + dice.randint(-9, 9), 50), 900),
                             dice.randint(50, 900)))
        for start in range(at, at + 10, length):
            if dice.random() < 0.95:
                yield Reading(start, length, level, level - dice.choice((0, 0, 40)),
                              level + dice.choice((0, 0, 90)))
        at += 10 if dice.random() < 0.99 else 10 * dice.randint(2, 40)


def encode(readings):
    for each in readings:
        sample = b"".join([frames.field(0), frames.uint(7 << 2 | 1), frames.field(each.mean),
                           frames.uint(each.mean - each.low), frames.uint(each.high - each.mean)])
        yield frames.frame("n1", each.start, [{}], length=each.length,
                           extra=frames.raw_record(3, sample))


def check_rollups(hub, readings):
    for period in PERIODS:
        windows = collections.defaultdict(list)
        for each in readings:
            windows[each.start // period * period].append(each)
        item, = hub.get("query", metric="gpu.power", since=T, until=T + 6000, period=period,
                        detail="true")["items"]
        assert item["times"] == sorted(windows)
        for at, mean, *rest in zip(*(item[key] for key in ("times", "values", "min", "max",
                                                           "covered"))):
            seconds = sum(each.length for each in windows[at])
            assert rest == [min(each.low for each in windows[at]),
                            max(each.high for each in windows[at]), seconds]
            # A late frame is merged with what has been rounded once already.
            assert mean == pytest.approx(
                sum(each.mean * each.length for each in windows[at]) / seconds,
                abs=1.01 * {10: 1, 60: 0.1, 300: 0.1}.get(period, 0.002))


def test_the_latest_hour_adds_up_however_its_frames_come(new_hub):
    """Its sums are kept in memory as frames arrive, and must not count what is compacted."""
    hub, clock = new_hub, RunningClock(new_hub.folder)
    clock.set(T + 3640)
    hub.start(env=clock.env)

    def push(start, watts, length=10):
        hub.push(*encode([Reading(T + start, length, watts, watts, watts)]))

    def hours():
        item, = hub.get("query", metric="gpu.power", since=T, until=T + 7200, period=3600,
                        detail="true")["items"]
        return list(zip(item["values"], item["min"], item["max"], item["covered"]))
    push(3000, 100)
    push(3630, 200)
    push(3620, 400)
    push(3010, 300)
    assert hours() == [(200, 100, 300, 20), (300, 200, 400, 20)]
    push(3590, 600, length=20)
    push(3610, 800)
    expected = [(333.333, 100, 600, 30), (500, 200, 800, 40)]
    assert hours() == expected
    # Binding a sheaf shows that upkeep has come round, and the sums are next.
    hub.feed("n2", T + 3000, T + 3400, lambda at: [])
    wait_for(lambda: hub.sql("SELECT count(*) FROM sheaves"), what="upkeep")
    assert hours() == expected
    clock.set(T + 3700)
    wait_for(lambda: hub.sql("SELECT count(*) FROM frames") == 3, what="compaction")
    assert hours() == expected


@pytest.mark.parametrize("seed", range(3))
def test_rollups_equal_the_raw_data_in_frames_sheaves_and_chunks(new_hub, seed):
    hub, dice, clock = new_hub, random.Random(seed), RunningClock(new_hub.folder)
    readings = list(random_readings(dice))
    late = dice.sample(readings, 50)
    early = [each for each in readings if each not in late]
    if seed:
        dice.shuffle(early)
    clock.set(T + 6000)
    hub.start(env=clock.env).push(*encode(early))
    check_rollups(hub, early)
    wait_for(lambda: hub.sql("SELECT count(*) FROM frames") < 90, what="sheaves")
    assert hub.sql("SELECT count(*) FROM sheaves") and hub.sql("SELECT count(*) FROM chunks_10s")
    check_rollups(hub, early)
    hub.push(*encode(late))
    hub.kill()
    check_rollups(hub.start(env=clock.env), readings)
    hub.restart().wait_for_compaction()
    check_rollups(hub, readings)


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_ledger_equals_capacity(hub, seed):
    dice = random.Random(seed)
    nodes, gpus = dice.randint(2, 5), dice.choice((2, 4, 8))
    simulate(hub, "--seed", seed, "--nodes", nodes, "--gpus", gpus, "--history", "90m")
    start = hub.get("ledger")["history_start"]
    for _ in range(10):
        since, until = sorted(dice.sample(range(start + 10, start + 5300), 2))
        answer = hub.get("ledger", since=since, until=until, by=dice.choice(("node", "gpu-type")))
        capacity = nodes * gpus * (answer["until"] - answer["since"])
        assert capacity > 0 and sum(answer["total"]["states"].values()) == pytest.approx(capacity)
        assert sum(sum(row["states"].values()) for row in answer["items"]) == pytest.approx(
            capacity)
