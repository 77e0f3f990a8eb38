import pytest

from recorder.agents import AGENTS, ANNOUNCED
from recorder.agents.base import Agent


@pytest.mark.parametrize("name", AGENTS)
def test_the_registry_agrees_with_each_agent(name):
    agent = AGENTS[name]
    assert agent.name == name
    assert name not in ANNOUNCED or type(agent).recent is Agent.recent
