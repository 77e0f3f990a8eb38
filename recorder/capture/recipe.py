"""Tells whether an index was made by the same readers and prices as this process has."""

import os
from importlib.util import find_spec
from zlib import crc32

import msgspec

from recorder.settings import Config

_DERIVING = (
    *("__init__.py", "model.py", "checks.py", "value.py", "events.py", "paths.py", "text.py"),
    *("agents", "timeline"),
    *("capture/derive.py", "capture/reading.py", "store/index.py"),
    *("store/entries.py", "store/texts.py"),
)


def _installed() -> int:
    package, checksum = os.path.dirname(os.path.dirname(__file__)), 0
    for name in _DERIVING:
        for source in _sources(f"{package}/{name}"):
            with open(source, "rb", buffering=0) as file:
                checksum = crc32(file.readall(), checksum)
    # The name of its metadata folder holds the version, and is quicker to get.
    if (library := find_spec("genai_prices")) and library.origin:
        beside = os.listdir(os.path.dirname(os.path.dirname(library.origin)))
        names = sorted(name for name in beside if name.startswith("genai_prices-"))
        checksum = crc32(repr(names).encode(), checksum)
    return checksum


def _sources(place: str) -> list[str]:
    if place.endswith(".py"):
        return [place]
    with os.scandir(place) as found:
        inside = [e.path for e in found if e.name.endswith(".py") or e.is_dir()]
    return [
        s for path in sorted(inside) if not path.endswith("__pycache__") for s in _sources(path)
    ]


_LOADED = _installed()


def recipe(config: Config) -> bytes:
    """Changes with all that the index depends on besides the vault."""
    return msgspec.json.encode([_LOADED, config.prices], order="sorted")


def was_upgraded() -> bool:
    return _installed() != _LOADED
