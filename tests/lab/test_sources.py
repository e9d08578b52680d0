"""Jobs' own metrics, slurmd's log and MIG's device files, against real Slurm. The lab's
cgroups have no accounting controllers."""
import json
import shutil

import pytest

from harness.process import wait_for
from harness.stat import write

MIB = 1 << 20
HOLD = "/usr/bin/python3 -c 'import time; x = bytearray(b\"x\") * (150 << 20); time.sleep(900)'"
PART_BUSY = """/usr/bin/python3 -c '
import time
began = time.monotonic()
while True:
    time.sleep(0.01 * (time.process_time() > 0.2 * (time.monotonic() - began)))'"""


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up()
    new_lab.configure(slurm={"interval": "2s"}, agent={"interval": "2s"})
    new_lab.start_hub()
    new_lab.start_agents()
    return new_lab


def test_each_jobs_cpu_and_memory_come_from_its_processes(lab):
    """One keeps a fifth of a CPU busy. The other, on the same node, holds memory."""
    busy, holder = (lab.sbatch("-w", lab.nodes[0], "-c", 2, script=script)
                    for script in (PART_BUSY, HOLD))

    def latest(metric, job):
        result = lab.sweat("query", metric, "--job", job, "--json", user="alice", status=None)
        series = json.loads(result.stdout or "[]")
        return series[0]["values"][-1] if series and series[0]["values"][1:] else None
    wait_for(lambda: latest("job.cpu_used", busy) and latest("job.mem_used", holder), 60)
    assert latest("job.cpu_used", busy) == pytest.approx(0.2, abs=0.08)
    assert latest("job.cpu_used", holder) < 0.05
    assert latest("job.mem_used", busy) < 60 * MIB < 150 * MIB < latest("job.mem_used", holder)
    assert latest("job.cpu_util", busy) == pytest.approx(
        100 * latest("job.cpu_used", busy) / latest("job.cpu_count", busy), abs=5)


def test_slurmds_errors_are_that_nodes_events(lab):
    lab.sbatch("-w", lab.nodes[1], "-o", "/nowhere/out", script="true")
    event, *_ = wait_for(lambda: [event for event in lab.json("events", "--kind", "slurmd")
                                  if "/nowhere/out" in event["text"]])
    assert event["node"] == lab.nodes[1] and "error: Could not open stdout" in event["text"]


def test_slurmds_own_table_ties_mig_slices_to_its_indices(lab):
    node, driver, root = lab.nodes[2], lab.drivers[lab.nodes[2]], lab.home / "mig"
    devices = lab.folder / "dev" / node
    etc = shutil.copytree(lab.folder / "etc", root / "etc")
    for cap in (66, 67, 75, 76):
        (devices / f"nvidia-cap{cap}").touch()
    write(root / "proc/driver/nvidia-caps/mig-minors",
          "gpu0/gi7/access 66\ngpu0/gi7/ci0/access 67\n"
          "gpu0/gi8/access 75\ngpu0/gi8/ci0/access 76\n")
    write(etc / "gres.conf", f"Name=gpu Type=a100 File={devices}/nvidia[2-3]\n" + "".join(
        f"Name=gpu Type=a100 MultipleFiles={devices}/nvidia0,{devices}/nvidia-cap{cap},"
        f"{devices}/nvidia-cap{cap + 1}\n" for cap in (75, 66)))
    driver.set(2, mig=1)
    for number in (0, 1):
        driver.set_slice(2, number)
    report = json.loads(lab.run(
        "env", f"SLURM_CONF={etc}/slurm.conf", lab.home / "sweat", "doctor", "--node", node,
        "--sysroot", root, "--json", status=None, **driver.env).stdout)
    assert {gpu["name"].split(":")[1]: gpu["slurm_index"] for gpu in report["gpus"]} == {
        "0": 1, "1": None, "2": None, "2/0": 3, "2/1": 2, "3": 0}
