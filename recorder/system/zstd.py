"""Zstandard, which is in the standard library from Python 3.14."""

import sys
from functools import cache

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "patch", "patched", "zstd"]

_compressor = cache(zstd.ZstdCompressor)
"""Setting one up is slow. Each has a lock, so threads can share it."""


def compress(data: bytes, level: int) -> bytes:
    """One whole frame."""
    return _compressor(level).compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def patch(base: bytes, data: bytes) -> bytes:
    """A frame that refers to `base` for all that the two have in common."""
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {
        parameter.window_log: max((len(base) + len(data) - 1).bit_length(), 10),
        parameter.enable_long_distance_matching: True,
        parameter.checksum_flag: True,
    }
    return zstd.compress(data, None, options, zstd.ZstdDict(base, is_raw=True).as_prefix)


def patched(base: bytes, frame: bytes) -> bytes:
    """Empty unless `base` is the one that the patch was made for."""
    try:
        return zstd.decompress(frame, zstd.ZstdDict(base, is_raw=True).as_prefix)
    except (zstd.ZstdError, ValueError):
        return b""
