"""A real hub on loopback, and ways to talk to it."""
import contextlib
import http.client
import json
import sqlite3
import ssl
import time
from urllib.parse import urlencode, urlsplit

from harness import frames
from harness.process import BUILD, Daemon, free_port, run, wait_for, write_settings


def hours_ago(hours):
    """The start of an hour, far enough back for its frames to be compacted."""
    return int(time.time()) // 3600 * 3600 - hours * 3600


def query_store(data, query):
    with contextlib.closing(sqlite3.connect(f"file:{data}/sweat.db?mode=ro", uri=True)) as store:
        return store.execute(query).fetchone()[0]


class Hub(Daemon):
    # Settings for every hub, unless its test gives that section: see tests/conftest.py.
    back_end = {}
    # An openapi.Witness, to be shown each answer.
    witness = None

    def __init__(self, folder):
        super().__init__(folder / "hub.log")
        self.folder = folder
        self.data = folder / "data"
        self.url = None
        self.tokens = {}

    def start(self, env=None, host="127.0.0.1", **sections):
        """A second start takes the same port."""
        sections = {"slurm": {"poll": "off"}, **self.back_end, **sections}
        sections["access"] = {"munge": "no", **sections.get("access", {})}
        port = urlsplit(self.url).port if self.url else free_port()
        self.launch([BUILD / "sweat-hub", "--data", self.data, "--listen", f"{host}:{port}",
                     "--config", write_settings(self.folder / "hub.conf", sections)], **env or {})
        self.url = self.wait_for_log(r"listening on (\S+)\n").group(1)
        for role in ("admin", "agent"):
            self.tokens[role] = (self.data / f"{role}.token").read_text().strip()
        return self

    def restart(self, **sections):
        self.stop()
        return self.start(**sections)

    def token(self, name, role="user"):
        if name not in self.tokens:
            status, answer = self.request("POST", "/api/v1/tokens",
                                          json.dumps({"name": name, "role": role}))
            assert status == 201, answer
            self.tokens[name] = answer["token"]
        return self.tokens[name]

    def request(self, method, path, body=None, who="admin", headers=None, source="127.0.0.1"):
        """The answer's headers are left in self.headers."""
        address = urlsplit(self.url)
        headers = dict(headers or {})
        if who:
            headers["Authorization"] = f"Bearer {self.token(who)}"
        if address.scheme == "https":
            connection = http.client.HTTPSConnection(
                "127.0.0.1", address.port, timeout=60, context=ssl._create_unverified_context())
        else:
            connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=60)
        connection.source_address = (source, 0)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            self.headers = response.headers
            is_json = response.getheader("Content-Type") == "application/json"
            answer = (json.loads if is_json and method != "HEAD" else bytes)(response.read())
        if self.witness:
            self.witness(method, path, body, response.status, response.getheader("Content-Type"),
                         answer)
        return response.status, answer

    def get(self, path, who="admin", status=200, **parameters):
        got, answer = self.request("GET", f"/api/v1/{path}?{urlencode(parameters)}", who=who)
        assert got == status, answer
        return answer

    def push(self, *parts, who="agent"):
        status, answer = self.request("POST", "/api/v1/frames", b"".join(parts), who=who)
        assert status == 200, answer
        return answer

    def feed(self, node, start, end, gpus, host=None, extra=lambda at: b""):
        """Simulated frames. gpus, host and extra are functions of the time since start."""
        for first in range(start, end, 20000):
            self.push(*(frames.frame(node, at, gpus(at - start), host and host(at - start),
                                     extra=extra(at - start))
                        for at in range(first, min(first + 20000, end), 10)))

    def poll(self, at, *queue, **rest):
        """Plays the scheduler."""
        self.token("scheduler", "scheduler")
        self.push(frames.snapshot(at, queue, **rest), who="scheduler")

    def report(self, job, until=lambda report: True, who="admin"):
        """The job's report, once its diagnosis has caught up and the condition holds."""
        seen = []

        def ready():
            seen[:] = [self.get(f"jobs/{job}", who)]
            return not any("still going" in note for note in seen[0]["notes"]) and until(seen[0])
        try:
            wait_for(ready, 20)
        except AssertionError as error:
            raise AssertionError(json.dumps(seen, indent=1)) from error
        return seen[0]

    def states(self, job, expected):
        return self.report(job, lambda report: report["states"] == expected)

    def series(self, metric, **parameters):
        """Each series' points, as a dict from time to value."""
        return [dict(zip(item["times"], item["values"]))
                for item in self.get("query", metric=metric, **parameters)["items"]]

    def cli(self, *words, who="admin", status=0, **env):
        return run([BUILD / "sweat", *words], status, SWEAT_HUB=self.url,
                   SWEAT_TOKEN=self.token(who), **env)

    def sql(self, query):
        return query_store(self.data, query)

    def wait_for_compaction(self, **patience):
        waiting = "SELECT count(*) + (SELECT count(*) FROM sheaves) FROM frames"
        wait_for(lambda: self.sql(waiting) == 0, what="compaction", **patience)
        if self.back_end:
            self.wait_for_move()

    def wait_for_move(self, periods=("10s", "60s", "300s", "1h", "1d")):
        """Until the chunks that ended over two hours ago have gone to VictoriaMetrics."""
        def count(period):
            block = int(time.time() - 7200) // {"1h": 86400, "1d": 16 * 86400}.get(period, 3600)
            return self.sql(f"SELECT count(*) FROM chunks_{period} WHERE id < {block << 42}")
        wait_for(lambda: not any(map(count, periods)), 120, "the move to VictoriaMetrics")
