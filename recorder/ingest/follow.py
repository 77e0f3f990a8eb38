"""Keeps the vault and the index current for as long as a window, `watch` or `tail` runs."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from watchdog.events import (
    FileCreatedEvent,
    FileDeletedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from recorder.agents import PROGRAMS
from recorder.agents.kit.stores import Source, fingerprint
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.background import log
from recorder.ingest.loop import IngestLoop
from recorder.ingest.snapshots import Snapshots
from recorder.ingest.sources import SourceFinder
from recorder.timeline.prices import load_price_list
from recorder.vault.labels import SessionRef, ref_of

POLL_SECONDS = 1.0
"""macOS reports nothing for appends to a file that is held open, so live files are polled too."""

_RETRY_SECONDS = 0.01
_BUSY_POLL_SECONDS, _BUSY_SECONDS = 0.125, 0.5
"""After any activity, another process may soon add a snapshot to the index."""

_LIVE_SECONDS = 15 * 60
_SEARCH_SECONDS = 15.0
"""How often we search for files that no event has told of."""

_CHEAP_SECONDS = 0.02
_REST_PER_SECOND_SPENT = 9
"""An agent that writes without a stop has at most a tenth of a core spent on dearer searches."""

_WRITES: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent]
"""Without this filter, our own reads would wake us."""


@dataclass
class _Followed:
    until: float = 0
    poll_at: float = 0
    search_at: float = 0
    sources: list[Source] = field(default_factory=list)


class Follower(FileSystemEventHandler):
    def __init__(
        self, archive: Archive, wake: threading.Event, snapshots: Snapshots | None = None
    ) -> None:
        self._archive = archive
        self._wake = wake
        self._snapshots = snapshots or Snapshots(archive, partial(log, archive.folders))
        self._touched: set[str] = set()
        self._followed: dict[SessionRef, _Followed] = {}
        self._resting_until: dict[str, float] = {}
        self._scanned_at = time.time()
        self._folders = {
            (agent.name, home): home / agent.store.watched
            for agent in PROGRAMS.values()
            for home in archive.homes(agent.name)
        }
        self._real: dict[Path, Path] = {}
        self._spool = str(archive.folders.spool.resolve())
        self._is_unfinished = False
        self._observer = Observer()
        self._observer.start()
        # A payload leaves the spool once it is in the index, whichever process took it.
        self._watch(archive.folders.spool, [*_WRITES, FileDeletedEvent], below=False)
        self._unwatched = dict(self._folders)
        self._watch_agents()

    def close(self) -> None:
        self._observer.stop()

    def ticks(self, guard: Callable[[Callable[[], None]], None]) -> Iterator[None]:
        """Goes on for ever, and pauses whenever the index may have news. `guard` runs the work."""
        busy_until = 0.0
        while True:
            self._is_unfinished = False
            for work in self.take_hooks, self._snapshots.take_due, self.take_files:
                guard(work)
                yield
            pause = _BUSY_POLL_SECONDS if time.monotonic() < busy_until else POLL_SECONDS
            if self._wake.wait(_RETRY_SECONDS if self._is_unfinished else pause):
                busy_until = time.monotonic() + _BUSY_SECONDS
            self._wake.clear()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if os.path.dirname(path := str(event.dest_path or event.src_path)) != self._spool:
            self._touched.add(path)
        self._wake.set()

    def follow(self, ref: SessionRef, *, now: bool = False) -> None:
        if not self._followed:
            # Or the session's first reply would wait for it, and hold the writer's lock meanwhile.
            threading.Thread(target=load_price_list).start()
        followed = self._followed.setdefault(ref, _Followed())
        followed.until = time.monotonic() + _LIVE_SECONDS
        if now:
            followed.poll_at = followed.search_at = 0

    def take_hooks(self) -> None:
        if spool.deliveries(self._archive.folders.spool):
            ingest = IngestLoop(self._archive)
            try:
                with self._archive.writing(patience=0):
                    ingest.take_hooks()
            except TimeoutError:
                self._is_unfinished = True
            for ref in ingest.named:
                self.follow(ref, now=True)

    def take_files(self) -> None:
        self._follow_touched()
        ingest = IngestLoop(self._archive)
        if not (changed := list(filter(ingest.finder.is_new, self._due(ingest.finder)))):
            return
        for source in changed:
            self.follow(ref_of(source))
        try:
            ingest.run(map(ingest.take, changed), patience=0.05)
        except TimeoutError:
            ingest.named.update(map(ref_of, changed))
        self._is_unfinished = True  # What was taken in may call for a snapshot.
        for ref in ingest.named:
            self.follow(ref, now=True)
        for ref in ingest.refused:
            self._followed.pop(ref, None)

    def _due(self, finder: SourceFinder) -> Iterator[Source]:
        """The files that a session had are polled. A search for new ones can take long."""
        now, spent = time.monotonic(), defaultdict[str, float](float)
        self._followed = {ref: one for ref, one in self._followed.items() if now < one.until}
        for ref, one in self._followed.items():
            if now < max(one.poll_at, self._resting_until.get(ref.agent, 0)):
                continue
            one.poll_at = now + POLL_SECONDS / 2
            if not finder.is_wanted(ref):
                continue
            # Only its database can tell whether a session's rows have changed.
            if now >= one.search_at or any(s.extract and not s.files for s in one.sources):
                start = time.thread_time()
                one.sources, one.search_at = finder.sources(ref), now + _SEARCH_SECONDS
                spent[ref.agent] += time.thread_time() - start
            yield from one.sources
        for agent, cost in spent.items():
            if cost > _CHEAP_SECONDS:
                self._resting_until[agent] = time.monotonic() + cost * _REST_PER_SECOND_SPENT

    def _follow_touched(self) -> None:
        while self._touched:
            path = self._touched.pop()
            for (name, home), folder in self._folders.items():
                if path.startswith(real := os.path.join(self._real.get(folder, folder), "")):
                    file = folder / path.removeprefix(real)
                    for id in PROGRAMS[name].store.sessions_of(home, file):
                        self.follow(SessionRef(name, id), now=True)
        appeared = any(folder.is_dir() for folder in self._missing)
        if self._unwatched and (appeared or abs(time.time() - self._scanned_at) > _SEARCH_SECONDS):
            since, self._scanned_at = self._scanned_at - POLL_SECONDS, time.time()
            unwatched = list(self._unwatched)
            self._watch_agents()
            for name, home in unwatched:
                for source in PROGRAMS[name].sources(home):
                    if fingerprint(source).modified >= since:
                        self.follow(ref_of(source), now=True)

    def _watch_agents(self) -> None:
        self._missing = [folder for folder in self._unwatched.values() if not folder.is_dir()]
        for (name, home), folder in list(self._unwatched.items()):
            if folder not in self._missing and self._watch(folder, _WRITES, below=folder != home):
                del self._unwatched[name, home]

    def _watch(self, folder: Path, events: list[type[FileSystemEvent]], *, below: bool) -> bool:
        real = self._real[folder] = folder.resolve()  # A link gives no events, and no error.
        try:
            self._observer.schedule(self, str(real), recursive=below, event_filter=events)
        except OSError:  # The system has run out of watches.
            return False
        return True
