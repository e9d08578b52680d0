"""From the agent to the hub, with the hub away, or a wrong clock or token."""
import glob
import socket
import time
from urllib.parse import urlsplit

import pytest

from harness.process import wait_for


def seconds_covered(hub):
    points = hub.series("mem.used", stat="covered", period=10)
    return points[0] if points else {}


def spooled_frames(agent):
    return sum(path.read_bytes().count(b"SWF\x01") for path in agent.spool.glob("*.swf"))


def wait_until_delivered(hub, moment):
    wait_for(lambda: max(seconds_covered(hub), default=0) > moment, what="delivery")


def test_no_point_is_lost_or_doubled_when_the_hub_is_killed(agent):
    hub = agent.hub
    agent.start()
    first = min(wait_for(lambda: seconds_covered(hub)))
    hub.kill()

    # Something that takes connections and never answers is the slowest thing to retry.
    with socket.create_server(("127.0.0.1", urlsplit(hub.url).port)) as silent:
        silent.settimeout(20)
        attempts = [(silent.accept()[0], time.monotonic()) for _ in range(3)]
        for connection, _ in attempts:
            connection.close()
    assert all(later[1] - earlier[1] <= 15 for earlier, later in zip(attempts, attempts[1:]))
    assert spooled_frames(agent) >= 20

    returned = time.time()
    hub.start()
    wait_for(lambda: spooled_frames(agent) < 5, 15, "the backlog to drain")
    wait_until_delivered(hub, returned)
    covered = seconds_covered(hub)
    whole = range(first + 10, max(covered), 10)
    assert len(whole) >= 2 and [covered[at] for at in whole] == [10] * len(whole)
    assert "delivery: working again" in agent.log


def test_a_spool_outlives_its_agent_and_may_be_sent_twice(agent):
    hub = agent.hub
    hub.stop()
    agent.start()
    wait_for(lambda: spooled_frames(agent) >= 5)
    agent.kill()
    segment, = agent.spool.glob("*.swf")
    frames = [b"SWF\x01" + part for part in segment.read_bytes().split(b"SWF\x01")[1:]]
    # The second is damaged, the last is torn, and another segment repeats the first.
    segment.write_bytes(b"".join([frames[0], frames[1][:-1] + b"?", *frames[2:]])[:-5])
    (agent.spool / "000000000009.swf").write_bytes(frames[0])
    hub.start()
    agent.node = "renamed"
    agent.start().wait_for_log("damaged bytes skipped")
    wait_for(lambda: not (agent.spool / "000000000009.swf").exists())
    covered, = hub.series("mem.used", node="gpu01", stat="covered")
    assert sum(covered.values()) == len(frames) - 2


def test_a_bad_token_is_named_and_a_new_one_is_picked_up(agent, tmp_path):
    token = tmp_path / "token"
    token.write_text("sweat_wrong\n")
    agent.start("--token-file", token).wait_for_log("does not know this token")
    assert agent.hub.get("nodes")["items"] == []
    token.write_text(f"\ufeff{agent.hub.tokens['agent']}\r\n")
    wait_for(lambda: seconds_covered(agent.hub), what="delivery")


@pytest.mark.parametrize("offset", [-7200, 3600])
def test_readings_from_a_wrong_clock_land_at_the_right_time(agent, offset):
    library, *_ = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1") + glob.glob(
        "/usr/lib64/faketime/libfaketimeMT.so.1")
    began = time.time()
    agent.start(env={"LD_PRELOAD": library, "FAKETIME": f"{offset:+}",
                     "FAKETIME_DONT_FAKE_MONOTONIC": 1})
    assert began - 10 <= min(wait_for(lambda: seconds_covered(agent.hub))) <= time.time()
    assert agent.hub.get("nodes/gpu01")["agent"]["clock_shift"] == -offset
    agent.wait_for_log("readings are shifted")
