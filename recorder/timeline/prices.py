"""List prices, from the config or from genai-prices' data.

Its own calculation would cost each process half a second of importing, so the sum is ours.
A test holds the two together.
"""

import re
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from recorder.events import Reply
from recorder.model import Usage
from recorder.settings import Price
from recorder.value import Value

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_DAY = 86400
_FIELDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_CLOUD_DRESS = re.compile(r"^(?:[a-z]+\.)?anthropic\.|-v\d+(?::\d+)?$|@\d+$")
"""Bedrock and Vertex wrap the maker's own model id."""


class Tier(Value, frozen=True):
    """The prices of a reply whose prompt is longer than `above` tokens."""

    above: int
    price: Price
    web_search: float = 0


Tiers = tuple[Tier, ...]


class Notes(Protocol):
    def note(self, name: str) -> bytes | None: ...

    def set_note(self, name: str, value: bytes) -> None: ...


class Prices:
    def __init__(self, own: dict[str, Price], notes: Notes) -> None:
        """`notes` keeps the library's answers."""
        self._own = own
        self._notes = notes
        self._known: dict[tuple[str, int, bool], Tiers] = {}

    def of(self, reply: Reply) -> float | None:
        """US dollars, or None for a model without a price."""
        usage = reply.usage
        if own := self._own.get(reply.model):
            return _cost(usage, Tier(0, own))
        if reply.usd is not None:
            return reply.usd
        kind = reply.model, int(reply.at // _DAY), reply.fast
        if (tiers := self._known.get(kind)) is None:
            tiers = self._known[kind] = self._tiers(*kind)
        prompt = usage.input + usage.cache_read + usage.cache_write_5m + usage.cache_write_1h
        for tier in reversed(tiers):
            if prompt > tier.above or not tier.above:
                return _cost(usage, tier)
        return None

    def _tiers(self, model: str, day: int, fast: bool) -> Tiers:
        key = f"price {day} {fast} {model}"
        if (noted := self._notes.note(key)) is None:
            noted = msgspec.msgpack.encode(_look_up(model, day, fast))
            self._notes.set_note(key, noted)
        return msgspec.msgpack.decode(noted, type=Tiers)


def _cost(usage: Usage, tier: Tier) -> float:
    price = tier.price
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    long_write = write if price.cache_write_1h is None else price.cache_write_1h
    per_million = (
        usage.input * price.input
        + usage.output * price.output
        + usage.cache_read * read
        + usage.cache_write_5m * write
        + usage.cache_write_1h * long_write
    )
    return per_million / 1e6 + usage.web_searches * tier.web_search


def load_price_list() -> None:
    """It takes most of a second, and otherwise happens when a price is first needed."""
    _model("")


@cache
def _model(name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot  # Deferred: 500 ms.

    try:
        return get_snapshot().find_provider_model(_CLOUD_DRESS.sub("", name), None, None, None)[1]
    except LookupError:
        return None


def _look_up(name: str, day: int, fast: bool) -> Tiers:
    if not (model := _model(name)):
        return ()
    moment = datetime.fromtimestamp(day * _DAY, UTC)
    listed = model.get_prices(moment, {"speed": "fast"} if fast else None)
    rates = [getattr(listed, f"{name}_mtok", None) for name in _FIELDS]
    if rates[0] is None or rates[1] is None:
        return ()
    search = float(getattr(listed, "web_searches_kcount", None) or 0) / 1000
    starts = sorted({0, *(tier.start for rate in rates for tier in getattr(rate, "tiers", ()))})
    return tuple(
        Tier(start, Price(*(_at(rate, start) for rate in rates)), search) for start in starts
    )


def _at(rate: Any, start: int) -> Any:
    """One of the library's plain or tiered rates as a float, for prompts longer than `start`."""
    if not hasattr(rate, "tiers"):
        return None if rate is None else float(rate)
    return float([rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1])
