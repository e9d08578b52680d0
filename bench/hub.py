"""A real hub on loopback, in a folder of its own, for the benchmarks to feed and to ask."""
import contextlib
import http.client
import json
import os
import re
import sqlite3
import subprocess
import time
import uuid
from pathlib import Path
from typing import Any, Callable, Optional, TypeVar
from urllib.parse import urlencode, urlsplit

from usage import cpu_during

Json = dict[str, Any]
Result = TypeVar("Result")


class BenchError(Exception):
    """The benchmark could not be run."""


def wait_for(what: str, attempt: Callable[[], Optional[Result]], seconds: float = 120) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result


class Hub:
    """A context manager. poll is the time between the simulated scheduler's snapshots."""

    def __init__(self, build: Path, folder: Path, poll: str = "10s", settings: str = "") -> None:
        self.build, self.folder, self.poll, self.settings = build, folder, poll, settings
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("SWEAT_")}
        self.env["SWEAT_CONFIG"] = str(folder / "sweat.conf")

    def __enter__(self) -> "Hub":
        log = self.folder / "hub.log"
        (self.folder / "sweat.conf").write_text(
            f"[slurm]\npoll = off\ninterval = {self.poll}\n[access]\nmunge = no\n"
            + self.settings)
        with open(log, "w") as file:
            self.process = subprocess.Popen(
                [self.build / "sweat-hub", "--data", self.folder / "data", "--listen",
                 "127.0.0.1:0"], stderr=file, env=self.env)

        def address() -> Optional[re.Match[str]]:
            if self.process.poll() is not None:
                raise BenchError(log.read_text().strip())
            return re.search(r"listening on (\S+)\n", log.read_text())
        try:
            self.url = wait_for("the hub to start", address).group(1)
            self.token = (self.folder / "data" / "admin.token").read_text().strip()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def call(self, method: str, path: str, body: Optional[Json] = None) -> Json:
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        try:
            connection.request(method, f"/api/v1/{path}", body and json.dumps(body),
                               {"Authorization": f"Bearer {self.token}"})
            answer: Json = json.load(connection.getresponse())
        finally:
            connection.close()
        if "error" in answer:
            raise BenchError(f"the hub answered: {answer['error']['message']}")
        return answer

    def items(self, path: str, **parameters: object) -> list[Json]:
        """All pages of a list."""
        page = self.call("GET", f"{path}?{urlencode(parameters)}")
        items: list[Json] = page["items"]
        while page["next"]:
            page = self.call("GET", f"{path}?{urlencode({**parameters, 'cursor': page['next']})}")
            items += page["items"]
        return items

    def token_for(self, role: str) -> str:
        return str(self.call("POST", "tokens", {"name": uuid.uuid4().hex, "role": role})["token"])

    def sql(self, query: str) -> Any:
        """The first value that it gives."""
        path = self.folder / "data" / "sweat.db"
        with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as store:
            return store.execute(query).fetchone()[0]

    def settle(self) -> None:
        """Its chores rest for 2 s when they find nothing to do."""
        wait_for("the hub to catch up", lambda: cpu_during(self.process.pid, 2.5) < 0.06, 3600)

    def simulator(self, *flags: str) -> list[Any]:
        """The command by which sweat-sim feeds the hub."""
        token = self.folder / "scheduler.token"
        token.write_text(self.token_for("scheduler"))
        return [self.build / "sweat-sim", "--hub", self.url, "--scheduler-token-file", token,
                "--token-file", self.folder / "data" / "agent.token", "--poll", self.poll, *flags]

    def simulate(self, *flags: str) -> Json:
        """Feeds the hub with sweat-sim, and returns what that planted."""
        truth = self.folder / "truth.json"
        result = subprocess.run(self.simulator("--truth", str(truth), *flags), env=self.env,
                                stderr=subprocess.PIPE, text=True)
        if result.returncode:
            raise BenchError(result.stderr.strip())
        planted: Json = json.loads(truth.read_text())
        return planted
