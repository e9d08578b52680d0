"""`sweat` alone. The frames are simulated, and Slurm's commands are stand-ins."""
import getpass
import json
import os
import socket
import time

import pytest
import yaml

from harness.frames import ended, job
from harness.process import BUILD, ROOT, lines_on_terminal, run, wait_for

SWEAT = BUILD / "sweat"

COMMAND = """#!/bin/sh
echo "${0##*/} $*" >>"${0%/*}/calls"
case "${0##*/} $*" in
squeue*) /bin/cat "${0%/*}/jobs" ;;
*nodes) echo '{"nodes": [{"name": "n1", "state": ["MIXED"], "partitions": ["gpu"], "cpus": 8,
    "alloc_cpus": 1, "real_memory": 64000, "gres": "gpu:a100:4",
    "gres_used": "gpu:a100:1(IDX:0)"}]}' ;;
*partitions) echo '{"partitions": [{"name": "gpu", "partition": {"state": ["UP"]},
    "nodes": {"configured": "n1"}, "maximums": {"time": 60}}]}' ;;
*config) echo "PrivateData = none" ;;
esac
"""


@pytest.fixture
def no_hub():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {"SWEAT_HUB": f"http://127.0.0.1:{closed.getsockname()[1]}", "SWEAT_TOKEN": "x"}


def waiting(number, submit, **fields):
    return job(number, 0, submit=submit, state="PENDING", reason="Priority", gpu_count=1, **fields)


def ids(answer):
    return [item["id"] for item in answer["jobs"]]


def test_my_jobs_through_a_hub(hub):
    now = int(time.time()) // 10 * 10
    start = now - 900
    hub.feed("n1", start, now, lambda at: [{"gpu.util": 95}, {"gpu.util": 0}])
    hub.poll(now, job(1, start, [("n1", 0)]), job(2, start, [("n1", 1)]), waiting(3, start),
             job(4, start, user="bob", uid=1002), waiting(5, now, array_id=5, array_waiting="0-9"),
             history=[ended(job(10 + i, start, nodes="n1"), start + 10 + i) for i in range(5)],
             coordinators={"alice": "vision"})
    hub.report(1, lambda report: report["verdict"] == "working")
    hub.report(2, lambda report: report["verdict"] == "idle")
    answer = json.loads(hub.cli("--json", who="alice").stdout)
    assert ids(answer) == ["2", "1", "3", "5", "14", "13", "12"]
    assert (answer["counts"], answer["jobs_left_out"]) == ({"RUNNING": 2, "PENDING": 11}, 0)
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert answer.keys() == schemas["Overview"]["properties"].keys()
    lines = hub.cli(who="alice").stdout.splitlines()
    assert lines[0] == "Jobs of alice: 2 running, 11 pending."
    assert "idle" in lines[2] and "working" in lines[3] and "Priority" in lines[4]
    assert lines[-2].startswith("From the hub, as of ")
    assert ids(hub.get("overview", who="bob")) == ["4"]
    assert "none running or pending" in hub.cli("overview", who="carol").stdout
    assert {"1", "4"} <= set(ids(hub.get("overview")))


def slurm_with(folder, jobs):
    for name in ("squeue", "scontrol"):
        (folder / name).write_text(COMMAND)
        (folder / name).chmod(0o755)
    (folder / "jobs").write_text(json.dumps({"jobs": [
        {"job_id": 1000000 + at, "name": "\x1b[2J" + "long" * 20, "user_name": getpass.getuser(),
         "user_id": os.getuid(), "submit_time": 1700000000, "start_time": 1700000000,
         "nodes": "n1", "partition": "gpu", **fields} for at, fields in enumerate(jobs)]}))
    return folder


def test_without_a_hub_slurm_is_asked_once(tmp_path, no_hub):
    slurm_with(tmp_path, [{"job_state": ["RUNNING"], "gres_detail": ["gpu:a100:1(IDX:0)"]},
                          {"job_state": ["PENDING"], "user_name": "bob", "user_id": 61002}])
    answer = json.loads(run([SWEAT, "--json"], PATH=tmp_path, **no_hub).stdout)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(calls) == len(set(calls)) >= 3
    assert [(item["id"], item["verdict"], item["lost_seconds"]) for item in answer["jobs"]] == [
        ("1000000", None, None)]
    assert [(item["type"], item["available"], item["total"]) for item in answer["free"]] == [
        ("a100", 3, 4)]
    text = run([SWEAT], PATH=tmp_path, **no_hub).stdout
    assert "Verdicts need a hub" in text and "VERDICT" not in text and "From Slurm" in text


def test_it_fits_a_screen(tmp_path, new_hub):
    slurm_with(tmp_path, [
        {"job_state": ["RUNNING"], "gres_detail": ["gpu:a100:1(IDX:0)"]},
        {"job_state": ["PENDING"], "state_reason": "QOSMaxGRESPerUser"},
        {"job_state": ["FAILED"], "end_time": int(time.time())}] * 40)
    script = tmp_path / "scontrol"
    script.write_text(COMMAND.replace('"gpu:a100:4"', '"gpu:a100:4,%s"' % ",".join(
        f"gpu:type{i}:1" for i in range(9))))
    hub = new_hub.start(env={"PATH": tmp_path}, slurm={"poll": "on"})
    wait_for(lambda: hub.request("GET", "/api/v1/overview")[1].get("free"))
    for words in ([], ["--direct"]):
        lines = lines_on_terminal([SWEAT, *words], 80, PATH=tmp_path, SWEAT_HUB=hub.url, NO_COLOR=1,
                                  SWEAT_TOKEN=hub.token(getpass.getuser()))
        text = "\n".join(lines)
        assert len(lines) < 24 and max(map(len, lines)) <= 80 and "\x1b" not in text, text
        for part in ("40 running, 40 pending", "failed", "73 more in", "a100", "6 more types"):
            assert part in text


def test_with_neither_it_names_what_works(tmp_path, no_hub):
    result = run([SWEAT], 1, PATH=tmp_path, **no_hub)
    assert "cannot reach" in result.stderr and "sweat stat" in result.stderr and not result.stdout
