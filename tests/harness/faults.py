"""What the tests of faults share. SWEAT_FAULTS=full runs them at their full size."""
import contextlib
import os
import subprocess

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
