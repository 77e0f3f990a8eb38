"""Calls for the person: a toast, the bell and, if they want it, the desktop."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from textual.app import App
from textual.events import Callback
from textual.notifications import Notification, Notify

from recorder.actions.attention import Alert, tell_desktop
from recorder.actions.sessions import title_of
from recorder.actions.workspace import WindowConfig
from recorder.model import Session, Status
from recorder.text import one_line
from tui.errands import off_screen

_REQUEST_SECONDS = 30
_ENDING_SECONDS = 6


class Alerts:
    def __init__(self, app: App[Any], config: WindowConfig) -> None:
        self._app = app
        self._config = config
        self._requests: dict[str, Notification] = {}

    def show(self, alert: Alert) -> None:
        session = alert.session
        self._withdraw(session.id)
        about = f"{one_line(session.project.name, 30)}: {one_line(title_of(session), 80)}"
        toast = Notification(about.removeprefix(": "), alert.words, markup=False)
        toast.timeout = _REQUEST_SECONDS if session.asks else _ENDING_SECONDS
        if session.asks:
            toast.severity = "warning"
            self._requests[session.id] = toast
        elif session.state is Status.FAILED or session.is_failing:
            toast.severity = "error"
        self._app.post_message(Notify(toast))
        if self._config.bell:
            self._app.bell()
        if self._config.desktop_notifications:
            self._app.run_worker(off_screen(partial(tell_desktop, alert.words)))

    def keep_only_open(self, sessions: Sequence[Session]) -> None:
        """A request's toast goes once it is answered, or its agent is gone."""
        if self._requests:
            for id in self._requests.keys() - {s.id for s in sessions if s.asks}:
                self._withdraw(id)

    def _withdraw(self, id: str) -> None:
        if toast := self._requests.pop(id, None):
            # Textual's public call removes every toast. This one queues behind the toast itself.
            self._app.post_message(Callback(partial(self._app._unnotify, toast)))
