"""An agent's disk, spool, clock and name. tests/system/test_delivery.py has a damaged spool."""
import re
import time

import pytest

from harness import frames
from harness.agent import Agent
from harness.clock import RunningClock
from harness.faults import covered, fill, small_disk
from harness.process import wait_for


def spooled(agent):
    return sum(path.read_bytes().count(b"SWF\x01") for path in agent.spool.glob("*.swf"))


def spool_health(hub):
    return next(each for each in hub.get("nodes/gpu01")["agent"]["sources"]
                if each["name"] == "spool")


def test_a_full_disk_loses_nothing_and_the_hub_hears_of_it(hub, agent, acks):
    with small_disk(agent.spool, "64k") as filler:
        acks.is_open = False
        agent.start()
        wait_for(lambda: spooled(agent) >= 2)
        fill(filler)
        agent.wait_for_log("No space left on device, so frames wait in memory")
        acks.is_open = True
        wait_for(lambda: acks.frames and spool_health(hub)["status"] == "degraded")
        assert "No space left" in spool_health(hub)["message"]
        filler.unlink()
        wait_for(lambda: spool_health(hub)["status"] == "ok")
        agent.stop()
    acks.check()
    assert acks.gaps() == 0


def test_past_its_limit_a_spool_drops_the_oldest_and_counts_them(hub, agent, acks):
    start = int(time.time()) // 10 * 10 - 3000
    agent.spool.mkdir()
    for number in range(20):
        (agent.spool / f"{number:012}.swf").write_bytes(b"".join(
            frames.frame("gpu01", start + at * 10, host={"mem.used": 1 << 30}, stream=1,
                         sequence=at, extra=frames.raw_record(99, bytes(500)))
            for at in range(number * 10, number * 10 + 10)))
    acks.is_open = False
    agent.start(spool_limit="64K").wait_for_log("dropped for want of room")
    assert sum(path.stat().st_size for path in agent.spool.iterdir()) <= 64 << 10
    acks.is_open = True
    acks.wait_for_delivery()
    acks.wait_for_delivery()
    agent.stop()
    dropped = int(re.match(r"(\d+) frames were dropped", spool_health(hub)["message"])[1])
    assert sorted(at for stream, at in acks.frames if stream == 1) == list(range(dropped, 200))
    assert 80 <= dropped == acks.gaps() <= 110
    acks.check()


@pytest.mark.parametrize("before, after", [(10800, 0), (0, -7200), (-3600, 0)])
def test_a_clock_that_steps_while_frames_wait(hub, agent, acks, before, after):
    clock = RunningClock(hub.folder)
    clock.set_off(before)
    began = time.time()
    acks.is_open = False
    agent.start(env=clock.env)
    wait_for(lambda: spooled(agent) >= 2)
    clock.set_off(after)
    wait_for(lambda count=spooled(agent): spooled(agent) >= count + 2)
    acks.is_open = True
    acks.wait_for_delivery()
    agent.stop()
    acks.check()
    starts = [start / 1000 for _, (start, _) in sorted(acks.frames.items())]
    assert starts == sorted(set(starts)) and began - 1 <= starts[0] and starts[-1] <= time.time()
    assert acks.gaps() == 0


def test_two_agents_with_one_name_are_not_heard_until_one_is_gone(hub, tmp_path):
    first, second = (Agent(tmp_path / name, hub, minors=()) for name in "ab")
    try:
        first.start()
        second.start()
        for each in first, second:
            each.wait_for_log("another agent also reports as gpu01")
        heard = covered(hub, "mem.used")
        assert "several agents report as gpu01" in hub.log
        assert "two agents" in hub.cli("nodes").stdout
        assert "its own --node" in hub.cli("doctor", status=None).stdout
        wait_for(lambda count=spooled(first): spooled(first) >= count + 2)
        assert covered(hub, "mem.used") == heard

        second.stop()
        moment = time.time()
        wait_for(lambda: max(covered(hub, "mem.used")) > moment + 10, 60, "the first's backlog")
        after = covered(hub, "mem.used")
        assert {after[at] for at in range(max(heard) + 10, max(after), 10)} == {10}
        assert not hub.get("nodes/gpu01")["agent"]["shared_name"]
    finally:
        first.stop()
        second.stop()


def test_a_restarted_agent_is_not_its_own_twin(hub):
    for name in ("1 3600000", "2 1000", "1 3601000", "2 2000"):
        assert hub.request("POST", "/api/v1/frames", frames.frame("n1", time.time() - 10), "agent",
                           {"Sweat-Agent": name})[0] == 200
