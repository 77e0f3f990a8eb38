"""Installs and removes the hooks."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recorder.agents import PROGRAMS
from recorder.agents.kit.agent import Agent
from recorder.capture.hook import install as editing
from recorder.capture.hook.receipts import receipt_for
from recorder.errors import Problem, explain
from recorder.processes import start_detached
from recorder.settings import Folders
from recorder.store.format import open_data_folder


def install(folders: Folders, names: Sequence[str]) -> Iterator[tuple[Agent, editing.Change]]:
    """For the named agents, or all that are found."""
    agents = _named(names) or found()
    if not agents:
        raise Problem(f"No agent was found. Name one to hook it anyway: {', '.join(PROGRAMS)}.")
    open_data_folder(folders)
    yield from _for_each(folders, agents, editing.install)
    if not rules_are_cached(folders):
        start_detached("recorder.actions.prepare", "rules", *folders.arguments)


def uninstall(folders: Folders, names: Sequence[str]) -> Iterator[tuple[Agent, editing.Change]]:
    open_data_folder(folders)
    yield from _for_each(folders, _named(names) or PROGRAMS.values(), editing.uninstall)


def _for_each(
    folders: Folders,
    agents: Iterable[Agent],
    edit: Callable[[Folders, Agent, Path], editing.Change],
) -> Iterator[tuple[Agent, editing.Change]]:
    """One agent's broken settings do not hold up the others."""
    troubles = []
    for agent in agents:
        try:
            yield agent, edit(folders, agent, agent.home.path())
        except (Problem, OSError) as error:
            troubles.append(explain(error))
    if troubles:
        raise Problem(" ".join(troubles))


def found() -> list[Agent]:
    return [agent for agent in PROGRAMS.values() if is_installed(agent, agent.home.path())]


def is_installed(agent: Agent, home: Path) -> bool:
    return home.is_dir() or shutil.which(agent.program) is not None


class Prospect(NamedTuple):
    """An agent that was found, and the file that `install` would change for it."""

    agent: Agent
    file: Path | None


def prospects(folders: Folders, *, only_new: bool) -> list[Prospect]:
    """`only_new` leaves out those that were ever hooked."""
    agents = [a for a in found() if not (only_new and receipt_for(folders, a.name, a.home.path()))]
    return [Prospect(a, editing.file_to_change(folders, a, a.home.path())) for a in agents]


def describe(agent: Agent, change: editing.Change) -> str:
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
