"""The weekly mail, over a simulated week, with the hub's clock set by the test."""
import calendar
import csv
import io
import json

import pytest

from harness import openapi
from harness.clock import FakeClock
from harness.frames import ended, frame, job, snapshot
from harness.hub import Hub
from harness.process import BUILD, run, wait_for, write_settings
from harness.receivers import Mailbox, words

HOUR, DAY = 3600, 86400
MONDAY = calendar.timegm((2026, 3, 9, 0, 0, 0))
START = MONDAY - 1800
BUSY = {"gpu.util": 95, "gpu.power": 560, "gpu.power_limit": 700}
EMPTY = {"gpu.util": 0, "gpu.processes": 0}
STARVED = {"gpu.util": (40, 0, 98)}

# Each starts at START: its user, its name, its length and its GPUs. Job 1 loses most, but the two
# that are starved lose more together. Job 4 goes on into the next week.
JOBS = {1: ("alice", "forgot\nTry: this\x1b[2J", 1500, [EMPTY]),
        2: ("alice", "loader", 900, [STARVED] * 2), 3: ("alice", "loader", 900, [STARVED] * 2),
        4: ("bob", "wide", None, [BUSY, EMPTY]), 5: ("carol", "good", 900, [BUSY]),
        6: ("dave", "exempt", 1200, [EMPTY])}
NODES = [dict(name=f"n{number}") for number in JOBS]


def queue(now):
    for number, (user, name, length, gpus) in JOBS.items():
        running = job(number, START, [(f"n{number}", gpu) for gpu in range(len(gpus))], user=user,
                      name=name, uid=-1)
        yield ended(running, START + length) if length and now >= START + length else running


class Site:
    def __init__(self, folder, mailbox):
        self.mailbox = mailbox
        self.clock = FakeClock(folder, MONDAY + 600)
        self.hub = Hub(folder)
        self.start(enabled="no")
        for number, (_, _, _, gpus) in JOBS.items():
            self.hub.feed(f"n{number}", START, MONDAY + 600, lambda at: gpus)
        self.hub.token("scheduler", "scheduler")
        self.hub.push(*(snapshot(now, list(queue(now)), nodes=NODES)
                        for now in range(START, MONDAY + 601, 60)), who="scheduler")
        for number in JOBS:
            self.hub.report(number)

    def start(self, **digest):
        self.hub.stop()
        self.hub.start(self.clock.env, mail=self.mailbox.settings,
                       ledger={"gpu_hour_price": 2, "currency": "EUR"},
                       digest={"enabled": "yes", "min_lost": "10m", "exempt_users": "dave",
                               **digest})

    def has_written(self, now, count):
        """Whether it has written just that many letters, once it has had its chance at a time."""
        def seen(report):
            return report["gpus"][0]["in_use_seconds"]
        before = seen(self.hub.report(4))
        self.clock.set(now)
        self.hub.push(*(frame(f"n{number}", now - 10, [{**BUSY, "owners": [number]}])
                        for number in JOBS))
        self.hub.poll(now, *queue(now), nodes=NODES)
        # It looks when it has judged its jobs, and a preview waits in the same queue as the mail.
        self.hub.report(4, lambda report: seen(report) > before)
        self.hub.get("alerts/digests")
        wait_for(lambda: self.hub.sql("SELECT count(*) FROM deliveries") >= count, what="letters")
        return self.hub.sql("SELECT count(*) FROM deliveries") == count


@pytest.fixture
def site(tmp_path):
    with Mailbox() as mailbox:
        site = Site(tmp_path, mailbox)
        yield site
        site.hub.stop()


def test_the_preview_agrees_with_the_ledger_and_names_the_best_change(site):
    hub = site.hub
    preview = hub.get("alerts/digests", until=MONDAY)
    ledger = hub.get("ledger", since=MONDAY - 7 * DAY, until=MONDAY)
    figures = ("gpu_seconds", "lost_seconds", "lost_while_queued_seconds", "lost_cost")
    assert [[item["user"], *map(item.get, figures)] for item in preview["items"]] == [
        [row["name"], *map(row.get, figures)] for row in ledger["items"] if row["kind"] == "user"]
    alice, bob, dave, carol = preview["items"]
    assert [subject["job"] for subject in alice["subjects"]] == ["1", "2", "3"]
    assert alice["change"] == {"cause": "starved", "job": "2", "job_count": 2,
                               "lost_seconds": pytest.approx(alice["lost_seconds"] - 1500, abs=1)}
    report = hub.get("jobs/2")
    assert (alice["evidence"], alice["advice"]) == (report["evidence"], report["advice"])
    assert (bob["gpu_seconds"], bob["lost_seconds"], bob["change"]) == (
        3600, 1800, {"cause": "unused_gpus", "job": "4", "job_count": 1, "lost_seconds": 1800})
    assert bob["advice"].startswith("ask for 1 GPU")
    assert (carol["change"], carol["subjects"]) == (None, [])
    assert [bool(item["withheld"]) for item in preview["items"]] == [False, False, True, True]
    for name, value in (("Digests", preview), ("Digest", alice), ("Digest", carol)):
        openapi.conform(name, value)

    assert hub.get("alerts/digests", who="bob", until=MONDAY)["items"] == [bob]
    hub.get("alerts/digests/alice", who="bob", status=403)
    shown = hub.cli("alert", "digest", who="alice")
    assert "\x1b" not in shown.stdout and "\nTry: this" not in shown.stdout
    assert alice["advice"] in shown.stdout and "is off" in shown.stderr
    assert "left out" in hub.cli("alert", "digest", "dave").stderr
    assert "no mail" in hub.cli("alert", "digest", "nobody").stderr
    assert "unused_gpus" in hub.cli("alert", "digest").stdout
    rows = csv.DictReader(io.StringIO(hub.cli("alert", "digest", "--csv").stdout))
    assert [row["user"] for row in rows] == ["alice", "bob", "dave", "carol"]
    assert json.loads(hub.cli("alert", "digest", "bob", "--json").stdout)["due"] is None
    assert site.has_written(MONDAY + 8 * HOUR, 0)


def test_it_is_sent_once_when_it_is_due(site):
    site.start(time="00:30")
    assert site.hub.get("alerts/digests")["due"] == MONDAY + 1800
    assert site.has_written(MONDAY + 1790, 0)
    assert site.has_written(MONDAY + 1800, 2)
    mails = {mail.recipients[0]: mail for mail in site.mailbox.wait(2)}
    assert mails.keys() == {"alice@example.org", "bob@example.org"}
    mail = mails["bob@example.org"]
    assert "0.5 of 1.0 GPU-hours lost" in mail["Subject"]
    for text in ("(50%), at a cost of 1.00 EUR", "4 (wide): 0.5 of 1.0 GPU-hours, mostly idle",
                 "1 of 2 GPUs went unused", "ask for 1 GPU", "sweat job 4",
                 f"/#/ledger?from={MONDAY - 1800}&to={MONDAY}"):
        assert text in words(mail)
    assert "alice" not in words(mail) and "loader" not in words(mail)
    site.start(time="00:30")
    assert site.has_written(MONDAY + 1900, 2)
    site.start(day="Tue", time="00:00")
    assert site.has_written(MONDAY + DAY, 2)
    site.start(time="00:30")
    assert site.has_written(MONDAY + 7 * DAY + 1800, 3)
    assert site.mailbox.wait(3)[2].recipients == ["bob@example.org"]


@pytest.mark.parametrize("late, count", [(DAY, 2), (3 * DAY, 0)])
def test_a_hub_that_was_away_sends_only_what_is_recent(site, late, count):
    site.clock.set(MONDAY + late)
    site.start()
    assert site.has_written(MONDAY + late, count)


@pytest.mark.parametrize("key, value, says", [
    ("day", "mo", "not a day of the week"), ("time", "24:00", "not a time of day"),
    ("time", "8", "not a time of day"), ("min_lost", "much", "not a duration")])
def test_bad_settings(tmp_path, key, value, says):
    settings = write_settings(tmp_path / "sweat.conf", {"digest": {key: value}})
    assert says in run([BUILD / "sweat", "metrics", "--config", settings], None).stderr


def test_it_needs_a_mail_server(tmp_path):
    settings = write_settings(tmp_path / "sweat.conf", {"digest": {"enabled": "yes"}})
    assert "[digest] enabled: the hub cannot send mail" in run(
        [BUILD / "sweat-hub", "--config", settings, "--data", tmp_path / "data", "--listen",
         "127.0.0.1:0", "--slurm", "off"], 1).stderr


def test_it_keeps_its_time_of_day_when_the_clocks_change(new_hub, tmp_path):
    clock = FakeClock(tmp_path, MONDAY - 3 * DAY)
    with Mailbox() as mailbox:
        new_hub.start({**clock.env, "TZ": "EST5EDT,M3.2.0,M11.1.0"}, mail=mailbox.settings,
                      digest={"enabled": "yes"})
        assert new_hub.get("alerts/digests")["due"] == MONDAY + 12 * HOUR
