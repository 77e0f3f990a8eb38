"""The Share button, and what became of the last share."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Button, Static

from recorder.text import one_line
from tui.tones import MUTED, WRONG


class ShareStatus(NamedTuple):
    text: str
    link: str = ""
    failed: bool = False


_RESTING = ShareStatus("Only the redacted report is shared. The timeline stays here.")


class ShareBar(Horizontal):
    _status: ShareStatus | None = None

    def compose(self) -> ComposeResult:
        button = Button("Share", id="share", variant="primary", compact=True, action="screen.share")
        button.can_focus = False
        yield button
        yield Static(_RESTING.text, id="share-status")

    def show(self, status: ShareStatus | None) -> None:
        if status == self._status:
            return
        self._status, status = status, status or _RESTING
        link = [(status.link, "bold underline"), ("\n", "")] if status.link else []
        words = one_line(status.text, 1000), WRONG if status.failed else MUTED
        self.query_one("#share-status", Static).update(Content.assemble(*link, words))
