"""Cost and time by day, project, agent and model."""

from collections import defaultdict
from dataclasses import dataclass, field

from recorder.agents import agent_title
from recorder.index.database import Index
from recorder.index.filters import Filter
from recorder.model.sessions import Session
from recorder.model.text import cost, count, duration, one_line
from recorder.model.totals import SLOT_SECONDS, Totals

_GROUPS = {
    "day": "date(CAST(ifnull(slot, turn_started_at) AS INTEGER), 'unixepoch', 'localtime')",
    "project": "ifnull(nullif(project, ''), '(unknown)')",
    "agent": "agent",
    "model": "ifnull(nullif(model, ''), '(none)')",
}
"""The SQL expression that names each group's rows."""
GROUPS = tuple(_GROUPS)
NOTE = "Costs are API list prices, whatever plan you pay for."


@dataclass
class Sum:
    sessions: dict[str, float] = field(default_factory=dict)
    """Each one's part of the cost."""
    seconds: float = 0
    waited_seconds: float = 0
    priced_usd: float = 0
    unpriced: bool = False

    def add(self, id: str, seconds: float, usd: float, unpriced: bool) -> None:
        self.sessions[id] = self.sessions.get(id, 0) + usd
        self.seconds += seconds
        self.priced_usd += usd
        self.unpriced |= unpriced

    @property
    def totals(self) -> Totals:
        return Totals(priced_usd=self.priced_usd, unpriced=self.unpriced)

    @property
    def line(self) -> str:
        sessions = count(len(self.sessions), "session")
        waited = f" · waited {duration(self.waited_seconds)} for you" if self.waited_seconds else ""
        return f"{sessions} · worked {duration(self.seconds)}{waited} · {cost(self.totals)}"


@dataclass
class Stats:
    sessions: dict[str, Session]
    total: Sum
    by: dict[str, list[tuple[str, Sum]]]
    """It has rows for each of GROUPS.

    Days are the newest first, and the others the dearest first.
    """


def stats(index: Index, wanted: Filter) -> Stats:
    """Each reply's cost falls on its own local day. A turn's time is shared out by those costs."""
    condition, values = wanted.sql(index)
    with index.snapshot():
        sessions = {session.id: session for session in index.sessions(condition, values)}
        total = _sums(index, "''", condition, values).get("", Sum())
        sums = {group: _sums(index, sql, condition, values) for group, sql in _GROUPS.items()}
    by = {
        group: sorted(named.items(), key=lambda row: (-row[1].priced_usd, row[0]))
        for group, named in sums.items()
    }
    by["agent"] = [(agent_title(name), part) for name, part in by["agent"]]
    by["day"].sort(key=lambda row: row[0], reverse=True)
    return Stats(sessions=sessions, total=total, by=by)


def _sums(index: Index, group: str, condition: str, values: dict[str, object]) -> dict[str, Sum]:
    rows = index.database.execute(
        f"""
        SELECT {group}, id, total(seconds), total(usd), max(is_partial), total(waited)
        FROM costs JOIN sessions ON number = session
        WHERE {condition} AND turn_ended_at >= :since AND turn_started_at < :until
            AND (slot IS NULL OR (slot > :since - {SLOT_SECONDS} AND slot < :until))
        GROUP BY 1, 2
        """,
        values,
    )
    sums: dict[str, Sum] = defaultdict(Sum)
    for name, id, seconds, usd, is_partial, waited in rows:
        (part := sums[one_line(name, 60)]).add(id, seconds, usd, bool(is_partial))
        part.waited_seconds += waited
    return sums


def bar(value: float, most: float, width: int) -> str:
    """Anything above nothing shows."""
    whole, half = divmod(max(round(value / most * width * 2), 1), 2) if value else (0, 0)
    return "━" * whole + ("╸" if half else "")
