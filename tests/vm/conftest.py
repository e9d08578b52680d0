"""These tests format a disk, mount and load modules, so they run only where tests/vm/boot puts
them. Each prints the product's figures beside the truth."""
from pathlib import Path

import pytest

from guest import Disk


@pytest.fixture(scope="session", autouse=True)
def in_the_guest():
    if "sweat_test_vm=1" not in Path("/proc/cmdline").read_text().split():
        pytest.skip("only `make test-vm` runs these, in a virtual machine")


@pytest.fixture(scope="session")
def disk(in_the_guest):
    return Disk()
