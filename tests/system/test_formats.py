"""What a release stored must open in every later one. Never make these fixtures again.

store-1.db.gz holds simulated data: 2.5 hours of one GPU, whose first hour of 10 s data has expired.
Job 1 worked and has ended. Job 2 is idle, and still runs.
"""
import gzip

from harness.process import ROOT

T = 1767225600
FOREVER = dict.fromkeys(("10s", "60s", "300s", "1h", "1d"), "forever")


def test_a_store_of_version_1(new_hub):
    new_hub.data.mkdir()
    (new_hub.data / "sweat.db").write_bytes(
        gzip.decompress((ROOT / "tests" / "fixtures" / "store-1.db.gz").read_bytes()))
    hub = new_hub.start(retention=FOREVER)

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
