import pytest

from harness.agent import Agent
from harness.witnessed import Acknowledgements


@pytest.fixture
def acks(hub):
    with Acknowledgements(hub) as relay:
        yield relay


@pytest.fixture
def agent(tmp_path, acks):
    """One without GPUs, which pushes through acks."""
    agent = Agent(tmp_path, acks, minors=())
    yield agent
    agent.stop()
