"""Alerts on a live hub, from simulated frames to real receivers. Each window waits for a round of
the hub's, so each test tells several stories side by side."""
import contextlib
import json
import re
import time
from urllib.parse import unquote

import pytest
import yaml

from harness import frames
from harness.agent import Agent
from harness.clock import FakeClock
from harness.frames import ended, job
from harness.hub import Hub, hours_ago
from harness.process import ROOT, wait_for
from harness.receivers import Mailbox, Webhook, words

GIB = 1 << 30
WORK = {"gpu.util": 96, "gpu.mem_activity": 45, "gpu.power": 560, "gpu.power_limit": 700,
        "gpu.mem_used": 60 * GIB, "gpu.temperature": 60, "gpu.lost": 0, "gpu.processes": 1}
REST = {**WORK, "gpu.util": 0, "gpu.mem_activity": 0, "gpu.power": 110}
SPIN = {**WORK, "gpu.util": 100, "gpu.mem_activity": 0, "gpu.power": 150}
DISK = "store-nearly-full"


def warm(degrees):
    return {**WORK, "gpu.temperature": degrees}


class Site:
    def __init__(self, hub, hook):
        self.hub, self.hook = hub, hook

    def watch(self, name, target="cluster", when=None, **terms):
        body = {"clear_for": 0, "for": terms.pop("lasting", 0), **terms}
        method, path = ("POST", "rules") if when else ("PATCH", f"rules/{name}")
        for request in ((method, path, {**body, "name": name, "when": when} if when else body),
                        ("POST", f"attachments/{name}", {"target": target})):
            status, answer = self.hub.request(request[0], f"/api/v1/alerts/{request[1]}",
                                              json.dumps(request[2]))
            assert status < 300, answer

    def rule(self, name, who="admin"):
        return self.hub.get(f"alerts/rules/{name}", who)

    def heard(self, name, status="firing"):
        """Without the repeats that a kill may cause, which have the same delivery key."""
        return list({message["delivery"]: message for message in self.hook.messages
                     if (message["rule"], message["status"]) == (name, status)}.values())

    def posted(self, name):
        return len(self.hub.get("alerts/deliveries", rule=name)["items"])


class World(Site):
    """Plays the agents, the scheduler and the hub's wall clock."""

    def __init__(self, hub, hook, mailbox):
        super().__init__(hub, hook)
        self.mailbox = mailbox
        self.nodes, self.extra, self.queue, self.layout = {}, {}, [], None
        self.at = hours_ago(2) + 1800
        self.clock = FakeClock(hub.folder, self.at)
        self.start()
        # It is always pending, and so shows which window the hub has seen.
        self.watch("tick", "node:clock", when="cpu.util > 1", lasting=86400)

    def start(self):
        self.hub.start(self.clock.env, mail=self.mailbox.settings,
                       alerts={"notify": self.hook.channel, "group_wait": "10s"})

    def step(self):
        self.clock.set(self.at + 10)
        self.hub.push(*(frames.frame(node, self.at, gpus, {"cpu.util": 5},
                                     extra=self.extra.pop(node, b""))
                        for node, gpus in {**self.nodes, "clock": []}.items()))
        self.at += 10
        self.hub.poll(self.at, *self.queue, nodes=self.layout)
        wait_for(lambda: [each["seen"] for each in self.rule("tick")["subjects"]] == [self.at])

    def until(self, condition):
        """Sends windows until it holds, with each one's messages delivered."""
        for _ in range(20):
            self.step()
            wait_for(lambda: all(each["status"] == "sent"
                                 for each in self.hub.get("alerts/deliveries")["items"]))
            if result := condition():
                return result
        raise AssertionError(json.dumps(self.hub.get("alerts"), indent=1))


@pytest.fixture
def world(new_hub):
    with Webhook() as hook, Mailbox() as mailbox:
        yield World(new_hub, hook, mailbox)


@pytest.fixture(scope="module", autouse=True)
def real_time(tmp_path_factory):
    """It starts before the other tests, since a new hub gives agents half a minute to find it."""
    folder = tmp_path_factory.mktemp("real")
    with Webhook() as hook, contextlib.ExitStack() as stack:
        site = Site(Hub(folder), hook)
        stack.callback(site.hub.stop)
        site.hub.start(alerts={"notify": hook.channel, "group_wait": "0s"})
        now = int(time.time()) // 10 * 10
        for node in ("quiet1", "quiet2"):
            site.hub.feed(node, now - 620, now - 600, lambda at: [WORK])
        site.watch("silent-agent", "node:quiet[1-2]")
        site.watch("high-temperature")
        site.watch("hardware-xid")
        site.agent = Agent(folder, site.hub)
        stack.callback(site.agent.stop)
        site.agent.driver.set(1, temperature=93)
        site.agent.start()
        yield site


def places(subjects):
    return sorted((subject["node"], subject["gpu"]) for subject in subjects)


def test_a_threshold_fires_once_and_resolves_once_whatever_happens_between(world):
    hub = world.hub
    world.watch("hot", when="gpu.temperature > 80", lasting=20)
    world.watch("low", "node:blind,late", when="gpu.util < 10")
    # One node cannot read its utilisation, and one sends only what is long past.
    hub.feed("late", world.at - 900, world.at - 60, lambda at: [{**REST, "gpu.temperature": 99}])
    hot = {f"n{number}": [warm(91), warm(50)] for number in range(5)}
    world.nodes = {**hot, "blip": [warm(95)], "blind": [{"gpu.temperature": 40}]}
    world.until(lambda: world.rule("hot")["pending"] == 6)
    assert world.rule("hot")["status"] == "pending"

    hub.stop()
    world.start()
    world.nodes["blip"] = [warm(60)]
    firing, = world.until(lambda: world.heard("hot"))
    assert places(firing["subjects"]) == [(node, "0") for node in hot]
    assert firing["summary"] == "hot: gpu.temperature > 80 on 5 GPUs (n0:0, n1:0, n2:0, ...)"
    assert firing["subjects"][0].items() >= {"uuid": "GPU-n0-0", "value": 91, "job": None}.items()
    assert re.match(r"gpu.temperature is 91.*C on n0:0", firing["evidence"])
    assert re.fullmatch(f"{hub.url}/.*n0", firing["url"]) and "sweat node n0" in firing["advice"]
    assert re.search(r"^firing +n3:0 +91", hub.cli("alert", "show", "hot").stdout, re.M)

    hub.kill()
    world.start()
    assert world.rule("hot")["firing"] == 5
    # Silent, unread, within the hysteresis, and two that have cooled.
    del world.nodes["n0"]
    world.nodes.update(n1=[{"gpu.util": 96}, warm(50)], n2=[warm(78), warm(50)],
                       n3=[warm(70), warm(50)], n4=[warm(70), warm(50)])
    resolved, = world.until(lambda: world.heard("hot", "resolved"))
    assert places(resolved["subjects"]) == [("n3", "0"), ("n4", "0")]
    assert resolved["subjects"][0]["last_value"] == 70
    assert places(world.rule("hot")["subjects"]) == [("n0", "0"), ("n1", "0"), ("n2", "0")]
    assert world.posted("hot") == 2 and world.rule("low")["status"] == "ok"
    assert not world.posted("low")

    def history(*flags):
        return json.loads(hub.cli("alert", "history", "--json", *flags).stdout)
    assert [len(history(*flags)) for flags in (
        [], ["low"], ["--status", "firing"], ["--node", "n[2-3]"], ["--severity", "info"],
        ["--until", "4h"], ["--since", "4h"], ["--limit", "2"])] == [5, 0, 3, 2, 0, 0, 5, 2]
    first = hub.get("alerts", limit=3)
    assert first["items"] + hub.get("alerts", cursor=first["next"])["items"] == history()
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert history()[0].keys() == schemas["Alert"]["properties"].keys()
    assert firing["subjects"][0].keys() == schemas["Subject"]["properties"].keys()

    hub.cli("alert", "rm", "hot")
    wait_for(lambda: len(world.heard("hot", "resolved")) == 2)
    assert "later: the rule was removed" in hub.cli("alert", "history", "-v").stdout


def test_a_job_or_an_array_is_one_message_to_those_who_may_know(world):
    hub, start = world.hub, world.at - 900
    bob = {"user": "bob", "uid": 1002, "account": "speech"}
    hung = job(1, start, [(node, index) for node in ("h1", "h2") for index in range(4)],
               name="llama", node_count=2)
    tasks = [job(11 + task, start, [("a", task)], array_id=10, array_task=task, **bob)
             for task in range(3)]
    world.queue = [hung, *tasks, job(20, start, [("w", 0)])]
    world.nodes = {"h1": [SPIN] * 4, "h2": [SPIN] * 4, "a": [REST] * 3, "w": [WORK]}
    for node, gpus in world.nodes.items():
        hub.feed(node, start, world.at, lambda at: gpus if at >= 120 else [WORK] * len(gpus))
    hub.poll(world.at, *world.queue)
    hub.report(1, lambda report: report["state_now"] == "hung")
    world.watch("stuck", when="state == hung")
    world.watch("low-utilisation")
    world.watch("heat", "job:10_0", when="gpu.temperature > 50", advice="air it")
    hub.cli("alert", "edit", "hung-job", "--for", "0s")
    hub.cli("alert", "attach", "hung-job", "job:1", who="alice")
    hub.cli("alert", "add", "resting", "--when", "state == idle", who="bob")
    hub.cli("alert", "silence", "resting", "--for", "1h", who="bob")
    hub.cli("alert", "attach", "resting", "user:bob", who="bob")
    world.until(lambda: all(map(world.heard, ("stuck", "low-utilisation", "heat")))
                and world.mailbox.messages and world.rule("resting", "bob")["firing"] == 3)

    stuck, = world.heard("stuck")
    assert stuck["summary"] == (
        "stuck: state == hung on 8 GPUs (h1:0, h1:1, h1:2, ...), job 1 (llama) of alice")
    assert len(stuck["alerts"]) == 1 and stuck["diagnosis"].startswith("Job 1 is hung now")
    assert "150" in stuck["evidence"] and stuck["advice"] and stuck["command"] == "sweat job 1"
    assert unquote(stuck["url"]).endswith(f"/#/jobs/{stuck['subjects'][0]['run']}")
    low, = world.heard("low-utilisation")
    assert [subject["job"] for subject in low["subjects"]] == ["10_0", "10_1", "10_2"]
    assert len(low["alerts"]) == 1
    cause = hub.report("10_0")["advice"]
    assert low["advice"] == f"{cause}; {world.rule('low-utilisation')['advice']}"
    # The job's state is no cause of its GPU's heat.
    heat, = world.heard("heat")
    assert heat["diagnosis"].startswith("Job 10_0 is idle") and heat["advice"] == "air it"
    mail, = world.mailbox.messages
    assert mail.recipients == ["alice@example.org"] and "Job 1 is hung now" in words(mail)

    assert [world.rule("stuck", who)["firing"] for who in ("admin", "alice", "bob")] == [8, 8, 0]
    assert not re.search("llama|alice|h1", json.dumps(
        [world.rule("stuck", "bob"), hub.get("alerts", "bob"), hub.get("alerts/rules", "bob")]))
    assert {each["rule"]: each["told"] for each in hub.get("alerts", "alice")["items"]} == {
        "stuck": [], "hung-job": [{"channel": "mail:owner", "user": "alice"}]}
    assert [len(hub.get("alerts", **only)["items"]) for only in ({"job": 10}, {"user": "bob"})] == [
        3, 3]

    assert world.rule("resting", "bob")["status"] == "silenced" and not world.posted("resting")
    hub.cli("alert", "silence", "resting", "--lift", who="bob")
    world.queue[0] = ended(hung, world.at, "CANCELLED")
    # The array's node falls silent for longer than its data passes for the present.
    del world.nodes["a"]
    last = world.at
    world.until(lambda: world.at >= last + 60 and world.heard("stuck", "resolved"))
    assert "10_2" in words(world.mailbox.wait(1, lambda mail: "bob" in mail.recipients[0])[0])
    assert not world.heard("low-utilisation", "resolved")
    world.nodes["a"] = [WORK] * 3
    world.until(lambda: world.heard("low-utilisation", "resolved"))
    assert "job has ended" in world.heard("stuck", "resolved")[0]["alerts"][0]["reason"]
    assert [world.posted(name) for name in ("stuck", "low-utilisation", "hung-job")] == [2, 2, 2]


def test_xids_lost_gpus_and_a_full_disk(world):
    hub = world.hub
    for name in ("hardware-xid", "lost-gpu"):
        world.watch(name)
    world.watch("any-xid", when="finding == xid")
    hub.cli("alert", "edit", DISK, "--when", "store.fullness > 0")
    world.watch(DISK)
    world.queue = [job(1, world.at - 100, [("own", 0)])]
    world.nodes = {"x": [WORK], "own": [WORK], "old": [WORK], "lost": [WORK, {"gpu.lost": 1}]}
    world.extra = {"x": frames.event(world.at + 5, code=79, uuid="GPU-x-0"),
                   "own": frames.event(world.at + 5, code=31, uuid="GPU-own-0", pid=7),
                   "old": frames.event(world.at - 1200, code=79, uuid="GPU-old-0")}
    world.until(lambda: all(map(world.heard, ("hardware-xid", "any-xid", "lost-gpu", DISK))))
    xid, = world.heard("hardware-xid")
    assert places(xid["subjects"]) == [("x", "0")] and xid["severity"] == "critical"
    assert xid["evidence"].startswith("Xid 79: ") and xid["advice"]
    assert {(each["node"], each["value"], each["job"]) for message in world.heard("any-xid")
            for each in message["subjects"]} == {("x", 79, None), ("own", 31, "1")}
    assert places(world.heard("lost-gpu")[0]["subjects"]) == [("lost", "1")]
    assert re.match(r"the store's disk is [\d.]+% full", world.heard(DISK)[0]["evidence"])

    world.nodes["lost"] = [WORK, WORK]
    hub.cli("alert", "edit", DISK, "--when", "store.fullness >= 100")
    hub.cli("alert", "detach", "any-xid", "cluster")
    world.until(lambda: all(world.heard(name, "resolved")
                            for name in ("lost-gpu", DISK, "any-xid")))
    assert {name: world.heard(name, "resolved")[0]["alerts"][0]["reason"]
            for name in ("lost-gpu", DISK, "any-xid")} == {
        "lost-gpu": "the condition is over", DISK: "the rule was changed",
        "any-xid": "the rule was detached"}
    assert world.rule("hardware-xid")["status"] == "firing" and world.posted("hardware-xid") == 1


def test_an_idle_cluster_until_a_job_comes(world):
    world.layout = [{"name": "n1"}]
    for at in range(world.at - 1920, world.at, 120):
        world.hub.poll(at, nodes=world.layout)
    world.watch("idle-cluster")
    idle, = world.until(lambda: world.heard("idle-cluster"))
    assert idle["summary"].endswith("on the cluster") and idle["severity"] == "info"
    world.queue = [job(1, world.at, [("n1", 0)])]
    world.until(lambda: world.heard("idle-cluster", "resolved"))


def test_a_real_agent_with_the_stand_in_driver_and_two_that_are_silent(real_time):
    site = real_time
    hot, = wait_for(lambda: site.heard("high-temperature"), 60)
    site.agent.driver.set(1, temperature=93, xids=79)
    silent, = wait_for(lambda: site.heard("silent-agent"), 90)
    assert places(silent["subjects"]) == [("quiet1", None), ("quiet2", None)]
    assert "nothing since" in silent["evidence"]

    def is_back():
        site.hub.push(frames.frame("quiet1", int(time.time()) // 10 * 10 - 10, [WORK]))
        return site.heard("silent-agent", "resolved")
    back, = wait_for(is_back, 60)
    assert places(back["subjects"]) == [("quiet1", None)]
    xid, = wait_for(lambda: site.heard("hardware-xid"), 60)
    assert [(each["gpu"], each["uuid"], each["value"])
            for each in hot["subjects"] + xid["subjects"]] == [
        ("1", "GPU-gpu01-minor1", 93), ("1", "GPU-gpu01-minor1", 79)]
