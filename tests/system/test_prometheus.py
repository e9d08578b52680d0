"""/metrics of the agent and of the hub, before promtool and a real Prometheus. The GPUs are the
stand-in's, and the scheduler is played."""
import collections
import contextlib
import json
import os
import re
import socket
import time
import types

import pytest
import yaml

from harness import frames
from harness.agent import PROFILE, Agent
from harness.hub import Hub
from harness.layout import push_layout
from harness.process import BUILD, ROOT, run, wait_for, write_settings
from harness.prometheus import Prometheus, complaints, fetch, names, samples
from harness.stat import write

MIB = 1 << 20
SLUID = "sEKNKTV3WPV500"
MANUAL = (ROOT / "docs" / "prometheus.md").read_text()
QUERIES = dict(re.findall(r"```promql\n# (.*?)\n(.*?)```", MANUAL, re.S))
MODEL = 'Stand-in "H100" \\'
ODD_USER = b'b"ob\\\n\xff'

# What the first GPU reads, and what that is under dcgm-exporter's names.
READINGS = dict(
    PROFILE, name=MODEL, bus=0x3b, gpm=0, util=80, mem_activity=40, encoder=11, decoder=22, fan=35,
    mem_used=1000, mem_total=81000, sm_clock=1755, sm_clock_max=1980, mem_clock=2619,
    temperature=61, mem_temperature=58, power=432, power_limit=700, energy=123456, pcie_replays=5,
    ecc_corrected=9, ecc_uncorrected=4, rows_corrected=3, rows_uncorrected=2, rows_pending=1)
DEV = dict(
    GPU_UTIL=80, MEM_COPY_UTIL=40, ENC_UTIL=11, DEC_UTIL=22, FAN_SPEED=35, FB_USED=1000,
    FB_FREE=80000, FB_TOTAL=81000, SM_CLOCK=1755, MAX_SM_CLOCK=1980, MEM_CLOCK=2619, GPU_TEMP=61,
    MEMORY_TEMP=58, POWER_USAGE=432, ENFORCED_POWER_LIMIT=700, TOTAL_ENERGY_CONSUMPTION=123456000,
    PCIE_REPLAY_COUNTER=5, ECC_SBE_VOL_TOTAL=9, ECC_DBE_VOL_TOTAL=4, CORRECTABLE_REMAPPED_ROWS=3,
    UNCORRECTABLE_REMAPPED_ROWS=2, ROW_REMAP_PENDING=1, ROW_REMAP_FAILURE=0, XID_ERRORS=63)
PROF = dict(
    GR_ENGINE_ACTIVE=0.91, SM_ACTIVE=0.82, SM_OCCUPANCY=0.33, PIPE_TENSOR_ACTIVE=0.54,
    DRAM_ACTIVE=0.45, PIPE_FP64_ACTIVE=0.01, PIPE_FP32_ACTIVE=0.12, PIPE_FP16_ACTIVE=0.07,
    PCIE_TX_BYTES=100 * MIB, PCIE_RX_BYTES=900 * MIB, NVLINK_TX_BYTES=20000 * MIB,
    NVLINK_RX_BYTES=30000 * MIB)


class Exporter(Agent):
    """An agent on a system root of its own, with /metrics, and with a hub only if it is given."""

    def __init__(self, folder, hub=None, node="gpu01", minors=(0,)):
        super().__init__(folder, hub, node, minors)
        self.root = folder / f"{node}-root"
        write(self.root / "proc/meminfo", "MemTotal: 4194304 kB\nMemAvailable: 1048576 kB\n")

    def start(self, *flags):
        if self.hub:
            super().start("--metrics", "127.0.0.1:0", "--sysroot", self.root, *flags)
        else:
            write_settings(self.settings, {"agent": {
                "metrics": "127.0.0.1:0", "interval": "1s", "sysroot": self.root,
                "spool": self.spool, "slurm_devices": "/nowhere/nvidia[0-7]"}})
            self.launch([BUILD / "sweat-agent", "--node", self.node, "--config", self.settings,
                         *flags], **self.driver.env)
        self.address = self.wait_for_log(r"serving http://(\S+)/metrics\n").group(1)
        return self

    def page(self, having=""):
        return wait_for(lambda: having in (page := fetch(self.address)[1]) and page, what=having)

    def connect(self):
        return socket.create_connection(("127.0.0.1", int(self.address.split(":")[1])), 30)


def crowded_node(folder):
    """Job 7 has GPU 0, and shares GPU 1 with job 8. Jobs 9 and SLUID have slices of GPU 2, whose
    third GPU instance has two compute instances."""
    agent = Exporter(folder, minors=(3, 2, 1))
    scope = "system.slice/slurmstepd.scope"
    for pid, name in {70: "job_7", 71: "job_7", 80: "job_8", 90: "job_9", 91: SLUID}.items():
        write(agent.root / f"proc/{pid}/cgroup", f"0::/{scope}/{name}/step_0\n")
    write(agent.root / "proc/5/cgroup", "0::/user.slice\n")
    write(agent.root / "sys/fs/cgroup/cgroup.controllers", "cpu memory\n")
    write(agent.root / f"sys/fs/cgroup/{scope}/job_7/memory.current", f"{900 * MIB}\n")
    write(agent.root / f"sys/fs/cgroup/{scope}/job_7/memory.stat", "inactive_file 0\n")
    write(agent.root / "dev/kmsg", "".join(
        f"4,{at},{at},-;NVRM: Xid (PCI:0000:3b:00): {code}, pid=70, name=secret, Ch 08\n"
        for at, code in enumerate((13, 63, 45))))
    agent.driver.set(0, **READINGS, pids="70 71 5 6")
    agent.driver.set(1, util=20, mem_used=500, temperature=41, pids="70 80")
    agent.driver.set(2, mig=1, gpm=0, power=300, temperature=52, **PROFILE)
    agent.driver.set_slice(2, 0, name="Stand-in H100 MIG 3g.40gb", size=3, mem_used=9000, pids=90,
                           **PROFILE)
    agent.driver.set_slice(2, 1, name="Stand-in H100 MIG 1g.10gb", pids=91,
                           **dict(PROFILE, engine_active=6))
    for number in (2, 3):
        agent.driver.set_slice(2, number, name="Stand-in H100 MIG 1c.2g.20gb", instance=5)
    return agent


def play_cluster(hub):
    """On gpu02, alice's job has been idle for long. On n1, one of another user's two GPUs works,
    one more is lost, and the fourth is free. n2 is down, and has no agent."""
    now = int(time.time()) // 10 * 10
    queue = [frames.job(1, now - 900, [("gpu02", 0)]),
             frames.job(2, now - 900, [("n1", 0), ("n1", 1)], user=ODD_USER, uid=2, account="nlp",
                        sluid=SLUID),
             frames.job(3, 0, submit=now, state="PENDING", reason="BeginTime", gpu_count=2,
                        array_id=3, array_waiting="0-4"),
             frames.job(4, now - 900, state="SUSPENDED", nodes="n1", switched=now - 800)]
    nodes = [dict(name="gpu02", gpu_count=1, gpus_allocated="0", cpus_allocated=8),
             dict(name="n1", gpus_allocated="0,1", cpus_allocated=4),
             dict(name="n2", state="DOWN")]
    rest = {"gpu.util": 0, "gpu.power": 70}
    hub.feed("gpu02", now - 900, now, lambda at: [dict(rest, uuid="GPU-gpu02-minor0")])
    hub.feed("n1", now - 900, now + 20,
             lambda at: [{"gpu.util": 95, "gpu.power": 600}, rest, {"gpu.lost": 1}, rest])
    push_layout(hub, time.time(), nodes, queue=queue)
    for job in (1, 2):
        hub.report(job, lambda report: report["states"].get("idle"))


def hub_page(hub, who="admin", query=""):
    status, page = hub.request("GET", f"/metrics{query}", who=who)
    assert status == 200 and hub.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return page.decode()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Prometheus scrapes, as the manual says, a hub, its agent, and an agent without a hub."""
    folder = tmp_path_factory.mktemp("site")
    with contextlib.ExitStack() as stack:
        hub = Hub(folder).start(hub={"tls": "on", "cluster": "test"},
                                slurm={"poll": "off", "interval": "5m"})
        stack.callback(hub.stop)
        alone, pushing = crowded_node(folder), Exporter(folder, hub, "gpu02")
        prometheus = Prometheus(folder)
        for daemon in (alone, pushing, prometheus):
            stack.callback(daemon.stop)
        alone.start("--metrics-names", "both")
        pushing.start("--fingerprint", hub.wait_for_log(r"fingerprint (\S+)\n").group(1))
        scrapes = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1])["scrape_configs"]
        addresses = [alone.address, pushing.address], [hub.url.split("/")[2]]
        for scrape, targets in zip(scrapes, addresses):
            scrape.update(scrape_interval="1s", static_configs=[{"targets": targets}])
        scrapes[1]["params"] = {"holders": ["1"]}
        (folder / "tls.crt").symlink_to(hub.data / "tls.crt")
        (folder / "sweat.token").symlink_to(hub.data / "admin.token")
        prometheus.start(scrapes=scrapes)
        play_cluster(hub)
        prometheus.wait_for('sweat_cluster_gpus{state="idle"} == 2')
        prometheus.wait_for('sweat_gpu_util_percent{node="gpu02"}')
        # On a busy machine a frame can lack readings, so the tests look at one that has them all.
        prometheus.moment = prometheus.wait_for(
            "vector(time()) and on () count(sweat_gpu_engine_active_percent) == 3"
            " and on () count(sweat_gpu_util_percent) == 3 and on () sweat_gpu_pcie_replays_total"
            " and on () count(sweat_gpu_temperature_celsius) == 4"
            " and on () sweat_job_mem_used_bytes and on () count(sweat_gpu_job_info) == 8")[0][1]
        yield types.SimpleNamespace(hub=hub, alone=alone, pushing=pushing, prometheus=prometheus)


def test_the_catalogues_names_are_unique_frozen_and_please_promtool():
    catalogue = json.loads(run([BUILD / "sweat", "metrics", "--json"]).stdout)
    exposed = [metric["prometheus"] for metric in catalogue]
    assert len({each["name"] for each in exposed}) == len(catalogue)
    # A line is only ever added to this file.
    assert (ROOT / "tests/fixtures/prometheus-names.txt").read_text().splitlines() == [
        "{} {name} {type} {factor:g}".format(metric["name"], **metric["prometheus"])
        for metric in catalogue]
    assert not complaints("".join(
        "# HELP {name} Some\n# TYPE {name} {type}\n{name} 1\n".format(**each) for each in exposed))
    assert re.search(r"^gpu.energy +sweat_gpu_energy_joules_total +counter$",
                     run([BUILD / "sweat", "metrics", "--prometheus"]).stdout, re.M)


def test_promtool_objects_only_to_dcgm_exporters_names(site):
    assert not complaints(site.pushing.page("sweat_gpu_util"))
    assert not complaints(hub_page(site.hub, query="?holders=1"))
    found = complaints(site.alone.page("DCGM_FI_DEV_GPU_UTIL"))
    assert found and all(line.startswith("DCGM_FI_") for line in found)
    assert {line.split(" ", 1)[1] for line in found} == {
        "label names should be written in 'snake_case' not 'camelCase'",
        'counter metrics should have "_total" suffix',
        "metric name should not include type 'counter'"}
    assert site.prometheus.table("min by (job) (min_over_time(up[1h]))", "job") == {
        "sweat-agent": 1, "sweat-hub": 1}


def test_the_manual_has_every_series(site):
    catalogue = set((ROOT / "tests/fixtures/prometheus-names.txt").read_text().split())
    served = site.prometheus.table('count by (__name__) ({__name__=~"(sw|pr|DC).*"})', "__name__")
    assert not {name for name in served.keys() - catalogue
                if f"`{re.sub('DCGM_FI_(DEV|PROF)_', '', name)}`" not in MANUAL}


def test_readings_arrive_in_their_names_units(site):
    table = site.prometheus.table
    first = table('{uuid="GPU-gpu01-minor3", node="gpu01", gpu="0"}', "__name__")
    expected = dict(util_percent=80, mem_used_bytes=1000 * MIB, sm_clock_hertz=1755e6,
                    power_watts=432, energy_joules_total=123456, tensor_active_percent=54,
                    pcie_rx_bytes_per_second=900 * MIB, processes=4, lost=0)
    assert {name: first[f"sweat_gpu_{name}"] for name in expected} == expected
    assert table("sweat_mem_used_bytes", "node") == {"gpu01": 3072 * MIB, "gpu02": 3072 * MIB}
    assert table("sweat_job_mem_used_bytes", "node", "slurm_job") == {"gpu01 7": 900 * MIB}
    assert table("sweat_gpu_last_xid_timestamp_seconds > 0", "gpu", "xid").keys() == {"0 63"}
    assert table('sweat_gpu_info{node="gpu01", gpu=~"0|2/0"}', "model", "bus", "parent") == {
        f"{MODEL} 0000:3b:00": 1, "Stand-in H100 MIG 3g.40gb 0000:1a:00 GPU-gpu01-minor1": 1}


def test_what_is_unknown_is_absent(site):
    table = site.prometheus.table
    assert table("sweat_gpu_fan_percent", "node", "gpu") == {"gpu01 0": 35}
    assert table('sweat_gpu_util_percent{node="gpu01"}', "gpu") == {"0": 80, "1": 20}
    assert not table("sweat_cpu_util_percent")
    assert table('sweat_agent_source_healthy{node="gpu01", source=~"cpu|memory|lustre|spool"}',
                 "source") == {"cpu": 0, "memory": 1}


def test_the_manuals_joins(site):
    answers = {title: site.prometheus.table(query, "slurm_job", "sluid", "user", "gpu")
               for title, query in QUERIES.items()}
    assert answers == {
        "Each job's utilisation": {"7": 50, "8": 20},
        "The same, with slices": {"7": 50, "8": 20, "9": 91, SLUID: 6},
        "The temperature of the card under each of a job's GPUs": {
            "7 0": 61, "7 1": 41, "8 1": 41, "9 2": 52, f"{SLUID} 2": 52},
        "GPUs that each user holds at no utilisation just now": {"alice": 1},
        "Each job's GPU memory, in MiB": {"7": 1500, "8": 500, "9": 9000, SLUID: 13}}
    assert site.prometheus.table('count by (__name__) ({slurm_job!=""})', "__name__").keys() == {
        "sweat_gpu_job_info", "sweat_job_mem_used_bytes"}


def test_dcgm_exporters_names_units_and_labels(site):
    assert site.prometheus.table('{__name__=~"DCGM.*", gpu="0"}', "__name__") == {
        **{f"DCGM_FI_DEV_{name}": value for name, value in DEV.items()},
        **{f"DCGM_FI_PROF_{name}": value for name, value in PROF.items()}}
    (labels, _), = site.prometheus.query("DCGM_FI_DEV_XID_ERRORS")
    assert labels == dict(
        __name__="DCGM_FI_DEV_XID_ERRORS", job="sweat-agent", instance=site.alone.address, gpu="0",
        UUID="GPU-gpu01-minor3", pci_bus_id="00000000:3B:00.0", device="nvidia0", modelName=MODEL,
        Hostname="gpu01", hostname="gpu01", err_code="63")


def test_under_dcgms_names_gpu_instances_take_their_cards_place(site):
    def rows(name):
        return site.prometheus.table(
            f'{name}{{gpu="2", UUID="GPU-gpu01-minor1", modelName="Stand-in H100"}}',
            "GPU_I_ID", "GPU_I_PROFILE")
    assert rows("DCGM_FI_DEV_POWER_USAGE") == {"7 3g.40gb": 300, "8 1g.10gb": 300, "5 2g.20gb": 300}
    assert rows("DCGM_FI_PROF_GR_ENGINE_ACTIVE") == {"7 3g.40gb": 0.91, "8 1g.10gb": 0.06}
    assert rows("DCGM_FI_DEV_GPU_UTIL") == {}


def test_the_port_tells_of_no_user_or_process(site):
    assert not re.search("secret|user=|pid=|uid=\"[0-9]", site.alone.page("sweat_gpu_last_xid"))


def test_an_agent_pushes_only_to_a_hub_that_is_named(site):
    assert "nothing is pushed" in site.alone.log and "delivery" not in site.alone.log
    assert not site.alone.spool.exists()
    assert site.prometheus.table('sweat_agent_source_healthy{source="spool"}', "node") == {
        "gpu02": 1}
    wait_for(lambda: site.hub.get("query", metric="mem.used", node="gpu02")["items"][0]["values"])


def test_the_hubs_states_findings_and_queue(site):
    table = site.prometheus.table
    assert table("sweat_cluster_gpus > 0", "state") == dict(working=1, idle=2, free=1, down=5)
    assert table("sweat_cluster_findings > 0", "kind") == dict(
        unused_gpus=1, slow_start=1, gpu_lost=1) == collections.Counter(
        finding["kind"] for finding in site.hub.get("findings")["items"])
    assert table("count(sweat_cluster_findings)") == {"": 16}
    assert table("sweat_queue_jobs", "state") == dict(pending=5, running=2, suspended=1)
    assert table("sweat_queue_gpus", "state") == dict(pending=10, running=3, suspended=0)
    assert table('{__name__=~"sweat_slurm_.*"}', "__name__") == dict(
        sweat_slurm_gpus=9, sweat_slurm_gpus_allocated=3, sweat_slurm_cpus=96,
        sweat_slurm_cpus_allocated=12)
    assert table("sweat_hub_agents", "status") == dict(reporting=2, silent=0, none=1)
    assert table('sweat_gpu_job_info{job="sweat-hub"}', "node", "gpu", "uuid", "slurm_job", "sluid",
                 "user", "account", "partition", "cluster") == {
        "gpu02 0 GPU-gpu02-minor0 1 alice vision gpu test": 1,
        **{f'n1 {gpu} GPU-n1-{gpu} 2 {SLUID} b"ob\\\n\ufffd nlp gpu test': 1 for gpu in (0, 1)}}


def test_a_user_gets_the_totals_and_their_own_holders(site):
    assert site.hub.request("GET", "/metrics", who=None)[0] == 401
    admins, users = (samples(hub_page(site.hub, who)) for who in ("admin", "alice"))
    assert len(admins) < 70 and not any("job_info" in series for series in admins)
    assert all("_cluster_findings" in series for series in admins.keys() - users.keys())
    assert re.findall(r'kind="(\w+)"', " ".join(users)) == [
        "gpu_lost", "idle_cluster", "backlog", "spare_capacity", "stranded_gpus"]
    assert users['sweat_queue_jobs{state="running"}'] == 2
    assert re.findall(r'slurm_job="(\d+)"', hub_page(site.hub, "alice", "?holders=1")) == ["1"]


def test_the_hub_leaves_out_what_is_stale_or_private(hub):
    def cluster(who):
        return {name for name in names(hub_page(hub, who, "?holders=1"))
                if re.match("sweat_(cluster_[gf]|queue_j|slurm_gpus$|hub_agents|hub_fr|gpu)", name)}
    now = int(time.time()) // 10 * 10
    queue, nodes = [frames.job(1, now - 600, [("n1", 0)], user="bob")], [dict(name="n1")]
    hub.feed("n1", now - 600, now, lambda at: [{"gpu.util": 50}] * 4)
    push_layout(hub, now - 300, nodes, queue=queue)
    of_nodes = {"sweat_cluster_gpus", "sweat_hub_agents", "sweat_hub_frames_total"}
    assert cluster("admin") == of_nodes
    page = samples(hub_page(hub))
    assert [page[series] for series in ("sweat_hub_poll_stale", "sweat_hub_poll_timestamp_seconds",
                                        'sweat_cluster_gpus{state="unknown"}')] == [1, now - 300, 4]
    push_layout(hub, time.time(), nodes, queue=queue, private="nodes")
    assert cluster("alice") == {"sweat_queue_jobs"}
    push_layout(hub, time.time(), nodes, queue=queue, private="jobs")
    assert cluster("alice") == of_nodes | {"sweat_slurm_gpus", "sweat_cluster_findings"}
    assert re.findall(r'kind="(\w+)"', hub_page(hub, "alice")) == ["gpu_lost", "stranded_gpus"]
    wait_for(lambda: {"sweat_queue_jobs", "sweat_gpu_job_info"} < cluster("admin"))


def test_the_hubs_own_health(new_hub):
    began = time.time()
    hub = new_hub.start()
    now = int(time.time())
    sound = frames.frame("n1", now - 60)
    hub.push(sound, sound, sound, frames.frame("n1", now - 30 * 86400),
             frames.frame("n1", now - 70), *(frames.frame("n1", now + 900) for _ in range(3)))
    assert hub.request("POST", "/api/v1/frames", b"junk", who="agent")[0] == 400
    page = samples(hub_page(hub))
    assert [page[f'sweat_hub_frames_total{{outcome="{outcome}"}}']
            for outcome in ("stored", "repeated", "too_old", "too_new")] == [2, 2, 1, 3]
    assert page["sweat_hub_pushes_refused_total"] == 1 and page["sweat_hub_store_failing"] == 0
    assert page['sweat_hub_agents{status="silent"}'] == 1
    assert "sweat_hub_poll_timestamp_seconds" not in page
    assert page["sweat_hub_store_bytes"] == pytest.approx(
        sum((hub.data / name).stat().st_size for name in ("sweat.db", "sweat.db-wal")), rel=0.2)
    assert began - 1 < page["process_start_time_seconds"] < time.time()
    assert 0 < page["process_cpu_seconds_total"] < 2 * (time.time() - began)
    with open(f"/proc/{hub.process.pid}/status") as status:
        resident = int(re.search(r"VmRSS:\s+(\d+)", status.read())[1]) * 1024
    assert page["process_resident_memory_bytes"] == pytest.approx(resident, rel=0.2)
    assert page["process_open_fds"] == pytest.approx(
        len(os.listdir(f"/proc/{hub.process.pid}/fd")), abs=2)


@pytest.fixture
def exporter(tmp_path):
    agent = Exporter(tmp_path)
    yield agent
    agent.stop()


def test_no_reading_outlasts_its_gpu_or_the_sampling(exporter):
    page = exporter.start("--metrics-names", "dcgm").page("DCGM_FI_DEV_GPU_UTIL")
    assert {name for name in names(page) if "DCGM" not in name and "_agent_" not in name} == {
        "sweat_gpu_info"}
    exporter.driver.set(0, fault="hang")
    wait_for(lambda: "DCGM" not in exporter.page("sweat_gpu_info"))
    # Opening a pipe that nobody writes to holds up the sampling thread.
    pipe = exporter.root / "proc/pipe"
    os.mkfifo(pipe)
    os.link(pipe, exporter.root / "proc/draft")
    (exporter.root / "proc/draft").replace(exporter.root / "proc/meminfo")
    try:
        wait_for(lambda: names(exporter.page()) == {"sweat_agent_build_info",
                                                    "sweat_agent_frame_timestamp_seconds"})
    finally:
        (exporter.root / "proc/meminfo").unlink()
        os.close(os.open(pipe, os.O_RDWR))
    exporter.page("sweat_gpu_info")


def test_stalled_scrapers_keep_out_neither_sampling_nor_another(site):
    def frame_time():
        return samples(agent.page())['sweat_agent_frame_timestamp_seconds{node="gpu01"}']
    agent = site.alone
    files = len(os.listdir(f"/proc/{agent.process.pid}/fd"))
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(agent.connect()) for _ in range(45)]
        for at, connection in enumerate(stalled):
            connection.sendall((b"", b"GET /met", b"GET /metrics HTTP/1.1\r\n\r\n")[at % 3])
        began = frame_time()
        assert len(os.listdir(f"/proc/{agent.process.pid}/fd")) <= files + 20
        assert stalled[0].recv(1) == b""
        wait_for(lambda: frame_time() >= began + 2, 8)
        stalled[-2].sendall(b"rics?x=1 HTTP/1.0\n\n")
        assert stalled[-2].recv(15) == b"HTTP/1.1 200 OK"


def test_the_port_says_why_it_refuses(site):
    address = site.pushing.address
    assert fetch(address, method="HEAD") == (200, "")
    for status, cause, request in (
            (404, "only /metrics", dict(path="/metrics/../etc")),
            (405, "only GET", dict(method="POST", body="x" * 30000)),
            (431, "8 KiB", dict(headers={"Cookie": "x" * 9000}))):
        got, text = fetch(address, **request)
        assert got == status and cause in text
    with site.pushing.connect() as connection:
        connection.sendall(b"\x16\x03\x01\x00\x00")
        assert connection.makefile("rb").read().endswith(b"this port speaks plain HTTP\n")


def test_bad_flags_are_refused(site, tmp_path):
    for status, cause, *flags in (
            (1, "write it as HOST:PORT", "--metrics", "9400"),
            (1, "already in use", "--metrics", site.alone.address),
            (2, "not sweat, dcgm or both", "--metrics-names", "nvidia"),
            (1, "would go nowhere", "--push", "off")):
        assert cause in run([BUILD / "sweat-agent", "--spool", tmp_path, *flags], status).stderr


def test_the_agent_loads_no_http_server():
    assert "microhttpd" not in run(["ldd", BUILD / "sweat-agent"]).stdout
