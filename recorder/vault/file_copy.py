"""Adds to a recording what is new in one file.

A file that grew adds its new bytes. One that changed begins a generation, stored as a patch.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace

from recorder.system.zstd import patch
from recorder.vault.labels import Chunk
from recorder.vault.recording import BATCH_BYTES, MAX_LINE_BYTES, Cursor, Recording

MAX_PATCHED_BYTES = 64 << 20
"""Both generations are held in memory, so a larger file that changed is stored whole."""

_MIN_PATCHED_BYTES = 64
TAIL_BYTES = 4096
_STRIDE = 16
"""Every 16th generation patches the 16th before it, and so on, so that chains stay short."""


class OpenFile(NamedTuple):
    name: str
    content: BinaryIO
    size: int
    """Nothing past this is copied."""
    inode: str
    modified: float

    def pieces(self, start: int = 0) -> Iterator[bytes]:
        for place in range(start, self.size, BATCH_BYTES):
            self.content.seek(place)
            yield self.content.read(min(BATCH_BYTES, self.size - place))

    def holding(self, data: bytes) -> "OpenFile":
        return self._replace(content=BytesIO(data), size=len(data))

    def chunk(self, generation: int, offset: int, data: bytes, before: bytes = b"") -> Chunk:
        return Chunk(
            file=self.name,
            generation=generation,
            offset=offset,
            size=len(data),
            inode=self.inode,
            tail=tail_digest((before + data[-TAIL_BYTES:])[-TAIL_BYTES:]),
            more=offset + len(data) < self.size,
            modified=self.modified,
        )


@contextmanager
def opened(home: Path, name: str) -> Iterator[OpenFile]:
    with (home / name).open("rb") as content:
        status = os.fstat(content.fileno())
        yield OpenFile(
            name=name,
            content=content,
            size=status.st_size,
            inode=str(status.st_ino),
            modified=status.st_mtime,
        )


def copy_file(recording: Recording, file: OpenFile, *, thorough: bool) -> Iterator[None]:
    """It pauses after each batch, and the last piece waits for the recording's `flush`.

    Unless it is `thorough`, a file that grew in place is judged by the last 4 KiB that were copied.
    """
    while found := _next_chunk(recording, file, thorough):
        recording.add(*found)
        more, found = found[0].more, None  # A long line must be freed before the next is read.
        if more or recording.unwritten_bytes >= BATCH_BYTES:
            recording.flush()
            yield
        if not more:
            break
        thorough = False


def _next_chunk(recording: Recording, file: OpenFile, thorough: bool) -> tuple[Chunk, bytes] | None:
    generation, offset, tail = 1, 0, b""
    if cursor := recording.cursor(file.name):
        generation, offset = cursor.last.generation, cursor.last.end
        start = file.content.seek(max(offset - TAIL_BYTES, 0))
        tail = file.content.read(offset - start)
        may_go_on = cursor.whole and cursor.last.tail == tail_digest(tail)
        if not (may_go_on and _goes_on(recording, file, cursor.last, thorough)):
            if found := _as_patch(recording, file, cursor):
                return found
            generation, offset, tail = generation + 1, 0, b""
    data = _batch_at(file.content, offset)[: file.size - offset] if offset < file.size else b""
    return (file.chunk(generation, offset, data, tail), data) if data else None


def _batch_at(content: BinaryIO, offset: int) -> bytes:
    """Whole lines. A very long one comes alone, so that reading it takes no copy of it."""
    content.seek(offset)
    data = content.read(BATCH_BYTES)
    if len(data) < BATCH_BYTES or data.endswith(b"\n"):
        return data
    if len(rest := content.readline(BATCH_BYTES)) < BATCH_BYTES:
        return data + rest
    if whole := data.rfind(b"\n") + 1:
        return data[:whole]
    content.seek(offset)
    return content.readline(MAX_LINE_BYTES + BATCH_BYTES)


def _goes_on(recording: Recording, file: OpenFile, last: Chunk, thorough: bool) -> bool:
    """Whether the file still starts with all that was copied."""
    is_likely = file.inode == last.inode and (
        file.size > last.end or file.modified == last.modified
    )
    if is_likely and not thorough:
        return True
    file.content.seek(0)
    if any(file.content.read(len(piece)) != piece for piece in recording.content(file.name)):
        return False
    if file.content.tell() != last.end:  # Part of the copy is damaged.
        return False
    recording.note_same(file.name, file.inode, file.modified)
    return True


def _as_patch(recording: Recording, file: OpenFile, cursor: Cursor) -> tuple[Chunk, bytes] | None:
    start, size = _base_after(recording, cursor)
    if not all(_MIN_PATCHED_BYTES <= n <= MAX_PATCHED_BYTES for n in (size, file.size)):
        return None
    base = b"".join(recording.pieces(file.name, start, size))
    file.content.seek(0)
    if len(base) != size or not (data := file.content.read(file.size)):
        return None
    chunk = file.chunk(cursor.last.generation + 1, 0, data)
    return replace(chunk, base=(start, size), more=False), patch(base, data)


def _base_after(recording: Recording, cursor: Cursor) -> tuple[int, int]:
    newest, stride = cursor.last.generation, 1
    while newest % (stride * _STRIDE) == 0:
        stride *= _STRIDE
    base = cursor.first_record, cursor.last.end
    while stride > 1:
        label = next((label for label, _ in recording.records(base[0])), None)
        if not (isinstance(label, Chunk) and label.base and label.base[0] < base[0]):
            break
        if label.generation <= newest + 1 - stride:
            break
        base = label.base
    return base


def tail_digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
