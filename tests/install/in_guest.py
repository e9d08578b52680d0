"""Runs in the machine that test_packages.py boots, in order. The packages' settings and units are
as they came, but for the path of the stand-in driver."""
import json
import os
import re
import stat
from pathlib import Path

from harness.agent import Driver
from harness.process import run, wait_for

SLURM_CONF = """ClusterName=guest
SlurmctldHost=gpu01
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmdLogFile=/var/log/slurm/slurmd.log
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
GresTypes=gpu
MailProg=/bin/true
NodeName=gpu01 CPUs=2 Gres=gpu:2
PartitionName=gpu Nodes=gpu01 Default=YES
"""
DRIVER = Path("/var/lib/stand-in")
AS_ALICE = ["runuser", "-u", "alice", "--"]


def sweat(*words, prefix=()):
    result = run([*prefix, "env", "-u", "SWEAT_CONFIG", "PATH=/usr/local/bin:/usr/bin", "sweat",
                  *words, "--json"], None)
    return json.loads(result.stdout) if result.returncode == 0 else {}


def sources():
    agent = sweat("node", "gpu01").get("agent") or {}
    return {each["name"]: each["status"] for each in agent.get("sources", ())}


def eventually(condition):
    try:
        return wait_for(condition, 150)
    except AssertionError:
        print(sweat("node", "gpu01"), sweat("jobs"), run(
            ["journalctl", "-n", "80", "-u", "sweat-*", "-u", "slurm*"]).stdout)
        raise


def test_the_services_find_each_other_with_no_setting():
    eventually(lambda: sources().get("cpu") == "ok")
    assert Path("/var/lib/sweat/sweat.db").owner() == "sweat"
    for unit, most in (("sweat-hub", 2.0), ("sweat-agent", 4.0)):
        rating = run(["systemd-analyze", "security", unit]).stdout.splitlines()[-1]
        print(rating)
        assert float(re.search(r"\d+\.\d", rating)[0]) <= most


def test_a_users_job_gets_its_verdict():
    driver = Driver(DRIVER, "gpu01", (1, 0))
    for minor in (0, 1):
        os.mknod(f"/dev/nvidia{minor}", stat.S_IFCHR | 0o666, os.makedev(195, minor))
    Path("/etc/slurm/slurm.conf").write_text(SLURM_CONF)
    Path("/etc/slurm/gres.conf").write_text("Name=gpu File=/dev/nvidia[0-1]\n")
    Path("/etc/slurm/cgroup.conf").write_text("ConstrainCores=yes\n")
    extra = Path("/etc/systemd/system/sweat-agent.service.d")
    extra.mkdir()
    (extra / "stand-in.conf").write_text(
        "[Service]\n" + "".join(f"Environment={key}={DRIVER}\n" for key in driver.env))
    # Slurm resolves no name on a machine that has only loopback addresses.
    run("ip address add 192.0.2.1/32 dev lo".split())
    # As on a careful site.
    run(["sh", "-ec", "chmod 700 /var/log/slurm; mount -o remount,hidepid=2,gid=9999 /proc;"
         "useradd -m alice; systemctl daemon-reload;"
         "systemctl restart slurmctld slurmd sweat-agent"])
    job = run([*AS_ALICE, "sbatch", "--parsable", "-D", "/home/alice", "--gres=gpu:1", "--wrap",
               "echo $$ >pid; exec sleep 900"]).stdout.strip()
    pid = Path("/home/alice/pid")
    eventually(lambda: pid.exists() and pid.read_text())
    driver.write("load0", pids=int(pid.read_text()), util=91, power=500, mem_activity=40)
    eventually(lambda: sweat("job", job, prefix=AS_ALICE).get("verdict") == "working")
    gpu, = sweat("job", job, prefix=AS_ALICE)["gpus"]
    assert (gpu["uuid"], gpu["util_max"]) == (driver.uuid(0), 91)


def test_the_sandbox_hides_nothing_from_the_agent():
    wanted = ("nvml", "kernel_log", "slurmd_log", "slurm_index", "cpu", "memory", "disk",
              "capacity", "jobs")
    eventually(lambda: [sources().get(name) for name in wanted] == ["ok"] * len(wanted))
    node = sweat("node", "gpu01")
    assert [each["owner"] for gpu in node["gpus"] for each in gpu["processes"]] == ["holder"]
    total = sweat("query", "disk.total", "--node", "gpu01")[0]["values"]
    space = os.statvfs("/")
    assert abs(max(filter(None, total)) / (space.f_blocks * space.f_frsize) - 1) < 0.1


def test_each_of_the_agents_capabilities_is_needed():
    granted = run("systemctl show -P CapabilityBoundingSet sweat-agent".split()).stdout.split()
    pid = int(Path("/home/alice/pid").read_text())
    needs = {"cap_syslog": "head -c0 /dev/kmsg", "cap_sys_ptrace": f"cat /proc/{pid}/cgroup",
             "cap_dac_read_search": "head /var/log/slurm/slurmd.log", "cap_setgid": "slurmd -G"}
    assert set(granted) == set(needs)

    def works(command, capabilities):
        kept = "".join(f",+{name[4:]}" for name in capabilities)
        return not run(["setpriv", f"--bounding-set=-all{kept}", *command.split()], None).returncode
    for name, command in needs.items():
        assert works(command, granted) and not works(command, set(granted) - {name}), name


def test_a_backup_works_and_removing_the_packages_keeps_the_store():
    run(["runuser", "-u", "sweat", "--", "sweat-hub", "backup", "/tmp/backup"])
    run(["dpkg", "--purge", "sweat-agent", "sweat-hub", "sweat-client"])
    assert run(["systemctl", "is-active", "sweat-hub", "sweat-agent"], None).returncode
    assert Path("/var/lib/sweat/sweat.db").exists() and not Path("/etc/sweat").exists()


def test_the_manuals_steps_after_make_install_start_the_services():
    """What `make install` makes was staged outside, since this machine has no compiler."""
    steps = Path("install.md").read_text().split("## From source")[1].split("```")[1]
    steps = steps.removeprefix("sh").replace("sudo ", "")
    run(["sh", "-ec", "userdel sweat; rm -rf /var/lib/sweat /var/spool/sweat"])
    run(["sh", "-ec", steps.replace("make install", "cp -a /checks/staged/usr/local /usr")])
    run("systemctl enable --now sweat-agent".split())
    eventually(lambda: sources().get("cpu") == sources().get("spool") == "ok")
    assert Path("/var/lib/sweat/sweat.db").owner() == "sweat"
