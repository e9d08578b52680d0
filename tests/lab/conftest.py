import os

import pytest

from harness.lab import Lab


@pytest.fixture(scope="module")
def new_lab():
    """A lab for all of one file's tests, which the file brings up."""
    if os.geteuid() != 0:
        pytest.skip("the Slurm lab needs root")
    if not os.access("/sys/fs/cgroup/freezer/tasks", os.W_OK):
        pytest.skip("the Slurm lab needs writable cgroup v1 controllers to confine jobs")
    lab = Lab()
    yield lab
    lab.down()
