"""Values as the index stores them. SQLite has no checksums, so each has its own."""

from functools import cache
from typing import Any, TypeVar
from zlib import crc32

import msgspec

from recorder.system.errors import IndexDamaged
from recorder.system.zstd import compress, zstd

T = TypeVar("T")

_encode = msgspec.msgpack.Encoder().encode
_decoder: Any = cache(msgspec.msgpack.Decoder)


def pack(value: object, level: int = 0) -> bytes:
    """With a level, it is compressed."""
    data = compress(_encode(value), level) if level else _encode(value)
    return crc32(data).to_bytes(4) + data


def unpack(blob: object, kind: type[T], *, compressed: bool = False) -> T:
    if not isinstance(blob, bytes) or crc32(data := blob[4:]).to_bytes(4) != blob[:4]:
        raise IndexDamaged("The index is damaged. `stepreel sync` rebuilds it.")
    value: T = _decoder(kind).decode(zstd.decompress(data) if compressed else data)
    return value
