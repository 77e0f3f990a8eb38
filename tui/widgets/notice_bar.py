"""Notices, in lines of their own above the keys. A toast would cover what the person is reading."""

from typing import Any

from textual.app import App
from textual.content import Content
from textual.notifications import Notification
from textual.widgets import Static

from recorder.model.text import as_message, one_line

_SHOWN = 3
_LOOKS = {"information": "$text-primary", "warning": "$text-warning", "error": "$text-error"}


class Notices:
    """One for the app. Every screen's bar shows the same."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._current: list[Notification] = []

    def add(self, notice: Notification) -> None:
        same = notice.title, notice.message
        self._current = [*(n for n in self._current if (n.title, n.message) != same), notice]
        self._app.set_timer(notice.timeout, lambda: self.remove(notice))
        self._draw()

    def remove(self, *notices: Notification) -> None:
        self._current = [notice for notice in self._current if notice not in notices]
        self._draw()

    def clear(self) -> None:
        self.remove(*self._current)

    @property
    def lines(self) -> list[Content]:
        """The newest, but requests before all else."""
        ranked = sorted(self._current, key=lambda notice: notice.severity == "warning")
        return [
            Content.assemble(
                (f"▌{one_line(n.title)}{': ' if n.title else ''}", f"bold {_LOOKS[n.severity]}"),
                as_message(n.message),
            )
            for n in ranked[-_SHOWN:]
        ]

    def _draw(self) -> None:
        for screen in self._app.screen_stack:
            for bar in screen.query(NoticeBar):
                bar.draw()


class NoticeBar(Static):
    @property
    def _notices(self) -> Notices:
        notices: Notices = vars(self.app)["notices"]
        return notices

    def on_mount(self) -> None:
        self.draw()

    def draw(self) -> None:
        self.display = bool(lines := self._notices.lines)
        self.update(Content("\n").join(lines))

    def on_click(self) -> None:
        self._notices.clear()
