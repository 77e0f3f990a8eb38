"""Asks before a link is taken back, since that is final."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from recorder.actions.sharing import Share, destination_named
from recorder.text import one_line
from tui.screens.dialog import Dialog


class TakeBack(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter", "confirm", "Take it back"),
        Binding("n", "close", "Keep it"),
    ]
    heading = "Take this link back?"

    def __init__(self, share: Share) -> None:
        super().__init__()
        self._share = share

    def contents(self) -> ComposeResult:
        share = self._share
        yield Static(Content.styled(one_line(share.title), "bold"))
        yield Static(Content(one_line(share.url or "It has no link yet.")))
        yield Static(
            f"It will never open again.{destination_named(share.destination).if_private}", id="note"
        )

    def action_confirm(self) -> None:
        self.answer(True)
