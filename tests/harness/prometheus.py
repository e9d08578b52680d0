"""A real Prometheus on loopback, and its promtool."""
import http.client
import json
import re
import subprocess
from contextlib import closing
from urllib.parse import urlencode

from harness.process import Daemon, environment, free_port, wait_for
from harness.receivers import Webhook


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


def by_labels(pairs, labels):
    rows = [(" ".join(found[label] for label in labels if label in found), value)
            for found, value in pairs]
    assert len(dict(rows)) == len(rows), rows
    return dict(rows)


class Prometheus(Daemon):
    def __init__(self, folder):
        super().__init__(folder / "prometheus.log")
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.moment = ""  # that queries are about, if not the present

    def start(self, *flags, scrapes=()):
        """A second start takes the same port."""
        (self.folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s"}, "scrape_configs": list(scrapes)}))
        self.launch(["prometheus", f"--config.file={self.folder}/prometheus.yml",
                     f"--storage.tsdb.path={self.folder}/prometheus",
                     f"--web.listen-address={self.address}", *flags])
        self.wait_for_log("ready to receive web requests")
        return self

    def ask(self, query, at=None):
        status, text = fetch(self.address, "/api/v1/query?" + urlencode(
            {"query": query, "time": at or self.moment}))
        assert status == 200, text
        return json.loads(text)["data"]["result"]

    def query(self, query, at=None):
        """Its vector: pairs of labels and a value."""
        return [(item["metric"], float(item["value"][1])) for item in self.ask(query, at)]

    def table(self, query, *labels, at=None):
        """From these labels' values, joined by spaces, to the value."""
        return by_labels(self.query(query, at), labels)

    def history(self, selector, *labels):
        """Likewise, to a day's samples by their times."""
        return by_labels([(item["metric"], {at: float(value) for at, value in item["values"]})
                          for item in self.ask(f"{selector}[1d]")], labels)

    def wait_for(self, query):
        return wait_for(lambda: self.query(query), what=query)


class Gate(Webhook):
    """Stands before a Prometheus as a proxy, and passes requests on unless `answer` is set."""

    def __init__(self, prometheus, tls=None):
        super().__init__(self.pass_on, tls, decode=bytes)
        self.prometheus = prometheus

    def pass_on(self, post):
        status, text = fetch(self.prometheus.address, post.path, "POST", body=post.body,
                             headers=post.headers)
        return status, {}, text.encode()
