import os
from pathlib import Path

import pytest

from harness.agent import Agent
from harness.hub import Hub
from harness.stat import Machine


@pytest.fixture
def new_hub(tmp_path):
    """A hub that the test starts itself."""
    hub = Hub(tmp_path)
    yield hub
    hub.stop()


@pytest.fixture
def hub(new_hub):
    return new_hub.start()


@pytest.fixture
def agent(tmp_path, hub):
    """An agent with two stand-in GPUs, which the test starts itself."""
    agent = Agent(tmp_path, hub)
    yield agent
    agent.stop()


@pytest.fixture
def machine(tmp_path):
    """An empty system root and two stand-in GPUs, for `sweat stat` and `sweat doctor`."""
    machine = Machine(tmp_path)
    yield machine
    machine.stop()


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("SWEAT_CORPUS")
    if not folder:
        pytest.skip("SWEAT_CORPUS does not name the folder of real logs and replies")
    return Path(folder)
