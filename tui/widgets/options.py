"""Things to choose from: in a list, or side by side on one line."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from textual.content import Content

from recorder.model.text import one_line
from tui.messages import Picked
from tui.widgets.colors import MUTED
from tui.widgets.links import Linked, link
from tui.widgets.rows import Rows, Sides

T = TypeVar("T")


class Option(NamedTuple, Generic[T]):
    value: T
    label: str
    note: str = ""


class OptionRows(Rows):
    OPENS_WITH = "choose"
    CLICKS_TO_OPEN = 1

    def __init__(self, options: Sequence[Option[Any]], start: int) -> None:
        super().__init__()
        self._options = options
        self.cursor = start

    def on_mount(self) -> None:
        self.resize_to(len(self._options))
        self.call_after_refresh(self.show_cursor)

    def line(self, row: int, number: int) -> Sides:
        return [(self._options[row].label, "")], [(self._options[row].note, "muted")]


class Choice(Linked):
    def __init__(self, label: str, options: Sequence[str], id: str) -> None:
        super().__init__(id=id)
        self._label = label
        self.offer(options, options[0])

    def offer(self, options: Sequence[str], value: str) -> None:
        self._options, self.value = options, value
        pieces = [Content.styled(self._label, MUTED)]
        for place, option in enumerate(options):
            name = one_line(option.partition("://")[2] or option)
            symbol, tone = ("●", "bold $text-primary") if option == value else ("○", MUTED)
            pieces.append(link(Content.styled(f"{symbol}\u00a0{name}", tone), f"pick({place})"))
        self.update(Content("  ").join(pieces))

    def step(self, by: int = 1) -> None:
        self.action_pick((self._options.index(self.value) + by) % len(self._options))

    def action_pick(self, place: int) -> None:
        self.offer(self._options, self._options[place])
        self.post_message(Picked(self.id or "", self.value))
