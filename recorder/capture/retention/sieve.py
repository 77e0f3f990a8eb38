"""Takes out of a session's files and rows what happened during a pause, wherever it now lies."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import chain, pairwise
from typing import BinaryIO

from recorder.agents.kit.files import MAX_DOCUMENT_BYTES
from recorder.agents.kit.stores import FileKind
from recorder.agents.kit.times import only_messages, times_in
from recorder.capture.archive import Archive
from recorder.capture.fullest import kind_of, records_of
from recorder.decoding import is_json
from recorder.store.copies import copies_in
from recorder.store.file_copy import OpenFile
from recorder.store.opt_outs import Gap, Paused
from recorder.zstd import zstd

_ID = re.compile(rb'"id": ?"([^"]+)"')
_SUMS_UP = re.compile(rb'(?i)"\w*(?:prompt|title|name|summary)": ?"')
"""Agents write such lines again and again, long after the work that they tell of."""


class Sieve:
    """What the vault holds was recorded, so no pause takes that out of a later copy."""

    def __init__(self, archive: Archive, id: str) -> None:
        self._archive, self._id = archive, id
        self._pauses = archive.opt_outs.pauses(id)
        self._gaps = archive.opt_outs.gaps(id)
        self._held: set[str] | None = None

    def __bool__(self) -> bool:
        """False for a session that never ran during a pause."""
        return bool(self._pauses or self._gaps)

    def rows(self, rows: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        pauses = self._widened()
        return (row for row in rows if _is_clear(times_in(row[1]), pauses))

    def sift(self, file: OpenFile, kind: FileKind) -> OpenFile:
        """It is empty for a file whose parts cannot be told apart."""
        name, pauses = posixpath.basename(file.name), self._widened()
        own = [gap for gap in (self._gaps[0] if self._gaps else ()) if gap.file == name]
        if kind.form == "document":
            whole = b"".join(file._replace(size=min(file.size, MAX_DOCUMENT_BYTES)).pieces())
            kept = only_messages(whole, lambda m: _is_clear(times_in(m), pauses) or self._holds(m))
            return file.holding(kept or b"")
        if not kind.reader:
            is_paused = own or any(name in pause.files for pause in self._pauses)
            return file.holding(b"") if is_paused else file
        lines = kind.readable_records(file.pieces())
        if kind.form == "compressed lines":
            kept = b"".join(self._kept(lines, kind, pauses))
            return file.holding(zstd.compress(kept) if kept else b"")
        if not kind.restates and all(_is_in_place(gap, file.content) for gap in own):
            lines, pauses = _blanked(lines, own), self._pauses
        return file.holding(b"".join(self._kept(lines, kind, pauses)))

    def _widened(self) -> list[Paused]:
        """Format 1 did not keep when a pause began, so it counts from the start."""
        return [*self._pauses, Paused(0, self._gaps[1])] if self._gaps else self._pauses

    def _kept(
        self, lines: Iterable[bytes], kind: FileKind, pauses: list[Paused]
    ) -> Iterator[bytes]:
        first = min((pause.start for pause in pauses), default=float("inf"))
        untimed, is_past = _UntimedLines(pauses), first > 0
        ids: dict[bytes, bool] = {}
        """Whether all was kept that has been said of each message."""
        before = b""
        for line in lines:
            times, named = times_in(line), _ID.findall(line) if kind.restates else []
            restates = line.startswith(kind.restates)
            is_kept = _is_clear(times, pauses) if times else is_past and untimed.is_clear(line)
            if restates and not (times and max(times) < first):
                is_kept &= all(map(ids.get, named)) if named else b'"content"' not in line
            is_kept = is_kept or self._holds(line, before)
            if not restates:
                is_past |= is_kept and bool(times)
                ids |= {id: is_kept and ids.get(id, True) for id in named}
                untimed.go_past(line, times, is_kept=is_kept)
            # The time of a line that is still being written may be in the part to come.
            if is_kept and (line.endswith(b"\n") or is_json(line)):
                yield (before := line)

    def _holds(self, record: bytes, before: bytes = b"") -> bool:
        if self._held is None:
            copies = copies_in(self._archive.recording(self._id)).values()
            grown = (c for own in copies for c in own if c is own[-1] or kind_of(c).grows)
            pairs = (pair for copy in grown for pair in pairwise(chain([b""], records_of(copy))))
            self._held = {_key_of(record, before) for before, record in pairs}
        return _key_of(record, before) in self._held


class _UntimedLines:
    """Tells the lines that were written during a pause from like ones that were written later."""

    def __init__(self, pauses: list[Paused]) -> None:
        self._noted = {line for pause in pauses for line in pause.lines}
        self._ahead = {pause: set(pause.lines) for pause in pauses}
        """For each pause that may not be over at this place in the file: its lines yet to come."""

    def is_clear(self, line: bytes) -> bool:
        if (digest := digest_of(line)) not in self._noted:
            return True
        return not (any(digest in pause.lines for pause in self._ahead) or _SUMS_UP.search(line))

    def go_past(self, line: bytes, times: list[float], *, is_kept: bool) -> None:
        """A pause is over at a later time or, without times, at a new line after all its own."""
        if times:
            self._ahead = {p: left for p, left in self._ahead.items() if min(times) <= p.end}
        elif (digest := digest_of(line)) not in self._noted:
            self._ahead = {pause: left for pause, left in self._ahead.items() if left}
        elif not is_kept:
            for left in self._ahead.values():
                left.discard(digest)


def _key_of(record: bytes, before: bytes) -> str:
    """One without a time is known by its place. A document's are read without line breaks."""
    return digest_of(((b"" if times_in(record) else before) + record).replace(b"\n", b""))


def digest_of(line: bytes) -> str:
    return blake2b(line.strip(), digest_size=8).hexdigest()


def _is_clear(times: list[float], pauses: list[Paused]) -> bool:
    return bool(times) and not any(p.start <= at <= p.end for at in times for p in pauses)


def _is_in_place(gap: Gap, content: BinaryIO) -> bool:
    """Whether lines still end where it starts and ends."""
    for place in filter(None, (gap.start, gap.end)):
        content.seek(place - 1)
        if content.read(1) != b"\n":
            return False
    return True


def _blanked(lines: Iterable[bytes], gaps: list[Gap]) -> Iterator[bytes]:
    """Each gap becomes one empty line of its length, as in the copies that format 1 made."""
    place = 0
    for line in lines:
        start, place = place, place + len(line)
        if not (gap := next((gap for gap in gaps if gap.start <= start < gap.end), None)):
            yield line
        elif place == gap.end:
            yield b"\n".rjust(gap.end - gap.start)
