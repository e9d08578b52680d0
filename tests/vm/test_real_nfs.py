"""The kernel's NFS client, and its server in a network namespace at the far end of a veth pair."""
import json
import mmap
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from pytest import approx

from guest import MIB, Stat, compare, devices, load_modules, space_of, write_through
from harness.process import BUILD, Daemon, environment, run, wait_for

CLIENT, SERVER = "10.0.0.1", "10.0.0.2"
EXPORT = Path("/export")
FAR = ["nsenter", "--net=/run/netns/server"]


def shell(script, *prefix):
    run([*prefix, "sh", "-ec", script])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    logs = tmp_path_factory.mktemp("nfs")
    load_modules("veth", "sch_netem", "nfsd", "nfsv3", "nfsv4")
    shell(f"""
        ip netns add server
        ip link add near type veth peer name far netns server
        ip address add {CLIENT}/24 dev near
        ip link set near up
        mkdir -p {EXPORT} /var/lib/nfs/v4recovery /run/rpcbind
        touch /var/lib/nfs/etab /var/lib/nfs/rmtab
        mount -t tmpfs -o size=400M export {EXPORT}
        id _rpc || echo _rpc:x:60999:65534::/run/rpcbind:/bin/false >>/etc/passwd""")
    shell(f"""
        ip link set lo up
        ip address add {SERVER}/24 dev far
        ip link set far up
        mount -t nfsd nfsd /proc/fs/nfsd
        exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check {CLIENT}:{EXPORT}""", *FAR)
    rpcbind, mountd = Daemon(logs / "rpcbind.log"), Daemon(logs / "mountd.log")

    def programs():
        return run([*FAR, "rpcinfo", "-p"], None).stdout
    rpcbind.launch([*FAR, "rpcbind", "-f"])
    wait_for(lambda: "portmapper" in programs(), what="rpcbind")
    mountd.launch([*FAR, "rpc.mountd", "--foreground"])
    wait_for(lambda: "mountd" in programs(), what="mountd")
    run([*FAR, "rpc.nfsd", "--grace-time", "10", "4"])
    yield
    run([*FAR, "rpc.nfsd", "0"])
    mountd.kill()
    rpcbind.kill()
    shell(f"umount /proc/fs/nfsd; umount -l {EXPORT}; ip link delete near; ip netns delete server")


@pytest.fixture(scope="module", params=["3", "4.2"])
def mounts(server, request):
    """Two hard mounts of the one export. The kernel escapes the space in the first one's name."""
    source = f"{SERVER}:{EXPORT if request.param == '3' else '/'}"
    paths = [Path("/mnt/training data"), Path("/mnt/again")]
    for path in paths:
        path.mkdir(parents=True, exist_ok=True)
        run(["mount", "-t", "nfs", "-o", f"vers={request.param},hard,nolock", source, path])
    # This waits out the server's grace period.
    write_through(paths[0] / "ballast", 30)
    yield paths
    run(["umount", "-l", *paths])


@contextmanager
def replies(*treatment):
    """Has netem do this to all that the server sends."""
    run([*FAR, "tc", "qdisc", "add", "dev", "far", "root", "netem", *treatment])
    try:
        yield
    finally:
        run([*FAR, "tc", "qdisc", "delete", "dev", "far", "root"])


def test_bytes_and_space_are_counted_once_for_two_mounts(mounts):
    first, second = mounts
    with Stat("fF") as stat:
        stat.next_line()
        for number in range(4):
            name = f"{time.time_ns()}-{number}"
            write_through((first, second)[number % 2] / f"out{name}", 12)
            write_through(EXPORT / f"in{name}", 5)
            # The second reading comes from the cache.
            for path in mounts:
                assert len((path / f"in{name}").read_bytes()) == 5 * MIB
            stat.next_line()
        line = stat.next_line(lambda line: "nfs.used" in line["node"])
    for metric, truth in (("nfs.write", 48), ("nfs.app_write", 48), ("nfs.read", 20),
                          ("nfs.app_read", 40)):
        assert compare(metric, stat.total(metric), truth * MIB) == approx(truth * MIB, rel=0.05)
        assert stat.total(metric, str(first)) == stat.total(metric)
    for metric, truth in zip(("nfs.used", "nfs.total"), space_of(EXPORT)):
        assert compare(metric, line["node"][metric], truth) == approx(truth, abs=MIB)
    assert list(devices(line)) == [str(first)]
    assert "nfs.read_latency" not in line["node"] and "nfs.write_latency" not in line["node"]
    assert not stat.errors


@pytest.mark.parametrize("way, call", [("read", os.preadv), ("write", os.pwritev)])
def test_latency_lies_between_the_links_delay_and_what_the_program_waited(mounts, way, call):
    count, delay_ms = 40, 80
    page = mmap.mmap(-1, mmap.PAGESIZE)
    file = os.open(mounts[0] / "ballast", os.O_RDWR | os.O_DIRECT | os.O_SYNC)
    with Stat("f") as stat, replies("delay", f"{delay_ms}ms"):
        stat.next_line()
        start = time.monotonic()
        for _ in range(count):
            assert call(file, [page], 0) == len(page)
        waited_ms = (time.monotonic() - start) * 1000 / count
        stat.next_line()
    os.close(file)
    assert compare(f"nfs.{way}_ops", stat.total(f"nfs.{way}_ops"), count) == approx(count, rel=0.05)
    for metric in (f"nfs.{way}_latency", f"nfs.{way}_wait"):
        mean = sum(line["node"].get(metric, 0) * line["node"][f"nfs.{way}_ops"]
                   for line in stat.lines) / sum(line["node"][f"nfs.{way}_ops"]
                                                 for line in stat.lines)
        # The kernel counts whole milliseconds.
        assert delay_ms - 1 <= compare(metric, mean, waited_ms) <= waited_ms + 1


def assert_steady(lines):
    """No line is missing or late, and each has the figures that need no server."""
    late = max(line["arrived"] - line["time"] for line in lines)
    print(f"{len(lines)} lines, the latest by {late:.3f} s")
    assert late < 1
    assert [line["time"] - lines[0]["time"] for line in lines] == approx(
        list(range(len(lines))), abs=0.01)
    for line in lines:
        assert {"cpu.util", "mem.used", "disk.write", "disk.used", "nfs.read"} <= set(line["node"])


def test_a_dead_server_stalls_nothing_and_is_seen_to_come_back(mounts, disk):
    complaint = f"{mounts[0]} does not answer"
    with Stat("cmdf") as stat:
        stat.next_line(lambda line: "nfs.used" in line["node"])
        healthy_threads = stat.thread_count
        with replies("loss", "100%"):
            victim = subprocess.Popen(["dd", "if=/dev/zero", f"of={mounts[0]}/stuck", "count=1",
                                       "conv=fsync", "status=none"], env=environment())
            wait_for(lambda: complaint in stat.errors, 10, "the complaint")
            first = len(stat.lines)
            wait_for(lambda: len(stat.lines) >= first + 15, 20, "15 more lines")
            # One is stuck on the server, and one may be asking the local disk.
            print(f"threads: {healthy_threads} before, {stat.thread_count} now")
            assert stat.thread_count <= healthy_threads + 2
            assert not [line for line in stat.lines[first:] if "nfs.used" in line["node"]]
            assert stat.errors.count(complaint) == 1
            assert victim.poll() is None
        assert victim.wait(90) == 0
        line = stat.next_line(lambda line: "nfs.used" in line["node"], 90)
    assert line["node"]["nfs.used"] == approx(space_of(EXPORT)[0], abs=MIB)
    assert_steady(stat.lines)


def test_programs_start_and_stop_promptly_beside_a_dead_server(mounts, disk, hub, agent):
    complaint = f"{mounts[0]} does not answer"
    with replies("loss", "100%"):
        with Stat("cmdf") as stat:
            wait_for(lambda: complaint in stat.errors and len(stat.lines) >= 4, 10, "the complaint")
            start = time.monotonic()
        print(f"sweat stat stopped in {time.monotonic() - start:.3f} s")
        assert time.monotonic() - start < 2
        assert_steady(stat.lines)

        checks = json.loads(run([BUILD / "sweat", "doctor", "--json"], None).stdout)["checks"]
        assert [check["name"] for check in checks if complaint in (check["message"] or "")] == [
            "capacity"]

        agent.start()
        agent.wait_for_log(complaint)
        since = int(time.time())
        wait_for(lambda: [at for series in hub.get("query", metric="cpu.util")["items"]
                          for at in series["times"] if at > since], what="frames at the hub")
        start = time.monotonic()
        agent.stop()
        print(f"the agent stopped in {time.monotonic() - start:.3f} s")
        assert time.monotonic() - start < 5
        assert run(["timeout", "-sKILL", "1", "stat", "-f", mounts[0]], None).returncode != 0
    assert space_of(mounts[0]) == approx(space_of(EXPORT), abs=MIB)
