"""Tells whether an index was built as this process would build it.

The number in the file VERSION rises with every change to what the index holds. A test checks that.
"""

import os
from importlib.util import find_spec
from pathlib import Path

import msgspec

from recorder.system.settings import Config


def _installed_version() -> int:
    return int(Path(__file__).with_name("VERSION").read_bytes())


def _installed_price_list() -> list[str]:
    """The name of its metadata folder holds its release, so the library need not be imported."""
    library = find_spec("genai_prices")
    beside = os.listdir(Path(library.origin).parents[1]) if library and library.origin else []
    return sorted(name for name in beside if name.startswith("genai_prices-"))


VERSION = _installed_version()
_PRICE_LIST = _installed_price_list()


def index_version(config: Config) -> bytes:
    """It changes with all that the index depends on besides the vault."""
    return msgspec.json.encode([VERSION, _PRICE_LIST, config.prices], order="sorted")


def was_upgraded() -> bool:
    return (_installed_version(), _installed_price_list()) != (VERSION, _PRICE_LIST)
