"""`sweat stat` on a machine that the test makes up: a system root, and stand-in GPUs."""
import collections
import json
import signal
import subprocess
import time

from harness.agent import Driver
from harness.process import BUILD, SANITIZER_REPORT, environment, run


def write(path, text):
    """In one step, as the kernel's files change."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".draft")
    draft.write_text(text)
    draft.replace(path)


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "root"
        (self.root / "proc").mkdir(parents=True)
        self.driver = Driver(folder / "driver", "desk", (0, 1))
        self.process = None

    def write(self, path, text):
        write(self.root / path, str(text))

    def run(self, *words, status=0, **env):
        return run([BUILD / "sweat", *words], status, **self.driver.env, **env)

    def lines(self, *flags):
        """From a run to its end, with a line every 0.2 s."""
        output = self.run("stat", "--json", "--sysroot", self.root, "-i0.2", *flags).stdout
        return [json.loads(line) for line in output.splitlines()]

    def start(self, *flags, **env):
        """Goes on after the first line, when every counter has its baseline."""
        with open(self.folder / "stat.log", "wb") as log:
            self.process = subprocess.Popen(
                [BUILD / "sweat", "stat", "--json", "--sysroot", self.root, "-i0.4", *flags],
                env=environment(**self.driver.env, **env), stdout=subprocess.PIPE, stderr=log)
        self.first = self.next()
        return self

    @property
    def log(self):
        return (self.folder / "stat.log").read_text()

    def next(self):
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line)

    def lines_until(self, condition, timeout=30):
        """Every line up to the first for which the condition holds."""
        deadline = time.monotonic() + timeout
        lines = [self.next()]
        while not condition(lines[-1]):
            assert time.monotonic() < deadline, (lines[-1], self.log)
            lines.append(self.next())
        return lines

    def until(self, condition):
        return self.lines_until(condition)[-1]

    def catch_up(self, more=0):
        """Every line up to the one that covers this moment, and so many more."""
        now = time.time()
        return self.lines_until(lambda line: line["time"] > now) + [
            self.next() for _ in range(more)]

    def amounts(self):
        """What the node's rates add up to, as far as they have been printed by now."""
        totals = collections.Counter()
        for line in self.catch_up():
            totals.update({name: value * line["interval"] for name, value in line["node"].items()})
        return totals

    def stop(self):
        if not self.process:
            return
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.communicate(timeout=20)
        finally:
            self.process.kill()
        status, self.process = self.process.wait(), None
        assert status == 0 and not SANITIZER_REPORT.search(self.log), self.log
