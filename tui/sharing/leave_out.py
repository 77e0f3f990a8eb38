"""Where the person leaves files and steps out of a report."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from recorder.model import text
from recorder.model.steps import Step
from recorder.report.edits import Edits
from tui.screens.dialog import Dialog
from tui.widgets.rows import Rows, Sides

_NOTE = "A file that is left out is named nowhere. Totals do not change."


class Ticks(Rows):
    OPENS_WITH = "tick"
    CLICKS_TO_OPEN = 1

    def __init__(self, steps: Sequence[Step], edits: Edits) -> None:
        super().__init__()
        files = {path for step in steps if step.action for path in step.action.paths}
        self._items: list[str | Step] = [*sorted(files), *(step for step in steps if step.action)]
        self.edits = edits

    def on_mount(self) -> None:
        self.resize_to(len(self._items))

    def tick(self) -> None:
        edits = self.edits
        for item in self._items[self.cursor : self.cursor + 1]:
            if isinstance(item, str):
                self.edits = replace(edits, without_files=edits.without_files ^ {item})
            else:
                self.edits = replace(edits, without_steps=edits.without_steps ^ {item.key})
        self.refresh()

    def line(self, row: int, number: int) -> Sides:
        if isinstance(item := self._items[row], str):
            kind, label, is_out = "file", item, item in self.edits.without_files
        else:
            kind, label = "step", f"{text.symbol(item)} {item.label}"
            is_out = item.key in self.edits.without_steps
        box = ("[ ] ", "muted") if is_out else ("[x] ", "done")
        left = [box, (f"{kind}  ", "muted"), (label, "muted" if is_out else "")]
        return left, [("left out" if is_out else "", "needs_you")]


class LeaveOut(Dialog[Edits]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "In or out"),
        Binding("enter", "close", show=False),
    ]
    heading = "Files and steps in the report"

    def __init__(self, steps: Sequence[Step], edits: Edits) -> None:
        super().__init__()
        self._ticks = Ticks(steps, edits)

    def contents(self) -> ComposeResult:
        yield self._ticks
        yield Static(_NOTE, id="note")

    def action_tick(self) -> None:
        self._ticks.tick()

    def action_close(self) -> None:
        """However it is closed, what was left out stays out."""
        self.answer(self._ticks.edits)
