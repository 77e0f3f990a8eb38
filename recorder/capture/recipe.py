"""Tells whether an index was made by the same readers and prices as this process has."""

import hashlib
import os
from importlib.util import find_spec

import msgspec

from recorder.settings import Config

_DERIVING = (
    *("__init__.py", "model.py", "events.py", "paths.py", "text.py"),
    *("agents", "timeline"),
    *("capture/derive.py", "capture/reading.py", "store/index.py"),
    *("store/entries.py", "store/texts.py"),
)


def _installed() -> bytes:
    package, digest = os.path.dirname(os.path.dirname(__file__)), hashlib.sha256()
    for name in _DERIVING:
        place = os.path.join(package, name)
        below = (os.path.join(top, file) for top, _, files in os.walk(place) for file in files)
        for source in sorted(file for file in [place, *below] if file.endswith(".py")):
            with open(source, "rb") as file:
                digest.update(file.read())
    # The name of its metadata folder holds the version, and is quicker to get.
    if (library := find_spec("genai_prices")) and library.origin:
        beside = os.listdir(os.path.dirname(os.path.dirname(library.origin)))
        digest.update(repr(sorted(n for n in beside if n.startswith("genai_prices-"))).encode())
    return digest.digest()


_LOADED = _installed()


def recipe(config: Config) -> bytes:
    """A digest of all that the index depends on besides the vault."""
    return hashlib.sha256(_LOADED + msgspec.json.encode(config.prices, order="sorted")).digest()


def was_upgraded() -> bool:
    return _installed() != _LOADED
