"""The selected session's steps, on the right."""

import time
from collections.abc import Sequence

from recorder import text
from recorder.model import Status, Step
from tui.widgets.rows import Piece, Rows

_TONES = {"prompt": "strong", "message": "muted", "inherited": "muted"}


class Timeline(Rows):
    """It follows the end until the person moves away from there."""

    steps: Sequence[Step] = ()
    following = True
    _session_id = ""

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self.refresh, pause=True)

    def show(self, session_id: str, steps: Sequence[Step]) -> None:
        if steps is self.steps:
            return
        if session_id != self._session_id:
            self._session_id, self.following = session_id, True
        elif not self.following and self.steps:
            key = self.steps[self.cursor].key
            self.cursor = next((n for n, step in enumerate(steps) if step.key == key), self.cursor)
        self.steps = steps
        self._keep_up()
        if any(step.status.is_open for step in steps):
            self._clock.resume()
        else:
            self._clock.pause()

    def on_resize(self) -> None:
        self._keep_up()

    def _keep_up(self) -> None:
        following = self.following
        self.resize_to(len(self.steps))
        self.following = following
        if following:
            self.cursor = max(len(self.steps) - 1, 0)
            self.call_after_refresh(self._to_the_end)

    def _to_the_end(self) -> None:
        if self.following:
            self.scroll_to(y=self.max_scroll_y, animate=False, immediate=True, force=True)

    def cursor_moved(self) -> None:
        self.following = self.cursor == self.row_count - 1

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        at_end = round(new_value) >= self.max_scroll_y
        if new_value > old_value:
            self.following |= at_end
        elif not at_end:
            self.following = False

    def line(self, row: int, number: int) -> tuple[list[Piece], list[Piece]]:
        step = self.steps[row]
        tone = _TONES.get(step.kind, "")
        left = [
            (time.strftime("%H:%M:%S ", time.localtime(step.at)), "muted"),
            ("  " * (step.kind != "prompt") + "│ " * step.depth, "muted"),
            (f"{text.mark(step)} ", tone or step.status),
            (step.label, tone),
        ]
        if self.size.width < 60:
            del left[0]
        if step.kind != "tool":
            return left, []
        seconds = max(round(time.time() - step.at), 0) if step.status.is_open else step.seconds
        plain = step.status is Status.DONE and not step.tests
        took = "" if seconds is None else text.duration(seconds)
        return left, [
            (text.step_note(step), "muted" if plain else step.status),
            (f" {took:>6}", "muted"),
        ]
