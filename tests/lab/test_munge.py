"""Logins through a real munged, over TLS, to a hub that is not root."""
import json

import pytest

from harness.process import wait_for, write_settings

URL = "https://127.0.0.1:8370"
CLIENT = {"hub": URL, "hub_user": "carol"}

POST = """
import ssl, sys, urllib.error, urllib.request
try:
    answer = urllib.request.urlopen(sys.argv[1], sys.argv[2].encode(),
                                    context=ssl._create_unverified_context())
except urllib.error.HTTPError as error:
    answer = error
print(answer.read().decode())
"""

BROWSE = """
import json, ssl, sys, urllib.request as web
browser = web.build_opener(web.HTTPSHandler(context=ssl._create_unverified_context()),
                           web.HTTPCookieProcessor())
browser.addheaders = [("Sweat-Dashboard", "1")]
browser.open(sys.argv[1] + "/session", json.dumps({"login": sys.argv[2]}).encode())
print(browser.open(sys.argv[1] + "/status").read().decode())
"""


@pytest.fixture(scope="module")
def lab(new_lab):
    new_lab.up()
    new_lab.configure(client=CLIENT, slurm={"interval": "1s"}, agent={"interval": "1s"})
    # The lab's network has nothing but loopback.
    new_lab.start_hub("--listen", "0.0.0.0:8370", user="carol")
    return new_lab


def log_in(lab, user, claim, *flags):
    credential = lab.run("munge", "-S", lab.folder / "run" / "munge.sock", "-s", json.dumps(claim),
                         *flags, user=user).stdout.strip()
    return credential, post(lab, credential)


def post(lab, credential):
    return json.loads(lab.run("python3", "-c", POST, f"{URL}/api/v1/login", credential).stdout)


def test_off_loopback_is_tls_and_munge_vouches_for_the_key(lab):
    assert "listening on https://0.0.0.0:8370" in lab.hub.log
    lab.start_agents()
    callers = [lab.json("status", user=user)["caller"] for user in ("alice", "carol", None)]
    assert callers == [{"role": "user", "user": "alice"}, {"role": "admin", "user": "carol"},
                       {"role": "admin", "user": "root"}]


def test_a_link_made_through_munge_logs_a_browser_in_as_its_maker(lab):
    for user, role in (("alice", "user"), ("carol", "admin")):
        secret = lab.json("web", user=user)["login"]
        status = lab.run("python3", "-c", BROWSE, f"{URL}/api/v1", secret).stdout
        assert json.loads(status)["caller"] == {"role": role, "user": user}
    advice = lab.sweat("web", "--hub", "https://0.0.0.0:8370", user="alice").stderr
    assert "-L 8370:0.0.0.0:8370 alice@" in advice and "https://localhost:8370/#/?login=" in advice


def test_a_token_needs_no_fingerprint_where_there_is_munge(lab):
    token = lab.sweat("token", "add", "script", "--user", "bob").stdout.strip()
    status = lab.sweat("status", "--json", user="alice", SWEAT_TOKEN=token)
    assert json.loads(status.stdout)["caller"] == {"role": "user", "user": "bob"}


def test_a_hub_run_by_anyone_else_is_not_trusted(lab):
    settings = write_settings(lab.home / "other.conf", {"client": {"hub": URL}})
    result = lab.sweat("jobs", "--config", settings, user="alice", status=1)
    assert "runs as carol, who is not trusted" in result.stderr
    result = lab.sweat("jobs", "--config", settings, user="alice", status=1, SWEAT_TOKEN="secret")
    assert "set hub_user" in result.stderr and "set fingerprint" in result.stderr


def test_a_coordinator_sees_the_accounts_jobs(lab):
    job = lab.sbatch("--hold", script="true")
    lab.report(job, lambda report: report["state"] == "PENDING", user="alice")
    assert lab.json("jobs", user="bob") == []
    lab.run("sacctmgr", "-i", "add", "coordinator", "account=vision", "names=bob")
    rows = wait_for(lambda: lab.json("jobs", user="bob"), what="bob's new rights")
    assert [row["id"] for row in rows] == [job]


def test_credentials_that_must_not_get_in(lab):
    claim = {"sweat_login": "user", "nonce": "1", "channel": "verified"}
    for_hub = "--restrict-uid=carol"
    credential, answer = log_in(lab, "alice", claim, for_hub)
    assert answer["token"].startswith("session.")
    assert "Replayed" in post(lab, credential)["error"]["message"]
    assert "MUNGE" in post(lab, credential[:40] + credential[44:])["error"]["message"]
    for change, flags, cause in (({}, [], "restricted to uid"),
                                 ({"channel": "plain"}, [for_hub], "relaying"),
                                 ({"channel": "sha256//other"}, [for_hub], "relaying"),
                                 ({"sweat_login": "admin"}, [for_hub], "not a login"),
                                 ({"sweat_login": "agent"}, [for_hub], "may not run an agent")):
        assert cause in log_in(lab, "alice", {**claim, **change}, *flags)[1]["error"]["message"]


def test_a_session_cannot_be_promoted_and_its_proof_opens_for_nobody_else(lab):
    claim = {"sweat_login": "user", "nonce": "1", "channel": "verified"}
    answer = log_in(lab, "alice", claim, "--restrict-uid=carol")[1]
    assert "alice, in the user role" in lab.sweat("status", SWEAT_TOKEN=answer["token"]).stdout
    forged = answer["token"].replace("session.3.", "session.4.")
    assert forged != answer["token"]
    assert "log in again" in lab.sweat("status", SWEAT_TOKEN=forged, status=1).stderr
    opened = lab.run("sh", "-c", 'echo "$0" | unmunge -S "$1"', answer["proof"],
                     lab.folder / "run" / "munge.sock", user="bob", status=None)
    assert "Unauthorized credential" in opened.stderr


def test_admins_are_named_in_the_settings_and_agents_outlive_a_new_key(lab):
    lab.hub.stop()
    (lab.folder / "home" / "carol" / "data" / "tls.key").unlink()
    lab.configure(client=CLIENT, access={"admins": "bob"})
    lab.start_hub("--listen", "0.0.0.0:8370", user="carol")
    started = lab.json("status", user="bob")
    assert started["caller"]["role"] == "admin"
    wait_for(lambda: lab.json("node", lab.nodes[0])["agent"]["time"] > started["time"],
             what="an agent to log in again")
