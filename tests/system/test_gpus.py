"""Profiling counters, MIG slices and the lesser readings, from the stand-ins for NVML and DCGM."""
import os
import re
import time

import pytest

from harness.agent import PROFILE
from harness.process import ROOT

MIB = 1 << 20
COUNTERS = {f"gpu.{name}": value * (MIB if name.endswith("x") else 1)
            for name, value in PROFILE.items()}
OF_SLICES = {name: value for name, value in COUNTERS.items() if not name.endswith("x")}


def gpus(line):
    return {gpu["name"].split(":")[1]: gpu for gpu in line["gpus"]}


def counters(gpu):
    return {name: value for name, value in gpu.items() if name in COUNTERS}


def has_counters(name):
    return lambda line: "gpu.sm_active" in gpus(line).get(name, {})


def test_every_function_that_is_looked_for_is_in_a_real_driver(corpus):
    exported = next((corpus / "nvidia-smi").glob("*/*h100-80gb*")).read_text().split()
    wanted = re.findall(r'"(nvml\w+)"', (ROOT / "src/nvidia/nvml_api.c").read_text())
    assert len(wanted) > 40 and not set(wanted) - set(exported)


def test_gpm_and_the_lesser_readings_arrive_in_their_units(machine):
    machine.driver.set(0, gpm=0, **PROFILE, energy=123456, reasons=0x44, encoder=11, decoder=22,
                       mem_temperature=58, ecc_corrected=9, ecc_uncorrected=1, rows_corrected=3,
                       rows_uncorrected=2, rows_pending=1, pcie_replays=5)
    machine.driver.set(1, reasons=0x8a, **PROFILE)
    line = machine.start("-sg").until(
        lambda line: has_counters("0")(line) and "gpu.pcie_replays" in gpus(line)["0"])
    first, second = line["gpus"]
    assert counters(first) == COUNTERS and counters(second) == {}
    assert [first[f"gpu.{name}"] for name in (
        "energy", "encoder_util", "decoder_util", "mem_temperature", "ecc_corrected",
        "ecc_uncorrected", "remapped_corrected", "remapped_uncorrected", "remap_pending",
        "remap_failed", "pcie_replays")] == [123456, 11, 22, 58, 9, 1, 3, 2, 1, 0, 5]
    assert [[gpu[f"gpu.throttle_{name}"] for name in (
        "power", "thermal", "hardware", "brake", "setting")] for gpu in (first, second)] == [
        [100, 100, 0, 0, 0], [0, 0, 100, 100, 100]]
    assert "nvmlDeviceGetPcieThroughput" not in machine.driver.calls


def test_sentinels_are_unknown(machine):
    machine.driver.set(0, gpm=0, **{**PROFILE, "sm_occupancy": "nan", "dram_active": 250,
                                    "pcie_rx": 1e30}, energy=2 ** 64, reasons=2 ** 64,
                       ecc_corrected=2 ** 64, rows_corrected=2 ** 32 - 1, mem_temperature=0,
                       encoder=2 ** 32 - 1, pcie_replays=2 ** 32 - 1)
    lines = machine.start("-sg").lines_until(
        lambda line: has_counters("0")(line) and "gpu.remap_pending" in gpus(line)["0"])
    assert not {name[4:] for line in lines for name in gpus(line)["0"]} & {
        "sm_occupancy", "dram_active", "pcie_rx", "energy", "throttle_power", "ecc_corrected",
        "remapped_corrected", "mem_temperature", "encoder_util", "pcie_replays"}


def test_gpm_is_never_sampled_too_fast(machine):
    machine.driver.set(0, gpm=0, **PROFILE)
    lines = machine.lines("-sg", "-i0.1", "-c12")
    assert 2 <= sum(map(has_counters("0"), lines)) <= 7
    assert "nvmlGpmMetricsGet refused" not in machine.driver.calls


def test_failing_gpm_costs_only_its_counters(machine):
    machine.driver.set(0, util=70, gpm=0, **PROFILE)
    machine.start("-sg").until(has_counters("0"))
    machine.driver.set(0, util=70, gpm=999, **PROFILE)
    machine.until(lambda line: gpus(line)["0"].get("gpu.util") and not has_counters("0")(line))
    assert "NVML error" not in machine.log
    machine.driver.set(0, util=70, gpm=0, **PROFILE)
    machine.until(has_counters("0"))


def test_a_lesser_reading_that_fails_is_reported_and_restarts_nothing(machine):
    machine.driver.set(0, util=70, ecc_fault=14)
    lines = machine.start("-sg").catch_up(4)
    assert machine.log.count("GPU 0: some readings fail") == 1 and "NVML error 14" in machine.log
    assert any(gpus(line)["0"].get("gpu.util") == 70 for line in lines)
    assert machine.driver.calls.count("nvmlDeviceRegisterEvents 0") == 1


def test_utilisation_survives_lesser_readings_that_come_too_late(machine):
    (machine.driver.folder / "gpu1").unlink()
    machine.driver.set(0, util=70, ecc_corrected=3, ecc_delay=0.4)
    first = gpus(machine.start("-sg").first)["0"]
    assert first["gpu.util"] == 70 and "gpu.ecc_corrected" not in first
    assert "GPU 0: the driver is too slow" in machine.log
    machine.until(lambda line: "gpu.temperature" in gpus(line)["0"])


def test_slow_error_counts_are_read_early_in_a_long_frame(machine):
    machine.driver.set(0, util=70, ecc_corrected=3, ecc_delay=0.55)
    line, = machine.lines("-sg", "-i3", "-c1")
    assert [gpus(line)["0"][f"gpu.{name}"] for name in ("util", "ecc_corrected", "temperature")
            ] == [70, 3, 31]


def test_nvlink_without_gpm_comes_from_its_counters_and_a_reset_is_no_traffic(machine):
    def rx(line):
        return gpus(line)["0"].get("gpu.nvlink_rx")
    machine.driver.set(0, link_rx=4e6, link_tx=1e6, link_start=time.time() - 1000)
    gpu = gpus(machine.start("-sg").until(rx))["0"]
    assert (gpu["gpu.nvlink_rx"], gpu["gpu.nvlink_tx"]) == pytest.approx((4096e6, 1024e6), rel=0.3)
    machine.driver.set(0, link_rx=4e6, link_tx=1e6, link_start=time.time())
    rates = [rx(line) for line in machine.catch_up(4)]
    assert None in rates and all(rate == pytest.approx(4096e6, rel=0.3) for rate in rates if rate)


def split(driver, **card):
    driver.set(0, util=55)
    driver.set(1, mig=1, power=300, **card, **PROFILE)
    driver.set_slice(1, 0, size=3, mem_used=9000, mem_total=40448, pids=os.getpid(), **PROFILE)
    driver.set_slice(1, 2, **dict.fromkeys(PROFILE, 0))


def test_slices_are_devices_beside_whole_cards(machine):
    split(machine.driver, gpm=0)
    found = gpus(machine.start("-sg").until(has_counters("1/2")))
    card, big = found["1"], found["1/0"]
    assert set(found) == {"0", "1", "1/0", "1/2"} and found["0"]["gpu.util"] == 55
    assert (big["index"], big["slice"], big["parent"], big["uuid"]) == (
        1, 0, card["uuid"], "MIG-desk-1-0")
    assert counters(big) == OF_SLICES and found["1/2"]["gpu.sm_active"] == 0
    assert (big["gpu.mem_used"], big["gpu.processes"]) == (9000 * MIB, 1)
    # Each metric is the card's or the slices', and never both.
    assert (card["split"], card["gpu.power"], card["gpu.pcie_rx"]) == (True, 300, 900 * MIB)
    assert not {name for name in card.keys() & big.keys() if name.startswith("gpu.")}
    assert "gpu.util" not in card.keys() | big.keys()


def test_slices_that_are_taken_down_are_not_lost_but_those_of_a_lost_card_are(machine):
    split(machine.driver, gpm=0)
    machine.start("-sg").until(has_counters("1/2"))
    (machine.driver.folder / "slice12").unlink()
    machine.driver.set_slice(1, 0, uuid="MIG-new", sm_active=5)
    lines = machine.lines_until(lambda line: gpus(line)["1/0"].get("gpu.sm_active") == 5)
    assert [gpu["uuid"] for gpu in lines[-1]["gpus"] if gpu["parent"]] == ["MIG-new"]
    assert not any(gpu.get("gpu.lost") for line in lines for gpu in line["gpus"])
    machine.driver.set(1, mig=1, fault=15)
    machine.until(lambda line: gpus(line)["1/0"].get("gpu.lost") == 1)


def test_slices_that_share_an_instance_have_nothing_of_each_others(machine):
    split(machine.driver, gpm=0)
    machine.driver.set_slice(1, 1, instance=7, compute_instance=1, **PROFILE)
    found = gpus(machine.start("-sg").until(has_counters("1/2")))
    assert [{name: value for name, value in found[key].items() if name.startswith("gpu.")}
            for key in ("1/0", "1/1")] == [{"gpu.processes": count, "gpu.lost": 0}
                                           for count in (1, 0)]


def test_a_card_with_mps_clients_is_marked_as_shared(machine):
    machine.driver.set(0, pids="300 301", mps_pids="301 302")
    first, second = machine.start("-sg").until(lambda line: len(line["gpus"]) == 2)["gpus"]
    assert (first["shared"], first["gpu.processes"], second["shared"]) == (True, 3, False)


def test_dcgm_is_not_touched_unless_it_is_asked_for_and_needed(machine):
    machine.driver.set(0, **PROFILE)
    machine.driver.start_engine()
    assert not any(map(has_counters("0"), machine.lines("-sg", "-c3")))
    assert not [call for call in machine.driver.calls if call.startswith("dcgm")]
    for index in (0, 1):
        machine.driver.set(index, gpm=0, **PROFILE)
    assert any(map(has_counters("1"), machine.lines("-sg", "--dcgm", "-c4")))
    assert not [call for call in machine.driver.calls if call.startswith("dcgm")]


@pytest.mark.parametrize("library", ["libdcgm.so.3", "libdcgm.so.4"])
def test_dcgm_gives_older_cards_and_their_slices_the_same_counters(machine, library):
    split(machine.driver)
    machine.driver.set(0, **{**PROFILE, "sm_active": 3})
    machine.driver.start_engine(library)
    found = gpus(machine.start("-sg", "--dcgm").until(has_counters("1/2")))
    assert counters(found["0"]) == {**COUNTERS, "gpu.sm_active": 3}
    assert counters(found["1/0"]) == OF_SLICES and found["1/2"]["gpu.sm_active"] == 0
    assert set(counters(found["1"])) == COUNTERS.keys() - OF_SLICES.keys()


@pytest.mark.parametrize("engine, cause", [
    ({}, "nv-hostengine does not answer"), ({"life": 1, "paused": 1}, "blank"),
    ({"life": 1, "frozen": 1}, "blank"), ({"life": 1, "fault": "hang"}, "hangs"),
    ({"life": 1, "fault": "crash"}, "died"), ({"life": 2, "watch": -29}, "as root")])
def test_dcgm_comes_back_by_itself_and_makes_nothing_up_meanwhile(machine, engine, cause):
    machine.driver.set(0, util=80, **PROFILE)
    machine.driver.start_engine()
    machine.write("sweat.conf", "[agent]\ndcgm = yes\ndriver_deadline = 2s\n")
    machine.start("-sg", "--config", machine.root / "sweat.conf").until(has_counters("0"))
    machine.driver.write("engine", **engine)
    lines = machine.lines_until(lambda line: cause in machine.log)
    assert not counters(gpus(machine.until(lambda line: gpus(line)["0"].get("gpu.util")))["0"])
    machine.driver.write("engine", life=3)
    lines += machine.lines_until(has_counters("0"))
    assert {gpus(line)["0"].get("gpu.sm_active") for line in lines} <= {82, None}


def test_a_card_that_cannot_count_everything_gives_what_it_can(machine):
    machine.driver.set(0, **PROFILE)
    machine.driver.start_engine(most_fields=5)
    assert set(counters(gpus(machine.start("-sg", "--dcgm").until(has_counters("0")))["0"])) == {
        "gpu.sm_active", "gpu.engine_active", "gpu.dram_active", "gpu.sm_occupancy",
        "gpu.tensor_active"}


def connections(machine):
    return sum(call.startswith("dcgmConnect") for call in machine.driver.calls)


def test_an_engine_that_refuses_is_asked_less_and_less_often(machine):
    machine.driver.start_engine(watch=-33)
    machine.start("-sg", "--dcgm").until(lambda line: connections(machine) == 2)
    second = time.monotonic()
    machine.until(lambda line: time.monotonic() > second + 1.4)
    assert connections(machine) == 2 and "profiling module" in machine.log


def test_a_card_that_dcgm_cannot_read_costs_only_its_own_counters(machine):
    machine.driver.set(0, dcgm_fault=-18, **PROFILE)
    machine.driver.set(1, **PROFILE)
    machine.driver.start_engine()
    assert not has_counters("0")(machine.start("-sg", "--dcgm").until(has_counters("1")))
    assert "DCGM error -18" in machine.log
    machine.driver.set(0, **PROFILE)
    machine.until(has_counters("0"))
    assert connections(machine) == 1
