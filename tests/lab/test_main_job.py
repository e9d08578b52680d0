"""The main job, with every setting at its default: real logs replayed behind real sbatch jobs."""
import csv
import shutil
import time
from bisect import bisect
from datetime import datetime

import pytest

from harness.browser import browse
from harness.lab import MINORS
from harness.process import wait_for


@pytest.fixture(scope="module")
def lab(new_lab, corpus):
    new_lab.up()
    new_lab.configure()
    new_lab.start_hub()
    new_lab.start_agents()
    return new_lab


class Replay:
    """One GPU of a real log, played from a fixed moment."""

    def __init__(self, lab, corpus, name, gpus, gpu, offset):
        path = shutil.copy(corpus / "gpu-logs" / name, lab.home)
        with open(path) as log:
            header, *rows = csv.reader(log, skipinitialspace=True)
        column = header.index("utilization.gpu [%]")
        times = [datetime.strptime(row[0], "%Y/%m/%d %H:%M:%S.%f").timestamp() for row in rows]
        start = int(time.time())
        self.points = [(at - times[0] - offset + start, float(row[column].split()[0]))
                       for at, row in list(zip(times, rows))[gpu::gpus]]
        self.arguments = (f"log={path} log_gpus={gpus} log_gpu={gpu} log_offset={offset} "
                          f"log_start={start}")

    def mean_bounds(self, start, end):
        """The agent reads in the middle of each second, or on a busy machine a little later. The
        job's process may not be there in its first seconds."""
        lows, highs = [], []
        for second in range((start + 9) // 10 * 10, round(end)):
            first, last = (bisect(self.points, (second + part,)) for part in (0.5, 1))
            values = [value for _, value in self.points[first - 1:last]]
            lows.append(min(values) if second >= start + 3 else 0)
            highs.append(max(values))
        return sum(lows) / len(lows) - 0.1, sum(highs) / len(highs) + 0.1


@pytest.fixture(scope="module", autouse=True)
def starved(lab, corpus):
    """Its verdict takes over two minutes, which pass during the first test."""
    gaps = Replay(lab, corpus, "2gpu-long-gaps.csv", 2, 0, 20)
    return lab.sbatch("--gres=gpu:a100:1", "-J", "loader", "-A", "nlp", user="bob",
                      script=f"$JOB 900 {gaps.arguments}")


def test_each_job_gets_its_own_gpus_mean_and_verdict_in_time(lab, corpus):
    steady = Replay(lab, corpus, "one-of-two.csv", 2, 0, 0)
    unused = Replay(lab, corpus, "one-of-two.csv", 2, 1, 0)
    flat = Replay(lab, corpus, "a100-flat-power.csv", 1, 0, 60)
    pair = Replay(lab, corpus, "2gpu-steady.csv", 2, 1, 300)
    single = lab.sbatch("--gres=gpu:a100:1", script=f"$JOB 900 {steady.arguments}")
    double = lab.sbatch("-N2", "--gres=gpu:h100:2", script=f"srun $JOB 900 {flat.arguments}")
    array = lab.sbatch("--array=0-1", "--gres=gpu:h100:1", script=f"$JOB 900 {pair.arguments}")
    # It works for a minute and then stops, so that the default rule for idle can be timed.
    stops = lab.sbatch("--gres=gpu:a100:1", user="carol",
                       script=f"$JOB 50 util=90; date +%s >stopped; $JOB 900 {unused.arguments}")
    replays = {single: steady, double: flat, f"{array}_0": pair, f"{array}_1": pair}

    # All are watched at once, so that none is timed late for being looked at last.
    first_mean, first_working = {}, {}

    def watch():
        for row in lab.json("jobs", "--expand", user="alice"):
            if row["util_mean"] is not None:
                first_mean.setdefault(row["id"], (time.time() - row["start"], row))
            if row["verdict"] == "working":
                first_working.setdefault(row["id"], time.time() - row["start"])
        return len(first_working) == len(replays)
    wait_for(watch, 90, "working verdicts")

    for job, replay in replays.items():
        delay, row = first_mean[job]
        report = lab.json("job", job, user="alice")
        assert delay <= 30
        assert first_working[job] <= 30 + 30
        for seen in (row, report):
            judged_until = seen["start"] + seen["gpu_seconds"] / seen["gpu_count"]
            low, high = replay.mean_bounds(seen["start"], judged_until)
            assert low <= seen["util_mean"] <= high
        assert {gpu["uuid"] for gpu in report["gpus"]} == lab.devices_of(job)
        assert len(report["gpus"]) == (4 if job == double else 1)
        for gpu in report["gpus"]:
            assert gpu["index"] == MINORS.index(int(gpu["uuid"][-1]))
            assert gpu["in_use_seconds"] > 0
        assert report["disagreements"] == []

    rows = lab.json("jobs", user="alice")
    assert [(row["id"], row["verdict"]) for row in rows] == [
        (single, "working"), (double, "working"), (array, "working")]
    assert rows[2]["tasks"] == {"RUNNING": 2}
    assert [row["id"] for row in lab.json("jobs", user="carol")] == [stops]
    assert "no job" in lab.sweat("job", single, user="carol", status=1).stderr
    assert "WORKING" in lab.sweat("job", double, user="alice").stdout

    lab.report(stops, lambda report: report["verdict"] == "idle", user="carol", timeout=200)
    stopped = int((lab.folder / "home" / "carol" / "stopped").read_text())
    assert 120 <= time.time() - stopped <= 120 + 30


def test_users_and_an_admin_in_a_browser(lab, starved):
    report = lab.report(starved, lambda report: report["verdict"] == "starved", "bob", timeout=240)
    lab.sweat("alert", "add", "powered", "--when", "gpu.power > 1", "--per", "job", "--for", "0s")
    links = {user: lab.sweat("web", user=user).stdout.strip() for user in ("bob", "carol", "root")}
    browse("lab.mjs", inside=lab.inside(None), links=links, nodes=lab.nodes, rule="powered",
           job={key: report[key] for key in ("id", "run", "name", "advice")})
    alert, = lab.json("alert", "history", "powered")
    assert [subject["job"] for subject in alert["subjects"]] == [starved] and alert["resolved"]
    assert lab.json("alert", "show", "powered")["attachments"] == []
