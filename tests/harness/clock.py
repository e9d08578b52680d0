"""A wall clock for a program under test, which stands still until it is set."""
import glob
import os


class FakeClock:
    def __init__(self, folder, now):
        library, *_ = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1") + glob.glob(
            "/usr/lib64/faketime/libfaketimeMT.so.1")
        self.file = folder / "clock"
        self.env = dict(LD_PRELOAD=library, FAKETIME_TIMESTAMP_FILE=self.file, FAKETIME_FMT="%s",
                        FAKETIME_NO_CACHE=1, DONT_FAKE_MONOTONIC=1)
        self.set(now)

    def set(self, now):
        self.file.with_suffix(".new").write_text(f"{now}\n")
        os.replace(self.file.with_suffix(".new"), self.file)
