"""List prices, from the config or from genai-prices' data.

Its own calculation would cost each process half a second of importing, so the sum is ours.
A test holds the two together.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from itertools import chain, product
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from recorder.events import Reply
from recorder.settings import Price
from recorder.totals import SLOT_SECONDS, Spent, Usage
from recorder.value import Value

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_DAY = 86400
_FIELDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_DRESS = re.compile(
    r"^(?!ollama|lm-?studio|local).*/(?:(?:[a-z]+\.)?anthropic\.)?|^(?:[a-z]+\.)?anthropic\."
    r"|-v\d+(?::\d+)?$|@\d+$"
)
"""Gateways, Bedrock and Vertex wrap the maker's own model id. A local model has no list price."""

_STANDARD = ("", "standard", "default", "auto")


class Rates(Value, frozen=True):
    """A reply's prices from this day and this time of day on, if its prompt is `above` so long."""

    day: int
    since: int
    above: int
    price: Price
    web_search: float = 0
    partial: bool = False
    """They are the standard ones, since those of the reply's tier are not known."""


Schedule = tuple[Rates, ...]
"""All of a model's, so that only a model that is new makes a process load the library."""


class Notes(Protocol):
    def note(self, name: str) -> bytes | None: ...

    def set_note(self, name: str, value: bytes) -> None: ...

    def offer_note(self, name: str, value: bytes) -> None: ...


class Prices:
    def __init__(self, own: dict[str, Price], notes: Notes) -> None:
        """`notes` keeps the library's answers."""
        self._own = own
        self._notes = notes
        self._known: dict[tuple[str, str], Schedule] = {}

    def of(self, reply: Reply) -> Spent:
        usd, partial = self._dollars(reply)
        return Spent(reply.at // SLOT_SECONDS * SLOT_SECONDS, reply.model, usd, partial)

    def _dollars(self, reply: Reply) -> tuple[float, bool]:
        usage = reply.usage
        if own := self._own.get(reply.model):
            return _cost(usage, Rates(0, 0, 0, own)), reply.partial
        if reply.usd is not None:
            return reply.usd, False
        kind = reply.model, "" if reply.tier in _STANDARD else reply.tier
        if (schedule := self._known.get(kind)) is None:
            schedule = self._known[kind] = self._schedule(*kind)
        prompt = usage.input + usage.cache_read + usage.cache_write_5m + usage.cache_write_1h
        day, second = divmod(reply.at, _DAY)
        for rates in reversed(schedule):
            is_due = day >= rates.day and second >= rates.since
            if is_due and (prompt > rates.above or not rates.above):
                return _cost(usage, rates), rates.partial or reply.partial
        return 0, True

    def _schedule(self, model: str, tier: str) -> Schedule:
        key = f"price {tier} {model}"
        if (noted := self._notes.note(key)) is None:
            noted = msgspec.msgpack.encode(tuple(_look_up(model, tier)))
            self._notes.set_note(key, noted)
        return msgspec.msgpack.decode(noted, type=Schedule)


def _cost(usage: Usage, rates: Rates) -> float:
    price = rates.price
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
    return per_million / 1e6 + usage.web_searches * rates.web_search


def load_price_list() -> None:
    """It takes most of a second, and otherwise happens when a price is first needed."""
    _model("")


@cache
def _model(name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot  # Deferred: 500 ms.

    snapshot, name = get_snapshot(), _DRESS.sub("", name)
    try:
        return snapshot.find_provider_model(name, None, None, None)[1]
    except LookupError:  # Some makers are listed only as OpenRouter sells them.
        sold = (
            m for seller in snapshot.providers if seller.id == "openrouter" for m in seller.models
        )
        return next((model for model in sold if model.id.partition("/")[2] == name != ""), None)


def _look_up(name: str, tier: str) -> Iterator[Rates]:
    if not (model := _model(name)):
        return
    dated: list[Any] = model.prices if isinstance(model.prices, list) else []
    dated = [*dated, *(model.price_variants or ())]
    dates, *peaks = (
        [value for one in dated if (value := getattr(one.constraint, field, None))]
        for field in ("start_date", "start_time", "end_time")
    )
    days = {0, *((start - date(1970, 1, 1)).days for start in dates)}
    seconds = {0, *(time.hour * 3600 + time.minute * 60 for time in chain(*peaks))}
    for day, since in product(sorted(days), sorted(seconds)):
        moment = datetime.fromtimestamp(day * _DAY + since, UTC)
        # Anthropic calls it speed, and OpenAI the service tier.
        listed = model.get_prices(moment, {"speed": tier, "service_tier": tier})
        rates = [getattr(listed, f"{name}_mtok", None) for name in _FIELDS]
        if rates[0] is None or rates[1] is None:
            yield Rates(day, since, 0, Price(0, 0), partial=True)
            continue
        partial = bool(tier) and listed == model.get_prices(moment)
        search = float(getattr(listed, "web_searches_kcount", None) or 0) / 1000
        for above in sorted({0, *(t.start for rate in rates for t in getattr(rate, "tiers", ()))}):
            price = Price(*(_at(rate, above) for rate in rates))
            yield Rates(day, since, above, price, search, partial)


def _at(rate: Any, start: int) -> Any:
    """One of the library's plain or tiered rates as a float, for prompts longer than `start`."""
    if not hasattr(rate, "tiers"):
        return None if rate is None else float(rate)
    return float([rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1])


def listed_id(model: str, notes: Notes) -> str:
    """What the price list calls a model, or "" if it does not know it."""
    if (noted := notes.note(key := f"price list's id {model}")) is None:
        noted = found.id.rpartition("/")[2].encode() if (found := _model(model)) else b""
        notes.offer_note(key, noted)
    return noted.decode()
