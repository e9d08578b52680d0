"""Debian's VictoriaMetrics on loopback, with its default settings but for the retention."""
import re
import socket
import subprocess
import urllib.request
from pathlib import Path
from typing import Optional
from urllib.parse import urlencode

from hub import wait_for


class Victoria:
    """A context manager."""

    def __init__(self, folder: Path) -> None:
        self.data = folder / "victoria"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self.address}"

    def __enter__(self) -> "Victoria":
        self.process = subprocess.Popen(
            ["victoria-metrics", f"-httpListenAddr={self.address}", "-retentionPeriod=10y",
             f"-storageDataPath={self.data}", "-loggerLevel=ERROR"])

        def health() -> Optional[str]:
            try:
                return self.get("/health")
            except OSError:
                return None
        try:
            wait_for("VictoriaMetrics to start", health)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def get(self, path: str, **parameters: object) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}{path}?{urlencode(parameters)}", timeout=300) as answer:
            return str(answer.read().decode())

    def gauge(self, pattern: str) -> float:
        """The sum of those of its own series that the pattern starts."""
        return sum(map(float, re.findall(rf"^{pattern}\S* (\S+)$", self.get("/metrics"), re.M)))

    def merge(self) -> None:
        """Leaves its data as small and as quick to read as it can get."""
        self.get("/internal/force_flush")
        self.get("/internal/force_merge")
        wait_for("its merge", lambda: not self.gauge("vm_active_(?:force_)?merges"), 900)

    def stored_bytes(self) -> float:
        """Of the samples alone, without its index of series or its caches."""
        return self.gauge('vm_data_size_bytes{type="storage')
