"""`sweat doctor`, with stand-in GPUs and a system root written here."""
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from harness import frames
from harness.agent import PROFILE
from harness.process import BUILD, run, write_settings


@pytest.fixture
def doctor(machine, hub):
    for name in ("stat", "meminfo", "diskstats", "net/dev", "self/mountinfo", "1/cgroup"):
        machine.write(f"proc/{name}", Path("/proc", name).read_text())

    def examine(*flags, status=0, devices="/nowhere/nvidia1,/nowhere/nvidia0", prefix=(), **env):
        settings = write_settings(machine.folder / "conf", {"agent": {"slurm_devices": devices}})
        result = run([*prefix, BUILD / "sweat", "doctor", "--sysroot", machine.root,
                      "--node", "desk", "--config", settings, *flags], status,
                     **machine.driver.env,
                     **{"SWEAT_HUB": hub.url, "SWEAT_TOKEN": hub.token("alice"), **env})
        return json.loads(result.stdout) if "--json" in flags else result.stdout
    return examine


def checks(report, name):
    return [(check["status"], f"{check['message']} / {check['advice']}")
            for check in report["checks"] if check["name"] == name]


def check(report, name, status, *words):
    assert any(found == status and all(word in text for word in words)
               for found, text in checks(report, name)), checks(report, name)


def test_it_shows_what_works_and_how_slurms_indices_map(doctor, machine):
    for index in (0, 1):
        machine.driver.set(index, gpm=0, **PROFILE)
    text = doctor()
    assert "ok        nvml         2 devices" in text and "absent    rdma" in text
    assert [line.split()[:4] for line in text.splitlines() if line.startswith("desk:")] == [
        ["desk:0", "1", "/dev/nvidia0", "gpm"], ["desk:1", "0", "/dev/nvidia1", "gpm"]]
    assert "ok        clock" in text and "you are alice, in the user role" in text


def test_mig_on_an_a100_needs_dcgm(doctor, machine):
    machine.driver.set(1, mig=1)
    machine.driver.set_slice(1, 0, **PROFILE)
    report = doctor("--json")
    check(report, "counters", "degraded", "GPU 1/0: MIG", "A100, needs DCGM", "dcgm = yes")
    check(report, "counters", "degraded", "GPU 0: SM, tensor")
    check(doctor("--json", "--dcgm", status=1), "dcgm", "failed", "libdcgm.so.4", "install")
    machine.driver.set(0, **PROFILE)
    machine.driver.start_engine()
    report = doctor("--json", "--dcgm")
    assert [gpu["counters"] for gpu in report["gpus"]] == ["dcgm", None, "dcgm"]
    check(report, "counters", "ok")


def test_it_names_the_privilege_that_is_missing(doctor, machine):
    machine.driver.set(0, gpm=4)
    machine.driver.set(1, gpm=4, pids=77)
    machine.write("dev/kmsg", "")
    (machine.root / "dev/kmsg").chmod(0)
    # Root too is bound by a file's mode once it has given up these two.
    is_root = os.geteuid() == 0
    report = doctor("--json", status=int(is_root), prefix=[
        shutil.which("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] * is_root)
    check(report, "kernel_log", "failed" if is_root else "degraded", "CAP_SYSLOG",
          f"{machine.root}/dev/kmsg")
    check(report, "counters", "degraded", "RestrictProfilingToAdminUsers")
    check(report, "processes", "degraded", "1 of the 1", "PID namespace")


def test_a_gpu_that_slurm_expects_and_the_driver_lacks(doctor):
    check(doctor("--json", status=1, devices="/nowhere/nvidia[0-2]"), "slurm_index", "failed",
          "driver lacks: index 2 (/dev/nvidia2)")


def test_a_failing_card_and_a_dead_mount_are_not_ok(doctor, machine):
    machine.driver.set(0, ecc_corrected=9, ecc_uncorrected=0, reasons=4)
    machine.driver.set(1, ecc_uncorrected=2, reasons=0x20)
    machine.write("data/DEAD", "")
    machine.write("proc/self/mountinfo", "1 1 0:5 / /data rw shared:1 - nfs srv:/data rw\n")
    machine.write("proc/self/mountstats", "device srv:/data mounted on /data with fstype nfs\n")
    report = doctor("--json", status=1, LD_PRELOAD=BUILD / "tests" / "dead-mount.so")
    check(report, "gpu_health", "failed", "GPU 1 has uncorrected ECC errors, thermal slowdown")
    assert len(checks(report, "gpu_health")) == 1
    check(report, "nfs", "degraded", "/data")


def test_a_driver_that_does_not_start(doctor, machine):
    machine.driver.write("driver", fault=18)
    report = doctor("--json", status=1)
    check(report, "nvml", "failed", "mismatch; reload the driver")
    check(report, "slurm_index", "failed", "cannot be asked", "mend nvml")


def test_the_hub_the_clocks_and_the_other_nodes(doctor, hub):
    now = int(time.time())
    hub.poll(now, nodes=[{"name": f"n{number}"} for number in range(8)])
    hub.push(frames.frame("n6", now - 600, [{}, {}]), *(
        frames.frame(f"n{number}", now - 1, [{}, {}], length=1,
                     extra=frames.record(5, "lustre", 3, "it needs root") +
                     frames.record(5, "nfs", 1, "no NFS mount")) for number in range(6)))
    report = doctor("--json", status=1, prefix=["faketime", "-f", "+90s"], DONT_FAKE_MONOTONIC=1)
    check(report, "clock", "failed", "about 1m", "ahead of the hub's", "NTP")
    check(report, "slurm", "ok")
    check(report, "lustre", "failed", "n0, n1, n2, n3 and 2 more: it needs root")
    check(report, "agents", "failed", "n6: silent")
    check(report, "agents", "degraded", "n7: GPUs, but no agent")
    assert len(checks(report, "nfs")) == 1


def test_a_hub_that_refuses_or_is_away(doctor, hub):
    check(doctor("--json", status=1, SWEAT_TOKEN="wrong"), "hub", "failed", "token")
    hub.token("alice")
    hub.stop()
    check(doctor("--json", status=1), "hub", "failed", "cannot reach")
