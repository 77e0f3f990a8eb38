"""Notes which sessions ran during a pause, and keeps that work out of their later copies."""

import posixpath
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import chain, pairwise
from pathlib import Path

from recorder.agents import AGENTS
from recorder.agents.kit.files import MAX_DOCUMENT_BYTES
from recorder.agents.kit.records import only_messages, times_in
from recorder.agents.kit.stores import FileKind, Source, fingerprint
from recorder.system.decoding import is_json
from recorder.system.zstd import zstd
from recorder.vault.copies import copies_in, kind_of, records_of
from recorder.vault.file_copy import OpenFile, opened
from recorder.vault.labels import ref_of
from recorder.vault.opt_outs import FileStates, OptOuts, Pause, Paused
from recorder.vault.recording import Recording

_NOTHING = FileStates("", {})
_FILE_CLOCK_LAG = 0.02

_ID = re.compile(rb'"id": ?"([^"]+)"')
_SUMS_UP = re.compile(rb'(?i)"\w*(?:prompt|title|name|summary)": ?"')
"""Agents write such lines again and again, long after the work that they tell of."""


def begin(opt_outs: OptOuts, sources: Iterable[Source]) -> None:
    states = {_name(source): _states(source) for source in sources}
    opt_outs.begin_pause(Pause(time.time(), states))


def end(opt_outs: OptOuts, sources: Iterable[Source]) -> int:
    """Returns how many sessions ran meanwhile."""
    pause, ran, now = opt_outs.pause(), set(), time.time()
    for source in sources:
        then = pause.sessions.get(_name(source), _NOTHING)
        has_changed = then.fingerprint != fingerprint(source).digest
        if has_changed and (paused := _work_between(pause.at, now, source, then)):
            opt_outs.add_pauses(ref_of(source).id, [paused])
            ran.add(ref_of(source))
    opt_outs.pause_file.unlink()
    return len(ran)


def _work_between(start: float, end: float, source: Source, then: FileStates) -> Paused | None:
    """The records' own times decide. Only for a session without any does its file's time."""
    rows = source.extract.lines(()) if source.extract else ()
    times = [at for _, row in rows for at in times_in(row)]
    untimed: set[str] = set()
    files, was_written = [], False
    for name in source.files:
        path, kind = source.home / name, AGENTS[source.agent].store.kind_of(name)
        with suppress(FileNotFoundError), opened(source.home, name) as file:
            _, before = then.files.get(path.name, (0, 0))
            is_new = file.size != before and file.modified >= start - _FILE_CLOCK_LAG
            was_written |= is_new
            if not kind.reader:
                if is_new:
                    files.append(path.name)
                continue
            place = 0 if before <= file.size and kind.form == "lines" else before
            as_written = kind if kind.grows else kind._replace(unpack=None)
            for line in as_written.readable_records(file.pieces()):
                place += len(line)
                times += (own := times_in(line))
                if is_new and not own and place > before and kind.form != "document":
                    untimed.add(digest_of(line))
    start = int(start * 1000) / 1000  # As records are rounded.
    if not (any(start <= at <= end for at in times) if times else was_written):
        return None
    return Paused(start=start, end=end, lines=tuple(sorted(untimed)), files=tuple(files))


def _name(source: Source) -> str:
    return f"{ref_of(source).id} {source.home.resolve()}"


def _states(source: Source) -> FileStates:
    files = {}
    for name in source.files:
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            files[posixpath.basename(name)] = status.st_ino, status.st_size
    return FileStates(fingerprint(source).digest, files)


class PauseFilter:
    """What the vault holds was recorded, so no pause takes that out of a later copy."""

    def __init__(self, vault: Path, id: str, pauses: list[Paused]) -> None:
        self._vault, self._id, self._pauses = vault, id, pauses
        self._held: set[str] | None = None

    def __bool__(self) -> bool:
        """False for a session that never ran during a pause."""
        return bool(self._pauses)

    def rows(self, rows: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        return (row for row in rows if self._is_clear(times_in(row[1])))

    def filter_file(self, file: OpenFile, kind: FileKind) -> OpenFile:
        """It is empty for a file whose parts cannot be told apart."""
        if kind.form == "document":
            whole = b"".join(file._replace(size=min(file.size, MAX_DOCUMENT_BYTES)).pieces())
            messages = only_messages(whole, lambda m: self._is_clear(times_in(m)) or self._holds(m))
            return file.holding(messages or b"")
        if not kind.reader:
            is_paused = any(posixpath.basename(file.name) in pause.files for pause in self._pauses)
            return file.holding(b"") if is_paused else file
        kept = b"".join(self._kept(kind.readable_records(file.pieces()), kind))
        if kept and kind.form == "compressed lines":
            kept = zstd.compress(kept)
        return file.holding(kept)

    def _is_clear(self, times: list[float]) -> bool:
        return bool(times) and not any(p.start <= at <= p.end for at in times for p in self._pauses)

    def _kept(self, lines: Iterable[bytes], kind: FileKind) -> Iterator[bytes]:
        first = min(pause.start for pause in self._pauses)
        untimed = _UntimedLines(self._pauses)
        ids: dict[bytes, bool] = {}
        """Whether all was kept that has been said of each message."""
        before = b""
        for line in lines:
            times, named = times_in(line), _ID.findall(line) if kind.restates else []
            restates = line.startswith(kind.restates)
            is_kept = self._is_clear(times) if times else untimed.is_clear(line)
            if restates and not (times and max(times) < first):
                is_kept &= all(map(ids.get, named)) if named else b'"content"' not in line
            is_kept = is_kept or self._holds(line, before)
            if not restates:
                ids |= {id: is_kept and ids.get(id, True) for id in named}
                untimed.go_past(line, times, is_kept=is_kept)
            # The time of a line that is still being written may be in the part to come.
            if is_kept and (line.endswith(b"\n") or is_json(line)):
                yield (before := line)

    def _holds(self, record: bytes, before: bytes = b"") -> bool:
        if self._held is None:
            copies = copies_in(Recording(self._vault, self._id)).values()
            grown = (c for own in copies for c in own if c is own[-1] or kind_of(c).grows)
            pairs = (pair for copy in grown for pair in pairwise(chain([b""], records_of(copy))))
            self._held = {_key_of(record, before) for before, record in pairs}
        return _key_of(record, before) in self._held


class _UntimedLines:
    """Tells the lines that were written during a pause from like ones that were written later."""

    def __init__(self, pauses: list[Paused]) -> None:
        self._noted = {line for pause in pauses for line in pause.lines}
        self._is_approximate = any(pause.is_approximate for pause in pauses)
        self._ahead = {pause: set(pause.lines) for pause in pauses}
        """It holds the lines yet to come of each pause that may not be over at this place."""

    def is_clear(self, line: bytes) -> bool:
        digest = digest_of(line)
        if digest not in self._noted and not self._is_approximate:
            return True
        is_paused = any(pause.is_approximate or digest in pause.lines for pause in self._ahead)
        return not (is_paused or _SUMS_UP.search(line))

    def go_past(self, line: bytes, times: list[float], *, is_kept: bool) -> None:
        """A pause is over at a later time or, without times, at a new line after all its own."""
        if times:
            self._ahead = {p: left for p, left in self._ahead.items() if min(times) <= p.end}
        elif (digest := digest_of(line)) not in self._noted:
            self._ahead = {p: left for p, left in self._ahead.items() if left or p.is_approximate}
        elif not is_kept:
            for left in self._ahead.values():
                left.discard(digest)


def _key_of(record: bytes, before: bytes) -> str:
    """One without a time is known by its place. A document's are read without line breaks."""
    return digest_of(((b"" if times_in(record) else before) + record).replace(b"\n", b""))


def digest_of(line: bytes) -> str:
    return blake2b(line.strip(), digest_size=8).hexdigest()
