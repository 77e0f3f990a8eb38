"""The vault: one folder per session, holding byte-exact copies of all that was recorded.

`log` is the truth and only grows. `cursors.json` is a checkpoint of what the log adds up to, so
that an append need not read it. Whatever it lacks is replayed from the log, and whatever the log
lacks was lost.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.system.decoding import decode
from recorder.system.files import private_folder, write_atomically
from recorder.system.zstd import patched
from recorder.vault import log
from recorder.vault.labels import AnyLabel, Chunk, Content, HookLabel, Identity, Snapshot

BATCH_BYTES = 1 << 20
MAX_LINE_BYTES = 64 << 20

_KEPT_BYTES = 4 << 20
_REMEMBERED_HOOKS = 256
_LABELS: Any = AnyLabel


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
    hooks: int = 0
    """It also counts the records of snapshots."""
    contents: dict[str, int] = {}
    """By id, where in the log each text of the project's files is."""
    content_bytes: int = 0
    snapshot_at: float = 0
    lost: int = 0
    """Records that are gone, other than those of a known file."""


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
        self.scan_checkpoint_file = vault / id / "screened.json"
        """How far the agent's files are known to stay out of excluded folders. It saves time."""
        self.snapshot_progress_file = vault / id / "snapshots.state"
        self._known = _Checkpoint()
        self._just_written: dict[tuple[object, ...], log.Record] = {}
        """They are indexed next, and need no decompressing."""
        self._last_patched = -1, b""
        self._unwritten: list[tuple[AnyLabel, bytes]] = []
        self.unwritten_bytes = 0
        self._is_saved = True
        with suppress(FileNotFoundError, ValueError):
            self._known = decode(self._cursors.read_bytes(), _Checkpoint, strict=True)
        self._has_checkpoint = self._known.end > 0
        if self._known.end > self.size:
            self.read_through()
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

    @property
    def was_never_written(self) -> bool:
        """A full disk can leave an empty log, while what it was to hold is still at its source."""
        return not (self.size or self.lost_records or self._cursors.exists())

    @property
    def lost_records(self) -> int:
        return self._known.lost

    @property
    def content_bytes(self) -> int:
        return self._known.content_bytes

    @property
    def snapshot_at(self) -> float:
        """When the last snapshot was taken, or zero."""
        return self._known.snapshot_at

    @property
    def content_ids(self) -> list[str]:
        return list(self._known.contents)

    def has_content(self, id: str) -> bool:
        return id in self._known.contents

    def content_of(self, id: str) -> bytes | None:
        """Returns None if that text was never kept, or is damaged."""
        if id in self._known.contents:
            for label, record in islice(self.records(self._known.contents[id]), 1):
                if isinstance(label, Content) and label.id == id:
                    return record.data
        return None

    def cursor(self, file: str) -> Cursor | None:
        return self._known.files.get(file)

    def is_whole(self, file: str) -> bool:
        return file not in self._known.files or self._known.files[file].whole

    def records(self, start: int = 0) -> Iterator[tuple[AnyLabel, log.Record]]:
        for stored in log.read(self._log, start):
            yield decode(stored.label, _LABELS), self._just_written.get(stored[:3], stored)

    def hooks(self) -> Iterator[tuple[HookLabel, bytes]]:
        return ((label, r.data) for label, r in self.records() if isinstance(label, HookLabel))

    def data_of(self, label: AnyLabel, record: log.Record) -> bytes:
        """Empty for a patch whose base is damaged."""
        if not (isinstance(label, Chunk) and label.base):
            return record.data
        if self._last_patched[0] != record.start:
            start, size = label.base
            base = b"".join(self.pieces(label.file, start, size))
            self._last_patched = record.start, patched(base, record.data)
        return self._last_patched[1]

    def pieces(self, file: str, start: int, size: int) -> Iterator[bytes]:
        return (data for _, data in self.chunks(file, start, size))

    def chunks(self, file: str, start: int, size: int) -> Iterator[tuple[Chunk, bytes]]:
        """What is left of the first `size` bytes of the generation that starts here in the log."""
        generation = None
        for label, record in self.records(start):
            if isinstance(label, Chunk) and label.file == file:
                generation = generation or label.generation
                if label.generation != generation or (label.base and label.base[0] >= start):
                    return
                yield label, self.data_of(label, record)
                if label.end >= size:
                    return

    def content(self, file: str, until: Chunk | None = None) -> Iterator[bytes]:
        """The newest generation of a file, or the one that a chunk belongs to, up to its end."""
        cursor = self._known.files[file]
        last, start = until or cursor.last, cursor.first_record
        if last.generation != cursor.last.generation:
            start = next(
                record.start
                for label, record in self.records()
                if isinstance(label, Chunk)
                and (label.file, label.generation) == (file, last.generation)
            )
        return self.pieces(file, start, last.end)

    def stamps(self, file: str) -> set[str]:
        """Gives the stamps of a file's newest generation. The index has them sooner."""
        if not (cursor := self._known.files.get(file)):
            return set()
        labels = (label for label, _ in self.records(cursor.first_record))
        chunks = (label for label in labels if isinstance(label, Chunk) and label.file == file)
        return {stamp for chunk in chunks for stamp in chunk.stamps}

    def read_through(self) -> None:
        """Checks every record. What was there once and is not now stays on record as missing."""
        believed, self._known = self._known, _Checkpoint()
        for label, record in self.records():
            self._note(label, record)
            if isinstance(label, Chunk) and label.base and not self.data_of(label, record):
                self._known.files[label.file].whole = False
        known, self._is_saved = self._known, False
        known.lost = believed.lost + max(believed.hooks - known.hooks, 0)
        if not self._has_checkpoint and known.end < self.size:
            known.lost = 1  # Nothing tells what its end held.
        if believed.identity and not known.identity:
            self.identify(believed.identity)
        for name, cursor in believed.files.items():
            found, last = known.files.get(name), cursor.last
            if found and _reach(found.last) >= _reach(last):
                continue
            mark = hole_before(last.end, last)
            if all(label != mark for label, _ in self._unwritten):
                self._unwritten.append((mark, b""))
            is_begun = found and found.last.generation == last.generation
            start = found.first_record if found and is_begun else self.size
            known.files[name] = Cursor(mark, start, whole=False)

    def set_lost_records(self, number: int) -> None:
        self._known.lost, self._is_saved = number, False

    def note_same(self, file: str, inode: str, modified: float) -> None:
        """The file holds what was copied, though it was moved or touched."""
        cursor = self._known.files[file]
        if (cursor.last.inode, cursor.last.modified) != (inode, modified):
            cursor.last = replace(cursor.last, inode=inode, modified=modified)
            self._is_saved = False

    def identify(self, identity: Identity) -> None:
        """It is written with whatever is added next."""
        if identity != self._known.identity:
            self._known.identity = identity
            self._unwritten.append((identity, b""))

    def add(self, label: Chunk | HookLabel | Content | Snapshot, data: bytes) -> None:
        """It waits for `flush`, so that many small files cost one fsync."""
        self._unwritten.append((label, data))
        self.unwritten_bytes += len(data)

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
        branch: tuple[float, str] | None = None,
    ) -> Iterator[None]:
        """Add stamped lines to a file that only the vault has, pausing after each full batch."""
        for batch in _batches(lines):
            cursor = self._known.files.get(file)
            generation, offset = _reach(cursor.last) if cursor else (1, 0)
            if anew:
                generation, offset, anew = generation + 1, 0, False
            data = b"".join(line + b"\n" for _, line in batch)
            stamps = tuple(stamp for stamp, _ in batch if stamp)
            chunk = Chunk(
                file=file,
                generation=generation,
                offset=offset,
                size=len(data),
                inode="",
                tail="",
                stamps=stamps,
                received=received,
                branch=branch,
            )
            self.add(chunk, data)
            self.flush()
            if len(data) >= BATCH_BYTES:
                yield

    def flush(self) -> None:
        """Returns once all that was added is on the disk."""
        records = self._unwritten
        if not self.size and all(type(one) is Identity and not one.stop for one, _ in records):
            return
        if records:
            private_folder(self._log.parent)
            encoded = [(msgspec.json.encode(label), data) for label, data in records]
            written = log.append(self._log, encoded)
            if sum(len(record.plain) for record in self._just_written.values()) > _KEPT_BYTES:
                self._just_written.clear()
            self._just_written |= {r[:3]: r for r in written if len(r.plain) <= _KEPT_BYTES}
            for (label, _), record in zip(records, written, strict=True):
                self._note(label, record)
            self._unwritten, self.unwritten_bytes = [], 0
        if records or not self._is_saved:
            write_atomically(self._cursors, msgspec.json.encode(self._known), durable=False)
            self._is_saved = self._has_checkpoint = True

    def _note(self, label: AnyLabel, record: log.Record) -> None:
        known = self._known
        known.end = record.end
        if isinstance(label, Identity):
            known.identity = label
        elif isinstance(label, HookLabel):
            known.hooks += 1
            known.deliveries = [*known.deliveries[1 - _REMEMBERED_HOOKS :], label.delivery]
            known.first_hooks[label.event] = min(known.first_hooks.get(label.event, inf), label.at)
        elif isinstance(label, Content):
            known.hooks += 1
            known.contents[label.id] = record.start
            known.content_bytes += label.size
        elif isinstance(label, Snapshot):
            known.hooks += 1
            known.snapshot_at = max(known.snapshot_at, label.at)
        elif (cursor := known.files.get(label.file)) and cursor.last.generation == label.generation:
            cursor.whole &= label.offset == cursor.last.end
            cursor.last = label
        else:
            known.files[label.file] = Cursor(label, record.start, whole=label.offset == 0)


def hole_before(end: int, last: Chunk) -> Chunk:
    """An empty chunk past the end of the others, so that any reader sees what is missing."""
    return replace(last, offset=end, size=0, more=True, stamps=(), received=0, base=None)


def _reach(chunk: Chunk) -> tuple[int, int]:
    return chunk.generation, chunk.end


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
