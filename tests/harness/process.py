"""Starting, watching and stopping the programs under test."""
import contextlib
import fcntl
import itertools
import os
import re
import signal
import socket
import struct
import subprocess
import termios
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SWEAT_BUILD", ROOT / "build"))
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


def own_ports():
    """Goes round a block of ports that no other test process uses. They lie below those that the
    kernel hands out, so a server that restarts finds its port still free."""
    for first in range(20000, 32000, 200):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0sweat-tests-{first}")
            except OSError:
                continue
            yield from itertools.cycle(range(first, first + 200))


PORTS = own_ports()


def free_port():
    for port in itertools.islice(PORTS, 200):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def wait_for(condition, timeout=40, what=None):
    """Returns the first true result of condition."""
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, f"timed out waiting for {what or 'a condition'}"
        time.sleep(0.1)


def environment(**extra):
    """Nothing of this machine's own sweat or Slurm gets in."""
    return {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SWEAT_CONFIG": "/dev/null",
        "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
        "TSAN_OPTIONS": "halt_on_error=1:exitcode=99",
        "UBSAN_OPTIONS": "halt_on_error=1:exitcode=99:print_stacktrace=1",
        **{name: str(value) for name, value in extra.items()},
    }


def run(argv, status=0, **env):
    result = subprocess.run([str(word) for word in argv], env=environment(**env), timeout=90,
                            capture_output=True, encoding="utf-8", errors="surrogateescape",
                            stdin=subprocess.DEVNULL, cwd="/")
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    assert status is None or result.returncode == status, (result.returncode, result.stderr)
    return result


def command_names():
    """As `sweat --help` lists them: "jobs", "token add"..."""
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", run([BUILD / "sweat", "--help"]).stdout, re.M)


def lines_on_terminal(argv, width, **env):
    """What a program prints on a terminal of that width."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, width, 0, 0))
    output = b""
    with subprocess.Popen([str(word) for word in argv], env=environment(**env),
                          stdin=subprocess.DEVNULL, stdout=theirs) as process:
        os.close(theirs)
        # Linux ends a terminal's output with EIO.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                output += block
    os.close(ours)
    assert process.returncode == 0
    return output.decode().splitlines()


def write_settings(path, sections):
    path.write_text("".join(
        f"[{section}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
        for section, entries in sections.items()))
    return path


class Daemon:
    """A program that runs until it is stopped, with its stderr in a file."""

    def __init__(self, log_path):
        self.log_path = log_path
        self.process = None

    def launch(self, argv, **env):
        with open(self.log_path, "wb") as log:
            self.process = subprocess.Popen([str(word) for word in argv], env=environment(**env),
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            cwd="/")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def found():
            match = re.search(pattern, self.log)
            assert match or self.process.poll() is None, self.log
            return match
        return wait_for(found, what=f"'{pattern}' in {self.log_path}")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def stop(self):
        """A clean exit is part of every test: it is where leaks are reported."""
        if not self.process:
            return
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(20)
        finally:
            self.kill()
        assert status == 0 and not SANITIZER_REPORT.search(self.log), self.log
