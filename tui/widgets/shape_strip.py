"""One line that shows the whole session: red, green and waiting over time."""

import time
from collections.abc import Sequence
from itertools import groupby

from textual import events
from textual.content import Content
from textual.widget import Widget

from recorder.model.steps import Step
from tui.messages import StepPointedAt
from tui.widgets.shape import Cell, Mood, shape

LOOKS = {
    Mood.WORKING: ("▂", "$success 55%", "working"),
    Mood.TESTS_PASSED: ("▅", "$success", "tests passed"),
    Mood.FAILED: ("▇", "$error", "failed"),
    Mood.NEEDS_YOU: ("!", "bold $text-warning", "needs you"),
    Mood.WAITING: ("·", "$text-warning", "waiting"),
}
"""Each has a shape of its own, so that none relies on colour."""

_LAG_SECONDS = 0.2
"""It takes a pass over every step, so the newest step is drawn first."""

_LAG_PER_SECOND_SPENT = 50


class ShapeStrip(Widget):
    _steps: Sequence[Step] = ()
    _cells: Sequence[Cell] = ()
    _is_due = False
    _spent = 0.0

    def show(self, steps: Sequence[Step]) -> None:
        if steps is self._steps:
            return
        has_grown = bool(steps and self._steps) and steps[0].key == self._steps[0].key
        self._steps = steps
        if not has_grown:
            self.on_resize()
        elif not self._is_due:
            self._is_due = True
            self.set_timer(max(_LAG_SECONDS, self._spent * _LAG_PER_SECOND_SPENT), self._work_out)

    def on_resize(self) -> None:
        self.set_timer(_LAG_SECONDS, self._work_out)

    def _work_out(self) -> None:
        start = time.thread_time()
        self._is_due, self._cells = False, shape(self._steps, self.size.width)
        self._spent = time.thread_time() - start
        self.refresh()

    def render(self) -> Content:
        runs = groupby(LOOKS[cell.mood] for cell in self._cells)
        return Content.assemble(*((symbol * len([*run]), tone) for (symbol, tone, _), run in runs))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.x < len(self._cells):
            self.post_message(StepPointedAt(self._cells[offset.x].step))
