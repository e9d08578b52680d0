"""Disks, networks, RDMA and shared storage: the kernel's files are written here, or are real ones
whose counters are then moved on."""
import os
import re
import shutil
import threading
import time
from pathlib import Path

import pytest

from harness.process import BUILD, wait_for

MIB = 1 << 20


def about(value):
    """A rate is over the true time between two readings, which a busy machine stretches."""
    return pytest.approx(value, rel=0.3)


def devices(line):
    return {device["name"]: device for device in line["devices"]}


def diskstats(**steps):
    """Each step is 100 reads of 1 MiB, and 50 writes of 0.5 MiB, of 2 and 8 ms each."""
    return "".join(
        f" 8 0 {name.replace('_', '-')} {100 * n} 0 {204800 * n} {200 * n} {50 * n} 0 {51200 * n} "
        f"{400 * n} {7 - n} {100 * n} 0 0 0 0 0\n" for name, n in steps.items())


def test_a_request_is_counted_once_however_disks_are_stacked(machine):
    def layout(n):
        return diskstats(loop0=n, sda=n, sda1=n, sdaa=n, dm_0=n, md127=n, nvme0c0n1=n, nvme0n1=n,
                         nvme0n1p1=n, nvme1n1=n, nvme1n10=1)
    machine.write("proc/diskstats", layout(1))
    machine.start("-sdD").write("proc/diskstats", layout(2))
    line = machine.until(lambda line: line["node"]["disk.read"])
    node, seconds = line["node"], line["interval"]
    assert list(devices(line)) == ["nvme0c0n1", "nvme1n1", "nvme1n10", "sda", "sdaa"]
    assert node["disk.read"] * seconds == about(400 * MIB)
    assert node["disk.read"] / node["disk.read_ops"] == pytest.approx(MIB, rel=0.01)
    assert node["disk.write"] / node["disk.write_ops"] == pytest.approx(MIB / 2, rel=0.01)
    assert (node["disk.wait"], node["disk.util"]) == (4, about(25))
    assert devices(line)["nvme1n10"]["disk.read"] == 0
    assert "disk.wait" not in machine.next()["node"]


def test_a_reset_of_one_disk_makes_the_total_unknown_and_not_small(machine):
    machine.write("proc/diskstats", diskstats(sda=5, sdb=5))
    machine.start("-sdD").write("proc/diskstats", diskstats(sda=6, sdb=1))
    line = machine.until(lambda line: devices(line)["sda"]["disk.read"])
    assert line["node"] == {} and "disk.read" not in devices(line)["sdb"]
    machine.until(lambda line: line["node"].get("disk.read") == 0)


@pytest.mark.parametrize("project, disks", [
    ("prometheus_node_exporter", "mmcblk0 nvme0n1 sda sdb sdc vda"),
    ("prometheus_procfs", "mmcblk0 nvme0n1 sda sdb sdc vda")])
def test_real_diskstats(machine, corpus, project, disks):
    shutil.copy(corpus / "kernel" / project / "proc" / "diskstats", machine.root / "proc")
    line, = machine.lines("-sdD", "-c1")
    assert " ".join(devices(line)) == disks and line["node"]["disk.write"] == 0


def net_dev(n, names):
    return "Inter-|   Receive |  Transmit\n face |bytes packets|bytes packets\n" + "".join(
        f"{name:>6}:{n * 100 * MIB} {n * 102400} {n * 10} 3 0 0 0 {9 - n} {n * 50 * MIB} "
        f"{n * 12800} {n * 30} 0 0 0 0 0\n" for name in names)


@pytest.mark.parametrize("with_devices", [True, False])
def test_a_packet_is_counted_once_however_interfaces_are_stacked(machine, with_devices):
    names = ["lo", "eth0", "ib0", "bond0", "eth0.12", "docker0", "veth1a"]
    if with_devices:
        # The last is a virtual function, whose traffic eth0 counts.
        names.append("enP1s1")
        (machine.root / "sys/class/net/bond0").mkdir(parents=True)
        for name, master in (("eth0", "bond0"), ("ib0", "none"), ("enP1s1", "eth0")):
            (machine.root / "sys/class/net" / name / "device").mkdir(parents=True)
            (machine.root / "sys/class/net" / name / "master").symlink_to(f"../{master}")
    machine.write("proc/net/dev", net_dev(1, names))
    machine.start("-snN").write("proc/net/dev", net_dev(2, names))
    line = machine.until(lambda line: line["node"]["net.rx"])
    node = line["node"]
    assert list(devices(line)) == ["eth0", "ib0"]
    assert node["net.rx"] * line["interval"] == about(200 * MIB)
    assert [node["net.rx"] / node[name] for name in (
        "net.tx", "net.rx_packets", "net.tx_packets", "net.errors")] == pytest.approx(
        [2, 1024, 8192, 100 * MIB / 40], rel=0.01)


LAYOUTS = {
    "infiniband": ("ports/1/counters/port_{}", 4, "rcv_data xmit_data rcv_packets xmit_packets"),
    "legacy": ("ports/1/counters_ext/port_{}_64", 4, "rcv_data xmit_data rcv_packets xmit_packets"),
    "efa": ("ports/1/hw_counters/{}", 1, "rx_bytes tx_bytes rx_pkts tx_pkts"),
    "old-efa": ("hw_counters/{}", 1, "rx_bytes tx_bytes rx_pkts tx_pkts"),
}


def set_port(machine, device, counters, layout="infiniband", state="4: ACTIVE"):
    pattern, _, names = LAYOUTS[layout]
    machine.write(f"sys/class/infiniband/{device}/ports/1/state", state + "\n")
    for name, value in zip(names.split(), counters):
        machine.write(f"sys/class/infiniband/{device}/{pattern.format(name)}", f"{value}\n")


def test_a_port_that_was_absent_at_first_is_found(machine):
    machine.start("-sx").catch_up(2)
    set_port(machine, "hca0", [1000] * 4)
    machine.until(lambda line: line["node"].get("rdma.rx") == 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rdma_is_in_bytes(machine, layout):
    set_port(machine, "hca0", [1 << 40] * 4, layout)
    set_port(machine, "down0", [2 ** 32 - 1] * 4, state="1: DOWN")
    set_port(machine, "iwarp0", ["N/A (no PMA)"] * 4)
    machine.start("-sx")
    set_port(machine, "hca0", [(1 << 40) + step for step in (8 * 10 ** 8, 10 ** 8, 9000, 3000)],
             layout)
    unit = LAYOUTS[layout][1]
    assert machine.amounts() == about({"rdma.rx": 8e8 * unit, "rdma.tx": 1e8 * unit,
                                       "rdma.rx_packets": 9000, "rdma.tx_packets": 3000})
    assert "iwarp0/1 has no byte counters" in machine.log and "down0" not in machine.log


@pytest.mark.parametrize("value", [2 ** 32 - 1, 5, 2 ** 39, "N/A (no PMA)"])
def test_an_rdma_counter_that_fills_resets_jumps_or_goes_gives_no_value(machine, value):
    for device in ("hca0", "hca1"):
        set_port(machine, device, [1000] * 4)
    machine.write("sys/class/infiniband/hca0/ports/1/rate", "400 Gb/sec (4X NDR)\n")
    machine.start("-sx").write("sys/class/infiniband/hca0/ports/1/counters/port_rcv_data", value)
    lines = machine.catch_up(1)
    assert {line["node"].get("rdma.rx") for line in lines} - {0} == {None}
    if value == 2 ** 32 - 1:
        assert "rdma.rx" not in machine.catch_up(2)[-1]["node"] and "are full" in machine.log


@pytest.mark.parametrize("project, port, file, count", [
    ("leptonai_gpud", "mlx5_bond_0/1", "counters/port_rcv_data", 9),
    ("prometheus_procfs", "hfi1_0/1", "counters/port_rcv_data", 4),
    ("prometheus_node_exporter", "mlx4_0/2", "counters_ext/port_rcv_data_64", 2)])
def test_real_adapters(machine, corpus, project, port, file, count):
    shutil.copytree(corpus / "kernel" / project / "sys", machine.root / "sys",
                    copy_function=shutil.copyfile)
    path = Path("sys/class/infiniband") / port.replace("/", "/ports/") / file
    (machine.root / path).parent.chmod(0o755)
    machine.start("-sxX").write(path, int((machine.root / path).read_text()) + 10 ** 9)
    line = machine.until(lambda line: line["node"].get("rdma.rx"))
    assert line["node"]["rdma.rx"] == devices(line)[port]["rdma.rx"] == about(1e10)
    assert len(line["devices"]) == count and line["node"]["rdma.tx"] == 0


def mountstats(n, *mounts):
    """Each step has 100 reads of 1 MiB from the server, as many from the cache, and 10 writes."""
    return "device proc mounted on /proc with fstype proc\n" + "".join(
        f"device {source} mounted on {path} with fstype nfs4 statvers=1.1\n\tage:\t5\n"
        f"\tbytes:\t{n * 150 * MIB} {n * 4 * MIB} {n * 50 * MIB} {n * MIB} {n * 100 * MIB} "
        f"{n * 5 * MIB} 0 0\n\tper-op statistics\n\t    READDIR: 9 9 0 9 9 9 9 9 0\n"
        f"\t       READ: {n * 100} {n * 100} 0 1 1 {n * 50} {n * 250} {n * 300} 0\n"
        f"\t      WRITE: {n * 10} {n * 10} 0 1 1 {n * 900} {n * 70} {n * 970} 0\n\n"
        for source, path in mounts)


def mount(machine, *mounts):
    """Each is a device's number, a path, a type, and perhaps "ro". The mounts themselves are all
    read-only, as in the sandbox of the agent's unit."""
    for _, path, *_ in mounts:
        (machine.root / path.lstrip("/").replace("\\040", " ")).mkdir(parents=True, exist_ok=True)
    machine.write("proc/self/mountinfo", "".join(
        f"1 1 0:{device} / {path} ro,relatime shared:1 - "
        f"{kind} srv:/fs{device} {(*options, 'rw')[0]}\n"
        for device, path, kind, *options in mounts))


def test_nfs_mounts_of_one_file_system_count_once(machine):
    mounts = [("srv:/data/a", "/my\\040data"), ("srv:/data/b", "/b"), ("other:/x", "/x")]
    mount(machine, (50, "/my\\040data", "nfs4"), (50, "/b", "nfs4"), (51, "/x", "nfs4"))
    machine.write("proc/self/mountstats", mountstats(1, *mounts))
    machine.start("-sfF").write("proc/self/mountstats", mountstats(2, *mounts))
    line = machine.until(lambda line: line["node"].get("nfs.read"))
    node = line["node"]
    assert list(devices(line)) == ["/my data", "/x"]
    assert node["nfs.read"] * line["interval"] == about(200 * MIB)
    assert [node["nfs.read"] / node[name] for name in (
        "nfs.app_read", "nfs.write", "nfs.app_write", "nfs.read_ops", "nfs.write_ops")
    ] == pytest.approx([0.5, 20, 20, MIB, 10 * MIB], rel=0.01)
    assert [node[f"nfs.{name}"] for name in (
        "read_latency", "read_wait", "write_latency", "write_wait")] == [2.5, 3, 7, 97]
    assert "nfs.read_latency" not in machine.next()["node"]


@pytest.mark.parametrize("file, mounts, latency", [
    ("influxdata_telegraf/mountstats", "/A /B /C /D", 2),
    ("prometheus_node_exporter/proc/10/mountstats", "/mnt/nfs/test", 2),
    ("prometheus_procfs/proc/26231/mountstats", "/mnt/nfs/test", 2)])
def test_real_mountstats(machine, corpus, file, mounts, latency):
    def more_reads(match):
        numbers = [int(word) for word in match[2].split()]
        return match[1] + " ".join(str(number + step) for number, step in zip(
            numbers, (10, 10, 0, 0, 0, 0, 10 * latency, 50, 0)))
    text = (corpus / "kernel" / file).read_text()
    machine.write("proc/self/mountstats", text)
    machine.start("-sfF").write("proc/self/mountstats", re.sub(r"(\sREAD: )(.*)", more_reads, text))
    line = machine.until(lambda line: line["node"].get("nfs.read_ops"))
    assert " ".join(devices(line)) == mounts and line["node"]["nfs.read_latency"] == latency


@pytest.mark.parametrize("place", ["sys/kernel/debug", "proc/fs"])
def test_lustre(machine, place):
    def stats(n):
        timed = f"read {n * 100} samples [usecs] 5 900 {n * 150000} 999\n" * (place != "proc/fs")
        return ("snapshot_time 1700000000.123456789 secs.nsecs\n"
                f"read_bytes {n * 100} samples [bytes] 1 4194304 {n * 400 * MIB}\n" + timed +
                f"write_bytes {n - 1} samples [bytes] 1 1 {(n - 1) * MIB}\n" * (n > 1) +
                "readdir 7 samples [regs]\n")
    path = f"{place}/lustre/llite/my-scratch-ffff88/stats"
    machine.write(path, stats(1))
    machine.start("-slL").write(path, stats(2))
    line = machine.until(lambda line: line["node"]["lustre.read"])
    node = line["node"]
    assert list(devices(line)) == ["my-scratch"]
    assert (node["lustre.read"], node["lustre.write"], node["lustre.read_ops"]) == about(
        (1000 * MIB, 2.5 * MIB, 250))
    assert node.get("lustre.read_latency") == (None if place == "proc/fs" else 1.5)
    machine.write(path, "snapshot_time 1700000009.1 secs.nsecs\n")
    assert {line["node"].get("lustre.read") for line in machine.catch_up(1)} - {0} == {None}


def test_lustre_without_debugfs_says_what_it_needs(machine):
    (machine.root / "sys/fs/lustre/llite/scratch-ffff88").mkdir(parents=True)
    assert "needs root, and debugfs" in machine.start("-sl").log


def test_space_is_counted_once_for_each_file_system(machine):
    mount(machine, (1, "/", "ext4"), (1, "/bound", "ext4"), (2, "/image", "ext4", "ro"),
          (3, "/tmp", "tmpfs"), (4, "/home", "nfs", "ro"), (5, "/data", "nfs4"),
          (6, "/l", "lustre"))
    line = machine.start("-sdDfFlL").until(lambda line: "disk.total" in line["node"])
    space = os.statvfs(machine.root)
    used = (space.f_blocks - space.f_bfree) * space.f_frsize
    size = used + space.f_bavail * space.f_frsize
    assert line["node"] == pytest.approx({
        "disk.used": used, "disk.total": size, "disk.fullness": 100 * used / size,
        "nfs.used": 2 * used, "nfs.total": 2 * size, "lustre.used": used, "lustre.total": size},
        rel=0.05)
    assert list(devices(line)) == ["/", "/data", "/home", "fs6"]


def test_an_agent_seldom_asks_servers_and_keeps_nothing_mounted(agent, machine):
    mount(machine, (1, "/", "ext4"), (2, "/home", "autofs"), (3, "/home/a", "nfs"),
          (4, "/homes", "nfs"), (5, "/l", "autofs"), (6, "/l", "lustre"))
    table = machine.root / "proc/self/mountinfo"
    table.write_text(table.read_text().replace("fs2 rw", "fs2 rw,timeout=300,indirect")
                     .replace("fs5 rw", "fs5 rw,timeout=0,direct"))
    agent.start("--sysroot", machine.root)

    def read(metric, stat):
        return [value for points in agent.hub.series(metric, stat=stat, since=int(time.time()) - 60)
                for value in points.values()]
    wait_for(lambda: sum(read("disk.total", "covered")) >= 4)
    # Once at the start, and perhaps at the node's time within the minute.
    assert 0 < sum(read("nfs.total", "covered")) <= 3
    assert read("nfs.total", "max")[0] == pytest.approx(read("lustre.total", "max")[0], rel=0.05)


def test_a_dead_mount_costs_only_its_own_readings(machine):
    mount(machine, (1, "/", "ext4"), (4, "/home", "nfs"), (5, "/data", "nfs"))
    machine.write("proc/meminfo", "MemTotal: 8388608 kB\nMemAvailable: 1024 kB\n")
    machine.write("data/DEAD", "")
    machine.start("-smdfF", LD_PRELOAD=BUILD / "tests" / "dead-mount.so")
    lines = machine.lines_until(lambda line: "/data does not answer" in machine.log)
    threads = len(os.listdir(f"/proc/{machine.process.pid}/task"))
    lines += machine.catch_up(8)
    assert len(os.listdir(f"/proc/{machine.process.pid}/task")) <= threads + 2
    assert lines[-1]["time"] - lines[0]["time"] <= 0.4 * (len(lines) + 1)
    assert all("mem.used" in line["node"] and "nfs.total" not in line["node"] for line in lines)
    assert any("disk.total" in line["node"] and "nfs.total" in devices(line)["/home"]
               for line in lines)
    (machine.root / "data/DEAD").unlink()
    machine.until(lambda line: "nfs.total" in line["node"])
    machine.write("data/DEAD", "")
    machine.catch_up(3)


def test_a_source_that_is_stuck_in_the_kernel_costs_only_its_own_readings(machine):
    machine.write("proc/meminfo", "MemTotal: 8388608 kB\nMemAvailable: 1024 kB\n")
    stuck = machine.root / "proc/self/mountstats"
    stuck.parent.mkdir()
    os.mkfifo(stuck)
    lines = machine.start("-smf").catch_up(2)
    assert all("mem.used" in line["node"] for line in lines)
    assert "nfs: no answer from the kernel" in machine.log
    with open(stuck, "w"):
        machine.write("proc/self/mountstats", mountstats(1, ("srv:/a", "/a")))
    machine.until(lambda line: line["node"].get("nfs.read") == 0)


def test_a_source_that_is_always_slow_is_waited_for(machine):
    """Each reading is of a pipe, which answers after 0.5 s."""
    path = machine.root / "proc/self/mountstats"
    path.parent.mkdir()
    os.mkfifo(path)

    def answer():
        for n in range(3):
            with open(path, "w") as pipe:
                time.sleep(0.5)
                pipe.write(mountstats(n, ("srv:/a", "/a")))
                os.mkfifo(path.with_name("next"))
                path.with_name("next").replace(path)
    threading.Thread(target=answer, daemon=True).start()
    assert any(line["node"].get("nfs.read") for line in machine.lines("-sf", "-i1.2", "-c2"))
