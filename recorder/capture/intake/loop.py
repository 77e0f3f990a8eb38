"""The one loop that takes work in: hooks first, then the sessions that they name, then the rest.

The order is always: fsync the vault, commit the index, remove the session's last spool file.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from recorder.agents.kit.stores import Source
from recorder.capture.archive import Archive
from recorder.capture.hook import spool
from recorder.capture.indexing.replay import Progress
from recorder.capture.indexing.update import update_index
from recorder.capture.intake.copying import Copier
from recorder.capture.intake.projects import located
from recorder.capture.intake.sources import UNASSIGNED, Finder, SessionRef, fingerprint, ref_of
from recorder.errors import Problem
from recorder.processes import cores
from recorder.store.labels import Identity
from recorder.store.vault import Recording

if TYPE_CHECKING:
    from recorder.capture.indexing.helpers import Helpers

_TURN_SECONDS = 1.0
"""The lock is not fair, so after holding it this long the loop stands back for a moment."""

MANY = 16

UNCHECKED = "?"
"""Ends the fingerprint of files that were taken to have only grown."""

Job = Iterator[None]
"""Long work, which pauses after each batch so that live steps can go first."""


class Intake:
    """Only `run` takes the writer's lock. All else needs it held."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.finder = Finder(archive)
        self.copier = Copier(archive, self.finder)
        self.named: set[SessionRef] = set()
        """By hooks. Agents write their files after the hook, so these are looked at again."""
        self.deliveries = 0
        self._helpers: Helpers | None = None
        self.refused: set[SessionRef] = set()

    def run(self, jobs: Iterable[Job] = (), patience: float = -1) -> None:
        """Raises TimeoutError if it waits for the lock for more than `patience` seconds."""
        pending = deque(jobs)
        while True:
            with self._archive.writing(patience):
                until = time.monotonic() + _TURN_SECONDS
                self._take_live()
                while pending and time.monotonic() < until:
                    for _ in pending.popleft():
                        self._take_live()
                    self._take_live()
            if not pending:
                return
            time.sleep(0.02)

    def run_many(self, jobs: list[Job]) -> None:
        """As `run`, with other cores to index the new sessions, if these are enough to repay it."""
        if len(jobs) < MANY or cores() < 2:
            self.run(jobs)
            return
        from recorder.capture.indexing.helpers import Helpers  # Deferred: it is seldom needed.

        with closing(Helpers(self._archive)) as self._helpers:
            self.run([*jobs, self._collect(self._helpers, leave=0)])
        self._helpers = None

    def _take_live(self) -> None:
        helpers, self._helpers = self._helpers, None  # Live steps must not wait in their line.
        self.take_hooks()
        for source in self.finder.changed(self.named - self.refused):
            _finish(self.take(source))
        self._helpers = helpers

    def take_hooks(self) -> None:
        """A whole backlog goes into the vault first, so that each session is indexed once."""
        last: dict[SessionRef, spool.Delivery] = {}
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

    def take(
        self,
        source: Source,
        then: Callable[[Progress], None] | None = None,
        *,
        thorough: bool = False,
    ) -> Job:
        """Copies and indexes one session's files. A sweep follows up what was not `thorough`."""
        finder, ref = self.finder, ref_of(source)
        if not finder.is_wanted(ref):
            return
        with finder.carrying_on(f"Session {ref.session_id}"):
            digest, failures = fingerprint(source).digest, finder.failures
            if not (recording := self.copier.open_recording(ref, "", source)):
                self.refused.add(ref)
                return
            digest += "" if thorough or not recording.files else UNCHECKED
            for _ in self.copier.copy_source(source, recording, thorough=thorough):
                yield
                recording.refresh()
            is_whole = failures == finder.failures

            def indexed(progress: Progress) -> None:
                if is_whole:
                    self._note_taken(source, digest)
                if then:
                    then(progress)

            if recording.size:
                yield from self._index_then(recording, indexed)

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

    def reindex(self, id: str, *, gives_way: bool = True) -> Job:
        """Indexes what the vault has of a session, also of files that are long gone."""
        with self.finder.carrying_on(f"Session {id}"):
            recording = self._archive.recording(id)
            if recording.size and not self._archive.opt_outs.is_forgotten(id):
                if gives_way:
                    yield from self._index_then(recording, lambda progress: None)
                else:
                    yield from self._index(recording, lambda: False)

    def _index_then(self, recording: Recording, then: Callable[[Progress], None]) -> Job:
        if self._helpers and self._helpers.takes(recording, then):
            yield from self._collect(self._helpers, leave=self._helpers.room)
        else:
            then((yield from self._index(recording, self._is_awaited)))

    def _collect(self, helpers: "Helpers", leave: int) -> Job:
        for found in helpers.answers(leave):
            if found:
                id, then, answer = found
                with self.finder.carrying_on(f"Session {id}"):
                    if progress := (yield from helpers.adopt(id, answer, self._is_awaited)):
                        then(progress)
                    elif (recording := self._archive.recording(id)).size:
                        then((yield from self._index(recording, self._is_awaited)))
            yield

    def _is_awaited(self) -> bool:
        return bool(spool.deliveries(self._archive.folders.spool))

    def _index(
        self, recording: Recording, is_awaited: Callable[[], bool]
    ) -> Generator[None, None, Progress]:
        index, prices = self._archive.index, self._archive.config.prices
        while not (progress := update_index(index, prices, recording, is_awaited)):
            yield
            recording.refresh()
        return progress

    def _note_taken(self, source: Source, digest: str) -> None:
        """One digest is kept for each home folder that can hold the session."""
        index, id = self._archive.index, ref_of(source).id
        known = [one for one in index.fingerprint(id).split() if one != digest + UNCHECKED]
        keep = len(self._archive.homes(source.agent)) if known else 1
        with index.writing():
            index.set_fingerprint(id, " ".join([digest, *known][:keep]))
            if source.extract:  # Not in the vault, where they could outlast damage to their rows.
                index.of(id).add_stamps(source.extract.covers)


def _finish(job: Job) -> None:
    deque(job, maxlen=0)
