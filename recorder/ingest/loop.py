"""The one loop that takes work in: hooks first, then the sessions that they name, then the rest.

The order is always: fsync the vault, commit the index, remove the session's last spool file.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from recorder.agents.kit.stores import Source, fingerprint
from recorder.index.replay import ReaderCheckpoint
from recorder.index.rows import IndexedSession
from recorder.index.update import update_index
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.copying import Copier
from recorder.ingest.sources import SourceFinder
from recorder.system.errors import Problem
from recorder.vault.labels import UNASSIGNED, Identity, SessionRef, located, ref_of
from recorder.vault.recording import Recording

_TURN_SECONDS = 1.0
"""The lock is not fair, so after holding it this long the loop stands back for a moment."""

UNCHECKED = "?"
"""Ends the fingerprint of files that were taken to have only grown."""

Job = Iterator[None]
"""Long work, which pauses after each batch so that live steps can go first."""


class Copied(NamedTuple):
    source: Source
    digest: str
    """Its fingerprint before the copy. It is empty if a file could not be copied."""


class IngestLoop:
    """Only `run` takes the writer's lock. All else needs it held."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.finder = SourceFinder(archive)
        self.copier = Copier(archive, self.finder)
        self.named: set[SessionRef] = set()
        """Hooks have named these.

        Agents write their files after the hook, so these are looked at again.
        """
        self.deliveries = 0
        self.refused: set[SessionRef] = set()

    def run(self, jobs: Iterable[Job] = (), patience: float = -1) -> None:
        """Raises TimeoutError if it waits for the lock for more than `patience` seconds."""
        pending = iter(jobs)
        job = next(pending, None)
        while True:
            with self._archive.writing(patience):
                until = time.monotonic() + _TURN_SECONDS
                self._take_live()
                while job and time.monotonic() < until:
                    for _ in job:
                        self._take_live()
                    self._take_live()
                    job = next(pending, None)
            if not job:
                return
            time.sleep(0.02)

    def _take_live(self) -> None:
        self.take_hooks()
        for source in self.finder.changed(self.named - self.refused):
            _finish(self.take(source))

    def take_hooks(self) -> None:
        """A whole backlog goes into the vault first, so that each session is indexed once."""
        last: dict[SessionRef, spool.SpoolFile] = {}
        for batch in spool.batches(self._archive.folders.spool):
            for ref, deliveries in self.copier.copy_hooks(batch):
                *done, last[ref] = [last[ref], *deliveries] if ref in last else deliveries
                for delivery in done:
                    delivery.path.unlink(missing_ok=True)
        for ref, delivery in last.items():
            _finish(self.reindex(ref.id, gives_way=False))
            delivery.path.unlink(missing_ok=True)
        self.deliveries += len(last)
        self.named |= last.keys() - {UNASSIGNED}

    def take(self, source: Source, *, thorough: bool = False) -> Job:
        """Copies and indexes one session's files. A sweep follows up what was not `thorough`."""
        if found := (yield from self.copy(source, thorough=thorough)):
            with self.finder.isolate_errors(f"Session {source.session_id}"):
                yield from self._index(found[1], self.is_awaited)
                self.note_taken(found[0])

    def copy(
        self, source: Source, *, thorough: bool
    ) -> Generator[None, None, tuple[Copied, Recording] | None]:
        """Returns None if there is nothing to index."""
        finder, ref = self.finder, ref_of(source)
        if not finder.is_wanted(ref):
            return None
        with finder.isolate_errors(f"Session {ref.session_id}"):
            digest, failures = fingerprint(source).digest, finder.failures
            if not (recording := self.copier.open_recording(ref, "", source)):
                self.refused.add(ref)
                return None
            if recording.files and not thorough:
                digest += UNCHECKED
            for _ in self.copier.copy_source(source, recording, thorough=thorough):
                yield
                recording.refresh()
            if recording.size:
                return Copied(source, digest if failures == finder.failures else ""), recording
        return None

    def take_lines(self, ref: SessionRef, folder: str, files: dict[str, list[bytes]]) -> None:
        """Keeps what a harness sent."""
        if self._archive.opt_outs.is_paused:
            raise Problem(
                "Recording is paused, so nothing was recorded. `stepreel resume` ends the pause."
            )
        if self._archive.opt_outs.is_forgotten(ref.id):
            raise Problem("That session was forgotten, so nothing was recorded. Use another name.")
        recording, exclusions = self.copier.open_recording(ref, folder), self.copier.exclusions
        if not recording or exclusions.matcher.may_cover(located(Identity(*ref), folder)):
            raise Problem(
                "This folder is under capture.exclude in the config, so nothing was recorded."
            )
        for file, lines in files.items():
            _finish(recording.add_lines(file, (("", line) for line in lines), received=time.time()))

    def reindex(
        self, id: str, *, gives_way: bool = True, between: Callable[[], None] = lambda: None
    ) -> Generator[None, None, ReaderCheckpoint | None]:
        """Indexes what the vault has of a session, also of files that are long gone.

        `between` is called between the batches of a long one.
        """
        with self.finder.isolate_errors(f"Session {id}"):
            recording = self._archive.recording(id)
            if recording.size and not self._archive.opt_outs.is_forgotten(id):
                return (
                    yield from self._index(
                        recording, lambda: gives_way and self.is_awaited(), between
                    )
                )
        return None

    def is_awaited(self) -> bool:
        """Whether a hook waits, for which long work should pause."""
        return bool(spool.deliveries(self._archive.folders.spool))

    def _index(
        self,
        recording: Recording,
        is_awaited: Callable[[], bool],
        between: Callable[[], None] = lambda: None,
    ) -> Generator[None, None, ReaderCheckpoint]:
        index, prices = self._archive.index, self._archive.config.prices
        while not (checkpoint := update_index(index, prices, recording, is_awaited)):
            yield
            between()
            recording.refresh()
        return checkpoint

    def note_taken(self, copied: Copied) -> None:
        """Once it is indexed. One digest is kept for each home folder that can hold the session."""
        source, digest = copied
        if not digest:
            return
        index, id = self._archive.index, ref_of(source).id
        known = [one for one in index.fingerprint(id).split() if one != digest + UNCHECKED]
        keep = len(self._archive.homes(source.agent)) if known else 1
        with index.writing():
            index.set_fingerprint(id, " ".join([digest, *known][:keep]))
            if source.files:
                index.set_transcript(id, source.home / source.files[0])
            if source.extract:  # Not in the vault, where they could outlast damage to their rows.
                IndexedSession(index, id).add_stamps(source.extract.covers)


def _finish(job: Job) -> None:
    deque(job, maxlen=0)
