"""Which readings are a job's, and what follows from them. The frames here are simulated."""
import time

import pytest

from harness.frames import ended, frame, job
from harness.hub import hours_ago

T = hours_ago(6)
ONE = [("n1", 0)]


def steady(*gpus):
    return lambda at: gpus


def run_once(hub, running, end, **fields):
    hub.poll(running["start"] + 1, running)
    hub.poll(end + 1, ended(running, end, **fields))


def test_a_job_gets_the_device_behind_slurms_index(hub):
    hub.feed("n1", T, T + 600, steady({"gpu.util": 10, "slurm_index": 2},
                                      {"gpu.util": 20, "slurm_index": 1},
                                      {"gpu.util": 90, "slurm_index": 0, "gpu.power": 300}))
    run_once(hub, job(1, T, ONE), T + 600)
    gpu, = hub.states(1, {"working": 600})["gpus"]
    assert (gpu["name"], gpu["uuid"], gpu["basis"]) == ("n1:2", "GPU-n1-2", "slurm")
    assert (gpu["util_mean"], gpu["power_mean"], gpu["temperature_max"]) == (90, 300, None)


def test_a_reboot_that_renumbers_devices_leaves_each_job_its_own(hub):
    for hour, order in enumerate([(0, 1), (1, 0), (0, 1)]):
        hub.feed("n1", T + hour * 3600, T + hour * 3600 + 600, steady(
            {"gpu.util": 60, "slurm_index": order[0]}, {"gpu.util": 70, "slurm_index": order[1]}))
    hub.restart()
    for hour in range(3):
        run_once(hub, job(hour + 1, T + hour * 3600, ONE), T + hour * 3600 + 600)
    assert [hub.states(number, {"working": 600})["util_mean"] for number in (1, 2, 3)] == [
        60, 70, 60]


def test_a_job_is_not_credited_with_its_neighbours_work(hub):
    hub.feed("n1", T, T + 900, lambda at: [{"gpu.util": 0 if 300 < at < 600 else 100}])
    run_once(hub, job(1, T + 304, ONE), T + 606)
    report = hub.states(1, {"idle": 290, "unknown": 12})
    assert (report["verdict"], report["gpus"][0]["util_max"]) == ("idle", 0)


def test_a_gpu_held_without_a_process_is_idle_once_start_up_is_over(hub):
    running = job(1, T, ONE)
    hub.feed("n1", T, T + 700, steady({"gpu.util": 0, "gpu.processes": 0}))
    hub.poll(T + 590, running)
    assert hub.states(1, {"startup": 590})["verdict"] == "startup"
    hub.poll(T + 600, running)
    report = hub.states(1, {"idle": 600})
    assert (report["verdict"], report["lost_seconds"]) == ("idle", 600)
    assert "no process" in report["evidence"]


def test_a_silent_agent_is_unknown_until_its_backlog_comes(hub):
    hub.feed("n1", T, T + 600, steady({"gpu.util": 80}))
    run_once(hub, job(1, T, ONE), T + 9000)
    assert "could not be judged" in hub.states(1, {"working": 600, "unknown": 8400})["notes"][0]
    hub.feed("n1", T + 7200, T + 9000, steady({"gpu.util": 0}))
    hub.states(1, {"working": 600, "unknown": 6600, "idle": 1800})
    hub.wait_for_compaction()
    hub.restart()
    hub.feed("n1", T + 600, T + 7200, steady({"gpu.util": 80}))
    assert hub.states(1, {"working": 7200, "idle": 1800})["util_mean"] == 64


def test_a_running_jobs_figures_survive_a_kill(hub):
    hub.feed("n1", T, T + 9000, lambda at: [{"gpu.util": 60 if 300 <= at < 7150 else 0}])
    hub.poll(T + 9000, job(1, T, ONE))
    expected = {"startup": 300, "working": 6850, "idle": 1850}
    before = hub.states(1, expected)
    hub.kill()
    assert hub.start().states(1, expected)["gpus"] == before["gpus"]


def test_readings_after_the_last_poll_are_nobodys_yet(hub):
    hub.feed("n1", T, T + 3000, lambda at: [{"gpu.util": 90 if at < 600 else 0}])
    hub.poll(T + 600, job(1, T, ONE))
    report = hub.states(1, {"working": 600})
    assert (report["state"], report["state_now"]) == ("RUNNING", "unknown")
    assert report["scheduler"]["stale"] and report["scheduler"]["time"] == T + 600


def test_a_lost_gpu_is_down_and_an_unread_one_unknown(hub):
    hub.feed("n1", T, T + 900, lambda at: [
        [{"gpu.util": 50, "gpu.lost": 0}, {}, {"gpu.lost": 1}][at // 300]])
    run_once(hub, job(1, T, ONE), T + 900)
    report = hub.states(1, {"working": 300, "unknown": 300, "down": 300})
    assert (report["util_mean"], report["lost_seconds"]) == (50, 0)


def test_a_reused_id_is_a_separate_run(hub):
    hub.feed("n1", T, T + 1200, lambda at: [{"gpu.util": 55 if at < 600 else 80}])
    run_once(hub, job(7, T, ONE), T + 590)
    run_once(hub, job(7, T + 600, ONE, user="bob", uid=1002), T + 1200)
    newer = hub.states(7, {"working": 600})
    older = hub.states(f"test:7:{T}", {"working": 590})
    assert [(run["user"], run["util_mean"]) for run in (newer, older)] == [
        ("bob", 80), ("alice", 55)]
    own = hub.get("jobs/7", who="alice")
    assert (own["run"], own["other_runs"]) == (older["run"], [])


def test_a_requeue_keeps_the_first_runs_start_and_gets_its_end_from_accounting(hub):
    first = job(1, T, ONE)
    second = job(1, T + 700, ONE, submit=T + 612, restarts=1)
    hub.feed("n1", T, T + 1000, lambda at: [{"gpu.util": 90 if at < 610 else 60}])
    hub.poll(T + 600, first)
    hub.poll(T + 611, ended(first, 0, "COMPLETING", start=0))
    hub.poll(T + 1000, second)
    guessed = hub.states(f"test:1:{T}", {"working": 600})
    assert (guessed["state"], guessed["start"]) == ("REQUEUED", T)
    assert "last seen" in guessed["notes"][0]
    hub.poll(T + 1000, second, history=[ended(first, T + 610, "REQUEUED")])
    assert hub.states(f"test:1:{T}", {"working": 610})["util_mean"] == 90
    assert hub.states(1, {"working": 300})["util_mean"] == 60


def paused_from_300_to_900(at):
    return [{"gpu.util": 0 if 300 <= at < 900 else 90}]


def test_a_suspension_is_neither_idle_nor_lost(hub):
    running = job(1, T, ONE)
    hub.feed("n1", T, T + 1200, paused_from_300_to_900)
    hub.poll(T + 290, running)
    hub.poll(T + 600, {**running, "state": "SUSPENDED", "switched": T + 300})
    hub.poll(T + 1200, {**running, "switched": T + 900, "suspended": 600})
    report = hub.states(1, {"working": 600, "suspended": 600})
    assert (report["util_mean"], report["lost_seconds"], report["elapsed"]) == (90, 0, 600)


def test_a_suspension_that_no_poll_saw_is_not_idle_either(hub):
    running = job(1, T, ONE)
    hub.feed("n1", T, T + 1200, paused_from_300_to_900)
    hub.poll(T + 100, running)
    hub.poll(T + 1200, {**running, "switched": T + 900, "suspended": 600})
    hub.states(1, {"working": 600, "unknown": 600})


def preempt(hub, gpu, held=ONE, sluid="", pause=900):
    """Job 2 runs on n1:0 for 900 s from when job 1 is suspended. Returns its report."""
    first, second = job(1, T, held, sluid=sluid), job(2, T + 300, ONE, sluid=sluid and "s2")
    paused = {**first, "state": "SUSPENDED", "switched": T + 300}
    resumed = {**first, "switched": T + 300 + pause, "suspended": pause}
    hub.feed("n1", T, T + 1300, lambda at: [
        gpu if 300 <= at < 1200 else {"gpu.util": 90, "owners": [sluid or 1]}, {"gpu.util": 0}])
    hub.poll(T + 290, first)
    hub.poll(T + 400, paused, second)
    hub.poll(T + 1300, ended(resumed, T + 1290), ended(second, T + 1200))
    return hub.report(2, lambda report: report["gpu_seconds"] == 900 and report["timeline"])


@pytest.mark.parametrize("how, seconds", [
    ({}, 0), ({"sluid": "s1"}, 0), ({"pause": 600}, 300), ({"held": [("n1", 1)]}, 900)])
def test_a_suspended_jobs_process_is_no_stray_where_slurm_left_it(hub, how, seconds):
    report = preempt(hub, {"gpu.util": 90, "owners": ["s1", "s2"] if "sluid" in how else [1, 2]},
                     **how)
    assert [item["kind"] for item in report["findings"]] == ["stray_process"] * bool(seconds)
    assert sum(item["seconds"] for item in report["disagreements"]) == seconds


@pytest.mark.parametrize("util, owners, verdict", [
    (100, [1, 2], "light"), (100, [2], "hung"), (100, [1], "unknown"), (0, [1, 2], "idle")])
def test_a_suspended_jobs_kernel_may_be_the_one_that_spins(hub, util, owners, verdict):
    assert preempt(hub, {"gpu.util": util, "gpu.power": 150, "gpu.power_limit": 700,
                         "gpu.mem_activity": 0, "owners": owners})["verdict"] == verdict


@pytest.mark.parametrize("owner", [5, "sEKNKTV3WPV500"])
def test_a_job_that_works_on_a_gpu_it_does_not_hold_is_not_called_idle(hub, owner):
    hub.feed("n1", T, T + 900, steady({"gpu.util": 0}, {"gpu.util": 95, "owners": [owner]}))
    jobs = [job(5, T, ONE, sluid="sEKNKTV3WPV500"), job(6, T, [("n1", 1)], sluid="s0000000000001")]
    hub.poll(T + 900, *jobs)
    for number, kind in ((5, "not_held"), (6, "other_job")):
        report = hub.report(number, lambda report: report["disagreements"])
        assert (report["states"], report["util_mean"]) == ({"unknown": 900}, None)
        assert [(item["kind"], item["gpu"], item["seconds"])
                for item in report["disagreements"]] == [(kind, "n1:1", 900)]


def test_a_finished_jobs_leftover_process_does_not_hide_an_idle_gpu(hub):
    hub.feed("n1", T, T + 900, steady({"gpu.util": 0, "owners": [4]}))
    hub.poll(T + 900, job(5, T, ONE))
    assert hub.states(5, {"idle": 900})["disagreements"][0]["kind"] == "other_job"


def test_work_from_outside_any_cgroup_counts_and_is_pointed_out(hub):
    hub.feed("n1", T, T + 900, steady({"gpu.util": 90, "owners": [0]}))
    hub.poll(T + 900, job(5, T, ONE))
    assert hub.states(5, {"working": 900})["disagreements"][0]["kind"] == "no_job"


def test_gpus_that_slurm_never_named_are_found_by_process_or_stay_unknown(hub):
    hub.feed("n1", T, T + 300, steady({"gpu.util": 0}, {"gpu.util": 75, "owners": [5]}))
    hub.poll(T + 301, history=[ended(job(5, T, nodes="n[1-2]", gpu_count=2), T + 300)])
    found, unknown = hub.states(5, {"working": 300, "unknown": 300})["gpus"]
    assert (found["name"], found["basis"], found["util_mean"]) == ("n1:1", "process", 75)
    assert (unknown["uuid"], unknown["verdict"], unknown["util_mean"]) == (None, "unknown", None)


def test_processes_on_more_gpus_than_the_job_had_establish_none(hub):
    hub.feed("n1", T, T + 300, steady(*[{"gpu.util": 50, "owners": [5]}] * 2))
    hub.poll(T + 301, ended(job(5, T, ONE), T + 300))
    report = hub.report(5, lambda report: report["disagreements"])
    assert (report["verdict"], report["gpus"][0]["uuid"]) == ("unknown", None)


def test_without_slurms_table_the_index_is_not_guessed(hub):
    hub.feed("n1", T, T + 900, steady({"gpu.util": 0, "slurm_index": -1},
                                      {"gpu.util": 88, "slurm_index": -1, "owners": [6]}))
    hub.poll(T + 900, job(5, T, [("n1", 1)]), job(6, T, ONE))
    assert hub.states(6, {"working": 900})["gpus"][0]["name"] == "n1:1"
    report = hub.states(5, {"unknown": 900})
    assert "which device Slurm's index means" in report["notes"][0]


def test_a_shard_counts_as_its_share_of_the_card(hub):
    hub.feed("n1", T, T + 800, steady({"gpu.util": 60, "owners": [1]}))
    hub.poll(T + 800, job(1, T, [("n1", 0, 0.25)]), job(2, T, [("n1", 0, 0.5)]))
    hub.states(1, {"working": 200})
    report = hub.states(2, {"unknown": 400})
    assert report["disagreements"] == [] and "told apart" in report["headline"]
    assert "whole card's" in hub.cli("query", "gpu.util", "--job", 2).stderr


def test_a_job_that_shrinks_is_not_charged_for_what_it_gave_back(hub):
    hub.feed("n1", T, T + 1200, steady({"gpu.util": 90}))
    hub.feed("n2", T, T + 1200, lambda at: [{"gpu.util": 90 if at < 600 else 0}])
    hub.poll(T + 600, job(1, T, [("n1", 0), ("n2", 0)]))
    hub.poll(T + 1200, job(1, T, ONE))
    hub.states(1, {"working": 1800})


def test_a_job_that_shrank_while_the_hub_was_away_is_one_run_and_not_idle(hub):
    running = job(1, T, [("n1", 0), ("n2", 0)])
    hub.feed("n1", T, T + 1200, steady({"gpu.util": 90}))
    hub.feed("n2", T, T + 1200, lambda at: [{"gpu.util": 90 if at < 600 else 0}])
    hub.poll(T + 100, running)
    hub.poll(T + 2000, history=[ended(running, T + 1200, submit=T + 600, nodes="n1", gpu_count=1)])
    assert hub.states(1, {"working": 1800})["other_runs"] == []


def test_one_second_frames_are_judged_like_ten_second_ones(hub):
    hub.push(*(frame("n1", T + at, [{"gpu.util": 100 if at % 10 == 0 else 0}], length=1)
               for at in range(300)))
    run_once(hub, job(1, T, ONE), T + 300)
    assert hub.states(1, {"starved": 300})["util_mean"] == 10


def test_a_start_up_followed_by_work_on_another_gpu_is_not_idle(hub):
    hub.feed("n1", T, T + 280, lambda at: [
        {"gpu.util": 0}, {"gpu.util": 95, "owners": [5]} if at >= 150 else {"gpu.util": 0}])
    run_once(hub, job(5, T, ONE), T + 280)
    hub.states(5, {"startup": 150, "unknown": 130})


def test_a_component_is_cross_checked_unless_it_is_in_its_leaders_cgroup(hub):
    hub.feed("n1", T, T + 900, steady({"gpu.util": 0}, {"gpu.util": 95, "owners": [31]}))
    hub.feed("n2", T, T + 900, steady({"gpu.util": 0}, {"gpu.util": 95, "owners": [30]}))
    hub.poll(T + 900, job(30, T, [("n2", 0)], het_id=30), job(31, T, ONE, het_id=30, het_offset=1),
             job(32, T, [("n2", 1)], het_id=30, het_offset=2))
    for part, state in enumerate(("idle", "unknown", "working")):
        hub.states(f"30+{part}", {state: 900})


def test_a_tie_by_process_is_taken_back_when_a_second_gpu_shows(hub):
    def gpus(second):
        return steady({"gpu.util": 0, "slurm_index": -1, "owners": [5]},
                      {"gpu.util": 95, "slurm_index": -1, "owners": second})
    hub.feed("n1", T, T + 60, gpus([]))
    hub.poll(T + 60, job(5, T, ONE))
    hub.report(5, lambda report: report["gpus"][0]["basis"] == "process")
    hub.feed("n1", T + 60, T + 900, gpus([5]))
    hub.poll(T + 900, job(5, T, ONE))
    assert hub.states(5, {"unknown": 900})["gpus"][0]["uuid"] is None


def test_a_table_that_the_agent_learns_late_corrects_the_job(hub):
    def gpus(*order):
        return steady({"gpu.util": 0, "slurm_index": order[0]},
                      {"gpu.util": 95, "slurm_index": order[1]})
    hub.feed("n1", T, T + 20, gpus(0, 1))
    hub.poll(T + 20, job(5, T, ONE))
    hub.report(5, lambda report: report["gpus"][0]["index"] == 0)
    hub.feed("n1", T + 20, T + 900, gpus(1, 0))
    hub.poll(T + 900, job(5, T, ONE))
    assert hub.states(5, {"working": 900})["gpus"][0]["index"] == 1


@pytest.mark.parametrize("last, state", [(90, "startup"), (0, "idle")])
def test_work_in_a_short_jobs_last_seconds_keeps_it_from_being_idle(hub, last, state):
    hub.feed("n1", T, T + 50, lambda at: [{"gpu.util": last if at == 40 else 0}])
    run_once(hub, job(5, T, ONE), T + 49)
    hub.states(5, {state: 40, "unknown": 9})


def test_a_job_keeps_its_gpus_where_accounting_does_not_track_them(hub):
    hub.feed("n1", T, T + 600, steady({"gpu.util": 90, "owners": [5]}))
    hub.poll(T - 10, job(5, 0, submit=T - 20, state="PENDING", gpu_count=1))
    hub.poll(T + 2000, history=[ended(job(5, T, submit=T - 20, nodes="n1"), T + 600)])
    assert hub.states(5, {"working": 600})["gpu_count"] == 1


def test_the_last_seconds_of_a_backlog_count_too(hub):
    now = int(time.time()) // 10 * 10
    hub.poll(now, ended(job(5, now - 10, nodes="n1", gpu_count=1), now))
    hub.states(5, {"unknown": 10})
    hub.feed("n1", now - 20, now - 10, steady({"gpu.util": 0}))
    hub.feed("n1", now - 10, now, steady({"gpu.util": 90, "owners": [5]}))
    assert hub.states(5, {"working": 10})["util_mean"] == 90
