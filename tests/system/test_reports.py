"""The report's forms: `sweat explain`, large jobs, arrays and comparisons. But for the corpus, the
data is simulated."""
import csv
import gzip
import json
import os
import subprocess

import pytest

from harness.frames import encode_job, ended, frame, job, raw_record
from harness.process import BUILD, environment, run
from harness.story import REST, T, WORK, Cluster, explain, kinds, write_log

SWEAT = BUILD / "sweat"


def expected_rows():
    folder = os.environ.get("SWEAT_CORPUS")
    if not folder:
        return [None]
    with open(f"{folder}/gpu-logs/expected.tsv") as table:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(table, delimiter="\t")]


@pytest.mark.parametrize("row", expected_rows())
def test_real_logs_get_their_expected_reports(corpus, row):
    report = explain(*row["args"].split(), corpus / "gpu-logs" / row["file"])
    gpus = report["gpus"]
    means = row["util_means"].split(",")
    verdicts = row["verdicts"].split(",")
    needed, allowed = (set(filter(None, row[key].split(","))) for key in ("findings", "may"))

    assert len(gpus) == len(means)
    for gpu, mean, verdict in zip(gpus, means, verdicts * len(gpus)):
        assert mean == "*" or gpu["util_mean"] == pytest.approx(float(mean), abs=2)
        assert gpu["verdict"] in verdict.split("|")
        assert "hung" in verdict or "hung" not in gpu["states"]
    assert needed <= set(kinds(report)) <= needed | allowed | {"slow_start", "oversized_request"}


def test_a_file_that_cannot_be_judged_fails_with_its_cause(tmp_path):
    (tmp_path / "empty").touch()
    power = write_log(tmp_path / "power.csv", 60, lambda at: [WORK], without=["util"])
    for path, cause in ((tmp_path / "empty", "empty"), (power, "utilisation"),
                        (tmp_path / "absent", "No such file")):
        result = run([SWEAT, "explain", path], 1)
        assert cause in result.stderr and path.name in result.stderr and not result.stdout
    assert "--interval" in run([SWEAT, "explain", "-i", "soon", power], 2).stderr


@pytest.mark.parametrize("text, flags, mean", [
    ("#Entity SMACT DRAMA\n" + "GPU 0 0.620 0.101\n" * 60, [], 62),
    ("id,load,memoryUtil\n" + "0,0.62,0.5\n" * 60, [], 62),
    ("0,0.62\n" * 60, ["--columns", "index,utilization.gpu"], 62),
    ("index, utilization.gpu [%]\n" + "0, 0.62\n" * 60, [], 0.62)],
    ids=["SMACT", "GPUtil", "a fraction", "a percentage"])
def test_other_measures_of_utilisation(tmp_path, text, flags, mean):
    (tmp_path / "log").write_text(text)
    assert explain(*flags, tmp_path / "log")["util_mean"] == mean


def test_a_gpu_that_a_log_calls_lost_is_down(tmp_path):
    (tmp_path / "log").write_text("index, utilization.gpu [%]\n" + "0, 90 %\n1, 90 %\n" * 100
                                  + "0, 90 %\n1, [GPU is lost]\n" * 200)
    report = explain(tmp_path / "log")
    assert (report["gpus"][1]["states"], kinds(report)) == (
        {"working": 100, "down": 200}, ["gpu_lost"])


def test_recordings_of_different_commands_are_not_joined(machine, tmp_path):
    for seconds in ("1.1", "1.2"):
        machine.run("run", "-o", tmp_path / f"{seconds}.swf", "--", "sleep", seconds)
    assert "different jobs" in run([SWEAT, "explain", *tmp_path.glob("*.swf")], 1).stderr


def test_a_gpu_that_sweat_run_stopped_watching_is_left_out(tmp_path):
    named, chosen = {"gpu.util": 0, "uuid": "GPU-named"}, {"gpu.util": 90, "uuid": "GPU-chosen"}
    watched = raw_record(11, encode_job(job(0, T)))
    (tmp_path / "r.swf").write_bytes(b"".join(
        frame("desk", T + at, [named if at < 140 else chosen], extra=watched)
        for at in range(0, 300, 10)))
    report = explain(tmp_path / "r.swf")
    assert ([gpu["uuid"] for gpu in report["gpus"]], report["states"], kinds(report)) == (
        ["GPU-chosen"], {"working": 160}, [])


def test_stdin_and_gzip_give_the_same_report(tmp_path):
    path = write_log(tmp_path / "gpu.csv", 300, lambda at: [WORK if at % 9 < 4 else REST])
    piped = subprocess.run([SWEAT, "explain", "--json", "-"], env=environment(), check=True,
                           input=gzip.compress(path.read_bytes()), capture_output=True)
    assert {**json.loads(piped.stdout), "files": 0} == {**explain(path), "files": 0}


def test_a_log_with_no_times_counts_from_zero_and_says_so(tmp_path):
    (tmp_path / "bare.csv").write_text("index, utilization.gpu [%]\n" + "0, 90\n1, 0\n" * 600)
    result = run([SWEAT, "explain", tmp_path / "bare.csv"])
    assert "assumed 1 s" in result.stderr and "Started" not in result.stdout
    report = explain("--interval", "0.5", tmp_path / "bare.csv")
    assert (report["start"], report["end"], report["has_clock"]) == (0, 300, False)
    assert (report["findings"][0]["start"], report["findings"][0]["end"]) == (0, 300)


def test_files_are_joined_as_nodes_and_a_gap_is_unknown(tmp_path):
    first = write_log(tmp_path / "gpu01.csv", 900, lambda at: [] if 300 <= at < 600 else [WORK] * 2)
    second = write_log(tmp_path / "gpu02.csv", 300, lambda at: [dict(WORK, util=60)])
    report = explain(first, second)
    assert [(gpu["name"], gpu["states"]) for gpu in report["gpus"][1:]] == [
        ("gpu01:1", {"unknown": 300, "working": 600}), ("gpu02:0", {"working": 300})]
    assert report["findings"][0]["gpus"] == ["gpu02:0"]


def test_a_recording_of_the_stand_in_driver_is_explained(machine, tmp_path):
    machine.run("stat", "-sg", "-i0.2", "-c5", "-q", "-f", tmp_path / "r.swf")
    report = explain(tmp_path / "r.swf")
    assert report["files"][0]["format"] == "recording"
    assert [gpu["index"] for gpu in report["gpus"]] == [0, 1]
    assert all(gpu["uuid"].startswith("GPU-") for gpu in report["gpus"])


def test_the_timelines_show_when(tmp_path):
    path = write_log(tmp_path / "gpu.csv", 640, lambda at: [WORK if 100 <= at < 400 else REST])
    report = explain(path)
    assert report["timeline"] == {"start": T, "step": 20,
                                  "states": ["startup"] * 5 + ["working"] * 15 + ["idle"] * 12}
    assert report["gpus"][0]["util_timeline"] == [0] * 5 + [96] * 15 + [0] * 12
    assert "▁" * 5 + "█" * 15 + "▁" * 12 in run([SWEAT, "explain", path]).stdout
    plain = run([SWEAT, "explain", path], LC_ALL="C").stdout
    assert plain.isascii() and ">" * 5 + "#" * 15 + "." * 12 in plain


def test_a_job_of_512_gpus_fits_a_screen(hub):
    report = Cluster(hub).run(180, lambda at, node: [
        {"gpu.util": 60 if (node, gpu) == (40, 3) else 95} for gpu in range(8)], nodes=64)
    lines = hub.cli("job", report["id"]).stdout.splitlines()
    assert len(lines) <= 24 and [line.split()[:3] for line in lines[-3:-1]] == [
        ["j1n40:3", "working", "60%"], ["511", "GPUs", "working"]]
    assert hub.cli("job", report["id"], "--all").stdout.count("\nj1n") == 512


def test_an_array_names_its_outliers(hub):
    utils = [90, 92, 0, 91, 60] + [93] * 35
    hub.feed("n1", T, T + 700, lambda at: [{"gpu.util": util} for util in utils])
    tasks = [job(10 + task, T, [("n1", task)], array_id=10, array_task=task) for task in range(40)]
    hub.poll(T + 1, *tasks)
    hub.poll(T + 701, *(ended(task, T + 700, "FAILED" if task["array_task"] == 7 else "COMPLETED")
                        for task in tasks))
    report = hub.report(10, lambda report: report["states"].get("working") == 39 * 700)
    assert {each["job"]: each["reason"] for each in report["outliers"]} == {
        "10_2": "idle, where most are working", "10_4": "utilisation 60% against the usual 93%",
        "10_7": "ended as FAILED"}
    text = hub.cli("job", "10").stdout
    assert "10_2: idle" in text and "10_9" not in text


def test_two_runs_side_by_side(hub):
    cluster = Cluster(hub)
    cluster.run(1200, lambda at, node: [{"gpu.util": 90}])
    cluster.run(400, lambda at, node: [{"gpu.util": (45, 0, 95)}], nodes=4)
    text = hub.cli("job", "1", "--compare", "2").stdout
    rows = [line.split() for line in text.splitlines()]
    assert ["Verdict", "working", "starved"] in rows and ["Nodes", "1", "4"] in rows
    assert "0.33 times as long, and 1.33 times the GPU-hours" in text
    both = json.loads(hub.cli("job", "1", "--compare", "2", "--json").stdout)
    assert ([each["id"] for each in both["runs"]], both["elapsed_ratio"]) == (["1", "2"], 0.333)
    assert "99" in hub.cli("job", "1", "--compare", "99", status=1).stderr
