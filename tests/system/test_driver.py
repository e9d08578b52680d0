"""The agent with a driver that misbehaves. The driver is a stand-in."""
import os
import time
from pathlib import Path

import pytest

from harness.process import wait_for

MIB = 1 << 20


def node_when(agent, condition, what):
    def check():
        status, node = agent.hub.request("GET", f"/api/v1/nodes/{agent.node}")
        return status == 200 and condition(node) and node
    return wait_for(check, what=what)


def nvml(node):
    return next(source for source in node["agent"]["sources"] if source["name"] == "nvml")


def utils(node):
    return [gpu["metrics"].get("gpu.util") for gpu in node["gpus"]]


def is_healthy(node):
    return utils(node) == [80, 60] and nvml(node)["status"] == "ok"


def children_of(agent):
    tasks = Path(f"/proc/{agent.process.pid}/task")
    return [pid for task in tasks.iterdir() for pid in (task / "children").read_text().split()]


@pytest.fixture
def busy(agent):
    agent.driver.set(0, util=80)
    agent.driver.set(1, util=60)
    yield agent
    # Whatever the fault, no reading was made up.
    lowest = agent.hub.series("gpu.util", stat="min")
    assert [set(points.values()) for points in lowest] == [{80}, {60}]


def test_every_reading_arrives_in_its_unit(agent):
    agent.driver.set(0, util=81, mem_activity=42, mem_used=30000, power=412.4, temperature=67,
                     fan=55, sm_clock=1755, pids=f"{os.getpid()} 4194000")
    node = node_when(agent.start(), lambda node: utils(node) == [81, 0], "readings")
    first, second = node["gpus"]
    assert first["metrics"] == {
        "gpu.util": 81, "gpu.mem_activity": 42, "gpu.mem_used": 30000 * MIB,
        "gpu.mem_total": 81559 * MIB, "gpu.temperature": 67, "gpu.fan": 55, "gpu.power": 412,
        "gpu.power_limit": 700, "gpu.sm_clock": 1755, "gpu.sm_clock_max": 1980,
        "gpu.mem_clock": 2619, "gpu.mem_free": 51559 * MIB, "gpu.processes": 2, "gpu.lost": 0,
        "gpu.gap_share": 0, "gpu.gap_rate": 0}
    assert (first["uuid"], first["model"]) == ("GPU-gpu01-minor0", "Stand-in H100")
    assert [(process["pid"], process["uid"]) for process in first["processes"]] == [
        (os.getpid(), os.getuid()), (4194000, None)]
    assert "gpu.fan" not in second["metrics"] and second["metrics"]["gpu.processes"] == 0


def test_sentinels_are_unknown_and_long_lists_of_processes_are_counted(agent):
    agent.driver.set(0, util=4294967295, temperature=0, pids=" ".join(map(str, range(300, 500))))
    node = node_when(agent.start(), lambda node: utils(node)[1:] == [0], "readings")
    metrics = node["gpus"][0]["metrics"]
    assert "gpu.util" not in metrics and "gpu.temperature" not in metrics
    assert metrics["gpu.processes"] == 200


def test_one_gpu_hangs(busy):
    node_when(busy.start(), is_healthy, "health")
    busy.driver.set(1, util=60, fault="hang")
    node = node_when(busy, lambda node: "GPU 1: the driver hangs" in str(nvml(node)) and
                     utils(node) == [80, None], "the hang")
    assert "cpu.util" in node["metrics"] and node["gpus"][1]["state"] != "down"
    busy.driver.set(1, util=60)
    node_when(busy, is_healthy, "recovery")
    assert len(children_of(busy)) == 1


@pytest.mark.parametrize("fault, cause", [("hang", "hangs while starting"), (18, "mismatch")])
def test_the_driver_does_not_start(busy, fault, cause):
    busy.driver.write("driver", fault=fault)
    node = node_when(busy.start(), lambda node: cause in str(nvml(node)), cause)
    assert (nvml(node)["status"], node["gpus"]) == ("failed", [])
    assert "mem.used" in node["metrics"] and cause in busy.log
    busy.driver.write("driver")
    node_when(busy, is_healthy, "recovery")


def test_the_library_lacks_a_symbol(busy):
    busy.driver.install("nvml-old")
    node = node_when(busy.start(), lambda node: nvml(node)["status"] == "degraded", "the lack")
    assert "lacks nvmlDeviceGetUtilizationRates" in nvml(node)["message"]
    assert utils(node) == [None, None]
    assert node["gpus"][0]["metrics"]["gpu.mem_used"] == 4 * MIB
    busy.driver.install("nvml")
    node_when(busy, is_healthy, "recovery")


@pytest.mark.parametrize("vanishes", [False, True])
def test_a_gpu_is_lost(busy, vanishes):
    node_when(busy.start(), is_healthy, "health")
    busy.driver.set(1, util=60, fault=15)
    if vanishes:
        node_when(busy, lambda node: "fallen off" in str(nvml(node)), "the loss")
        (busy.driver.folder / "gpu1").unlink()
    node = node_when(busy, lambda node: "GPU-gpu01-minor1 is lost" in str(nvml(node)) and
                     ("fallen off" in str(nvml(node))) != vanishes, "the loss")
    assert utils(node) == [80, None]
    assert (node["gpus"][1]["state"], node["gpus"][1]["metrics"]) == ("down", {"gpu.lost": 1})
    busy.driver.set(1, util=60)
    node_when(busy, is_healthy, "recovery")


def states(node):
    return [gpu["state"] for gpu in node["gpus"]]


def test_a_gpu_that_was_lost_before_the_agent_started_is_down(agent):
    agent.hub.poll(time.time(), nodes=[{"name": "gpu01"}])
    agent.driver.set(1, fault=15)
    node_when(agent.start(), lambda node: states(node) == ["free", "down"] and node["events"],
              "the loss")


@pytest.mark.parametrize("card, slice_", [({"slices_fault": 4}, {}), ({}, {"instance": -1})])
def test_slices_that_cannot_be_listed_are_not_gone(agent, card, slice_):
    agent.hub.poll(time.time(), nodes=[{"name": "gpu01"}])
    agent.driver.set(1, mig=1, **card)
    agent.driver.set_slice(1, 0, **slice_)
    node = node_when(agent.start(slurm_devices="/nowhere/nvidia0"),
                     lambda node: utils(node)[:1] == [0] and
                     "GPU 1: cannot list its MIG slices" in str(nvml(node)), "the fault")
    assert (nvml(node)["status"], states(node), node["events"]) == (
        "degraded", ["free", "unknown"], [])


def test_the_driver_crashes_its_process(busy):
    node_when(busy.start(), is_healthy, "health")
    busy.driver.set(0, util=80, fault="crash")
    busy.wait_for_log("the process that reads the driver died")
    busy.driver.set(0, util=80)
    node_when(busy, lambda node: "working again" in busy.log and is_healthy(node), "recovery")


def test_there_is_no_driver_until_one_is_installed(busy, tmp_path):
    if "libnvidia-ml" in os.popen("/sbin/ldconfig -p").read():
        busy.start()
        node_when(busy, is_healthy, "health")
        pytest.skip("this machine has a real NVIDIA driver")
    busy.driver.install(None)
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc" / "stat").symlink_to("/proc/stat")
    busy.start("--sysroot", tmp_path)
    node = node_when(busy, lambda node: nvml(node)["status"] == "absent", "absence")
    assert node["metrics"]["cpu.count"] == os.cpu_count()
    busy.driver.install("nvml")
    (tmp_path / "proc" / "driver" / "nvidia").mkdir(parents=True)
    node_when(busy, is_healthy, "the new driver")


def test_a_killed_agent_leaves_no_hung_child(busy):
    node_when(busy.start(driver_deadline="10m"), is_healthy, "health")
    busy.driver.set(0, util=80, fault="hang")
    node_when(busy, lambda node: utils(node) == [None, 60], "the hang")
    status = Path(f"/proc/{children_of(busy)[0]}/status")
    busy.kill()
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), what="its end")
