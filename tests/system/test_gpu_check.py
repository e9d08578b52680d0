"""The check for real GPUs, itself checked against stand-ins for the driver and for nvidia-smi."""
import json
import runpy
import shutil

import pytest

from harness.agent import PROFILE
from harness.process import BUILD, ROOT, run

SMI = runpy.run_path(ROOT / "tests" / "gpu" / "smi.py")
ANSWERS = {
    "index": 0, "uuid": "GPU-desk-minor0", "gpu_uuid": "GPU-desk-minor0", "replays": 4,
    "utilization.gpu": 90, "memory.used": 4, "memory.total": 81559, "power.draw": "70.12",
    "clocks_throttle_reasons.sw_power_cap": "Active", "remapped_rows.pending": "No",
    "clocks_throttle_reasons.sw_thermal_slowdown": "Not Active", "2": 82, "21": 900}


def test_every_gpu_metric_has_something_to_be_held_against():
    catalogue = json.loads(run([BUILD / "sweat", "metrics", "--json"]).stdout)
    worked_out_from_util = {"gpu.gap_share", "gpu.gap_rate", "gpu.lockstep"}
    assert set(SMI["TOLERANCES"]) | worked_out_from_util == {
        metric["name"] for metric in catalogue if metric["domain"] == "gpu"}


def test_a_real_nvidia_smi_has_the_fields_that_it_asks_for(corpus):
    manual = next((corpus / "nvidia-smi").glob("*/*h100-80gb*")).read_text()
    assert not [field for fields, _, _ in SMI["QUERIED"].values() for field in fields
                if f'"{field}"' not in manual]


@pytest.fixture
def check(machine):
    folder = machine.folder / "copied"
    run([ROOT / "tests" / "gpu" / "bundle", BUILD, folder])
    tools = machine.folder / "bin"
    tools.mkdir()
    shutil.copy(ROOT / "tests" / "fakes" / "nvidia-smi", tools)
    (machine.driver.folder / "gpu1").unlink()

    def examine(status, answers, flags=("--load", "exec sleep 60"), **gpu):
        machine.driver.set(0, **{"util": 90, "gpm": 0, "reasons": 4, "pids": 1, "pcie_replays": 4,
                                 "rows_corrected": 0, **PROFILE, **gpu})
        machine.driver.write("smi", **answers)
        return run([folder / "check", "--seconds", "3", *flags], status, **machine.driver.env,
                   PATH=f"{tools}:/usr/bin:/bin")
    return examine


def verdicts(output):
    return {line.split()[0]: line[60:] for line in output.splitlines() if line.startswith("gpu.")}


def test_it_passes_where_the_two_agree_and_prints_the_cost(check):
    output = check(0, {**ANSWERS, "power.draw": "[N/A]"}).stdout
    assert [verdicts(output)[name] for name in (
        "gpu.util", "gpu.pcie_rx", "gpu.throttle_power", "gpu.remap_pending", "gpu.power",
        "gpu.fan")] == ["ok", "ok", "ok", "ok", "not checked", "neither has it"]
    assert float(output.split(" costs ")[1].split()[0]) > 0
    assert 0 <= float(output.split(" a line comes ")[1].split()[0]) < 1000


def test_it_fails_where_they_do_not(check):
    found = verdicts(check(1, {**ANSWERS, "fan.speed": 40}, sm_active=8, energy=5).stdout)
    assert {name: verdict for name, verdict in found.items() if verdict.isupper()} == {
        "gpu.fan": "MISSING", "gpu.sm_active": "DIFFERS", "gpu.energy/s": "DIFFERS"}


def test_it_counts_the_lines_that_lack_a_gpu(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "tests" / "gpu")
    count_gaps = runpy.run_path(ROOT / "tests" / "gpu" / "check")["count_gaps"]
    silent = {"uuid": "a", "split": False}
    slow = {**silent, "gpu.lost": 0}
    lines = [{"gpus": gpus} for gpus in ([], [silent], [slow], [{**slow, "gpu.mem_total": 1}])]
    assert count_gaps(lines, ["a"]) == 0.75
    assert "Of 4 lines, 2 lack a GPU altogether, and 3" in capsys.readouterr().out


def test_it_does_not_pass_without_a_load(check):
    assert "no GPU under load" in check(2, {**ANSWERS, "utilization.gpu": 0},
                                        ("--load", "true")).stderr
