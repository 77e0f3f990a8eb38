"""An append-only file of checksummed, compressed records.

A record is a header (magic, label size, data size, CRC-32 of both), a JSON label and one
zstd frame. Damage is never cut out: a reader goes on at the next sound record.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from recorder.system.files import open_private, sync_folder, sync_to_disk
from recorder.system.zstd import compress, zstd

_MAGIC = b"\xffSR\x00"
_HEADER = struct.Struct("<4sIII")
_SEARCH_BYTES = 1 << 20
_LEVEL = 2
"""On transcripts it is a quarter quicker than the default, for 2% more bytes."""


class Record(NamedTuple):
    start: int
    end: int
    label: bytes
    frame: bytes
    plain: bytes = b""
    """The data, if this process has just written it."""

    @property
    def data(self) -> bytes:
        return self.plain or (zstd.decompress(self.frame) if self.frame else b"")


def encoded(label: bytes, frame: bytes) -> bytes:
    checksum = zlib.crc32(frame, zlib.crc32(label))
    return _HEADER.pack(_MAGIC, len(label), len(frame), checksum) + label + frame


def append(path: Path, records: list[tuple[bytes, bytes]]) -> list[Record]:
    """Write labels and their data, and return once they are on the disk."""
    written = []
    with open_private(path) as file:
        first = start = os.fstat(file.fileno()).st_size
        for label, data in records:
            frame = compress(data, _LEVEL) if data else b""
            size = file.write(encoded(label, frame))
            written.append(
                Record(start=start, end=start + size, label=label, frame=frame, plain=data)
            )
            start += size
        file.flush()
        sync_to_disk(file.fileno())
    if not first:
        sync_folder(path.parent)
        sync_folder(path.parent.parent)
    return written


def read(path: Path, start: int = 0) -> Iterator[Record]:
    if not path.exists():
        return
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while start + _HEADER.size <= size:
            if record := _record_at(file, start, size):
                yield record
                start = record.end
            else:
                start = _next_magic(file, start + 1, size)


def _record_at(file: BinaryIO, start: int, size: int) -> Record | None:
    file.seek(start)
    magic, label_size, frame_size, checksum = _HEADER.unpack(file.read(_HEADER.size))
    end = start + _HEADER.size + label_size + frame_size
    if magic != _MAGIC or end > size or not label_size:
        return None
    label, frame = file.read(label_size), file.read(frame_size)
    sound = zlib.crc32(frame, zlib.crc32(label)) == checksum
    return Record(start=start, end=end, label=label, frame=frame) if sound else None


def _next_magic(file: BinaryIO, start: int, size: int) -> int:
    for position in range(start, size, _SEARCH_BYTES):
        file.seek(position)
        if (found := file.read(_SEARCH_BYTES + len(_MAGIC)).find(_MAGIC)) >= 0:
            return position + found
    return size
