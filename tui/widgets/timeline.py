"""The selected session's steps, on the right."""

import time
from collections.abc import Callable, Sequence

from recorder.model import text
from recorder.model.steps import Status, Step
from tui.widgets.rows import Piece, Rows, Sides

_TONES = {"prompt": "strong", "message": "muted", "inherited": "muted"}
_TARGETS: dict[str, Callable[[Step], bool]] = {
    "failure": lambda step: step.status is Status.FAILED,
    "test run": lambda step: bool(step.action and step.action.ran_tests),
    "turn": lambda step: step.kind == "prompt",
}
_ROOM_FOR_TIMES = 64


def _level(step: Step) -> int:
    return -1 if step.opens_turn else step.depth


class Timeline(Rows):
    """It follows the end until the person moves away from there."""

    OPENS_WITH = "inspect"

    steps: Sequence[Step] = ()
    following = True
    session_id = ""
    _places: Sequence[int] = ()
    """The place in `steps` of each row."""

    def on_mount(self) -> None:
        self._folded: set[str] = set()
        self._hidden: dict[int, int] = {}
        """How many steps lie under each folded one."""
        self._clock = self.set_interval(1, self.refresh, pause=True)

    @property
    def selected(self) -> Step | None:
        return self.steps[self._places[self.cursor]] if self._places else None

    def show(self, session_id: str, steps: Sequence[Step], *, is_open: bool) -> None:
        if steps is self.steps:
            return
        before = self.selected
        if session_id != self.session_id:
            self.session_id, self.following, self._folded = session_id, True, set()
        self.steps = steps
        self._arrange(before)
        if is_open:
            self._clock.resume()
        else:
            self._clock.pause()

    def land(self, key: str, at: float) -> None:
        """Goes to this step or, if it has no row of its own, to the last one before its time."""
        steps, places = self.steps, range(len(self.steps))
        place = next((n for n in places if steps[n].key == key), None)
        if place is None and steps:
            place = min(places, key=lambda n: (steps[n].at > at, abs(steps[n].at - at)))
        if place is not None:
            self._go_to_step(place)

    def jump(self, target: str, direction: int) -> bool:
        """It wraps around. False if there is no such step."""
        here, total = self._places[self.cursor] if self._places else 0, len(self.steps)
        for distance in range(1, total + 1):
            if _TARGETS[target](self.steps[place := (here + distance * direction) % total]):
                self._go_to_step(place)
                return True
        return False

    def fold(self) -> None:
        """The turn or the subagent that the cursor's step started, or else that it belongs to."""
        if not self._places:
            return
        place = self._places[self.cursor]
        for starter in [place] if self._inner(place) else self._starters(place)[:1]:
            self._folded ^= {self.steps[starter].key}
            self.following = False
            self._arrange(self.steps[starter])
            self.cursor_moved()
            self.call_after_refresh(self.show_cursor)

    def fold_all(self) -> None:
        """Every turn or, if all are folded, none."""
        if not (turns := {step.key for step in self.steps if step.opens_turn}):
            return
        place = self._places[self.cursor]
        self._folded = self._folded - turns if turns <= self._folded else self._folded | turns
        self.following = False
        self._arrange(self.steps[[place, *self._starters(place)][-1]])
        self.cursor_moved()
        self.call_after_refresh(self.show_cursor)

    async def clicked(self, x: int, y: int, times: int) -> None:
        if self.render_line(y).crop(x, x + 1).text in ("▾", "▸"):
            self.fold()
        else:
            await super().clicked(x, y, times)

    def _go_to_step(self, place: int) -> None:
        self._folded -= {self.steps[starter].key for starter in self._starters(place)}
        self.following = False
        self._arrange(self.steps[place])
        self.focus()
        self.cursor_moved()
        self.call_after_refresh(self._centre_cursor)

    def _centre_cursor(self) -> None:
        if not 0 <= self.cursor - self.scroll_offset.y < self.size.height:
            middle = self.cursor - self.size.height // 2
            self.scroll_to(y=middle, animate=False, immediate=True, force=True)
            self.cursor_moved()

    def _inner(self, place: int) -> int:
        """How many steps lie under this one."""
        steps, end = self.steps, place + 1
        while end < len(steps) and _level(steps[end]) > _level(steps[place]):
            end += 1
        return end - place - 1

    def _starters(self, place: int) -> list[int]:
        """The steps that this one lies under, the nearest first."""
        starters, level = [], _level(self.steps[place])
        while level >= 0 and (place := place - 1) >= 0:
            if _level(self.steps[place]) < level:
                starters.append(place)
                level = _level(self.steps[place])
        return starters

    def _arrange(self, cursor_on: Step | None) -> None:
        self._places = range(len(self.steps))
        if self._folded:
            starters = (n for n in self._places if self.steps[n].key in self._folded)
            under = {n: range(n + 1, n + 1 + self._inner(n)) for n in starters}
            self._hidden = {n: sum(self.steps[at].kind == "tool" for at in under[n]) for n in under}
            hidden = {at for places in under.values() for at in places}
            self._places = [place for place in self._places if place not in hidden]
        if cursor_on and not self.following:
            rows = (row for row, n in enumerate(self._places) if self.steps[n].key == cursor_on.key)
            self.cursor = next(rows, self.cursor)
        self._keep_up()

    def on_resize(self) -> None:
        self._keep_up()

    def _keep_up(self) -> None:
        following = self.following
        self.resize_to(len(self._places))
        self.following = following
        if following:
            self.cursor = max(self.row_count - 1, 0)
            self._to_the_end()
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

    def shows_cursor(self) -> bool:
        return self.has_focus

    def is_heading(self, row: int) -> bool:
        return self.steps[self._places[row]].kind == "prompt"

    def line(self, row: int, number: int) -> Sides:
        step = self.steps[place := self._places[row]]
        tone, is_wide = _TONES.get(step.kind, ""), self.size.width >= _ROOM_FOR_TIMES
        is_folded, after = step.key in self._folded, self.steps[place + 1 : place + 2]
        inner = self._hidden.get(place, 0)
        handle = "▸ " if is_folded else "▾ " if after and after[0].depth > step.depth else "  "
        left: list[Piece] = [
            (time.strftime("%H:%M:%S ", time.localtime(step.at)) * is_wide, "muted"),
            ("│ " * step.depth + (handle if step.kind != "prompt" or is_folded else ""), "muted"),
            (f"{text.symbol(step)} ", tone or step.status),
            (step.label, tone),
        ]
        if step.opens_turn and is_folded:
            return left, [(text.count(inner, "step"), "muted")]
        if step.kind != "tool":
            return left, [("rewound", "muted")] if step.rewound and step.kind == "prompt" else []
        seconds = max(round(time.time() - step.at), 0) if step.status.is_open else step.seconds
        note = text.step_note(step) or text.count(inner, "step") * is_folded
        plain = step.status is Status.DONE and not step.tests
        took = "" if seconds is None else text.duration(seconds)
        return left, [
            (note, "muted" if plain else step.status),
            (f" {took:>6}" if is_wide else f"{'  ' if note else ''}{took}".rstrip(), "muted"),
        ]
