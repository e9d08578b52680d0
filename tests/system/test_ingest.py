"""What the hub takes, what it refuses, and what it does with repeats."""
import os
import resource
import sqlite3
import time

import pytest

from harness.frames import field, frame, raw_record, record, seal, snapshot, uint
from harness.hub import hours_ago
from harness.process import BUILD, run

T = hours_ago(3)
GOOD = frame("n1", T, [{"gpu.util": 50}])


def covered(hub):
    return hub.series("gpu.util", since=T, period=10, stat="covered")


@pytest.mark.parametrize("bad, status, cause", [
    (GOOD[:-3], 400, "torn frame"),
    (GOOD[:7], 400, "torn frame"),
    (GOOD[:-1] + b"\x77", 400, "checksum"),
    (b"hello, this is not one", 400, "not a sweat frame"),
    (seal(GOOD[12:], version=2), 400, "format version 2"),
    (frame("n1", T, extra=raw_record(99, bytes(1 << 20))), 400, "oversized frame"),
    (bytes(5 << 20), 413, "too large"),
    (seal(b""), 400, "out of range"),
    (seal(GOOD[12:] + b"\x03\x7f"), 400, "malformed"),
    (frame("n1", T, extra=raw_record(3, field(5))), 400, "malformed"),
    (frame("n1", T, extra=record(4, 0, 1)), 400, "not listed"),
    (frame("n1", T, [{"uuid": "GPU-a"}, {"uuid": "GPU-a"}]), 400, "twice"),
    (frame("a b\n", T), 400, "usable name"),
    (frame("n1", T, length=0), 400, "out of range"),
    (snapshot(T, []), 403, "may not push"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_frame_is_named_and_nothing_of_its_push_is_stored(hub, bad, status, cause):
    got, answer = hub.request("POST", "/api/v1/frames", GOOD + bad, who="agent")
    assert got == status and cause in answer["error"]["message"]
    assert hub.get("nodes")["items"] == []
    assert hub.push(GOOD)["stored"] == 1


def test_repeats_are_told_by_sequence_and_never_by_time(hub):
    frames = [frame("n1", T + 10 * number, [{"gpu.util": 50}], stream=77, sequence=number)
              for number in range(5)]
    assert hub.push(frames[0], frames[3], frames[3])["repeated"] == 1
    hub.wait_for_compaction()
    hub.kill()
    answer = hub.start().push(*reversed(frames))
    assert (answer["stored"], answer["repeated"]) == (3, 2)
    assert hub.push(*frames)["repeated"] == 5
    assert covered(hub) == [{T + 10 * number: 10 for number in range(5)}]
    halves = [frame("n1", T + 100 + at, [{"gpu.util": 50}], length=5) for at in (0, 5)]
    assert hub.push(*halves)["stored"] == 2


def test_what_a_newer_agent_adds_is_skipped(hub):
    unknown_metric = raw_record(3, field(0) + uint(2000 << 2 | 3) + bytes(4) + uint(7 << 2)
                                + field(250))
    longer_record = record(5, "future", 0, "", "a new field", 12)
    hub.push(frame("n1", T, [{"gpu.util": 50}],
                   extra=raw_record(99, b"news") + unknown_metric + longer_record))
    assert hub.series("gpu.power", since=T, period=10) == [{T: 250}]


def test_an_impossible_value_is_unknown(hub):
    hub.push(frame("n1", T, [{"gpu.util": 4294967295, "gpu.power": 250}]))
    assert covered(hub) == [{}]
    assert hub.series("gpu.power", since=T, period=10) == [{T: 250}]


def test_a_wrong_clock_is_told_from_a_backlog(hub):
    def push(body, offset, shift=0):
        return hub.request("POST", "/api/v1/frames", body, "agent", {
            "Sweat-Clock": int((time.time() + offset) * 1000), "Sweat-Clock-Shift": shift * 1000})
    status, answer = push(GOOD, -3600)
    assert (status, answer["error"]["code"]) == (409, "clock_skew")
    assert answer["time"] == pytest.approx(time.time(), abs=5)
    assert push(GOOD, -3600, 3600)[1]["stored"] == 1
    assert push(frame("n1", T, [{"gpu.util": 5}]), 0)[1]["stored"] == 1
    assert push(frame("n1", time.time() + 600), 0)[1]["too_new"] == 1
    assert covered(hub) == [{T: 10, T + 3600: 10}]


def test_a_push_that_cannot_be_written_is_not_acknowledged(hub):
    limits = resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    status, answer = hub.request("POST", "/api/v1/frames", GOOD, who="agent")
    assert (status, answer["error"]["code"]) == (503, "store_failed")
    assert hub.request("GET", "/healthz", who=None)[0] == 503
    assert hub.get("nodes")["items"] == []
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, limits)
    assert hub.push(GOOD)["stored"] == 1
    assert hub.request("GET", "/healthz", who=None)[0] == 200
    assert covered(hub) == [{T: 10}]


def test_a_store_that_is_not_ours_or_is_newer_is_left_alone(hub):
    command = [BUILD / "sweat-hub", "--data", hub.data, "--listen", "127.0.0.1:0"]
    assert "another process is using it" in run(command, 1).stderr
    hub.stop()
    path = hub.data / "sweat.db"
    for pragma, cause in (("user_version = 99", "store version 99"),
                          ("application_id = 1", "not a sweat store")):
        store = sqlite3.connect(path)
        store.execute(f"PRAGMA {pragma}")
        store.close()
        before = path.read_bytes()
        assert cause in run(command, 1).stderr
        assert path.read_bytes() == before
    path.write_bytes(os.urandom(8192))
    assert "not a database" in run(command, 1).stderr
