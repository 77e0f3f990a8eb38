"""One module or package per agent. Nothing outside this package knows an agent's format.

Each imports its readers only when they are needed, which saves most commands 40 ms.
"""

from recorder.agents.base import Agent
from recorder.agents.claude_code import ClaudeCode
from recorder.agents.codex import Codex
from recorder.agents.gemini_cli import GeminiCli
from recorder.agents.harness import Harness
from recorder.agents.opencode import OpenCode

PROGRAMS: dict[str, Agent] = {
    agent.name: agent for agent in (ClaudeCode(), Codex(), GeminiCli(), OpenCode())
}
"""The agents that keep files of their own."""

AGENTS = PROGRAMS | {Harness.name: Harness()}
