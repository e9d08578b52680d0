"""A tour of the API on simulated data. Each answer must be as docs/openapi.yaml says, and each
status, parameter and key that it names must turn up."""
import contextlib
import http.client
import json
import signal
import time
from urllib.parse import urlsplit

import pytest

from harness import frames, openapi, shares, waiting
from harness.demo import simulate
from harness.frames import ended, job
from harness.hub import Hub, hours_ago
from harness.layout import push_layout
from harness.process import wait_for
from harness.receivers import Mailbox, Webhook
from harness.reclaiming import Site
from harness.victoria import Victoria

OURS = {"Sweat-Dashboard": "1"}

# These take MUNGE and several users, so tests/lab/test_munge.py has them.
IN_THE_LAB = {("POST", "/api/v1/login", 200), ("POST", "/api/v1/login", 403),
              "Login.token", "Login.expires_in", "Login.proof"}


def send(hub, method, path, status, body=None, who="admin"):
    got, answer = hub.request(method, f"/api/v1/{path}", body and json.dumps(body), who, OURS)
    assert got == status, answer
    return answer


def example(method, path):
    operation = openapi.operations()[method, f"/api/v1/{path}"]
    return operation["requestBody"]["content"]["application/json"]["example"]


def read_messages(hub, hook):
    for message in hook.wait():
        hub.witness.see(openapi.validate(openapi.named("AlertMessage"), message, "a message"),
                        message)


def turn_page(hub, path, **parameters):
    """Two pages of one item must be the same as one page of two."""
    def keys(page):
        return [[item.get(key) for key in ("id", "name", "labels", "kind", "job", "start")]
                for item in page["items"]]
    first = hub.get(path, limit=1, **parameters)
    assert first["next"], path
    second = hub.get(path, limit=1, cursor=first["next"], **parameters)
    assert keys(first) + keys(second) == keys(hub.get(path, limit=2, **parameters)), path


def when_busy(hub, path):
    """More requests than one user may have under way, which the hub finds all at once."""
    def refusals():
        address = urlsplit(hub.url).netloc
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(contextlib.closing(http.client.HTTPConnection(address)))
                       for _ in range(6)]
            hub.process.send_signal(signal.SIGSTOP)
            try:
                for client in clients:
                    client.request("GET", f"/api/v1/{path}",
                                   headers={"Authorization": f"Bearer {hub.tokens['admin']}"})
            finally:
                hub.process.send_signal(signal.SIGCONT)
            answers = [client.getresponse() for client in clients]
            return [json.load(answer) for answer in answers if answer.status == 503]
    answer = wait_for(refusals, what=f"{path} to be busy")[0]
    assert answer["error"]["code"] == "busy"
    hub.witness("GET", f"/api/v1/{path}", None, 503, "application/json", answer)


def files_and_logins(hub):
    hub.start()
    for path in ("/", "/app.css", "/app.js", "/icon.svg"):
        hub.request("GET", path)
        hub.request("GET", path, headers={"If-None-Match": hub.headers["ETag"]})
    hub.request("GET", "/healthz")
    hub.request("POST", "/")
    hub.get("login")
    link = send(hub, "POST", "login/links", 201)
    send(hub, "POST", "session", 200, {"login": link["login"]})
    send(hub, "DELETE", "session", 200)
    for status in (201, 409):
        send(hub, "POST", "tokens", status, example("POST", "tokens"))
    send(hub, "POST", "tokens", 201, dict(name="key", role="admin", signing=True))
    turn_page(hub, "tokens")
    for status in (200, 404):
        send(hub, "DELETE", "tokens/ci", status)
    assert hub.request("POST", "/api/v1/frames", frames.frame("n1", time.time()), "agent",
                       {"Sweat-Clock": 1000, "Sweat-Clock-Shift": 1})[0] == 409


def before_slurm_answers(hub):
    slurm = waiting.Slurm(hub.folder / "slurm")
    for reply in ("jobs", "config"):
        (slurm.folder / reply).unlink()
    hub.start(env={"PATH": slurm.folder}, slurm={"poll": "on", "interval": "1s"})
    for path in ("overview", "why/1", "cluster", "shares", "shares/vision"):
        hub.get(path, status=503)
    slurm.set(jobs=[])
    wait_for(lambda: hub.get("status")["scheduler"]["time"])
    for path in ("partitions", "nodes", "nodes/h1", "map"):
        hub.get(path, "alice", 503)


def a_simulated_cluster(hub):
    hub.start(ledger={"gpu_hour_price": 2, "kwh_price": 0.2})
    truth = simulate(hub, "--history", "20m")
    span = dict(since=truth["start"], until=truth["end"])
    running = hub.get("jobs", state="running", sort="gpus", reverse=1, **span)["items"]
    for item in running:
        hub.report(item["id"])
    wide = next(item for item in running if item["gpu_count"] > 1 and item["node_count"] == 1)
    owner, node, number = wide["user"], wide["nodes"], wide["id"]
    pending = hub.get("jobs", state="pending")["items"][0]["id"]

    for who in ("admin", owner, "outsider"):
        seen = [hub.get(path, who, **parameters) for path, parameters in (
            ("status", {}), ("overview", {}), ("partitions", {}), ("cluster", {}), ("map", {}),
            ("jobs", dict(timeline=1, expand=1)), ("nodes", dict(brief=1)), (f"nodes/{node}", {}),
            ("nodes", dict(troubles=1, only="gpus", sort="util", reverse=1, limit=3)),
            ("findings", {}), ("ledger", dict(by="account", **span)), ("alerts/digests", {}),
            ("states", dict(points=4, **span)), ("queue", dict(points=4, **span)),
            ("shares", dict(all="true", **span)), ("alerts/replays/hung-job", span),
            ("query", dict(metric="gpu.power", by="cluster", per_device=1, points=4, **span)))]
        seen.append(hub.request("GET", "/metrics?holders=1", who=who))
        assert (wide["run"] in str(seen)) == (wide["name"] in str(seen)) == (who != "outsider")
    assert not [item["name"] for item in running if item["name"] in str(seen)]

    hub.get(f"why/{pending}")
    hub.get("jobs", node=node, search="sim", verdict="working",
            **{key: wide[key] for key in ("user", "account", "partition")})
    hub.get("nodes", node=node, partition=wide["partition"], search="sim")
    hub.get("cluster", part="gpu", jobs="all", unit="gpus", partition=wide["partition"])
    hub.get("findings", node=node, kind="unused_gpus,straggler", **span)
    hub.get("findings", node="sim[01-12]", **span)
    hub.get("query", metric="gpu.util", job=number, node=node, gpu="0,1,2,3", period=300,
            stat="max", detail=1)
    hub.get(f"shares/{wide['account']}", **span)
    hub.get(f"alerts/digests/{owner}", until="now")
    hub.get("alerts/digests", until="now")
    for path in ("metrics", "partitions", "jobs", "nodes", "findings", "alerts/rules"):
        turn_page(hub, path)
    hub.get("metrics")
    turn_page(hub, "query", metric="gpu.util", points=2)
    turn_page(hub, f"timelines/{number}", points=4, **span)
    for path in ("ledger", "states", "alerts/digests", f"alerts/digests/{owner}"):
        when_busy(hub, path)

    for path in ("jobs/999999", "timelines/999999", "why/999999", "nodes/none", "shares/none",
                 "alerts/replays/none", "alerts/rules/none", "alerts/deliveries/9"):
        hub.get(path, status=404)
    hub.get("query", status=404, metric="gpu.util", node="none")
    hub.get("cluster", status=404, partition="none")
    for path in ("events", "findings"):
        hub.get(path, status=404, node="none")
    for path in ("events", "alerts/replays/silent-agent", f"alerts/digests/{owner}"):
        hub.get(path, "outsider", 403)
    hub.get("query", "outsider", 403, metric="gpu.util")


def an_odd_node(hub):
    """It has MIG slices, Xids, a failed source, an array with one idle task, and a stray."""
    now = int(time.time()) // 10 * 10
    start = now - 900
    whole = [{"gpu.util": util, "gpu.ecc_uncorrected": 0, "owners": [owner]}
             for owner, util in ((11, 95), (12, 95), (13, 95), (99, 0))]
    split = [{"split": 1, "slurm_index": -1},
             {"slice": (4, 0, 0.5), "slurm_index": 4, "uuid": "MIG-0", "gpu.engine_active": 9}]
    hub.start().feed("n1", start, now, lambda at: whole + split, extra=lambda at: (
        frames.record(5, "dcgm", 3, "it has hung") + (at in (100, 700)) * frames.event(
            start + at, code=13 + at // 700 * 35, uuid="GPU-n1-0", pid=7, text="Xid")))
    tasks = [job(11 + at, start, [("n1", at)], array_id=11, array_task=at) for at in range(4)]
    layout = dict(nodes=[dict(name="n1", gpu_count=5)],
                  reservations=[dict(nodes="n1", start=now + 3600, end=now + 7200, flags="MAINT")])
    push_layout(hub, start, queue=tasks, **layout)
    push_layout(hub, now, queue=[ended(task, now - 10) for task in tasks], **layout)
    hub.report(11, lambda report: report["outliers"] and report["disagreements"])
    hub.get("nodes/n1")
    hub.get("cluster")
    hub.get("events", job="11_0", kind="xid", cause="hardware", since=start, until=now)
    turn_page(hub, "events", node="n1")

    push_layout(hub, now + 1, private="nodes,partitions", **layout)
    for path in ("partitions", "nodes", "nodes/n1", "cluster", "map"):
        hub.get(path, "alice", 403)
    shares.tell(hub, [], AccountingStorageType="accounting_storage/none")
    hub.get("shares", status=404)
    shares.tell(hub)
    hub.get("shares", all="true")


def alerts(hub):
    rule = "alerts/rules/hot"
    with Webhook() as hook, Mailbox() as box:
        hub.start(alerts={"group_wait": "0s"}, mail=box.settings)
        now = int(time.time()) // 10 * 10
        jobs = [job(at + 1, now - 600, [("n1", at)]) for at in range(2)]
        hub.feed("n1", now - 600, now, lambda at: [{"gpu.temperature": 90, "gpu.util": 90}] * 2)
        hub.poll(time.time(), *jobs, ended(job(3, now - 600), now - 500))
        for number in (1, 2):
            hub.report(number, lambda report: report["states"])
        for status in (201, 409):
            send(hub, "POST", "alerts/rules", status, example("POST", "alerts/rules"))
        send(hub, "POST", "alerts/rules", 400, dict(name="odd", when="gpu.util <"))
        send(hub, "PATCH", rule, 200, example("PATCH", "alerts/rules/{name}"))
        send(hub, "PATCH", rule, 200, {"for": 0, "per": "gpu", "clear": "70", "clear_for": "1m",
                                       "advice": "open a window", "notify": [hook.channel]})
        for kind, terms in (("attachments", {}), ("silences", {"for": "2h"})):
            path = f"alerts/{kind}/hot"
            for status in (201, 200):
                send(hub, "POST", path, status, example("POST", f"alerts/{kind}/{{name}}"))
            for target, status in (("cluster" if not terms else "user:bob", 403), ("job:3", 409),
                                   ("job:999999", 404), ("job:1", 201)):
                send(hub, "POST", path, status, dict(terms, target=target), "alice")
            for who, status in (("bob", 403), ("admin", 200), ("admin", 404)):
                send(hub, "DELETE", f"{path}?target=job:1&user=alice", status, who=who)
        send(hub, "POST", "alerts/attachments/hot", 201, dict(target="cluster"))
        read_messages(hub, hook)
        wait_for(lambda: hub.get(rule)["firing"] == 2)
        turn_page(hub, "alerts")
        assert send(hub, "GET", "alerts?rule=hot&status=firing&severity=critical&user=alice&job=1"
                    "&node=n1&since=1h&until=now", 200)["items"]
        assert hub.get("alerts/replays/hot", target="cluster")["told"]

        send(hub, "POST", "alerts/tests/none", 404)
        send(hub, "POST", "alerts/tests/lost-gpu", 409)
        send(hub, "POST", "alerts/attachments/hot", 201,
             dict(target="user:alice", notify=["mail:owner"]), "alice")
        for status in [202] * 5 + [429]:
            send(hub, "POST", "alerts/tests/hot", status, who="alice")
        turn_page(hub, "alerts/deliveries", rule="hot")
        send(hub, "GET", "alerts/deliveries?status=sent", 200)
        hub.get("alerts/deliveries/1")
        for method, body in (("PATCH", {"for": 0}), ("DELETE", None)):
            send(hub, method, rule, 403, body, "alice")
            send(hub, method, "alerts/rules/none", 404, body)
        send(hub, "DELETE", rule, 200)
        hub.stop()


def a_job_that_waits(hub):
    slurm = waiting.Slurm(hub.folder / "slurm")
    slurm.set(limits=waiting.association("vision", limits="GrpTRES=gres/gpu=1(0)"),
              factors="1|gpu|100|20|0|70|3|2|0|10|0|cpu=5\n",
              jobs=[waiting.pending(1, "AssocGrpGRES"), waiting.running(2), waiting.pending(3),
                    waiting.pending(4, "Resources", 200),
                    waiting.pending(5, "Dependency", dependency="afterok:2(unfulfilled)")])
    slurm.start(hub)
    wait_for(lambda: hub.get("why/1")["quotas"])
    for number in range(2, 6):
        hub.get(f"why/{number}")


def reclaiming(hub):
    with Mailbox() as box, Webhook() as hook:
        site = Site(hub.folder, box)
        site.hub = hub
        for number in (1, 2):
            site.add(number)
        try:
            site.start("warn", warn_again_after="1h", cancel_after="2h", notify=hook.channel)
            read_messages(hub, hook)
            wait_for(lambda: len(hub.get("reclaims", since="1h", until="now")["items"]) == 2)
            turn_page(hub, "reclaims")
        finally:
            site.stop()


def an_outage_of_victoriametrics(hub):
    start = hours_ago(5)
    span = dict(since=start, until=start + 60)
    victoria = Victoria(hub.folder).start()
    try:
        hub.start(**victoria.settings(), remote_write={"url": f"{victoria.url}/api/v1/write"})
        hub.feed("n1", start, start + 60, lambda at: [{"gpu.temperature": 90}])
        hub.wait_for_compaction()
        hub.wait_for_move(["10s"])
    finally:
        victoria.stop()
    for path, more in (("query", dict(metric="gpu.temperature")),
                       ("alerts/replays/high-temperature", {})):
        assert hub.get(path, status=503, **span, **more)["error"]["code"] == "series_unavailable"
    for who in ("admin", "alice"):
        assert hub.get("status", who)["storage"]["reading"]["failing_since"]


def promises():
    """Each status, query parameter and key of the document."""
    found = openapi.keys_of(openapi.strict(openapi.named("AlertMessage")))
    for route, operation in openapi.operations().items():
        found |= {(*route, int(status)) for status in operation["responses"] if status != "default"}
        found |= {(*route, name) for name in openapi.parameters(route)}
        for message in (*operation["responses"].values(), operation.get("requestBody", {})):
            for media in openapi.resolve(message).get("content", {}).values():
                if "schema" in media:
                    found |= openapi.keys_of(openapi.strict(media["schema"]))
    return found


def test_the_hub_does_all_that_is_documented_and_nothing_else(tmp_path):
    witness = openapi.Witness()
    for scene in (files_and_logins, before_slurm_answers, a_simulated_cluster, an_odd_node, alerts,
                  a_job_that_waits, reclaiming, an_outage_of_victoriametrics):
        (tmp_path / scene.__name__).mkdir()
        hub = Hub(tmp_path / scene.__name__)
        hub.witness = witness
        try:
            scene(hub)
        finally:
            hub.stop()
    unseen = promises() - witness.statuses - witness.parameters - witness.keys
    assert unseen == IN_THE_LAB, f"documented, but not seen: {unseen - IN_THE_LAB}"


@pytest.mark.parametrize("status, change, cause", [
    (200, {"novel": 1}, "'novel' was unexpected"),
    (200, {"items": [{"name": "x", "novel": 1}]}, r"items\[\]: .*'novel' was unexpected"),
    (200, {"items": [{"created": "today"}]}, "not of type 'integer'"),
    (200, {"items": [{"role": None}]}, "None is not"),
    (404, {"error": {"code": "not_found", "message": ""}}, "is not documented")])
def test_an_answer_that_strays_is_caught(hub, status, change, cause):
    answer = hub.get("tokens")
    witness = openapi.Witness()
    witness("GET", "/api/v1/tokens", None, 200, "application/json", answer)
    with pytest.raises(AssertionError, match=cause):
        witness("GET", "/api/v1/tokens", None, status, "application/json", answer | change)
