#!/usr/bin/python3
"""Runs sweat-agent, node-exporter and collectl side by side on this machine, each sampling every
10 s, and prints their CPU time and memory. It fails if one of them did not do its work."""
import argparse
import contextlib
import gzip
import http.client
import re
import shutil
import statistics
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import TypeVar

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from footprint import Meter, private_copy, pss_mib  # noqa: E402
from harness.agent import PROFILE, Driver  # noqa: E402
from harness.hub import Hub  # noqa: E402
from harness.process import BUILD, Daemon, free_port, write_settings  # noqa: E402

INTERVAL_S = 10

# Left out at the start: loading, the first connection, and the growth of heaps.
WARM_UP_ROUNDS = 3

# The agent's cost as a share of node-exporter's.
CPU_TARGET, MEMORY_TARGET = 1 / 4, 2 / 3

Kept = TypeVar("Kept", bound=Daemon)


class Contestant(Daemon):
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        super().__init__(self.folder / "log")

    def launch_copy(self, program: Path, *flags: object, **env: object) -> None:
        self.launch([private_copy(program, self.folder), *flags],
                    **{**env, "LD_LIBRARY_PATH": self.folder})

    def sample(self) -> None:
        """For one that does not keep time itself."""

    def count_samples(self, start: int, end: int) -> int:
        """Those that it took between these times, and that arrived."""
        raise NotImplementedError


class Agent(Contestant):
    def __init__(self, name: str, folder: Path, hub: Hub, gpus: int = 0) -> None:
        super().__init__(name, folder)
        self.hub, self.gpus = hub, gpus
        self.node = "node-" + self.folder.name
        env = {}
        if gpus:
            driver = Driver(self.folder / "driver", self.node, range(gpus))
            for index in range(gpus):
                driver.set(index, util=90, mem_used=60000, power=600, gpm=0, **PROFILE)
            shutil.copy(driver.folder / "libnvidia-ml.so.1", self.folder)
            env = driver.env
        pin = re.search(r"sha256//\S+", hub.log)
        settings = write_settings(self.folder / "sweat.conf", {
            "agent": {"slurm_devices": "/nowhere/nvidia[0-7]"},
            "client": {"fingerprint": pin[0]} if pin else {}})
        self.launch_copy(BUILD / "sweat-agent", "--hub", hub.url, "--node", self.node,
                         "--token-file", hub.data / "agent.token", "--spool", self.folder / "spool",
                         "--config", settings, **env)

    def count_samples(self, start: int, end: int) -> int:
        wanted = {"cpu.util": 1, "mem.used": 1, "gpu.sm_active": self.gpus}
        counts = []
        for metric, series_count in wanted.items():
            # A frame is dated by its start, and sampled at its end.
            found = self.hub.series(metric, node=self.node, since=start - 2 * INTERVAL_S, until=end,
                                    period=INTERVAL_S)
            if len(found) != series_count:
                return 0
            counts += [sum(start < at + INTERVAL_S < end and value is not None
                           for at, value in points.items()) for points in found]
        return min(counts)


class NodeExporter(Contestant):
    COLLECTORS = ("cpu", "meminfo", "diskstats", "netdev")

    def __init__(self, name: str, folder: Path, encoding: str) -> None:
        super().__init__(name, folder)
        self.encoding = encoding
        self.scrapes: list[float] = []
        port = free_port()
        self.launch_copy(Path(shutil.which("prometheus-node-exporter")),
                         f"--web.listen-address=127.0.0.1:{port}", "--web.disable-exporter-metrics",
                         "--collector.disable-defaults",
                         *(f"--collector.{name}" for name in self.COLLECTORS))
        self.wait_for_log("Listening on")
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=INTERVAL_S)

    def sample(self) -> None:
        self.connection.request("GET", "/metrics", headers={"Accept-Encoding": self.encoding})
        body = self.connection.getresponse().read()
        text = (gzip.decompress(body) if self.encoding == "gzip" else body).decode()
        if all(f'collector_success{{collector="{name}"}} 1' in text for name in self.COLLECTORS):
            self.scrapes.append(time.time())

    def count_samples(self, start: int, end: int) -> int:
        return sum(start < at < end for at in self.scrapes)


class Collectl(Contestant):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self.launch_copy(Path(shutil.which("perl")), shutil.which("collectl"), "-scdmn", "--align",
                         f"-i{INTERVAL_S}", "-F0", "-f", self.folder / "record")

    def count_samples(self, start: int, end: int) -> int:
        text = ""
        for path in self.folder.glob("record*.raw*"):
            # It compresses where Perl can, and the stream of a killed one has no end.
            data = path.read_bytes()
            text += (zlib.decompressobj(31).decompress(data) if path.suffix == ".gz" else
                     data).decode(errors="replace")
        return sum(start < float(at) < end for at in re.findall(r"^>>> ([\d.]+)", text, re.M))


def sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.time(), 0))


def play(contestants: list[Contestant], start: int, rounds: int) -> list[list[float]]:
    """All sample at the middle of a round, and their memory is read at its end."""
    readings = []
    for at in range(start, start + rounds * INTERVAL_S, INTERVAL_S):
        sleep_until(at + INTERVAL_S / 2)
        for each in contestants:
            each.sample()
        sleep_until(at + INTERVAL_S)
        for each in contestants:
            if each.process.poll() is not None:
                sys.exit(f"{each.name} ended:\n{each.log}")
        readings.append([pss_mib(each.process.pid) for each in contestants])
    return readings


def measure(contestants: list[Contestant], rounds: int) -> list[tuple[float, float]]:
    """For each: CPU milliseconds per sample, and mean PSS in MiB."""
    start = int(time.time()) // INTERVAL_S * INTERVAL_S + INTERVAL_S // 2
    play(contestants, start, WARM_UP_ROUNDS)
    start += WARM_UP_ROUNDS * INTERVAL_S
    meters = [Meter(each.process) for each in contestants]
    memory = map(statistics.mean, zip(*play(contestants, start, rounds)))
    cpu = [meter.stop() / rounds for meter in meters]
    for each in contestants:
        count = each.count_samples(start, start + rounds * INTERVAL_S)
        if count != rounds:
            sys.exit(f"{each.name} gave {count} samples of {rounds}:\n{each.log}")
    return list(zip(cpu, memory))


def report(names: list[str], costs: list[tuple[float, float]]) -> None:
    """The first is the peer, and the second is held to the targets."""
    peer_cpu, peer_memory = costs[0]
    print(f"{'':40}{'CPU ms a sample':>16}{'ratio':>7}{'PSS MiB':>10}{'ratio':>7}")
    for name, (cpu, memory) in zip(names, costs):
        print(f"{name:40}{cpu:16.2f}{cpu / peer_cpu:7.2f}{memory:10.1f}{memory / peer_memory:7.2f}")
    print()
    for what, ratio, target in (("CPU", costs[1][0] / peer_cpu, CPU_TARGET),
                                ("Memory", costs[1][1] / peer_memory, MEMORY_TARGET)):
        print(f"{what}: {ratio:.2f} of node-exporter's; the target of {target:.2f} is",
              "met" if ratio <= target else "MISSED")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="samples to measure (30)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")
    if not all(map(shutil.which, ("prometheus-node-exporter", "collectl"))) or not (
            BUILD / "tests" / "nvml.so").exists():
        sys.exit("This needs node-exporter, collectl and the stand-in driver: run `make bench`.")
    print(f"Agents: {rounds} samples, {INTERVAL_S} s apart\n", flush=True)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as running:
        folder = Path(name)

        def keep(daemon: Kept) -> Kept:
            running.callback(lambda: daemon.process and daemon.kill())
            return daemon
        plain, secure = (keep(Hub(Path(tempfile.mkdtemp(dir=folder)))) for _ in range(2))
        plain.start()
        secure.start(hub={"tls": "on"})
        contestants = [
            keep(NodeExporter("node-exporter, gzip as Prometheus asks", folder, "gzip")),
            keep(Agent("sweat-agent", folder, plain)),
            keep(Agent("sweat-agent, TLS", folder, secure)),
            keep(Agent("sweat-agent, TLS, 8 stand-in GPUs", folder, secure, gpus=8)),
            keep(NodeExporter("node-exporter, uncompressed", folder, "identity")),
            keep(Collectl("collectl, recording to a file", folder))]
        report([each.name for each in contestants], measure(contestants, rounds))


if __name__ == "__main__":
    main()
