"""A real disk, the real /dev/kmsg, and a software RDMA adapter."""
import json
from pathlib import Path

import pytest
from pytest import approx

from guest import MIB, Stat, compare, devices, load_modules, space_of, write_through
from harness.process import BUILD, run, wait_for

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
XID = "NVRM: Xid (PCI:0000:18:00): 79, pid=1, name=train, GPU has fallen off the bus."


def doctor(check, *prefix):
    report = json.loads(run([*prefix, BUILD / "sweat", "doctor", "--json"], None).stdout)
    return next(item for item in report["checks"] if item["name"] == check)


def test_a_partitions_bytes_are_counted_once(disk):
    with Stat("dD") as stat:
        stat.next_line()
        # Spread over several lines, so that no one line's timing decides the sum.
        for _ in range(4):
            run(["dd", "if=/dev/zero", f"of={disk.raw_partition}", "bs=1M", "count=24",
                 "oflag=direct"])
            run(["dd", f"if={disk.raw_partition}", "of=/dev/null", "bs=1M", "count=10",
                 "iflag=direct"])
            stat.next_line()
    assert [item["name"] for item in stat.lines[-1]["devices"] if item["kind"] == "disk"] == [
        disk.name]
    for metric, truth in (("disk.write", 96 * MIB), ("disk.read", 40 * MIB)):
        assert compare(metric, stat.total(metric), truth) == approx(truth, rel=0.05)
        assert stat.total(metric, disk.name) == stat.total(metric)


def test_a_file_system_that_is_mounted_twice_has_its_space_counted_once(disk, tmp_path):
    write_through(disk.folder / "ballast", 20)
    run(["mount", "--bind", disk.folder, tmp_path])
    try:
        with Stat("dD") as stat:
            line = stat.next_line(lambda line: "disk.used" in line["node"])
    finally:
        run(["umount", tmp_path])
    for metric, truth in zip(("disk.used", "disk.total"), space_of(disk.folder)):
        assert compare(metric, line["node"][metric], truth) == approx(truth, abs=MIB)
    assert devices(line)[str(disk.folder)]["disk.used"] == line["node"]["disk.used"]


def test_only_the_kernels_own_lines_become_events(hub, agent):
    agent.start()
    wait_for(lambda: hub.get("nodes")["items"], what="the agent")
    # The kernel marks these as user space's, even the one that claims to be its own.
    for prefix in ("", "<3>", "<11>"):
        Path("/dev/kmsg").write_text(f"{prefix}{XID}\n")
    assert run(["dmesg"]).stdout.count(XID) == 3

    # The kernel starts this complaint with the interface's name, which is one of the driver's.
    # Once it has arrived, the lines before it have been read too.
    load_modules("dummy")
    run(["ip", "link", "add", "nvidia-uvm", "type", "dummy"])
    run(["/busybox", "ifconfig", "nvidia-uvm", "mtu", "-1"], 1)
    run(["ip", "link", "delete", "nvidia-uvm"])
    events = wait_for(lambda: hub.get("events")["items"], what="the kernel's line")
    assert [event["kind"] for event in events] == ["driver"]
    assert events[0]["text"].startswith("nvidia-uvm: mtu")


def test_doctor_tells_a_user_what_the_kernels_log_needs():
    assert run([*NOBODY, "dmesg"], None).returncode != 0
    refused = doctor("kernel_log", *NOBODY)
    assert refused["status"] == "degraded" and "CAP_SYSLOG" in refused["message"]
    assert doctor("kernel_log", *NOBODY, "--inh-caps=+syslog",
                  "--ambient-caps=+syslog")["status"] == "ok"


@pytest.fixture
def soft_roce():
    load_modules("dummy", "crc32_generic", "rdma_rxe")
    run(["ip", "link", "add", "roce0", "type", "dummy"])
    run(["rdma", "link", "add", "rxe0", "type", "rxe", "netdev", "roce0"])
    yield Path("/sys/class/infiniband/rxe0/ports/1")
    run(["rdma", "link", "delete", "rxe0"])
    run(["ip", "link", "delete", "roce0"])


def test_an_rdma_port_without_byte_counters_is_named_and_not_shown_as_idle(soft_roce):
    assert "DOWN" in (soft_roce / "state").read_text()
    assert doctor("rdma")["message"] == "no RDMA port is up"

    run(["ip", "link", "set", "roce0", "up"])
    wait_for(lambda: "ACTIVE" in (soft_roce / "state").read_text(), what="the port")
    counters = sorted(path.name for path in soft_roce.glob("*counters*/*"))
    print("counters:", *counters)
    assert counters and not [name for name in counters if "bytes" in name or "data" in name]
    with Stat("cxX") as stat:
        line = stat.next_line()
    assert "rxe0/1 has no byte counters that can be read" in stat.errors
    assert not [metric for metric in line["node"] if metric.startswith("rdma.")]
