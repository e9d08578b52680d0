#!/usr/bin/python3
"""Times the list of jobs over a simulated month. A few jobs are judged, and the rest are written
straight into the store with copies of their summaries. The checksums are of the answers, to
compare two builds by."""
import argparse
import contextlib
import json
import random
import sqlite3
import sys
import tempfile
import time
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import frames  # noqa: E402
from harness.hub import Hub  # noqa: E402
from harness.process import wait_for  # noqa: E402
from views import cpu_ms, settle  # noqa: E402

DAY = 86400
UTILS = (0, 30, 70, 95)
SIZES = (1, 1, 1, 1, 2, 4, 4, 8, 16)
SORTS = ("id submit start end elapsed gpus util lost name user account partition state verdict "
         "now").split()
QUERIES = [{"sort": sort, "reverse": reverse} for sort in SORTS for reverse in ("false", "true")]
QUERIES += [{"state": "failed"}, {"verdict": "idle"}, {"user": "user7"}, {"account": "group3"},
            {"partition": "long"}, {"node": "n17"}, {"search": "train12 user1"},
            {"expand": "true"}, {"who": "user7"}, {"days": 1}]


def judge_samples(hub: Hub, start: int) -> dict[int, list[bytes]]:
    """For each size of job, the summaries of one at each utilisation."""
    jobs = []
    for size in sorted(set(SIZES)):
        for util in UTILS:
            node = f"s{size}u{util}"
            hub.feed(node, start, start + 1200, lambda at: [
                {"gpu.util": util, "gpu.power": 100 + 4 * util, "gpu.mem_used": 1 << 33}] * size)
            jobs.append(frames.job(len(jobs) + 1, start, [(node, gpu) for gpu in range(size)]))
    hub.poll(start + 600, *jobs)
    hub.poll(start + 1300, history=[frames.ended(job, start + 1200) for job in jobs])
    wait_for(lambda: hub.sql("SELECT sum(judged) FROM runs") == len(jobs), 60, "the samples")
    summaries: dict[int, list[bytes]] = {}
    for job in jobs:
        summaries.setdefault(job["gpu_count"], []).append(
            hub.sql(f"SELECT summary FROM runs WHERE job_id = {job['job_id']}"))
    return summaries


def fill(store: sqlite3.Connection, summaries: dict[int, list[bytes]], count: int, end: int):
    """A fifth of the runs are tasks, in arrays of 200."""
    chance = random.Random(1)
    for at in range(count):
        number = 1000 + at
        array = number - at % 1000 if at % 1000 < 200 else 0
        start = end - 30 * DAY + 29 * DAY * at // count + DAY // 2
        if array in (0, number):
            size, user, node = chance.choice(SIZES), chance.randrange(200), chance.randrange(999)
            submit = start - chance.randrange(3600)
        job = frames.job(
            number, start, submit=submit, end=start + chance.randrange(60, DAY // 2),
            state=chance.choice(["COMPLETED"] * 4 + ["FAILED", "CANCELLED", "TIMEOUT"]),
            name=f"train{chance.randrange(5000)}", user=f"user{user}", uid=2000 + user,
            account=f"group{user // 5}", partition=chance.choice(["gpu", "gpu", "long"]),
            nodes=f"n{node}" if size <= 4 else f"n[{node}-{node + size // 4 - 1}]", gpu_count=size,
            array_id=array, array_task=number - array if array else -1)
        body = frames.record(1, submit) + frames.raw_record(2, frames.encode_job(job)) + b"".join(
            frames.record(3, f"n{node + gpu // 4}", gpu % 4, 1.0) for gpu in range(size))
        store.execute(
            "INSERT INTO runs VALUES (?, ?, ?, 'test', ?, ?, 0, 1, -1, ?, ?)",
            (number, number, submit, array, job["end"], body, chance.choice(summaries[size])))
    store.commit()


def measure(hub: Hub, end: int, days: int = 30, **query) -> tuple[float, int]:
    """The hub's least CPU time for one of the first three pages, and their checksum."""
    costs, pages = [], []
    while len(pages) < 3 and (not pages or pages[-1]["next"]):
        before = cpu_ms(hub.process.pid)
        pages.append(hub.get("jobs", since=end - days * DAY, limit=50, timeline="true",
                             **query, **{"cursor": page["next"] for page in pages[-1:]}))
        costs.append(cpu_ms(hub.process.pid) - before)
    return min(costs), zlib.crc32(
        json.dumps([[page["total"], page["items"]] for page in pages]).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100000)
    count = parser.parse_args().jobs
    end = int(time.time()) // DAY * DAY
    with tempfile.TemporaryDirectory() as folder:
        hub = Hub(Path(folder)).start()
        try:
            summaries = judge_samples(hub, end - 7200)
            hub.stop()
            with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store:
                fill(store, summaries, count, end)
            settle(hub.start())
            print(f"simulated: {count} runs; {cpu_ms(hub.process.pid):.0f} ms of CPU to start")
            for query in QUERIES:
                ms, checksum = measure(hub, end, **query)
                name = " ".join(f"{key}={value}" for key, value in query.items())
                print(f"{name:32}{ms:7.0f} ms  {checksum:08x}", flush=True)
        finally:
            hub.stop()


if __name__ == "__main__":
    main()
