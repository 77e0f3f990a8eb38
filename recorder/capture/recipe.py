"""Tells whether an index was made by the same readers and prices as this process has."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import msgspec

from recorder.settings import Config

_DERIVING = (
    *("__init__.py", "model.py", "events.py", "paths.py", "text.py"),
    *("agents/**/*.py", "timeline/*.py"),
    *("capture/derive.py", "capture/reading.py", "store/index.py", "store/texts.py"),
)


def _installed() -> bytes:
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for source in sorted(str(file) for pattern in _DERIVING for file in package.glob(pattern)):
        digest.update(Path(source).read_bytes())
    # The name of its metadata folder holds the version, and is quicker to get.
    if (library := find_spec("genai_prices")) and library.origin:
        for metadata in Path(library.origin).parents[1].glob("genai_prices-*"):
            digest.update(metadata.name.encode())
    return digest.digest()


_LOADED = _installed()


def recipe(config: Config) -> bytes:
    """A digest of all that the index depends on besides the vault."""
    return hashlib.sha256(_LOADED + msgspec.json.encode(config.prices, order="sorted")).digest()


def was_upgraded() -> bool:
    return _installed() != _LOADED
