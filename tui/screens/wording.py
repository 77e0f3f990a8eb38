"""Where the person puts a report into their own words."""

from typing import ClassVar

from msgspec.structs import replace
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Checkbox, Input, Label, Static

from recorder.actions.reporting import Material
from recorder.errors import Problem
from recorder.report.contract import SUMMARY_UNITS, TITLE_UNITS
from recorder.report.edits import Edits, links_in
from recorder.text import one_line
from tui.errands import off_screen
from tui.screens.dialog import Dialog

_AS_COMPOSED = "Leave it empty for the one that stepreel composes"


class Wording(Dialog[Edits]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep", "Keep", priority=True),
        Binding("tab,down", "app.focus_next", "Next field"),
        Binding("up", "app.focus_previous", show=False),
    ]
    heading = "Edit the report"

    def __init__(self, material: Material, edits: Edits) -> None:
        super().__init__()
        self._material = material
        self._edits = edits
        self._sentence = edits.closing

    def contents(self) -> ComposeResult:
        edits = self._edits
        yield Label("Title")
        yield Input(edits.title, _AS_COMPOSED, max_length=TITLE_UNITS, id="title", compact=True)
        yield Label("Summary")
        yield Input(
            edits.summary, _AS_COMPOSED, max_length=SUMMARY_UNITS, id="summary", compact=True
        )
        yield Label("Links")
        yield Input(
            " ".join(edits.links), "https://…, with spaces between", id="links", compact=True
        )
        yield Checkbox("Take in the agent's closing sentence", bool(edits.closing), compact=True)
        yield Static(id="closing")
        strict = edits.strict or self._material.is_always_strict
        note = (
            "Strict is on, so none of this is sent." if strict else "Your words are redacted too."
        )
        yield Static(note, id="note")

    @work
    async def on_mount(self) -> None:
        try:
            self._sentence = self._sentence or await off_screen(self._material.closing_sentence)
        except Problem as problem:
            self._refuse(problem)
        shown = (
            f"“{one_line(self._sentence)}”" if self._sentence else "It has none that may be shared."
        )
        self.query_one("#closing", Static).update(Content(shown))
        self.query_one(Checkbox).disabled = not self._sentence

    def action_keep(self) -> None:
        title, summary, links = (field.value.strip() for field in self.query(Input))
        closing = self._sentence if self.query_one(Checkbox).value else ""
        try:
            words = {"title": title, "summary": summary, "closing": closing}
            self.dismiss(replace(self._edits, links=links_in(links), **words))
        except Problem as problem:
            self._refuse(problem)

    def _refuse(self, problem: Problem) -> None:
        self.query_one("#note", Static).update(Content.styled(str(problem), "$text-error"))
