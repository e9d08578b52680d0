"""Wall clocks for a program under test, which it reads from a file through libfaketime."""
import glob
import time


class ClockFile:
    def __init__(self, folder, **env):
        library, *_ = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1") + glob.glob(
            "/usr/lib64/faketime/libfaketimeMT.so.1")
        self.file = folder / "clock"
        self.env = dict(LD_PRELOAD=library, FAKETIME_TIMESTAMP_FILE=self.file, FAKETIME_NO_CACHE=1,
                        **env)

    def write(self, text):
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{text}\n")
        draft.replace(self.file)


class FakeClock(ClockFile):
    """It stands still until it is set."""

    def __init__(self, folder, now):
        super().__init__(folder, FAKETIME_FMT="%s", DONT_FAKE_MONOTONIC=1)
        self.set(now)

    def set(self, now):
        self.write(now)


class RunningClock(ClockFile):
    """It goes on from wherever it is stepped to."""

    def __init__(self, folder, moves_steady_clock=False):
        super().__init__(folder, FAKETIME_DONT_FAKE_MONOTONIC=int(not moves_steady_clock))
        self.set_off(0)

    def set_off(self, seconds):
        self.write(f"{seconds:+}")

    def set(self, moment):
        self.set_off(moment - int(time.time()))
