"""Asks once for each project whether its names may go into its reports."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from recorder.app.reports import NamesQuestion
from tui.screens.dialog import Dialog
from tui.widgets.colors import MUTED
from tui.widgets.options import Choice, Option, OptionRows

WHERE = "Where should links go? It is asked once"
NAMES = "kept out", "put in"


def as_content(question: NamesQuestion) -> Content:
    closed, opened, *names = question.preview
    return Content.assemble(
        (question.words, "$text-warning"),
        f"\n{closed}\n{opened}",
        ("".join(f"\n{line}" for line in names), MUTED),
    )


class Answer(NamedTuple):
    opens_names: bool
    destination: str = ""


class FirstShare(Dialog[Answer]):
    """With `places`, it also asks where links should go."""

    AUTO_FOCUS = "OptionRows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Share"),
        Binding("n", "step", "Names in or out"),
    ]

    def __init__(
        self, question: NamesQuestion, places: Sequence[Option[str]] = (), start: int = 0
    ) -> None:
        super().__init__()
        self.heading = WHERE if places else "Names in reports"
        self._question, self._places = question, places
        self._rows = OptionRows(places, start)
        self._rows.styles.height = len(places)
        self._names = Choice("Names (n)", NAMES, "names")

    def contents(self) -> ComposeResult:
        if self._places:
            yield self._rows
        with VerticalScroll():
            yield Static(as_content(self._question))
        yield self._names

    def action_step(self) -> None:
        self._names.step()

    def action_choose(self) -> None:
        place = self._places[self._rows.cursor].value if self._places else ""
        self.answer(Answer(self._names.value == NAMES[1], place))
