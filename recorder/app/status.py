"""Answers `stepreel status`.

While nothing waits, it reads a few rows and leaves the rest of stepreel unimported.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from recorder.index.status import StatusCounts, may_be_answered, status_counts
from recorder.index.version import VERSION
from recorder.system.errors import IndexDamaged
from recorder.system.folders import Folders
from recorder.vault.seen import SeenMarks


def current_counts(folders: Folders, tell: Callable[[str], None]) -> StatusCounts:
    """`tell` is told if the first import is not done, so that the counts may be too low."""
    if not folders.format_file.exists():
        return StatusCounts()
    with suppress(OSError, sqlite3.Error, IndexDamaged):
        if folders.index_file.exists() and not os.listdir(folders.spool):
            with closing(sqlite3.connect(folders.index_file, timeout=30)) as database:
                if database.execute("PRAGMA user_version").fetchone()[0] == VERSION:
                    counts = status_counts(database, SeenMarks(folders.seen))
                    if not (counts.needs_you and may_be_answered(database)):
                        return counts
    return _after_taking_in(folders, tell)


def _after_taking_in(folders: Folders, tell: Callable[[str], None]) -> StatusCounts:
    from recorder.ingest.archive import Archive
    from recorder.ingest.recent import take_in_recent, why_short

    def counted(archive: Archive) -> StatusCounts:
        take_in_recent(archive)
        if words := why_short(archive):
            tell(words)
        return status_counts(archive.index.database, SeenMarks(folders.seen))

    with closing(Archive(folders, lambda words: None)) as archive:
        return archive.retry_after_rebuild(counted)
