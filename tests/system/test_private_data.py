"""What Slurm's PrivateData keeps from a user of the hub."""
import time

import pytest

from harness.frames import ended, job
from harness.hub import Hub
from harness.layout import push_layout
from harness.process import BUILD, wait_for
from harness.screen import Screen

NODES = [dict(name="n0", state="ALLOCATED", cpus_allocated=32, gpus_allocated="0")]
ROUTES = ("nodes", "nodes/n0", "partitions", "cluster")
START = int(time.time()) - 2400
QUEUE = [job(1, START, [("n0", 0, 0.5)], user="bob"), job(2, START, [("n0", 0, 0.5)], user="bob"),
         job(3, 0, submit=START, state="PENDING", reason="Resources", gpu_count=1),
         ended(job(4, START), START + 5), ended(job(5, START, user="bob"), START + 5)]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub")).start(slurm={"poll": "off", "interval": "5m"})
    for at in range(START, START + 2400, 240):
        push_layout(hub, at, NODES, queue=QUEUE, private=None)
    yield hub
    hub.stop()


def refused(hub, who="alice"):
    found = {route: hub.request("GET", f"/api/v1/{route}", who=who)[0] for route in ROUTES}
    return {route: status for route, status in found.items() if status != 200}


@pytest.mark.parametrize("private, routes, findings", [
    ("none", (), {"backlog", "stranded_gpus"}),
    ("nodes", ("nodes", "nodes/n0", "cluster"), set()),
    ("partitions", ("partitions", "cluster"), {"stranded_gpus"}),
    ("usage,jobs", (), {"stranded_gpus"})])
def test_each_kind(busy, private, routes, findings):
    push_layout(busy, time.time(), NODES, queue=QUEUE, private=private)
    assert refused(busy) == dict.fromkeys(routes, 403) and not refused(busy, "admin")
    assert {item["kind"] for item in busy.get("findings", "alice")["items"]} == findings
    assert len(busy.get("findings")["items"]) == 2
    status = busy.get("status", "alice")
    assert (status["jobs"], status["jobs_ended"]) == (
        ({"PENDING": 1}, {"COMPLETED": 1}) if "jobs" in private
        else ({"RUNNING": 2, "PENDING": 1}, {"COMPLETED": 2}))
    assert ("Your jobs" in busy.cli("status", who="alice").stdout) == ("jobs" in private)
    assert [bool(status[key]) for key in ("agents", "gpus", "allocation")] == [
        private != "nodes"] * 3
    if private == "nodes":
        assert "PrivateData keeps" in busy.cli("node", "none", who="alice", status=1).stderr
        return
    node, = busy.get("nodes", "alice")["items"]
    assert node["partitions"] == ([] if private == "partitions" else ["gpu"])
    assert node["gpus"][0]["hidden_jobs"] == (1 if "jobs" in private else 2)
    busy.get("nodes", "alice", 403 if private == "partitions" else 200, partition="gpu")


def test_top_says_why_it_has_no_nodes(busy):
    push_layout(busy, time.time(), NODES, queue=QUEUE, private="jobs,nodes")
    screen = Screen([BUILD / "sweat", "top", "--hub", busy.url, "-i1"],
                    SWEAT_TOKEN=busy.token("alice"))
    try:
        screen.shows(r"^Mine +0 running, 1 pending")
        screen.press("Right").shows("keep them private", r"^Mine")
    finally:
        screen.close()


def test_pushed_snapshots_hide_nothing_until_they_tell_and_a_restart_remembers(hub):
    push_layout(hub, time.time(), NODES, private=None)
    assert not refused(hub)
    push_layout(hub, time.time(), NODES, private="partitions")
    assert refused(hub.restart()) == {"partitions": 403, "cluster": 403}


COMMAND = """#!/bin/sh
case "${0##*/} $*" in
*config) exec /bin/cat "${0%/*}/config" ;;
*nodes) echo '{"nodes": [{"name": "n0"}]}' ;;
*) echo '{"jobs": [], "partitions": []}' ;;
esac
"""


def test_a_hub_that_polls_is_closed_until_it_has_heard(new_hub, tmp_path):
    slurm = tmp_path / "slurm"
    slurm.mkdir()
    for name in ("squeue", "scontrol"):
        (slurm / name).write_text(COMMAND)
        (slurm / name).chmod(0o755)
    settings = dict(env={"PATH": slurm}, slurm={"interval": "1s"})
    hub = new_hub.start(**settings)
    wait_for(lambda: hub.get("status")["scheduler"]["time"], what="a poll")
    assert refused(hub) == dict.fromkeys(ROUTES, 503) and not refused(hub, "admin")
    assert "has not heard" in hub.get("nodes", "alice", 503)["error"]["message"]

    (slurm / "config").write_text("PrivateData = none\n")
    assert refused(hub.restart(env={"PATH": tmp_path}, slurm={"poll": "on"})) == dict.fromkeys(
        ROUTES, 503)
    hub.restart(**settings)
    wait_for(lambda: not refused(hub), what="the setting")
    (slurm / "config").unlink()
    assert not refused(hub.restart(**settings))
