"""Lists, finds and shows recorded sessions."""

import os
import shlex
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from recorder.agents import AGENTS
from recorder.capture.archive import Archive
from recorder.capture.hook import spool
from recorder.capture.intake.polling import Poll
from recorder.capture.intake.projects import project_at
from recorder.capture.intake.sources import UNASSIGNED, Finder, SessionRef
from recorder.errors import Problem, cannot_write, explain
from recorder.model import Session, Step, Turn
from recorder.text import count, one_line, shell_word
from recorder.timeline.shown import as_of_now, nested, steps_of

if TYPE_CHECKING:
    from recorder.agents.kit.stores import Source

T = TypeVar("T")

_PATIENCE_SECONDS = 10
"""Past this, whoever holds the lock is importing, and takes live events in as it goes."""

_RECENT_SECONDS = 3600


def catch_up(archive: Archive) -> None:
    """Take in what live sessions have added, so that a command's answer is current."""
    finder, poll = Finder(archive), Poll(archive)
    recent = archive.index.seen_since(time.time() - _RECENT_SECONDS)
    changed = finder.changed({*map(ref_of, recent), *finder.recent(poll)})
    if changed or not archive.is_complete or spool.deliveries(archive.folders.spool):
        _take_in(archive, changed)
    elif not finder.failures:
        poll.found_nothing()
    if archive.config.capture.exclude or archive.opt_outs.audited():
        from recorder.capture.retention.audit import audit_once  # Deferred: 15 ms.

        if words := audit_once(archive, only_if_quick=True):
            archive.tell(words)


def _take_in(archive: Archive, changed: list["Source"]) -> None:
    from recorder.capture.intake import history, loop  # Deferred: 60 ms, and often nothing is new.

    intake = loop.Intake(archive)
    try:
        if not archive.is_complete:
            history.complete_index(archive, intake)
        with suppress(TimeoutError):
            intake.run(map(intake.take, changed), _PATIENCE_SECONDS)
    except (OSError, sqlite3.Error) as error:
        if not cannot_write(error):
            raise
        archive.tell(f"Nothing new can be recorded, so this may be out of date. {explain(error)}")
        if not archive.is_complete:
            history.index_in_memory(archive, error)


def ref_of(session: Session) -> SessionRef:
    return SessionRef(session.agent, session.agent_session_id)


def agent_names() -> list[str]:
    return list(AGENTS)


def agent_title(name: str) -> str:
    return AGENTS[name].title


def title_of(session: Session) -> str:
    return session.title or f"{agent_title(session.agent)} session"


def resume_command(session: Session) -> str | None:
    """What to type in a shell to go on with the session. Agents look for it by folder."""
    agent, folder = AGENTS[session.agent], session.project.folder
    if not agent.resume_with:
        return None
    command = shlex.join([agent.program, agent.resume_with, session.agent_session_id])
    if folder.endswith("\n"):
        folder += "/"
    return f"cd {shell_word(folder)} && {command}" if folder else command


def newest_first(archive: Archive) -> list[Session]:
    return sorted(map(as_of_now, archive.index.sessions()), key=lambda s: (-s.ended_at, s.id))


def find(archive: Archive, name: str) -> Session:
    """By an id's start, the agent's own id, or `last`. It is brought up to date first."""
    sessions = newest_first(archive)
    if name == "last":
        here = project_at(os.getcwd()).root
        matches = ([s for s in sessions if s.project.root == here] or sessions)[:1]
    else:
        matches = named(sessions, name, lambda s: (s.id, s.agent_session_id))
    if not matches:
        raise Problem(
            f"No session {'is recorded' if name == 'last' else f'matches {one_line(name, 60)!r}'}. "
            "`stepreel sync` imports history, and `stepreel list` shows it."
        )
    if len(matches) > 1:
        raise Problem(f"{name!r} matches {count(len(matches), 'session')}. Give more of the id.")
    if changed := Finder(archive).changed([ref_of(matches[0])]):
        _take_in(archive, changed)
    return as_of_now(archive.index.session(matches[0].id) or matches[0])


def stored_id(archive: Archive, name: str) -> str:
    """As `find`, but also of a session that damage has left without steps."""
    try:
        return find(archive, name).id
    except Problem:
        own = {SessionRef(agent, name.strip()).id for agent in AGENTS}
        ids = [id for id in os.listdir(archive.folders.vault) if id != UNASSIGNED.id]
        if len(matches := [id for id in ids if id in own] or named(ids, name, lambda i: (i,))) != 1:
            raise
        return matches[0]


def named(things: list[T], name: str, ids: Callable[[T], tuple[str, ...]]) -> list[T]:
    """Those with exactly this id, else those with one that starts so."""
    name = name.strip()
    exact = [thing for thing in things if name and name in ids(thing)]
    return exact or [t for t in things if name and any(id.startswith(name) for id in ids(t))]


def with_steps(archive: Archive, id: str) -> tuple[Session, list[Step]]:
    """The session and its steps in order of time, as of one moment."""
    session, turns = with_turns(archive, id)
    return session, steps_of(session, turns)


def timeline(archive: Archive, name: str) -> tuple[Session, list[Step]]:
    """With each subagent's steps under the step that started it."""
    session, steps = with_steps(archive, find(archive, name).id)
    return session, nested(steps)


def with_turns(archive: Archive, id: str) -> tuple[Session, list[Turn]]:
    with archive.index.snapshot():
        stored, turns = archive.index.session(id), archive.index.turns(id)
    if not stored:
        raise Problem("That session is not in the index. Run `stepreel sync`.")
    return as_of_now(stored), turns
