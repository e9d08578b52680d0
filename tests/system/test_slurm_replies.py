"""The poller against stand-ins for Slurm's commands that print recorded or written replies."""
import json

import pytest

from harness.process import wait_for

COMMAND = """#!/bin/sh
case "${0##*/} $*" in
squeue*) reply=jobs ;;
*withcoord*) reply=coordinators ;;
sacctmgr*) exit 0 ;;
sacct*) [ -z "$SLURM_TIME_FORMAT" ] || exit 1; reply=history ;; # as 22.05 does with "%s"
*partition) reply=flags ;;
*partitions) reply=partitions ;;
*) reply=nodes ;;
esac
exec /bin/cat "${0%/*}/$reply.json"
"""


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("squeue", "scontrol", "sacct", "sacctmgr"):
            (folder / name).write_text(COMMAND)
            (folder / name).chmod(0o755)
        for name, key in (("jobs", "jobs"), ("history", "jobs"), ("nodes", "nodes"),
                          ("partitions", "partitions")):
            self.reply(name, json.dumps({key: [], "errors": []}))
        self.reply("coordinators", "")

    def reply(self, name, text):
        (self.folder / "draft").write_text(text)
        (self.folder / "draft").replace(self.folder / f"{name}.json")

    def start(self, hub):
        hub.start(env={"PATH": self.folder}, slurm={"interval": "1s", "timeout": "2s"})
        wait_for(lambda: hub.get("status")["scheduler"]["time"], what="a poll")
        return hub


@pytest.fixture
def slurm(tmp_path):
    return Slurm(tmp_path / "slurm")


def number(value):
    return {"set": True, "infinite": False, "number": value}


NEW_JOB = {
    "cluster": "new", "job_id": 12, "name": 'a"]}', "user_id": 0, "user_name": "",
    "job_state": ["RUNNING", "CONFIGURING"], "nodes": "g[08-09]", "node_count": number(2),
    "submit_time": number(1700000000), "start_time": number(1700000100),
    "end_time": number(1800000000), "time_limit": {"set": False, "infinite": True, "number": 0},
    "array_job_id": number(10), "array_task_id": number(0), "memory": 18446744073709551614,
    "gres_detail": ["gpu:a100:2(IDX:0,3)", "shard:2(0/8,2/8)"],
    "step_id": {"sluid": "sEKNKTV3WPV500"},
}


def all_jobs(hub):
    return hub.get("jobs", since=1, expand="true")["items"]


def test_a_reply_in_the_newest_form(slurm, new_hub):
    slurm.reply("jobs", json.dumps({"meta": {"jobs": [1]}, "jobs": [NEW_JOB]}, indent=2))
    report = slurm.start(new_hub).get("jobs/10_0")
    assert [report[key] for key in ("run", "name", "user", "state", "end", "time_limit")] == [
        "new:12:1700000000", 'a"]}', "root", "RUNNING", None, None]
    assert [(gpu["node"], gpu["slurm_index"], gpu["share"]) for gpu in report["gpus"]] == [
        ("g08", 0, 1), ("g08", 3, 1), ("g09", 1, 0.25)]


@pytest.mark.parametrize("reply, cause", [
    ('{"jobs": [], "errors": [{"error": "Unable to contact slurm controller"}]}', "Unable to"),
    ('{"jobs": [' + json.dumps(NEW_JOB)[:90], "cut short"),
    ("", "cut short"),
    ('{"warnings": []}', "no list of jobs"),
    ('{"jobs": [{"name": "no id"}]}', "its id"),
    (None, "did not finish within 2s"),
], ids=lambda value: str(value)[:12])
def test_a_failed_poll_changes_nothing_and_says_so(slurm, new_hub, reply, cause):
    slurm.reply("jobs", json.dumps({"jobs": [NEW_JOB]}))
    hub = slurm.start(new_hub)
    if reply is None:
        (slurm.folder / "hang").write_text("#!/bin/sh\n/bin/sleep 60\n")
        (slurm.folder / "hang").chmod(0o755)
        (slurm.folder / "hang").replace(slurm.folder / "squeue")
    else:
        slurm.reply("jobs", reply)
    hub.wait_for_log(cause)
    result = hub.cli("jobs")
    assert "running" in result.stdout
    assert "the scheduler data is" in result.stderr and cause in result.stderr


def test_accounting_that_finds_nothing_has_not_failed(slurm, new_hub):
    slurm.reply("history", '{"errors": [{"error_number": 9003, "error": "Nothing found"}]}')
    hub = slurm.start(new_hub)
    wait_for(lambda: hub.sql("SELECT count(*) FROM meta WHERE key = 'history_ms'"))
    assert hub.get("status")["scheduler"]["accounting_error"] is None


def test_a_hidden_partition_stays_so_while_its_flags_cannot_be_read(slurm, new_hub):
    slurm.reply("nodes", json.dumps({"nodes": [{"name": "n", "partitions": ["open", "secret"]}]}))
    slurm.reply("partitions", json.dumps({"partitions": [
        {"name": name, "maximums": {"time": len(name)}} for name in ("open", "secret")]}))
    slurm.reply("flags", "PartitionName=open Hidden=NO\nPartitionName=secret Hidden=YES\n")
    hub = slurm.start(new_hub)
    assert "which partitions" not in str(hub.get("cluster")["notes"])
    (slurm.folder / "flags.json").unlink()
    wait_for(lambda: "which partitions" in str(hub.get("cluster")["notes"]), what="a note")
    assert [band["partitions"] for band in hub.get("cluster")["bands"]] == [["open"]]


def test_a_requeue_is_read_from_newer_accounting_and_a_bad_record_is_skipped(slurm, new_hub):
    record = {"job_id": 7, "nodes": "n1", "state": {"current": ["PENDING", "REQUEUED"]},
              "time": {"submission": 1700000000, "start": 1700000001, "end": 1700000009}}
    slurm.reply("history", json.dumps({"jobs": [{**record, "job_id": 0}, record]}))
    hub = slurm.start(new_hub)
    row, = wait_for(lambda: all_jobs(hub), what="the accounting")
    assert (row["id"], row["state"], row["elapsed"]) == ("7", "REQUEUED", 8)
    assert "skipping a record" in hub.log


def test_with_no_slurm_the_hub_says_so(new_hub):
    hub = new_hub.start(env={"PATH": "/nowhere"}, slurm={})
    hub.wait_for_log("not installed")
    assert "no data from Slurm: not installed" in hub.cli("jobs").stderr


RELEASES = ["24.05_v0.0.41", "24.11_v0.0.42", "25.11_v0.0.44"]


def recorded(corpus, release, pattern):
    return sorted((corpus / "slurm" / "rackslab_Slurm-web" / release).glob(pattern))


@pytest.mark.parametrize("release, wide, wide_gpus, nodes", [
    (RELEASES[0], 11, [("gpu1", 0), ("gpu1", 1), ("gpu1", 2), ("gpu1", 3), ("gpu2", 0)], 8),
    (RELEASES[1], 6371, [("ia1", index) for index in range(6)] + [("ia2", 0)], 12),
    (RELEASES[2], 5679, [("gpu1", 0), ("gpu1", 1), ("gpu1", 2), ("gpu1", 3), ("gpu2", 0)], 8),
])
def test_recorded_queues_nodes_and_partitions(corpus, slurm, new_hub, release, wide, wide_gpus,
                                              nodes):
    jobs = [job for path in recorded(corpus, release, "slurm-job*.json")
            for job in json.loads(path.read_text())["jobs"]]
    texts = {name: recorded(corpus, release, f"slurm-{name}.json")[0].read_text()
             for name in ("nodes", "partitions")}
    slurm.reply("jobs", json.dumps({"jobs": jobs}))
    for name, text in texts.items():
        slurm.reply(name, text)
    hub = slurm.start(new_hub)

    assert {(row["raw_id"], row["user"], row["state"], row["submit"]) for row in all_jobs(hub)} == {
        (job["job_id"], job["user_name"], job["job_state"][0], job["submit_time"]["number"])
        for job in jobs}
    gpus = [(gpu["node"], gpu["slurm_index"]) for gpu in hub.get(f"jobs/{wide}")["gpus"]]
    assert gpus[:len(wide_gpus)] == wide_gpus and len(gpus) == nodes
    pending = json.loads(recorded(corpus, release, "*-pending.json")[0].read_text())["jobs"][0]
    report = hub.get(f"jobs/{pending['job_id']}")
    assert report["gpu_count"] > 0 and (report["start"], report["verdict"]) == (None, None)

    assert {node["name"]: (node["state"], node["cpu_count"], node["gpu_count"])
            for node in hub.get("nodes")["items"]} == {
        node["name"]: (",".join(node["state"]), node["cpus"],
                       sum(int(part.split(":")[-1]) for part in node["gres"].split(",") if part))
        for node in json.loads(texts["nodes"])["nodes"]}
    assert {(row["name"], row["nodes"], row["time_limit"] or 0)
            for row in hub.get("partitions")["items"]} == {
        (row["name"], row["nodes"]["configured"], row["maximums"]["time"]["number"] * 60)
        for row in json.loads(texts["partitions"])["partitions"]}


@pytest.mark.parametrize("path, expected", [
    ("mila-iqia_SARC/slurm_21_8_8.json", ("55978384", "REQUEUED", 1673275023, 1, None)),
    ("mila-iqia_SARC/slurm_22_5_9.json", ("20247445_100", "FAILED", 1693740641, 16, None)),
    ("rackslab_Slurm-web/25.11_v0.0.44/slurmdb-job-gpus-completed.json",
     ("5141", "COMPLETED", 1762784359, 0, 0)),
])
def test_recorded_accounting(corpus, slurm, new_hub, path, expected):
    slurm.reply("history", (corpus / "slurm" / path).read_text())
    hub = slurm.start(new_hub)
    row, = wait_for(lambda: all_jobs(hub), what="the accounting")
    assert tuple(row[key] for key in ("id", "state", "start", "gpu_count", "exit_code")) == expected


def test_all_other_recorded_accounting_is_decoded(corpus, slurm, new_hub):
    paths = [*corpus.glob("slurm/mila*/slurm_23*.json"), *corpus.glob("slurm/*/24*/slurmdb*.json")]
    jobs = [job for path in paths for job in json.loads(path.read_text())["jobs"]]
    over = {job["job_id"] for job in jobs if "RUNNING" not in job["state"]["current"]}
    assert len(paths) == 4 and len(over) == 2
    slurm.reply("history", json.dumps({"jobs": jobs}))
    hub = slurm.start(new_hub)
    assert {row["raw_id"] for row in wait_for(lambda: all_jobs(hub))} == over


@pytest.mark.parametrize("failing", ["history", "coordinators"])
def test_a_coordinator_s_rights_do_not_outlast_slurm_s_word(slurm, new_hub, failing):
    slurm.reply("jobs", json.dumps({"jobs": [{**NEW_JOB, "account": "vision"}]}))
    slurm.reply("coordinators", "carol|vision\n")
    hub = slurm.start(new_hub)
    wait_for(lambda: hub.get("jobs", "carol")["items"], what="her rights")
    hub.stop()
    slurm.reply("coordinators", "")
    (slurm.folder / f"{failing}.json").unlink()
    slurm.start(hub)
    wait_for(lambda: not hub.get("jobs", "carol")["items"], what="their end")
    assert hub.get("jobs")["items"]
    assert f"{failing}.json" in hub.get("status")["scheduler"]["accounting_error"]
