"""sweat-sim, `make demo`, and the benchmark's way of counting."""
import json
import re
import signal
import subprocess
import sys
import time

import pytest

from harness.demo import simulate
from harness.hub import Hub
from harness.process import BUILD, ROOT, environment, run, wait_for

sys.path.insert(0, str(ROOT / "bench"))
from score import Score, Tally  # noqa: E402


def test_the_hub_sees_what_was_planted(hub):
    assert not hub.get("status")["simulated"] and "SIMULATED" not in hub.cli("status").stdout
    truth = simulate(hub, "--scenario", "jobs", "--nodes", "6", "--history", "50m")
    assert hub.get("status")["simulated"] and "SIMULATED" in hub.cli("status").stdout
    assert truth["simulated"] and truth["end"] - truth["start"] == 3000
    cluster = hub.get("cluster", "alice")
    assert (cluster["free"][0]["total"], cluster["notes"]) == (24, [])
    assert [item["name"] for item in cluster["reservations"]] == ["sim-upgrade"]
    score = Score()
    for job in truth["jobs"]:
        report = hub.report(job["run"])
        assert (report["id"], report["start"], report["end"]) == (job["id"], job["start"],
                                                                  job["end"])
        assert report["name"].startswith("sim-") and not report["disagreements"]
        assert all(gpu["model"].startswith("Simulated") for gpu in report["gpus"] if gpu["model"])
        score.add_job("", job, report)
    assert score.patterns.total() >= 8 and not score.misses

    # The share tree follows the same use, and ranks users as Fair Tree does.
    root, *accounts = hub.get("shares", all="true", since=truth["start"])["accounts"]
    held = sum(each["gpu_seconds"] for each in accounts if each["parent"] == "root")
    assert root["raw_usage"] == pytest.approx(held, rel=0.05)
    level_fs = {each["account"]: float(each["level_fs"]) for each in accounts}
    users = sorted((level_fs.get(each["parent"], level_fs[each["account"]]),
                    level_fs[each["account"]], float(member["level_fs"]), member["fair_share"])
                   for each in accounts for member in each["members"])
    factors = [user[-1] for user in users]
    assert factors == sorted(factors) and len(factors) == 24 and factors[0] < factors[-1] == 1


def test_it_keeps_a_queue_of_the_length_that_is_asked_for(hub):
    simulate(hub, "--scenario", "jobs", "--nodes", "2", "--history", "5m", "--queued", "200")
    assert hub.get("jobs", state="pending", expand=1)["total"] == pytest.approx(200, rel=0.1)


def test_a_seed_gives_one_cluster(tmp_path):
    def planted(name, seed):
        (tmp_path / name).mkdir()
        hub = Hub(tmp_path / name).start()
        try:
            truth = simulate(hub, "--seed", seed, "--nodes", "2", "--history", "10m")
            power = hub.series("gpu.power", node="sim01", since=truth["start"], until=truth["end"],
                               period="10s")
        finally:
            hub.stop()
        return ([(job["pattern"], job["start"] - truth["start"], job["parameters"])
                 for job in truth["jobs"]], [list(series.values()) for series in power])
    first, again, other = planted("a", "7"), planted("b", "7"), planted("c", "8")
    assert first == again and all(first) and first[0] != other[0] and first[1] != other[1]


@pytest.mark.parametrize("flags, kinds", [
    ("--scenario queue --seed 2", {"backlog"}), ("--scenario queue --seed 1", set()),
    ("--scenario nodes --nodes 5", {"repeat_offender", "stray_process", "gpu_lost"})])
def test_a_scenario_is_in_full_swing_at_present(hub, flags, kinds):
    truth = simulate(hub, "--nodes", "1", "--gpus", "2", "--history", "100m", "--poll", "2m",
                     *flags.split())
    assert {item["kind"] for item in truth["findings"]
            if item["required"] and item["end"] >= truth["end"]} == kinds


def test_pending_jobs_have_ranks_and_priorities(hub):
    simulate(hub, "--nodes", "1", "--gpus", "2", "--history", "100m", "--poll", "2m", "--scenario",
             "queue", "--seed", "2")
    answers = [hub.get(f"why/{job['id']}") for job in hub.get("jobs", state="pending")["items"]]
    ranked = [answer for answer in answers if answer["rank"]]
    places = [answer["rank"]["position"] for answer in ranked]
    assert places == sorted(set(places)) and places[0] == 1 and len(places) > 1
    assert ranked[0]["priority"]["factors"][0]["age"] > 0 and ranked[0]["nodes"]["total"] == 1


def test_held_jobs_have_the_limits_that_they_wait_for(hub):
    simulate(hub, "--nodes", "2", "--history", "100m", "--poll", "2m", "--scenario", "queue",
             "--seed", "7")
    answers = [hub.get(f"why/{job['id']}") for job in hub.get("jobs", state="pending")["items"]
               if re.match("QOS|Assoc", job["reason"])]
    assert len({answer["reason"]["code"] for answer in answers}) == 4
    for answer in answers:
        quota, = answer["quotas"]
        assert quota["limit"] == quota["used"] == sum(job["amount"] for job in quota["jobs"])
        assert not answer["notes"]


def test_a_hub_with_a_scheduler_of_its_own_gets_no_readings(hub):
    hub.poll(int(time.time()))
    assert "a hub of its own" in simulate(hub, "--history", "10m", status=1)
    assert hub.get("nodes")["items"] == []


@pytest.mark.parametrize("flags, cause", [
    ("--nodes 0", "from 1 to 10000"), ("--gpus 17", "from 1 to 16"), ("--seed x", "--seed: 'x'"),
    ("--history 15s", "multiple of 10s"), ("--poll 1h", "--poll"), ("--scenario x", "mixed, jobs"),
    ("--token-file=", "--token-file is needed")])
def test_wrong_usage_is_named(hub, flags, cause):
    assert cause in simulate(hub, *flags.split(), status=2)


def test_the_hub_is_never_taken_from_the_environment(hub):
    assert "--hub is needed" in run([BUILD / "sweat-sim"], 2, SWEAT_HUB=hub.url).stderr


def test_the_manual_has_every_flag_and_pattern():
    page = (ROOT / "man" / "sweat-sim.1.scd").read_text()
    flags = re.findall(r"^ {2}.{4}(--[a-z-]+)", run([BUILD / "sweat-sim", "--help"]).stdout, re.M)
    names = re.findall(r'^    \{ "(\w+)"', (ROOT / "src" / "sim" / "patterns.c").read_text(), re.M)
    manual = (ROOT / "docs" / "simulation.md").read_text()
    assert flags and [flag for flag in flags if f"{flag}*" not in page] == []
    assert names and [name for name in names if f"`{name}`" not in manual] == []


def test_make_demo_goes_on_live_and_cleans_up(tmp_path):
    output, temporary = tmp_path / "output", tmp_path / "tmp"
    temporary.mkdir()
    with open(output, "w") as file:
        script = subprocess.Popen([ROOT / "scripts" / "demo", BUILD], stdout=file, stderr=file,
                                  env=environment(TMPDIR=temporary, HISTORY="2h"))
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or script.poll() is not None, 60)
        text = output.read_text()
        assert "SIMULATED" in text and "12 reporting" in text and "/#/?login=" in text
        settings = "\n".join(re.findall(r"^  export .*", text, re.M))
        advice = "\n".join(re.findall(r"^  (?:export|sweat) .*", text, re.M))
        assert all(re.search(rf"sweat job \d+ +# {verdict}", text)
                   for verdict in ("hung", "starved", "idle", "light"))
        assert "sim-deadlock" in run(["sh", "-ec", advice]).stdout
        wait_for(lambda: {"low-utilisation", "hung-job", "lost-gpu"} <= {
            alert["rule"] for alert in json.loads(run(
                ["sh", "-ec", f"{settings}\nsweat alert history --status firing --json"]).stdout)})

        def polled():
            status = run(["sh", "-ec", f"{settings}\nsweat status --json"]).stdout
            return json.loads(status)["scheduler"]["time"]
        before = polled()
        wait_for(lambda: polled() > before, 30)
    finally:
        script.send_signal(signal.SIGTERM)
        assert script.wait(20) == 0
    assert not list(temporary.iterdir())


def planted_job(**changes):
    return {"run": "a", "pattern": "steady", "complete": True, "healthy": True, "findings": [],
            "verdicts": ["working"], "parameters": {"nodes": 1, "gpus": 2, "startup_s": 200},
            "seconds": {"startup": [300, 400], "suspended": [0, 0], "unknown": [0, 0],
                        "down": [0, 0]}, **changes}


def test_the_benchmark_counts_wrong_states():
    score = Score()
    for job, verdict, states, elapsed in [
            (planted_job(), "working", {"startup": 400}, 900),
            (planted_job(), "working", {"startup": 100, "hung": 10}, 900),
            (planted_job(), "idle", {"startup": 600}, 900),
            (planted_job(complete=False), "idle", {}, 900),
            (planted_job(complete=False), "idle", {}, 100)]:
        score.add_job("", job, {"verdict": verdict, "states": states, "elapsed": elapsed})
    assert (score.wronged, score.healthy) == (3, 5)
    assert {name: tally for name, tally in score.tallies.items() if tally != Tally()} == {
        "working": Tally(2, 1, 0), "idle": Tally(0, 0, 1), "startup": Tally(1, 1, 1)}


def test_the_benchmark_counts_wrong_findings():
    def planted(kind, node=None, required=True):
        return {"kind": kind, "node": node, "start": 100, "end": 1000, "required": required}

    def said(kind, start=100, end=1000, nodes=(), run=None):
        return {"kind": kind, "start": start, "end": end, "nodes": nodes, "run": run,
                "evidence": ""}
    truth = {"start": -900, "end": 1000,
             "findings": [planted("backlog"), planted("stray_process", "n1"),
                          {**planted("idle_cluster"), "end": 900}],
             "jobs": [planted_job(findings=[planted("straggler"),
                                            planted("slow_start", required=False)]),
                      planted_job(run="b")]}
    past, present = Score(), Score()
    past.add_findings("", truth, [said("straggler", run="b"), said("slow_start", run="a")], False)
    assert past.tallies == {"straggler": Tally(0, 1, 1)}
    present.add_findings("", truth, [said("backlog", 0), said("backlog", -900),
                                     said("stray_process", nodes=["n2"])], True)
    assert present.tallies == {"backlog": Tally(1, 0, 1), "stray_process": Tally(0, 1, 1)}
