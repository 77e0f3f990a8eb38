"""Decides which sessions the loop takes in: all of history, or only the recent ones."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from recorder.agents.kit.stores import Source, fingerprint
from recorder.index.database import LogPosition
from recorder.index.replay import ReaderCheckpoint
from recorder.index.update import index_whole
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.erase import erase_what_is_due, follow_longer_keep_days, oldest_to_keep
from recorder.ingest.exclude.audit import audit_once, reopen_stopped
from recorder.ingest.loop import UNCHECKED, IngestLoop, Job
from recorder.ingest.sources import SourceFinder
from recorder.model.text import count
from recorder.system import notices
from recorder.system.errors import cannot_write, explain
from recorder.timeline.prices import load_price_list
from recorder.vault.labels import ref_of, ref_of_session
from recorder.vault.recording import stored_sessions

_PATIENCE_SECONDS = 10
"""Past this, whoever holds the lock is importing, and takes live events in as it goes."""

_RECENT_SECONDS = 3600


class Imported(NamedTuple):
    sessions: int
    failures: int


def import_history(archive: Archive, advance: Callable[[int, int], None]) -> Imported:
    """`advance` is told how many sessions are done, and how many there are to do."""
    if not stored_sessions(archive.folders.vault):
        audit_once(archive)  # Now, or all that is about to be screened would be read again.
    reopen_stopped(archive)
    follow_longer_keep_days(archive)
    ingest = IngestLoop(archive)
    pending, unchecked = _changed_sources(archive, ingest.finder)

    def job(done: int, source: Source) -> Job:
        advance(done, len(pending))
        if checkpoint := (yield from ingest.take(source, thorough=True)):
            _mention(archive, source, checkpoint)

    if pending and not archive.is_complete:
        load_price_list()  # Otherwise live steps would wait behind the lock meanwhile.
    if pending or spool.deliveries(archive.folders.spool):
        ingest.run(job(done, source) for done, source in enumerate(pending))
    if unchecked:
        ingest.run(ingest.take(source, thorough=True) for source in unchecked)
    complete_index(archive, ingest)
    erase_what_is_due(archive)
    if words := audit_once(archive):
        notices.leave(archive.folders, words)
    if archive.index.texts.has_many_unlisted:
        with archive.writing():
            archive.index.texts.list_words()
    advance(len(pending), len(pending))
    changed = ingest.named | set(map(ref_of, pending))
    sessions = sum(bool(archive.index.session(ref.id)) for ref in changed)
    return Imported(sessions, ingest.finder.failures)


def complete_index(archive: Archive, ingest: IngestLoop) -> None:
    """Index whatever the vault holds and the index lacks."""
    positions, sizes = archive.index.log_positions(), stored_sessions(archive.folders.vault)
    if behind := [
        id for id, size in sizes.items() if size != positions.get(id, LogPosition()).read_to
    ]:
        ingest.run([ingest.reindex(id) for id in behind])
    if not archive.is_complete:
        archive.set_complete()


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


def take_in_recent(archive: Archive) -> None:
    """Takes in what live sessions have added, so that a command's answer is current."""
    finder = SourceFinder(archive)
    recent = archive.index.seen_since(time.time() - _RECENT_SECONDS)
    changed = finder.changed({*map(ref_of_session, recent), *finder.recent()})
    if changed or not archive.is_complete or spool.deliveries(archive.folders.spool):
        take_in(archive, changed)
    if words := audit_once(archive, only_if_quick=True):
        archive.tell(words)


def take_in(archive: Archive, changed: list[Source]) -> None:
    """A command that only reads must answer even if nothing can be written."""
    ingest = IngestLoop(archive)
    try:
        if not archive.is_complete:
            complete_index(archive, ingest)
        with suppress(TimeoutError):
            ingest.run(map(ingest.take, changed), _PATIENCE_SECONDS)
    except (OSError, sqlite3.Error) as error:
        if not cannot_write(error):
            raise
        archive.tell(f"Nothing new can be recorded, so this may be out of date. {explain(error)}")
        if not archive.is_complete:
            index_in_memory(archive, error)
