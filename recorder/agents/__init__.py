"""One module or package per agent. Nothing outside this package knows an agent's format."""

from recorder.agents.base import Agent
from recorder.agents.claude_code import ClaudeCode

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (ClaudeCode(),)}
