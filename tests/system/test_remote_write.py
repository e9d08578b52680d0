"""Remote write to a real Prometheus. The frames are simulated, and the scheduler is played."""
import threading
import time

import pytest

from harness import frames
from harness.frames import MIB, ended, job
from harness.layout import push_layout
from harness.process import wait_for
from harness.prometheus import Gate, Prometheus, complaints, samples
from harness.receivers import certificate

RECEIVE = "--web.enable-remote-write-receiver"
SLUID = "sEKNKTV3WPV500"
SCHEDULER = {"poll": "off", "interval": "10m"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Each test has a cluster's name of its own in it."""
    server = Prometheus(tmp_path_factory.mktemp("shared")).start(RECEIVE)
    yield server
    server.stop()


@pytest.fixture
def prometheus(tmp_path):
    server = Prometheus(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def gate(shared):
    with Gate(shared) as gate:
        yield gate


@pytest.fixture
def start():
    """Of a slice of ten minutes, which is the most that a request covers, half an hour ago."""
    return int(time.time()) // 600 * 600 - 1800


def forward(hub, receiver, cluster, path="/api/v1/write", **more):
    hub.stop()
    return hub.start(hub={"cluster": cluster}, slurm=SCHEDULER,
                     remote_write={"url": receiver.url + path, **more})


def state(hub, who="admin"):
    return hub.get("status", who)["remote_write"]


def settle(hub, sent, refused=0):
    """Until all is answered, with these counts of samples."""
    expected = dict(failing_since=None, behind=0, samples_sent=sent, samples_refused=refused)
    try:
        wait_for(lambda: expected.items() <= state(hub).items(), 20)
    except AssertionError as error:
        raise AssertionError(state(hub), hub.log) from error


def health(hub, who="admin"):
    page = hub.request("GET", "/metrics", who=who)[1].decode()
    return {series.removeprefix("sweat_hub_remote_write_"): value
            for series, value in samples(page).items() if "remote_write" in series}


def power(at):
    """It tells each window from the rest."""
    return 50 + at // 10 % 700


def feed(hub, node, start, end):
    hub.feed(node, start, end, lambda at: [{"gpu.power": power(start + at)}])


def powers(start, end):
    return {at: power(at) for at in range(start, end, 10)}


def test_each_mean_arrives_once_under_its_name_unit_and_labels(new_hub, prometheus, start):
    old = start // 3600 * 3600 - 3600
    hub = new_hub.start()
    feed(hub, "n1", old, start)
    wait_for(lambda: hub.sql("SELECT count(*) FROM chunks_10s"), what="compaction")
    gpu = {"gpu.util": 41.2, "gpu.sm_clock": 1755, "gpu.mem_used": 9 * MIB,
           "gpu.ecc_uncorrected": 4}
    hub.push(frames.frame(
        "n2", start, [gpu, {"split": 1}, {"slice": (1, 0, 0.5), "gpu.engine_active": 30}],
        {"nfs.read_latency": 2.5},
        extra=frames.jobs((7, {"job.mem_used": MIB}), (SLUID, {"job.cpu_used": 1.25}))),
        *(frames.frame("n3", start + at, host={"cpu.util": at}, length=1) for at in range(15)))
    forward(hub, prometheus.start(RECEIVE), "names")
    settle(hub, len(powers(old, start)) + 9)

    assert prometheus.history("sweat_gpu_power_watts", "node") == {
        "n1": powers(old, start)}
    found = {labels.pop("__name__"): (labels, value)
             for labels, value in prometheus.query('{node=~"n2|n3"}', start)}
    node = dict(cluster="names", node="n2")
    card = dict(node, gpu="0", uuid="GPU-n2-0")
    assert found == dict(
        sweat_gpu_util_percent=(card, 41.2), sweat_gpu_sm_clock_hertz=(card, 1755e6),
        sweat_gpu_mem_used_bytes=(card, 9 * MIB), sweat_gpu_ecc_uncorrected_total=(card, 4),
        sweat_gpu_engine_active_percent=(dict(node, gpu="1/0", uuid="GPU-n2-2"), 30),
        sweat_nfs_read_latency_seconds=(node, 0.0025),
        sweat_job_mem_used_bytes=(dict(node, slurm_job="7"), MIB),
        sweat_job_cpu_used=(dict(node, sluid=SLUID), 1.25),
        sweat_cpu_util_percent=(dict(node, node="n3"), 4.5))
    assert "remote write is up to date" in hub.cli("status").stdout


def test_a_value_is_not_repeated_where_it_is_unknown(new_hub, shared, start):
    def known(at):
        return shared.table('{cluster="stale"}', "node", "__name__", at=start + at).keys()
    hub = forward(new_hub, shared, "stale")
    both = {"gpu.util": 1, "gpu.power": 2}
    hub.feed("n1", start, start + 40, lambda at: [{"gpu.power": 2} if at == 10 else both])
    hub.feed("n1", start + 60, start + 80, lambda at: [both])
    # It has stopped a minute ago, and is silent.
    now = int(time.time()) // 10 * 10
    hub.feed("n2", now - 80, now - 60, lambda at: [both])
    settle(hub, 15)
    assert [len(known(at)) for at in range(0, 80, 10)] == [2, 1, 2, 2, 0, 0, 2, 2]
    assert known(19) == {"n1 sweat_gpu_power_watts"}
    wait_for(lambda: not known(now - start))
    assert len(known(now - start - 61)) == 2

    forward(hub, shared, "stale")
    hub.feed("n2", now - 60, now - 50, lambda at: [{"gpu.power": 3}])
    settle(hub, 1)
    assert known(now - start - 55) == {"n2 sweat_gpu_power_watts"}


def test_jobs_join_by_the_labels_of_the_hubs_page(new_hub, shared, start):
    hub = forward(new_hub, shared, "jobs")
    first = job(1, start + 15, [("n1", 0), ("n1", 1)])
    second = job(2, start + 100, [("n1", 0)], user=b"b\xffb", uid=2, account="nlp", sluid=SLUID)
    urgent = job(3, start + 200, [("n1", 0)])
    hub.feed("n1", start, start + 400, lambda at: [{"gpu.util": 80}, {"gpu.util": 20}])
    for at, queue in {
            50: [first], 150: [ended(first, start + 95), second],
            250: [dict(second, state="SUSPENDED", switched=start + 200), urgent],
            400: [dict(second, switched=start + 300, suspended=100), ended(urgent, start + 300)],
    }.items():
        push_layout(hub, start + at, [dict(name="n1")], queue=queue)
        wait_for(lambda: shared.query('timestamp(sweat_gpu_job_info{cluster="jobs"}) == '
                                      f"{start + at - 10}", start + at - 10))
    query = ('avg by (slurm_job) (sweat_gpu_job_info{cluster="jobs"}'
             " * on (cluster, node, gpu, uuid) group_left sweat_gpu_util_percent)")
    assert {at: shared.table(query, "slurm_job", at=start + at)
            for at in (10, 20, 80, 90, 100, 190, 200, 290, 300)} == {
        10: {}, 20: {"1": 50}, 80: {"1": 50}, 90: {}, 100: {"2": 80}, 190: {"2": 80},
        200: {"3": 80}, 290: {"3": 80}, 300: {"2": 80}}

    (labels, _), = shared.query('sweat_gpu_job_info{cluster="jobs"}', start + 390)
    assert labels.pop("__name__") and labels == dict(
        cluster="jobs", node="n1", gpu="0", uuid="GPU-n1-0", slurm_job="2", sluid=SLUID,
        user="b\ufffdb", account="nlp", partition="gpu")
    push_layout(hub, time.time(), [dict(name="n1")], queue=queue)
    page = hub.request("GET", "/metrics?holders=1")[1].decode()
    series, = (series for series in samples(page) if "job_info" in series)
    assert set(series.split("{")[1][:-1].split(",")) == {
        f'{name}="{value}"' for name, value in labels.items()}


def test_an_outage_is_shown_and_loses_nothing(new_hub, prometheus, start):
    hub = forward(new_hub, prometheus.start(RECEIVE), "outage")
    feed(hub, "n1", start, start + 100)
    settle(hub, 10)
    prometheus.stop()
    for node, begins in (("n1", 100), ("n2", 0)):
        feed(hub, node, start + begins, start + 1500)
    wait_for(lambda: state(hub)["failing_since"] and state(hub)["behind"] == 1500)
    assert "readings wait: cannot connect" in hub.cli("status").stdout
    assert health(hub, "alice") == {
        "failing": 1, "behind_seconds": 1500, 'samples_total{outcome="sent"}': 10,
        'samples_total{outcome="refused"}': 0}
    assert state(hub, "alice")["error"] is None
    assert not complaints(hub.request("GET", "/metrics")[1].decode())

    forward(hub, prometheus, "outage")
    wait_for(lambda: state(hub)["failing_since"])
    prometheus.start(RECEIVE)
    settle(hub, 290)
    assert prometheus.history("sweat_gpu_power_watts", "node") == dict.fromkeys(
        ("n1", "n2"), powers(start, start + 1500))
    assert health(hub)["failing"] == 0


@pytest.mark.parametrize("lands", (True, False))
def test_a_kill_during_a_request_loses_nothing(new_hub, shared, gate, start, lands):
    cluster, arrived, is_dead = f"kill-{lands}", threading.Event(), threading.Event()

    def hold(post):
        if lands:
            assert gate.pass_on(post)[0] == 204
        arrived.set()
        is_dead.wait(40)
        return 503
    hub = new_hub.start(slurm=SCHEDULER)
    for node in ("n1", "n2"):
        feed(hub, node, start, start + 300)
    running = job(1, start, [("n1", 0)])
    hub.poll(start + 300, running)
    hub.report(1, lambda report: report["gpus"][0]["uuid"])
    gate.answer = hold
    forward(hub, gate, cluster)
    assert arrived.wait(40)
    # What comes meanwhile must not share the fate of the request that is made again.
    for node in ("n1", "n2"):
        feed(hub, node, start + 300, start + 700)
    hub.poll(start + 700, running)
    hub.kill()
    is_dead.set()
    gate.answer = gate.pass_on
    settle(forward(hub, gate, cluster), 210)
    assert shared.history(f'{{cluster="{cluster}"}}', "node", "slurm_job") == {
        "n1": powers(start, start + 700), "n2": powers(start, start + 700),
        "n1 1": dict.fromkeys(range(start, start + 700, 10), 1)}


def test_only_a_refusal_of_its_samples_drops_a_request(new_hub, shared, gate, start):
    hub = forward(new_hub, gate, "refusals")
    for done, status in enumerate((400, 409, 422, 302, 413, 429, 503), 1):
        def refuse_once(post):
            gate.answer = gate.pass_on
            return status, {}, b'bad series {user="router"}'
        gate.answer = refuse_once
        feed(hub, "n1", start + done * 10 - 10, start + done * 10)
        settle(hub, max(done - 3, 0), min(done, 3))
    assert shared.history('{cluster="refusals"}', "node") == {"n1": powers(start + 30, start + 70)}
    assert "has refused 3 samples since the hub started: it answers 422" in hub.cli("status").stdout
    assert health(hub)['samples_total{outcome="refused"}'] == 3


def test_a_wrong_url_loses_nothing_whatever_it_answers(new_hub, prometheus, start):
    hub = new_hub.start()
    feed(hub, "n1", start, start + 100)
    prometheus.start()
    for path, cause in (("/api/v1/write", "404: remote write receiver needs to be enabled"),
                        ("/api/v1/query", "it answers 400")):
        forward(hub, prometheus, "url", path)
        wait_for(lambda: state(hub)["error"] or state(hub)["refusal"])
        assert cause in (state(hub)["error"] or "")
    prometheus.stop()
    settle(forward(hub, prometheus.start(RECEIVE), "url"), 10)
    assert prometheus.history("sweat_gpu_power_watts", "node") == {"n1": powers(start, start + 100)}


def test_a_prometheus_that_has_the_present_takes_the_last_hour(new_hub, prometheus):
    now = int(time.time()) // 10 * 10
    hub = forward(new_hub, prometheus.start(RECEIVE), "age")
    feed(hub, "n1", now - 10, now)
    settle(hub, 1)
    feed(hub, "n2", now - 5400, now)
    wait_for(lambda: state(hub)["samples_sent"] + state(hub)["samples_refused"] == 541)
    taken = prometheus.history("sweat_gpu_power_watts", "node")["n2"]
    assert now - 3610 <= min(taken) <= now - 3000 and taken == powers(min(taken), now)
    assert state(hub)["samples_refused"] == 540 - len(taken)
    assert "out of bounds" in state(hub)["refusal"] and hub.log.count("are dropped") == 1

    forward(hub, prometheus, "age", backfill="50m")
    feed(hub, "n3", now - 5400, now)
    taken = wait_for(lambda: (found := prometheus.history('{node="n3"}', "node").get("n3", {}))
                     and now - 10 in found and found)
    assert now - 3000 <= min(taken) <= time.time() - 3000 and taken == powers(min(taken), now)
    settle(hub, len(taken))


def test_the_tenant_and_credentials_go_with_each_request(new_hub, shared, start):
    context, authority = certificate(new_hub.folder)
    secret = new_hub.folder / "secret"
    secret.write_text("hunter2\n")
    with Gate(shared, context) as gate:
        hub = forward(new_hub, gate, "keys", token_file=secret)
        feed(hub, "n1", start, start + 10)
        assert "cannot verify its certificate" in wait_for(lambda: state(hub)["error"])
        assert not gate.posts

        forward(hub, gate, "keys", token_file=secret, ca_file=authority, tenant="physics")
        settle(hub, 1)
        assert {"Authorization": "Bearer hunter2", "X-Scope-OrgID": "physics",
                "Content-Encoding": "snappy", "Content-Type": "application/x-protobuf",
                "X-Prometheus-Remote-Write-Version": "0.1.0"}.items() <= dict(
                    gate.posts[0].headers).items()

        gate.answer = lambda post: (
            gate.pass_on(post) if post.headers["Authorization"] == "Basic c3dlYXQ6bmV3"
            else (401, {}, b"hunter2 is wrong"))
        forward(hub, gate, "keys", user="sweat", password_file=secret, ca_file=authority)
        feed(hub, "n1", start + 10, start + 20)
        assert "refuses the hub's credentials" in wait_for(lambda: state(hub)["error"])
        secret.write_text("new\n")
        settle(hub, 1)
        assert "hunter2" not in hub.log and "X-Scope-OrgID" not in gate.posts[-1].headers
    assert shared.history('{cluster="keys"}', "node") == {"n1": powers(start, start + 20)}
