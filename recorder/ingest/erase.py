"""Erases sessions: those that the person forgot, and those past the age to keep."""

import shutil
import sqlite3
import time
from collections.abc import Collection
from datetime import UTC, datetime

from recorder.index.database import delete_index
from recorder.index.rows import erase_rows
from recorder.ingest import orphan_payloads
from recorder.ingest.archive import Archive
from recorder.model.sessions import Session
from recorder.model.text import count, listed
from recorder.system import notices
from recorder.system.errors import is_out_of_room
from recorder.vault.recording import stored_sessions
from recorder.vault.retention_clock import trusted_now

_NAMED = 10
_ERASED_BEFORE = "erased before"


def oldest_to_keep(archive: Archive) -> float:
    now, days = trusted_now(archive.opt_outs), archive.config.capture.keep_days
    return now - days * 86400 if days else float("-inf")


def follow_longer_keep_days(archive: Archive) -> None:
    """An erased session keeps its fingerprint, or a file with a newer time than its last step
    would be imported and erased at every sweep.
    """
    index = archive.index
    if (noted := index.note(_ERASED_BEFORE)) and oldest_to_keep(archive) < float(noted):
        with index.writing():
            for id, (read_to, _) in index.log_positions().items():
                if not read_to:
                    index.set_fingerprint(id, "")
            index.set_note(_ERASED_BEFORE, b"")


def erase(archive: Archive, ids: Collection[str]) -> None:
    """Nothing of them stays in the vault or the index, not even in a free page."""
    with archive.locked():
        remove_from_vault(archive, ids)
        try:
            with archive.writing():
                for id in ids:
                    erase_rows(archive.index, id)
                archive.index.scrub()
        except (OSError, sqlite3.Error) as error:
            if not is_out_of_room(error):
                raise
            archive.close()  # Scrubbing needs room for a second index. This needs none.
            delete_index(archive.folders.index_file)
            archive.reopen()


def remove_from_vault(archive: Archive, ids: Collection[str]) -> None:
    for id in ids:
        if (folder := archive.folders.vault / id).exists():
            shutil.rmtree(folder)


def erase_what_is_due(archive: Archive) -> None:
    """Erase what has grown too old, and finish any erasing that a crash cut short."""
    due, old, oldest = set(), [], oldest_to_keep(archive)
    if forgotten := archive.opt_outs.forgotten():
        indexed = archive.index.indexed_ids()
        due = forgotten & {*indexed, *stored_sessions(archive.folders.vault)}
    if due:
        orphan_payloads.erase(
            archive, lambda at, payload: bool(orphan_payloads.mentioned(payload) & due)
        )
    if days := archive.config.capture.keep_days:
        sessions = archive.index.sessions()
        old = [session for session in sessions if session.presence.seen_at < oldest]
        due |= {session.id for session in old} | _old_without_steps(archive, sessions, oldest)
        orphan_payloads.erase(archive, lambda at, payload: at < oldest)
        by_the_clock = time.time() - (days + 1) * 86400
        if held := sum(oldest <= session.presence.seen_at < by_the_clock for session in sessions):
            archive.tell(
                f"The clock has leapt ahead, so capture.keep_days spares {count(held, 'session')} "
                "for now. If it is right, run `stepreel sync --trust-clock`."
            )
    if due or archive.index.needs_scrub:
        if due and days and not archive.write_error:
            latest = max(oldest, float(archive.index.note(_ERASED_BEFORE) or 0))
            archive.index.set_note(_ERASED_BEFORE, repr(latest).encode())
        erase(archive, due)
    if old:
        notices.leave(archive.folders, _account_of(old, oldest))


def _old_without_steps(archive: Archive, sessions: list[Session], oldest: float) -> set[str]:
    """They have no time but that of their last record."""
    vault = archive.folders.vault
    ids = stored_sessions(vault).keys() - {session.id for session in sessions}
    return {id for id in ids if (vault / id / "log").stat().st_mtime < oldest}


def _account_of(erased: list[Session], oldest: float) -> str:
    ids = sorted(session.id[:8] for session in erased)
    more = [f"{len(ids) - _NAMED:,} more"] if len(ids) > _NAMED else []
    day = datetime.fromtimestamp(oldest, UTC).astimezone().date()
    return (
        f"capture.keep_days erased {count(len(ids), 'session')} from before {day}: "
        f"{listed(ids[:_NAMED] + more)}."
    )
