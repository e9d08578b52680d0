"""What nvidia-smi says of each of sweat's GPU metrics, in sweat's units."""
import collections
import re
import subprocess
import time

MIB = 1 << 20
REASON = "clocks_throttle_reasons."

# metric: its fields in --query-gpu, of which the greatest counts; the factor; and by how much the
# means may differ, beside 3%. Both are samples of a load that is only nearly steady.
QUERIED = {
    "gpu.util": (["utilization.gpu"], 1, 5),
    "gpu.mem_activity": (["utilization.memory"], 1, 5),
    "gpu.mem_used": (["memory.used"], MIB, 8 * MIB),
    "gpu.mem_total": (["memory.total"], MIB, MIB),
    "gpu.mem_free": (["memory.free"], MIB, 8 * MIB),
    "gpu.temperature": (["temperature.gpu"], 1, 2),
    "gpu.mem_temperature": (["temperature.memory"], 1, 2),
    "gpu.fan": (["fan.speed"], 1, 3),
    "gpu.power": (["power.draw"], 1, 5),
    "gpu.power_limit": (["enforced.power.limit"], 1, 1),
    "gpu.sm_clock": (["clocks.sm"], 1, 30),
    "gpu.sm_clock_max": (["clocks.max.sm"], 1, 0),
    "gpu.mem_clock": (["clocks.mem"], 1, 0),
    "gpu.encoder_util": (["utilization.encoder"], 1, 3),
    "gpu.decoder_util": (["utilization.decoder"], 1, 3),
    "gpu.throttle_power": ([REASON + "sw_power_cap"], 100, 30),
    "gpu.throttle_thermal": ([REASON + "sw_thermal_slowdown", REASON + "hw_thermal_slowdown"],
                             100, 30),
    "gpu.throttle_hardware": ([REASON + "hw_slowdown"], 100, 30),
    "gpu.throttle_brake": ([REASON + "hw_power_brake_slowdown"], 100, 30),
    "gpu.throttle_setting": ([REASON + "applications_clocks_setting", REASON + "sync_boost"],
                             100, 30),
    "gpu.ecc_corrected": (["ecc.errors.corrected.volatile.total"], 1, 0),
    "gpu.ecc_uncorrected": (["ecc.errors.uncorrected.volatile.total"], 1, 0),
    "gpu.remapped_corrected": (["remapped_rows.correctable"], 1, 0),
    "gpu.remapped_uncorrected": (["remapped_rows.uncorrectable"], 1, 0),
    "gpu.remap_pending": (["remapped_rows.pending"], 1, 0),
    "gpu.remap_failed": (["remapped_rows.failure"], 1, 0),
}

# metric: its id for dmon --gpm-metrics, and the rest likewise.
PROFILED = {
    "gpu.engine_active": (1, 1, 5), "gpu.sm_active": (2, 1, 5), "gpu.sm_occupancy": (3, 1, 5),
    "gpu.tensor_active": (5, 1, 3), "gpu.dram_active": (10, 1, 5), "gpu.fp64_active": (11, 1, 3),
    "gpu.fp32_active": (12, 1, 3), "gpu.fp16_active": (13, 1, 3),
    "gpu.pcie_tx": (20, MIB, 100 * MIB), "gpu.pcie_rx": (21, MIB, 100 * MIB),
    "gpu.nvlink_rx": (60, MIB, 100 * MIB), "gpu.nvlink_tx": (61, MIB, 100 * MIB),
}

# nvidia-smi has no energy, so its rise in a second is held against the power.
TOLERANCES = {**{metric: entry[2] for metric, entry in {**QUERIED, **PROFILED}.items()},
              "gpu.energy": 20, "gpu.processes": 0, "gpu.pcie_replays": 0, "gpu.lost": 0}


def ask(*arguments):
    """Its output, or "" if it refuses."""
    result = subprocess.run(["nvidia-smi", *arguments], capture_output=True, text=True, timeout=120)
    return result.stdout if result.returncode == 0 else ""


def rows(option, fields):
    output = ask(f"{option}={','.join(fields)}", "--format=csv,noheader,nounits")
    return [dict(zip(fields, line.split(", "))) for line in output.splitlines()]


def number(text):
    """None for "[N/A]", "-" and the like."""
    try:
        return float({"Active": 1, "Not Active": 0, "Yes": 1, "No": 0}.get(text.strip(), text))
    except ValueError:
        return None


def known_fields():
    """One field that a driver lacks would fail the whole query."""
    wanted = [field for fields, _, _ in QUERIED.values() for field in fields]
    return wanted if rows("--query-gpu", wanted) else [
        field for field in wanted if rows("--query-gpu", [field])]


def add_queried(readings, row):
    for metric, (fields, factor, _) in QUERIED.items():
        values = [number(row.get(field, "")) for field in fields]
        if any(value is not None for value in values):
            readings[metric].append(max(value or 0 for value in values) * factor)


def add_counts(readings, uuid):
    replays = re.search(r"Replays Since Reset *: (\d+)", ask("-q", "-i", uuid))
    readings["gpu.pcie_replays"] = [float(replays[1])] if replays else []
    readings["gpu.processes"] = [
        sum(row["gpu_uuid"] == uuid for row in rows("--query-compute-apps", ["gpu_uuid", "pid"]))]
    readings["gpu.energy"] = readings["gpu.power"]
    readings["gpu.lost"] = [0]


def watch(fields, seconds):
    """By UUID and metric, the readings over that time."""
    readings = collections.defaultdict(lambda: collections.defaultdict(list))
    uuids = {row["index"]: row["uuid"] for row in rows("--query-gpu", ["index", "uuid"])}
    # One for each counter, which is then the last column, whatever a release calls it.
    monitors = {metric: subprocess.Popen(
        ["nvidia-smi", "dmon", "-s", "p", "--gpm-metrics", str(entry[0]), "-c", str(seconds)],
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        for metric, entry in PROFILED.items()}
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for row in rows("--query-gpu", ["uuid", *fields]):
            add_queried(readings[row["uuid"]], row)
        time.sleep(0.4)
    for metric, monitor in monitors.items():
        output = monitor.communicate(timeout=120)[0]
        for cells in map(str.split, output.splitlines() if "GPM" in output else []):
            if cells and cells[0] in uuids and number(cells[-1]) is not None:
                readings[uuids[cells[0]]][metric].append(number(cells[-1]) * PROFILED[metric][1])
    for uuid in uuids.values():
        add_counts(readings[uuid], uuid)
    return readings
