"""Calls for the person: a notice, the bell and, if they want it, the desktop."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from textual.app import App
from textual.notifications import Notification

from recorder.agents import title_of
from recorder.app.alerts import Alert
from recorder.model.sessions import Session
from recorder.model.steps import Status
from recorder.model.text import one_line, whereabouts
from recorder.system.desktop import notify_desktop
from recorder.system.settings import WindowConfig
from tui.widgets.notice_bar import Notices
from tui.workers import in_thread

_REQUEST_SECONDS = 30
_ENDING_SECONDS = 6


class Alerts:
    def __init__(self, app: App[Any], notices: Notices, config: WindowConfig) -> None:
        self._notices = notices
        self._app = app
        self._config = config
        self._requests: dict[str, Notification] = {}

    def show(self, alert: Alert) -> None:
        session = alert.session
        self._withdraw(session.id)
        what = session.doing.label if session.asks and session.doing else title_of(session)
        where = f" ({one_line(whereabouts(session), 40)})" if session.project.name else ""
        room = max(self._app.size.width - len(alert.words) - 3, 20)
        notice = Notification(one_line(what + where, room), alert.words)
        notice.timeout = _REQUEST_SECONDS if session.asks else _ENDING_SECONDS
        if session.asks:
            notice.severity = "warning"
            self._requests[session.id] = notice
        elif session.state is Status.FAILED or session.is_failing:
            notice.severity = "error"
        self._notices.add(notice)
        if self._config.bell:
            self._app.bell()
        if self._config.desktop_notifications:
            self._app.run_worker(in_thread(partial(notify_desktop, alert.words)))

    def keep_only_open(self, sessions: Sequence[Session]) -> None:
        """A request's notice goes once it is answered, or its agent is gone."""
        if self._requests:
            for id in self._requests.keys() - {s.id for s in sessions if s.asks}:
                self._withdraw(id)

    def _withdraw(self, id: str) -> None:
        if notice := self._requests.pop(id, None):
            self._notices.remove(notice)
