"""Making, changing and attaching rules for alerts, and who may."""
import json
import re
import time

import pytest
import yaml

from harness.frames import ended, job
from harness.process import BUILD, ROOT, lines_on_terminal, wait_for
from harness.receivers import Mailbox, Webhook, words

SECRET = "slack:https://bot:hunter2@hooks.example.org/T1/hunter2?to=a,b"
SHOWN = "slack:https://hooks.example.org/..."


@pytest.fixture
def hub(new_hub):
    with Mailbox() as mailbox:
        new_hub.mail = mailbox.settings
        yield new_hub.start(mail=mailbox.settings)


def call(hub, method, path, body=None, who="admin", status=None):
    got, answer = hub.request(method, f"/api/v1/alerts/{path}", json.dumps(body), who=who) \
        if body is not None else hub.request(method, f"/api/v1/alerts/{path}", who=who)
    assert got == status if status else got < 300, answer
    return answer


def alert(hub, *line, **how):
    return hub.cli("alert", *line, **how)


def shown(hub, name, who="admin"):
    return json.loads(alert(hub, "show", name, "--json", who=who).stdout)


def names(hub, who="admin"):
    return [rule["full_name"] for rule in hub.get("alerts/rules", who)["items"]]


@pytest.fixture
def queue(hub):
    """Alice has job 11 and the array 20, and bob 12; carol coordinates alice's account."""
    now = int(time.time())
    jobs = [job(11, now - 9000, [("n1", 0)]),
            job(12, now - 900, [("n1", 1)], user="bob", uid=1002, account="speech"),
            job(21, now - 500, submit=now - 800, array_id=20, array_task=0),
            job(20, 0, submit=now - 800, state="PENDING", array_id=20, array_waiting="1-9")]
    hub.poll(now, *jobs, nodes=[{"name": "n1"}], coordinators={"carol": "vision"})
    return jobs


def test_ready_made_rules_are_given_once(hub):
    rules = {rule["name"]: rule for rule in hub.get("alerts/rules")["items"]}
    assert set(rules) == {"low-utilisation", "high-temperature", "hung-job", "hardware-xid",
                          "lost-gpu", "silent-agent", "idle-cluster", "store-nearly-full"}
    manual = (ROOT / "docs" / "alerts.md").read_text()
    for name, rule in rules.items():
        assert rule["status"] == "unattached" and rule["ready_made"] and rule["advice"]
        assert f"| `{name}` | `{rule['when']}` | {rule['per']} |" in manual
        # An edit checks all of a rule.
        assert call(hub, "PATCH", f"rules/{name}", {}).items() >= rule.items()
    assert rules["low-utilisation"]["per"] == "job"
    alert(hub, "rm", "idle-cluster")
    alert(hub, "edit", "high-temperature", "--when", "gpu.temperature > 70")
    hub.restart()
    assert "idle-cluster" not in names(hub) and shown(hub, "high-temperature")["threshold"] == 70

    first = hub.get("alerts/rules", limit=4)
    rest = hub.get("alerts/rules", limit=4, cursor=first["next"])
    assert [rule["name"] for rule in first["items"] + rest["items"]] == names(hub)
    assert rest["next"] is None
    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert shown(hub, "hung-job").keys() == schemas["Rule"]["properties"].keys()
    for width in (80, 120):
        lines = lines_on_terminal([BUILD / "sweat", "alert", "list"], width, SWEAT_HUB=hub.url,
                                  SWEAT_TOKEN=hub.token("admin"))
        assert max(map(len, lines)) <= width and re.match("NAME +SEVERITY +WHEN", lines[0])


def test_a_rule_from_adding_to_removal(hub, queue, tmp_path):
    (tmp_path / "channels").write_text(f"# ours\n{SECRET} \r\n")
    added = alert(hub, "add", "hot", "--when", "gpu.temperature > 80", "--for", "5m", "--severity",
                  "critical", "--notify", "mail:ops@example.org", "--notify-file",
                  tmp_path / "channels", "--clear", "70C", "--advice", "open \x1b[2Ja window")
    assert "sweat alert attach hot cluster" in added.stderr
    assert shown(hub, "hot").items() >= {
        "for": 300, "per": "gpu", "threshold": 80, "resolves_at": 70, "resolves_after": 120,
        "status": "unattached", "notify": ["mail:ops@example.org", SHOWN]}.items()
    assert "already" in alert(hub, "add", "hot", "--when", "gpu.util < 5", status=1).stderr

    assert not alert(hub, "attach", "hot", "partition:gpu").stderr
    alert(hub, "attach", "hot", "node:n1", "--notify", SECRET)
    assert re.search(r"^hot +critical +gpu.temperature > 80 +5m +gpu +ok +partition:gpu node:n1$",
                     alert(hub, "list").stdout, re.M)
    assert "hot,,critical,gpu.temperature > 80,80,300,gpu,ok," in alert(hub, "list", "--csv").stdout

    alert(hub, "silence", "hot", "node:n1", "--for", "2h", "--comment", "new fan")
    assert shown(hub, "hot")["status"] == "ok"
    alert(hub, "silence", "hot", "--for", "1d")
    text = alert(hub, "show", "hot").stdout
    assert "critical   silenced" in text and "the token admin  new fan" in text
    assert "after 2m at or below 70" in text
    assert "\x1b" not in text and re.search(rf"node:n1 +{re.escape(SHOWN)}\n", text)
    alert(hub, "silence", "hot", "--lift")
    assert "no such silence" in alert(hub, "silence", "hot", "--lift", status=1).stderr

    # What a form was given may be sent back.
    assert call(hub, "PATCH", "rules/hot", {"notify": [SHOWN], "clear": None})["resolves_at"] == 76
    assert hub.sql(f"SELECT instr(body, CAST('{SECRET}' AS BLOB)) < instr(body, CAST('partition' "
                   "AS BLOB)) FROM alert_rules WHERE name = 'hot'")
    alert(hub, "detach", "hot", "node:n1")
    assert shown(hub, "hot").items() >= {"targets": ["partition:gpu"], "status": "ok",
                                         "severity": "critical", "for": 300}.items()
    assert "hunter2" not in json.dumps([shown(hub, "hot"), shown(hub, "hot", "alice")]) + hub.log
    alert(hub, "rm", "hot")
    assert "did you mean 'hung-job'" in alert(hub, "show", "hungjob", status=1).stderr
    assert re.findall(r"rule hot: the token admin (\w+)", hub.log) == [
        "added", "attached", "attached", "silenced", "silenced", "lifted", "changed", "detached",
        "removed"]


def test_an_error_names_the_key_at_fault(hub):
    for path, body, who, status, field in (
            ("rules", {"name": "hung-job", "when": "state == idle"}, "admin", 409, "name"),
            ("attachments/hung-job", {"target": "cluster"}, "alice", 403, "target"),
            ("attachments/hung-job", {"target": "job:99999"}, "admin", 404, "target"),
            ("silences/hung-job", {}, "admin", 400, "for"),
            ("silences/nosuch", {"for": 60}, "admin", 404, None)):
        assert call(hub, "POST", path, body, who, status)["error"].get("field") == field
    error = call(hub, "GET", "replays/silent-agent?target=user:alice", status=400)["error"]
    assert error["field"] == "target"


def test_bad_rules_are_refused_with_the_cause(hub, queue):
    for when, offset in (("gpu.temp > 80", 0), ("gpu.util => 5", 9), ("gpu.util < 5 and x", 13),
                         ("state == hungry", 9), ("gpu.temperature > 80°C x", 24), ("", 0)):
        error = call(hub, "POST", "rules", {"name": "x", "when": when}, status=400)["error"]
        assert (error["field"], error["offset"]) == ("when", offset)
        _, text, caret = alert(hub, "add", "x", "--when", when, status=2).stderr.splitlines()
        assert text[caret.index("^"):] == when.encode()[offset:].decode()
    for change, cause in (
            ({"name": "a/b"}, "not a name"), ({"for": "soon"}, "for: "), ({"for": -1}, "for: "),
            ({"for": 1e300}, "for: "), ({"severity": "fatal"}, "info, warning"),
            ({"sevrity": "info"}, "unknown key"), ({"per": "cluster"}, "only per gpu"),
            ({"notify": ["pager:hunter2"]}, "a channel is"), ({"notify": [7]}, "a channel is"),
            ({"notify": {}}, "a list"), ({"notify": [SHOWN]}, "lacks its secret"),
            ({"notify": ["mail:a@b\nBcc:c@d"]}, "without spaces"), ({"advice": "x" * 1001}, "1000"),
            ({"clear": 90}, "must be at or below"), ({"clear": "hot"}, "a number"),
            ({"when": "gpu.util >= 5", "clear": 0}, "never resolve"),
            ({"when": "state == idle", "clear": 1}, "only a rule with"),
            ({"when": "xid == 79", "for": "2h"}, "never fire")):
        body = {"name": "x", "when": "gpu.temperature > 80", **change}
        message = call(hub, "POST", "rules", body, status=400)["error"]["message"]
        assert cause in message and "hunter2" not in message
    call(hub, "POST", "rules", [], status=400)
    assert "x" not in names(hub)

    alert(hub, "add", "x", "--when", "gpu.temperature > 80", "--clear", "75")
    alert(hub, "attach", "x", "user:alice")
    before = shown(hub, "x")
    for line, cause in ((["--when", "gpu.temperature > 70"], "must be at or below"),
                        (["--when", "gpu.power > 500"], "another metric"),
                        (["--per", "node"], "detach it from user:alice"),
                        (["--when", "agent == silent", "--clear", "default"], "per: "),
                        ([], "what to change")):
        assert cause in alert(hub, "edit", "x", *line, status=2).stderr
    assert shown(hub, "x") == before


def test_targets_that_name_nothing_and_alerts_that_reach_nobody(hub, queue):
    def attach(target, rule="hung-job", notify=("--notify", "mail:owner"), **how):
        return alert(hub, "attach", rule, target, *notify, **how).stderr
    assert not attach("node:n1") + attach("account:vision") + attach("user:bob") + attach("job:11")
    assert "no node n2, nor 1 more" in attach("node:n[1-3]")
    assert "no partition gpus" in attach("partition:gpus")
    assert "spelling" in attach("user:alcie") and "sub-account" in attach("account:ai")
    assert "no job 22 yet" in attach("job:22")
    assert "no job 5" in attach("job:5", status=1) and "no job" in attach("job:99999", status=1)
    assert "not a target" in attach("gpu01", status=2)
    assert "per node" in attach("job:11", "silent-agent", status=2)
    assert "nobody will be told" in attach("cluster", notify=())
    assert "needs a job" in attach("cluster", "silent-agent")
    assert "no such attachment" in alert(hub, "detach", "hung-job", "job:12", status=1).stderr
    hub.restart(mail=hub.mail, alerts={"notify": "mail:ops@example.org"})
    assert not attach("cluster", "lost-gpu", notify=())


def test_an_attachment_follows_its_job_and_goes_after_it(hub, queue):
    now = int(time.time())
    for target in ("job:11", "job:12", "job:20", "job:20_4", "job:22"):
        call(hub, "POST", "attachments/hung-job", {"target": target})
    call(hub, "POST", "silences/hung-job", {"for": 1, "comment": "fleeting"})
    hub.poll(now + 1, ended(queue[0], now - 4000), ended(queue[1], now - 60), *queue[2:],
             job(22, now - 1))
    assert "has ended" in alert(hub, "attach", "lost-gpu", "job:12", status=1).stderr
    wait_for(lambda: not hub.get("alerts/rules/hung-job")["silences"])
    # The rules are tidied at the start, and then once a minute.
    hub.restart()
    wait_for(lambda: "job:11" not in hub.get("alerts/rules/hung-job")["targets"])
    assert {each["target"]: (each["submitted"], each["ended"])
            for each in shown(hub, "hung-job")["attachments"]} == {
        "job:12": (queue[1]["submit"], now - 60), "job:20": (queue[2]["submit"], None),
        "job:20_4": (queue[2]["submit"], None), "job:22": (now - 1, None)}
    assert not hub.sql("SELECT max(instr(body, CAST('fleeting' AS BLOB))) FROM alert_rules")


def test_users_keep_to_their_own_jobs_and_to_mail(hub, queue):
    call(hub, "PATCH", "rules/hung-job", {"notify": [SECRET]})
    for target in ("job:11", "job:20", "user:alice"):
        rule = call(hub, "POST", "attachments/hung-job", {"target": target}, "alice")
    assert [each["notify"] for each in rule["attachments"]] == [["mail:owner"]] * 3
    for body, who, status in (
            ({"target": "cluster"}, "alice", 403), ({"target": "user:bob"}, "alice", 403),
            ({"target": "node:n1"}, "alice", 403), ({"target": "account:vision"}, "carol", 403),
            ({"target": "job:12"}, "alice", 404), ({"target": "job:11"}, "carol", 403),
            ({"target": "job:11", "notify": [SECRET]}, "alice", 403),
            ({"target": "cluster"}, "agent", 403)):
        call(hub, "POST", "attachments/hung-job", body, who, status)
    call(hub, "PATCH", "rules/hung-job", {"for": 0}, "alice", 403)
    call(hub, "DELETE", "rules/hung-job", None, "alice", 403)
    call(hub, "POST", "silences/hung-job", {"for": "1h", "comment": "on leave"}, "alice")
    assert shown(hub, "hung-job", "alice")["status"] == "silenced"
    assert not re.search("alice|job:|on leave", json.dumps(shown(hub, "hung-job", "bob")))
    call(hub, "DELETE", "attachments/hung-job?target=job:11", None, "bob", 404)
    call(hub, "DELETE", "attachments/hung-job?target=job:11&user=alice", None, "bob", 403)
    assert "--user alice" in alert(hub, "detach", "hung-job", "job:11", status=1).stderr
    alert(hub, "detach", "hung-job", "job:11", "--user", "alice")

    for target in ("cluster", "user:bob", "job:12", "account:vision"):
        call(hub, "POST", "attachments/lost-gpu", {"target": target})
    assert [shown(hub, "lost-gpu", who)["targets"] for who in ("alice", "bob", "carol")] == [
        ["cluster"], ["cluster", "user:bob", "job:12"], ["cluster", "account:vision"]]
    call(hub, "DELETE", "attachments/lost-gpu?target=cluster", None, "alice", 403)

    call(hub, "POST", "attachments/silent-agent", {"target": "cluster"})
    listed = alert(hub, "list", who="alice")
    assert re.search("^silent-agent .* hidden ", listed.stdout, re.M)
    assert "only the jobs that you may see" in listed.stderr
    assert shown(hub, "silent-agent")["status"] != "hidden" and not alert(hub, "list").stderr

    # A name says nothing of other users' rules.
    mine = {"name": "mine", "when": "state == idle"}
    call(hub, "POST", "rules", {**mine, "notify": [SECRET]}, "alice", 403)
    call(hub, "POST", "rules", {**mine, "when": "agent == silent"}, "alice", 400)
    call(hub, "POST", "rules", mine, "alice")
    for method in ("GET", "DELETE"):
        call(hub, method, "rules/alice/mine", None, "bob", 404)
    call(hub, "POST", "rules", mine, "bob")
    assert [name for name in names(hub, "bob") if "mine" in name] == ["bob/mine"]
    assert "alice/mine" in alert(hub, "show", "mine", status=1).stderr
    call(hub, "POST", "attachments/alice/mine", {"target": "cluster"}, status=403)
    alert(hub, "edit", "mine", "--for", "1h", who="alice")
    assert [shown(hub, f"{who}/mine")["for"] for who in ("alice", "bob")] == [3600, 0]
    assert "rule alice/mine: alice changed it" in hub.log

    for number in range(5):
        call(hub, "POST", "rules", {**mine, "name": f"r{number}"}, "bob",
             201 if number < 4 else 409)
    for task in range(1, 9):
        for rule in ("mine", "hung-job", "lost-gpu", "hardware-xid", "high-temperature",
                     "low-utilisation"):
            call(hub, "POST", f"attachments/{rule}", {"target": f"job:20_{task}"}, "alice")
    refusal = call(hub, "POST", "attachments/mine", {"target": "job:11"}, "alice", 409)
    assert "50 attachments" in refusal["error"]["message"]


def test_a_test_reports_each_channel(new_hub):
    with Mailbox() as mailbox, Webhook() as good, Webhook(lambda post: 500) as bad:
        hub = new_hub.start(mail=mailbox.settings)
        assert "would tell nobody" in alert(hub, "test", "hung-job", status=1).stderr
        alert(hub, "edit", "hung-job", "--notify", good.channel + "?to=a,b", "--notify",
              "mail:ops@example.org")
        assert re.search(r"webhook:\S+ +delivered.*\nmail:\S+ +delivered to ops@example.org\n",
                         alert(hub, "test", "hung-job").stdout)
        assert good.posts[0].path == "/hook?to=a,b" and good.messages[0]["status"] == "test"
        alert(hub, "attach", "hung-job", "cluster", "--notify", bad.channel)
        assert re.search("failed: .*500", alert(hub, "test", "hung-job", status=1).stdout)

        assert "to alice@example.org" in alert(hub, "test", "hung-job", who="alice").stdout
        assert "only a test" in words(mailbox.messages[1]) and len(good.posts) == 1
        for _ in range(4):
            call(hub, "POST", "tests/lost-gpu", None, "alice")
        hub.restart(mail=mailbox.settings)
        assert "try again in" in alert(hub, "test", "hung-job", who="alice", status=1).stderr
        call(hub, "POST", "tests/hung-job", None, "bob", 202)
        assert not hub.get("alerts")["items"]
