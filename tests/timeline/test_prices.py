import random
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from recorder.model import text
from recorder.model.events import Origin, Reply
from recorder.model.totals import Usage
from recorder.system.settings import Price
from recorder.timeline import prices
from recorder.timeline.prices import cost_of
from tests.support.claude import LONG_AGO, Transcript


@pytest.mark.parametrize("cached", [1_000, 250_000])
@pytest.mark.parametrize(
    "name", ["claude-sonnet-4-5-20250929", "claude-opus-4-8", "claude-haiku-5-5"]
)
@pytest.mark.parametrize("speed", ["standard", "fast"])
def test_each_kind_of_token_reaches_the_price_list_in_every_tier(machine, name, cached, speed):
    usage = {
        "input_tokens": 7,
        "output_tokens": 900,
        "cache_read_input_tokens": cached,
        "cache_creation_input_tokens": 500,
        "cache_creation": {"ephemeral_1h_input_tokens": 200},
        "server_tool_use": {"web_search_requests": 2},
        "speed": speed,
    }
    Transcript(machine, "Go", model=name).answer(usage=usage)
    machine.sync()
    tokens = genai_prices.Usage(
        input_tokens=507 + cached,
        output_tokens=900,
        cache_read_tokens=cached,
        cache_write_tokens=500,
        cache_write_1h_tokens=200,
        web_searches=2,
    )
    day, context = datetime.fromtimestamp(LONG_AGO, UTC), {"speed": speed}
    listed = genai_prices.calc_price(
        tokens, name, genai_request_timestamp=day, price_context=context
    )
    assert machine.timeline()[0].totals.priced_usd == pytest.approx(float(listed.total_price))


def test_a_model_behind_bedrock_has_its_makers_price(machine):
    Transcript(machine, "Go", model="us.anthropic.claude-sonnet-4-20250514-v1:0").answer()
    assert machine.report().cost_usd == 0.0045


def test_an_unknown_model_is_unpriced_until_the_config_prices_it(machine):
    session = Transcript(machine, "Go", model="house-model").answer()
    assert machine.report().cost_usd is None
    assert text.cost(machine.timeline()[0].totals) == "unpriced"
    session.model = "claude-sonnet-4-6"
    session.prompt("More").answer()
    assert machine.report().cost_usd is None
    assert text.cost(machine.timeline()[0].totals) == "at least $0.0045"
    machine.configure('[prices."house-model"]\ninput = 2\noutput = 10\n')
    assert machine.report().cost_usd == 0.0075


@pytest.mark.parametrize("hour", range(0, 24, 3))
def test_peak_hours_cost_what_the_library_says(machine, hour):
    at = datetime(2026, 12, 1, hour, 30, tzinfo=UTC)
    Transcript(machine, "Go", model="deepseek-v4-pro", at=at.timestamp()).answer()
    machine.sync()
    tokens = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    listed = genai_prices.calc_price(tokens, "deepseek-v4-pro", genai_request_timestamp=at)
    assert machine.timeline()[0].totals.priced_usd == pytest.approx(float(listed.total_price))


def test_a_tier_without_a_known_price_makes_the_cost_a_lower_bound(machine):
    usage = {"input_tokens": 1000, "output_tokens": 100, "service_tier": "new-tier"}
    Transcript(machine, "Go").answer(usage=usage)
    assert machine.report().cost_usd is None
    assert text.cost(machine.timeline()[0].totals) == "at least $0.0045"


@pytest.mark.parametrize(
    ("rates", "usd"),
    [
        ({}, 2 + 10 + 2 + 2 + 2),
        ({"cache_read": 0.5}, 2 + 10 + 0.5 + 2 + 2),
        ({"cache_write": 3}, 2 + 10 + 2 + 3 + 3),
        ({"cache_write_1h": 5}, 2 + 10 + 2 + 2 + 5),
        ({"cache_read": 0, "cache_write": 3, "cache_write_1h": 5}, 2 + 10 + 0 + 3 + 5),
    ],
)
def test_a_cache_price_that_the_config_lacks_is_the_next_plainer_one(rates, usd):
    usage = Usage(*[1_000_000] * 5, web_searches=4)
    reply = Reply("", Origin.FILE, LONG_AGO, model="house-model", usage=usage)
    assert cost_of(reply, {"house-model": Price(input=2, output=10, **rates)}).usd == usd


def test_the_rates_give_the_price_lists_own_price_for_every_model():
    numbers, compared = random.Random(1), 0
    for model in (model for seller in get_snapshot().providers for model in seller.models):
        listed = model.get_prices(datetime.fromtimestamp(LONG_AGO, UTC))
        if listed.input_mtok is None or listed.output_mtok is None:
            continue
        limits = [tier.start for tier in getattr(listed.input_mtok, "tiers", ())]
        rates = prices._Rates(listed)
        for size in (5000, *limits, *(limit + 1 for limit in limits)):
            cached = [numbers.randrange(1000) for _ in range(3)]
            usage = Usage(
                size - sum(cached), numbers.randrange(9000), *cached, numbers.randrange(3)
            )
            assert rates.cost(usage) == float(prices._priced(usage, listed)), model.id
            compared += bool(limits)
    assert compared > 20
