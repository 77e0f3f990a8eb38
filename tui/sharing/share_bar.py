"""The Share button, and what became of the last share."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from recorder.model.text import as_message
from tui.widgets.colors import MUTED, WRONG
from tui.widgets.links import Linked, link


class ShareStatus(NamedTuple):
    text: str
    link: str = ""
    failed: bool = False


_RESTING = ShareStatus("Only the redacted report is shared. The timeline stays here.")


class ShareBar(Horizontal):
    _status = _RESTING

    def compose(self) -> ComposeResult:
        yield Linked(link(Content("  Share  "), "screen.share"), id="share")
        yield Static(_words(_RESTING), id="share-status")

    def show(self, status: ShareStatus | None) -> None:
        if (status := status or _RESTING) != self._status:
            self._status = status
            self.query_one("#share-status", Static).update(_words(status))


def _words(status: ShareStatus) -> Content:
    address = [(status.link, "bold underline"), ("\n", "")] if status.link else []
    return Content.assemble(*address, (as_message(status.text), WRONG if status.failed else MUTED))
