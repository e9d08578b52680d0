"""A store on a full disk or with damage, its backup, and a restore."""
import contextlib
import sqlite3
import threading
import time

import pytest

from harness import frames
from harness.clock import RunningClock
from harness.faults import check_store, covered, fill, small_disk
from harness.frames import ended, job
from harness.hub import hours_ago
from harness.process import BUILD, run, wait_for

T = hours_ago(3)
HOUR = dict(since=T, until=T + 3600, period=3600)


def tool(*words, status=0):
    return run([BUILD / "sweat-hub", *words], status)


def fill_store(hub):
    hub.feed("n1", T, T + 3600, lambda at: [{"gpu.util": 80 + at % 70 / 10, "gpu.power": 400}])
    running = job(1, T, [("n1", 0)])
    hub.poll(T + 10, running)
    hub.poll(T + 3600, ended(running, T + 3600))
    hub.wait_for_compaction()
    return hub.states(1, {"working": 3600})


def test_a_full_disk_acknowledges_nothing_and_recovers_by_itself(new_hub):
    hub = new_hub
    with small_disk(hub.data, "8m") as filler:
        fill_store(hub.start())
        fill(filler)
        waiting = [frames.frame("n2", at, [{"gpu.util": 5}], stream=1, sequence=at,
                                extra=frames.raw_record(99, bytes(3000)))
                   for at in range(T, T + 3600, 10)]
        for _ in range(2):
            status, answer = hub.request("POST", "/api/v1/frames", b"".join(waiting), "agent")
            assert status == 503 and "disk is full" in answer["error"]["message"]
            assert hub.request("GET", "/healthz", who=None)[0] == 503
            assert covered(hub, "gpu.util", **HOUR) == {T: 3600}
            assert hub.get("jobs/1")["verdict"] == "working"
            hub.kill()
            hub.start()
        filler.unlink()
        assert hub.push(*waiting)["stored"] == 360
        hub.wait_for_compaction()
        assert hub.series("gpu.util", stat="covered", **HOUR) == [{T: 3600}] * 2
        check_store(hub)
        hub.stop()


def damage(hub, statement):
    hub.stop()
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        assert store.execute(statement).rowcount


def test_a_damaged_chunk_is_named_and_never_shown(hub):
    fill_store(hub)
    damage(hub, "UPDATE chunks_1h SET body = substr(body, 1, 3)")
    assert "is damaged: chunk " in tool("check", "--data", hub.data, status=1).stderr
    hub.start()
    answer = hub.get("query", status=503, metric="gpu.util", **HOUR)
    assert "is damaged" in answer["error"]["message"]
    assert hub.push(frames.frame("n1", time.time() - 10))["stored"] == 1


def test_a_damaged_run_in_the_queue_is_named_at_the_start(hub):
    fill_store(hub)
    argv = hub.process.args
    damage(hub, "UPDATE runs SET body = substr(body, 1, 3)")
    assert "is damaged: run " in tool("check", "--data", hub.data, status=1).stderr
    assert "is damaged: run " in run(argv, 1).stderr


@pytest.mark.parametrize("table, what, lost", [("frames", "frame", 10), ("sheaves", "sheaf", 300)])
def test_a_damaged_frame_or_sheaf_is_a_gap(new_hub, table, what, lost):
    hub, clock = new_hub, RunningClock(new_hub.folder)
    clock.set(T + 1800)
    hub.start(env=clock.env).feed("n1", T, T + 400, lambda at: [{"gpu.util": 50}])
    wait_for(lambda: hub.sql("SELECT count(*) FROM sheaves"))
    damage(hub, f"UPDATE {table} SET body = substr(body, 1, length(body) - 1) || x'7f'"
                f" WHERE id = (SELECT min(id) FROM {table})")
    assert f"is damaged: {what} " in tool("check", "--data", hub.data, status=1).stderr
    hub.start().wait_for_compaction()
    assert covered(hub, "gpu.util", **HOUR) == {T: 400 - lost}
    check_store(hub)


def test_damaged_pages_are_named_and_make_no_backup(hub):
    fill_store(hub)
    page = hub.sql("SELECT rootpage FROM sqlite_master WHERE name = 'nodes'")
    hub.stop()
    with open(hub.data / "sweat.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    before = (hub.data / "sweat.db").read_bytes()
    for words in (["check"], ["backup", hub.folder / "copy"], ["--listen", "127.0.0.1:0"]):
        message = tool("--data", hub.data, *words, status=1).stderr
        assert "sweat.db" in message and ("damaged" in message or "malformed" in message)
    assert (hub.data / "sweat.db").read_bytes() == before
    assert not list((hub.folder / "copy").glob("sweat.db*"))


def test_a_backup_under_load_restores_all_that_was_acknowledged_before_it(new_hub):
    hub = new_hub.start(hub={"tls": "on"})
    report, pin = fill_store(hub), hub.wait_for_log(r"fingerprint \S+")[0]
    hub.token("alice")
    sent, done = [], threading.Event()

    def push():
        while not done.is_set():
            frame = frames.frame("n2", T + len(sent) * 10, [{"gpu.util": 5}], stream=1,
                                 sequence=len(sent))
            hub.push(frame)
            sent.append(frame)
    pusher = threading.Thread(target=push)
    pusher.start()
    try:
        before = wait_for(lambda: len(sent) > 2 and len(sent))
        backup = hub.folder / "backups" / "monday"
        tool("--data", hub.data, "backup", backup)
        wait_for(lambda count=len(sent): len(sent) > count + 1)
    finally:
        done.set()
        pusher.join()
    assert {path.stat().st_mode & 0o077 for path in (backup, *backup.iterdir())} == {0}
    assert "is left alone" in tool("--data", hub.data, "backup", backup, status=1).stderr
    assert "another process" in tool("--data", hub.data, "restore", backup, status=1).stderr
    hub.stop()
    assert "is left alone" in tool("--data", hub.data, "restore", backup, status=1).stderr

    hub.data.rename(hub.folder / "old")
    tool("--data", hub.data, "restore", backup)
    assert pin in hub.start(hub={"tls": "on"}).log
    assert hub.get("jobs/1", "alice")["gpus"] == report["gpus"]
    outcome = hub.push(*sent)
    assert outcome["repeated"] >= before and outcome["stored"] >= 1
    assert covered(hub, "gpu.util", node="n2", **HOUR) == {T: len(sent) * 10}
    check_store(hub)


@pytest.mark.parametrize("words, status, cause", [
    (["check"], 1, "sweat.db: No such file"), (["restore", "/nowhere"], 1, "/nowhere/sweat.db"),
    (["backup"], 2, "takes one folder"), (["check", "x"], 2, "--data"), (["x"], 2, "'x'")])
def test_mistakes_are_named(tmp_path, words, status, cause):
    assert cause in tool("--data", tmp_path, *words, status=status).stderr
    assert not list(tmp_path.glob("sweat.db*"))
