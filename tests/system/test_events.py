"""Xids and slurmd's errors, from their logs to `sweat events`. /dev/kmsg is a file written here."""
import contextlib
import re
import shutil
import sqlite3
import time

import pytest

from harness import frames
from harness.frames import ended, job
from harness.hub import hours_ago
from harness.process import BUILD, lines_on_terminal, wait_for

XID = "NVRM: Xid (PCI:0000:{}:00): {}, pid={}, name=python, Ch 00000008"


class Node:
    """An agent with a kernel log and a slurmd log. Its GPUs are on the buses 18 and 19."""

    def __init__(self, agent, machine):
        self.agent, self.hub, self.machine = agent, agent.hub, machine
        self.slurmd = machine.folder / "slurmd.log"
        self.boot("first")

    def boot(self, name):
        self.machine.write("proc/sys/kernel/random/boot_id", name)
        self.machine.write("dev/kmsg", "")
        self.sequence = 0

    def start(self):
        self.agent.start("--sysroot", self.machine.root, slurmd_log=self.slurmd)
        return self

    def kernel(self, *texts, prefix=4, age=0):
        with open(self.machine.root / "dev/kmsg", "a") as log:
            for text in texts:
                uptime_us = int((time.monotonic() - age) * 1e6)
                log.write(f"{prefix},{self.sequence},{uptime_us},-;{text}\n")
                self.sequence += 1

    def log(self, *texts, stamp=None):
        with open(self.slurmd, "a") as log:
            log.writelines(f"[{stamp or time.strftime('%FT%T.000', time.gmtime())}] {text}\n"
                           for text in texts)

    def events(self, **parameters):
        return self.hub.get("events", since=0, limit=1000, **parameters)["items"]

    def settle(self):
        """The events, once all that the logs hold by now has reached the hub."""
        now = time.time()

        def has_passed():
            status, node = self.hub.request("GET", "/api/v1/nodes/gpu01")
            return status == 200 and node["agent"]["time"] > now + 1 and len(node["gpus"]) == 2
        wait_for(has_passed)
        return self.events()


@pytest.fixture
def node(agent, machine):
    return Node(agent, machine)


def brief(events):
    return [(event["gpu"], event["xid"], event["count"], event["cause"]) for event in events]


def test_an_xid_has_its_time_gpu_meaning_and_cause(node):
    node.kernel(XID.format(19, 31, 4242), age=50)
    node.kernel("NVRM: GPU at PCI:0000:18:00: GPU-1", "usb 1-1: new device", " SUBSYSTEM=pci",
                XID.format(18, 79, "'<unknown>'"), XID.format("c1", 250, 1),
                r"NVRM: The NVIDIA GPU 0000:18:00.0\x0aNVRM: has\x0aNVRM: fallen off the bus")
    # Anyone who may write to the log can write this, but not as the kernel.
    node.kernel(XID.format(18, 48, 1), prefix=12)
    events = node.start().settle()
    assert brief(events) == [("gpu01:1", 31, 1, "program"), ("gpu01:0", 79, 1, "hardware"),
                             (None, 250, 1, None), ("gpu01:0", None, 1, "hardware")]
    assert events[1]["time"] - events[0]["time"] == pytest.approx(50, abs=0.5)
    assert time.time() - 20 < events[1]["time"] < time.time()
    assert (events[0]["pid"], events[0]["uuid"], events[1]["pid"], events[2]["bus"]) == (
        4242, "GPU-gpu01-minor1", None, "0000:c1:00")
    assert events[3]["text"].endswith("has fallen off the bus")
    assert re.search(r"gpu01:0 +xid +1 +hardware +Xid 79: the GPU has fallen off the bus",
                     node.hub.cli("events", "--kind", "xid").stdout)
    assert "Try    drain and reboot" in node.hub.cli("events", "--verbose").stdout
    assert "gpu01:1 Xid 31: a program used" in node.hub.cli("node", "gpu01").stdout


def test_a_storm_is_one_event_and_two_programs_faults_are_two(node):
    node.start().kernel(*[XID.format(18, 13, 7)] * 30000)
    node.settle()
    node.kernel(XID.format(18, 13, 7), XID.format(18, 13, 8), XID.format(19, 13, 7),
                XID.format(18, 119, 1), XID.format(18, 119, 2))
    assert brief(node.settle()) == [
        ("gpu01:0", 13, 30001, "program"), ("gpu01:0", 13, 1, "program"),
        ("gpu01:1", 13, 1, "program"), ("gpu01:0", 119, 2, "hardware")]


def test_a_storm_of_many_processes_names_none_and_holds_up_nothing(node):
    node.kernel(*(XID.format(18 + pid % 2, 31, pid) for pid in range(1, 1501)),
                XID.format(18, 48, 1))
    node.start()
    events = sorted(wait_for(node.events), key=lambda event: (event["xid"], event["bus"]))
    assert [(event["xid"], event["count"], event["pid"], bool(event["text"]))
            for event in events] == [(31, 750, None, False)] * 2 + [(48, 1, 1, True)]


def test_a_slow_storm_is_folded_and_hides_no_fault_of_the_hardware(hub):
    start = hours_ago(2)

    def xid(at):
        code = 79 if at == 0 else 31 if at < 300 else 100 + at // 100 if at % 100 == 0 else 0
        return frames.event(start + at, code=code, pid=at + 1, bus="0000:00:00",
                            text="secret") * bool(code)
    hub.feed("n1", start, start + 800, lambda at: [{"gpu.util": 9}], extra=xid)
    assert [(event["pid"], event["text"], event["count"])
            for event in hub.get("events", cause="program")["items"]] == [
        *((pid, "secret", 1) for pid in (11, 21, 31, 41)), (None, None, 25)]
    assert [event["xid"] for event in hub.get("nodes/n1")["events"]] == [79, 104, 105, 106, 107]
    assert re.findall(r"Xid (\d+)", hub.cli(
        "events", "--cause", "hardware,program", "-n2").stdout) == ["31", "31"]
    assert "is not program" in hub.cli("events", "--cause", "luck", status=2).stderr
    lines = lines_on_terminal([BUILD / "sweat", "events"], 80, SWEAT_HUB=hub.url,
                              SWEAT_TOKEN=hub.token("admin"))
    assert "COUNT" in lines[0] and "Xid 79: the GPU" in lines[1] and max(map(len, lines)) <= 80


@pytest.mark.parametrize("spool_survives", [True, False])
def test_a_restart_repeats_nothing_and_a_reboot_loses_nothing(node, spool_survives):
    node.kernel(XID.format(18, 63, 1), age=70)
    node.kernel(XID.format(18, 63, 1), XID.format(18, 63, 1))
    node.log("error: before")
    before = node.start().settle()
    assert sorted(event["count"] for event in before) == [1, 1, 2]
    node.agent.stop()
    node.hub.restart()
    if not spool_survives:
        shutil.rmtree(node.agent.spool)
    node.kernel(XID.format(19, 94, 1))
    node.log("error: meanwhile")
    after = node.start().settle()
    assert [event for event in after if event in before] == before and len(after) == 5
    node.agent.stop()
    node.boot("second")
    node.kernel(XID.format(19, 48, 1))
    assert [event["xid"] for event in node.start().settle() if event not in after] == [48]


def test_an_xid_that_nvml_and_the_log_both_tell_of_counts_once(node):
    node.start()
    wait_for(lambda: "nvmlDeviceRegisterEvents 1" in node.agent.driver.calls)
    node.agent.driver.set(1, xids="79 43 43")
    wait_for(lambda: sum(event["count"] for event in node.events()) == 3)
    node.kernel(XID.format(19, 79, 5))
    events = node.settle()
    assert brief(events) == [("gpu01:1", 79, 1, "hardware"), ("gpu01:1", 43, 2, "program")]
    assert [(event["pid"], bool(event["text"])) for event in events] == [(5, True), (None, False)]


def test_the_last_xid_of_a_gpu_that_hangs_gets_out_without_the_kernels_log(node):
    (node.machine.root / "dev/kmsg").unlink()
    node.start().settle()
    wait_for(lambda: "nvmlDeviceRegisterEvents 0" in node.agent.driver.calls)
    node.agent.driver.set(0, xids=119, fault="hang")
    assert brief(wait_for(node.events)) == [("gpu01:0", 119, 1, "hardware")]


@pytest.mark.parametrize("file, expected", [
    ("dmesg-decode-xid13-43.log", {13: "program", 43: "program"}),
    ("dmesg-time-format-iso.log", {48: "hardware", 63: "hardware", 94: "hardware", None: None}),
    ("dmesg-with-xid-119.log", {119: "hardware", None: "hardware"}),
    ("dmesg.decode.iso.log.0", {13: "program", 43: "program"})])
def test_real_logs(node, corpus, file, expected):
    lines = [re.sub(r"^(\[.*?\]|(\w+ *:\w+ *: )?\S+) ", "", line) for line in
             (corpus / "xid" / "leptonai_gpud" / file).read_text().splitlines()]
    node.kernel(*lines)
    events = node.start().settle()
    assert {event["xid"]: event["cause"] for event in events} == expected and len(events) <= 8
    assert sum(event["count"] for event in events if event["xid"]) == sum(
        line.startswith("NVRM: Xid") for line in lines)


def test_slurmds_troubles_are_the_nodes_log_through_rotations(node):
    node.log("error: old", stamp="2026-01-01T01:00:00.250+01:00")
    node.log("launch task StepId=3.0: no error: here", "[3.0] error: Detected 1 oom-kill event(s)",
             "WARNING: a \x1b[31mGRES is odd", "error: " + "long " * 9000,
             *(f"error: Unable to register: attempt {n}" for n in range(500)))
    events = node.start().settle()
    assert [(event["text"][:24], event["count"]) for event in events] == [
        ("error: old", 1), ("[3.0] error: Detected 1 ", 1), ("WARNING: a \x1b[31mGRES is ", 1),
        ("error: long long long lo", 1), ("error: Unable to registe", 500)]
    assert events[0]["time"] == 1767225600.25 and "\x1b" not in node.hub.cli("events").stdout
    node.log("error: last of the old file")
    node.slurmd.rename(node.slurmd.with_suffix(".1"))
    node.log("error: first of the new file")
    node.settle()
    node.slurmd.write_text("Jan  1 10:00:00 gpu01 sshd[1]: error: not slurmd's\n"
                           "Jan  1 10:00:01 gpu01 slurmd[2]: fatal: after truncation\n"
                           "Jan  1 10:00:02 gpu01 slurmd[2]: error: half a li")
    assert [event["text"] for event in node.settle()[5:]] == [
        "error: last of the old file", "error: first of the new file", "fatal: after truncation"]


def test_more_kinds_of_lines_than_a_frame_holds_all_arrive(node):
    node.log(*(f"error: {'ab'[n % 2]}{'x' * (n // 2)}" for n in range(110)))
    node.start()
    wait_for(lambda: len(node.events()) == 110)
    pages = [node.hub.get("events", limit=100)]
    pages.append(node.hub.get("events", cursor=pages[0]["next"]))
    assert pages[0]["items"] + pages[1]["items"] == node.events() and pages[1]["next"] is None


def test_a_user_sees_the_events_of_their_own_jobs_gpus_and_no_others(hub):
    start = hours_ago(2)

    def xid(at, bus, code, **rest):
        return frames.event(start + at, code=code, bus=f"0000:0{bus}:00", pid=9, text="secret",
                            **rest)
    events = (xid(10, 0, 13) + xid(300, 0, 31) + xid(310, 1, 43) + xid(320, 2, 94) +
              xid(600.5, 0, 79) + xid(700, 0, 48) + frames.event(start + 300, 3, text="error: x"))
    hub.feed("n1", start, start + 900, lambda at: [{"gpu.util": 9}] * 3,
             extra=lambda at: events * (at == 890))
    running = job(1, start + 100, [("n1", 0), ("n1", 2, 0.5)])
    hub.poll(start + 200, running)
    hub.poll(start + 900, ended(running, start + 600))
    hub.report(1, lambda report: report["gpus"][0]["uuid"])
    assert [(event["xid"], event["pid"], event["text"])
            for event in hub.get("events", "alice", job=1)["items"]] == [
        (31, 9, "secret"), (94, None, None), (79, 9, "secret")]
    assert len(hub.get("events")["items"]) == 7
    assert len(hub.get("events", since=start + 305, until=start + 650, node="n1")["items"]) == 3
    hub.get("events", "alice", 403)
    hub.get("events", "alice", 403, job=1, kind="slurmd")
    hub.get("events", "bob", 404, job=1)
    hub.get("events", status=404, node="n2")
    assert hub.get("nodes/n1", "alice")["events"] == []
    assert "is not xid, driver" in hub.cli("events", "--kind", "sid", status=2).stderr
    hub.restart(retention={"events": "1h"})
    wait_for(lambda: not hub.get("events")["items"], what="expiry")


def test_a_user_is_shown_no_process_of_the_jobs_before_after_or_beside(hub):
    start = hours_ago(2)

    def event(at, code, pid, bus=0, **rest):
        return frames.event(start + at, code=code, bus=f"0000:0{bus}:00", pid=pid,
                            **{"text": f"pid={pid}", **rest})
    events = (event(295, 45, 1) + event(335, 45, 2) + event(296, 119, 1) + event(336, 119, 2) +
              event(310.5, 31, 1) + event(400, 0, 0, 1, kind=2, text="pid=4 [NV_ERR_NO_MEMORY]") +
              event(410, 0, 0, 1, kind=2, text="odd pid=4") +
              event(590, 94, 0, text="", lines=0, notices=1) + event(620, 94, 3))
    hub.feed("n1", start, start + 900, lambda at: [{"gpu.util": 9}] * 2,
             extra=lambda at: events * (at == 890))
    running = job(1, start + 310, [("n1", 0), ("n1", 1, 0.5)])
    hub.poll(start + 400, running)
    hub.poll(start + 900, ended(running, start + 600))
    hub.report(1, lambda report: report["gpus"][0]["uuid"])
    seen = hub.get("events", "alice", job=1)["items"]
    assert [(event["xid"], event["pid"], event["text"]) for event in seen] == [
        (119, None, None), (31, None, None), (45, 2, "pid=2"), (None, None, None),
        (None, None, None), (94, None, None)]
    assert [event["meaning"] for event in seen[3:5]] == [
        "the driver ran out of memory", "the driver logged a warning"]
    assert all(event["text"] for event in hub.get("events", job=1)["items"])
    assert [event["xid"] for event in hub.get("nodes/n1")["events"]].count(45) <= 1


def test_a_jobs_events_are_paged_across_its_nodes_whatever_else_they_logged(hub):
    start = hours_ago(2)
    for offset, name in enumerate(("n1", "n2", "n3")):
        hub.feed(name, start, start + 300, lambda at: [{"gpu.util": 9}], extra=lambda at: (
            frames.event(start + 20, 3, text="error: x") * (at == 0 and name == "n1") +
            frames.event(start + at + offset, code=31, pid=at, bus="0000:00:00")
            * (at in (50, 100, 250))))
    running = job(1, start + 10, [("n2", 0), ("n1", 0)])
    hub.poll(start + 100, running)
    hub.poll(start + 300, ended(running, start + 200))
    hub.report(1, lambda report: all(gpu["uuid"] for gpu in report["gpus"]))
    hub.stop()
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        store.execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
                      " WHERE i < 9000) INSERT INTO events SELECT NULL, node, first_ms, last_ms,"
                      " body FROM n, (SELECT * FROM events ORDER BY first_ms LIMIT 1)")
    first = hub.start().get("events", "alice", job=1, limit=3)
    rest = hub.get("events", "alice", job=1, limit=3, cursor=first["next"])
    assert [(event["node"], event["time"] - start) for event in first["items"] + rest["items"]] == [
        ("n1", 50), ("n2", 51), ("n1", 100), ("n2", 101)]
    assert rest["next"] is None and len(hub.get("events", job=1, node="n2,n3")["items"]) == 2
