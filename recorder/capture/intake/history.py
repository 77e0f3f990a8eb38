"""Imports every agent's past sessions, newest first, without holding live ones up."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from recorder.agents.kit.stores import Source
from recorder.capture.archive import Archive
from recorder.capture.hook import spool
from recorder.capture.indexing.replay import Progress
from recorder.capture.intake.loop import Intake, Job
from recorder.capture.intake.sources import Finder, fingerprint, ref_of
from recorder.capture.retention.erasing import oldest_to_keep, tidy
from recorder.store.vault import stored_sessions
from recorder.text import count
from recorder.timeline.prices import load_price_list


class Imported(NamedTuple):
    sessions: int
    failures: int


def import_history(archive: Archive, advance: Callable[[int, int], None]) -> Imported:
    """`advance` is told how many sessions are done, and how many there are to do."""
    intake = Intake(archive)
    pending = _changed_sources(archive, intake.finder)

    def job(done: int, source: Source) -> Job:
        advance(done, len(pending))
        yield from intake.take(source, then=partial(_mention, archive, source))

    if pending and not archive.is_complete:
        load_price_list()  # Now, or live steps would wait behind the lock meanwhile.
    if pending or spool.deliveries(archive.folders.spool):  # The lock's library is slow to import.
        intake.run(job(*numbered) for numbered in enumerate(pending))
    complete_index(archive, intake)
    tidy(archive)
    advance(len(pending), len(pending))
    changed = intake.named | set(map(ref_of, pending))
    sessions = sum(bool(archive.index.session(ref.id)) for ref in changed)
    return Imported(sessions, intake.finder.failures)


def complete_index(archive: Archive, intake: Intake) -> None:
    """Index whatever the vault holds and the index lacks."""
    progress, sizes = archive.index.progress(), stored_sessions(archive.folders.vault)
    if behind := [id for id, size in sizes.items() if size != progress.get(id, (0, ""))[0]]:
        intake.run(map(intake.reindex, behind))
    if not archive.is_complete:
        archive.set_complete()


def _changed_sources(archive: Archive, finder: Finder) -> list[Source]:
    if archive.opt_outs.is_paused:
        return []
    progress, sizes = archive.index.progress(), stored_sessions(archive.folders.vault)
    forgotten, oldest = archive.opt_outs.forgotten(), oldest_to_keep(archive.config)
    changed = []
    for source in finder.all_sources():
        (modified, digest), ref = fingerprint(source), ref_of(source)
        if (id := ref.id) in forgotten or modified < oldest:
            continue
        read_to, digests = progress.get(id, (0, ""))
        if digest not in digests or read_to != sizes.get(id, 0):
            changed.append((modified, ref, source))
    return [source for *_, source in sorted(changed, key=lambda found: found[:2], reverse=True)]


def _mention(archive: Archive, source: Source, progress: Progress) -> None:
    file = source.home / source.files[0] if source.files else f"Session {source.session_id}"
    if progress.unreadable:
        archive.tell(
            f"{file}: {count(progress.unreadable, 'line')} kept but not read "
            "(not UTF-8 JSON of the expected shape, or over 64 MiB)."
        )
    elif not archive.index.session(ref_of(source).id):
        unknown = progress.unknown
        new = f", and {count(unknown, 'record')} of unknown types" if unknown else ""
        archive.tell(f"{file}: kept, but it holds no steps{new}.")
