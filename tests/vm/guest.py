"""The virtual machine's disk, and `sweat stat` as it runs."""
import json
import os
import signal
import struct
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness.process import BUILD, SANITIZER_REPORT, environment, run, wait_for

MIB = 1 << 20


def load_modules(*names):
    run(["/busybox", "modprobe", "-a", *names])


def space_of(path):
    """Bytes used and in all, as df reckons them."""
    status = os.statvfs(path)
    used = (status.f_blocks - status.f_bfree) * status.f_frsize
    return used, used + status.f_bavail * status.f_frsize


def write_through(path, mebibytes):
    run(["dd", "if=/dev/zero", f"of={path}", "bs=1M", f"count={mebibytes}", "conv=fsync"])


def compare(what, shown, truth):
    """Puts a pair in the test's output, and hands the first back."""
    print(f"{what}: sweat {round(shown, 3)}, truth {round(truth, 3)}")
    return shown


class Disk:
    """The machine's scratch disk, with ext4 on the first of two partitions and nothing on the
    second."""

    def __init__(self):
        load_modules("virtio_blk", "crc32c_generic", "ext4")
        self.name, = (path.parent.name for path in Path("/sys/block").glob("*/serial")
                      if path.read_text() == "sweat-scratch")
        self.folder = Path("/scratch")
        self.raw_partition = f"/dev/{self.name}2"
        sectors = 200 * MIB // 512
        table = b"".join(struct.pack("<4xB3xII", 0x83, 2048 + index * sectors, sectors)
                         for index in range(2))
        with open(f"/dev/{self.name}", "r+b") as device:
            device.write(bytes(446) + table.ljust(64, b"\0") + b"\x55\xaa")
        run(["/busybox", "blockdev", "--rereadpt", f"/dev/{self.name}"])
        # Left lazy, it would go on writing while the tests count.
        run(["mkfs.ext4", "-E", "lazy_itable_init=0,lazy_journal_init=0", f"/dev/{self.name}1"])
        self.folder.mkdir()
        run(["mount", f"/dev/{self.name}1", self.folder])
        self.folder.chmod(0o1777)


class Stat:
    """`sweat stat --json` for the length of a with block. Each line gains "arrived"."""

    def __init__(self, subsystems):
        self.lines = []
        self.log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen([BUILD / "sweat", "stat", "--json", "-s", subsystems],
                                        env=environment(), stdin=subprocess.DEVNULL,
                                        stdout=subprocess.PIPE, stderr=self.log)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            if not kind:
                self.stop()
        finally:
            self.process.kill()
            print(self.errors, end="")

    def read(self):
        for line in self.process.stdout:
            self.lines.append({**json.loads(line), "arrived": time.time()})

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(20) == 0 and not SANITIZER_REPORT.search(self.errors)
        self.reader.join()

    @property
    def errors(self):
        return Path(self.log.name).read_text()

    @property
    def thread_count(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task"))

    def next_line(self, until=lambda line: True, timeout=40):
        """The first such line that is wholly about the time from now on."""
        now = time.time()
        return wait_for(lambda: next((line for line in self.lines
                                      if line["time"] - line["interval"] >= now and until(line)),
                                     None), timeout, "a line from sweat stat")

    def total(self, metric, device=None):
        """The sum of a rate over all lines, for the node or for one device."""
        return sum((devices(line)[device] if device else line["node"])[metric] * line["interval"]
                   for line in self.lines)


def devices(line):
    return {device["name"]: device for device in line["devices"]}
