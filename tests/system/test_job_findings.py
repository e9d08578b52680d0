"""Each finding on a job where it fires, and its near misses. The logs and frames are simulated."""
import math
import random
import time

import pytest

from harness.frames import MIB, event, job
from harness.hub import Hub
from harness.story import GIB, REST, WORK, Cluster, explain, finding, kinds, write_log

BUSY = {"gpu.util": 95, "gpu.power": 560, "gpu.power_limit": 700, "gpu.mem_activity": 40}
SPINNING = {"gpu.util": 100, "gpu.power": 150, "gpu.power_limit": 700, "gpu.mem_activity": 0}


@pytest.fixture
def tell(tmp_path):
    return lambda *story, **how: explain(write_log(tmp_path / "gpu.csv", *story, **how))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    yield Cluster(hub)
    hub.stop()


def alike(*gpus):
    return lambda at, node: gpus


def test_unused_gpus(tell):
    found = finding(tell(600, lambda at: [WORK, REST, WORK, REST]), "unused_gpus")
    assert (found["gpus"], found["lost_seconds"]) == (["log:1", "log:3"], 1200)
    assert found["advice"].startswith("ask for 2 GPUs")
    stopped = tell(1800, lambda at: [WORK, WORK if at < 300 else REST])
    assert "why that rank stopped" in finding(stopped, "unused_gpus")["advice"]
    assert not kinds(tell(1800, lambda at: [WORK, REST if 600 <= at < 780 else WORK]))
    assert not kinds(tell(1800, lambda at: [WORK if at < 300 else REST] * 2))


@pytest.mark.parametrize("behind, says", [
    (dict(util=70), "utilisation 70% against 96%"), (dict(power=380), "power 380 W against 560 W"),
    (dict(clock=1200), "SM clock 1200 MHz against 1900 MHz")])
def test_a_straggler(tell, behind, says):
    found = finding(tell(600, lambda at: [WORK, WORK, dict(WORK, **behind), WORK]), "straggler")
    assert found["gpus"] == ["log:2"] and says in found["evidence"]


def test_ordinary_differences_and_passing_ones_are_no_straggler(tell):
    assert not kinds(tell(900, lambda at: [WORK, dict(WORK, util=88, power=490, clock=1650)]))
    assert not kinds(tell(1800, lambda at: [WORK, dict(WORK, util=60) if at < 200 else WORK]))
    assert not kinds(tell(1800, lambda at: [dict(WORK, util=random.Random(at // 10 + 999 * gpu)
                                                 .uniform(55, 100)) for gpu in range(4)]))


def test_a_whole_node_behind_is_named(cluster):
    report = cluster.run(600, lambda at, node: [{**BUSY, "gpu.util": 95 - 30 * node}] * 8, nodes=2)
    found = finding(report, "straggler")
    assert len(found["gpus"]) == 8 and f"8 GPUs of {found['nodes'][0]} " in found["evidence"]
    assert found["nodes"][0].endswith("n1")


@pytest.mark.parametrize("count, turn", [(2, 1), (3, 2), (4, 15), (8, 1)])
def test_gpus_that_take_turns(tell, count, turn):
    report = tell(600, lambda at: [WORK if at // turn % count == gpu else REST
                                   for gpu in range(count)])
    assert kinds(report) == ["taking_turns"] and len(report["findings"][0]["gpus"]) == count
    assert "wait for one another" in report["advice"]


def test_gpus_that_wait_together_or_apart_take_no_turns(tell):
    assert not kinds(tell(900, lambda at: [WORK if at % 8 < 4 else REST] * 2))
    assert not kinds(tell(900, lambda at: [dict(WORK, util=25)] * 4))
    assert not kinds(tell(3000, lambda at: [
        WORK if random.Random(at // 2 + 9999 * gpu).random() < 0.4 else REST for gpu in range(2)]))


def test_turns_are_seen_through_the_store(cluster):
    swinging = {"gpu.util": (48, 0, 100), "gpu.lockstep": (-90, -100, -70)}
    assert kinds(cluster.run(300, alike(swinging, swinging))) == ["taking_turns"]


def test_cooling(tell):
    found = finding(tell(2400, lambda at: [WORK, dict(WORK, temp=60 + at / 100)]), "cooling")
    assert found["gpus"] == ["log:1"] and "from 63 C to 84 C" in found["evidence"]


@pytest.mark.parametrize("story", [
    lambda at: dict(WORK, temp=80 - 47 * math.exp(-at / 240)),
    lambda at: dict(WORK, power=300 + at / 8, temp=55 + at / 90),
    lambda at: dict(WORK, temp=84)], ids=["warming up", "rising load", "hot and steady"])
def test_warmth_that_is_no_fault(tell, story):
    assert not kinds(tell(2400, lambda at: [story(at)]))


def test_cooling_comes_with_the_nodes_xids(cluster):
    report = cluster.run(1500, lambda at, node: [{**BUSY, "gpu.temperature": 60 + at // 50}],
                         events=lambda node, start: event(start + 60, code=62, bus="0000:07:00"))
    assert kinds(report) == ["cooling"] and "Xid 62" in report["findings"][0]["evidence"]


@pytest.mark.parametrize("reason, says", [("thermal", "heat"), ("hardware", "hardware slowdown")])
def test_throttling(cluster, reason, says):
    slowed = {**BUSY, f"gpu.throttle_{reason}": 80, "gpu.sm_clock": 900}
    found = finding(cluster.run(300, lambda at, node: [slowed if at >= 100 else BUSY]), "throttled")
    assert found["evidence"].startswith(says) and "80% of 3m20s, at 900 MHz" in found["evidence"]


def test_a_power_cap_or_a_moment_of_heat_is_no_throttling(cluster):
    assert not kinds(cluster.run(300, lambda at, node: [
        {**BUSY, "gpu.throttle_power": 100, "gpu.throttle_thermal": 100 * (at == 100)}]))


def test_an_xid_is_the_jobs_only_on_its_own_gpu(cluster):
    def xid(code, index):
        return lambda node, start: event(start + 60, code=code, uuid=f"GPU-{node}-{index}", pid=77,
                                         text="secret")
    report = cluster.run(120, alike(BUSY), events=xid(48, 0))
    found = finding(report, "xid")
    assert "Xid 48" in found["evidence"] and "the hardware" in found["evidence"]
    assert "secret" not in str(report) and found["start"] == report["start"] + 60
    assert not kinds(cluster.run(120, alike(BUSY), events=xid(48, 5)))
    assert not kinds(cluster.run(120, alike(BUSY), events=xid(45, 0)))


def test_a_lost_gpu_and_one_that_is_only_unread(cluster):
    report = cluster.run(300, lambda at, node: [BUSY if at < 200 else {"gpu.lost": 1}])
    assert (kinds(report), report["states"]) == (["gpu_lost"], {"working": 200, "down": 100})
    assert not kinds(cluster.run(300, lambda at, node: [BUSY if at < 200 else {}]))


def test_stray_processes(cluster):
    def with_owners(*owners, until=300):
        return kinds(cluster.run(300, lambda at, node: [
            {**BUSY, "owners": owners if at < until else ["own"]}]))
    assert with_owners("own", 0) == with_owners("own", 9999) == ["stray_process"]
    assert not with_owners("own", 9999, until=30)
    # A site that keeps no job in a cgroup.
    assert not with_owners(0)


def traffic(tcp, rdma=None, **more):
    return {"net.rx": tcp, "net.tx": tcp, **more,
            **({} if rdma is None else {"rdma.rx": rdma, "rdma.tx": rdma})}


def test_tcp_fallback(cluster):
    found = finding(cluster.run(300, alike(BUSY), 2, traffic(GIB, 0)), "tcp_fallback")
    assert "2 nodes sent and received 1 GiB/s over TCP" in found["evidence"]


@pytest.mark.parametrize("nodes, host", [
    (2, traffic(MIB, 0)), (2, traffic(GIB)), (2, traffic(GIB, 8 * GIB)), (1, traffic(GIB, 0)),
    (2, traffic(GIB, 0, **{"nfs.read": GIB, "nfs.write": GIB}))],
    ids=["idle RDMA alone", "no ports", "RDMA in use", "one node", "NFS"])
def test_no_tcp_fallback(cluster, nodes, host):
    assert not kinds(cluster.run(300, alike(BUSY), nodes, host))


def test_an_oversized_request(cluster):
    def sized(gpu, memory, cpus, seconds=600):
        return cluster.run(seconds, alike({**BUSY, "gpu.mem_used": gpu, "gpu.mem_total": 80 * GIB}),
                           own={"job.mem_used": memory, "job.mem_limit": 256 * GIB,
                                "job.cpu_used": cpus, "job.cpu_count": 32}, cpu_count=32)
    assert finding(sized(4 * GIB, 10 * GIB, 2), "oversized_request")["evidence"] == (
        "GPU memory peaked at 4 GiB of 80 GiB; host memory peaked at 10 GiB of 256 GiB; "
        "it used 2.0 of 32 CPUs at most")
    assert not kinds(sized(20 * GIB, 100 * GIB, 12))
    assert not kinds(sized(4 * GIB, 10 * GIB, 2, seconds=120))


@pytest.mark.parametrize("cpus, host, advice", [
    (7.9, {}, "--cpus-per-gpu=16"),
    (1, {"nfs.read_latency": 45, "nfs.read_ops": 90}, "shared storage is the bottleneck"),
    (1, {"disk.util": 99, "disk.read": 90 * MIB}, "local disk is the bottleneck"),
    (1, {"nfs.read_latency": 2, "nfs.read_ops": 90}, "num_workers"),
    (4, {"nfs.read_latency": 45, "nfs.read_ops": 0.1}, "prefetch more, keep")])
def test_the_bottleneck_of_a_starved_job(cluster, cpus, host, advice):
    report = cluster.run(300, alike({"gpu.util": (40, 0, 98)}),
                         host={"cpu.count": 64, "cpu.util": 15, **host},
                         own={"job.cpu_used": cpus, "job.cpu_count": 8})
    assert report["verdict"] == "starved" and advice in report["advice"]


@pytest.mark.parametrize("gpu, states", [
    ({**SPINNING, "gpu.sm_active": 12, "gpu.dram_active": 0, "gpu.nvlink_rx": 0}, {"hung": 600}),
    ({**SPINNING, "gpu.nvlink_rx": GIB}, {"light": 600}),
    ({**SPINNING, "gpu.sm_active": 90}, {"light": 600}),
    ({**BUSY, "gpu.sm_active": 12}, {"light": 600}),
    ({**BUSY, "gpu.sm_active": 0, "gpu.dram_active": 0, "gpu.tensor_active": 0}, {"working": 600}),
    ({"gpu.util": 100, "gpu.power": 150, "gpu.power_limit": 700, "gpu.sm_active": 0,
      "gpu.dram_active": 0}, {"light": 600}),
    ({"gpu.util": 0, "gpu.encoder_util": 90}, {"working": 600})],
    ids=["hung", "link traffic", "active SMs", "few SMs", "dead counters", "only dead counters",
         "video"])
def test_what_the_counters_add(cluster, gpu, states):
    assert cluster.run(600, alike(gpu))["states"] == states


def test_only_a_job_that_is_hung_now_is_told_to_cancel(hub):
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 900, now, lambda at: [SPINNING, SPINNING if at < 800 else BUSY])
    hub.poll(now, *(job(gpu + 1, now - 900, [("n1", gpu)]) for gpu in range(2)))
    stuck, freed = hub.states(1, {"hung": 900}), hub.states(2, {"hung": 800, "working": 100})
    assert (stuck["state_now"], freed["state_now"]) == ("hung", "working")
    assert "cancel" in stuck["advice"] and "cancel" not in freed["advice"]


def test_somebody_elses_kernel_is_not_the_jobs_hang(cluster):
    report = cluster.run(600, alike({**SPINNING, "owners": ["own", 9999]}))
    assert report["verdict"] == "light" and "somebody else's" in report["notes"][0]
    assert cluster.run(600, alike({**SPINNING, "owners": [0]}))["verdict"] == "hung"


def test_ranks_that_wait_for_the_network_are_not_hung(cluster):
    report = cluster.run(600, alike(SPINNING), 2, traffic(100 * MIB))
    assert report["verdict"] == "light" and "waiting for the network" in report["notes"][0]
    assert cluster.run(600, alike(SPINNING), 2, traffic(MIB))["verdict"] == "hung"


def test_flop_use_is_an_estimate_from_tensor_activity_and_clock(cluster):
    counted = {**BUSY, "gpu.sm_active": 80, "gpu.tensor_active": 50, "gpu.sm_clock": 1500,
               "gpu.sm_clock_max": 2000}
    report = cluster.run(120, alike(counted))
    assert report["flop_util_estimate"] == report["gpus"][0]["flop_util_estimate"] == 37.5
    assert "38% of the tensor cores' peak, as an estimate" in cluster.hub.cli(
        "job", report["id"]).stdout
    assert cluster.run(120, alike(BUSY))["flop_util_estimate"] is None


def test_a_notebook_may_think_for_longer(cluster):
    def pausing(seconds, **fields):
        return cluster.run(seconds + 600, lambda at, node: [
            {"gpu.util": 0} if 300 <= at < 300 + seconds else BUSY], **fields)
    report = pausing(900, interactive=1)
    assert report["interactive"] and "idle" not in report["states"]
    assert "30m" in report["notes"][0]
    assert pausing(900)["states"]["idle"] == 900
    assert pausing(1900, interactive=1)["states"]["idle"] == 1900
