"""Every route of the hub, against its rule of access and its parameters in docs/openapi.yaml."""
import json
import re
from pathlib import Path
from urllib.parse import urlencode

import jsonschema
import pytest

from harness import openapi
from harness.frames import ended, job
from harness.hub import Hub, hours_ago
from harness.process import ROOT

ROLES = ("agent", "scheduler", "user", "admin")
OURS = {"Sweat-Dashboard": "1"}
T = hours_ago(3)

# With these, a request gets as far as its other parameters.
OPERANDS = dict(id=1, name="hung-job", account="vision", user="user")
NEEDED = {"/api/v1/query": dict(metric="gpu.util", job=1), "/api/v1/events": dict(job=1),
          "/api/v1/alerts/attachments/{name}": dict(target="cluster")}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub"))
    hub.witness = openapi.Witness()
    hub.start().feed("n1", T, T + 20, lambda at: [{"gpu.util": 50}])
    running = job(1, T, [("n1", 0)])
    for at, state in ((T + 10, running), (T + 20, ended(running, T + 20))):
        hub.poll(at, state, nodes=[dict(name="n1")])
    for role in ROLES:
        hub.token(role, role)
    yield hub
    hub.stop()


def served():
    """The hub's own table, in which an operand is a closing slash."""
    source = (ROOT / "src" / "hub" / "routes.c").read_text()
    table = re.search(r"routes\[\] = \{(.*?)\n\};", source, re.S).group(1)
    routes = re.findall(r'\{ "([A-Z]+)",\s+"(/[^"]*)"', table)
    assert len(routes) == table.count("{") == len(set(routes))
    return routes


def documented(method, path):
    return next((route for route in openapi.operations()
                 if (route[0], re.sub(r"\{\w+\}$", "", route[1])) == (method, path)), None)


def address(route, operands=OPERANDS, **parameters):
    needed = {name: value for name, value in NEEDED.get(route[1], {}).items()
              if name in openapi.parameters(route)}
    return f"{route[1].format(**operands)}?{urlencode({**needed, **parameters})}"


def refusal(hub, route, body=None, **parameters):
    """The message of a 400, or else nothing."""
    status, answer = hub.request(route[0], address(route, **parameters), body, headers=OURS)
    return answer["error"]["message"] if status == 400 else ""


def test_the_document_is_openapi():
    schema = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
    jsonschema.Draft4Validator(json.loads(schema.read_text())).validate(openapi.document())
    text = (ROOT / "docs" / "openapi.yaml").read_text()
    used = set(re.findall(r'"#/components/(\w+)/(\w+)"', text)) | {("schemas", "AlertMessage")}
    assert used == {(kind, name) for kind in ("schemas", "responses", "parameters")
                    for name in openapi.document()["components"][kind]}
    for route, operation in openapi.operations().items():
        assert re.findall(r"\{(\w+)\}", route[1]) == list(openapi.parameters(route, "path"))
        assert (operation.get("security") == []) == isinstance(operation["x-roles"], str), route


def test_the_hub_and_the_document_have_the_same_routes(hub):
    assert [route for route in served() if not documented(*route)] == []
    assert len(served()) == len(openapi.operations())
    for path in {path for _, path in openapi.operations()}:
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            if (method, path) not in openapi.operations():
                status, answer = hub.request(method, path.format(**OPERANDS))
                assert (status, answer["error"]["code"]) == (405, "bad_method"), (method, path)


def test_the_hub_and_the_document_have_the_same_error_codes():
    source = "".join(path.read_text() for path in (ROOT / "src" / "hub").glob("*.c"))
    codes = openapi.strict(openapi.named("Error"))["properties"]["error"]["properties"]["code"]
    assert set(re.findall(r'\b[45]\d\d,\s+"([a-z_]+)"', source)) <= set(codes["enum"])
    assert [code for code in codes["enum"] if f'"{code}"' not in source] == []


def cookie(hub, who):
    link = hub.request("POST", "/api/v1/login/links", who=who)[1]
    hub.request("POST", "/api/v1/session", json.dumps({"login": link["login"]}), None, OURS)
    return {"Cookie": hub.headers["Set-Cookie"].split(";")[0]}


@pytest.mark.parametrize("method, path", served())
def test_a_route_admits_the_roles_that_its_rule_states_and_no_others(hub, method, path):
    route = documented(method, path)
    rule = route and openapi.operations()[route].get("x-roles")
    assert rule in ("anyone", "signed") or rule and set(rule) <= set(ROLES), (
        f"{method} {path} has no x-roles in docs/openapi.yaml")
    gone = hub.token("gone", "admin")
    hub.request("DELETE", "/api/v1/tokens/gone")
    del hub.tokens["gone"]
    callers = [(None, {}), (None, {"Authorization": f"Bearer {gone}"}),
               (None, {"Authorization": "Bearer "}),
               *((role, {"Authorization": f"Bearer {hub.tokens[role]}"}) for role in ROLES),
               *((role, cookie(hub, role)) for role in ("user", "admin"))]
    # Nothing has these names, so a caller who is let in changes nothing.
    target = address(route, dict(OPERANDS, name="none"))

    for role, credential in callers:
        status, answer = hub.request(method, target, None, None, {**OURS, **credential})
        case = (role, list(credential), answer)
        if rule == "signed":
            assert answer["Response"]["Error"]["Code"] == "AuthFailure.SignatureFailure", case
        elif rule == "anyone":
            # A POST here is a login, whose credential is its body.
            assert status == (401 if method == "POST" else 200), case
        elif not role:
            assert (status, answer["error"]["code"]) == (401, "unauthorized"), case
        elif role not in rule:
            assert status == 403 and f"the {role} role may not" in answer["error"]["message"], case
        elif "Cookie" in credential and method == "POST" and path.endswith(("/links", "/tokens")):
            assert status == 403 and "a browser's login" in answer["error"]["message"], case
        else:
            assert status not in (401, 403, 405), case
        if method == "GET":
            assert hub.request("HEAD", target, None, None, credential)[0] == status, case


def natives():
    """The routes that check their parameters: not the dashboard's files, nor Tencent's."""
    return [route for route in openapi.operations()
            if route[1].startswith("/api/") or route[1] in ("/healthz", "/metrics")]


def test_each_route_takes_the_documented_parameters_and_no_others(hub):
    for route in natives():
        who = "agent" if route[1].endswith("/frames") else "admin"
        status, answer = hub.request(route[0], address(route, nonsense=1), who=who)
        assert status == 400, route
        taken = answer["error"]["message"].split(" takes ")[1]
        assert set(taken.split(", ")) == (set(openapi.parameters(route)) or {"none"}), route
        if openapi.parameters(route):
            status, _ = hub.request(route[0], route[1].format(**OPERANDS), headers=OURS)
            assert (status == 400) == any(
                each.get("required") for each in openapi.parameters(route).values()), route


def test_each_parameter_takes_the_documented_values_and_no_others(hub):
    for route in natives():
        for name, parameter in openapi.parameters(route).items():
            schema = openapi.resolve(parameter["schema"])
            if "enum" in schema:
                good, bad = schema["enum"], ["7"]
            elif schema["type"] == "boolean":
                good, bad = ["true", "false", "1", "0"], ["maybe"]
            elif "maximum" in schema:
                good, bad = ([schema["minimum"] - off, schema["maximum"] + off] for off in (0, 1))
            elif parameter["schema"] == openapi.named("Time"):
                good, bad = ["now" if name == "until" else "90m"], ["soon"]
            else:
                continue
            beside = {"node": "n1"} if route[1].endswith("/findings") else {}
            if name == "until" and "since" in openapi.parameters(route):
                beside["since"] = T
            for value in good:
                assert not refusal(hub, route, **beside, **{name: value}), (route, name, value)
            for value in bad:
                message = refusal(hub, route, **beside, **{name: value})
                assert name in message, (route, name, value)
            if schema["type"] == "string" and "enum" in schema:
                assert set(re.split(r", ?| or ", message.split(" one of ")[1])) == set(good)


def test_each_route_limits_its_body(hub):
    for route in natives():
        who, size = ("agent", 4 << 20) if route[1].endswith("/frames") else ("admin", 16 << 10)
        assert [hub.request(route[0], address(route, dict(OPERANDS, name="none")),
                            bytes(size + more), who)[0] == 413 for more in (0, 1)] == [False, True]
