"""Signing keys, and signatures: from Tencent's client, and made here to vary what it cannot."""
import contextlib
import hashlib
import hmac
import json
import stat
import time
from urllib.parse import urlsplit

import pytest

from harness.hub import Hub
from harness.nginx import Nginx
from harness.tencent import Caller

BODY = b'{"Namespace":"QCE/TI_TRAINTASK"}'
FAILURE = "AuthFailure.SignatureFailure"
NOT_FOUND = "AuthFailure.SecretIdNotFound"


def signature(key, at, date, service, signed, body=BODY, method="POST", query=""):
    canonical = "\n".join([
        method, "/", query, "".join(f"{name}:{value.lower()}\n" for name, value in signed.items()),
        ";".join(signed), hashlib.sha256(body).hexdigest()])
    text = (f"TC3-HMAC-SHA256\n{at}\n{date}/{service}/tc3_request\n"
            + hashlib.sha256(canonical.encode()).hexdigest())
    key = f"TC3{key}".encode()
    for part in (date, service, "tc3_request", text):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def send(caller, skew=0, date=None, names=("content-type", "host", "x-tc-action"), body=BODY,
         host=None, query="", sent_body=None, sent_query=None, sent=None):
    """Signs as the specification has it, and with the port. Returns the error's code, if any."""
    at = int(time.time()) + skew
    date = date or time.strftime("%F", time.gmtime(at))
    method = "GET" if query else "POST"
    headers = {"content-type": "application/json; charset=UTF-8", "x-tc-timestamp": str(at),
               "host": host or urlsplit(caller.hub.url).netloc,
               "x-tc-action": "DescribeBaseMetrics", "x-tc-version": "2018-07-24"}
    digits = signature(caller.credential["secretKey"], at, date, "monitor",
                       {name: headers[name] for name in names}, body, method, query)
    headers["authorization"] = (
        f"TC3-HMAC-SHA256 Credential={caller.credential['secretId']}/{date}/monitor/tc3_request, "
        f"SignedHeaders={';'.join(names)}, Signature={digits}")
    for name, change in (sent or {}).items():
        headers[name] = change(headers[name]) if callable(change) else change
    status, answer = caller.hub.request(
        method, f"/?{sent_query or query}", sent_body or body, None,
        {name: value for name, value in headers.items() if value is not None})
    assert status == 200 and answer["Response"]["RequestId"]
    assert ("Error" in answer["Response"]) != ("MetricSet" in answer["Response"])
    return answer["Response"].get("Error", {}).get("Code")


@pytest.fixture(scope="module")
def alice(sdk, tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub")).start()
    yield Caller(sdk, hub, "alice")
    hub.stop()


def test_this_file_signs_as_tencents_client_does():
    assert signature("examplekey", 1700000000, "2023-11-14", "monitor", {
        "content-type": "application/json", "host": "monitor.tencentcloudapi.com"}
    ) == "9d02ba48d2e6335fdd5df48fbd9bea46f9df349f72bbf3c5cbae62c1078e5ed8"


def test_keys_come_and_go_and_before_the_first_nobody_is_answered(sdk, hub):
    for secret in ("", hub.tokens["admin"]):
        answer = sdk.call(url=hub.url, credential={"secretId": "admin", "secretKey": secret},
                          action="DescribeBaseMetrics", parameters=json.loads(BODY))
        assert answer["Error"]["Code"] == NOT_FOUND and "--signing" in answer["Error"]["Message"]
    alice, bob = Caller(sdk, hub, "alice"), Caller(sdk, hub, "bob")
    id, secret = alice.credential.values()
    assert alice.code() is None
    assert "already" in hub.cli("token", "add", "alice", "--signing", status=1).stderr
    assert [token["secret_id"] for token in hub.get("tokens")["items"]] == [
        None, None, id, bob.credential["secretId"]]
    assert id in hub.cli("token", "list").stdout and secret not in str(hub.get("tokens")) + hub.log
    for path in hub.data.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert secret.encode() not in path.read_bytes()
    hub.tokens["key"] = secret
    assert "signing key" in hub.get("jobs", "key", 401)["error"]["message"]
    assert hub.request("POST", "/api/v1/session", json.dumps({"token": secret}), None,
                       {"Sweat-Dashboard": "1"})[0] == 401
    hub.restart()
    assert alice.code() is None
    hub.cli("token", "rm", "alice")
    assert (alice.code(), bob.code()) == (NOT_FOUND, None)
    assert (Caller(sdk, hub, "alice").code(), alice.code()) == (None, NOT_FOUND)

    (hub.data / "signing.key").write_text("")
    assert bob.code() == "InternalError"
    assert "signing.key" in hub.cli("token", "add", "carol", "--signing", status=1).stderr
    (hub.data / "signing.key").unlink()
    assert (Caller(sdk, hub, "carol").code(), bob.code()) == (None, NOT_FOUND)


def test_roles_that_only_push_may_not_read(sdk, alice):
    for role in ("agent", "scheduler"):
        assert Caller(sdk, alice.hub, f"{role}-key", role).code() == (
            "AuthFailure.UnauthorizedOperation")


def test_the_client_gets_each_refusals_code(alice):
    for change, code in (({"secretKey": "wrong"}, FAILURE), ({"secretId": "AKID0"}, NOT_FOUND),
                         ({"secretId": ""}, "AuthFailure.InvalidSecretId"),
                         ({"token": "temporary"}, "AuthFailure.TokenFailure")):
        assert alice.code(credential={**alice.credential, **change}) == code
    assert alice.code(options={"skipSign": True}) == FAILURE
    for method in ("GET", "POST"):
        assert alice.code(profile={"signMethod": "HmacSHA256"},
                          http={"reqMethod": method}) == FAILURE
    assert alice.code(action="DescribeProductList") == "InvalidAction"
    assert alice.code(http={"headers": {"Content-Type": "application/json; charset=UTF-8"}}) is None


@pytest.mark.parametrize("how, code", [
    ({}, None),
    ({"names": ("content-type", "host")}, None),
    ({"skew": 290}, None),
    ({"skew": -290}, None),
    ({"skew": 310}, "AuthFailure.SignatureExpire"),
    ({"skew": -310}, "AuthFailure.SignatureExpire"),
    ({"date": "2023-11-14"}, FAILURE),
    ({"host": "[::1]", "sent": {"host": "[::1]:8370"}}, None),
    ({"host": "other.example.org", "sent": {"host": "hub.example.org"}}, FAILURE),
    ({"names": ("host",)}, FAILURE),
    ({"names": ("content-type",)}, FAILURE),
    ({"sent_body": BODY + b" "}, FAILURE),
    ({"body": b"UNSIGNED-PAYLOAD", "sent_body": BODY,
      "sent": {"x-tc-content-sha256": "UNSIGNED-PAYLOAD"}}, FAILURE),
    ({"sent": {"x-tc-timestamp": lambda at: f"0{at}"}}, FAILURE),
    ({"sent": {"x-tc-action": "GetMonitorData"}}, FAILURE),
    ({"sent": {"content-type": "application/json"}}, FAILURE),
    ({"sent": {"content-type": None}}, FAILURE),
    *(({"sent": {"authorization": change}}, FAILURE) for change in (
        None, "", lambda text: text[:-1], lambda text: text[:-64], lambda text: text + "0",
        lambda text: "x" + text, lambda text: text.replace("/monitor/", "/cvm/"),
        lambda text: text.partition(",")[0])),
    ({"sent": {"x-tc-timestamp": None}}, "MissingParameter"),
    ({"sent": {"x-tc-timestamp": "now"}}, "InvalidParameter"),
    ({"sent": {"x-tc-version": None}}, "MissingParameter"),
    ({"sent": {"x-tc-version": "2017-03-12"}}, "InvalidParameterValue"),
    *(({"body": body}, "InvalidParameter") for body in (b"", b"[]", BODY[:-1], b'"\xff"')),
    ({"body": b"", "query": "Namespace=QCE%2fTI_TRAINTASK&Dimensions.1=AppId&Dimensions.0=TaskId"},
     None),
    ({"body": b"", "query": "Namespace=QCE/TI_TRAINTASK",
      "sent_query": "Namespace=QCE/TI_TRAINTASK&MetricName=Gpuutil"}, FAILURE),
    *(({"body": b"", "query": f"Namespace=QCE/TI_TRAINTASK&{rest}"}, "InvalidParameter")
      for rest in ("Namespace=x", "Namespace.0=x", "Dimensions.1=TaskId", ".=x", "%ff=x",
                   "Dimensions.0=TaskId&Dimensions.x.y=1", "a.b.c.d.e.f=1")),
])
def test_what_is_signed_is_checked(alice, how, code):
    assert send(alice, **how) == code


def test_a_body_may_have_10_mb(alice):
    assert send(alice, body=BODY.ljust(10 << 20)) is None
    assert send(alice, body=BODY.ljust((10 << 20) + 1)) == "LimitExceeded"


def test_a_token_is_no_signature(alice):
    status, answer = alice.hub.request("POST", "/", BODY, "admin", {
        "X-TC-Action": "DescribeBaseMetrics", "X-TC-Version": "2018-07-24"})
    assert (status, answer["Response"]["Error"]["Code"]) == (200, FAILURE)


def test_with_the_hubs_own_certificate_and_behind_a_proxy(sdk, hub, tmp_path):
    alice = Caller(sdk, hub, "alice")
    nginx = Nginx(tmp_path)
    portal = f"https://localhost:{nginx.port}"
    hub.restart(hub={"tls": "on"}, web={"url": f"{portal}/sweat"})
    own = (hub.data / "tls.crt").read_text()
    assert alice.code(ca=own) is None
    assert "self-signed" in alice.call("DescribeBaseMetrics")["Error"]["Message"].replace(" ", "-")

    # The proxy borrows the hub's certificate, which has the name localhost.
    for suffix in ("crt", "key"):
        (tmp_path / f"nginx.{suffix}").write_bytes((hub.data / f"tls.{suffix}").read_bytes())
    with contextlib.ExitStack() as stack:
        stack.callback(nginx.stop)
        for target in (hub.url, f"{hub.url}/"):
            nginx.start(f"location /sweat/ {{ proxy_pass {target}; }}"
                        f"location /other/ {{ proxy_pass {hub.url}/; }}")
            for method in ("POST", "GET"):
                assert alice.code(url=f"{portal}/sweat", ca=own, http={"reqMethod": method}) is None
            assert alice.code(url=f"{portal}/other", ca=own) == FAILURE
            nginx.stop()
