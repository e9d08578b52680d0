"""Older series in a real VictoriaMetrics. The frames are simulated."""
import concurrent.futures
import re
import signal
import time

import pytest

from harness.frames import MIB, ended, frame, job
from harness.hub import Hub, hours_ago
from harness.nginx import Nginx
from harness.process import BUILD, run, wait_for, write_settings
from harness.prometheus import complaints, samples
from harness.victoria import Victoria, Vmauth

PERIODS = (10, 60, 300, 3600, 86400)

# So long ago that even the days' chunk is complete.
T = hours_ago(24 * 20) // 86400 * 86400
KEPT = {"retention": {"10s": "25d"}}


@pytest.fixture
def victoria(tmp_path):
    server = Victoria(tmp_path)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """For the tests that leave it running."""
    server = Victoria(tmp_path_factory.mktemp("shared")).start()
    yield server
    server.stop()


def busy(at):
    """With extremes, partial windows, and a number of more digits than VictoriaMetrics keeps."""
    return [{"gpu.util": (90 + at % 70 / 10, 80, 100, 10000 - at % 3 * 1000), "gpu.power": 500,
             "gpu.ecc_uncorrected": 987654321012 + at * 7, "gpu.mem_used": at * MIB}]


def answers(hub, start=T):
    return [hub.series(metric, period=period, stat=stat, since=start, until=start + 3600)
            for metric in ("gpu.util", "gpu.ecc_uncorrected", "gpu.mem_used")
            for period in PERIODS for stat in ("mean", "min", "max", "covered")]


def fill(hub, start=T, gpus=busy):
    hub.feed("n1", start, start + 1200, gpus)
    wait_for(lambda: hub.sql("SELECT count(*) FROM frames") == 0, what="compaction")
    found = answers(hub, start)
    assert all(series and series[0] for series in found)
    return found


def on_sqlite(hub, **sections):
    return hub.start(**{"store": {"series": "sqlite"}, **KEPT, **sections})


def count(hub, stem):
    return sum(hub.sql(f"SELECT count(*) FROM {stem}_{period}")
               for period in ("10s", "60s", "300s", "1h", "1d"))


def storage(hub, who="admin"):
    return hub.get("status", who)["storage"]


def gauges(hub):
    page = hub.request("GET", "/metrics", who="alice")[1].decode()
    assert not complaints(page)
    return {series.removeprefix("sweat_hub_victoriametrics_"): value
            for series, value in samples(page).items() if "victoriametrics" in series}


def test_a_simulated_history_moves_over_and_back_and_every_answer_stays(new_hub, shared):
    hub = on_sqlite(new_hub)
    (hub.folder / "scheduler.token").write_text(hub.token("sim", "scheduler"))
    run([BUILD / "sweat-sim", "--hub", hub.url, "--token-file", hub.data / "agent.token",
         "--scheduler-token-file", hub.folder / "scheduler.token", "--nodes", 3, "--gpus", 2,
         "--history", "4h", "--poll", "1m", "--scenario", "jobs"])
    span = dict(since=hours_ago(4), until=hours_ago(2))
    wait_for(lambda: not hub.sql(f"SELECT count(*) FROM frames WHERE to_ms < {hours_ago(1)}000"))
    wait_for(lambda: not hub.sql("SELECT count(*) FROM runs WHERE end_s AND NOT judged"))
    metrics = [item["name"] for item in hub.get("metrics", limit=1000)["items"]]
    jobs = [item["id"] for item in hub.get("jobs", **span)["items"] if item["verdict"]][:4]
    words = [word for name, value in span.items() for word in (f"--{name}", value)]

    def everything():
        found = [hub.get("query", metric=metric, period=period, stat=stat, **span)["items"]
                 for metric in metrics if not metric.startswith("job.")
                 for period, stat in ((10, "mean"), (10, "max"), (60, "min"), (300, "covered"))]
        found += [hub.get("query", metric=metric, job=job_id, period=period, **span)["items"]
                  for metric in ("gpu.util", "job.cpu_used", "mem.used") for job_id in jobs
                  for period in (10, 300, 3600)]
        found += [hub.get(f"alerts/replays/{rule}", target="cluster", **span)["alerts"]
                  for rule in ("low-utilisation", "hung-job", "silent-agent")]
        return found + [hub.cli("query", "gpu.power", "--by", "node", "--csv", *words).stdout]
    before = everything()
    assert len(jobs) > 1 and sum(bool(items) for items in before) > 200

    hub.restart(**shared.settings(), **KEPT)
    hub.wait_for_log("moving the history to VictoriaMetrics: 0%")
    assert "the history is moving to VictoriaMetrics" in hub.cli("status").stdout
    hub.wait_for_log("moving the history to VictoriaMetrics: done")
    hub.wait_for_move()
    assert count(hub, "receipts") and storage(hub)["chunks_stuck"] == 0
    assert everything() == before
    assert "older ones are in VictoriaMetrics" in hub.cli("status").stdout

    hub.stop()
    refusal = run([BUILD / "sweat-hub", "--data", hub.data, "--listen", "127.0.0.1:0"], 1).stderr
    assert "older series are in VictoriaMetrics" in refusal
    on_sqlite(hub, victoriametrics={"url": shared.url})
    hub.wait_for_log("moving the history back from VictoriaMetrics: done")
    hub.stop()
    on_sqlite(hub, victoriametrics={})
    assert count(hub, "receipts") == 0 and everything() == before


def test_an_outage_and_a_kill_lose_nothing_and_are_shown(new_hub, victoria):
    hub = on_sqlite(new_hub)
    expected = fill(hub)
    # It keeps new samples in memory for 5 s.
    settings = dict(**victoria.start().settings(settle="7s", timeout="2s"), **KEPT)
    hub.restart(**settings)
    wait_for(lambda: '"stat":"covered"' in victoria.fetch(
        "/api/v1/export", **{"match[]": '{period="1d"}'}), what="samples that are not on disk")
    victoria.kill()
    wait_for(lambda: storage(hub)["writing"]["failing_since"])
    assert {'failing{operation="writing"}': 1, "missing": 0, "chunks_stuck": 0,
            "move_percent": storage(hub)["move_percent"]}.items() <= gauges(hub).items()
    assert count(hub, "receipts") == 0 and answers(hub) == expected
    victoria.start()
    hub.wait_for_move()
    victoria.kill()

    refusal = hub.get("query", metric="gpu.util", since=T, until=T + 600, status=503)["error"]
    assert refusal["code"] == "series_unavailable"
    assert "cannot be read from VictoriaMetrics: cannot connect" in refusal["message"]
    assert "VictoriaMetrics" in hub.cli("alert", "replay", "silent-agent", "--since", T,
                                        "--until", T + 600, "--target", "cluster", status=1).stderr
    assert "reading from VictoriaMetrics has FAILED" in hub.cli("status").stdout
    assert gauges(hub)['failing{operation="reading"}'] == 1
    assert "older series cannot be shown" in hub.cli("doctor", status=1).stdout
    assert storage(hub, "alice")["reading"] == {
        "failing_since": pytest.approx(time.time(), abs=60), "error": None}
    now = int(time.time()) // 10 * 10
    hub.feed("n1", now - 20, now, busy)
    assert len(hub.series("gpu.util", since=now - 20)[0]) == 2

    victoria.start().process.send_signal(signal.SIGSTOP)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        hung = pool.submit(hub.get, "query", metric="gpu.util", since=T, until=T + 600, status=503)
        assert hub.series("gpu.util", since=now - 20) and not hung.done()
        assert "no answer within 2s" in hung.result()["error"]["message"]
    victoria.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not storage(hub)["reading"]["failing_since"])
    assert answers(hub) == expected
    wait_for(lambda: [len(set(samples)) for _, samples in victoria.export("sweat_gpu_power_watts")
                      ] == [122], what="the readings that came during the outage")


def test_late_frames_and_late_jobs_meet_series_that_have_moved(new_hub, shared):
    hub = new_hub.start(**shared.settings(), **KEPT)
    hub.feed("n1", T, T + 600, busy)
    hub.wait_for_compaction()
    hub.wait_for_move()
    hub.feed("n1", T + 600, T + 1200, lambda at: [{"gpu.util": 0, "gpu.power": 60}])
    running = job(7, T, [("n1", 0)])
    hub.poll(T + 10, running)
    hub.poll(T + 1200, ended(running, T + 1200))
    hub.states(7, {"working": 600, "idle": 600})
    hub.wait_for_compaction()
    hub.wait_for_move()
    assert count(hub, "chunks") == 0
    assert hub.series("gpu.power", period=3600, since=T, until=T + 3600) == [{T: 280}]

    # The run's own hour has to outlast the 10 s data, which must be fetched for that.
    hub.restart(**shared.settings(), retention={"10s": "1d"})
    wait_for(lambda: hub.sql("SELECT count(*) FROM receipts_10s") == 0, what="expiry")
    assert hub.series("gpu.power", job=7, period=3600, since=T, until=T + 3600) == [{T: 280}]


def test_hubs_share_a_server_through_vmauth_with_a_clusters_urls(tmp_path, shared):
    # Debian has no vminsert or vmselect, so nginx stands in for them and strips their prefixes.
    fronts = Nginx(tmp_path, "http").start(f"""location / {{
        rewrite ^/(insert|select)/[0-9:]+/prometheus(/.*) $2 break; proxy_pass {shared.url}; }}""")

    def routes(tenant):
        return [{"src_paths": [f"/{side}/{tenant}/prometheus/api/v1/{path}"],
                 "url_prefix": fronts.url}
                for side, path in (("insert", "write"), ("select", "export"))]
    secret = tmp_path / "secret"
    secret.write_text("wrong\n")
    proxy = Vmauth(tmp_path).start(
        {"username": "north", "password": "open sesame", "url_map": routes("42:7")},
        {"bearer_token": "open sesame", "url_map": routes(0)})
    ways = dict(
        north=dict(url=proxy.url, tenant="42:7", user="north", password_file=secret),
        south=dict(url="", insert_url=f"{proxy.url}/insert/0/prometheus/",
                   select_url=f"{proxy.url}/select/0/prometheus", token_file=secret))
    hubs = {}
    try:
        for name, way in ways.items():
            (tmp_path / name).mkdir()
            hubs[name] = Hub(tmp_path / name).start(**shared.settings(**way), **KEPT,
                                                    hub={"cluster": name})
        expected = {name: fill(hub, gpus=lambda at: busy(at + len(name) * ord(name[0]) * 10))
                    for name, hub in hubs.items()}
        assert expected["north"] != expected["south"]
        for hub in hubs.values():
            wait_for(lambda: "refuses the hub's credentials" in hub.cli("status").stdout)
        secret.write_text("open sesame\n")
        for name, hub in hubs.items():
            hub.wait_for_move()
            assert answers(hub) == expected[name]
            assert not re.search("sesame|wrong|Basic", hub.log)
        assert sorted((labels["cluster"], labels["node"], labels["gpu"], labels["uuid"])
                      for labels, _ in shared.export('sweat_gpu_power_watts{cluster=~".*th"}')) == [
            (name, "n1", "0", "GPU-n1-0") for name in ways]
    finally:
        for server in (*hubs.values(), proxy, fronts):
            server.stop()


def test_what_it_would_not_keep_stays_and_what_it_has_lost_is_not_made_up(new_hub, victoria):
    hub = on_sqlite(new_hub)
    expected = fill(hub)
    hub.restart(**victoria.start(retention="1").settings(), **KEPT)
    hub.wait_for_move(("10s", "60s"))
    assert storage(hub)["periods_not_moved"] == [300, 3600, 86400]
    assert "those at 5m, 1h, 1d stay in SQLite" in hub.cli("status").stdout
    assert hub.sql("SELECT count(*) FROM receipts_300s") == 0

    victoria.fetch("/api/v1/admin/tsdb/delete_series", **{"match[]": '{stat="max",period="60s"}'})
    asked = dict(period=60, since=T, until=T + 3600)
    assert "no longer has all that was moved there, such as gpu.util at 60s" in hub.get(
        "query", metric="gpu.util", status=503, **asked)["error"]["message"]
    assert "missing = gap" in hub.cli("doctor", status=1).stdout
    assert hub.series("gpu.power", **asked) == [{at: 500 for at in range(T, T + 1200, 60)}]
    hub.restart(**victoria.settings(missing="gap"), **KEPT)
    assert hub.series("gpu.util", **asked) == [{}]
    assert answers(hub)[:4] == expected[:4]


def test_a_window_that_was_forwarded_half_done_is_read_back_whole(new_hub, shared):
    start = hours_ago(5)
    settings = shared.settings()
    new_hub.back_end = {}  # Nothing is to move before the restart.
    hub = new_hub.start(store=dict(settings["store"], recent="1d"), hub={"cluster": "halves"},
                        victoriametrics=settings["victoriametrics"])
    hub.push(frame("n1", start, [{"gpu.power": 100}], length=5),
             frame("n1", start + 10, [{"gpu.power": 400}]))
    selector = 'sweat_gpu_power_watts{cluster="halves"}'
    assert wait_for(lambda: shared.export(selector))[0][1] == [(start * 1000, 100),
                                                               (start * 1000 + 10000, 400)]
    hub.push(frame("n1", start + 5, [{"gpu.power": 300}], length=5))
    hub.wait_for_compaction()
    hub.restart(**settings)
    hub.wait_for_move()
    assert hub.series("gpu.power", period=10, since=start, until=start + 60) == [
        {start: 200, start + 10: 400}]


@pytest.mark.parametrize("sections, cause", [
    ({"store": {"series": "influx"}}, "'influx' is neither sqlite nor victoriametrics"),
    ({"store": {"series": "victoriametrics"}}, "give either url, or both insert_url and"),
    ({"victoriametrics": {"insert_url": "http://a"}}, "give either url, or both insert_url and"),
    ({"victoriametrics": {"url": "vm:8428"}}, "url: write it as http://HOST:PORT"),
    ({"victoriametrics": {"url": "http://a/api/v1/write"}}, "only what comes before /api/v1"),
    ({"victoriametrics": {"url": "http://a", "tenant": "physics"}}, "ACCOUNT:PROJECT, in numbers"),
    ({"victoriametrics": {"url": "http://a", "user": "u"}}, "user and password_file go together"),
    ({"victoriametrics": {"url": "http://a", "missing": "zero"}}, "neither error nor gap"),
    ({"remote_write": {"url": "http://u:hunter2@a/"}}, "set user and password_file instead"),
    ({"remote_write": {"url": "http://a", "token_file": "hunter2"}}, "token_file cannot be read"),
    ({"remote_write": {"tenant": "a"}}, "[remote_write]: it has settings, but no url"),
])
def test_bad_settings_are_named(tmp_path, sections, cause):
    result = run([BUILD / "sweat-hub", "--data", tmp_path / "data", "--config",
                  write_settings(tmp_path / "hub.conf", sections)], 1)
    assert cause in result.stderr and "hunter2" not in result.stderr
