"""Finds the record with which a session went into a pattern's folder, and cuts its files there.

From then on the agent may repeat what it read in any of its files and hooks. So the file with that
record is cut at it, and all others at its time.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from recorder.agents import AGENTS
from recorder.agents.kit.places import FolderTracker, Place
from recorder.agents.kit.records import first_messages, times_in
from recorder.agents.kit.stores import FileKind
from recorder.ingest.exclude.matcher import Match, Matcher
from recorder.model.sessions import Stop
from recorder.system.decoding import Unreadable, is_json
from recorder.system.zstd import zstd
from recorder.vault.copies import Copy
from recorder.vault.file_copy import OpenFile
from recorder.vault.labels import HookLabel, Identity

_REMEMBERED = 50_000

Hooks = Iterable[tuple[HookLabel, bytes]]


@dataclass
class Scan:
    """A file's records, as far as they stay out of the folders."""

    start: int = 0
    at: float = 0
    """When the last record with a time began."""
    folders: list[str] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    """The latest that each record holds, or zero."""
    attachments: dict[str, int] = field(default_factory=dict)
    """How many records come before the first that names each."""
    entry: Stop | None = None
    is_readable: bool = True

    def kept(self, stop: Stop | None) -> int:
        """How many of the records came before the stop."""
        if not stop or (self.entry and self.entry.at <= stop.at):
            return len(self.ends)
        kept = 0
        for number, at in enumerate(self.times, 1):
            if at and at >= stop.at:
                break
            kept = number if at else kept
        return kept

    def end(self, stop: Stop | None) -> int:
        return self.ends[kept - 1] if (kept := self.kept(stop)) else self.start


def earliest(stops: Iterable[Stop | None]) -> Stop | None:
    """One with a time is preferred, since without one no other file can be cut."""
    return min(filter(None, stops), key=lambda stop: (not stop.at, stop.at), default=None)


class Scanner:
    """It serves one session."""

    def __init__(self, matcher: Matcher, session: Identity) -> None:
        self._matcher, self._session = matcher, session
        self._store = AGENTS[session.agent].store if session.agent in AGENTS else None
        self._harmless: set[Place] = set()
        self._telling: dict[str, Match] = {}
        """The attachments that show something of the folders."""
        id = re.escape(session.agent_session_id.encode())
        self._attachment = re.compile(id + rb"(?:[/\\]+[\w.-]+)*[/\\]+([\w-]+(?:\.[\w-]+)*)")

    def kind_of(self, name: str) -> FileKind:
        return self._store.kind_of(name) if self._store else FileKind(name)

    def hook_entry(self, hooks: Hooks) -> Stop | None:
        found = ((label.at, self._first(self._tracker().places_in(data))) for label, data in hooks)
        return earliest(
            Stop(at=at, pattern=match.pattern, folder=match.folder) for at, match in found if match
        )

    def row_entry(self, name: str, rows: Iterable[bytes]) -> Stop | None:
        """Rows come in the order of their changes, so only their own times place them."""
        tracker, entries = self._tracker(), []
        for row in rows:
            if found := self._first(tracker.places_in(row)):
                times, first = times_in(row), self._first_version(name, row)
                if first and not self._first(tracker.places_in(first)):
                    times = sorted(set(times))[1:]  # What tells was added later.
                entries.append(
                    Stop(at=min(times, default=0), pattern=found.pattern, folder=found.folder)
                )
        return earliest(entries)

    def row_as_of(self, stop: Stop, name: str, row: bytes) -> bytes | None:
        """None unless it is known what the row held before the stop."""
        row = self._first_version(name, row) or row
        return row if (times := times_in(row)) and max(times) < stop.at else None

    def _first_version(self, name: str, row: bytes) -> bytes | None:
        reader = self.kind_of(name).reader
        return reader.first_version(row) if reader else None

    def is_harmless(self, name: str, pieces: Iterable[bytes]) -> bool:
        """Checks a file without records, such as a long output. Ask before those that name it."""
        lines = self.kind_of(name).records(pieces)
        while text := b"".join(islice(lines, 10_000)).decode(errors="replace"):
            if found := self._first(self._tracker().places_in_text(text)):
                self._telling[name.rpartition("/")[2]] = found
                return False
        return True

    def scan(
        self, name: str, pieces: Iterable[bytes], scan: Scan, stop: Stop | None = None
    ) -> Scan:
        """It goes on from `scan`, where the pieces begin, and need not look past a known stop."""
        kind, tracker, end = self.kind_of(name), self._tracker(scan.folders), scan.start
        try:
            for record in kind.records(pieces):
                if not (record.endswith(b"\n") or is_json(record)):
                    break  # The part that tells may be yet to come.
                times = times_in(record)
                if times and not record.startswith(kind.restates):
                    scan.at = max(min(times), scan.at) if kind.grows else min(times)
                named = [one.decode() for one in self._attachment.findall(record)]
                found = self._first(tracker.places_in(record))
                if found := found or next(filter(None, map(self._telling.get, named)), None):
                    scan.entry = Stop(at=scan.at, pattern=found.pattern, folder=found.folder)
                    break
                for attachment in named:
                    scan.attachments.setdefault(attachment, len(scan.ends))
                scan.ends.append(end := end + len(record))
                scan.times.append(max(times, default=0))
                scan.folders = tracker.folders
                if stop and scan.at > stop.at > 0:
                    break
        except Unreadable:
            scan.is_readable = False
        return scan

    def cut(self, file: OpenFile, scan: Scan, stop: Stop | None) -> OpenFile:
        """The part of a scanned file that may be kept. It is empty if that cannot be told."""
        kind = self.kind_of(file.name)
        if kind.form == "lines":
            return file._replace(size=scan.end(stop))
        if not (stop and scan.is_readable):
            return file if scan.is_readable else file.holding(b"")
        if kind.form == "document":
            return file.holding(first_messages(b"".join(file.pieces()), scan.kept(stop)))
        kept = b"".join(islice(kind.records(file.pieces()), scan.kept(stop)))
        return file.holding(zstd.compress(kept) if kept else b"")

    def first_entry(self, hooks: Hooks, files: dict[str, list[Copy]]) -> Stop | None:
        """Finds the first entry in what a vault holds."""
        return earliest([self.hook_entry(hooks), *(s.entry for s, _ in self.scan_copies(files))])

    def scan_copies(self, files: dict[str, list[Copy]]) -> Iterator[tuple[Scan, Copy]]:
        """A file that only the vault has counts as rows."""
        copies = [copy for own in files.values() for copy in own]
        for copy in sorted(copies, key=lambda copy: bool(self.kind_of(copy.name).reader)):
            kind = self.kind_of(copy.name)
            if not copy.is_agents:
                yield Scan(entry=self.row_entry(copy.name, kind.records(copy.content()))), copy
            elif kind.reader:
                yield self.scan(copy.name, copy.content(), Scan()), copy
            elif kind.grows:
                self.is_harmless(copy.name, copy.content())

    def shows_something(self, attachment: str) -> bool:
        return attachment.rpartition("/")[2] in self._telling

    def _tracker(self, folders: list[str] | None = None) -> FolderTracker:
        session = self._session
        usual = re.match(r"(?i)(?:[a-z]:)?[/\\](?:home|users)[/\\][^/\\]+", session.folder)
        own = session.home or os.path.expanduser("~")
        home = usual[0] if usual and not session.folder.startswith(own) else own
        return FolderTracker(session.folder, session.root, home, folders or [])

    def _first(self, places: Iterable[Place]) -> Match | None:
        if len(self._harmless) > _REMEMBERED:
            self._harmless.clear()
        for place in places:
            if place not in self._harmless:
                if found := self._matcher.may_cover_place(place, self._session):
                    return found
                self._harmless.add(place)
        return None
