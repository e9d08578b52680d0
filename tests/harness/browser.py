"""Runs a script of tests/browser in real Chromium."""
import json
import shutil
import subprocess
import tempfile

from harness.process import ROOT, environment


def browse(script, inside=(), **given):
    """given has the hub's url, tokens by name, and whatever else the script needs. inside is a
    command to run it under, as in the lab."""
    with tempfile.TemporaryDirectory() as home:
        result = subprocess.run(
            [*map(str, inside), shutil.which("node"), ROOT / "tests" / "browser" / script],
            env=environment(SWEAT_GIVEN=json.dumps(given, default=str), HOME=home),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            timeout=600)
    assert result.returncode == 0 and "# fail 0" in result.stdout, result.stdout
    assert "# pass 0" not in result.stdout, result.stdout
