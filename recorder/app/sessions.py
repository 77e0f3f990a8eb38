"""Lists, finds and shows recorded sessions."""

import os
from collections.abc import Callable
from typing import TypeVar

from recorder.agents import AGENTS, resume_command
from recorder.app.inbox import unseen_among
from recorder.index.sessions import (
    as_of_now,
    last_session,
    sessions_named,
    with_steps,
)
from recorder.ingest.archive import Archive
from recorder.ingest.recent import take_in
from recorder.ingest.sources import SourceFinder
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.model.text import count, one_line
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.projects import project_at
from recorder.timeline.shown import nested
from recorder.vault.labels import UNASSIGNED, SessionRef, ref_of_session
from recorder.vault.seen import SeenMarks, mark

T = TypeVar("T")


def find(archive: Archive, name: str) -> Session:
    """Finds a session by an id's start, the agent's own id, or `last`.

    It is brought up to date first.
    """
    if name != "last":
        matches = sessions_named(archive.index, name)
    else:
        last = last_session(archive.index, project_at(os.getcwd()).root)
        matches = [last] if last else []
    if not matches:
        raise Problem(
            f"No session {'is recorded' if name == 'last' else f'matches {one_line(name, 60)!r}'}. "
            "`stepreel sync` imports history, and `stepreel list` shows it."
        )
    if len(matches) > 1:
        raise Problem(f"{name!r} matches {count(len(matches), 'session')}. Give more of the id.")
    if changed := SourceFinder(archive).changed([ref_of_session(matches[0])]):
        take_in(archive, changed)
    return as_of_now(archive.index.session(matches[0].id) or matches[0])


def stored_id(archive: Archive, name: str) -> str:
    """Works like `find`, but also for a session that damage has left without steps."""
    try:
        return find(archive, name).id
    except Problem:
        own = {SessionRef(agent, name.strip()).id for agent in AGENTS}
        ids = [id for id in os.listdir(archive.folders.vault) if id != UNASSIGNED.id]
        if len(matches := [id for id in ids if id in own] or named(ids, name, lambda i: (i,))) != 1:
            raise
        return matches[0]


def named(things: list[T], name: str, ids: Callable[[T], tuple[str, ...]]) -> list[T]:
    """Picks the things with exactly this id, or else those with one that starts so."""
    name = name.strip()
    exact = [thing for thing in things if name and name in ids(thing)]
    return exact or [t for t in things if name and any(id.startswith(name) for id in ids(t))]


def timeline(archive: Archive, name: str) -> tuple[Session, list[Step]]:
    """Each subagent's steps come under the step that started it."""
    session, steps = with_steps(archive.index, find(archive, name).id)
    return session, nested(steps)


def is_gone(archive: Archive, session: Session) -> bool:
    """Whether the agent no longer has the transcript that the vault has."""
    agent, sources = AGENTS[session.agent], SourceFinder(archive).sources(ref_of_session(session))
    if not (sources and agent.restorable):
        return not sources
    # Attachments and subagents' files lie deeper, and can outlast the transcript.
    recording = archive.recording(session.id)
    kept = [n for n in recording.files if (cursor := recording.cursor(n)) and cursor.last.inode]
    there = [agent.same_file(name).count("/") for source in sources for name in source.files]
    return bool(kept and there) and min(there) > min(agent.same_file(n).count("/") for n in kept)


def way_to_resume(archive: Archive, session: Session) -> tuple[str | None, str]:
    """The command, and what there is to say about it."""
    command, id = resume_command(session), session.id[:8]
    if not (command and is_gone(archive, session)):
        return command, ""
    agent = AGENTS[session.agent]
    if not agent.restorable:
        return None, f"{agent.title} no longer has it. `stepreel export {id} DIR` gives its files."
    notes = ["Its files are gone, so this restores them first."]
    if archive.opt_outs.pauses(session.id):
        notes.append("A pause left part of it out, and `restore` says what the agent will see.")
    return f"stepreel restore {id} && {command}", " ".join(notes)


def mark_seen(folders: Folders, session: Session) -> None:
    if unseen_among([session], SeenMarks(folders.seen)):
        mark(folders.seen, session.id, session.ended_at)
