"""Deliveries, to real receivers on loopback. Slack's is a stand-in: only the JSON is checked."""
import asyncio
import base64
import datetime
import json
import socket
import threading
import time

import pytest
import yaml

from harness import frames
from harness.process import BUILD, ROOT, run, wait_for, write_settings
from harness.receivers import Alertmanager, Mailbox, Webhook, certificate, words

SECRET = "s3cr3t"
NAME = "é\r\nBcc: x@y\n.\n=?utf-8?q?a?= <!channel> *b* &amp; \"\\"
SPELLED = NAME.replace("\r", "\\u000d").replace("\n", "\\n")


def start(hub, mail=None, env=None, **alerts):
    return hub.start(env, alerts={"group_wait": "0s", **alerts}, mail=mail or {})


def send(hub, method, path, who="admin", **body):
    status, answer = hub.request(method, f"/api/v1/alerts/{path}",
                                 json.dumps(body) if body else None, who)
    assert status < 300, answer
    return answer


def add_rule(hub, *channels, name="hot"):
    send(hub, "POST", "rules", name=name, when="gpu.temperature > 80", notify=channels,
         **{"for": 0})


def post_tests(hub, *channels, name="hot"):
    """The ids of a test message to each."""
    add_rule(hub, *channels, name=name)
    return [item["id"] for item in send(hub, "POST", f"tests/{name}")["items"]]


def fire(hub, *channels, jobs=({},)):
    """Each job has a node with a hot GPU."""
    add_rule(hub, *channels)
    now = int(time.time()) // 10 * 10
    hub.push(*(frames.frame(f"n{i}", at, [{"gpu.temperature": 90, "gpu.util": 90}])
               for at in range(now - 60, now, 10) for i in range(1, len(jobs) + 1)))
    hub.poll(time.time(), *(frames.job(i, now - 60, [(f"n{i}", 0)], **fields)
                            for i, fields in enumerate(jobs, 1)))
    for i in range(1, len(jobs) + 1):
        hub.report(i, lambda report: report["gpus"][0]["uuid"] and report["states"])
    send(hub, "POST", "attachments/hot", target="cluster")


def resolve(hub):
    send(hub, "DELETE", "rules/hot")


def tried(hub, number, attempts=1):
    def delivery():
        item = hub.get(f"alerts/deliveries/{number}")
        return item["attempts"] >= attempts and item
    return wait_for(delivery, what=f"delivery {number}")


def all_over(hub, count):
    def deliveries():
        items = hub.get("alerts/deliveries")["items"]
        return sum(item["status"] != "waiting" for item in items) >= count and items
    return wait_for(deliveries, what=f"{count} deliveries")


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_name_stays_text_in_every_channel(new_hub):
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    with Webhook() as hook, Webhook() as slack, Mailbox() as box:
        hub = start(new_hub, box.settings)
        fire(hub, hook.channel, f"slack:{slack.url}/x", "mail:ops@example.org",
             jobs=[{"name": NAME}])
        message, posted, mail = hook.wait()[0], slack.wait()[0], box.wait()[0]
        resolve(hub)
        last = box.wait(2)[1]

    assert (message["rule"], message["status"], message["severity"]) == ("hot", "firing", "warning")
    assert message["subjects"][0].items() >= {
        "node": "n1", "gpu": "0", "uuid": "GPU-n1-0", "job": "1", "value": 90, "name": NAME}.items()
    assert hook.posts[0].headers["Idempotency-Key"] == f'"{message["delivery"]}"'
    assert message.keys() | {"text", "cancel_time"} == schemas["AlertMessage"]["properties"].keys()
    assert message["alerts"][0].keys() == schemas["AlertMessageItem"]["properties"].keys()
    assert hub.get("alerts/deliveries/1").keys() == schemas["Delivery"]["properties"].keys()

    *texts, link = [block["text"] for block in posted["blocks"]]
    escaped = SPELLED.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert {text["type"] for text in texts} == {"plain_text"} and posted["mrkdwn"] is False
    assert escaped in posted["text"] and escaped in texts[1]["text"]
    assert "<" not in json.dumps([posted["text"], texts])
    assert link["text"] == f"<{message['url']}|Open in sweat>"

    assert mail.recipients == ["ops@example.org"] and not mail["Bcc"] and not mail.defects
    assert mail["Subject"] == (
        f"[sweat] warning: hot: gpu.temperature > 80 on n1:0, job 1 ({SPELLED}) of alice")
    assert mail["Date"].datetime.timestamp() == message["time"]
    for part in SPELLED, message["diagnosis"], message["evidence"], message["url"], "sweat job 1":
        assert part in words(mail)
    assert last["In-Reply-To"] == last["References"] == mail["Message-ID"] != last["Message-ID"]
    assert "Resolved because: the rule was removed" in words(last)


def test_deliveries_survive_a_crash_and_keep_their_order(new_hub):
    with Webhook(lambda post: 503) as hook:
        hub = start(new_hub)
        fire(hub, hook.channel)
        wait_for(lambda: hook.posts)
        resolve(hub)
        assert tried(hub, 1)["error"] == "the answer was HTTP 503"
        assert hub.get("alerts/deliveries/2")["attempts"] == 0
        assert "1 being retried" in hub.cli("status").stdout
        assert "HTTP 503" in hub.cli("doctor", status=None).stdout
        assert hub.get("status", who="alice")["deliveries"] is None
        hub.kill()
        hook.answer = lambda post: 200
        start(hub)
        assert [item["status"] for item in all_over(hub, 2)] == ["sent", "sent"]
        assert [message["status"] for message in hook.messages][-2:] == ["firing", "resolved"]
        assert len({post.body["delivery"] for post in hook.posts[:-1]}) == 1
        assert "failing" not in hub.cli("status").stdout
        count = len(hook.posts)
        hub.stop()
        tried(start(hub), post_tests(hub, hook.channel, name="other")[0])
        assert len(hook.posts) == count + 1


def test_refusals_are_told_apart_and_quote_no_secret(new_hub, closed_port):
    replies = {"gone": (410, {}, b"channel_is_archived"), "moved": (307, {"Location": "/ok"}, b""),
               "busy": (429, {"Retry-After": 900}, b""), "huge": (200, {}, b"x" * 5_000_000)}

    def answer(post):
        return replies.get(post.path.split("/")[1]) or (404, {}, f"no {post.path}".encode())
    with Webhook(answer) as hook:
        hub = start(new_hub)
        url = hook.url.replace("//", f"//me:{SECRET}@")
        ids = post_tests(hub, *(f"webhook:{url}/{path}/{SECRET}?key={SECRET}"
                                for path in [*replies, "echo"]),
                         f"slack:http://127.0.0.1:{closed_port}/{SECRET}")
        gone, moved, busy, huge, echo, dead = [tried(hub, number) for number in ids]
    assert [(item["status"], item["error"]) for item in (gone, moved, busy, huge, echo, dead)] == [
        ("failed", "the answer was HTTP 410: channel_is_archived"),
        ("failed", "the answer was HTTP 307, a redirect, which is not followed"),
        ("waiting", "the answer was HTTP 429"), ("sent", None),
        ("failed", "the answer was HTTP 404"), ("waiting", "cannot connect: Connection refused")]
    assert len(hook.posts) == 5 and 900 <= busy["due"] - busy["created"] < 960
    assert hook.posts[0].headers["Authorization"] == (
        "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode())
    table = hub.cli("alert", "deliveries").stdout
    assert f"{busy['id']}: the answer was HTTP 429; the next try is in 1" in table
    for shown in table, hub.cli("alert", "deliveries", "--csv").stdout, hub.log:
        assert "channel_is_archived" in shown and SECRET not in shown
    failed = hub.cli("alert", "deliveries", "hot", "--status", "failed", "--json").stdout
    assert json.loads(failed) == [echo, moved, gone]
    page = hub.get("alerts/deliveries", limit=4)
    assert hub.get("alerts/deliveries", cursor=page["next"]) == {"items": [moved, gone],
                                                                 "next": None}
    assert not hub.get("alerts/deliveries", rule="other")["items"]
    assert "waiting, sent, failed" in hub.cli("alert", "deliveries", "--status", "lost",
                                              status=None).stderr


def test_a_receiver_that_never_answers_is_given_up(new_hub):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        hub = start(new_hub, timeout="1s", retry_for="2s")
        post_tests(hub, f"webhook:http://127.0.0.1:{deaf.getsockname()[1]}")
        item, = all_over(hub, 1)
    assert (item["status"], item["error"]) == (
        "failed", "given up after 2s: there was no answer in time")
    assert "1 failed" in hub.cli("status").stdout and "given up" in hub.log


def test_receivers_that_hang_hold_up_nothing_else(new_hub, tmp_path):
    class Lingering(Mailbox):
        async def handle_QUIT(self, *arguments):
            has_quit.set()
            await asyncio.Event().wait()
    has_quit = threading.Event()
    lookup = tmp_path / "lookup"
    lookup.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\nexec sleep 300\n")
    lookup.chmod(0o755)
    with Webhook(lambda post: slow.stopped.wait() and 200) as slow, Webhook() as hook, \
            Lingering() as box:
        hub = start(new_hub, {**box.settings, "lookup": lookup}, timeout="5m")
        fire(hub, slow.channel, "mail:owner", jobs=[{"user": f"u{i}"} for i in range(6)])
        wait_for(lambda: slow.posts and (tmp_path / "asked").exists())
        post_tests(hub, hook.channel, "mail:ops@example.org", name="other")
        assert hook.wait() and has_quit.wait(40)
        hub.push(frames.frame("n9", int(time.time()) // 10 * 10 - 10, [{"gpu.util": 1}]))
        hub.stop()
    assert hub.sql("SELECT group_concat(channel) FROM deliveries WHERE status AND"
                   " channel LIKE 'mail:%'") == "mail:ops@example.org"


def test_the_proxy_and_the_authorities_are_those_of_the_settings(new_hub, tmp_path):
    context, ca_file = certificate(tmp_path)
    with Webhook() as proxy, Webhook() as hook, Webhook(tls=context) as secure:
        hub = start(new_hub, env={"http_proxy": proxy.url}, no_proxy="example.org")
        plain, checked = post_tests(hub, hook.channel, secure.channel)
        assert "cannot verify the server" in tried(hub, checked)["error"]
        assert tried(hub, plain)["status"] == "sent" and not proxy.posts and not secure.posts
        hub.stop()
        start(hub, proxy=proxy.url, ca_file=ca_file)
        assert secure.wait() and all_over(hub, 2) and not proxy.posts
        hub.stop()
        post_tests(start(hub, proxy=proxy.url, no_proxy="example.org"), hook.channel, name="other")
        assert proxy.wait() and proxy.posts[0].path == f"{hook.url}/hook" and len(hook.posts) == 1


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_waits_until_the_server_is_verified_and_takes_the_password(new_hub, tmp_path, tls):
    password = tmp_path / "password"
    password.write_text(f"not {SECRET}\n")
    with Mailbox(tmp_path, tls, login=("hub", SECRET)) as box:
        settings = {**box.settings, "user": "hub", "password_file": password}
        hub = start(new_hub, {**settings, "ca_file": certificate(tmp_path, "stranger")[1]})
        number, = post_tests(hub, "mail:ops@example.org")
        assert "cannot verify the server" in tried(hub, number)["error"]
        hub.stop()
        start(hub, settings)
        wait_for(lambda: tried(hub, number)["error"]
                 == "the mail server refused the user and password: 535 5.7.8")
        assert not box.messages
        password.write_text(f"{SECRET}\n")
        hub.stop()
        start(hub, settings)
        assert box.wait()[0].is_encrypted and "This is only a test." in words(box.messages[0])


def test_mail_is_not_sent_in_the_clear_where_starttls_is_asked_for(new_hub):
    with Mailbox() as box:
        hub = start(new_hub, {**box.settings, "tls": "starttls"})
        item = tried(hub, post_tests(hub, "mail:ops@example.org")[0])
        assert item["error"] == "the server does not offer STARTTLS" and not box.messages


def test_mail_without_a_server_is_warned_of_and_fails_visibly(hub):
    added = hub.cli("alert", "add", "hot", "--when", "gpu.temperature > 80", "--notify", "mail:a@b")
    assert "nothing will reach mail:a@b" in added.stderr
    tested = hub.cli("alert", "test", "hot", status=1)
    assert "no [mail] server" in tested.stdout + tested.stderr


def test_the_owner_is_found_by_mail_user_then_lookup_then_domain(new_hub, tmp_path):
    lookup = tmp_path / "lookup"
    lookup.write_text(f"""#!/bin/sh
        echo "$1 $2" >> {tmp_path}/asked
        case $2 in bob) echo robert@uni.example ;; gus) echo {SECRET} down >&2; exit 3 ;; esac""")
    lookup.chmod(0o755)
    refusals = {"typo@example.org": "550 5.1.1 no such user", "grey@example.org": "451 later"}
    owners = {
        "alice": ("Al <al@home.example>, bob,carol", "sent",
                  "al@home.example, robert@uni.example, carol@example.org"),
        "bob": ("bob", "sent", "robert@uni.example"),
        "carol": ("x@y.example\r\nRCPT TO:z@y.example,$(id),-v", "sent", "carol@example.org"),
        "dan": ("typo,dan", "sent", "typo@example.org, dan@example.org"),
        "eve": ("typo", "failed", "typo@example.org"),
        "fay": ("grey", "waiting", "grey@example.org"),
        "gus": ("", "waiting", None)}
    with Mailbox(refuse=refusals.get) as box:
        hub = start(new_hub, {**box.settings, "lookup": f"{lookup} --mail"})
        fire(hub, "mail:owner",
             jobs=[{"user": user, "mail_user": case[0]} for user, case in owners.items()])
        all_over(hub, 5)
        items = {item["user"]: item for item in (tried(hub, number) for number in range(1, 8))}
    assert {user: (item["status"], item["recipients"]) for user, item in items.items()} == {
        user: case[1:] for user, case in owners.items()}
    assert sorted(address for mail in box.messages for address in mail.recipients) == [
        "al@home.example", "carol@example.org", "carol@example.org", "dan@example.org",
        "robert@uni.example", "robert@uni.example"]
    assert items["dan"]["error"].endswith("some of the addresses: 550 5.1.1 no such user")
    assert items["eve"]["error"] == "the mail server refused it: 550 5.1.1 no such user"
    assert SECRET not in items["gus"]["error"] and "exited with status 3" in hub.log
    assert set((tmp_path / "asked").read_text().splitlines()) == {
        f"--mail {name}" for name in ("bob", "carol", "typo", "dan", "grey", "gus")}
    assert hub.get("alerts/deliveries", who="bob")["items"] == [items["bob"]]
    hub.get(f"alerts/deliveries/{items['alice']['id']}", who="bob", status=404)


def test_alertmanager_has_an_alert_for_as_long_as_it_fires(new_hub, tmp_path):
    with Webhook() as pager, Alertmanager(tmp_path, pager) as manager:
        hub = start(new_hub, resend="1s")
        fire(hub, f"alertmanager:{manager.url}/", jobs=[{"name": NAME}])
        alert, = manager.wait()
        assert alert["labels"] == {
            "alertname": "hot", "severity": "warning", "source": "sweat", "alert_id": "1",
            "node": "n1", "gpu": "0", "job": "1", "user": "alice", "account": "vision"}
        assert SPELLED in alert["annotations"]["summary"] and "/jobs/" in alert["generatorURL"]
        manager.wait(where=lambda later: later["endsAt"] > alert["endsAt"])

        manager.stop()
        wait_for(lambda: hub.get("status")["deliveries"]["retrying"])
        hub.kill()
        manager.start()
        assert not manager.messages
        start(hub, resend="1s")
        again, = manager.wait()
        assert (again["labels"], again["startsAt"]) == (alert["labels"], alert["startsAt"])
        pager.wait()

        resolve(hub)
        last, = pager.wait(where=lambda message: message["status"] == "resolved")
        assert last["alerts"][0]["labels"] == alert["labels"]
        post_tests(hub, f"alertmanager:{manager.url}/api/v2/alerts", name="other")
        test, = manager.wait()
        ends = datetime.datetime.fromisoformat(test["endsAt"].replace("Z", "+00:00")).timestamp()
        assert test["labels"]["kind"] == "test" and ends <= time.time() + 300
        assert hub.sql("SELECT count(*) FROM echoes") == 0


def test_bad_settings_are_refused_at_the_start(tmp_path):
    server = {"server": "127.0.0.1:1"}
    for sections, cause in (
            ({"alerts": {"notify": f"slack:ftp://h/{SECRET}"}}, "channel 1: slack: takes a URL"),
            ({"alerts": {"notify": f"https://h/{SECRET}"}}, "a channel is webhook:URL"),
            ({"alerts": {"notify": f"webhook:http://me:{SECRET}"}}, "host or port is malformed"),
            ({"alerts": {"notify": "mail:ops@example.org"}}, "no [mail] server"),
            ({"alerts": {"proxy": f"me:{SECRET}@proxy"}}, "[alerts] proxy"),
            ({"web": {"url": "hub:8370"}}, "[web] url"),
            ({"mail": {"domain": "example.org"}}, "no server"),
            ({"mail": {"server": f"smtp://me:{SECRET}@h"}}, "HOST or HOST:PORT"),
            ({"mail": {"server": "[::1"}}, "HOST or HOST:PORT"),
            ({"mail": {**server, "tls": "maybe"}}, "auto, starttls, implicit, off"),
            ({"mail": {**server, "from": "sweat"}}, "[mail] from"),
            ({"mail": {**server, "user": "hub"}}, "go together"),
            ({"mail": {**server, "user": "hub", "password_file": SECRET}}, "No such file"),
            ({"mail": {**server, "ca_file": "/nowhere"}}, "cannot read /nowhere"),
            ({"mail": {**server, "lookup": f"/nowhere -w {SECRET}"}}, "cannot run /nowhere"),
            ({"mail": {"server": "mail.invalid", "tls": "off", "user": "hub"}}, "in the clear")):
        message = run([BUILD / "sweat-hub", "--data", tmp_path / "data", "--listen", "127.0.0.1:0",
                       "--slurm", "off", "--config",
                       write_settings(tmp_path / "conf", sections)], 1).stderr
        assert cause in message and SECRET not in message
