"""A column for each of the last days that fit."""

from collections.abc import Callable
from datetime import date, timedelta

from textual.content import Content
from textual.widget import Widget

from tui.widgets.colors import MUTED

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_LEAST_DAYS = 14


class DayChart(Widget):
    _values: dict[date, float] | None = None

    def show(self, values: dict[date, float], in_words: Callable[[float], str]) -> None:
        self._values, self._in_words = values, in_words
        self.refresh()

    def render(self) -> Content:
        if not (values := self._values) or self.size.height < 2:
            return Content()
        last, height = max(values), self.size.height - 1
        room = max(self.size.width - len(self._in_words(max(values.values()))) - 2, 1)
        number = min(max((last - min(values)).days + 1, _LEAST_DAYS), room)
        days = [last - timedelta(days=back) for back in reversed(range(number))]
        most = max(values.get(day, 0) for day in days)
        top, step = self._in_words(most), min(room // number, 6)
        # Anything above nothing shows.
        eighths = [
            max(round(value / most * height * 8), 1) if (value := values.get(day)) else 0
            for day in days
        ]
        lines = []
        for row in reversed(range(height)):
            symbols = (_EIGHTHS[max(min(size - row * 8, 8), 0)] for size in eighths)
            columns = "".join((symbol * max(step - 1, 1)).ljust(step) for symbol in symbols)
            axis = f"{top} ┤" if row == height - 1 else f"{' ' * len(top)} │"
            lines.append(Content.assemble((axis, MUTED), (columns, "$primary")))
        dates = f"{days[0]}".ljust(number * step - 11) + f"{last}"
        return Content("\n").join([*lines, Content.styled(f"{' ' * len(top)}  {dates}", MUTED)])
