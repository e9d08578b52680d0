import subprocess

import pytest

from harness.tencent import FOLDER, Sdk


@pytest.fixture(scope="session")
def sdk():
    # Only these tests need the client, so no build installs it.
    subprocess.run([FOLDER / "prepare"], check=True, timeout=300)
    sdk = Sdk()
    yield sdk
    sdk.stop()
