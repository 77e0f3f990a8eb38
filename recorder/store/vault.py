"""The vault: one folder per session, holding byte-exact copies of all that was recorded.

`log` is the truth and only grows. `cursors.json` is a checkpoint of what the log adds up
to, so that an append need not read it; whatever it lacks is replayed from the log.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from recorder.decoding import decode
from recorder.files import private_folder, write_atomically
from recorder.model import Project
from recorder.paths import with_worktree
from recorder.store import log

BATCH_BYTES = 1 << 20
MAX_LINE_BYTES = 64 << 20

_TAIL_BYTES = 4096
_KEPT_BYTES = 4 << 20
_REMEMBERED_HOOKS = 256

Spans = Sequence[tuple[int, int]]


class Label(msgspec.Struct, frozen=True, tag=True, tag_field="record"):
    """Says what a record's data is. These fields are part of the stored format."""


class Identity(Label, tag="session", frozen=True):
    agent: str
    agent_session_id: str
    folder: str = ""
    root: str = ""
    name: str = ""
    is_home: bool = False
    inherited_until: float | None = None
    """When the history ends that it copied from another session, once that was looked into."""

    @property
    def project(self) -> Project:
        return with_worktree(Project(self.root, self.name, self.folder, self.is_home))


class Chunk(Label, tag="chunk", frozen=True, omit_defaults=True):
    """The next bytes of one of the agent's files."""

    file: str
    generation: int
    offset: int
    size: int
    inode: str
    tail: str
    """A digest of the file's last 4 KiB up to this chunk's end."""
    more: bool = False
    """The file went on past this chunk when it was copied."""
    stamps: tuple[str, ...] = ()
    """For lines that were extracted from a database: which versions of which rows they are."""
    received: float = 0
    """For lines that a harness sent: when."""
    modified: float = 0
    """The file's time when it was copied."""


class HookLabel(Label, tag="hook", frozen=True):
    delivery: str
    event: str
    at: float
    pid: int | None


class Cursor(msgspec.Struct):
    last: Chunk
    first_record: int
    """Where in the log this generation starts."""
    whole: bool = True


class _Checkpoint(msgspec.Struct):
    end: int = 0
    identity: Identity | None = None
    files: dict[str, Cursor] = {}
    deliveries: list[str] = []
    first_hooks: dict[str, float] = {}


AnyLabel = Identity | Chunk | HookLabel

_LABELS: Any = AnyLabel


def stored_sessions(vault: Path) -> dict[str, int]:
    """The size of each session's log."""
    sizes = {}
    for name in os.listdir(vault):
        with suppress(FileNotFoundError, NotADirectoryError):
            sizes[name] = os.stat(f"{vault}/{name}/log").st_size
    return sizes


class Recording:
    """One session in the vault. Only the holder of the writer's lock may add to it."""

    def __init__(self, vault: Path, id: str) -> None:
        self.id = id
        self._log = vault / id / "log"
        self._cursors = vault / id / "cursors.json"
        self._known = _Checkpoint()
        self._just_written: dict[tuple[object, ...], log.Record] = {}
        """They are indexed next, and need no decompressing."""
        with suppress(FileNotFoundError, ValueError):
            saved = decode(self._cursors.read_bytes(), _Checkpoint, strict=True)
            if saved.end <= self.size:
                self._known = saved
        self._unwritten: list[tuple[AnyLabel, bytes]] = []
        self._unwritten_bytes = 0
        self.refresh()

    def refresh(self) -> None:
        """Take note of what was added to the log by other means."""
        for label, record in self.records(self._known.end):
            self._note(label, record)

    @property
    def identity(self) -> Identity | None:
        return self._known.identity

    @property
    def size(self) -> int:
        return self._log.stat().st_size if self._log.exists() else 0

    @property
    def known_to(self) -> int:
        """The end of the last sound record that this object has taken note of."""
        return self._known.end

    @property
    def files(self) -> list[str]:
        return sorted(self._known.files)

    @property
    def first_hooks(self) -> dict[str, float]:
        """When each event first fired."""
        return dict(self._known.first_hooks)

    def records(self, start: int = 0) -> Iterator[tuple[AnyLabel, log.Record]]:
        for stored in log.read(self._log, start):
            yield decode(stored.label, _LABELS), self._just_written.get(stored[:3], stored)

    def content(self, file: str, until: Chunk | None = None) -> Iterator[bytes]:
        """The newest generation of a file, or the one that a chunk belongs to, up to its end."""
        cursor = self._known.files[file]
        last = until or cursor.last
        newest = last.generation == cursor.last.generation
        for label, record in self.records(cursor.first_record if newest else 0):
            if (
                isinstance(label, Chunk)
                and label.file == file
                and label.generation == last.generation
            ):
                yield record.data
                if label == last:
                    return

    def stamps(self, file: str) -> set[str]:
        """Those of a file's newest generation. The index has them sooner."""
        if not (cursor := self._known.files.get(file)):
            return set()
        labels = (label for label, _ in self.records(cursor.first_record))
        chunks = (label for label in labels if isinstance(label, Chunk) and label.file == file)
        return {stamp for chunk in chunks for stamp in chunk.stamps}

    def is_whole(self, file: str) -> bool:
        return file not in self._known.files or self._known.files[file].whole

    def damage(self) -> tuple[list[str], int]:
        """Reads the whole log. Gives the files with a part missing, and the bytes passed over."""
        believed, self._known, sound = self._known, _Checkpoint(), 0
        for label, record in self.records():
            self._note(label, record)
            sound += record.end - record.start
        found = self._known.files
        broken = [
            name
            for name in {*believed.files, *found}
            if name not in found
            or not found[name].whole
            or (name in believed.files and _end(found[name]) < _end(believed.files[name]))
        ]
        return sorted(broken), self.size - sound

    def save_checkpoint(self) -> None:
        write_atomically(self._cursors, msgspec.json.encode(self._known), durable=False)

    def identify(self, identity: Identity) -> None:
        """It is written with whatever is added next."""
        if identity != self._known.identity:
            self._known.identity = identity
            self._unwritten.append((identity, b""))

    def add_hooks(self, hooks: list[tuple[HookLabel, bytes]]) -> None:
        """A payload is delivered again when a crash kept its spool file from being removed."""
        seen = set(self._known.deliveries)
        self._unwritten += [hook for hook in hooks if hook[0].delivery not in seen]
        self.flush()

    def add_lines(
        self,
        file: str,
        lines: Iterable[tuple[str, bytes]],
        received: float = 0,
        *,
        anew: bool = False,
    ) -> Iterator[None]:
        """Add stamped lines to a file that only the vault has, pausing after each full batch."""
        for batch in _batches(lines):
            cursor = self._known.files.get(file)
            generation, offset = _end(cursor) if cursor else (1, 0)
            if anew:
                generation, offset, anew = generation + 1, 0, False
            data = b"".join(line + b"\n" for _, line in batch)
            stamps = tuple(stamp for stamp, _ in batch if stamp)
            place = file, generation, offset, len(data)
            chunk = Chunk(*place, "", "", stamps=stamps, received=received)
            self._unwritten.append((chunk, data))
            self.flush()
            if len(data) >= BATCH_BYTES:
                yield

    def copy(self, file: str, path: Path, blanks: Spans = ()) -> Iterator[None]:
        """Copy what is new in one of the agent's files, pausing after each batch.

        The last piece waits for `flush`, so that many small files cost one fsync.
        In place of the bytes in `blanks`, the copy has an empty line of the same length.
        """
        with path.open("rb") as source:
            status = os.fstat(source.fileno())
            while chunk := self._next_chunk(file, source, status, blanks):
                self._unwritten.append(chunk)
                self._unwritten_bytes += chunk[0].size
                if chunk[0].more or self._unwritten_bytes >= BATCH_BYTES:
                    self.flush()
                    yield
                if not chunk[0].more:
                    break

    def _next_chunk(
        self, file: str, source: BinaryIO, status: os.stat_result, blanks: Spans
    ) -> tuple[Chunk, bytes] | None:
        inode, until = str(status.st_ino), status.st_size
        generation, offset, tail = 1, 0, b""
        if cursor := self._known.files.get(file):
            last = cursor.last
            generation, offset = last.generation, last.offset + last.size
            start = source.seek(max(offset - _TAIL_BYTES, 0))
            tail = _blanked(source.read(offset - start), start, blanks)
            if not cursor.whole or last.inode != inode or last.tail != _digest(tail):
                generation, offset, tail = generation + 1, 0, b""
        source.seek(offset)
        data = source.read(BATCH_BYTES) if offset < until else b""
        if data and not data.endswith(b"\n"):
            data += source.readline(MAX_LINE_BYTES)
        if not data:
            return None
        data = _blanked(data, offset, blanks)
        tail = (tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        more = offset + len(data) < until
        return Chunk(
            file,
            generation,
            offset,
            len(data),
            inode,
            _digest(tail),
            more,
            modified=status.st_mtime,
        ), data

    def flush(self) -> None:
        """Returns once all that was added is on the disk."""
        records = self._unwritten
        if not records or (not self.size and all(type(label) is Identity for label, _ in records)):
            return
        private_folder(self._log.parent)
        encoded = [(msgspec.json.encode(label), data) for label, data in records]
        written = log.append(self._log, encoded)
        if sum(len(record.plain) for record in self._just_written.values()) > _KEPT_BYTES:
            self._just_written.clear()
        self._just_written |= {record[:3]: record for record in written}
        for (label, _), record in zip(records, written, strict=True):
            self._note(label, record)
        self._unwritten, self._unwritten_bytes = [], 0
        self.save_checkpoint()

    def _note(self, label: AnyLabel, record: log.Record) -> None:
        known = self._known
        known.end = record.end
        if isinstance(label, Identity):
            known.identity = label
        elif isinstance(label, HookLabel):
            known.deliveries = [*known.deliveries[1 - _REMEMBERED_HOOKS :], label.delivery]
            known.first_hooks[label.event] = min(known.first_hooks.get(label.event, inf), label.at)
        elif (cursor := known.files.get(label.file)) and cursor.last.generation == label.generation:
            cursor.whole &= label.offset == cursor.last.offset + cursor.last.size
            cursor.last = label
        else:
            known.files[label.file] = Cursor(label, record.start, whole=label.offset == 0)


def _end(cursor: Cursor) -> tuple[int, int]:
    return cursor.last.generation, cursor.last.offset + cursor.last.size


def _batches(lines: Iterable[tuple[str, bytes]]) -> Iterator[list[tuple[str, bytes]]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line[1])
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _blanked(data: bytes, offset: int, blanks: Spans) -> bytes:
    for start, end in blanks:
        first, last = max(start - offset, 0), min(end - offset, len(data))
        if first < last:
            closing = b"\n" if last == end - offset else b""
            data = data[:first] + closing.rjust(last - first) + data[last:]
    return data


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
