"""A full-screen program in a tmux server of the test's own."""
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from harness.process import SANITIZER_REPORT, run, wait_for


class Screen:
    keeps_screen = False

    def __init__(self, argv, size=(80, 24), **env):
        # A socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="sweat-tmux-"))
        command = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()),
                              *map(str, argv)])
        (self.folder / "script").write_text(
            f"cd {self.folder}; trap : INT QUIT; stty -g >before; echo shell was here\n"
            f"sh -c 'echo $$ >pid; exec \"$@\"' - {command} 2>stderr\n"
            "status=$?; stty -g >after; echo $status >draft; mv draft status; exec cat\n")
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", self.folder / "script")

    def tmux(self, *words, status=0):
        return run(["tmux", "-u", "-f", "/dev/null", "-S", self.folder / "socket", *words],
                   status).stdout

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    @property
    def pid(self):
        return int(self.read("pid"))

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def press(self, *keys):
        """Escape goes alone: with the next key close behind, it would be taken for a sequence."""
        self.tmux("send-keys", *keys)
        return self

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)
        return self

    def shows(self, *patterns, without=None):
        """The screen, once it has each of the patterns."""
        seen = [""]

        def ready():
            seen[0] = self.text()
            return (all(re.search(pattern, seen[0], re.M) for pattern in patterns)
                    and not (without and re.search(without, seen[0], re.M)))
        try:
            wait_for(ready)
        except AssertionError as error:
            raise AssertionError(f"{patterns}, without {without}:\n{seen[0]}"
                                 f"{self.read('stderr')}") from error
        return seen[0]

    def ends(self):
        """With status 0, and the terminal as it was found."""
        status = wait_for(lambda: self.read("status"), what="the program's end")
        assert int(status) == 0 and not SANITIZER_REPORT.search(self.read("stderr")), \
            self.read("stderr")
        assert self.read("after") == self.read("before")
        assert self.keeps_screen or self.shows("shell was here")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"

    def close(self):
        """A clean exit is part of every test: it is where leaks are reported."""
        try:
            if not self.read("status"):
                self.press("C-c")
            self.ends()
        finally:
            self.remove()

    def remove(self):
        self.tmux("kill-server", status=None)
        shutil.rmtree(self.folder)
