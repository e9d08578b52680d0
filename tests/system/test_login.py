"""Login links, cookies, single sign-on and prefixes. tests/browser has them in Chromium."""
import contextlib
import hashlib
import http.client
import json
import os
import pwd
import re
import sqlite3
import ssl
import time
from urllib.parse import urlsplit

import pytest

from harness.clock import FakeClock
from harness.frames import job
from harness.hub import Hub, hours_ago
from harness.process import BUILD, run, write_settings

OURS = {"Sweat-Dashboard": "1"}
SECRET = "0123456789abcdef" * 2


def link(hub, who="alice"):
    status, answer = hub.request("POST", "/api/v1/login/links", who=who)
    assert status == 201, answer
    return answer["login"]


def follow(hub, secret, headers=OURS):
    return hub.request("POST", "/api/v1/session", json.dumps({"login": secret}), None, headers)


def log_in(hub, who="alice", **headers):
    """Gives the header that a browser would send from then on."""
    assert follow(hub, link(hub, who), {**OURS, **headers})[0] == 200
    return {"Cookie": hub.headers["Set-Cookie"].split(";")[0]}


def caller(hub, headers, **rest):
    """Who the hub takes the sender for, or why it refuses."""
    status, answer = hub.request("GET", "/api/v1/status", None, None, headers, **rest)
    if status == 200:
        return "{role} {user}".format(**answer["caller"])
    return "{} {code}: {message}".format(status, **answer["error"])


def secret_file(folder, text=SECRET, mode=0o600):
    path = folder / f"secret-{len(text)}-{mode}"
    path.write_text(text + "\n")
    path.chmod(mode)
    return path


@pytest.fixture(scope="module")
def sso(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sso")
    hub = Hub(folder).start(access={"admins": "boss"}, web={
        "url": "https://portal.example.org/node/n1/8370/", "sso_proxies": "::1, ::ffff:127.0.0.1",
        "sso_secret_file": secret_file(folder), "sso_logout_url": "/logout"})
    yield hub
    hub.stop()


def vouched(user):
    return {"X-Forwarded-User": user, "Sweat-Proxy-Secret": SECRET}


def test_a_link_works_once_and_its_cookie_sees_what_its_maker_sees(hub):
    start = hours_ago(1)
    hub.poll(start + 60, job(1, start, [("n1", 0)]), job(2, start, [("n1", 1)], user="bob"))
    secret = link(hub)
    assert follow(hub, secret) == (200, {"role": "user", "user": "alice"})
    cookie, *attributes = hub.headers["Set-Cookie"].split("; ")
    assert attributes == ["Max-Age=86400", "HttpOnly", "SameSite=Strict"]
    for wrong in (secret, "", secret[:-1], None, 7, cookie.split("=")[1]):
        status, answer = follow(hub, wrong)
        assert status == 401 and "has been used" in answer["error"]["message"]
        assert "Set-Cookie" not in hub.headers

    browser = {"Cookie": f"other=1; x{cookie}0; {cookie}; last=2"}
    assert [hub.request("GET", f"/api/v1/{path}", None, None, browser)[0]
            for path in ("jobs/1", "jobs/2", "tokens")] == [200, 404, 403]
    unused = link(hub)
    assert "401" in caller(hub, {"Cookie": f"{cookie.split('=')[0]}={unused}"})
    assert "401" in caller(hub, {"Authorization": f"Bearer {cookie.split('=')[1]}"})

    assert caller(hub.restart(), browser) == "user alice"
    for path in (*hub.data.iterdir(), hub.log_path):
        assert not re.search(f"{unused}|{cookie.split('=')[1]}".encode(), path.read_bytes())
    assert hub.request("DELETE", "/api/v1/session", None, None, {**browser, **OURS})[0] == 200
    assert "=; Max-Age=0;" in hub.headers["Set-Cookie"]
    assert "401 login_ended" in caller(hub, browser)


def test_links_and_sessions_expire(new_hub, tmp_path):
    now = int(time.time())
    clock = FakeClock(tmp_path, now)
    hub = new_hub.start(env=clock.env, web={"session_lifetime": "1h"})
    browser, early, late = log_in(hub), link(hub), link(hub)
    clock.set(now + 299)
    assert follow(hub, early)[0] == 200
    clock.set(now + 300)
    assert follow(hub, late)[0] == 401
    clock.set(now + 3599)
    assert caller(hub, browser) == "user alice"
    clock.set(now + 3600)
    assert "401 login_ended" in caller(hub, browser)
    clock.set(now + 7200)
    log_in(hub, "bob")
    assert hub.sql("SELECT count(*) FROM logins") == 1


def test_logins_are_bounded_for_each_maker_and_end_with_their_token(hub):
    bob = log_in(hub, "bob")
    sessions = [log_in(hub) for _ in range(21)]
    links = [link(hub) for _ in range(21)]
    assert "401" in caller(hub, sessions[0]) and follow(hub, links[0])[0] == 401
    assert caller(hub, sessions[1]) == "user alice"
    assert hub.sql("SELECT count(*) FROM logins") == 41

    late = http.client.HTTPConnection("127.0.0.1", urlsplit(hub.url).port, timeout=60)
    with contextlib.closing(late):
        late.request("POST", "/api/v1/login/links", None, {
            "Authorization": f"Bearer {hub.tokens.pop('alice')}", "Content-Length": "2"})
        hub.cli("token", "rm", "alice")
        hub.token("alice", "admin")
        late.send(b"{}")
        assert late.getresponse().status == 401
    assert "401 login_ended" in caller(hub, sessions[-1]) and follow(hub, links[-1])[0] == 401
    assert caller(hub, bob) == "user bob"
    log_in(hub, **bob)
    assert "401" in caller(hub, bob)


def test_a_session_from_munge_has_the_rights_that_its_user_has_now(hub):
    browser = log_in(hub)
    hub.stop()
    # A stand-in for a link made through MUNGE, which the lab tests.
    with contextlib.closing(sqlite3.connect(hub.data / "sweat.db")) as store, store:
        store.execute("UPDATE logins SET token = '', uid = ?", (os.geteuid() + 1,))
    assert caller(hub.start(access={"munge": "yes", "admins": "alice"}), browser) == "admin alice"
    assert caller(hub.restart(access={"munge": "yes"}), browser) == "user alice"
    assert "401 login_ended" in caller(hub.restart(), browser)


def test_another_sites_page_can_do_nothing_with_a_login(sso):
    rule = json.dumps({"name": "hot", "when": "gpu.temperature > 80"})
    for login in (log_in(sso, "admin"), vouched("boss")):
        def status(method, path, body=None, **headers):
            return sso.request(method, f"/api/v1/{path}", body, None, {**login, **headers})[0]
        for headers in ({}, {**OURS, "Sec-Fetch-Site": "same-site"}):
            assert status("POST", "alerts/rules", rule, **headers) == 403
            assert status("DELETE", "tokens/agent", **headers) == 403
            assert status("DELETE", "session", **headers) == 403
        assert status("GET", "jobs", **{"Sec-Fetch-Site": "cross-site"}) == 403
        status("OPTIONS", "alerts/rules", Origin="https://other.example.org")
        assert not [name for name in sso.headers if name.startswith("Access-Control")]
        assert status("POST", "alerts/rules", rule, **OURS) == 201
        assert status("DELETE", "alerts/rules/hot", **OURS) == 200
        assert status("POST", "login/links", **OURS) == 403
        assert status("POST", "tokens", '{"name": "mine", "role": "admin"}', **OURS) == 403
    secret = link(sso)
    assert follow(sso, secret, {})[1]["error"]["code"] == "cross_site"
    assert follow(sso, secret)[0] == 200


def test_only_the_proxy_may_name_a_user(sso, hub):
    own = pwd.getpwuid(os.geteuid()).pw_name
    assert [caller(sso, vouched(user)) for user in ("alice", "boss", "root", own, "0")] == [
        "user alice", "admin boss", "admin root", f"admin {own}", "user 0"]
    assert "127.0.0.2 is not among" in caller(sso, vouched("boss"), source="127.0.0.2")
    for headers, cause in (({"X-Forwarded-User": "boss"}, "Secret is missing"),
                           ({**vouched("boss"), "Sweat-Proxy-Secret": SECRET[:-1]}, "is wrong"),
                           ({**vouched("boss"), "x-forwarded-user": "alice"}, "came twice"),
                           ({"Sweat-Proxy-Secret": SECRET}, "names no user"),
                           (vouched(""), "names no user"),
                           (vouched("boss, alice"), "not a user's name"),
                           (vouched("a" * 500), "not a user's name")):
        assert re.match(f"401 sso_refused: .*{cause}", caller(sso, headers))
    assert "401 unauthorized" in caller(hub, vouched("root"))

    browser = log_in(sso)
    assert caller(sso, {**browser, "X-Forwarded-User": "boss"}) == "user alice"
    assert caller(sso, {**browser, **vouched("bob")}) == "user bob"
    assert sso.request("GET", "/api/v1/status", None, None, vouched("bob"))[1]["login"] == {
        "by": "proxy", "logout_url": "/logout"}
    assert follow(sso, link(sso), {**OURS, **vouched("bob")}) == (200, {})
    assert "Set-Cookie" not in sso.headers
    bulky = {"Cookie": "portal=" + "c" * 8000, "OIDC_access_token": "t" * 8000}
    assert caller(sso, {**bulky, **vouched("bob")}) == "user bob"


def test_the_hub_serves_under_its_prefix_and_at_the_root(sso):
    for path in ("", "/", "/app.js", "/api/v1/status"):
        assert sso.request("GET", f"/node/n1/8370{path}")[0] == 200
        assert sso.request("GET", path or "/")[0] == 200
    assert sso.request("GET", "/node/n1/8370/api/v1/status", who=None)[0] == 401
    status, answer = sso.request("GET", "/node/n1/83700/", None, None, {"Accept": "text/html,*/*"})
    assert status == 404 and "url under [web]" in answer["error"]["message"]
    result = sso.cli("web", "12")
    assert result.stdout.startswith("https://portal.example.org/node/n1/8370/#/jobs/12?login=")
    assert "ssh" not in result.stderr


def test_sweat_web_prints_a_link_to_a_view_and_the_way_there(new_hub, sso):
    hub = new_hub.start(hub={"tls": "on"})
    pin = ("--fingerprint", hub.wait_for_log(r"fingerprint (\S+)").group(1))
    for typed, view in (("overview", "?login=X"), ("7_2", "jobs/7_2?login=X"),
                        ("/nodes/n 1", "nodes/n%201?login=X"),
                        ("https://a/b/#/jobs?range=1h&q=%20", "jobs?login=X&range=1h&q=%20")):
        printed = hub.cli("web", typed, *pin).stdout
        assert re.sub("[0-9a-f]{48}", "X", printed) == f"{hub.url}/#/{view}\n"
    assert "not a job or a view" in hub.cli("web", "jbos", *pin, status=2).stderr
    assert "agent role may not" in hub.cli("web", *pin, who="agent", status=1).stderr

    hub.restart(hub={"tls": "on"}, web={"url": hub.url + "/"})
    result, port = hub.cli("web", *pin, who="alice"), urlsplit(hub.url).port
    certificate = ssl.PEM_cert_to_DER_cert((hub.data / "tls.crt").read_text())
    for part in ("as alice", f"ssh -N -L {port}:127.0.0.1:{port} ",
                 hashlib.sha256(certificate).hexdigest()):
        assert part in result.stderr
    assert follow(hub, result.stdout.strip().split("=")[1])[0] == 200

    for server, origin, is_secure in ((hub, {}, True), (hub, {"Origin": "http://a"}, False),
                                      (sso, {}, False), (sso, {"Origin": "https://a"}, True)):
        log_in(server, **origin)
        assert server.headers["Set-Cookie"].endswith("; Secure") == is_secure


def test_bad_settings_stop_the_hub_and_name_the_cause(tmp_path):
    good = {"sso_proxies": "127.0.0.1", "sso_secret_file": secret_file(tmp_path)}
    for web, cause in (({"url": "https://a/?b"}, "[web] url"), ({"url": "https:/a"}, "[web] url"),
                       ({"sso_logout_url": "javascript:x"}, "sso_logout_url"),
                       ({"sso_proxies": "127.0.0.1"}, "must be set together"),
                       ({**good, "sso_proxies": "10.0.0.0/8"}, "not an IP address"),
                       ({**good, "sso_header": "X-User:"}, "not a header's name"),
                       ({**good, "sso_secret_file": tmp_path / "none"}, "No such file"),
                       ({**good, "sso_secret_file": secret_file(tmp_path, "")}, "at least 32"),
                       ({**good, "sso_secret_file": secret_file(tmp_path, mode=0o644)}, "chmod")):
        settings = write_settings(tmp_path / "conf", {"web": web, "slurm": {"poll": "off"}})
        assert cause in run([BUILD / "sweat-hub", "--data", tmp_path / "data", "--listen",
                             "127.0.0.1:0", "--config", settings], 1).stderr
