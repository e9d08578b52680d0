"""kill -9 at random moments. The sleeps here are those moments, and wait for nothing."""
import collections
import contextlib
import http.client
import random
import threading
import time

from harness import frames
from harness.clock import RunningClock
from harness.faults import FULL, check_store, covered
from harness.hub import hours_ago
from harness.process import wait_for

KILLS = 100 if FULL else 8
NODES = ("n1", "n2", "n3", "n4")
KEPT_HOURS = 3


def utilisation(at):
    return at // 10 * 37 % 101


def pushes(node, start, end):
    for first in range(start, end, 600):
        yield b"".join(
            frames.frame(node, at, [{"gpu.util": utilisation(at), "gpu.power": 300 + at % 70}] * 8,
                         stream=1 + NODES.index(node), sequence=at // 10)
            for at in range(first, first + 600, 10))


def send(hub, queue):
    """As an agent does: a push is dropped only once it has been acknowledged."""
    with contextlib.suppress(OSError, http.client.HTTPException):
        while queue and hub.request("POST", "/api/v1/frames", queue[0], "agent")[0] == 200:
            queue.popleft()


def test_the_hub_while_it_takes_frames_compacts_and_expires(hub):
    """Its clock moves on an hour whenever it has all the frames, so all that is due at a start."""
    dice = random.Random(1)
    clock = RunningClock(hub.folder)
    settings = dict(retention={"10s": f"{KEPT_HOURS}h", "60s": f"{KEPT_HOURS}h"})
    start = now = hours_ago(0)
    queues = {node: collections.deque() for node in NODES}
    cut_short = collections.Counter()
    argv = hub.restart(**settings).process.args
    hub.kill()
    kills = 0
    # Retention is over so soon that only the full run is sure to meet it.
    while kills < KILLS or len(+cut_short) < (3 if FULL else 2):
        if not any(queues.values()):
            end = now + (3600 if now > start else 3600 * KEPT_HOURS - 1200)
            for node in NODES:
                queues[node].extend(pushes(node, now, end))
            clock.set(now := end)
        hub.launch(argv, **clock.env)
        while "listening" not in hub.log:
            assert hub.process.poll() is None, hub.log
            time.sleep(0.001)
        senders = [threading.Thread(target=send, args=(hub, queue)) for queue in queues.values()]
        for sender in senders:
            sender.start()
        time.sleep(dice.choice((0.02, 0.1, 1.5)) * dice.random())
        hub.kill()
        for sender in senders:
            sender.join()
        check_store(hub)
        hour = now // 3600
        cut_short.update(
            pushes=any(queues.values()),
            compaction=hub.sql(f"SELECT count(*) FROM frames WHERE from_ms < {hour * 3600000}") > 0,
            retention=hub.sql(
                f"SELECT count(*) FROM chunks_60s WHERE id < {hour - KEPT_HOURS << 42}") > 0)
        kills += 1
        assert kills < KILLS + 300, cut_short

    hub.start(env=clock.env, **settings)
    for queue in queues.values():
        send(hub, queue)
        assert not queue
    recent = range(now // 3600 * 3600 - (KEPT_HOURS - 1) * 3600, now, 10)
    for node in NODES:
        one = dict(node=node, gpu=7, until=now)
        assert covered(hub, "gpu.util", since=start, period=300, **one) == dict.fromkeys(
            range(start, now, 300), 300)
        assert hub.series("gpu.util", since=recent[0], period=10, **one) == [
            {at: utilisation(at) for at in recent}]
    print(f"{kills} kills; with work left: {dict(cut_short)}")


def test_the_agent_and_its_hub_in_turn(hub, agent, acks):
    dice = random.Random(2)
    agent.start()
    wait_for(acks.newest)
    for _ in range(KILLS):
        victim = dice.choice((agent, agent, hub))
        time.sleep(dice.uniform(0, 2.2))
        victim.kill()
        victim.start()
    acks.wait_for_delivery()
    agent.stop()
    acks.check()
    assert acks.gaps() == 0 and "several agents" not in hub.log
