"""A real Prometheus on loopback, and its promtool."""
import http.client
import json
import re
import subprocess
from contextlib import closing
from urllib.parse import urlencode

from harness.process import Daemon, environment, wait_for


def fetch(address, path="/metrics", method="GET", **more):
    """The status and the text."""
    with closing(http.client.HTTPConnection(address, timeout=30)) as connection:
        connection.request(method, path, **more)
        response = connection.getresponse()
        return response.status, response.read().decode()


def complaints(page):
    result = subprocess.run(["promtool", "check", "metrics"], input=page, env=environment(),
                            capture_output=True, text=True, timeout=60)
    lines = (result.stdout + result.stderr).splitlines()
    assert bool(lines) == bool(result.returncode), result
    return lines


def samples(page):
    """From a series, as it is written, to its value."""
    pairs = [line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs), "a series is there twice"
    return {series: float(value) for series, value in pairs}


def names(page):
    return set(re.findall(r"^# TYPE (\w+)", page, re.M))


class Prometheus(Daemon):
    def __init__(self, folder):
        super().__init__(folder / "prometheus.log")
        self.folder = folder
        self.address = "127.0.0.1:0"
        self.moment = ""  # that queries are about, if not the present

    def start(self, *flags, scrapes=()):
        """A second start takes the same port."""
        (self.folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s"}, "scrape_configs": list(scrapes)}))
        self.launch(["prometheus", f"--config.file={self.folder}/prometheus.yml",
                     f"--storage.tsdb.path={self.folder}/prometheus",
                     f"--web.listen-address={self.address}", *flags])
        self.address = self.wait_for_log(r'Listening on" address=(\S+)\n').group(1)
        self.url = f"http://{self.address}"
        self.wait_for_log("ready to receive web requests")
        return self

    def query(self, query):
        """Its vector: pairs of labels and a value."""
        status, text = fetch(self.address,
                             "/api/v1/query?" + urlencode({"query": query, "time": self.moment}))
        assert status == 200, text
        return [(item["metric"], float(item["value"][1]))
                for item in json.loads(text)["data"]["result"]]

    def table(self, query, *labels):
        """From these labels' values, joined by spaces, to the value."""
        rows = [(" ".join(found[label] for label in labels if label in found), value)
                for found, value in self.query(query)]
        assert len(dict(rows)) == len(rows), rows
        return dict(rows)

    def wait_for(self, query):
        return wait_for(lambda: self.query(query), what=query)
