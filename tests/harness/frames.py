"""Writes frames from docs/formats.md, sharing nothing with the product's own encoder."""
import itertools
import struct
import zlib

MIB = 1 << 20

# id and resolution
METRICS = {
    "gpu.util": (1, 0.1), "gpu.mem_used": (3, MIB), "gpu.mem_total": (4, MIB),
    "gpu.temperature": (5, 1), "gpu.power": (7, 1), "gpu.processes": (12, 1), "gpu.lost": (13, 1),
    "cpu.util": (14, 0.1), "mem.used": (16, MIB), "gpu.engine_active": (18, 0.1),
    "gpu.energy": (34, 1), "gpu.throttle_thermal": (36, 0.1), "gpu.ecc_uncorrected": (41, 1),
    "gpu.nvlink_rx": (28, 1 << 16), "job.cpu_used": (92, 0.01), "job.mem_used": (94, MIB),
    "gpu.mem_activity": (2, 0.1), "gpu.power_limit": (8, 1), "gpu.sm_clock": (9, 1),
    "gpu.sm_clock_max": (10, 1), "gpu.sm_active": (19, 0.1), "gpu.tensor_active": (21, 0.1),
    "gpu.dram_active": (25, 0.1), "gpu.encoder_util": (30, 1), "gpu.throttle_power": (35, 0.1),
    "gpu.energy": (34, 1), "gpu.throttle_thermal": (36, 0.1), "gpu.throttle_hardware": (37, 0.1),
    "gpu.lockstep": (98, 1), "cpu.count": (15, 1), "disk.read": (53, 1024), "disk.util": (57, 0.1),
    "net.rx": (62, 1024), "net.tx": (63, 1024), "rdma.rx": (67, 1024), "rdma.tx": (68, 1024),
    "nfs.read": (71, 1024), "nfs.write": (72, 1024), "nfs.read_ops": (75, 0.1),
    "nfs.read_latency": (77, 0.01), "job.cpu_count": (93, 1), "job.mem_limit": (95, MIB),
    "gpu.mem_clock": (11, 1), "gpu.fp16_active": (22, 0.1), "gpu.fp32_active": (23, 0.1),
    "gpu.fp64_active": (24, 0.1), "gpu.pcie_rx": (26, 1 << 16), "gpu.pcie_tx": (27, 1 << 16),
    "gpu.nvlink_tx": (29, 1 << 16), "gpu.decoder_util": (31, 1), "gpu.mem_free": (32, MIB),
    "cpu.iowait": (48, 0.1), "disk.write": (54, 1024), "disk.read_ops": (55, 0.1),
    "disk.write_ops": (56, 0.1), "disk.used": (59, MIB), "disk.total": (60, MIB),
    "rdma.rx_packets": (69, 1), "rdma.tx_packets": (70, 1), "nfs.app_read": (73, 1024),
    "nfs.app_write": (74, 1024), "nfs.write_latency": (78, 0.01), "nfs.used": (81, MIB),
    "lustre.read": (83, 1024), "lustre.write": (84, 1024), "lustre.read_latency": (87, 0.01),
    "lustre.write_latency": (88, 0.01), "lustre.used": (89, MIB), "job.cpu_util": (91, 0.1),
}

JOB_FIELDS = dict(
    cluster="test", job_id=0, submit=0, start=0, end=0, state="RUNNING", reason="", name="train",
    user="alice", uid=1001, account="vision", partition="gpu", qos="normal", nodes="",
    node_count=1, cpu_count=1, gpu_count=0, gpu_type="", time_limit=86400, exit_code=-1,
    restarts=0, array_id=0, array_task=-1, array_waiting="", het_id=0, het_offset=0, sluid="",
    switched=0, suspended=0, memory=0, interactive=0, output="", errors="", mail_user="")

NODE_FIELDS = dict(
    name="", state="IDLE", reason="", partitions="gpu", cpu_count=32, cpus_allocated=0,
    memory=1 << 38, memory_allocated=0, gpu_count=2, gpu_type="h100", gpus_allocated="")

streams = itertools.count(1)


def uint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def field(value):
    if isinstance(value, int):
        return uint(value * 2 if value >= 0 else -value * 2 - 1)
    if isinstance(value, float):
        return uint(int.from_bytes(struct.pack(">d", value), "little"))
    data = value.encode() if isinstance(value, str) else value
    return uint(len(data)) + data


def raw_record(kind, body):
    return uint(kind) + uint(len(body)) + body


def record(kind, *values):
    return raw_record(kind, b"".join(map(field, values)))


def seal(payload, version=1):
    head = b"SWF" + bytes([version]) + struct.pack("<I", len(payload))
    return head + struct.pack("<I", zlib.crc32(head + payload)) + payload


def split(data):
    """Each frame's stream, sequence, start and length (in ms), node, and bytes."""
    at = 0
    while at < len(data):
        end = at + 12 + struct.unpack_from("<I", data, at + 4)[0]
        numbers, place = [], at + 12
        for _ in range(7):
            number = shift = 0
            while True:
                number, shift, place = number | (data[place] & 0x7f) << shift, shift + 7, place + 1
                if data[place - 1] < 0x80:
                    break
            numbers.append(number)
        yield (*(number // 2 for number in numbers[2:6]), data[place:place + numbers[6]].decode(),
               data[at:end])
        at = end


def samples(subject, values, kind=3):
    """A value is a number, or (mean, min, max), or (mean, min, max, milliseconds covered)."""
    body = field(subject)
    for name, value in values.items():
        metric, resolution = METRICS[name]
        value = value if isinstance(value, tuple) else (value,)
        mean, *extremes = (round(part / resolution) for part in value[:3])
        body += uint(metric << 2 | bool(extremes) | (len(value) > 3) << 1) + field(mean)
        if extremes:
            body += uint(mean - extremes[0]) + uint(extremes[1] - mean)
        if len(value) > 3:
            body += uint(value[3])
    return raw_record(kind, body)


def owner_fields(owner):
    return (0, owner) if isinstance(owner, str) else (owner, "")


def jobs(*entries):
    """Records for a frame's extra. An entry is a job's id or SLUID, and its metrics."""
    return b"".join(record(7, 1, str(owner), *owner_fields(owner)) + samples(position, values, 8)
                    for position, (owner, values) in enumerate(entries))


def event(time, kind=1, last=None, lines=1, notices=0, origin=0, positions=(0, 0), code=0, pid=0,
          bus="", uuid="", instance=0, text=""):
    """Likewise."""
    return record(9, kind, round(time * 1000), round((last or time) * 1000), lines, notices, origin,
                  *positions, code, pid, bus, uuid, instance, text)


def frame(node, start, gpus=(), host=None, length=10, stream=None, sequence=0, extra=b"",
          listing=1):
    """A GPU is a dict of metrics, with optional uuid, slurm_index, and owners of processes: job
    ids, 0 for none, or SLUIDs. A card under MIG has split=1, and a slice has slice=(its card's
    position, its number, its fraction). listing is None for an agent that does not tell it."""
    payload = record(1, stream or next(streams), sequence, round(start * 1000),
                     round(length * 1000), node, *[listing] * (listing is not None))
    for index, gpu in enumerate(gpus):
        card, number, fraction = gpu.get("slice", (index, -1, 0.0))
        payload += record(2, gpu.get("uuid", f"GPU-{node}-{index}"), card, card,
                          gpu.get("slurm_index", index), "Simulated GPU", f"0000:{card:02x}:00", 0,
                          gpu.get("split", 0), number + 1, f"GPU-{node}-{card}" * (number >= 0),
                          max(number, 0), 0, fraction)
    for index, gpu in enumerate(gpus):
        payload += samples(index, {name: value for name, value in gpu.items() if name in METRICS})
        for owner in gpu.get("owners", ()):
            payload += record(4, index, 4242, 1001, MIB, *owner_fields(owner))
    return seal(payload + (samples(-1, host) if host else b"") + extra)


def job(job_id, start, held=(), **fields):
    """held lists (node, Slurm's index) or (node, index, share)."""
    values = {**JOB_FIELDS, "job_id": job_id, "submit": start, "start": start,
              "nodes": ",".join(dict.fromkeys(gpu[0] for gpu in held)), "gpu_count": len(held),
              **fields}
    assert values.keys() == JOB_FIELDS.keys()
    return {**values, "held": held}


def ended(running, end, state="COMPLETED", **fields):
    """As Slurm shows a job that is over: without its GPUs' indices."""
    return {**running, "end": end, "state": state, "held": (), **fields}


def encode_job(values):
    return record(1, *(values[key] for key in JOB_FIELDS)) + b"".join(
        record(2, gpu[0], gpu[1], float(gpu[2]) if gpu[2:] else 1.0) for gpu in values["held"])


def snapshot(time, queue=None, history=(), nodes=None, coordinators=None):
    parts = (queue is not None) | (nodes is not None) << 1 | (coordinators is not None) << 3
    body = record(1, parts, round(time * 1000), 0)
    body += b"".join(raw_record(2, encode_job(values)) for values in queue or ())
    body += b"".join(raw_record(3, encode_job(values)) for values in history)
    body += b"".join(record(4, *{**NODE_FIELDS, **values}.values()) for values in nodes or ())
    body += b"".join(record(6, *entry) for entry in (coordinators or {}).items())
    return seal(record(1, next(streams), 0, round(time * 1000), 1000, "") + raw_record(6, body))
