"""Indexes many sessions in order, and shares the work with a helper process if there is much."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress

from recorder.index.helper import Helper, IndexedApart
from recorder.index.replay import ReaderCheckpoint
from recorder.index.rows import IndexedSession
from recorder.index.version import index_version
from recorder.ingest.archive import Archive
from recorder.ingest.loop import IngestLoop, Job
from recorder.system.errors import Problem
from recorder.vault.labels import Chunk

HELPER_BYTES = 3 << 20
"""Logs of this size take about as long to index as the helper takes to start."""
_AHEAD = 6
"""The helper is given so many sessions at once, so that it need not wait while we are busy."""
_LOOK_SECONDS = 0.02
_HUGE_LINE_BYTES = 16 << 20
"""A session with such a line waits until the helper has ended, and its memory is free."""

OnDone = Callable[[str, ReaderCheckpoint | None], None]


class IndexQueue:
    """All but `close` need the writer's lock. Whatever the helper fails at is done here."""

    def __init__(self, archive: Archive, ingest: IngestLoop, on_done: OnDone) -> None:
        self._archive, self._ingest, self._on_done = archive, ingest, on_done
        self._waiting: deque[str] = deque()
        self._ours: deque[str] = deque()
        self._huge: deque[str] = deque()
        self._sent: dict[Future[IndexedApart | None], tuple[str, int]] = {}
        """Each with the size that its log had then."""
        self._helper: Helper | None = None
        self._may_help = (os.cpu_count() or 1) > 1
        self._bytes = 0

    def add(self, id: str, log_size: int) -> None:
        if self._archive.index.has_read(id):
            self._ours.append(id)
        else:
            self._waiting.append(id)
            self._bytes += log_size

    def jobs(self) -> Iterator[Job]:
        while self._ours or self._waiting or self._sent:
            yield self._next()
        self.close()
        yield from map(self._index_here, self._huge)

    def exchange(self) -> None:
        """Takes over what the helper has finished, and gives it more."""
        for future in [future for future in self._sent if future.done()]:
            id, size = self._sent.pop(future)
            if checkpoint := self._adopt(id, size, None if future.exception() else future.result()):
                self._on_done(id, checkpoint)
            else:
                self._ours.append(id)
            if self._ingest.is_awaited():
                break
        has_work = self._may_help and self._bytes >= HELPER_BYTES
        try:
            while has_work and self._waiting and len(self._sent) < _AHEAD:
                archive, id = self._archive, self._waiting[0]
                self._helper = self._helper or Helper()
                size = archive.recording(id).size
                self._sent[self._helper.index(archive.folders.vault, id, archive.config)] = id, size
                self._waiting.popleft()
        except (BrokenExecutor, NotImplementedError, OSError, ValueError):
            self._may_help = False  # It has died, or this system cannot start one.

    def close(self) -> None:
        if self._helper:
            self._helper.close()

    def _next(self) -> Job:
        self.exchange()
        if (
            not (self._ours or self._waiting)
            and self._sent
            and (last := [*self._sent][-1]).cancel()
        ):
            self._ours.append(self._sent.pop(last)[0])
        if queue := self._ours or self._waiting:
            id = queue.popleft()
            if self._helper and self._has_huge_line(id):
                self._huge.append(id)
            else:
                yield from self._index_here(id)
        else:
            wait(self._sent, _LOOK_SECONDS, FIRST_COMPLETED)

    def _index_here(self, id: str) -> Job:
        self._on_done(id, (yield from self._ingest.reindex(id, between=self._between)))
        self._between()

    def _has_huge_line(self, id: str) -> bool:
        with suppress(OSError, ValueError, Problem):  # Indexing it will say what is wrong.
            labels = (label for label, _ in self._archive.recording(id).records())
            return any(isinstance(one, Chunk) and one.size > _HUGE_LINE_BYTES for one in labels)
        return False

    def _between(self) -> None:
        self.exchange()
        self._archive.index.texts.add_words(is_awaited=self._ingest.is_awaited)

    def _adopt(self, id: str, size: int, made: IndexedApart | None) -> ReaderCheckpoint | None:
        """Returns None if anything that the rows were made from has changed meanwhile."""
        archive = self._archive
        if not made or made.version != index_version(archive.config):
            return None
        is_same = archive.recording(id).size == size and not archive.opt_outs.is_forgotten(id)
        if not is_same or archive.index.has_read(id):
            return None
        with archive.index.writing():
            return IndexedSession(archive.index, id).adopt(made.rows)
