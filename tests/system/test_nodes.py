"""The present state of nodes and their GPUs. The frames and the scheduler are simulated."""
import time

import pytest

from harness.frames import job
from harness.process import wait_for


def gpu_states(hub, node, who="admin"):
    return [gpu["state"] for gpu in hub.get(f"nodes/{node}", who)["gpus"]]


@pytest.fixture
def cluster(hub):
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 900, now, lambda at: [
        {"gpu.util": 90, "owners": [1]}, {"gpu.util": 0}, {"gpu.util": 0}, {"gpu.lost": 1}],
        lambda at: {"cpu.util": 12.5})
    hub.feed("n10", now - 900, now - 600, lambda at: [{"gpu.util": 50}])
    hub.poll(time.time(), job(1, now - 900, [("n1", 0)]),
             job(2, now - 900, [("n1", 1)], user="bob", uid=1002, account="nlp"),
             job(3, now - 900, [("n2", 0)]),
             nodes=[{"name": "n1", "gpu_count": 5, "state": "MIXED"},
                    {"name": "n2", "state": "MIXED,DRAIN", "reason": "fan", "partitions": "a,b"},
                    {"name": "n10", "gpus_allocated": "1"}])
    wait_for(lambda: gpu_states(hub, "n1")[:2] == ["working", "idle"])
    return hub


def test_every_gpu_is_in_one_state(cluster):
    # The driver has lost the fourth, and never had the fifth.
    assert gpu_states(cluster, "n1") == ["working", "idle", "free", "down", "down"]
    assert gpu_states(cluster, "n2") == ["unknown", "down"]
    # Slurm says that one is allocated, and shows no job for it.
    assert gpu_states(cluster, "n10") == ["free", "unknown"]
    assert cluster.get("status")["gpus"] == {
        "working": 1, "idle": 1, "free": 2, "down": 3, "unknown": 2}


def test_a_silent_agents_last_readings_are_not_shown_as_new(cluster):
    node = cluster.get("nodes/n10")
    assert (node["agent"]["status"], node["util_mean"]) == ("silent", None)
    assert node["gpus"][0]["uuid"] and node["gpus"][0]["metrics"] == {}
    assert "silent for 10m" in cluster.cli("nodes").stdout


def test_the_list_is_in_natural_order_and_paged(cluster):
    first = cluster.get("nodes", limit=2)
    rest = cluster.get("nodes", cursor=first["next"])
    assert [node["name"] for node in first["items"] + rest["items"]] == ["n1", "n2", "n10"]
    assert [node["name"] for node in cluster.get("nodes", partition="b")["items"]] == ["n2"]
    assert "there is no node n3" in cluster.cli("node", "n3", status=1).stderr


def names(hub, who="admin", **parameters):
    return " ".join(node["name"] for node in hub.get("nodes", who, **parameters)["items"])


def test_the_list_is_searched_sifted_and_sorted_by_the_hub(cluster):
    now = int(time.time()) // 10 * 10
    cluster.feed("cpu", now - 10, now, lambda at: [], lambda at: {"cpu.util": 50})
    for parameters, expected in [
            (dict(search="MIXED Fan"), "n2"), (dict(search="h100 n1"), "n1 n10"),
            (dict(node="n[2-10],gone"), "n2 n10"), (dict(only="down"), "n2"),
            (dict(only="silent"), "n2 n10"), (dict(only="free"), "n1 n10"),
            (dict(only="gpus", brief="true"), "n1 n2 n10"), (dict(reverse="true"), "n10 n2 n1 cpu"),
            (dict(sort="trouble"), "n1 n2 cpu n10"), (dict(sort="cpu"), "cpu n1 n2 n10"),
            (dict(sort="cpu", reverse="true"), "n1 cpu n10 n2")]:
        assert names(cluster, **parameters) == expected, parameters
    first = cluster.get("nodes", sort="trouble", troubles="true", limit=3)
    assert names(cluster, sort="trouble", cursor=first["next"]) == "n10" and first["total"] == 4
    assert first["counts"] == dict(all=4, trouble=4, down=1, silent=2, free=2, gpus=3)
    assert [[trouble["text"] for trouble in node["troubles"]] for node in first["items"]] == [
        ["GPU lost", "1 idle"], ["takes no jobs", "no agent"], ["not in Slurm"]]
    assert "sort" in cluster.get("nodes", status=400, sort="age")["error"]["message"]


def test_neither_order_nor_troubles_tell_a_user_of_other_peoples_gpus(hub):
    now = int(time.time()) // 10 * 10
    hub.poll(now, job(1, now - 60, [("n1", 0)]), job(2, now - 60, [("n2", 0)]),
             nodes=[dict(name=name, gpu_count=1) for name in ("n1", "n2")])
    for name, errors in ("n1", 0), ("n2", 2):
        hub.feed(name, now - 10, now,
                 lambda at: [{"gpu.util": 50 + errors, "gpu.ecc_uncorrected": errors}])
    for who, order, troubled in ("alice", "n2 n1", "n2"), ("bob", "n1 n2", ""):
        assert names(hub, who, sort="util") == names(hub, who, sort="trouble") == order
        assert names(hub, who, only="trouble") == troubled
    assert [hub.get(f"nodes/{name}", who)["gpus"][0]["health"]["status"] for name, who in (
        ("n1", "alice"), ("n2", "alice"), ("n2", "bob"))] == ["ok", "failed", None]


def test_the_terminal_and_csv_show_who_holds_what(cluster):
    assert ["n1:0", "0", "working", "1", "alice", "90%"] in [
        line.split()[:6] for line in cluster.cli("node", "n1").stdout.splitlines()]
    assert "n1:1,GPU-n1-1,Simulated GPU,1,1,idle,2,0," in cluster.cli("node", "n1", "--csv").stdout
    assert "MIXED,DRAIN (fan)" in cluster.cli("node", "n2").stdout


def test_a_user_sees_only_that_other_peoples_gpus_are_held(cluster):
    node = cluster.get("nodes/n1", "bob")
    theirs, own = node["gpus"][:2]
    assert (theirs["state"], theirs["allocated"]) == (None, True)
    assert (theirs["jobs"], theirs["metrics"], theirs["processes"]) == ([], {}, [])
    assert (own["state"], own["metrics"]) == ("idle", {"gpu.util": 0})
    assert node["util_mean"] is None and node["states"]["held"] == 1
    assert cluster.get("nodes/n1", "carol")["metrics"] == {}
    assert "alice" not in str(cluster.get("nodes", "bob"))


def test_a_failing_card_is_pointed_out(hub):
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 10, now, lambda at: [
        {"gpu.ecc_uncorrected": 0, "gpu.throttle_thermal": 0},
        {"gpu.ecc_uncorrected": 2, "gpu.throttle_thermal": 40},
        {"split": 1, "slurm_index": -2, "gpu.throttle_thermal": 100}])
    assert [line.split(None, 1)[1].split(";")[0]
            for line in hub.cli("node", "n1").stdout.splitlines() if "Check" in line] == [
        "n1:1 has uncorrected ECC errors, thermal slowdown", "n1:2 has thermal slowdown"]


def test_an_agent_under_a_name_that_slurm_lacks_is_pointed_out(cluster):
    now = int(time.time()) // 10 * 10
    cluster.feed("n1.example.org", now - 10, now, lambda at: [])
    assert cluster.cli("nodes").stdout.count("not in Slurm") == 1
    assert "--node" in cluster.cli("node", "n1.example.org").stdout


def test_a_user_is_not_shown_a_gpu_that_may_have_changed_hands(hub):
    now = int(time.time()) // 10 * 10
    hub.poll(now - 3600, job(1, now - 4000, [("n1", 0)]))
    hub.feed("n1", now - 10, now, lambda at: [{"gpu.util": 99}])
    assert [hub.get("nodes/n1", who)["gpus"][0]["metrics"] for who in ("admin", "alice")] == [
        {"gpu.util": 99}, {}]


def test_with_no_scheduler_a_gpu_is_not_called_free(hub):
    now = int(time.time()) // 10 * 10
    hub.feed("desk", now - 10, now, lambda at: [{"gpu.util": 99, "owners": [0]}])
    assert gpu_states(hub, "desk") == ["unknown"]
    result = hub.cli("node", "desk")
    assert "99%" in result.stdout and "no data from Slurm" in result.stderr
