"""What a model's replies cost, at the prices in the config or else at genai-prices' list prices."""

import re
from bisect import bisect_right
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from operator import mul
from typing import TYPE_CHECKING

from msgspec.structs import asdict, astuple

from recorder.model.events import Reply
from recorder.model.totals import SLOT_SECONDS, Spent, Usage
from recorder.system.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# genai-prices takes 300 ms to import, so each function imports it when it first needs it.

Prices = dict[str, Price]
"""The config's own, by model."""

_WRAPPING = re.compile(
    r"^(?!ollama|lm-?studio|local).*/(?:(?:[a-z]+\.)?anthropic\.)?|^(?:[a-z]+\.)?anthropic\."
    r"|-v\d+(?::\d+)?$|@\d+$"
)
"""Gateways, Bedrock and Vertex wrap the maker's own model id. A local model has no list price."""
_STANDARD_TIERS = ("", "standard", "default", "auto")
_MINUTE = 60
"""A price changes only at a whole minute."""


def cost_of(reply: Reply, own_prices: Prices) -> Spent:
    usd, partial = _dollars(reply, own_prices)
    slot = reply.at // SLOT_SECONDS * SLOT_SECONDS
    return Spent(at=slot, model=reply.model, usd=usd, partial=partial)


def listed_id(model: str) -> str:
    """What the price list calls a model, or "" if it does not know it."""
    return found.id.rpartition("/")[2] if (found := _listed_model(model)) else ""


def load_price_list() -> None:
    """Otherwise it is loaded when a price is first needed, while the writer's lock is held."""
    _listed_model("")


def _dollars(reply: Reply, own_prices: Prices) -> tuple[float, bool]:
    """Also returns whether the true cost may be higher."""
    if own := own_prices.get(reply.model):
        return _own_rates(own).cost(reply.usage), reply.partial
    if reply.usd is not None:
        return reply.usd, False
    rates, lacks_tier = _listed_rates(reply.model, reply.tier, reply.at // _MINUTE * _MINUTE)
    return (rates.cost(reply.usage), lacks_tier or reply.partial) if rates else (0, True)


@lru_cache(maxsize=64)
def _listed_rates(name: str, tier: str, at: float) -> tuple["_Rates | None", bool]:
    """Also returns whether the list has no price for that tier."""
    if not (model := _listed_model(name)):
        return None, False
    moment = datetime.fromtimestamp(at, UTC)
    prices, lacks_tier = model.get_prices(moment), False
    if tier not in _STANDARD_TIERS:
        # Anthropic calls it speed, and OpenAI the service tier.
        in_tier = model.get_prices(moment, {"speed": tier, "service_tier": tier})
        prices, lacks_tier = in_tier, in_tier == prices
    if prices.input_mtok is None or prices.output_mtok is None:
        return None, False
    return _RATES.setdefault(repr(prices), _Rates(prices)), lacks_tier


class _Rates:
    """The library takes 0.2 ms to price a reply, so it is asked only what one token more costs.

    That is the same for all replies between two of a model's limits on the size of the input.
    """

    def __init__(self, prices: "ModelPrice") -> None:
        self.prices = prices
        tiers = (tier for price in vars(prices).values() for tier in getattr(price, "tiers", ()))
        self._floors = sorted({0, *(tier.start + 1 for tier in tiers)})
        self._by_floor: dict[int, tuple[Decimal, list[Decimal]]] = {}

    def cost(self, usage: Usage) -> float:
        size = usage.input + usage.cache_read + usage.cache_write_5m + usage.cache_write_1h
        floor = self._floors[max(bisect_right(self._floors, size) - 1, 0)]
        if floor not in self._by_floor:
            least = Usage(input=floor)
            base = _priced(least, self.prices)
            more = (least + Usage(**{name: 1}) for name in Usage.__struct_fields__)
            rates = [_priced(one, self.prices) - base for one in more]
            self._by_floor[floor] = base - floor * rates[0], rates
        per_request, rates = self._by_floor[floor]
        return float(sum(map(mul, rates, astuple(usage)), per_request))


_RATES: dict[str, _Rates] = {}


def _priced(usage: Usage, prices: "ModelPrice") -> Decimal:
    import genai_prices

    # The library's counts include their parts, and ours do not.
    cache_write = usage.cache_write_5m + usage.cache_write_1h
    counts = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_read + cache_write,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
        web_searches=usage.web_searches,
    )
    return prices.calc_price(counts)["total_price"]


@cache
def _own_rates(price: Price) -> _Rates:
    from genai_prices.types import ModelPrice

    rates = {name: rate for name, rate in asdict(price).items() if rate is not None}
    rates.setdefault("cache_write", price.input)  # The library needs it beside the one-hour price.
    stated = {f"{name}_mtok": Decimal(str(rate)) for name, rate in rates.items()}
    return _Rates(ModelPrice(**stated))


@cache
def _listed_model(name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    snapshot, name = get_snapshot(), _WRAPPING.sub("", name)
    try:
        return snapshot.find_provider_model(name, None, None, None)[1]
    except LookupError:  # Some makers are listed only as OpenRouter sells them.
        sold = (
            m for seller in snapshot.providers if seller.id == "openrouter" for m in seller.models
        )
        return next((model for model in sold if model.id.partition("/")[2] == name != ""), None)
