"""Tokens, dollars and time, and how they add up."""

from collections.abc import Iterable

from recorder.model import Value
from recorder.model.checks import Tests

SLOT_SECONDS = 900
"""Every time zone's days begin at a quarter of an hour."""


class Usage(Value, frozen=True):
    """Tokens. `input` leaves out the cache, and `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    web_searches: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input=self.input + other.input,
            output=self.output + other.output,
            cache_read=self.cache_read + other.cache_read,
            cache_write_5m=self.cache_write_5m + other.cache_write_5m,
            cache_write_1h=self.cache_write_1h + other.cache_write_1h,
            web_searches=self.web_searches + other.web_searches,
        )


class Spent(Value, frozen=True):
    """Dollars on one model, in the slot that begins `at`."""

    at: float
    model: str
    usd: float
    partial: bool

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            at=self.at,
            model=self.model,
            usd=self.usd + other.usd,
            partial=self.partial or other.partial,
        )


def merged(costs: Iterable[Spent]) -> tuple[Spent, ...]:
    sums: dict[tuple[float, str], Spent] = {}
    for cost in costs:
        known = sums.get(key := (cost.at, cost.model))
        sums[key] = known + cost if known else cost
    return tuple(sums.values())


class Totals(Value, frozen=True):
    """What a turn or a session adds up to. Inherited history counts nowhere."""

    tool_calls: int = 0
    worked_seconds: float = 0
    test_runs: int = 0
    tests_failed: bool = False
    """Any run failed."""
    tests: Tests | None = None
    """Only a session has these: the counts that stand, if any were printed."""
    usage: tuple[tuple[str, Usage], ...] = ()
    priced_usd: float = 0
    unpriced: bool = False
    """The cost is more than `priced_usd`: a price or some tokens are missing."""
    spent: tuple[Spent, ...] = ()
    """Only a turn has these."""
    waited_seconds: float = 0
    """It waited so long for a permission or an answer, within its turns."""

    def __add__(self, other: "Totals") -> "Totals":
        """It leaves out `tests`, which do not add up."""
        usage = dict(self.usage)
        for model, used in other.usage:
            usage[model] = usage[model] + used if model in usage else used
        return Totals(
            tool_calls=self.tool_calls + other.tool_calls,
            worked_seconds=self.worked_seconds + other.worked_seconds,
            waited_seconds=self.waited_seconds + other.waited_seconds,
            test_runs=self.test_runs + other.test_runs,
            tests_failed=self.tests_failed or other.tests_failed,
            usage=tuple(usage.items()),
            priced_usd=self.priced_usd + other.priced_usd,
            unpriced=self.unpriced or other.unpriced,
            spent=merged(self.spent + other.spent),
        )

    @property
    def cost_usd(self) -> float | None:
        """The list price, unless part of it is not known."""
        return None if self.unpriced else round(self.priced_usd, 4)

    @property
    def models(self) -> list[str]:
        return [model for model, _ in self.usage]
