"""What every screen above the main one has in common."""

from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from recorder.app.inbox import News
from tui.widgets.links import KeyBar
from tui.widgets.notice_bar import NoticeBar

T = TypeVar("T")

_CLOSE = Binding("escape,q", "close", "Close")


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [_CLOSE]
    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    SCOPED_CSS = False
    heading = ""

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as dialog:
            dialog.border_title = Content(self.heading)
            yield from self.contents()
        yield NoticeBar()
        yield KeyBar([*self.BINDINGS, _CLOSE])

    def hear(self, news: News) -> None:
        """A screen that follows the selected session overrides it."""

    def answer(self, result: T | None) -> None:
        """A second click or key that is already on its way must not close the screen below."""
        if self.is_active:
            self.workers.cancel_node(self)  # Now, since the widgets go before Textual does so.
            self.dismiss(result)

    def action_close(self) -> None:
        self.answer(None)

    def on_click(self, event: events.Click) -> None:
        is_on_footer = event.screen_y == self.size.height - 1
        if not is_on_footer and not self.query_one("#dialog").region.contains_point(
            event.screen_offset
        ):
            self.action_close()
