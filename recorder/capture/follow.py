"""Keeps the vault and the index current for as long as a window or `watch` runs."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from watchdog.events import (
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from recorder.agents import AGENTS
from recorder.agents.base import Source
from recorder.capture import spool
from recorder.capture.archive import Archive
from recorder.capture.intake import Intake
from recorder.capture.lookout import Lookout
from recorder.capture.sources import Address, address_of_source, signature
from recorder.capture.watchlist import Mark, Watchlist, mark_of

POLL_SECONDS = 1.0
"""macOS reports nothing for appends to a file that is held open, so live files are polled too."""

_SCAN_SECONDS = 15.0
"""How often a folder that cannot be watched is searched instead."""


class Follower(FileSystemEventHandler):
    def __init__(self, archive: Archive, wake: threading.Event) -> None:
        self._archive = archive
        self._wake = wake
        self._touched: set[str] = set()
        self._marks: dict[Path, Mark] = {}
        self._live = Watchlist()
        self._scanned_at = time.time()
        self._unwatched = [(a, home) for a in AGENTS.values() for home in archive.homes(a.name)]
        self._homes = list(self._unwatched)
        self._observer = Observer()
        self._observer.start()
        self._watch(archive.folders.spool)
        self._watch_agents()

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._touched.add(str(event.dest_path or event.src_path))
        self._wake.set()

    def keep_an_eye_on(self, address: Address) -> None:
        self._live.keep(address)

    def take_hooks(self) -> None:
        if spool.deliveries(self._archive.folders.spool):
            # Whoever holds the lock drains the spool too.
            with suppress(TimeoutError), self._archive.writing(patience=0):
                for address in Intake(self._archive).drain():
                    self._live.stir(address)

    def take_files(self) -> None:
        self._notice_changes()
        lookout = Lookout(self._archive)
        for sources in self._live.due(lookout.wanted_sources):
            for source in filter(lookout.has_changed, sources):
                self._take(source)

    def _take(self, source: Source) -> None:
        address = address_of_source(source)
        self._live.stir(address)  # The lock may be held, or the disk full.
        with suppress(TimeoutError), self._archive.writing(patience=0.05):
            if not Intake(self._archive).take(source, between=self.take_hooks):
                self._live.drop(address)

    def _notice_changes(self) -> None:
        while self._touched:
            file = Path(self._touched.pop())
            owners = [
                (a, home) for a, home in self._homes if file.is_relative_to(home / a.sessions_in)
            ]
            # Reading a database touches its side files, and that must not lead to another read.
            if owners and (mark := mark_of(file)) != self._marks.get(file):
                self._marks[file] = mark
                for agent, home in owners:
                    for session_id in agent.sessions_of(home, file):
                        self._live.stir(Address(agent.name, session_id))
        appeared = any((home / agent.sessions_in).is_dir() for agent, home in self._missing)
        if self._unwatched and (appeared or abs(time.time() - self._scanned_at) > _SCAN_SECONDS):
            since, self._scanned_at = self._scanned_at - POLL_SECONDS, time.time()
            unwatched = self._unwatched
            self._watch_agents()
            for agent, home in unwatched:
                for source in agent.sources(home):
                    if signature(source)[0] >= since:
                        self._live.stir(address_of_source(source))

    def _watch_agents(self) -> None:
        self._missing = [(a, h) for a, h in self._unwatched if not (h / a.sessions_in).is_dir()]
        self._unwatched = [
            (agent, home)
            for agent, home in self._unwatched
            if (agent, home) in self._missing
            or not self._watch(home / agent.sessions_in, agent.watch_below)
        ]

    def _watch(self, folder: Path, below: bool = False) -> bool:
        # Without the filter, our own reads would wake us.
        writes: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent]
        try:
            self._observer.schedule(self, str(folder), recursive=below, event_filter=writes)
        except OSError:  # The system has run out of watches.
            return False
        return True
