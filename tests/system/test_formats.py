"""What a release stored must open in every later one. Never make these fixtures again.

store-1.db.gz holds simulated data: 2.5 hours of one GPU, whose first hour of 10 s data has expired.
Job 1 worked and has ended. Job 2 is idle, and still runs.

store-3.db.gz holds 70 simulated minutes. Job 1 was starved, met an Xid and has ended. Job 2 began
to spin two minutes before its last checkpoint. Job 3 works on a MIG slice.

store-4.db.gz holds 75 simulated minutes, the last 15 of them in sheaves and frames. Job 1 worked
and has ended. Job 2 is idle, and still runs. The rule "warm" fires for the last five minutes' heat.

store-5.db.gz holds a simulated hour, all of it compacted, and ten minutes in sheaves and frames.
Its readings are those of `varied`, which scatter, climb, jump and stand still.

recording-1.swf is three seconds of `sweat stat` with the stand-in driver.
"""
import gzip

from harness.process import BUILD, ROOT, run, wait_for
from harness.story import explain, kinds

FIXTURES = ROOT / "tests" / "fixtures"
T = 1767225600
FOREVER = dict.fromkeys(("10s", "60s", "300s", "1h", "1d", "events"), "forever")


def open_store(hub, version):
    hub.data.mkdir()
    (hub.data / "sweat.db").write_bytes(
        gzip.decompress((FIXTURES / f"store-{version}.db.gz").read_bytes()))
    return hub.start(retention=FOREVER)


def test_a_store_of_version_1(new_hub):
    hub = open_store(new_hub, 1)

    gpu, = hub.states(1, {"working": 1800})["gpus"]
    assert (gpu["uuid"], gpu["util_mean"], gpu["in_use_seconds"]) == ("GPU-n1-0", 80, 1800)
    assert hub.states(2, {"idle": 7000})["user"] == "bob"
    assert hub.series("gpu.util", job=1, period=86400, stat="max") == [{T: 90}]
    assert hub.series("gpu.power", job=2, period=3600) == [{T: 70, T + 3600: 70, T + 7200: 70}]
    span = dict(since=T, until=T + 9000)
    assert hub.series("cpu.util", period=10, **span) == [
        dict.fromkeys(range(T + 3600, T + 9000, 10), 25)]
    assert hub.series("gpu.util", period=300, **span)[0][T + 1800] == 53.33
    assert hub.get("nodes/n1")["cpu_count"] == 32
    wait_for(lambda: hub.sql("SELECT count(*) FROM briefs WHERE length(body)"), what="a brief")
    assert [row["id"] for row in hub.get("jobs", since=T, verdict="working")["items"]] == ["1"]


def test_a_store_of_version_3(new_hub):
    hub = open_store(new_hub, 3)

    starved = hub.states(1, {"starved": 1800})
    assert kinds(starved) == ["xid"] and "--cpus-per-gpu=8" in starved["advice"]
    assert set(starved["gpus"][0]["util_timeline"]) == {40}
    hub.states(2, {"working": 3480, "hung": 720})
    assert hub.states(3, {"working": 2100})["gpus"][0]["name"] == "n1:2/0"
    assert [set(points.values()) for points in hub.series("job.cpu_used", job=1)] == [{4}]
    assert hub.get("events", job=1)["items"][0]["pid"] == 77
    total = hub.get("ledger", since=T, until=T + 4200)["total"]
    assert {state: seconds for state, seconds in total["states"].items() if seconds} == {
        "free": 2400, "working": 5580, "hung": 720, "starved": 1800}
    assert total["energy_kwh"] == 0.721


def test_a_store_of_version_4(new_hub):
    hub = open_store(new_hub, 4)

    hub.states(1, {"working": 1800})
    assert hub.states(2, {"idle": 4500})["user"] == "bob"
    assert [row["id"] for row in hub.get("jobs", since=T, verdict="working")["items"]] == ["1"]
    assert hub.series("gpu.temperature", node="n1", gpu=0, since=T, until=T + 4500, period=10) == [
        {at: 90 if at >= T + 4200 else 60 for at in range(T, T + 4500, 10)}]
    assert hub.get("alerts/rules/warm")["when"] == "gpu.temperature > 85"
    alert, = hub.get("alerts", rule="warm", since=T)["items"]
    assert (alert["place"], alert["fired"]) == ("n1:0", T + 4515)


def varied(at):
    step = at // 10
    noise = (step * step * 7919 + step * 104729) % 1009
    is_busy = step % 150 < 110
    return {"gpu.power": 480 + noise % 23 + 200 * (noise < 20) if is_busy else 70,
            "gpu.util": (85 + noise % 7) * is_busy,
            "gpu.temperature": 40 + step // 9 + noise % 2,
            "gpu.energy": 10 ** 9 + 4900 * step + noise % 50,
            "gpu.sm_clock": 1980 if is_busy else 345}


def test_a_store_of_version_5(new_hub):
    hub = open_store(new_hub, 5)

    for metric in varied(0):
        assert hub.series(metric, since=T, until=T + 4200, period=10) == [
            {T + at: varied(at)[metric] for at in range(0, 4200, 10)}]
        assert hub.series(metric, since=T, until=T + 4200, period=60, stat="max") == [
            {T + at: max(varied(each)[metric] for each in range(at, at + 60, 10))
             for at in range(0, 4200, 60)}]
    assert hub.report(1)["user"] == "alice"


def test_a_recording_of_version_1():
    path = FIXTURES / "recording-1.swf"
    lines = run([BUILD / "sweat", "stat", "-p", path]).stdout.splitlines()
    assert (len(lines), lines[2].split()) == (
        5, ["16:47:10", "512", "50", "-", "31", "-", "40", "21", "18"])
    gpus = explain(path)["gpus"]
    assert [(gpu["name"], gpu["util_mean"], gpu["power_mean"]) for gpu in gpus] == [
        ("desk:0", 81, 412), ("desk:1", 0, 70)]
