"""`make test-install` runs these, as root, once `make deb` and `make portable` have."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.process import BUILD, ROOT


@pytest.fixture
def home():
    """A folder that every user can reach."""
    assert os.getuid() == 0, "these tests need root"
    path = Path(tempfile.mkdtemp(prefix="sweat-install."))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def main_job(home):
    """Runs the lab's test of the main job on the programs in a folder."""
    def run_on(programs):
        build = home / "as-build"
        build.mkdir()
        (build / "tests").symlink_to(BUILD / "tests")
        for name in ("sweat", "sweat-hub", "sweat-agent"):
            (build / name).write_text(f'#!/bin/sh\nexec {programs / name} "$@"\n')
            (build / name).chmod(0o755)
        result = subprocess.run(
            ["/usr/bin/python3", "-m", "pytest", "-n0", "tests/lab/test_main_job.py"], cwd=ROOT,
            env={**os.environ, "SWEAT_BUILD": str(build)}, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout
        if "skipped" in result.stdout.splitlines()[-1]:
            pytest.skip(result.stdout)
    return run_on
