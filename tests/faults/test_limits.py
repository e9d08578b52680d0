"""Each limit in docs/api.md, with a cap on the hub's memory and on the time of a refusal."""
import contextlib
import json
import resource
import select
import socket
import time
from urllib.parse import urlsplit

import pytest

from harness import frames
from harness.faults import SANITIZED, check_store, covered
from harness.hub import hours_ago
from harness.process import wait_for

T = hours_ago(3)
QUICK_S = 5


@pytest.fixture
def start(new_hub):
    def start_capped(**settings):
        new_hub.start(hub=settings)
        if not SANITIZED:  # Those reserve terabytes.
            resource.prlimit(new_hub.process.pid, resource.RLIMIT_DATA, (400 << 20,) * 2)
        return new_hub
    yield start_capped
    assert new_hub.push(frames.frame("last", T, [{"gpu.util": 1}]))["stored"] == 1
    assert new_hub.sql("SELECT count(*) FROM nodes WHERE name = 'slow'") == 0
    check_store(new_hub)


@pytest.fixture
def connect(new_hub, start):
    with contextlib.ExitStack() as opened:
        def open_one(text=""):
            client = opened.enter_context(
                socket.create_connection(("127.0.0.1", urlsplit(new_hub.url).port), QUICK_S))
            client.sendall(text.encode())
            return client
        yield open_one


def head(hub, who, line="GET /api/v1/metrics?limit=1", length=0):
    return (f"{line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {hub.token(who)}\r\n"
            f"Content-Length: {length}\r\n\r\n")


def push_head(hub, length):
    return head(hub, "agent", "POST /api/v1/frames", length)


def answer_of(client):
    data = b""
    while not data.endswith(b"}\n"):
        block = client.recv(65536)
        assert block, data
        data += block
    return int(data[9:12]), json.loads(data.partition(b"\r\n\r\n")[2]).get("error")


def is_closed(client):
    with contextlib.suppress(ConnectionError):
        return bool(select.select([client], [], [], 0)[0]) and not client.recv(1)
    return True


def refusal(hub, *request, **more):
    began = time.monotonic()
    status, answer = hub.request(*request, **more)
    assert time.monotonic() - began < QUICK_S
    return status, answer["error"]["message"]


def test_size_nesting_and_points(start, connect):
    hub = start()
    status, error = answer_of(connect(push_head(hub, 1 << 40)))
    assert status == 413 and "4194304 bytes" in error["message"]
    assert refusal(hub, "POST", "/api/v1/frames", iter([bytes(1 << 20)] * 100), "agent")[0] == 413
    assert connect(f"GET /healthz HTTP/1.1\r\nX: {'x' * 13000}\r\n\r\n").recv(12).endswith(b"431")
    for path in ("tokens", "alerts/rules"):
        status, message = refusal(hub, "POST", f"/api/v1/{path}", '{"name":' + "[" * 16000)
        assert status == 400 and "must be a JSON object" in message
        for depth in (2048, 2049):
            body = '{"name":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
            status, message = refusal(hub, "POST", f"/api/v1/{path}", body)
            assert status == 400 and ("must be a JSON object" in message) == (depth > 2048)
    hub.push(*(frames.frame(f"n{node}", T, [{"gpu.util": 1}] * 8) for node in range(50)))
    for query, limit in (("since=12d", "100000 points"), ("since=10d&by=cluster", "is 30000000")):
        status, message = refusal(hub, "GET", f"/api/v1/query?metric=gpu.util&period=10&{query}")
        assert status == 400 and limit in message


def test_large_bodies_share_one_budget_and_small_ones_get_past(start, connect):
    hub = start()
    size = 4 << 20
    clients = [connect(push_head(hub, size)) for _ in range(120)]
    for client in clients:
        client.sendall(bytes(size - 1))
    assert hub.push(frames.frame("n1", T))["stored"] == 1
    codes = []
    for client in clients:
        client.sendall(b"\0")
        codes.append(answer_of(client)[1]["code"])
    assert set(codes) == {"bad_frame", "busy"} and codes.count("bad_frame") >= 16


def test_the_rate_is_each_callers_own_and_not_for_pushes(start):
    hub = start(request_rate=1)
    hub.token("alice")
    for who, usual, name in (("alice", 200, "user alice"), (None, 401, "127.0.0.1")):
        statuses = [hub.request("GET", "/api/v1/metrics?limit=1", who=who)[0] for _ in range(60)]
        assert statuses[:30] == [usual] * 30 and statuses[30:].count(429) > 20
        status, message = wait_for(lambda: (found := refusal(
            hub, "GET", "/api/v1/jobs/9", who=who))[0] == 429 and found)
        assert f"from {name}: the limit is 1 a second" in message and hub.headers["Retry-After"]
    wait_for(lambda: hub.request("POST", "/", b"{}", None, {"X-TC-Action": "GetMonitorData"})[1][
        "Response"]["Error"]["Code"] == "RequestLimitExceeded")
    assert hub.request("GET", "/api/v1/status", who=None, source="127.0.0.2")[0] == 401
    hub.get("status")
    for _ in range(40):
        assert hub.request("POST", "/api/v1/frames", b"", "agent")[0] == 400
    wait_for(lambda: hub.request("GET", "/api/v1/status", who="alice")[0] == 200)


def test_past_the_limit_a_connection_is_told_so(start, connect):
    hub = start(max_connections=8)
    clients = []
    while len(clients) < 8:
        client = connect(head(hub, "admin"))
        if answer_of(client)[0] == 200:
            clients.append(client)
    status, message = refusal(hub, "GET", "/api/v1/status")
    assert status == 503 and "all the 8 connections" in message
    assert hub.request("GET", "/healthz", who=None)[0] == 200
    for client in clients:
        client.close()
    wait_for(lambda: hub.request("GET", "/api/v1/status")[0] == 200)


def test_one_user_cannot_take_all_connections(start, connect):
    hub = start()
    answers = [answer_of(connect(head(hub, "alice"))) for _ in range(513)]
    assert [status for status, _ in answers] == [200] * 512 + [503]
    assert "you have 512 connections" in answers[-1][1]["message"]
    hub.get("status")


def test_half_open_connections_make_way(start, connect):
    hub = start(max_connections=8)
    agent = connect(push_head(hub, 0))
    assert answer_of(agent)[0] == 400
    idlers = [connect("GET /healthz HT" * (number % 2)) for number in range(400)]
    hub.get("status")
    wait_for(lambda: sum(map(is_closed, idlers)) >= 400 - 8 - 128)
    assert is_closed(idlers[0]) and not is_closed(idlers[-1]) and not is_closed(agent)


def test_slow_clients_are_cut_off_and_hold_up_nobody(start, connect):
    hub = start(request_timeout="2s")
    frame = frames.frame("slow", T, [{"gpu.util": 1}])
    clients = [connect(), connect("GET /healthz HTTP/1.1\r\nX: "),
               connect(push_head(hub, len(frame) + 5000))]
    clients[2].sendall(frame)
    sent = []

    def trickle():
        sent.append(hub.push(frames.frame("n1", T + len(sent) * 10, [{"gpu.util": 1}])))
        for client in clients[1:]:
            with contextlib.suppress(ConnectionError):
                client.send(b"x")
        return all(map(is_closed, clients))
    wait_for(trickle, 20)
    assert covered(hub, "gpu.util", since=T, until=T + 3600, period=3600) == {T: len(sent) * 10}
