"""`make demo`: a hub with a simulated cluster."""
import contextlib
import re
import signal
import subprocess

from harness.hub import Hub
from harness.process import BUILD, ROOT, environment, wait_for


@contextlib.contextmanager
def demo(folder, history):
    """Gives its hub, to talk to."""
    output = folder / "output"
    with open(output, "w") as file:
        script = subprocess.Popen([ROOT / "scripts" / "demo", BUILD], stdout=file, stderr=file,
                                  env=environment(TMPDIR=folder, HISTORY=history))
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or script.poll() is not None, 180)
        assert script.poll() is None, output.read_text()
        hub = Hub(next(folder.glob("sweat-demo.*")))
        hub.data = hub.folder / "hub"
        hub.url = re.search(r"SWEAT_HUB=(\S+)", output.read_text()).group(1)
        hub.tokens["admin"] = (hub.data / "admin.token").read_text().strip()
        yield hub
    finally:
        script.send_signal(signal.SIGTERM)
        assert script.wait(20) == 0
