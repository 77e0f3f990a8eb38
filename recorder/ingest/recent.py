"""Takes in what a command needs for a current answer.

Mostly nothing is new. The code that records takes 50 ms to import, so it is imported only for work.
"""

import sqlite3
import time
from contextlib import suppress

from recorder.agents.kit.stores import Source
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.sources import SourceFinder
from recorder.model.sessions import Presence
from recorder.system.errors import cannot_write, explain
from recorder.system.processes import is_alive
from recorder.vault.labels import ref_of_session

_PATIENCE_SECONDS = 10
"""Past this, whoever holds the lock is importing, and takes live events in as it goes."""

_RECENT_SECONDS = 3600


def take_in_recent(archive: Archive) -> None:
    """Takes in what live sessions have added, and says so if part of history is still missing."""
    finder = SourceFinder(archive)
    recent = archive.index.seen_since(time.time() - _RECENT_SECONDS)
    changed = finder.changed({*map(ref_of_session, recent), *finder.recent()})
    if changed or _must_complete(archive) or spool.deliveries(archive.folders.spool):
        take_in(archive, changed)
    if archive.config.capture.exclude or archive.opt_outs.audited():
        from recorder.ingest.exclude.audit import audit_once

        if words := audit_once(archive, only_if_quick=True):
            archive.tell(words)
    if words := why_short(archive):
        archive.tell(words)


def why_short(archive: Archive) -> str:
    """Empty unless an import has found sessions that the index does not have yet."""
    if not (progress := archive.index.import_progress).is_short:
        return ""
    how_far = f" ({progress.indexed:,} of {progress.total:,} sessions)" if progress.total else ""
    if _is_importing(archive):
        return f"History is still being imported{how_far}, so this may be incomplete."
    return (
        f"The import of history was interrupted{how_far}, so this may be incomplete. "
        "`stepreel sync` finishes it."
    )


def take_in(archive: Archive, changed: list[Source]) -> None:
    """A command that only reads must answer even if nothing can be written."""
    from recorder.ingest.history import complete_index, index_in_memory
    from recorder.ingest.loop import IngestLoop

    ingest = IngestLoop(archive)
    try:
        if _must_complete(archive):
            complete_index(archive, ingest)
        with suppress(TimeoutError):
            ingest.run(map(ingest.take, changed), _PATIENCE_SECONDS)
    except (OSError, sqlite3.Error) as error:
        if not cannot_write(error):
            raise
        archive.tell(f"Nothing new can be recorded, so this may be out of date. {explain(error)}")
        if not archive.is_complete:
            index_in_memory(archive, error)


def _must_complete(archive: Archive) -> bool:
    return not (archive.is_complete or _is_importing(archive))


def _is_importing(archive: Archive) -> bool:
    progress = archive.index.import_progress
    return bool(progress.is_short and progress.pid) and is_alive(
        Presence(pid=progress.pid, seen_at=progress.at)
    )
