"""Where the person puts a report into their own words."""

from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Checkbox, Input, Label, Static, TextArea

from recorder.app.reports import OwnWords
from recorder.model.text import one_line
from recorder.report.edits import Edits, links_in
from recorder.system.errors import Problem
from tui.screens.dialog import Dialog
from tui.widgets.colors import MUTED, complaint
from tui.widgets.links import Linked, link

_LABELS = "Title from you", "Title from the agent"


class TitleOffers(Linked):
    def show(self, words: OwnWords, title: str) -> None:
        """`title` is the one that the person has given, if any."""
        lines = []
        for place, (label, offer) in enumerate(zip(_LABELS, words, strict=False)):
            if offer:
                box, tone = ("[x]", "bold $text-primary") if offer == title else ("[ ]", MUTED)
                line = Content.assemble(
                    (f"{place + 1} ", "bold $text-primary"),
                    (f"{box} {label}: ", tone),
                    one_line(offer),
                )
                lines.append(link(line, f"screen.take_title({place})"))
        self.display = bool(lines)
        self.update(Content("\n").join(lines))


class Composed(NamedTuple):
    """What a report has, or could take in, without the person's words."""

    title: str
    summary: str
    closing: str


class _Tick(Checkbox):
    """Textual's own shows an X either way, in another colour."""

    def watch_value(self) -> None:
        self.BUTTON_INNER = "x" if self.value else " "
        super().watch_value()

    def on_mount(self) -> None:
        self.watch_value()


class Wording(Dialog[Edits]):
    AUTO_FOCUS = "#title"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep", "Keep", priority=True),
        Binding("tab", "app.focus_next", "Next field"),
    ]
    heading = "Edit the report"

    def __init__(self, composed: Composed, edits: Edits, *, is_strict: bool) -> None:
        super().__init__()
        self._as_composed = composed
        self._edits = edits
        self._is_strict = is_strict
        self._sentence = edits.closing or composed.closing

    def contents(self) -> ComposeResult:
        edits, composed = self._edits, self._as_composed
        yield Label("Title")
        yield Input(edits.title or composed.title, id="title", compact=True)
        yield Label("Summary")
        yield TextArea(edits.summary or composed.summary, compact=True, highlight_cursor_line=False)
        yield Label("Links")
        yield Input(" ".join(edits.links), "https://…, with spaces between", compact=True)
        label = "Take in the agent's closing sentence"
        yield _Tick(label, bool(edits.closing), compact=True, disabled=not self._sentence)
        shown = f"“{self._sentence}”" if self._sentence else "It has none that may be shared."
        yield Static(Content(shown), id="closing")
        note = "Your words are redacted too. An empty field goes back to ours."
        yield Static(
            "Strict is on, so none of this is sent." if self._is_strict else note, id="note"
        )

    def action_keep(self) -> None:
        title, links = (field.value.strip() for field in self.query(Input))
        summary = " ".join(self.query_one(TextArea).text.split())
        # What was not touched stays composed, so that it keeps up with a session that grows.
        words = {
            "title": "" if title == self._as_composed.title else title,
            "summary": "" if summary == self._as_composed.summary else summary,
            "closing": self._sentence if self.query_one(_Tick).value else "",
        }
        try:
            self.answer(replace(self._edits, links=links_in(links), **words))
        except Problem as problem:
            self.query_one("#note", Static).update(complaint(problem))
