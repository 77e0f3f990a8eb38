"""Counts for a status bar. A bar asks every few seconds, so this module imports little."""

import os
import sqlite3
import time
from contextlib import suppress
from typing import NamedTuple

from recorder.index.blobs import unpack
from recorder.model.sessions import Session
from recorder.model.steps import Status
from recorder.system.processes import is_alive
from recorder.vault.seen import NEWS_SECONDS, SeenMarks


class StatusCounts(NamedTuple):
    needs_you: int = 0
    running: int = 0
    unseen: int = 0


def status_counts(database: sqlite3.Connection, seen: SeenMarks) -> StatusCounts:
    needs_you = running = unseen = 0
    rows = database.execute(
        "SELECT id, ended_at, machine, CASE WHEN is_open THEN summary END FROM sessions"
        " WHERE is_open = 1 OR (is_open = 0 AND ended_at > ?)",
        (time.time() - NEWS_SECONDS,),
    )
    for id, ended_at, machine, summary in rows:
        session = unpack(summary, Session) if summary else None
        is_waiting = bool(session and session.state is Status.NEEDS_YOU)
        if not (session and is_alive(session.presence, is_waiting=is_waiting)):
            if not machine and seen.is_new(id, ended_at):
                unseen += 1
        elif is_waiting:
            needs_you += 1
        else:
            running += 1
    return StatusCounts(needs_you=needs_you, running=running, unseen=unseen)


def may_be_answered(database: sqlite3.Connection) -> bool:
    """No hook tells of a denial, so only a transcript that has grown shows it."""
    rows = database.execute("SELECT transcript, summary FROM sessions WHERE is_open = 1")
    for transcript, summary in rows:
        session = unpack(summary, Session)
        with suppress(OSError):
            if session.asks and os.stat(transcript).st_mtime > session.presence.seen_at:
                return True
    return False
