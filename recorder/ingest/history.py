"""Imports history: first copies every session into the vault, then indexes the newest first.

The copy is a small part of the work, and it is what protects a session from its agent's clean-up.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import starmap
from typing import NamedTuple

from msgspec.structs import replace

from recorder.agents.kit.stores import Source, fingerprint
from recorder.index.database import ImportProgress, LogPosition
from recorder.index.replay import ReaderCheckpoint
from recorder.index.update import index_whole
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.erase import erase_what_is_due, follow_longer_keep_days, oldest_to_keep
from recorder.ingest.exclude.audit import audit_once, reopen_stopped
from recorder.ingest.index_queue import IndexQueue
from recorder.ingest.loop import UNCHECKED, Copied, IngestLoop, Job
from recorder.ingest.sources import SourceFinder
from recorder.ingest.superseded import mark_superseded
from recorder.model.text import count
from recorder.system import notices
from recorder.timeline.prices import load_price_list
from recorder.vault.labels import ref_of
from recorder.vault.recording import stored_sessions


class Imported(NamedTuple):
    sessions: int
    failures: int


Advance = Callable[[ImportProgress], None]


def import_history(archive: Archive, advance: Advance = lambda progress: None) -> Imported:
    if not stored_sessions(archive.folders.vault):
        audit_once(archive)  # Now, or all that is about to be screened would be read again.
    reopen_stopped(archive)
    follow_longer_keep_days(archive)
    ingest = IngestLoop(archive)
    with closing(_Import(archive, ingest, advance)) as job:
        pending, unchecked = _changed_sources(archive, ingest.finder)
        job.run(pending)
    if unchecked:
        ingest.run(ingest.take(source, thorough=True) for source in unchecked)
    erase_what_is_due(archive)
    if words := audit_once(archive):
        notices.leave(archive.folders, words)
    if archive.index.texts.has_many_unlisted:
        with archive.writing():
            archive.index.texts.list_words()
    changed = ingest.named | set(map(ref_of, pending))
    sessions = sum(bool(archive.index.session(ref.id)) for ref in changed)
    return Imported(sessions, ingest.finder.failures)


class _Import:
    """It notes its progress in the index, where windows and commands read it."""

    def __init__(self, archive: Archive, ingest: IngestLoop, advance: Advance) -> None:
        self._archive, self._ingest, self._advance = archive, ingest, advance
        self._queue = IndexQueue(archive, ingest, self._indexed)
        self._copies: dict[str, list[Copied]] = {}
        """By session, what waits to be indexed."""
        self._progress = ImportProgress()
        if not archive.is_complete:
            self._tell(is_short=True)

    def run(self, pending: list[Source]) -> None:
        archive, sources = self._archive, defaultdict(list)
        for source in pending:
            sources[ref_of(source).id].append(source)
        behind = {id: size for id, size in _behind(archive).items() if id not in sources}
        if ids := [*sources, *behind]:
            is_short = not all(map(archive.index.has_read, ids))
            self._tell(copied=len(behind), total=len(ids), is_short=is_short)
        if ids or spool.deliveries(archive.folders.spool):
            self._ingest.run(starmap(self._copy, sources.items()))
        if self._copies and not archive.is_complete:
            load_price_list()  # Otherwise live steps would wait behind the lock meanwhile.
        if ids:
            for id, size in behind.items():
                self._queue.add(id, size)
            self._ingest.run(self._queue.jobs())
        complete_index(archive, self._ingest)
        if self._progress.is_short or archive.index.import_progress.is_short:
            self._tell(is_short=False)

    def close(self) -> None:
        self._queue.close()
        if self._progress.is_short:
            with suppress(sqlite3.Error):
                self._archive.index.set_import_progress(replace(self._progress, pid=0))

    def _copy(self, id: str, sources: list[Source]) -> Job:
        copies, size = [], 0
        for source in sources:
            if found := (yield from self._ingest.copy(source, thorough=True)):
                copies.append(found[0])
                size = found[1].size
        if copies:
            self._copies[id] = copies
            self._queue.add(id, size)
        self._tell(copied=self._progress.copied + 1, indexed=self._progress.indexed + (not copies))
        self._queue.exchange()

    def _indexed(self, id: str, checkpoint: ReaderCheckpoint | None) -> None:
        for copied in self._copies.pop(id, ()):
            if checkpoint:
                self._ingest.note_taken(copied)
                _mention(self._archive, copied.source, checkpoint)
        self._tell(indexed=self._progress.indexed + 1)

    def _tell(self, **changes: int) -> None:
        self._progress = replace(self._progress, pid=os.getpid(), at=time.time(), **changes)
        self._archive.index.set_import_progress(self._progress)
        self._advance(self._progress)


def complete_index(archive: Archive, ingest: IngestLoop) -> None:
    """Index whatever the vault holds and the index lacks."""
    _index_the_rest(archive, ingest)
    if mark_superseded(archive):
        _index_the_rest(archive, ingest)
    progress = archive.index.import_progress
    if progress.is_short and 0 < progress.copied == progress.total:
        archive.index.set_import_progress(replace(progress, indexed=progress.total, is_short=False))
    if not archive.is_complete:
        archive.set_complete()


def _index_the_rest(archive: Archive, ingest: IngestLoop) -> None:
    if behind := _behind(archive):
        with closing(IndexQueue(archive, ingest, lambda id, checkpoint: None)) as queue:
            for id, size in behind.items():
                queue.add(id, size)
            ingest.run(queue.jobs())


def _behind(archive: Archive) -> dict[str, int]:
    """The size of each log that the index has not read to its end."""
    positions, sizes = archive.index.log_positions(), stored_sessions(archive.folders.vault)
    return {
        id: size for id, size in sizes.items() if size != positions.get(id, LogPosition()).read_to
    }


def index_in_memory(archive: Archive, write_error: Exception) -> None:
    """It is used when the disk has no room for the index."""
    archive.move_index_to_memory(write_error)
    for id in stored_sessions(archive.folders.vault).keys() - archive.opt_outs.forgotten():
        index_whole(archive.index, archive.config.prices, archive.recording(id))
    archive.set_complete()


def _changed_sources(archive: Archive, finder: SourceFinder) -> tuple[list[Source], list[Source]]:
    """Newest first. And those that were taken in without a look at what had been copied before."""
    if archive.opt_outs.is_paused:
        return [], []
    positions, sizes = archive.index.log_positions(), stored_sessions(archive.folders.vault)
    forgotten, oldest = archive.opt_outs.forgotten(), oldest_to_keep(archive)
    changed, unchecked = [], []
    for source in finder.all_sources():
        (modified, digest), ref = fingerprint(source), ref_of(source)
        if (id := ref.id) in forgotten or modified < oldest:
            continue
        read_to, digests = positions.get(id, LogPosition())
        if digest not in digests or read_to != sizes.get(id, 0):
            changed.append((modified, ref, source))
        elif digest + UNCHECKED in digests:
            unchecked.append(source)
    changed.sort(key=lambda found: found[:2], reverse=True)
    return [source for *_, source in changed], unchecked


def _mention(archive: Archive, source: Source, checkpoint: ReaderCheckpoint) -> None:
    file = source.home / source.files[0] if source.files else f"Session {source.session_id}"
    if checkpoint.unreadable:
        lines = count(checkpoint.unreadable, "line")
        archive.tell(f"{file}: {lines} kept but not read ({'; '.join(sorted(checkpoint.causes))}).")
    elif not archive.index.session(ref_of(source).id):
        unknown = checkpoint.unknown
        new = f", and {count(unknown, 'record')} of unknown types" if unknown else ""
        archive.tell(f"{file}: kept, but it holds no steps{new}.")
