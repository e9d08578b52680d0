"""Sends a simulated cluster's readings to a hub and to VictoriaMetrics, with the same values, and
for each node over a connection of its own."""
import asyncio
import contextlib
import itertools
import os
import re
import resource
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Iterable, Iterator, Optional, Sequence
from urllib.parse import urlsplit

from hub import BenchError, Hub
from victoria import Victoria

WINDOW_S = 10
PUSH_BYTES = 4 << 20
FAKETIME = "/usr/$LIB/faketime/libfaketimeMT.so.1"


@dataclass
class Request:
    node: str
    samples: int
    frames: bytes
    remote_write: bytes


@dataclass
class Window:
    """The nodes' requests up to a snapshot of the scheduler."""
    end_s: float = 0
    requests: list[Request] = field(default_factory=list)
    snapshot: bytes = b""


def clock_at(second_of_hour: int) -> dict[str, str]:
    """The environment of a program for which it is now that far into this hour."""
    shift_s = second_of_hour - int(time.time()) % 3600
    return {"LD_PRELOAD": FAKETIME, "FAKETIME": f"{shift_s:+}", "DONT_FAKE_MONOTONIC": "1"}


def read_windows(stream: IO[bytes]) -> Iterator[Window]:
    window = Window()
    for line in stream:
        node, *numbers = line.decode().split()
        end_ms, samples, first, second = map(int, numbers)
        if node != "-":
            window.requests.append(Request(node, samples, stream.read(first), stream.read(second)))
            continue
        window.end_s, window.snapshot = end_ms / 1000, stream.read(first)
        yield window
        window = Window()


@contextlib.contextmanager
def simulation(build: Path, flags: str, recoding: str = "1",
               env: Optional[dict[str, str]] = None) -> Iterator[Iterator[Window]]:
    """The flags are sweat-sim's, and recoding has the words for bench/recode.c."""
    sim = subprocess.Popen([build / "sweat-sim", "--gpus", "8", "--output", "/dev/stdout",
                            *flags.split()], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                           env={**os.environ, **(env or {})})
    with sim, subprocess.Popen([build / "bench/bench-recode", *recoding.split()], stdin=sim.stdout,
                               stdout=subprocess.PIPE) as recode:
        assert recode.stdout
        try:
            yield read_windows(recode.stdout)
        finally:
            sim.kill()
            recode.kill()


class Link:
    """Keeps a connection for each sender."""

    def __init__(self, url: str, path: str, headers: str) -> None:
        self.address = urlsplit(url)
        self.head = f"POST {path} HTTP/1.1\r\nHost: {self.address.netloc}\r\n{headers}"
        self.open: dict[str, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}

    async def post(self, sender: str, body: bytes) -> None:
        connection = self.open.pop(sender, None)
        if not connection or connection[0].at_eof():
            connection = await asyncio.open_connection(self.address.hostname, self.address.port)
        reader, writer = connection
        writer.write(f"{self.head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        answer = await reader.readexactly(int(length[1]) if length else 0)
        if head[9:10] != b"2" or re.search(rb'"(repeated|too_old|too_new)":[1-9]', answer):
            raise BenchError(f"{self.address.netloc} answered {head[9:12]!r}: {answer!r}")
        if b"Connection: close" in head or sender in self.open:
            writer.close()
        else:
            self.open[sender] = connection

    def close(self) -> None:
        for _, writer in self.open.values():
            writer.close()


class Load:
    """A context manager. It counts the means that it has sent, and not their minima or maxima."""

    def __init__(self, hub: Optional[Hub], victoria: Optional[Victoria] = None) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.loop = asyncio.new_event_loop()
        self.samples = self.requests = 0
        self.slowest_s = 0.0  # from when a frame was due until the hub had acknowledged it
        self.agents, self.scheduler = (
            hub and Link(hub.url, "/api/v1/frames", f"Authorization: Bearer {hub.token_for(role)}")
            for role in ("agent", "scheduler"))
        self.victoria = victoria and Link(victoria.url, "/api/v1/write", "Content-Encoding: snappy")

    def __enter__(self) -> "Load":
        return self

    def __exit__(self, *_: object) -> None:
        for link in filter(None, (self.agents, self.scheduler, self.victoria)):
            link.close()
        self.loop.run_until_complete(asyncio.sleep(0))
        self.loop.close()

    async def push(self, request: Request, due_s: float) -> None:
        await asyncio.sleep(due_s - time.time())
        if self.agents:
            await self.agents.post(request.node, request.frames)
            self.slowest_s = max(self.slowest_s, time.time() - due_s)
        if self.victoria and request.remote_write:
            await self.victoria.post(request.node, request.remote_write)
        self.samples += request.samples
        self.requests += 1

    async def push_all(self, requests: Sequence[Request], start_s: float, spread_s: float) -> None:
        await asyncio.gather(*(self.push(request, start_s + spread_s * at / len(requests))
                               for at, request in enumerate(requests)))

    def send(self, window: Window, spread_s: float = 0) -> None:
        """Its requests are spread over that time, from now on."""
        self.loop.run_until_complete(self.push_all(window.requests, time.time(), spread_s))
        if self.scheduler:
            self.loop.run_until_complete(self.scheduler.post("scheduler", window.snapshot))

    def send_all(self, windows: Iterable[Window]) -> None:
        """A history, in few pushes, since each waits for a commit."""
        assert self.agents and self.scheduler
        post = self.loop.run_until_complete
        frames, snapshots = bytearray(), bytearray()
        for window in itertools.chain(windows, [None]):
            for request in window.requests if window else ():
                if len(frames) + len(request.frames) > PUSH_BYTES:
                    post(self.agents.post("many", bytes(frames)))
                    frames.clear()
                frames += request.frames
                self.samples += request.samples
                if self.victoria and request.remote_write:
                    post(self.victoria.post("many", request.remote_write))
            snapshots += window.snapshot if window else b""
            if not window or len(frames) + len(snapshots) > PUSH_BYTES / 2:
                for link, body in ((self.agents, frames), (self.scheduler, snapshots)):
                    if body:
                        post(link.post("many", bytes(body)))
                        body.clear()
