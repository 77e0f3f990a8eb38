"""Every key, and what the symbols mean."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from recorder.model import text
from recorder.model.steps import Status
from tui.keys import KEYS, shown
from tui.screens.dialog import Dialog
from tui.widgets.colors import MUTED
from tui.widgets.shape_strip import LOOKS

_BASICS = "Arrows and h j k l move.  g G go to the ends.  Ctrl-P has themes.  q quits."


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close", show=False)]
    heading = "Keys"

    def contents(self) -> ComposeResult:
        with VerticalScroll():
            with Horizontal():
                for names in ("Session", "Timeline"), ("All sessions", "Share"):
                    yield Static(Content("\n\n").join(map(self._group, names)))
            strip = [
                Content.assemble((symbol, tone), f" {name}")
                for symbol, tone, name in LOOKS.values()
            ]
            yield Static(
                Content.assemble(
                    (f"{_BASICS}\n", MUTED),
                    ("Steps  ", "bold"),
                    "  ".join(map(text.state, Status)),
                    ("\nStrip  ", "bold"),
                    Content("  ").join(strip),
                )
            )

    def _group(self, name: str) -> Content:
        lines = [Content.styled(name, "bold")]
        for binding in KEYS[name]:
            keys = f"{shown(self.app, binding):>6}  ", "bold $text-primary"
            lines.append(Content.assemble(keys, binding.tooltip))
        return Content("\n").join(lines)
