"""Applies `capture.exclude` to what is about to be copied into the vault."""

import os
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.places import Place
from recorder.agents.kit.stores import Extract, Source
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.matcher import UNKNOWN_FOLDER, Matcher
from recorder.ingest.exclude.scanner import Hooks, Scan, Scanner, earliest
from recorder.model.sessions import Stop
from recorder.system.decoding import decode
from recorder.system.files import write_atomically
from recorder.vault.copies import Copy
from recorder.vault.file_copy import TAIL_BYTES, OpenFile, opened, tail_digest
from recorder.vault.labels import HookLabel, Identity
from recorder.vault.opt_outs import Exclusion, OptOuts
from recorder.vault.recording import Recording

Row = tuple[str, bytes]


def digest_of(*patterns: str) -> str:
    """Empty without any."""
    return blake2b(msgspec.json.encode(patterns), digest_size=8).hexdigest() if patterns else ""


class Exclusions:
    """It serves one piece of work, since its matcher remembers the disk."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._matcher: tuple[Sequence[str], Matcher] | None = None

    @property
    def matcher(self) -> Matcher:
        patterns = self._archive.config.capture.exclude
        if not self._matcher or self._matcher[0] != patterns:
            self._matcher = patterns, Matcher(patterns)
        return self._matcher[1]

    def refuses(self, id: str, identity: Identity) -> bool:
        """Whether all of a session stays out."""
        if (mark := self.mark_of(id, identity)) and not mark.stop:
            return True
        found = self.matcher.may_cover(identity)
        if found and found != UNKNOWN_FOLDER and not mark:
            self._archive.opt_outs.exclude(id, Exclusion(digest_of(found.pattern)))
        return bool(found)

    def mark_of(self, id: str, identity: Identity | None) -> Exclusion | None:
        """The one that was left for it, unless the config has been changed to let it in."""
        patterns = self._archive.config.capture.exclude
        if not (mark := self._archive.opt_outs.exclusion(id) if patterns else None):
            return None
        if mark.pattern in map(digest_of, patterns):
            return mark
        place = Place(mark.stop.folder) if mark.stop else None
        return (
            mark if place and identity and self.matcher.may_cover_place(place, identity) else None
        )

    def covers_file(self, identity: Identity, path: str) -> bool:
        """`path` is from the root of the session's project."""
        matcher, place = self.matcher, Place(f"{identity.project.root}/{path}")
        return bool(matcher.patterns and matcher.may_cover_place(place, identity))

    def filter_for(self, recording: Recording) -> "ExclusionFilter | None":
        """None if nothing is excluded."""
        if not (self.matcher.patterns and (identity := recording.identity)):
            return None
        mark = self.mark_of(recording.id, identity)
        stop = mark.stop if mark else None
        return ExclusionFilter(self._archive.opt_outs, self.matcher, recording, identity, stop)


class _ScannedStart(msgspec.Struct, array_like=True):
    """The start of a file, in which no record goes into an excluded folder."""

    inode: str
    size: int
    tail: str
    at: float
    folders: list[str]


class _ScanCheckpoint(msgspec.Struct):
    patterns: str
    files: dict[str, _ScannedStart] = {}


class ExclusionFilter:
    """Lets through what one session did before it went into an excluded folder.

    First it looks at all that there is, since one file can tell where another must be cut.
    """

    def __init__(
        self,
        opt_outs: OptOuts,
        matcher: Matcher,
        recording: Recording,
        identity: Identity,
        stop: Stop | None,
    ) -> None:
        self._opt_outs, self._recording = opt_outs, recording
        self._scanner = Scanner(matcher, identity)
        self._patterns = digest_of(*(pattern.text for pattern in matcher.patterns))
        self._scans: dict[str, Scan] = {}
        self._seen: dict[str, _ScannedStart] = {}
        """How each file stood when it was looked at. No more of it than that is let through."""
        self._named: list[Scan] = []
        self.stop = stop

    def look_at_hooks(self, hooks: Hooks) -> None:
        self._stop_at(self._scanner.hook_entry(hooks))

    def look_at_rows(self, name: str, rows: Iterable[Row]) -> None:
        self._stop_at(self._scanner.row_entry(name, (row for _, row in rows)))

    def look_at_copies(self, files: dict[str, list[Copy]]) -> None:
        self._named = [scan for scan, _ in self._scanner.scan_copies(files)]
        self._stop_at(earliest(scan.entry for scan in self._named))

    def look_at_source(self, source: Source, *, thorough: bool) -> None:
        """Rows that the vault lacks are left to `rows`."""
        checkpoint = None if thorough else self._checkpoint()
        sizes = {}  # All as of one moment, or a file could repeat what another has yet to show.
        for name in source.files:
            with suppress(FileNotFoundError):
                sizes[name] = os.stat(source.home / name).st_size
        for name in sorted(sizes, key=lambda name: bool(self._scanner.kind_of(name).reader)):
            with suppress(FileNotFoundError), opened(source.home, name) as file:
                grows = self._scanner.kind_of(name).grows
                file = file._replace(size=min(file.size, sizes[name])) if grows else file
                self._look_at(file, checkpoint.files.get(name) if checkpoint else None)
        self._named = list(self._scans.values())
        if source.extract and not checkpoint:
            self.look_at_rows(source.extract.file, source.extract.lines(()))

    def hooks(self, hooks: Hooks) -> list[tuple[HookLabel, bytes]]:
        return [hook for hook in hooks if not self.stop or hook[0].at < self.stop.at]

    def rows(self, extract: Extract, known: Container[str]) -> list[Row]:
        """Gives the rows that the vault lacks."""
        self.look_at_rows(extract.file, rows := list(extract.lines(known)))
        kept = (self.part_of_row(extract.file, row) for row in rows)
        return [row for row in kept if row and row[0] not in known]

    def part_of_row(self, name: str, row: Row) -> Row | None:
        if not self.stop:
            return row
        kept = self._scanner.row_as_of(self.stop, name, row[1])
        return row if kept == row[1] else (tail_digest(kept), kept) if kept else None

    def part_of_file(self, file: OpenFile) -> OpenFile:
        """Gives the part of a source's file that may be kept.

        It is empty if the file has been rewritten since.
        """
        kind, seen = self._scanner.kind_of(file.name), self._seen.get(file.name)
        if not (seen and self._starts_as(file, seen)):
            return file.holding(b"")
        file = file._replace(size=seen.size)
        if not kind.reader:
            return file if self._keeps_attachment(file.name) else file.holding(b"")
        return self._scanner.cut(file, self._scans[file.name], self.stop)

    def part_of_copy(self, file: OpenFile) -> OpenFile:
        """Gives the part that may be kept of a copy, which may be pieced together."""
        if not self._scanner.kind_of(file.name).reader:
            return file if self._keeps_attachment(file.name) else file.holding(b"")
        scan = self._scanner.scan(file.name, file.pieces(), Scan(), self.stop)
        self._stop_at(scan.entry)
        return self._scanner.cut(file, scan, self.stop)

    def save_checkpoint(self) -> None:
        """Call it once the source is copied."""
        if self.stop or not self._recording.size:
            return
        files = {name: seen for name, seen in self._seen.items() if seen.size}
        checkpoint = msgspec.json.encode(_ScanCheckpoint(self._patterns, files))
        write_atomically(self._recording.scan_checkpoint_file, checkpoint, durable=False)

    def _checkpoint(self) -> _ScanCheckpoint | None:
        with suppress(FileNotFoundError, ValueError):
            found = decode(
                self._recording.scan_checkpoint_file.read_bytes(), _ScanCheckpoint, strict=True
            )
            return found if found.patterns == self._patterns else None
        return None

    def _look_at(self, file: OpenFile, known: _ScannedStart | None) -> None:
        kind, scan = self._scanner.kind_of(file.name), Scan()
        if known and kind.form == "lines" and self._starts_as(file, known):
            scan = Scan(start=known.size, at=known.at, folders=known.folders)
        if kind.reader:
            pieces = file.pieces(scan.start)
            self._scans[file.name] = self._scanner.scan(file.name, pieces, scan, self.stop)
            self._stop_at(scan.entry)
            file = file._replace(size=scan.end(None)) if kind.form == "lines" else file
        is_new_attachment = kind.grows and not kind.reader and scan.start < file.size
        if is_new_attachment and not self._scanner.is_harmless(file.name, file.pieces()):
            return
        tail = self._tail(file, file.size)
        self._seen[file.name] = _ScannedStart(
            inode=file.inode, size=file.size, tail=tail, at=scan.at, folders=scan.folders
        )

    def _starts_as(self, file: OpenFile, seen: _ScannedStart) -> bool:
        is_same = file.inode == seen.inode and file.size >= seen.size
        return is_same and self._tail(file, seen.size) == seen.tail

    def _tail(self, file: OpenFile, end: int) -> str:
        """A document can change anywhere, so all of it counts."""
        start = max(end - TAIL_BYTES, 0) if self._scanner.kind_of(file.name).grows else 0
        return tail_digest(b"".join(file._replace(size=end).pieces(start)))

    def _keeps_attachment(self, name: str) -> bool:
        """It has no time, so after a stop it must be one that an earlier record names."""
        if self._scanner.shows_something(name):
            return False
        name = name.rpartition("/")[2]
        return not self.stop or any(
            scan.attachments.get(name, len(scan.ends)) < scan.kept(self.stop)
            for scan in self._named
        )

    def _stop_at(self, entry: Stop | None) -> None:
        if (stop := earliest([self.stop, entry])) and stop != self.stop:
            self._opt_outs.exclude(self._recording.id, Exclusion(digest_of(stop.pattern), stop))
        self.stop = stop
        if stop and (identity := self._recording.identity):
            self._recording.identify(replace(identity, stop=stop))
