"""Many agents at once, and a long time. Both are simulated."""
import collections
import concurrent.futures
import resource

import pytest

from harness import frames
from harness.clock import RunningClock
from harness.faults import FULL, SANITIZED, check_store, covered, memory_mib
from harness.hub import hours_ago
from harness.process import BUILD, run, wait_for

DAY = 86400


def test_all_agents_come_back_at_once_with_an_hour_each(hub):
    count, start = 2000 if FULL else 60, hours_ago(2) + 1800
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    backlogs = [[b"".join(frames.frame(f"n{node}", at, [{"gpu.util": node % 100}], stream=node + 1,
                                       sequence=at // 10, extra=frames.raw_record(99, bytes(1300)))
                          for at in range(first, first + 1800, 10))
                 for first in (start, start + 1800)] for node in range(count)]

    def deliver(backlog):
        """The first push goes twice, as if its answer had been lost."""
        for body in backlog[0], *backlog:
            wait_for(lambda: hub.request("POST", "/api/v1/frames", body, "agent")[0] == 200, 300)
    with concurrent.futures.ThreadPoolExecutor(count) as agents:
        list(agents.map(deliver, backlogs))
    hub.wait_for_compaction(timeout=300)
    span = dict(since=start - 1800, until=start + 5400, period=3600, limit=count)
    assert hub.series("gpu.util", stat="covered", **span) == [
        {start - 1800: 1800, start + 1800: 1800}] * count
    assert [set(each.values()) for each in hub.series("gpu.util", **span)] == [
        {node % 100} for node in range(count)]
    assert SANITIZED or memory_mib(hub, "VmHWM") < 400
    check_store(hub)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to freed memory")
def test_a_month_with_retention_keeps_memory_and_disk_flat(new_hub):
    hub, clock = new_hub, RunningClock(new_hub.folder, moves_steady_clock=True)
    path = hub.folder / "month.swf"
    run([BUILD / "sweat-sim", "--nodes", 4 if FULL else 1, "--gpus", 4, "--scenario", "jobs",
         "--history", "30d", "--poll", "2m", "--output", path])
    days = collections.defaultdict(lambda: ([], []))
    sent = collections.Counter()
    for _, _, start, _, node, frame in frames.split(path.read_bytes()):
        days[start // 1000 // DAY][not node].append(frame)
        sent[start // 3600000 * 3600] += 10 * (node == "sim01")
    path.unlink()
    clock.set(min(days) * DAY)
    hub.start(env=clock.env, slurm={"poll": "off", "interval": "2m"}, retention={
        "10s": "2d", "60s": "3d", "300s": "4d", "1h": "5d", "1d": "5d", "jobs": "5d",
        "events": "5d"})
    hub.token("scheduler", "scheduler")
    sizes = []
    for day, (readings, snapshots) in sorted(days.items()):
        end = (day + 1) * DAY
        clock.set(end + 10)
        for first in range(0, len(readings), 2880):
            hub.push(*readings[first:first + 2880])
        hub.push(*snapshots, who="scheduler")
        clock.set(end + 120)
        due = (f"SELECT (SELECT count(*) FROM chunks_10s WHERE id < {(day - 1) * 24 << 42})"
               f" + (SELECT count(*) FROM runs WHERE end_s BETWEEN 1 AND {end - 5 * DAY})")
        wait_for(lambda: hub.get("overview") and not hub.sql(due), what="retention")
        hub.wait_for_compaction()
        hub.get("ledger", since="2d")
        hub.get("states", since="2d")
        used = hub.sql("PRAGMA page_count") - hub.sql("PRAGMA freelist_count")
        sizes.append((memory_mib(hub), (hub.data / "sweat.db").stat().st_size / 2 ** 20,
                      used * hub.sql("PRAGMA page_size") / 2 ** 20))
    print("MiB of memory, file and pages in use, by day:",
          *("/".join(f"{size:.1f}" for size in each) for each in sizes))
    early, late = ([max(each) for each in zip(*part)] for part in (sizes[:15], sizes[15:]))
    # The heap and the file keep their peaks, which depend on whether a day's frames or retention
    # came first. Pages in use do not. Without retention, they would double.
    assert late[0] <= early[0] + 6 and late[1] <= early[1] * 1.4, sizes
    assert late[2] <= early[2] * 1.2, sizes
    assert covered(hub, "cpu.util", node="sim01", since=end - 4 * DAY, until=end - DAY,
                   period=3600) == {at: sent[at] for at in range(end - 4 * DAY, end - DAY, 3600)}
    assert 0 < hub.sql("SELECT count(*) * 3 FROM runs") < hub.sql("SELECT max(id) FROM runs")
    check_store(hub)
