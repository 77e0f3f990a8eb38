"""Installs and removes the hooks."""

from collections.abc import Iterator, Sequence

from recorder.agents import AGENTS
from recorder.agents.base import Agent
from recorder.capture import install as editing
from recorder.errors import Problem
from recorder.processes import start_detached
from recorder.settings import Folders
from recorder.store.format import open_data_folder


def install(folders: Folders, names: Sequence[str]) -> Iterator[tuple[Agent, editing.Change]]:
    """For the named agents, or all that are found."""
    agents = _named(names) or [a for a in AGENTS.values() if a.is_installed(a.home())]
    if not agents:
        raise Problem(f"No agent was found. Name one to hook it anyway: {', '.join(AGENTS)}.")
    open_data_folder(folders)
    for agent in agents:
        yield agent, editing.install(folders, agent, agent.home())
    if not rules_are_cached(folders):
        start_detached("recorder.actions.prepare", "rules", *folders.arguments)


def uninstall(folders: Folders, names: Sequence[str]) -> Iterator[tuple[Agent, editing.Change]]:
    open_data_folder(folders)
    for agent in _named(names) or AGENTS.values():
        yield agent, editing.uninstall(folders, agent, agent.home())


def rules_are_cached(folders: Folders) -> bool:
    return folders.rules.is_dir() and any(folders.rules.iterdir())


def _named(names: Sequence[str]) -> list[Agent]:
    if unknown := [name for name in names if name not in AGENTS]:
        raise Problem(f"stepreel cannot record {unknown[0]!r}. It knows: {', '.join(AGENTS)}.")
    return [AGENTS[name] for name in dict.fromkeys(names)]
