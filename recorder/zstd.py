"""Zstandard, which is in the standard library from Python 3.14."""

import sys
from functools import cache

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "decompress", "zstd"]

_compressor = cache(zstd.ZstdCompressor)
"""Setting one up is slow. Each has a lock, so threads can share it."""


def compress(data: bytes, level: int) -> bytes:
    """One whole frame."""
    return _compressor(level).compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(frame: bytes) -> bytes:
    """Of one frame. The library's own function loops over many, which shows in a search."""
    decompressor = zstd.ZstdDecompressor()
    data = decompressor.decompress(frame)
    if not decompressor.eof:
        raise zstd.ZstdError("The frame is cut short.")
    return data
