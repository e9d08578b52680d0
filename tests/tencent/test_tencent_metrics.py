"""Every metric's value at every period, from simulated frames. What is expected follows from the
published names and units alone, and is worked out from the frames' values."""
import csv
import functools
import re
import time
from statistics import fmean

import pytest

from harness import frames
from harness.frames import ended, job
from harness.hub import Hub
from harness.process import ROOT, wait_for
from harness.tencent import NAMESPACE, Caller, instance, iso, points

with open(ROOT / "tests" / "fixtures" / "traintask-names.tsv") as file:
    PUBLISHED = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}

PERIODS = (10, 60, 300, 3600, 86400)
MIDNIGHT = (int(time.time()) // 86400 - 2) * 86400
START, END = MIDNIGHT - 450, MIDNIGHT + 3790
CARDS = {"gpu-a": (0, 2), "gpu-b": (1,)}

# Each metric's lowest reading, in steps of its resolution. No two of a unit are alike.
GPU = {"gpu.util": 610, "gpu.mem_activity": 330, "gpu.mem_used": 20000, "gpu.mem_free": 9000,
       "gpu.sm_active": 520, "gpu.tensor_active": 270, "gpu.fp16_active": 190,
       "gpu.fp32_active": 140, "gpu.fp64_active": 70, "gpu.engine_active": 570,
       "gpu.encoder_util": 41, "gpu.decoder_util": 23, "gpu.sm_clock": 1300, "gpu.mem_clock": 2600,
       "gpu.pcie_rx": 5000, "gpu.pcie_tx": 1100, "gpu.nvlink_rx": 90000, "gpu.nvlink_tx": 70000}
HOST = {"cpu.util": 450, "cpu.iowait": 90, "mem.used": 300000, "disk.read": 80000,
        "disk.write": 30000, "disk.read_ops": 4000, "disk.write_ops": 1500, "disk.util": 370,
        "disk.used": 200000, "rdma.rx": 900000, "rdma.tx": 600000, "rdma.rx_packets": 250000,
        "rdma.tx_packets": 170000, "nfs.read": 12000, "nfs.write": 7000, "nfs.app_read": 19000,
        "nfs.app_write": 9500, "nfs.read_latency": 300, "nfs.write_latency": 1400,
        "nfs.used": 5000000}
LUSTRE = {"lustre.read": 50000, "lustre.write": 41000, "lustre.read_latency": 800,
          "lustre.write_latency": 500, "lustre.used": 9000000}
CGROUP = {"job.cpu_util": 230, "job.mem_used": 40000}


def readings(lowest, device, at):
    """They differ by device, and move over minutes and hours. The neighbours' are far lower."""
    scale = (1 + device * 0.06 + at // 10 % 7 * 0.02 + at // 900 % 3 * 0.05
             if START <= at < END else 0.1)
    return {name: round(steps * scale) * frames.METRICS[name][1] for name, steps in lowest.items()}


@functools.cache
def gpu(node, index, at):
    return {**readings(GPU, index + 3 * (node == "gpu-b"), at),
            "gpu.mem_total": (80 if node == "gpu-b" else 40 + index) << 30}


@functools.cache
def host(node, at):
    """Only the second has Lustre."""
    second = node == "gpu-b"
    return {**readings({**HOST, **LUSTRE} if second else HOST, 4 * second, at),
            "disk.total": (900 if second else 400) << 30}


@functools.cache
def cgroup(node, at):
    second = node == "gpu-b"
    return {**readings(CGROUP, 4 * second, at), "job.mem_limit": (256 if second else 64) << 30}


def plus(*names):
    return lambda values: sum(values.get(name, 0) for name in names)


def slower(*names):
    return lambda values: max(values.get(name, 0) for name in names)


# A name's pattern, whose reading it is, how several combine, and the figure of one of them.
MEANINGS = [
    ("(Instance)?cpuutil", "job", "mean", plus("job.cpu_util")),
    ("(Instance)?memutil", "job", "ratio", (plus("job.mem_used"), plus("job.mem_limit"))),
    ("(Instance)?memvalue", "job", "sum", plus("job.mem_used")),
    ("(Instance|DcgmFiDev)?gpuutil", "GPU", "mean", plus("gpu.util")),
    ("(Instance)?gpumemutil", "GPU", "ratio", (plus("gpu.mem_used"), plus("gpu.mem_total"))),
    ("(Instance)?gpumemvalue|DcgmFiDevFbUsed", "GPU", "sum", plus("gpu.mem_used")),
    ("DcgmFiDevMemCopyUtil|.*MemoryUtil.*", "GPU", "mean", plus("gpu.mem_activity")),
    (".*MemoryFree.*", "GPU", "sum", plus("gpu.mem_free")),
    (".*SmActivity", "GPU", "mean", plus("gpu.sm_active")),
    (".*TensorActivity", "GPU", "mean", plus("gpu.tensor_active")),
    *((f".*Fp{bits}.*", "GPU", "mean", plus(f"gpu.fp{bits}_active")) for bits in (16, 32, 64)),
    *((f".*{link}Bandwidth", "GPU", "sum", plus(f"gpu.{link}_rx", f"gpu.{link}_tx"))
      for link in ("pcie", "nvlink")),
    *((f".*{link}{way}Mb.*", "GPU", "sum", plus(f"gpu.{link}_{way}"))
      for link in ("pcie", "nvlink") for way in ("rx", "tx")),
    (".*DecUtil.*", "GPU", "mean", plus("gpu.decoder_util")),
    (".*EncUtil.*", "GPU", "mean", plus("gpu.encoder_util")),
    (".*SmClock.*", "GPU", "mean", plus("gpu.sm_clock")),
    (".*MemoryClock.*", "GPU", "mean", plus("gpu.mem_clock")),
    *(row for way in ("read", "write") for row in (
        (f".*CfsClientData{way}Bandwidth", "node", "sum", plus(f"nfs.app_{way}", f"lustre.{way}")),
        (f".*CfsData{way}IoBytes", "node", "sum", plus(f"nfs.{way}", f"lustre.{way}")),
        (f".*CfsData{way}IoLatency", "node", "mean",
         slower(f"nfs.{way}_latency", f"lustre.{way}_latency")),
        (f".*Disk{way}Byte", "node", "sum", plus(f"disk.{way}")),
        (f".*Disk{way}Iops", "node", "sum", plus(f"disk.{way}_ops")))),
    (".*CfsStrageUsageGb", "node", "mean", plus("nfs.used", "lustre.used")),
    (".*DiskIoUtil", "node", "mean", plus("disk.util")),
    (".*DiskIoWait", "node", "mean", plus("cpu.iowait")),
    (".*DiskUsageRadio", "node", "ratio", (plus("disk.used"), plus("disk.total"))),
    *(row for word, way in (("In", "rx"), ("Out", "tx")) for row in (
        (f".*Rdma{word}traffic", "node", "sum", plus(f"rdma.{way}")),
        (f".*Rdma{word}pkt", "node", "sum", plus(f"rdma.{way}_packets")))),
]
SIZES = {"KBytes/s": 1024, "MBytes/s": 1024 ** 2, "MBytes": 1024 ** 2, "GBytes": 1024 ** 3,
         "Mbps": 125000}

# Each dimension's values, with the nodes and cards that they mean.
TARGETS = {
    "TaskId": {"100": CARDS},
    "InstanceId": {f"100-{node}": {node: cards} for node, cards in CARDS.items()},
    "InstanceGpuNum": {"100-gpu-a-0": {"gpu-a": (0,)}, "100-gpu-a-2": {"gpu-a": (2,)},
                       "100-gpu-b-1": {"gpu-b": (1,)}, "100-gpu-a-avg": {"gpu-a": (0, 2)}}}


def meaning(name):
    found, = (rest for pattern, *rest in MEANINGS if re.fullmatch(pattern, name, re.I))
    return found


@functools.cache
def truth(name, target):
    """At each frame of the job."""
    whose, how, figure = meaning(name)
    cards = TARGETS[PUBLISHED[name]["dimension"]][target]

    def value(at):
        parts = ([gpu(node, index, at) for node in cards for index in cards[node]] if whose == "GPU"
                 else [(host if whose == "node" else cgroup)(node, at) for node in cards])
        if how == "ratio":
            return 100 * sum(map(figure[0], parts)) / sum(map(figure[1], parts))
        combine = fmean if how == "mean" or target.endswith("-avg") else sum
        return combine(map(figure, parts)) / SIZES.get(PUBLISHED[name]["unit_as_published"], 1)
    return {at: value(at) for at in range(START, END, 10)}


def roll_up(values, period, combine=fmean):
    windows = {}
    for at, value in values.items():
        windows.setdefault(at // period * period, []).append(value)
    return {at: combine(window) for at, window in windows.items()}


@pytest.fixture(scope="module")
def alice(sdk, tmp_path_factory):
    """Her job has three GPUs of two nodes. Others' jobs run before it, after it and beside it."""
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    for node in CARDS:
        hub.push(*(frames.frame(node, at, [gpu(node, index, at) for index in range(3)],
                                host(node, at),
                                extra=frames.jobs((101, readings(CGROUP, 9, at)),
                                                  (100, cgroup(node, at))))
                   for at in range(START - 100, END + 100, 10)))
    held = [(node, index) for node in CARDS for index in CARDS[node]]
    before, hers = job(99, START - 100, held, user="bob"), job(100, START, held, node_count=2)
    beside = job(101, START - 100, [("gpu-a", 1)], user="bob")
    hub.poll(START - 10, before, beside)
    hub.poll(START + 10, ended(before, START), hers, beside)
    hub.poll(END + 100, ended(hers, END), job(102, END, held, user="bob"), beside)
    hub.report(100, lambda report: report["util_mean"])
    hub.wait_for_compaction()
    yield Caller(sdk, hub, "alice")
    hub.stop()


def ask(alice, name, period):
    dimension = PUBLISHED[name]["dimension"]
    asked = [instance(AppId="vision", SubUin="alice", **{dimension: target})
             for target in TARGETS[dimension]]
    answer = alice.data(name, *asked, period=period, StartTime=iso(START - 100),
                        EndTime=iso(END + 100), SpecifyStatistics=7)
    assert (answer["MetricName"], answer["Period"]) == (name, period)
    assert [{"Dimensions": entry["Dimensions"]} for entry in answer["DataPoints"]] == asked
    return answer["Msg"], dict(zip(TARGETS[dimension], answer["DataPoints"]))


def check(alice, name, period):
    """Returns the message."""
    message, entries = ask(alice, name, period)
    for target, entry in entries.items():
        # Means of minutes are stored to a tenth of their resolution.
        assert points(entry) == pytest.approx(
            roll_up(truth(name, target), period), abs=0.0006,
            rel=0.0025 if period in (60, 300) else 0 if period == 10 else 3e-5), (name, target)
        assert entry["AvgValues"] == entry["Values"]
        # A mean's extremes are those of any one member, and here the others peak together.
        for key, extreme, sign in (("MaxValues", max, 1), ("MinValues", min, -1)):
            expected = roll_up(truth(name, target), period, extreme)
            if target in ("100", "100-gpu-a", "100-gpu-a-avg") and (
                    meaning(name)[1] == "mean" or target.endswith("avg")):
                assert all(sign * (value - expected[at]) > -0.001
                           for at, value in points(entry, key).items()), (name, target, key)
            else:
                assert points(entry, key) == pytest.approx(expected, abs=0.00051), (name, key)
    return message


@pytest.mark.parametrize("period", PERIODS)
def test_all_102_metrics_have_their_values(alice, period):
    assert len(PUBLISHED) == 102
    for name in PUBLISHED:
        assert check(alice, name, period) == ""


def test_they_are_described_as_published(alice):
    def describe(**parameters):
        return {item["MetricName"]: item
                for item in alice.call("DescribeBaseMetrics", **parameters)["MetricSet"]}
    described = describe()
    assert described.keys() == PUBLISHED.keys()
    for name, item in described.items():
        row = PUBLISHED[name]
        unit = "MHz" if "Clock" in name else row["unit_as_published"]
        assert item == {
            "Namespace": NAMESPACE, "MetricName": name, "MetricEName": name, "MetricCName": None,
            "Unit": unit, "UnitCname": unit, "Period": list(PERIODS),
            "Periods": [{"Period": str(period), "StatType": ["avg"]} for period in PERIODS],
            "Dimensions": [{"Dimensions": ["AppId", "SubUin", row["dimension"]]}],
            "Meaning": {"En": item["Meaning"]["En"], "Zh": ""}}
        whose, how, _ = meaning(name)
        assert ("whole node," in item["Meaning"]["En"]) == (whose == "node")
        assert row["dimension"] != "TaskId" or (
            "averaged" if how == "mean" else "summed") in item["Meaning"]["En"]
    assert list(describe(MetricName="GPUUTIL")) == ["Gpuutil"]
    assert describe(Dimensions=["AppId", "InstanceId"]).keys() == {
        name for name, row in PUBLISHED.items() if row["dimension"] == "InstanceId"}
    assert describe(Dimensions=["TaskId", "InstanceId"]) == {}


def test_the_manual_says_how_each_is_combined_and_whose_it_is():
    documented = {}
    for line in (ROOT / "docs" / "tencent.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        for dimension, cell in zip(TARGETS, cells if len(cells) == 7 else ()):
            if cell.startswith("`"):
                documented[cell.strip("`")] = (dimension, *cells[3:6])
    assert documented == {
        name: (row["dimension"], "MHz" if "Clock" in name else row["unit_as_published"],
               meaning(name)[1], meaning(name)[0]) for name, row in PUBLISHED.items()}


def test_a_job_older_than_the_10_s_data_keeps_its_longer_periods(alice):
    alice.hub.restart(retention={"10s": "1h"})
    wait_for(lambda: not any(alice.hub.sql(f"SELECT count(*) FROM {table}_10s")
                             for table in ("chunks", "receipts")), what="the expiry")
    message, entries = ask(alice, "Gpuutil", 10)
    assert points(entries["100"]) == {}
    assert message == "100: data of this Period is kept for 1h, and a longer one reaches further " \
                      "back."
    for name in ("Gpuutil", "Gpumemutil", "Memvalue", "TaskCfsDataReadIoBytes", "GpuPcieBandwidth"):
        for period in PERIODS[1:]:
            assert check(alice, name, period) == ""
