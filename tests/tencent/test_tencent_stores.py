"""Series that are far away or cannot be read, which must never look like a job without data."""
import contextlib
import sqlite3

import pytest

from harness.frames import ended, job
from harness.hub import hours_ago
from harness.tencent import Caller, instance, iso, points
from harness.victoria import Victoria

T = hours_ago(4)


@pytest.fixture
def victoria(tmp_path):
    server = Victoria(tmp_path).start()
    yield server
    server.stop()


def fill(hub):
    """Fifty jobs, each with one GPU whose utilisation is the job's id."""
    jobs = [job(id, T, [(f"n{id // 10}", id % 10)]) for id in range(10, 60)]
    for node in range(1, 6):
        hub.feed(f"n{node}", T, T + 600,
                 lambda at: [{"gpu.util": 10 * node + index} for index in range(10)])
    hub.poll(T + 10, *jobs)
    hub.poll(T + 610, *(ended(one, T + 600) for one in jobs))
    hub.wait_for_compaction()


def ask(caller, period=300, method="POST"):
    return caller.call("GetMonitorData", {"http": {"reqMethod": method}}, MetricName="Gpuutil",
                       Instances=[instance(TaskId=str(id)) for id in range(10, 60)],
                       Period=period, StartTime=iso(T), EndTime=iso(T + 600))


def test_series_come_back_from_victoriametrics_and_its_outage_is_an_error(sdk, new_hub, victoria):
    hub = new_hub.start(**victoria.settings())
    fill(hub)
    hub.wait_for_move()
    hub.restart(**victoria.settings())
    alice = Caller(sdk, hub, "alice")
    for period, method in ((300, "POST"), (10, "GET")):
        answer = ask(alice, period, method)
        assert answer.get("Msg") == "", answer
        assert [points(entry) for entry in answer["DataPoints"]] == [
            dict.fromkeys(range(T, T + 600, period), id) for id in range(10, 60)]
    victoria.kill()
    error = ask(alice, 60)["Error"]
    assert error["Code"] == "InternalError" and "VictoriaMetrics" in error["Message"]


def test_a_failing_store_is_an_error(sdk, new_hub):
    new_hub.back_end = {}
    hub = new_hub.start()
    fill(hub)
    hub.stop()
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        store.execute("UPDATE chunks_300s SET body = x'ff'")
    error = ask(Caller(sdk, hub.start(), "alice"))["Error"]
    assert error["Code"] == "InternalError" and "store failed" in error["Message"]
