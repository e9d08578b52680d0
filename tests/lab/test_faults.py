"""Faults that users of other monitors have met, against real Slurm, with short thresholds."""
import csv
import io
import json

import pytest

from harness.lab import shows
from harness.process import wait_for

ODD_NAME = b'=a|b "c"\n\x1b[31mred\xff'.decode(errors="surrogateescape")


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up()
    new_lab.configure(slurm={"interval": "2s"}, agent={"interval": "2s"},
                      diagnosis={"idle_after": "20s", "startup_max": "20s",
                                 "sustained_work": "10s"})
    new_lab.start_hub()
    new_lab.start_agents()
    return new_lab


@pytest.fixture(scope="module")
def jobs(lab):
    """Started together, so that their waits overlap."""
    first, second, third = lab.nodes
    one = "--gres=gpu:1"
    return {
        "plain": lab.sbatch("-w", first, one, script="$JOB 900 util=81"),
        "odd order": lab.sbatch("-w", third, one, script="$JOB 900 util=62"),
        "no process": lab.sbatch("-w", first, one, "-J", ODD_NAME, script="$JOB 900"),
        "suspended": lab.sbatch("-w", second, one, script="$JOB 900 util=70"),
        "requeued": lab.sbatch("-w", second, one,
                               script="$JOB 900 util=$((SLURM_RESTART_COUNT ? 60 : 90))"),
        "het": lab.run("sbatch", "--parsable", "-D", "/tmp", "-o", "/dev/null", one, ":", one,
                       "--wrap", "sleep 900", user="alice").stdout.strip(),
    }


def is_working(report):
    return report["verdict"] == "working"


def test_slurms_index_is_not_nvmls(lab, jobs):
    report = lab.report(jobs["plain"], is_working)
    gpu, = report["gpus"]
    assert (gpu["slurm_index"], gpu["index"]) == (0, 2) and shows(report, 81)
    assert {gpu["uuid"]} == lab.devices_of(jobs["plain"]) == {f"GPU-{lab.nodes[0]}-minor0"}


def test_slurms_index_is_not_the_minor_number(lab, jobs):
    report = lab.report(jobs["odd order"], is_working)
    gpu, = report["gpus"]
    assert (gpu["slurm_index"], gpu["index"]) == (0, 3) and shows(report, 62)
    assert {gpu["uuid"]} == lab.devices_of(jobs["odd order"]) == {f"GPU-{lab.nodes[2]}-minor2"}


def test_a_gpu_with_no_process_is_idle(lab, jobs):
    report = lab.report(jobs["no process"], lambda report: report["verdict"] == "idle")
    assert {report["gpus"][0]["uuid"]} == lab.devices_of(jobs["no process"])
    assert report["util_mean"] == 0
    assert "no process" in report["evidence"]


def test_any_name_stays_text(lab, jobs):
    name = '=a|b "c"\n\x1b[31mred\ufffd'
    assert lab.report(jobs["no process"], lambda report: True)["name"] == name
    for words in (["jobs"], ["job", jobs["no process"]]):
        assert '=a|b "c"\\n\\u001b[31mred\ufffd' in lab.sweat(*words).stdout
    rows = csv.DictReader(io.StringIO(lab.sweat("jobs", "--csv").stdout))
    assert '\'=a|b "c"\n\\u001b[31mred\ufffd' in [row["name"] for row in rows]


def test_components_of_a_heterogeneous_job(lab, jobs):
    whole = lab.report(jobs["het"], lambda report: len(report["gpus"]) == 2)
    parts = [lab.json("job", f"{jobs['het']}+{offset}") for offset in (0, 1)]
    assert [gpu["uuid"] for gpu in whole["gpus"]] == [part["gpus"][0]["uuid"] for part in parts]
    assert whole["gpus"][0]["uuid"] != whole["gpus"][1]["uuid"]


def test_a_requeue_is_a_new_run_and_a_suspension_is_not_idle(lab, jobs):
    paused, requeued = jobs["suspended"], jobs["requeued"]
    first = lab.report(requeued, is_working)
    gpu, = lab.report(paused, is_working)["gpus"]
    lab.run("scontrol", "requeue", requeued)
    lab.run("scontrol", "suspend", paused)
    # The frozen process keeps its context, and does nothing.
    load = lab.drivers[gpu["node"]].folder / f"load{gpu['uuid'][-1]}"
    load.write_text(load.read_text().replace("util=70", "util=0"))

    report = lab.report(paused, lambda report: report["states"].get("suspended", 0) >= 40)
    assert (report["state"], report["state_now"]) == ("SUSPENDED", "suspended")
    assert "idle" not in report["states"] and shows(report, 70)
    seat, = [seat for seat in lab.json("node", gpu["node"])["gpus"] if seat["uuid"] == gpu["uuid"]]
    assert (seat["state"], seat["jobs"][0]["id"]) == ("suspended", paused)

    second = lab.report(requeued, lambda new: new["run"] != first["run"] and is_working(new))
    old = lab.json("job", first["run"])
    assert (old["state"], old["start"]) == ("REQUEUED", first["start"]) and shows(old, 90)
    assert second["state"] == "RUNNING" and shows(second, 60)
    assert [other["run"] for other in second["other_runs"]] == [first["run"]]


def test_no_job_ends_while_the_controller_is_down(lab, jobs):
    before = [(row["run"], row["state"]) for row in lab.json("jobs")]
    lab.control("stop", "slurmctld")
    try:
        # 22.05 exits with 0 and an empty list; later releases fail.
        queue = lab.run("squeue", "--json", status=None)
        assert queue.returncode or json.loads(queue.stdout)["jobs"] == []
        lab.hub.wait_for_log("Slurm: .*(reports an error|exited with status)")
        assert [(row["run"], row["state"]) for row in lab.json("jobs")] == before
        for words in (["jobs"], ["job", jobs["plain"]], ["nodes"]):
            assert "the scheduler data is " in lab.sweat(*words).stderr
        report = lab.json("job", jobs["plain"])
        assert report["scheduler"]["stale"] and report["scheduler"]["age"] >= 9
        assert (report["verdict"], report["state_now"]) == ("working", "unknown")
    finally:
        lab.control("start", "slurmctld")
    wait_for(lambda: not lab.json("status")["scheduler"]["stale"], what="a good poll")
    assert [(row["run"], row["state"]) for row in lab.json("jobs")] == before
