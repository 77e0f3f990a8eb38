"""Shows each session's report title, and what became of its last share."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from textual.screen import Screen
from textual.worker import Worker

from recorder.app.reports import ReportBuilder, saved_edits
from recorder.app.retry import Retried
from recorder.ingest.archive import Archive
from recorder.model.sessions import Session
from recorder.model.text import as_message
from recorder.system.errors import Problem
from tui.sharing.share_bar import ShareBar, ShareStatus
from tui.widgets.session_header import SessionHeader
from tui.workers import Workers

_ROWS_FOR_ALL = 28
_SETTLE_SECONDS = 0.25
"""A report's title takes a pass over the whole session, so it waits for the cursor to rest."""
_RUNNING_SECONDS = 3
"""A running session's title changes with each new file, and its steps must show first."""


class ShareState:
    def __init__(self, screen: Screen[Any], workers: Workers) -> None:
        self.screen = screen
        self.workers = workers
        self._shown: Session | None = None
        self._titles: dict[str, tuple[object, str]] = {}
        self.statuses: dict[str, ShareStatus] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._finding_title: Worker[None] | None = None

    def show(self, session: Session | None) -> None:
        """Shows its report's title, and what became of its last share."""
        self._shown = session
        id = session.id if session else ""
        as_of, title = self._titles.get(id, (None, None))
        header, bar = self.screen.query_one(SessionHeader), self.screen.query_one(ShareBar)
        # A low window needs its rows for the timeline, until there is a share to tell of.
        has_room = self.screen.app.size.height >= _ROWS_FOR_ALL
        header.shows_report_title = has_room
        bar.display = has_room or id in self.statuses
        header.show(session, title)
        bar.show(self.statuses.get(id))
        if session and as_of != _title_depends_on(session) and not self._finding_title:
            # Not yet a coroutine, which would warn if the window closed before it started.
            self._finding_title = self.screen.run_worker(partial(self._find_title, session))

    def start(self, id: str, flow: Callable[[], Awaitable[None]]) -> None:
        """One thing at a time for each session, in the order that the keys were pressed."""

        async def in_turn() -> None:
            async with self._turns[id]:
                try:
                    await flow()
                except Problem as problem:
                    self.say(id, ShareStatus(str(problem), failed=True))

        self.screen.run_worker(in_turn())

    def edited(self) -> None:
        """Opening a project's names changes the titles of all its sessions."""
        self._titles.clear()
        self.show(self._shown)

    def retried(self, retried: Retried) -> None:
        self.say(retried.session_id, ShareStatus(retried.outcome, failed=retried.failed))

    def links_were_changed(self, changed: bool | None) -> None:
        if changed:
            self.statuses.clear()
            self.show(self._shown)

    async def _find_title(self, session: Session) -> None:
        def find(archive: Archive) -> str:
            edits = saved_edits(archive.folders, session.id)
            return ReportBuilder(archive, session.id).draft(edits).report.task.title

        due = time.monotonic() + _RUNNING_SECONDS
        await asyncio.sleep(_SETTLE_SECONDS)
        while (
            self._is_running(session.id) and session.id in self._titles and time.monotonic() < due
        ):
            await asyncio.sleep(_SETTLE_SECONDS)
        if self._shown and self._shown.id == session.id:
            try:
                title = await self.workers.run(find)
            except Problem as problem:
                title = f"(none: {problem})"
            self._titles[session.id] = _title_depends_on(session), title
        self._finding_title = None
        self.show(self._shown)

    def _is_running(self, id: str) -> bool:
        return bool(self._shown and self._shown.id == id and self._shown.state.is_open)

    def say(self, id: str, status: ShareStatus) -> None:
        self.statuses[id] = status
        self.show(self._shown)
        if not self._shown or id != self._shown.id:
            self.screen.notify(as_message(f"{status.link} {status.text}"), markup=False)


def _title_depends_on(session: Session) -> object:
    """It names what was changed, so it is composed again when that or the turn changes."""
    work = session.net.files, bool(session.totals.tool_calls)
    return session.title, session.turns, session.state.is_open, work
