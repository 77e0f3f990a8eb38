"""Cost and time by day, project, agent and model."""

from collections.abc import Callable, Sequence
from datetime import date
from operator import attrgetter
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from recorder.agents import title_of
from recorder.index.filters import Filter
from recorder.index.stats import GROUPS, NOTE, Stats, Sum, bar, stats
from recorder.model import text
from recorder.system.errors import Problem
from tui.messages import Picked
from tui.screens.dialog import Dialog
from tui.screens.picker import Picker
from tui.widgets.colors import complaint
from tui.widgets.day_chart import DayChart
from tui.widgets.filter_bar import in_words
from tui.widgets.options import Choice, Option
from tui.widgets.rows import Rows, Sides
from tui.workers import Workers

_MEASURES: dict[str, tuple[Callable[[Sum], float], Callable[[float], str]]] = {
    "cost": (attrgetter("priced_usd"), text.dollars),
    "time": (attrgetter("seconds"), text.duration),
}


class SumRows(Rows):
    OPENS_WITH = "open"

    _rows: Sequence[tuple[str, Sum]] = ()

    @property
    def selected(self) -> tuple[str, Sum] | None:
        return self._rows[self.cursor] if self._rows else None

    def show(self, rows: Sequence[tuple[str, Sum]], measure: Callable[[Sum], float]) -> None:
        self._rows, self._measure, self.cursor = rows, measure, 0
        self._most = max((measure(part) for _, part in rows), default=0)
        self._name_width = min(max((len(name) for name, _ in rows), default=0), 28)
        self._cost_width = max((len(text.cost(part.totals)) for _, part in rows), default=0)
        self.resize_to(len(rows))
        self.show_cursor()

    def line(self, row: int, number: int) -> Sides:
        name, part = self._rows[row]
        sessions, cost = text.count(len(part.sessions), "session"), text.cost(part.totals)
        figures = f"{sessions:>14}{text.duration(part.seconds):>14}  "
        room = self.size.width - self._name_width - len(figures) - self._cost_width - 7
        label = Content(name).truncate(self._name_width, ellipsis=True, pad=True).plain
        drawn = bar(self._measure(part), self._most, max(room, 1))
        right = [(figures, "muted"), (cost.rjust(self._cost_width), "")]
        return [(f"{label}  ", ""), (drawn, "running")], right


class StatsScreen(Dialog[str]):
    """It answers with a session to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l,tab", "step('group', 1)", "Next grouping", priority=True),
        Binding("left,h,shift+tab", "step('group', -1)", show=False, priority=True),
        Binding("m", "step('measure', 1)", "Cost or time"),
        Binding("s", "sort", "Sort"),
        Binding("enter", "open", "Sessions"),
    ]
    heading = "Cost and time"

    def __init__(self, workers: Workers, wanted: Filter) -> None:
        super().__init__()
        self._workers = workers
        self._wanted = wanted
        self._stats: Stats | None = None
        self._is_sorted = False

    def contents(self) -> ComposeResult:
        yield Static(id="total")
        yield DayChart()
        with Horizontal(id="grouping"):
            yield Choice("By", GROUPS, "group")
            yield Choice("Bars", list(_MEASURES), "measure")
        yield SumRows()
        yield Static(NOTE, id="note")

    @work
    async def on_mount(self) -> None:
        total = self.query_one("#total", Static)
        try:
            self._stats = await self._workers.run(
                lambda archive: stats(archive.index, self._wanted)
            )
        except Problem as problem:
            total.update(complaint(problem))
            return
        only = ", ".join(filter(None, in_words(self._wanted).values()))
        filtered = f"  (only: {only})" if only else "", "$text-warning"
        total.update(Content.assemble((self._stats.total.line, "bold"), filtered))
        self._show()

    @on(Picked)
    def _show(self) -> None:
        if self._stats:
            measure, words = _MEASURES[self.query_one("#measure", Choice).value]
            days = {date.fromisoformat(day): measure(part) for day, part in self._stats.by["day"]}
            self.query_one(DayChart).show(days, words)
            group = self.query_one("#group", Choice).value
            rows = self._stats.by[group]
            if (group == "day") == self._is_sorted:
                rows = sorted(rows, key=lambda row: -measure(row[1]))
            elif group != "day":
                rows = sorted(rows, key=lambda row: row[0].casefold())
            self.query_one(SumRows).show(rows, measure)

    def action_sort(self) -> None:
        """Days are in order, and the others the dearest first. This turns that round."""
        self._is_sorted = not self._is_sorted
        self._show()

    @work
    async def action_open(self) -> None:
        if not (self._stats and (row := self.query_one(SumRows).selected)):
            return
        (name, part), known = row, self._stats.sessions
        options = [
            Option(id, title_of(known[id]), f"{text.place(known[id], 20)}  {text.dollars(usd):>8}")
            for id, usd in sorted(part.sessions.items(), key=lambda pair: -pair[1])
        ]
        picker = Picker(f"{name}: the dearest first", options, is_wide=True)
        if id := await self.app.push_screen_wait(picker):
            self.call_later(self.answer, id)

    def action_step(self, name: str, by: int) -> None:
        self.query_one(f"#{name}", Choice).step(by)
