#!/usr/bin/python3
"""Times the ledger of a simulated month. The runs and their intervals are written straight into
the store, as docs/formats.md has it, since judging them would take far longer."""
import contextlib
import random
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import frames  # noqa: E402
from harness.hub import Hub  # noqa: E402

NODES = 128
DAYS = 30
STATES = (4, 6, 5)  # startup, working, idle


def add_run(store: sqlite3.Connection, number: int, node: str, gpus: range, start: int,
            end: int) -> None:
    job = frames.ended(frames.job(number, start, nodes=node, user=f"user{number % 200}"), end)
    body = frames.raw_record(2, frames.encode_job(job)) + b"".join(
        frames.record(3, node, index, 1.0) for index in gpus)
    store.execute("INSERT INTO runs VALUES (?, ?, ?, 'test', 0, ?, 0, 1, -1, ?, NULL)",
                  (number, number, start, end, body))
    cuts = [1000 * at for at in (start, start + 60, end - 300, end)]
    batch = b"".join(
        frames.record(1, gpu, cuts[i], cuts[i + 1], state,
                      float(cuts[i + 1] - cuts[i]) * (state != 6), 1e5, 1e4)
        for gpu in range(len(gpus)) for i, state in enumerate(STATES))
    store.execute("INSERT INTO intervals VALUES (?, ?, ?, ?, ?)",
                  (number, cuts[-1], cuts[0], cuts[-1], batch))


def fill(store: sqlite3.Connection, start: int, end: int) -> int:
    chance = random.Random(1)
    count = 0
    for node in range(NODES):
        for gpus in (range(4), range(4, 8)):
            at = start
            while (until := at + chance.randrange(600, 24000)) < end:
                count += 1
                add_run(store, count, f"n{node}", gpus, at, until)
                at = until + chance.randrange(600)
    store.execute("UPDATE spells SET to_ms = ? WHERE kind = 1", (end * 1000,))
    store.executemany("INSERT INTO spells VALUES (NULL, 2, 'gpu', 0, ?, ?)",
                      [(at * 1000, at * 1000 + 900000) for at in range(start, end, 1800)])
    store.commit()
    return count


def longest_wait(hub: Hub) -> float:
    longest = 0.0
    with ThreadPoolExecutor(1) as pool:
        ledger = pool.submit(hub.get, "ledger", since=0)
        while not ledger.done():
            began = time.monotonic()
            hub.get("status")
            longest = max(longest, time.monotonic() - began)
        ledger.result()
    return longest


def main() -> None:
    end = int(time.time())
    start = end - DAYS * 86400
    with tempfile.TemporaryDirectory() as folder:
        hub = Hub(Path(folder)).start()
        try:
            hub.poll(start, nodes=[dict(name=f"n{i}", gpu_count=8) for i in range(NODES)])
            hub.stop()
            with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store:
                runs = fill(store, start, end)
            hub.start().poll(end)
            print(f"simulated: {NODES * 8} GPUs, {runs} runs, {runs * 4 * len(STATES)} intervals")
            for days in (1, 7, DAYS):
                began = time.monotonic()
                total = hub.get("ledger", since=end - days * 86400, until=end)["total"]
                print(f"ledger of {days:2} days: {time.monotonic() - began:.3f} s")
                assert total["gpu_seconds"] == NODES * 8 * days * 86400
            print(f"longest wait of another request meanwhile: {longest_wait(hub):.3f} s")
            for label in ("findings", "findings again"):
                began = time.monotonic()
                hub.get("findings")
                print(f"{label}: {time.monotonic() - began:.3f} s")
        finally:
            hub.stop()


if __name__ == "__main__":
    main()
