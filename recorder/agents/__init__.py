"""One module or package per agent. Nothing outside this package knows an agent's format.

An agent is imported when it is first asked for, and its readers only when they are needed,
so that most commands start sooner.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recorder.agents.base import Agent

_PROGRAMS = {
    "claude-code": "claude_code.ClaudeCode",
    "codex": "codex.Codex",
    "gemini-cli": "gemini_cli.GeminiCli",
    "opencode": "opencode.OpenCode",
}


class _Registry(Mapping[str, "Agent"]):
    def __init__(self, classes: dict[str, str]) -> None:
        self._classes = classes

    def __getitem__(self, name: str) -> "Agent":
        return _agent(self._classes[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)


@cache
def _agent(place: str) -> "Agent":
    module, _, name = place.partition(".")
    agent: Agent = getattr(import_module(f"{__name__}.{module}"), name)()
    return agent


PROGRAMS = _Registry(_PROGRAMS)
"""The agents that keep files of their own."""

AGENTS = _Registry(_PROGRAMS | {"harness": "harness.Harness"})

ANNOUNCED = frozenset({"claude-code", "gemini-cli"})
"""Those whose hooks name every session. The others are asked for their `recent` ones."""
