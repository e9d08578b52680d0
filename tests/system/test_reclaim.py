"""Reclaiming, with written frames and stand-ins for Slurm's commands. The jobs have been idle for
minutes when the hub starts, and get a second's notice for each step."""
import csv
import io
import json
import time

import pytest

from harness import frames, openapi
from harness.process import BUILD, run, wait_for, write_settings
from harness.receivers import Mailbox, Webhook, words
from harness.reclaiming import BUSY, IDLE, TIMES, Site, unhurried_interval

SPIN = {"gpu.util": 100, "gpu.power": 90, "gpu.power_limit": 400, "gpu.mem_activity": 0}


@pytest.fixture
def site(tmp_path):
    with Mailbox(refuse=lambda address: "550 who?" if "nobody" in address else None) as mailbox:
        site = Site(tmp_path, mailbox)
        yield site
        site.stop()


def test_who_is_cancelled_and_who_is_spared(site):
    site.add(1, name="a\nb\x1b[31m")
    site.add(2, gres_detail=["shard:2(0/8,2/8)"])
    site.add(3, {**IDLE, "owners": [99]})
    site.add(4, mail_user="nobody@example.org")
    site.add(5, name="jupyter", user_id=1002, user_name="bob")
    site.add(6, BUSY)
    site.add(7, gres_detail=["gpu:1(IDX:6)", "gpu:1(IDX:0)"], nodes="n[1-2]", node_count=2)
    for leader, other in ((10, IDLE), (12, BUSY), (14, IDLE)):
        site.add(leader, het_job_id=leader, het_job_offset=0)
        site.add(leader + 1, other, het_job_id=leader, het_job_offset=1)
    site.change(15, gres_detail=[])
    for task in range(3):
        site.add(22 - task, array_job_id=20, array_task_id=task)
    site.add(30, SPIN)
    site.add(31)
    site.cpus = frames.jobs((31, {"job.cpu_used": 4}), (1, {"job.cpu_used": 0.05}))
    site.add(32, gres_detail=[f"gpu:2(IDX:{len(site.gpus)}-{len(site.gpus) + 1})"])
    site.gpus.append(BUSY)
    site.hold_scancel()
    with Webhook() as hook:
        site.start(notify=hook.channel, max_per_hour=100)
        assert sorted(site.obey(5)) == [f"--state=RUNNING --user=1001 {name}"
                                        for name in ("1", "10", "20_0", "20_1", "20_2")]
        first, second, last = site.mails(1, 3)
        told = hook.wait(3, lambda message: message["subjects"][0]["job"] == "1")
    assert [message["status"] for message in told] == ["warning", "warning", "cancelled"]
    assert all("/#/jobs/" in message["url"] for message in told)
    assert told[1]["cancel_time"] <= site.entry(1, "cancelled")["time"]
    assert first.recipients == ["alice@example.org"] and b"\x1b" not in first.raw
    for part in ("will be cancelled at", "To keep it", "has been idle for", "no work for",
                 "Try: ", "sweat job 1"):
        assert part in words(first) and part in words(second)
    assert "was cancelled" in words(last)
    assert [(item["action"], item["outcome"]) for item in site.story(1)
            if item["outcome"] != "spared"] == [
        ("warning", "delivered"), ("second_warning", "delivered"), ("cancel", "cancelled")]
    assert ["3 tasks" in mail["Subject"] for mail in site.mails(20, 3)] == [True] * 3
    site.entry("10+0", "cancelled")
    assert "with all of its components" in words(site.mails(10, 1)[0])

    for job, reason in ((2, "shares"), (3, "shares"), (4, "could not be delivered"),
                        (5, "interactive"), ("14+0", "has no GPU"), (31, "works on its CPUs")):
        site.entry(job, "spared", reason)
    assert not any(site.story(job) for job in (6, 7, "12+0", "12+1", 32))
    for job, state in ((30, "hung"), (31, "idle")):
        for mail in site.mails(job, 2):
            assert f"is {state}" in mail["Subject"] and "cancelled" not in words(mail)
    assert len(site.calls()) == 5 and len(site.mailbox.messages) == 13

    own = json.loads(site.hub.cli("reclaim", "--json", who="bob").stdout)
    assert {item["job"] for item in own["items"] + own["jobs"]} == {"5"} and own["jobs"]
    for name, value in (("Reclaiming", own["reclaim"]), ("Reclaim", own["items"][0]),
                        ("ReclaimJob", own["jobs"][0])):
        openapi.conform(name, value)
    rows = list(csv.DictReader(io.StringIO(site.hub.cli("reclaim", "--csv").stdout)))
    page = site.hub.get("reclaims", limit=2)
    rest = site.hub.get("reclaims", cursor=page["next"])
    assert [int(row["id"]) for row in rows] == [item["id"]
                                                for item in page["items"] + rest["items"]]
    assert "interactive jobs are exempt" in site.hub.cli("reclaim", "--pending").stdout
    assert "  Seen   its GPU has been idle" in site.hub.cli("reclaim", "-v").stdout


def test_slurm_and_the_newest_readings_have_the_last_word(site):
    """Polls are rare here, so neither the queue nor the diagnosis learns of what changes."""
    for number in range(1, 6):
        site.add(number)
    site.start(interval=unhurried_interval(), warn_again_after="63s", cancel_after="65s")
    site.mails(5, 1)
    site.change(1, submit_time=site.began + 100, start_time=site.began + 100, restart_cnt=1)
    site.change(2, job_state="SUSPENDED", suspend_time=int(time.time()))
    site.change(3, user_id=1002, user_name="bob")
    site.gpus[3] = BUSY
    site.entry(4, "spared", "at work again")
    for number in (1, 2):
        site.entry(number, "spared")
    assert site.calls(1) == ["--state=RUNNING --user=1001 5"]
    assert "cancelling" not in [item["outcome"] for item in site.story(3)]


def test_a_crash_loses_no_record_and_repeats_nothing_and_the_cap_outlasts_it(site):
    for number in (1, 2, 3):
        site.add(number)
    (site.slurm / "answer").write_text("while [ ! -e go ]; do /bin/sleep 0.1; done")
    site.start(max_per_hour=2)
    try:
        site.calls(1)
        site.stop_feeding()
        site.hub.kill()
    finally:
        (site.slurm / "go").touch()
    site.end(1)
    site.start(max_per_hour=2)
    site.entry(1, "cancelled")
    site.mails(1, 3)
    site.entry(2, "failed", "the hub stopped")
    wait_for(lambda: [job for job in site.hub.get("reclaims")["jobs"]
                      if job["job"] == "3" and "cap" in (job["reason"] or "")])
    assert len(site.calls()) == 1 and len(site.mails(2)) == 2


def test_a_restart_repeats_no_warning_and_a_silent_scancel_is_not_believed(site):
    site.add(1)
    times = {"warn_again_after": "64s", "cancel_after": "65s"}
    site.start(**times)
    wait_for(lambda: "delivered" in [item["outcome"] for item in site.story(1)])
    site.start(**times)
    assert site.entry(1, "failed", "still there")["time"] >= site.story(1)[0]["time"] + 5
    assert len(site.calls()) == 1 and len(site.mails(1)) == 2


def test_a_dry_run_tells_nobody_and_its_record_goes_with_the_job(site):
    long_ago = site.began - 90000
    site.add(1, submit_time=long_ago, start_time=long_ago)
    site.start("dry_run", retention="1d", notify="mail:ops@example.org")
    site.entry(1, "dry_run")
    assert not site.calls() and site.hub.sql("SELECT count(*) FROM deliveries") == 0
    site.change(1, job_state="COMPLETED", end_time=long_ago + 60)
    wait_for(lambda: site.hub.get("jobs/1")["state"] == "COMPLETED")
    assert site.story(1)
    site.jobs.clear()
    site.publish()
    wait_for(lambda: not site.story(1), what="the record to expire")


def test_a_hub_that_is_only_told_of_jobs_does_nothing(new_hub):
    hub = new_hub.start(env={"PATH": "/nowhere"}, slurm={"poll": "auto"},
                        diagnosis={"startup_max": "0s"}, reclaim={"mode": "dry_run", **TIMES})
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 200, now, lambda at: [IDLE])
    hub.poll(now, frames.job(1, now - 200, [("n1", 0)]))
    wait_for(lambda: any("does not poll" in (job["reason"] or "")
                         for job in hub.get("reclaims")["jobs"]))
    assert {item["outcome"] for item in hub.get("reclaims")["items"]} == {"spared"}
    assert "so it does nothing" in hub.cli("reclaim").stdout


def test_it_is_off_by_default(hub):
    assert hub.cli("reclaim").stdout.startswith("Mode    off")
    assert "reclaim" not in hub.log


@pytest.mark.parametrize("sections, complaint", [
    ({"reclaim": {"mode": "on"}}, "'on' is not off, dry_run, warn or cancel"),
    ({"reclaim": {"warn_after": "2h"}}, "warn_again_after (2h"),
    ({"reclaim": {"cancel_after": "90m"}}, "cancel_after (1h30m) must be longer"),
    ({"reclaim": {"mode": "dry_run"}, "slurm": {"poll": "off"}}, "needs a hub that polls Slurm"),
    ({"reclaim": {"mode": "cancel"}}, "[mail] server"),
    ({"reclaim": {"notify": "mail:owner"}}, "the owner is told anyway"),
    ({"reclaim": {"notify": "pager:1"}}, "[reclaim] notify: a channel is"),
])
def test_inconsistent_settings_are_refused(tmp_path, sections, complaint):
    result = run([BUILD / "sweat-hub", "--data", tmp_path / "data", "--listen", "127.0.0.1:0",
                  "--config", write_settings(tmp_path / "conf", sections)], None, PATH="/nowhere")
    assert result.returncode in (1, 2) and complaint in result.stderr
