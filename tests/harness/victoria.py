"""Debian's real VictoriaMetrics and vmauth, on loopback."""
import json
import urllib.error
import urllib.request
from urllib.parse import urlencode

from harness.process import Daemon, free_port, wait_for


class Server(Daemon):
    """A second start takes the same port."""

    def __init__(self, folder, name):
        super().__init__(folder / f"{name}.log")
        self.data = folder / name
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"

    def fetch(self, path, **form):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.url + path, urlencode(form).encode(), 30) as response:
            return response.read().decode()

    def serve(self, program, *flags):
        self.launch([program, f"-httpListenAddr={self.address}", *flags])

        def answers():
            assert self.process.poll() is None, self.log
            try:
                return self.fetch("/health") == "OK"
            except (urllib.error.URLError, ConnectionError):
                return False
        wait_for(answers, what=program)
        return self

    def stop(self):
        if self.process:
            self.kill()


class Victoria(Server):
    def __init__(self, folder, name="victoria"):
        super().__init__(folder, name)

    def start(self, *flags, retention="100y"):
        return self.serve("victoria-metrics", f"-storageDataPath={self.data}",
                          f"-retentionPeriod={retention}", "-memory.allowedBytes=256MiB", *flags)

    def settings(self, **more):
        """For a hub, whose series are to move as soon as may be."""
        return dict(store=dict(series="victoriametrics", recent="1h"),
                    victoriametrics={"url": self.url, "settle": "1s", **more})

    def export(self, selector):
        """Each series' labels, and its samples as they are stored: repeats are kept."""
        self.fetch("/internal/force_flush")
        text = self.fetch("/api/v1/export", **{"match[]": selector, "start": 1})
        return [(line["metric"], list(zip(line["timestamps"], line["values"])))
                for line in map(json.loads, text.splitlines())]


class Vmauth(Server):
    def __init__(self, folder):
        super().__init__(folder, "vmauth")

    def start(self, *users):
        self.data.write_text(json.dumps({"users": users}))
        return self.serve("vmauth", f"-auth.config={self.data}")
