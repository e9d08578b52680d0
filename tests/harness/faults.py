"""What the tests of faults share. SWEAT_FAULTS=full runs them at their full size."""
import contextlib
import glob
import os
import subprocess
import time

import pytest

from harness.process import BUILD, run

FULL = os.environ.get("SWEAT_FAULTS") == "full"
SANITIZED = any(mark in (BUILD / "sweat-hub").read_bytes() for mark in (b"__asan_", b"__tsan_"))


def check_store(hub):
    assert "is sound" in run([BUILD / "sweat-hub", "check", "--data", hub.data]).stdout


def covered(hub, metric, **parameters):
    """Seconds by window, of the one series. A frame that is there twice shows as too many."""
    found = hub.series(metric, stat="covered", **parameters)
    return found[0] if found else {}


def memory_mib(daemon, kind="RssAnon"):
    with open(f"/proc/{daemon.process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(kind)) / 1024


class Clock:
    """A program's wall clock, which a test steps through libfaketime."""

    def __init__(self, folder, moves_steady_clock=False):
        self.path = folder / "clock"
        library, *_ = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1") + glob.glob(
            "/usr/lib64/faketime/libfaketimeMT.so.1")
        self.env = {"LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": self.path,
                    "FAKETIME_NO_CACHE": 1,
                    "FAKETIME_DONT_FAKE_MONOTONIC": int(not moves_steady_clock)}
        self.set_off(0)

    def set_off(self, seconds):
        draft = self.path.with_suffix(".draft")
        draft.write_text(f"{seconds:+}\n")
        draft.replace(self.path)

    def set(self, moment):
        self.set_off(moment - int(time.time()))


@contextlib.contextmanager
def small_disk(folder, size):
    """Mounts a real file system there. Yields a file in which a test can put all its free space."""
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "sweat-test", folder],
                      capture_output=True).returncode:
        pytest.skip("a full disk is a small tmpfs, and only root can mount one")
    try:
        yield folder / "filler"
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with pytest.raises(OSError, match="No space left"), open(path, "ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))
