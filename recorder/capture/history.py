"""Imports every agent's past sessions, newest first, without holding live ones up."""

import time
from collections.abc import Callable
from typing import NamedTuple

from recorder.agents.base import Source
from recorder.capture import spool
from recorder.capture.archive import Archive
from recorder.capture.erasing import oldest_to_keep, tidy
from recorder.capture.intake import Between, Intake
from recorder.capture.sources import Address, address_of_source, signature
from recorder.store.vault import stored_sessions
from recorder.text import count
from recorder.timeline.prices import load_price_list

_TURN_SECONDS = 1.0
"""The lock is not fair, so after holding it this long the import stands back for a moment."""


class Imported(NamedTuple):
    sessions: int
    failures: int


def import_history(archive: Archive, advance: Callable[[int, int], None]) -> Imported:
    """`advance` is told how many sessions are done, and how many there are to do."""
    intake = Intake(archive)
    live: set[Address] = set()

    def let_live_through() -> None:
        live.update(intake.drain())
        intake.refresh(live)

    if spool.deliveries(archive.folders.spool):  # The lock's library is slow to import.
        with archive.writing():
            let_live_through()
    pending = _changed_sources(archive, intake)
    if pending and not archive.is_complete:
        load_price_list()  # Now, or live steps would wait behind the lock meanwhile.
    done = 0
    while done < len(pending):
        with archive.writing():
            until = time.monotonic() + _TURN_SECONDS
            while done < len(pending) and time.monotonic() < until:
                advance(done, len(pending))
                if progress := intake.take(pending[done], between=let_live_through):
                    _mention(archive, pending[done], progress.unreadable, progress.unknown)
                let_live_through()
                done += 1
        if done < len(pending):
            time.sleep(0.02)
    complete_index(archive, intake, let_live_through)
    tidy(archive)
    advance(len(pending), len(pending))
    changed = live | {address_of_source(source) for source in pending}
    return Imported(sum(bool(archive.index.session(a.id)) for a in changed), intake.failures)


def complete_index(archive: Archive, intake: Intake, between: Between | None = None) -> None:
    """Index whatever the vault holds and the index lacks, also of files that are long gone."""
    progress = archive.index.progress()
    for id, size in stored_sessions(archive.folders.vault).items():
        if size != progress.get(id, (0, ""))[0]:
            with archive.writing():
                intake.reindex(id, between)
                if between:
                    between()
    if not archive.is_complete:
        archive.mark_complete()


def _changed_sources(archive: Archive, intake: Intake) -> list[Source]:
    if archive.marks.is_paused:
        return []
    progress, sizes = archive.index.progress(), stored_sessions(archive.folders.vault)
    forgotten, oldest = archive.marks.forgotten(), oldest_to_keep(archive.config)
    changed = []
    for source in intake.all_sources():
        modified, mark = signature(source)
        id = address_of_source(source).id
        if id in forgotten or modified < oldest:
            continue
        read_to, marks = progress.get(id, (0, ""))
        if mark not in marks or read_to != sizes.get(id, 0):
            changed.append((modified, source))
    changed.sort(key=lambda pair: (pair[0], pair[1][:2]), reverse=True)
    return [source for _, source in changed]


def _mention(archive: Archive, source: Source, unreadable: int, unknown: int) -> None:
    file = source.home / source.files[0] if source.files else f"Session {source.session_id}"
    if unreadable:
        archive.tell(
            f"{file}: {count(unreadable, 'line')} kept but not read "
            "(not UTF-8 JSON of the expected shape, or over 64 MiB)."
        )
    elif not archive.index.session(address_of_source(source).id):
        new = f", and {count(unknown, 'record')} of unknown types" if unknown else ""
        archive.tell(f"{file}: kept, but it holds no steps{new}.")
