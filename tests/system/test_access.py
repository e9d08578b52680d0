"""Tokens, roles and TLS. MUNGE is tested in the lab."""
import json
import stat

import pytest

from harness.frames import frame, job, snapshot
from harness.hub import hours_ago
from harness.process import BUILD, run, write_settings

T = hours_ago(3)


def test_the_first_start_writes_private_tokens_and_later_ones_keep_them(hub):
    before = dict(hub.tokens)
    for path in hub.data.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert path.suffix == ".token" or before["admin"].encode() not in path.read_bytes()
    assert hub.restart().tokens == before
    (hub.data / "admin.token").unlink()
    assert hub.restart().tokens["admin"] != before["admin"]
    assert hub.request("GET", "/api/v1/jobs", who=None,
                       headers={"Authorization": f"Bearer {before['admin']}"})[0] == 401


def test_a_push_with_a_bad_credential_stores_nothing(hub):
    hub.tokens["stranger"] = "sweat_wrong"
    hub.token("scheduler", "scheduler")
    for who, status, cause in ((None, 401, "no credential"), ("stranger", 401, "does not know"),
                               ("admin", 403, "admin role"), ("scheduler", 403, "node's readings")):
        got, answer = hub.request("POST", "/api/v1/frames", frame("n1", T) * 9000, who=who)
        assert got == status and cause in answer["error"]["message"]
    assert hub.get("nodes")["items"] == []


def test_tokens_come_and_go(hub):
    hub.tokens["ci"] = hub.cli("token", "add", "ci", "--user", "alice").stdout.strip()
    assert hub.get("status", "ci")["caller"] == {"role": "user", "user": "alice"}
    listed = hub.cli("token", "list", "--json").stdout
    assert [(token["name"], token["role"]) for token in json.loads(listed)] == [
        ("admin", "admin"), ("agent", "agent"), ("ci", "user")]
    assert hub.tokens["ci"] not in listed
    assert hub.get("tokens", limit=2)["next"] == "agent"
    assert "already" in hub.cli("token", "add", "ci", status=1).stderr
    assert "not a role" in hub.cli("token", "add", "x", "--role", "boss", status=2).stderr
    assert "may not" in hub.cli("token", "add", "x", who="ci", status=1).stderr
    hub.cli("token", "rm", "ci")
    assert "has been removed" in hub.cli("jobs", who="ci", status=1).stderr
    assert "no token named ci" in hub.cli("token", "rm", "ci", status=1).stderr


def test_users_see_their_own_jobs_those_they_coordinate_and_the_cluster_in_aggregate(hub):
    hub.feed("n1", T, T + 60, lambda at: [{"gpu.util": 80}, {"gpu.util": 20}])
    hub.poll(T + 60, job(1, T, [("n1", 0)]), job(2, T, [("n1", 1)], user="bob", account="nlp"),
             coordinators={"carol": "audio,nlp"})
    hub.report(2, lambda report: report["util_mean"])

    def listed(who):
        return [row["id"] for row in hub.get("jobs", who)["items"]]
    assert [listed(who) for who in ("alice", "bob", "carol", "dave")] == [["1"], ["2"], ["2"], []]
    assert hub.get("jobs", "alice", user="bob")["items"] == []
    hidden, missing = (hub.get(f"jobs/{number}", "alice", 404) for number in (2, 3))
    assert str(hidden).replace("job 2", "job 3") == str(missing)
    query = dict(who="alice", metric="gpu.util", since=T, until=T + 10)
    hub.get("query", status=404, job=2, **query)
    for wider in ({}, {"node": "n1"}, {"by": "cluster", "node": "n1"}, {"by": "cluster", "gpu": 1}):
        hub.get("query", status=403, **query, **wider)
    assert hub.series(job=1, node="n1", **query) == [{T: 80}]
    assert hub.series(by="cluster", **query) == [{T: 50}]

    hub.restart(access={"users_see_all_jobs": "yes"})
    assert listed("dave") == ["1", "2"]
    assert hub.series(node="n1", **query) == [{T: 80}, {T: 20}]
    hub.get("tokens", "dave", 403)


def test_a_hub_that_polls_slurm_takes_no_snapshots(new_hub):
    hub = new_hub.start(env={"PATH": "/nowhere"}, slurm={"poll": "on"})
    hub.token("scheduler", "scheduler")
    assert hub.request("POST", "/api/v1/frames", snapshot(T, []), who="scheduler")[0] == 409


def test_tls_with_the_hubs_own_key(new_hub, tmp_path):
    hub = new_hub.start(hub={"tls": "on"})
    pin = hub.wait_for_log(r"fingerprint (\S+)").group(1)
    no_munge = write_settings(tmp_path / "client.conf", {"access": {"munge": "no"}})
    assert "admin role" in hub.cli("status", "--fingerprint", pin).stdout
    assert "set fingerprint" in hub.cli("status", SWEAT_CONFIG=no_munge, status=1).stderr
    other = "sha256//" + "A" * 43 + "="
    assert "fingerprint differs" in hub.cli("status", "--fingerprint", other, status=1).stderr
    assert "not a fingerprint" in hub.cli("status", "--fingerprint", "ab:cd", status=1).stderr
    assert "https://" in hub.cli("status", "--hub", hub.url.replace("s:", ":"), status=1).stderr
    hub.push(frame("n1", T))
    assert pin in hub.restart(hub={"tls": "on"}).log


def test_tls_with_a_given_certificate(new_hub, tmp_path):
    for name in ("hub", "other"):
        run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=hub",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", tmp_path / f"{name}.key",
             "-out", tmp_path / f"{name}.crt"])
    hub = new_hub.start(hub={"tls_cert": tmp_path / "hub.crt", "tls_key": tmp_path / "hub.key"})
    for name, status in (("hub", 0), ("other", 1)):
        settings = write_settings(tmp_path / "c", {"client": {"ca_file": tmp_path / f"{name}.crt"}})
        hub.cli("status", SWEAT_CONFIG=settings, status=status)
    settings = write_settings(tmp_path / "c", {"hub": {
        "tls_cert": tmp_path / "hub.crt", "tls_key": tmp_path / "other.key"}})
    assert "do not match" in run([BUILD / "sweat-hub", "--data", tmp_path / "second", "--listen",
                                  "127.0.0.1:0", "--config", settings], 1).stderr


@pytest.mark.parametrize("program", [["sweat", "jobs"], ["sweat-agent"]])
def test_plain_http_off_loopback_is_refused_before_anything_is_sent(program):
    result = run([BUILD / program[0], *program[1:], "--hub", "http://hub.invalid:8370"], 1,
                 SWEAT_TOKEN="secret")
    assert "in the clear" in result.stderr and "plain_http" in result.stderr


def test_an_inherited_proxy_is_not_used(hub):
    assert "admin role" in hub.cli("status", http_proxy="http://127.0.0.1:1",
                                   ALL_PROXY="http://127.0.0.1:1").stdout
