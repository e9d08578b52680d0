import os
from pathlib import Path

import pytest

from harness.agent import Agent
from harness.hub import Hub
from harness.openapi import Witness
from harness.stat import Machine
from harness.victoria import Victoria


@pytest.fixture(scope="session", autouse=True)
def back_end(tmp_path_factory):
    """With SWEAT_SERIES=victoriametrics, all hubs keep their older series in one real server."""
    server = Victoria(tmp_path_factory.mktemp("back-end"))
    if os.environ.get("SWEAT_SERIES") == "victoriametrics":
        Hub.back_end = server.start().settings()
    yield
    server.stop()


@pytest.fixture(scope="session", autouse=True)
def witness():
    """With SWEAT_CHECK_API=1, every answer that a test gets is held against docs/openapi.yaml."""
    if os.environ.get("SWEAT_CHECK_API"):
        Hub.witness = Witness()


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
