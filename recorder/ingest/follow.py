"""Keeps the vault and the index current for as long as a window, `watch` or `tail` runs."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from watchdog.events import (
    FileCreatedEvent,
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
from recorder.ingest.hook.receipts import receipts
from recorder.ingest.loop import IngestLoop
from recorder.ingest.snapshots import Snapshots
from recorder.ingest.sources import SourceFinder
from recorder.system.folders import Folders
from recorder.vault.labels import SessionRef, ref_of
from recorder.vault.migrations import is_ours

POLL_SECONDS = 1.0
"""macOS reports nothing for appends to a file that is held open, so live files are polled too."""

_BUSY_POLL_SECONDS = 0.02
"""It applies for a moment after any activity, since another process may take that in."""

_LIVE_SECONDS = 15 * 60
_SEARCH_SECONDS = 15.0
"""How often we search for files that no event has told of."""

_GRACE_SECONDS = 2.0
"""The process that keeps snapshots waits this long for a session, and for its last records."""

_CHEAP_SECONDS = 0.02
_REST_PER_SECOND_SPENT = 9
"""An agent that writes without a stop has at most a tenth of a core spent on dearer searches."""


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
        self._observer = Observer()
        self._observer.start()
        self._watch(archive.folders.spool, below=False)
        self._unwatched = dict(self._folders)
        self._watch_agents()

    def close(self) -> None:
        self._observer.stop()

    def ticks(self, guard: Callable[[Callable[[], None]], None]) -> Iterator[None]:
        """Goes on for ever, and pauses whenever the index may have news. `guard` runs the work."""
        busy_until = 0.0
        while True:
            for work in self.take_hooks, self._snapshots.take_due, self.take_files:
                guard(work)
                yield
            if self._wake.wait(
                _BUSY_POLL_SECONDS if time.monotonic() < busy_until else POLL_SECONDS
            ):
                busy_until = time.monotonic() + 0.5
            self._wake.clear()

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._touched.add(str(event.dest_path or event.src_path))
        self._wake.set()

    def follow(self, ref: SessionRef, *, now: bool = False) -> None:
        followed = self._followed.setdefault(ref, _Followed())
        followed.until = time.monotonic() + _LIVE_SECONDS
        if now:
            followed.poll_at = followed.search_at = 0

    def take_hooks(self) -> None:
        if spool.deliveries(self._archive.folders.spool):
            ingest = IngestLoop(self._archive)
            # Whoever holds the lock takes the spool in too.
            with suppress(TimeoutError), self._archive.writing(patience=0):
                ingest.take_hooks()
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
            file = Path(self._touched.pop())
            for (name, home), folder in self._folders.items():
                if file.is_relative_to(real := self._real.get(folder, folder)):
                    for id in PROGRAMS[name].store.sessions_of(
                        home, folder / file.relative_to(real)
                    ):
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
            if folder not in self._missing and self._watch(folder, below=folder != home):
                del self._unwatched[name, home]

    def _watch(self, folder: Path, *, below: bool) -> bool:
        # Without the filter, our own reads would wake us.
        writes: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent]
        real = self._real[folder] = folder.resolve()  # A link gives no events, and no error.
        try:
            self._observer.schedule(self, str(real), recursive=below, event_filter=writes)
        except OSError:  # The system has run out of watches.
            return False
        return True


def keep_snapshots(folders: Folders) -> None:
    """Follows the sessions that are open in a work tree, for as long as there is one."""
    tell = partial(log, folders)
    with closing(Archive(folders, tell)) as archive:
        snapshots = Snapshots(archive, tell)

        def guard(work: Callable[[], None]) -> None:
            archive.retry_after_rebuild(lambda _: work())

        # The hook that started this process is being taken in meanwhile.
        began = time.monotonic()
        while not snapshots.is_any_active():
            patience = _SEARCH_SECONDS if spool.deliveries(folders.spool) else _GRACE_SECONDS
            if time.monotonic() - began > patience or not archive.config.capture.snapshots:
                return
            time.sleep(_BUSY_POLL_SECONDS)
        with suppress(TimeoutError), snapshots.lock.acquire(timeout=_GRACE_SECONDS):
            guard(snapshots.take_due)
            with closing(Follower(archive, threading.Event(), snapshots)) as follower:
                check_at = active_at = time.monotonic()
                for _ in follower.ticks(guard):
                    if (now := time.monotonic()) < check_at:
                        continue
                    check_at = now + POLL_SECONDS
                    if not (is_ours(folders) and receipts(folders)):  # Or it was uninstalled.
                        return
                    archive.reopen_if_replaced()
                    if snapshots.is_any_active():
                        active_at = now
                    elif now - active_at > _GRACE_SECONDS:
                        return
