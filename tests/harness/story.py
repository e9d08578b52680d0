"""Simulated jobs, told as functions of the seconds since their start."""
import itertools
import json
import time

from harness import frames
from harness.hub import hours_ago
from harness.process import BUILD, run

GIB = 1 << 30
T = hours_ago(8)

COLUMNS = {"util": "utilization.gpu [%]", "mem": "utilization.memory [%]",
           "power": "power.draw [W]", "limit": "power.limit [W]", "used": "memory.used [MiB]",
           "total": "memory.total [MiB]", "temp": "temperature.gpu", "clock": "clocks.sm [MHz]"}
WORK = dict(util=96, mem=45, power=560, limit=700, used=60000, total=81920, temp=62, clock=1900)
REST = dict(WORK, util=0, mem=0, power=110)
SPIN = dict(WORK, util=100, mem=0, power=150)


def write_log(path, seconds, story, step=1, without=()):
    """An nvidia-smi CSV. story gives a list of GPUs, each like WORK."""
    keys = [key for key in COLUMNS if key not in without]
    with open(path, "w") as log:
        print("timestamp, index", *(COLUMNS[key] for key in keys), sep=", ", file=log)
        for at in range(0, seconds, step):
            stamp = time.strftime("%Y/%m/%d %H:%M:%S.000", time.gmtime(T + at))
            for index, gpu in enumerate(story(at)):
                print(stamp, index, *(round(gpu[key]) for key in keys), sep=", ", file=log)
    return path


def explain(*words):
    return json.loads(run([BUILD / "sweat", "explain", "--json", *words]).stdout)


def kinds(report):
    return sorted(finding["kind"] for finding in report["findings"])


def finding(report, kind):
    found, = (each for each in report["findings"] if each["kind"] == kind)
    return found


class Cluster:
    """Gives each job nodes of its own in one hub, and waits for its final report."""

    def __init__(self, hub):
        self.hub = hub
        self.ids = itertools.count(1)
        self.polled = T

    def run(self, seconds, gpus, nodes=1, host=None, own=None, events=None, **fields):
        """gpus(at, node) gives frames' GPUs, host and own the node's and the job's metrics, and
        events(node) records for the last frame. An owner "own" stands for the job."""
        number = next(self.ids)
        start = self.polled = self.polled + 10
        names = [f"j{number}n{node}" for node in range(nodes)]
        for node, name in enumerate(names):
            self.hub.feed(
                name, start, start + seconds,
                lambda at: [{**gpu, "owners": [number if owner == "own" else owner
                                               for owner in gpu.get("owners", ())]}
                            for gpu in gpus(at, node)],
                host and (lambda at: host),
                lambda at: (frames.jobs((number, own)) if own else b"")
                + (events(name, start) if events and at == 60 else b""))
        running = frames.job(number, start, [(name, index) for name in names
                                             for index in range(len(gpus(0, 0)))],
                             node_count=nodes, **fields)
        self.hub.poll(start + 1, running)
        self.hub.poll(start + 2, frames.ended(running, start + seconds))
        return self.hub.report(number, lambda report: report["gpu_seconds"] >= seconds * nodes
                               * len(gpus(0, 0)) and report["timeline"])
