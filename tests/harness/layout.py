"""Snapshots with partitions, reservations and Slurm's parameters, for the scheduler's views."""
from harness import frames

GIB = 1 << 30
HOUR, DAY = 3600, 86400

NODE_FIELDS = dict(frames.NODE_FIELDS, memory=256000 << 20, gpu_count=4) | dict(
    shard_count=0, mps_count=0, features="", gpu_types="", gpus_used=0, cpus_specialized=0,
    memory_specialized=0, owner="")

PARTITION_FIELDS = dict(
    name="gpu", state="UP", nodes="", time_limit=DAY, priority_tier=1, min_nodes=0, max_nodes=0,
    allow_groups="", allow_accounts="", deny_accounts="", allow_qos="", deny_qos="", qos="",
    is_default=0, is_hidden=0, is_root_only=0, needs_reservation=0, is_exclusive=0,
    is_exclusive_user=0)

RESERVATION_FIELDS = dict(name="r", nodes="", start=0, end=0, users="", groups="", accounts="",
                          flags="")

SHARE_FIELDS = dict(account="", user="", partition="", parent="")


def records(kind, fields, items):
    assert all(item.keys() <= fields.keys() for item in items)
    return b"".join(frames.record(kind, *{**fields, **item}.values()) for item in items)


def push_layout(hub, at, nodes, partitions=({},), queue=(), reservations=(), private="none",
                version=None, shares=()):
    """With None for reservations or private, the snapshot does not have that list."""
    parts = 7 | (private is not None) << 4 | (reservations is not None) << 5 | bool(shares) << 6
    body = frames.record(1, parts, round(at * 1000), 0)
    body += b"".join(frames.raw_record(2, frames.encode_job(job)) for job in queue)
    body += records(4, NODE_FIELDS, nodes) + records(5, PARTITION_FIELDS, partitions)
    body += frames.record(7, "PrivateData", private) if private is not None else b""
    body += frames.record(7, "SLURM_VERSION", version) if version else b""
    body += records(8, RESERVATION_FIELDS, reservations or ()) + records(9, SHARE_FIELDS, shares)
    hub.token("scheduler", "scheduler")
    hub.push(frames.seal(frames.record(1, next(frames.streams), 0, round(at * 1000), 1000, "") +
                         frames.raw_record(6, body)), who="scheduler")


def classes(amounts):
    """Those that are not 0, which must add up to the total."""
    found = {key: amounts[key] for key in ("available", "running", "reserved", "stranded", "down")
             if amounts[key]}
    assert sum(found.values()) == amounts["total"]
    return found


def bands(answer):
    """By time limit. The types must add up to them."""
    for at, band in enumerate(answer["bands"]):
        for key in ("available", "running", "reserved", "stranded", "down", "total"):
            assert band[key] == sum(kind["bands"][at][key] for kind in answer["types"])
    return {band["time_limit"]: classes(band) for band in answer["bands"]}
