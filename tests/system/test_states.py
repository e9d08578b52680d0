"""Each state where it holds, and its near misses, through `sweat explain`. The logs are simulated.
"""
import random

import pytest

from harness.story import REST, SPIN, WORK, explain, finding, kinds, write_log


@pytest.fixture
def tell(tmp_path):
    return lambda *story, **how: explain(write_log(tmp_path / "gpu.csv", *story, **how))


def saw(work, gap):
    return lambda at: [WORK if at % (work + gap) < work else REST]


def noisy(at, gpu=WORK):
    noise = random.Random(at)
    return dict(gpu, util=min(gpu["util"] + noise.uniform(-6, 6), 100),
                power=gpu["power"] * noise.uniform(0.9, 1.1))


def test_a_healthy_job_gets_no_advice(tell):
    report = tell(1800, lambda at: [REST if at < 240 or at % 600 > 560 else noisy(at + gpu)
                                    for gpu in range(4)])
    assert report["states"] == {"startup": 4 * 240, "working": 4 * 1560}
    assert (report["advice"], report["findings"], report["explanations"], report["notes"]) == (
        None, [], [], [])


@pytest.mark.parametrize("work, gap", [(1, 1), (3, 2), (6, 8), (20, 14), (5, 55), (60, 40),
                                       (100, 100)])
def test_recurring_gaps_are_starvation(tell, work, gap):
    report = tell(2400, saw(work, gap))
    assert report["verdict"] == "starved" and report["states"]["starved"] >= 2100
    assert report["lost_seconds"] == pytest.approx(2400 - 2400 * 0.96 * work / (work + gap),
                                                   rel=0.1)
    assert not kinds(report) and "idle" not in report["states"]


def test_starvation_is_told_in_numbers(tell):
    assert tell(700, saw(6, 8))["evidence"] == (
        "utilisation swung between near zero and 96% about every 14 s, with gaps 57% of the time")


@pytest.mark.parametrize("work, gap", [(9, 1), (50, 8), (150, 30), (280, 60), (900, 110)])
def test_checkpoints_and_brief_dips_are_work(tell, work, gap):
    assert tell(3000, saw(work, gap))["states"] == {"working": 3000}


def test_starvation_begins_and_ends_with_the_gaps(tell):
    states = tell(1800, lambda at: saw(6, 8)(at) if 600 <= at < 1200 else [WORK])["states"]
    assert states["starved"] == pytest.approx(600, abs=70)
    assert states["working"] == 1800 - states["starved"]


@pytest.mark.parametrize("gpu, lost, says", [
    (dict(WORK, util=30, power=260), 0.7, "averaged 30%"),
    (dict(WORK, util=6, power=120), 0.94, "averaged 6%"),
    (dict(WORK, util=100, power=175), 0.75, "175 W of 700 W")])
def test_a_low_load_or_low_power_is_light(tell, gpu, lost, says):
    report = tell(900, lambda at: [gpu])
    assert (report["states"], report["lost_seconds"]) == ({"light": 900}, pytest.approx(900 * lost))
    assert says in report["evidence"]


@pytest.mark.parametrize("gpu", [dict(WORK, util=58), dict(WORK, power=290)])
def test_a_moderate_load_is_work(tell, gpu):
    assert tell(900, lambda at: [noisy(at, gpu)])["states"] == {"working": 900}


def test_with_no_limit_power_is_held_against_its_own_peak(tell):
    def story(power):
        return lambda at: [WORK if at < 300 else dict(WORK, power=power)]
    assert tell(900, story(250), without=["limit"])["states"] == {"working": 300, "light": 600}
    assert tell(900, story(320), without=["limit"])["states"] == {"working": 900}


def test_a_hang_names_the_rank_that_differs(tell):
    report = tell(1500, lambda at: [WORK] * 4 if at < 600 else [SPIN, SPIN, REST, SPIN])
    assert [gpu["states"] for gpu in report["gpus"][1:3]] == [{"working": 600, "hung": 900},
                                                              {"working": 600, "idle": 900}]
    assert (report["verdict"], report["lost_seconds"], kinds(report)) == ("hung", 3600, [])
    assert "flat 150 W after 560 W" in report["evidence"]
    assert "the rank that differs is on log:2, at 0% utilisation" in report["evidence"]


def test_a_hang_after_long_work_is_told_beside_the_verdict(tell):
    report = tell(4000, lambda at: [WORK if at < 3600 else SPIN])
    told, = report["explanations"]
    assert (report["verdict"], told["state"]) == ("working", "hung")
    assert "6m40s" in told["evidence"]


def test_a_hang_shows_in_a_drop_of_power_alone(tell):
    report = tell(900, lambda at: [WORK if at < 300 else SPIN], without=["mem", "limit"])
    assert report["states"] == {"working": 300, "hung": 600}
    assert "memory traffic was not measured" in report["evidence"]


@pytest.mark.parametrize("story", [
    lambda at: [SPIN if 300 <= at < 580 else WORK],
    lambda at: [WORK if at < 120 else dict(SPIN, mem=8)],
    lambda at: [dict(SPIN, power=600)],
    lambda at: [WORK if at < 120 else dict(SPIN, power=150 + 60 * (at // 20 % 2))],
    lambda at: [WORK if at < 120 else dict(SPIN, power=150 + 70 * (at % 2))],
    lambda at: [WORK if at < 120 else dict(SPIN, util=100 if at % 45 else 30)],
], ids=["brief", "memory traffic", "high power", "steps", "ripple", "dips"])
def test_any_sign_of_work_is_no_hang(tell, story):
    report = tell(1200, story)
    assert "hung" not in report["states"] and not report["notes"]


@pytest.mark.parametrize("without, verdict", [(["mem"], "light"), (["limit"], "working"),
                                              (["power", "limit"], "working")])
def test_where_the_signals_cannot_tell_a_hang_the_report_says_so(tell, without, verdict):
    report = tell(900, lambda at: [SPIN], without=without)
    assert report["states"] == {verdict: 900} and "may be a hang" in report["notes"][0]


@pytest.mark.parametrize("used, seen, advice", [
    (0, "no process", "can see a GPU"), (420, "only 420 MiB", "still on the CPU"),
    (30720, "30 GiB of GPU memory was held", "waited for")])
def test_idleness_is_told_apart_by_memory(tell, used, seen, advice):
    report = tell(900, lambda at: [dict(REST, used=used)])
    assert (report["states"], kinds(report)) == ({"idle": 900}, ["slow_start"])
    assert seen in report["evidence"] and advice in report["advice"]


def test_a_job_that_worked_and_stopped_is_caught(tell):
    report = tell(1500, lambda at: [WORK if at < 600 else REST])
    assert (report["states"], kinds(report)) == ({"working": 600, "idle": 900}, [])
    assert report["evidence"].startswith("it worked, and then did no work for 15m")


def test_a_start_is_slow_after_ten_minutes(tell):
    slow = finding(tell(2400, lambda at: [REST if at < 780 else WORK]), "slow_start")
    assert (slow["end"] - slow["start"], slow["lost_seconds"] >= 780) == (780, True)
    assert not kinds(tell(2400, lambda at: [REST if at < 540 else WORK]))
    assert not kinds(tell(2400, lambda at: [REST] if at < 540 else [WORK] * (at >= 900)))


def test_two_coarse_samples_are_not_idleness(tell):
    report = tell(7200, lambda at: [REST if at % 600 < 120 else WORK], step=60)
    assert "idle" not in report["states"] and "1m apart" in report["notes"][0]


def test_a_log_too_short_to_judge_says_so(tell):
    assert "too short" in tell(8, lambda at: [REST])["headline"]


@pytest.mark.parametrize("story, without", [
    (lambda at: [dict(SPIN, util=94 + at % 5, mem=at % 2, power=255)], []),
    (lambda at: [dict(SPIN, mem=1, power=255)], []),
    (lambda at: [WORK if at < 30 else dict(SPIN, power=240)], ["mem"]),
    (lambda at: [WORK] + [WORK if at % 900 < 400 else SPIN] * 3, [])],
    ids=["small kernels", "a trace of traffic", "after a warm-up", "rank 0 evaluates"])
def test_healthy_jobs_that_resemble_a_hang(tell, story, without):
    assert "hung" not in tell(1800, story, without=without)["states"]


def test_one_gpu_can_hang_while_most_work(tell):
    report = tell(900, lambda at: [WORK] * 3 + [WORK if at < 300 else SPIN])
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["working"] * 3 + ["hung"]


def test_a_possible_hang_on_a_small_card_is_noted_and_blames_no_rank(tell):
    small = dict(limit=70, power=68)
    report = tell(3600, lambda at: [dict(WORK, **small)] * 4 if at < 600 else [
        dict(REST, limit=70, power=26)] + [dict(SPIN, limit=70, power=43)] * 3)
    assert "may be a hang" in report["notes"][0] and not kinds(report)


def test_a_lost_sample_or_an_odd_reading_restarts_no_clock(tell):
    def holed(gpu):
        return lambda at: [WORK] if at < 300 else [] if 3000 <= at < 3020 else [gpu(at)]
    idle = tell(3100, holed(lambda at: REST))
    assert idle["states"] == {"working": 300, "unknown": 20, "idle": 2780}
    assert "no work for 46m20s" in idle["evidence"]
    hung = tell(3100, holed(lambda at: dict(SPIN, power=195) if at % 240 == 0 else SPIN))
    assert hung["states"] == {"working": 300, "unknown": 20, "hung": 2780}


@pytest.mark.parametrize("step, share", [(10, 0.12), (60, 0.2)])
def test_sparse_samples_of_bursts_are_not_idleness(tell, step, share):
    report = tell(720 * step, lambda at: [WORK if random.Random(at).random() < share else REST],
                  step=step)
    assert report["states"].get("idle", 0) < 0.2 * report["gpu_seconds"]


def test_too_few_samples_or_a_model_still_loading_are_not_idleness(tell):
    assert tell(120, lambda at: [REST], step=60)["verdict"] == "startup"
    assert tell(90, lambda at: [dict(REST, used=500 * at)])["verdict"] == "startup"
    assert tell(90, lambda at: [REST])["verdict"] == "idle"


def test_an_unused_gpu_is_no_part_of_the_evidence_for_light(tell):
    assert "20% on log:0" in tell(900, lambda at: [dict(WORK, util=20), REST])["evidence"]


def test_blips_are_not_work(tell):
    def blipping(at):
        return dict(REST, util=4 * (at % 45 == 0))
    assert tell(900, lambda at: [blipping(at)])["states"] == {"idle": 900}
    report = tell(900, lambda at: [WORK, dict(REST, util=25 * (at % 90 == 0))])
    assert kinds(report) == ["unused_gpus"]


def test_rare_spikes_on_a_low_load_are_not_starvation(tell):
    assert tell(900, lambda at: [dict(WORK, util=40 if at % 50 == 0 else 9)])["verdict"] == "light"


def test_ranks_that_spin_while_another_waits_for_input_are_starved_too(tell):
    report = tell(900, lambda at: [WORK] * 4 if at % 21 < 8 else [REST] + [SPIN] * 3)
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["starved"] * 4
    assert report["lost_seconds"] == pytest.approx(3600 * 13 / 21, rel=0.1)
    assert report["evidence"].startswith("work stalled")
    assert tell(900, lambda at: [WORK] * 4 if at % 200 < 175 else [REST] + [SPIN] * 3)[
        "states"] == {"working": 3600}


def test_an_idle_end_is_explained_however_long_the_work_was(tell):
    told, = tell(7200, lambda at: [WORK if at < 6600 else REST])["explanations"]
    assert told["state"] == "idle" and "then did no work for 10m" in told["evidence"]


def test_a_few_coarse_zeros_at_the_end_are_unknown(tell):
    assert tell(540, lambda at: [WORK if at < 240 else REST], step=60)["states"] == {
        "working": 240, "unknown": 300}
