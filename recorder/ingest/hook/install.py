"""Installs and removes the hooks."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recorder.agents import PROGRAMS
from recorder.agents.kit.agent import Agent
from recorder.ingest.hook import agent_settings
from recorder.ingest.hook.receipts import receipt_for, receipts
from recorder.ingest.hook.skill import skill_file
from recorder.system.errors import Problem, explain
from recorder.system.folders import Folders
from recorder.system.processes import start_detached
from recorder.vault.data_folder import open_data_folder


def install(
    folders: Folders, names: Sequence[str]
) -> Iterator[tuple[Agent, agent_settings.Change]]:
    """Hooks the named agents, or all that are found."""
    agents = _named(names) or found()
    if not agents:
        raise Problem(f"No agent was found. Name one to hook it anyway: {', '.join(PROGRAMS)}.")
    open_data_folder(folders)
    try:
        yield from _for_each(folders, [(a, a.home.path()) for a in agents], agent_settings.install)
    finally:
        if any(map(_has_history, agents)):
            start_detached("recorder.app.background", "history", *folders.arguments)
    if not rules_are_cached(folders):
        start_detached("recorder.app.background", "rules", *folders.arguments)


def _has_history(agent: Agent) -> bool:
    with suppress(Problem, OSError):
        return any(agent.sources(agent.home.path()))
    return True  # The import tells what is wrong.


def uninstall(
    folders: Folders, names: Sequence[str]
) -> Iterator[tuple[Agent, agent_settings.Change]]:
    """Cleans every folder that was ever hooked, wherever the environment now points."""
    open_data_folder(folders)
    yield from _for_each(folders, _ever_hooked(folders, names), agent_settings.uninstall)


def skill_files(folders: Folders, names: Sequence[str], *, to_remove: bool) -> list[Path]:
    if to_remove:
        return [skill_file(*place) for place in _ever_hooked(folders, names)]
    return [skill_file(agent, agent.home.path()) for agent in _named(names) or found()]


def _ever_hooked(folders: Folders, names: Sequence[str]) -> list[tuple[Agent, Path]]:
    places = []
    for agent in _named(names) or PROGRAMS.values():
        hooked = [Path(r.home) for r in receipts(folders) if r.agent == agent.name]
        places += [(agent, home) for home in dict.fromkeys([*hooked, agent.home.path()])]
    return places


def _for_each(
    folders: Folders,
    places: Iterable[tuple[Agent, Path]],
    edit: Callable[[Folders, Agent, Path], agent_settings.Change],
) -> Iterator[tuple[Agent, agent_settings.Change]]:
    """One agent's broken settings do not hold up the others."""
    troubles = []
    for agent, home in places:
        try:
            yield agent, edit(folders, agent, home)
        except (Problem, OSError) as error:
            troubles.append(explain(error))
    if troubles:
        raise Problem(" ".join(troubles))


def found() -> list[Agent]:
    return [agent for agent in PROGRAMS.values() if is_installed(agent, agent.home.path())]


def is_installed(agent: Agent, home: Path) -> bool:
    return home.is_dir() or shutil.which(agent.program) is not None


class FoundAgent(NamedTuple):
    """An agent that was found, and the file that `install` would change for it."""

    agent: Agent
    file: Path | None


def found_agents(folders: Folders, *, only_new: bool) -> list[FoundAgent]:
    """`only_new` leaves out those that were ever hooked."""
    agents = [a for a in found() if not (only_new and receipt_for(folders, a.name, a.home.path()))]
    return [FoundAgent(a, agent_settings.file_to_change(folders, a, a.home.path())) for a in agents]


def describe(agent: Agent, change: agent_settings.Change) -> str:
    if not change.file:
        return f"{agent.title}: needs no hook. The window, `watch` and `sync` read its files."
    done = "hooked" if change.changed else "already hooked"
    backup = f" (backup: {change.backup})" if change.backup else ""
    return f"{agent.title}: {done} in {change.file}{backup}"


def rules_are_cached(folders: Folders) -> bool:
    return folders.rules.is_dir() and any(folders.rules.iterdir())


def _named(names: Sequence[str]) -> list[Agent]:
    if unknown := [name for name in names if name not in PROGRAMS]:
        raise Problem(f"stepreel cannot record {unknown[0]!r}. It knows: {', '.join(PROGRAMS)}.")
    return [PROGRAMS[name] for name in dict.fromkeys(names)]
