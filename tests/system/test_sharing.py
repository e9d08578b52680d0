"""MIG slices, shared cards and missing ones, at the hub. Frames and scheduler are simulated."""
import time

import pytest

from harness import frames
from harness.frames import ended, job
from harness.hub import hours_ago
from harness.process import wait_for

MIB = 1 << 20


def a_slice(number, slurm_index, fraction, used=13, **metrics):
    return {"slice": (1, number, fraction), "slurm_index": slurm_index,
            "uuid": f"MIG-{number}", "gpu.mem_used": used * MIB, **metrics}


@pytest.fixture
def mixed(hub):
    """A whole card, and one in four slices, of which the last two have no counters."""
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 900, now, lambda at: [
        {"gpu.util": 50, "gpu.power": 200, "gpu.mem_used": 100 * MIB, "gpu.nvlink_rx": MIB},
        {"split": 1, "slurm_index": -2, "gpu.power": 400},
        a_slice(0, 1, 3 / 7, 9000, **{"gpu.engine_active": 90, "gpu.processes": 1}),
        a_slice(1, 2, 2 / 7, 500, **{"gpu.engine_active": 0, "gpu.processes": 1}),
        a_slice(2, 3, 1 / 7, 500, **{"gpu.processes": 1}),
        a_slice(3, 4, 1 / 7, **{"gpu.processes": 0})])
    hub.poll(now, *(job(index, now - 900, [("n1", index)]) for index in (1, 2, 3, 4)),
             nodes=[{"name": "n1", "gpu_count": 5}])
    return hub


def test_a_slice_is_judged_by_its_own_activity_and_weighs_its_fraction(mixed):
    gpu, = mixed.states(1, {"working": round(900 * 3 / 7, 3)})["gpus"]
    assert (gpu["name"], gpu["index"], gpu["slice"], gpu["share"], gpu["shared"]) == (
        "n1:1/0", 1, 0, 0.429, False)
    assert (gpu["util_mean"], gpu["power_mean"]) == (90, None)
    assert mixed.states(2, {"idle": round(900 * 2 / 7, 3)})["lost_seconds"] == 257.143


def test_without_counters_only_an_empty_slice_is_idle(mixed):
    occupied = mixed.states(3, {"unknown": 128.571})
    assert "without activity counters" in occupied["notes"][0]
    empty = mixed.states(4, {"idle": 128.571})
    assert empty["evidence"] == "no work for 15m; no process was on the GPU"


def test_a_split_card_is_not_counted_beside_its_slices(mixed):
    mixed.states(4, {"idle": 128.571})
    mixed.restart()
    node = wait_for(lambda: (node := mixed.get("nodes/n1"))["states"].get("idle") == 2 and node)
    assert [(gpu["name"], gpu["state"]) for gpu in node["gpus"]] == [
        ("n1:0", "free"), ("n1:1/0", "working"), ("n1:1/1", "idle"), ("n1:1/2", "unknown"),
        ("n1:1/3", "idle")]
    assert [(card["name"], card["metrics"]) for card in node["split_cards"]] == [
        ("n1:1", {"gpu.power": 400})]
    assert node["gpus"][1]["parent"] == node["split_cards"][0]["uuid"] and not node["events"]
    assert mixed.get("nodes/n1", "bob")["split_cards"][0]["metrics"] == {}
    assert "n1:1 is split into slices; power 400 W" in mixed.cli("node", "n1").stdout


def test_sums_over_a_node_take_each_thing_once(mixed):
    def total(metric):
        return set(mixed.series(metric, by="node")[0].values())
    assert (total("gpu.power"), total("gpu.mem_used")) == ({600}, {10113 * MIB})
    assert total("gpu.engine_active") == {90 * 3 / 5}
    assert mixed.get("nodes/n1")["util_mean"] == pytest.approx((50 + 90 * 3 / 7) / (12 / 7), 1e-3)
    # Not every card has NVLink.
    assert total("gpu.nvlink_rx") == {MIB}
    answer = mixed.get("query", metric="gpu.engine_active", gpu="n1:1/0,1/1")
    assert [item["labels"]["gpu"] for item in answer["items"]] == ["1/0", "1/1"]
    mixed.report(1, lambda report: report["verdict"] == "working")
    assert "only for a whole card" in mixed.cli("query", "gpu.power", "--job", 1).stderr
    assert "gpu.engine_active is theirs" in mixed.cli("query", "gpu.util").stderr
    assert "metrics --traintask" in mixed.cli("query", "TaskSmActivity", status=2).stderr


def test_a_card_in_shards_is_one_gpu_and_is_marked(hub):
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 600, now, lambda at: [{"gpu.util": 80, "gpu.power": 300, "owners": [1, 2]},
                                               {"gpu.util": 0}])
    hub.poll(now, *(job(number, now - 600, [("n1", 0, 0.25)], array_id=1, array_task=number)
                    for number in (1, 2)), nodes=[{"name": "n1"}])
    assert [gpu["shared"] for gpu in hub.states(1, {"working": 300})["gpus"]] == [True, True]
    assert [(gpu["shared"], len(gpu["jobs"])) for gpu in hub.get("nodes/n1")["gpus"]] == [
        (True, 2), (False, 0)]
    assert hub.get("status")["gpus"] == {"working": 1, "free": 1}
    assert set(hub.series("gpu.power", job=1, by="cluster")[0].values()) == {300}
    assert "(shared)" in hub.cli("node", "n1").stdout


def test_tasks_that_had_one_card_in_turn_do_not_add_up_to_two(hub):
    start = hours_ago(3)
    hub.feed("n1", start, start + 1200, lambda at: [{"gpu.power": 200 if at < 600 else 400}],
             lambda at: {"mem.used": 7 * MIB})
    first, second = (job(number, start + 600 * (number - 1), [("n1", 0)], submit=start, array_id=1,
                         array_task=number) for number in (1, 2))
    hub.poll(start + 300, first)
    hub.poll(start + 900, ended(first, start + 600), second)
    hub.poll(start + 1200, ended(second, start + 1200))
    hub.report(1, lambda report: all(gpu["uuid"] for gpu in report["gpus"]))
    assert hub.series("gpu.power", job=1, by="cluster", period=3600) == [{start: 300}]
    assert hub.series("mem.used", job=1, by="cluster", period=3600) == [{start: 7 * MIB}]


@pytest.mark.parametrize("listing, gpus, states, text", [
    (1, [{"slurm_index": 0}], ["free", "down"], "expects 2 GPUs, and NVIDIA's driver has 1"),
    (1, [{"slurm_index": -1}], ["free", "down"], "driver has 1"),
    (1, [{}, {"slurm_index": -2}], ["free", "unknown", "down"], "driver has 1"),
    (1, [{"slurm_index": -2}] * 2, ["unknown"] * 4, None),
    (0, [{}, {"gpu.lost": 1}], ["free", "down"], "driver has 1"),
    (0, [{}], ["free", "unknown"], None),
    (None, [{}], ["free", "unknown"], None)])
def test_a_gpu_that_slurm_expects_is_missing_only_if_the_driver_is_sure(hub, listing, gpus, states,
                                                                        text):
    now = int(time.time())
    hub.poll(now, nodes=[{"name": "n1"}])
    for start in (now - 3, now - 2, now - 1):
        hub.push(frames.frame("n1", start, gpus, length=1, listing=listing,
                              extra=frames.record(5, "nvml", 0, "")))
        if start == now - 2:
            hub.restart()
    assert [gpu["state"] for gpu in hub.get("nodes/n1")["gpus"]] == states
    events = hub.get("events")["items"]
    assert [(event["kind"], text in event["text"], event["last_time"] - event["time"])
            for event in events] == [("gpu_missing", True, 3)] * bool(text)


def test_a_lost_gpu_stays_one_event_when_its_agent_forgets_it(hub):
    now = int(time.time())
    hub.poll(now, nodes=[{"name": "n1"}])
    hub.push(frames.frame("n1", now - 2, [{}, {"gpu.lost": 1}], length=1),
             frames.frame("n1", now - 1, [{}], length=1))
    assert [(event["gpu"], event["last_time"]) for event in hub.get("events")["items"]] == [
        ("n1:1", now)]


def test_no_driver_is_a_fault_only_on_a_node_that_has_had_one(hub):
    now = int(time.time())
    hub.push(*(frames.frame(name, now - 900, [{}, {}]) for name in ("n1", "n2")))
    hub.poll(now, nodes=[{"name": name} for name in ("amd1", "amd2", "n1", "n2")])
    hub.push(*(frames.frame(name, now - 1, length=1, listing=listing,
                            extra=frames.record(5, "nvml", 1, "why"))
               for name, listing in (("amd1", 2), ("amd2", 1), ("n1", 2), ("n2", 1))))
    assert [(event["node"], event["text"].split("driver ")[1])
            for event in hub.get("events")["items"]] == [("n1", "has 0: why"), ("n2", "has 0")]
    assert hub.get("status")["gpus"] == {"unknown": 6, "down": 2}


def test_a_sum_that_lacks_a_card_is_unknown_however_narrow_the_query(hub):
    """The third card never has NVLink, and the second stops telling of its own."""
    for node, start in (("n1", hours_ago(3)), ("n2", int(time.time()) // 10 * 10 - 100)):
        hub.feed(node, start, start + 100, lambda at: [
            {"gpu.nvlink_rx": MIB}, {"gpu.nvlink_rx": MIB} if at < 50 else {}, {"gpu.util": 5}])
        if node == "n1":
            hub.wait_for_compaction()
        assert [hub.series("gpu.nvlink_rx", node=node, by="node", since=start + since,
                           until=start + 100) for since in (40, 60)] == [
            [{start + 40: 2 * MIB}], [{}]]
