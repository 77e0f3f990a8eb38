"""Prompts and answers in full, with the tool steps folded between them.

Markdown is slow to lay out, so only what is in view is. The place is a passage and a line in it.
"""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from recorder.model import text
from recorder.model.steps import Status, Step
from tui.widgets.colors import TONES
from tui.widgets.markdown import laid_out

_WIDEST = 110
SAID = ("prompt", "message")


class Passage(NamedTuple):
    steps: tuple[Step, ...]
    """One that says something, or a run of others."""
    words: str = ""


class ConversationView(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", "start", show=False),
        Binding("end,G", "end", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._passages: list[Passage] = []
        self._top = 0, 0
        self._is_following = True
        self._unfolded: set[str] = set()
        self._all_unfolded = False
        self._laid: dict[int, list[Strip]] = {}
        self._laid_for: object = None
        self._in_view: list[tuple[int, Strip]] = []

    @property
    def first_step(self) -> Step | None:
        return self._passages[self._top[0]].steps[0] if self._passages else None

    def show(self, steps: Sequence[Step], said: dict[str, str]) -> None:
        before, self._passages = self._passages, []
        for is_said, run in groupby(steps, lambda step: step.key in said):
            if is_said:
                self._passages += [Passage((step,), said[step.key]) for step in run]
            else:
                self._passages.append(Passage(tuple(run)))
        self._laid = {
            n: s for n, s in self._laid.items() if before[n : n + 1] == self._passages[n : n + 1]
        }
        if self._top[0] >= len(self._passages):
            self._top = 0, 0
        self.refresh()

    def go_to(self, step: Step) -> None:
        keys = ([one.key for one in passage.steps] for passage in self._passages)
        self._put(next((n for n, own in enumerate(keys) if step.key in own), 0))

    def go_to_turn(self, direction: int) -> None:
        first = self._top[0] + (direction if direction > 0 or not self._top[1] else 0)
        places = range(first, len(self._passages) if direction > 0 else -1, direction)
        self._put(next((n for n in places if self._passages[n].steps[0].opens_turn), self._top[0]))

    def fold(self) -> None:
        self._all_unfolded, self._unfolded, self._laid = not self._all_unfolded, set(), {}
        self._top = (
            self._top[0],
            self._top[1] if self._passages and self._passages[self._top[0]].words else 0,
        )
        self.refresh()

    def action_start(self) -> None:
        self._put(0)

    def action_end(self) -> None:
        self._is_following = True
        self.refresh()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_move(self, lines: int) -> None:
        if self._passages:
            self._top = self._moved(self._top, lines)
            self._is_following = lines > 0 and self._top >= self._last_top()
            self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_click(self, event: events.Click) -> None:
        if (
            event.y < len(self._in_view)
            and not self._passages[place := self._in_view[event.y][0]].words
        ):
            self._unfolded ^= {self._passages[place].steps[0].key}
            self._laid.pop(place, None)
            self._put(*(self._top if self._top[0] != place else (place, 0)))

    def _put(self, passage: int, line: int = 0) -> None:
        self._top, self._is_following = (passage, line), False
        self.refresh()

    def _moved(self, top: tuple[int, int], lines: int) -> tuple[int, int]:
        place, line = top[0], top[1] + lines
        while line < 0 and place:
            place -= 1
            line += len(self._strips(place))
        while line >= len(self._strips(place)) and place + 1 < len(self._passages):
            line -= len(self._strips(place))
            place += 1
        return place, max(line, 0)

    def _last_top(self) -> tuple[int, int]:
        last = len(self._passages) - 1
        return self._moved((last, 0), len(self._strips(last)) - 1 - self.size.height)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._in_view = []
        if self._passages and self.size.width > 8:
            self._top = self._last_top() if self._is_following else self._moved(self._top, 0)
            place, line = self._top
            while place < len(self._passages) and len(self._in_view) < self.size.height:
                self._in_view += [
                    (place, s) for s in self._strips(place)[line : line + self.size.height]
                ]
                place, line = place + 1, 0
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        strip = self._in_view[y][1] if y < len(self._in_view) else Strip([])
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _strips(self, place: int) -> list[Strip]:
        if self._laid_for != (self.size.width, self.app.theme):
            self._laid, self._laid_for = {}, (self.size.width, self.app.theme)
        if place not in self._laid:
            passage = self._passages[place]
            lines = self._said(passage) if passage.words else self._done(passage.steps)
            self._laid[place] = [*map(Strip, lines), Strip([])]
        return self._laid[place]

    def _said(self, passage: Passage) -> list[list[Segment]]:
        step, width = passage.steps[0], min(self.size.width, _WIDEST) - 2
        colour = self._piece("", Status.RUNNING).style
        accent = colour.color.name if colour and colour.color else "default"
        lines = laid_out(passage.words, width, accent, is_dark=self.app.current_theme.dark)
        if step.kind != "prompt":
            return [[Segment("  "), *line] for line in lines]
        when = time.strftime(" %a %H:%M", time.localtime(step.at))
        if step.rewound:
            when += " rewound"
        heading = [self._piece("You", "bold $text-primary"), self._piece(when, "muted")]
        return [[self._piece("┃ ", Status.RUNNING), *line] for line in (heading, *lines)]

    def _done(self, steps: tuple[Step, ...]) -> list[list[Segment]]:
        is_unfolded = self._all_unfolded != (steps[0].key in self._unfolded)
        if not (is_unfolded or steps[1:]) or all(step.kind != "tool" for step in steps):
            return list(map(self._step, steps))
        verbs = Counter(step.action.verb.replace("_", " ") for step in steps if step.action)
        kinds = ", ".join(f"{verb} {number}" for verb, number in verbs.most_common(4))
        words = f"  {'▾' if is_unfolded else '▸'} {text.count(len(steps), 'step')}: {kinds}"
        failed = sum(step.status is Status.FAILED for step in steps)
        summary = [
            self._piece(words, "muted"),
            self._piece(f"  ✗ {failed} failed" if failed else "", Status.FAILED),
        ]
        return [summary, *(self._step(s) for s in steps if is_unfolded or s.status.is_open)]

    def _step(self, step: Step) -> list[Segment]:
        note = f"  {text.step_note(step)}"
        label = text.one_line(step.label, max(self.size.width - len(note) - 6 - 2 * step.depth, 10))
        symbol = self._piece(f"  {'│ ' * step.depth}{text.symbol(step)} ", step.status)
        return [symbol, self._piece(label, "muted"), self._piece(note, step.status)]

    def _piece(self, words: str, tone: str) -> Segment:
        style = self.visual_style + Style.parse(TONES.get(tone, tone), self.app.theme_variables)
        return Segment(words, style.rich_style)
