"""docs/openapi.yaml, as a judge of real answers.

The document leaves its objects open, since a later release may add keys. Here they are closed.
"""
import functools
import json
import re
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import yaml

from harness.process import ROOT

# The response "default": what any route may answer. The others must be named by their route.
COMMON = {400: {"bad_request", "bad_frame", "too_many_points"},
          401: {"unauthorized", "login_ended", "sso_refused"}, 403: {"forbidden", "cross_site"},
          413: {"too_large"}, 429: {"too_many_requests"},
          503: {"store_failed", "munge_failed", "too_many_connections", "busy"}}


@functools.cache
def document():
    return yaml.load((ROOT / "docs" / "openapi.yaml").read_text(), yaml.CSafeLoader)


def resolve(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.get, node["$ref"].split("/")[1:], document())


@functools.cache
def operations():
    """By method and path, each with all its parameters."""
    return {(method.upper(), path): {**operation, "parameters": [
        resolve(each) for each in item.get("parameters", []) + operation.get("parameters", [])]}
        for path, item in document()["paths"].items()
        for method, operation in item.items() if method != "parameters"}


def parameters(route, place="query"):
    return {each["name"]: each for each in operations()[route]["parameters"] if each["in"] == place}


def find_route(method, path):
    return next((route for route in operations() if route[0] == method and re.fullmatch(
        re.sub(r"\{\w+\}", ".+", route[1]), path)), None)


def strict(schema, place=""):
    """As closed JSON Schema. The title of a property tells where the document has it."""
    if "$ref" in schema:
        return strict(resolve(schema), schema["$ref"].split("/")[-1])
    merged, properties, required = {}, {}, []
    own = {**schema, "properties": {
        key: {**strict(each, f"{place}.{key}"), "title": f"{place}.{key}"}
        for key, each in schema.get("properties", {}).items()}}
    for key in ("items", "additionalProperties"):
        if isinstance(own.get(key), dict):
            own[key] = strict(own[key], place)
    if "oneOf" in own:
        own["oneOf"] = [strict(each, place) for each in own["oneOf"]]
    if own.pop("nullable", False):
        own["type"] = [own["type"], "null"]
    for part in [strict(each, place) for each in own.pop("allOf", [])] + [own]:
        merged |= part
        properties |= part["properties"]
        required += part.get("required", [])
    assert "type" in merged or "oneOf" in merged, f"{place} has no type"
    return {"additionalProperties": False, **merged, "properties": properties, "required": required}


@functools.cache
def validator(schema_json):
    return jsonschema.Draft7Validator(strict(json.loads(schema_json)))


def validate(schema, value, what):
    """Returns the strict schema."""
    judge = validator(json.dumps(schema))
    faults = {re.sub(r"\[\d+\]", "[]", fault.json_path) + ": " + fault.message[-200:]
              for fault in judge.iter_errors(value)}
    assert not faults, f"{what} is not as docs/openapi.yaml says: {sorted(faults)[:10]}"
    return judge.schema


def named(name):
    return {"$ref": f"#/components/schemas/{name}"}


def conform(name, value, without=()):
    """The value must fit the schema of that name, and have all its keys but those."""
    assert validate(named(name), value, name)["properties"].keys() - value.keys() == set(without)


def keys_of(schema):
    """The titles of all properties within a strict schema."""
    parts = [schema.get(key) for key in ("items", "additionalProperties")]
    inner = [*schema["properties"].values(), *(part for part in parts if isinstance(part, dict))]
    return {each["title"] for each in schema["properties"].values()}.union(*map(keys_of, inner))


class Witness:
    """Checks each exchange with a hub, and remembers what it has seen."""

    def __init__(self):
        self.statuses, self.parameters, self.keys = set(), set(), set()

    def __call__(self, method, target, body, status, content_type, answer):
        address = urlsplit(target)
        route = find_route(method, address.path)
        if not route:
            return
        what = f"{status} to {method} {target}"
        operation = operations()[route]
        if str(status) not in operation["responses"]:
            assert status >= 400 and answer["error"]["code"] in COMMON.get(status, ()), (
                f"{what} is not documented: {answer}")
        # The refusal of a whole role is no proof of a route's own 403.
        if status != 403 or " role may not " not in answer["error"]["message"]:
            self.statuses.add((*route, status))
        response = resolve(operation["responses"].get(str(status))
                           or operation["responses"]["default"])
        if "content" in response:
            media = response["content"][content_type.split(";")[0]]
            if "schema" in media:
                self.see(validate(media["schema"], answer, what), answer)
        if status < 300:
            self.parameters |= {(*route, name) for name, _ in parse_qsl(address.query)}
            media = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            if "schema" in media:
                self.see(validate(media["schema"], json.loads(body), f"the body of {what}"),
                         json.loads(body))

    def see(self, schema, value):
        if isinstance(value, list):
            for item in value if "items" in schema else ():
                self.see(schema["items"], item)
        elif isinstance(value, dict):
            for key in value.keys() & schema["properties"].keys():
                self.keys.add(schema["properties"][key]["title"])
                self.see(schema["properties"][key], value[key])
