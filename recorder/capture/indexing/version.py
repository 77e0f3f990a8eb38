"""Tells whether an index was made as this process would make it.

The number in VERSION rises with every change to what the index holds. A test sees to that.
"""

import os
from importlib.util import find_spec
from pathlib import Path

import msgspec

from recorder.settings import Config


def _installed() -> tuple[int, list[str]]:
    """Our number, and the price list's release. Its metadata folder's name is the quickest way."""
    library = find_spec("genai_prices")
    beside = os.listdir(Path(library.origin).parents[1]) if library and library.origin else []
    prices = sorted(name for name in beside if name.startswith("genai_prices-"))
    return int(Path(__file__).with_name("VERSION").read_bytes()), prices


LOADED = _installed()


def index_version(config: Config) -> bytes:
    """Changes with all that the index depends on besides the vault."""
    return msgspec.json.encode([LOADED, config.prices], order="sorted")


def was_upgraded() -> bool:
    return _installed() != LOADED
