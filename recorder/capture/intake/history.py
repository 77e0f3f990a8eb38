"""Imports every agent's past sessions, newest first, without holding live ones up."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from recorder.agents.kit.stores import Source
from recorder.capture import notices
from recorder.capture.archive import Archive
from recorder.capture.hook import spool
from recorder.capture.indexing.replay import Progress
from recorder.capture.indexing.update import index_whole
from recorder.capture.intake.loop import MANY, UNCHECKED, Intake, Job
from recorder.capture.intake.sources import Finder, fingerprint, ref_of
from recorder.capture.retention.audit import audit_once, reopen_stopped
from recorder.capture.retention.erasing import follow_longer_keep_days, oldest_to_keep, tidy
from recorder.processes import reuse_buffers
from recorder.store.vault import stored_sessions
from recorder.text import count
from recorder.timeline.prices import load_price_list


class Imported(NamedTuple):
    sessions: int
    failures: int


def import_history(archive: Archive, advance: Callable[[int, int], None]) -> Imported:
    """`advance` is told how many sessions are done, and how many there are to do."""
    if not stored_sessions(archive.folders.vault):
        audit_once(archive)  # Now, or all that is about to be screened would be read again.
    reopen_stopped(archive)
    follow_longer_keep_days(archive)
    intake = Intake(archive)
    pending, unchecked = _changed_sources(archive, intake.finder)

    def job(done: int, source: Source) -> Job:
        advance(done, len(pending))
        yield from intake.take(source, partial(_mention, archive, source), thorough=True)

    if 0 < len(pending) < MANY and not archive.is_complete:
        load_price_list()  # Now, or live steps would wait behind the lock meanwhile.
    if pending or spool.deliveries(archive.folders.spool):  # The lock's library is slow to import.
        reuse_buffers()
        intake.run_many([job(*numbered) for numbered in enumerate(pending)])
    if unchecked:
        intake.run(intake.take(source, thorough=True) for source in unchecked)
    complete_index(archive, intake)
    tidy(archive)
    if words := audit_once(archive):
        notices.leave(archive.folders, words)
    if archive.index.texts.has_many_unlisted:
        with archive.writing():
            archive.index.texts.list_words()
    advance(len(pending), len(pending))
    changed = intake.named | set(map(ref_of, pending))
    sessions = sum(bool(archive.index.session(ref.id)) for ref in changed)
    return Imported(sessions, intake.finder.failures)


def complete_index(archive: Archive, intake: Intake) -> None:
    """Index whatever the vault holds and the index lacks."""
    progress, sizes = archive.index.progress(), stored_sessions(archive.folders.vault)
    if behind := [id for id, size in sizes.items() if size != progress.get(id, (0, ""))[0]]:
        intake.run_many([intake.reindex(id) for id in behind])
    if not archive.is_complete:
        archive.set_complete()


def index_in_memory(archive: Archive, hindrance: Exception) -> None:
    """For a disk that has no room for the index."""
    archive.move_index_to_memory(hindrance)
    for id in stored_sessions(archive.folders.vault).keys() - archive.opt_outs.forgotten():
        index_whole(archive.index, archive.config.prices, archive.recording(id))
    archive.set_complete()


def _changed_sources(archive: Archive, finder: Finder) -> tuple[list[Source], list[Source]]:
    """Newest first. And those that were taken in without a look at what had been copied before."""
    if archive.opt_outs.is_paused:
        return [], []
    progress, sizes = archive.index.progress(), stored_sessions(archive.folders.vault)
    forgotten, oldest = archive.opt_outs.forgotten(), oldest_to_keep(archive)
    changed, unchecked = [], []
    for source in finder.all_sources():
        (modified, digest), ref = fingerprint(source), ref_of(source)
        if (id := ref.id) in forgotten or modified < oldest:
            continue
        read_to, digests = progress.get(id, (0, ""))
        if digest not in digests or read_to != sizes.get(id, 0):
            changed.append((modified, ref, source))
        elif digest + UNCHECKED in digests:
            unchecked.append(source)
    changed.sort(key=lambda found: found[:2], reverse=True)
    return [source for *_, source in changed], unchecked


def _mention(archive: Archive, source: Source, progress: Progress) -> None:
    file = source.home / source.files[0] if source.files else f"Session {source.session_id}"
    if progress.unreadable:
        lines = count(progress.unreadable, "line")
        archive.tell(f"{file}: {lines} kept but not read ({'; '.join(sorted(progress.causes))}).")
    elif not archive.index.session(ref_of(source).id):
        unknown = progress.unknown
        new = f", and {count(unknown, 'record')} of unknown types" if unknown else ""
        archive.tell(f"{file}: kept, but it holds no steps{new}.")
