"""A hub with a simulated cluster, from sweat-sim or `make demo`."""
import contextlib
import json
import re
import signal
import subprocess

from harness.hub import Hub
from harness.process import BUILD, ROOT, environment, run, wait_for


def simulate(hub, *flags, status=0):
    token, truth = hub.folder / "scheduler.token", hub.folder / "truth.json"
    token.write_text(hub.token("scheduler", "scheduler"))
    result = run([BUILD / "sweat-sim", "--hub", hub.url, "--token-file", hub.data / "agent.token",
                  "--scheduler-token-file", token, "--truth", truth, *flags], status)
    return result.stderr if status else json.loads(truth.read_text())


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
