"""What the sharing keys do. The report's code is imported late, after the first paint."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.screen import Screen
from textual.worker import Worker

from recorder.actions.live import Retried
from recorder.capture.archive import Archive
from recorder.errors import Problem
from recorder.model import Session
from recorder.text import one_line
from tui import clipboard
from tui.errands import Errands, off_screen
from tui.widgets.session_header import SessionHeader
from tui.widgets.share_bar import ShareBar, ShareStatus

if TYPE_CHECKING:
    from recorder.actions.sharing import Offer
    from recorder.report.contract import Visibility

_SETTLE_SECONDS = 0.25
"""A report's title takes a pass over the whole session, so it waits for the cursor to rest."""


class ShareFlows:
    def __init__(self, screen: Screen[Any], errands: Errands) -> None:
        self._screen = screen
        self._errands = errands
        self._shown: Session | None = None
        self._titles: dict[str, tuple[object, str]] = {}
        self._statuses: dict[str, ShareStatus] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._finding_title: Worker[None] | None = None

    def show(self, session: Session | None) -> None:
        """Its report's title, and what became of its last share."""
        self._shown = session
        id = session.id if session else ""
        as_of, title = self._titles.get(id, (None, None))
        self._screen.query_one(SessionHeader).show(session, title)
        self._screen.query_one(ShareBar).show(self._statuses.get(id))
        if session and as_of != _title_depends_on(session) and not self._finding_title:
            # Not yet a coroutine, which would warn if the window closed before it started.
            self._finding_title = self._screen.run_worker(partial(self._find_title, session))

    def start(self, id: str, flow: Callable[[str], Awaitable[None]]) -> None:
        """One thing at a time for each session, in the order that the keys were pressed."""

        async def in_turn() -> None:
            async with self._turns[id]:
                try:
                    await flow(id)
                except Problem as problem:
                    self._say(id, ShareStatus(str(problem), failed=True))

        self._screen.run_worker(in_turn())

    def retried(self, retried: Retried) -> None:
        self._say(retried.session_id, ShareStatus(retried.outcome, failed=retried.failed))

    def links_were_changed(self, changed: bool | None) -> None:
        if changed:
            self._statuses.clear()
            self.show(self._shown)

    async def share(self, id: str) -> None:
        def prepare(archive: Archive) -> "Offer":
            from recorder.actions import sharing
            from recorder.actions.reporting import saved_edits

            return sharing.prepare(archive, id, saved_edits(archive.folders, id), to=None)

        self._say(id, ShareStatus("Building the report…"))
        offer = await self._errands.run(prepare)
        await (self.review(id) if offer.must_ask("unlisted") else self._send(offer, "unlisted"))

    async def review(self, id: str, *, wider: bool = False) -> None:
        from tui.screens.review import Review

        approval = await self._screen.app.push_screen_wait(Review(self._errands, id, wider=wider))
        self._titles.pop(id, None)  # It may have been edited.
        self.show(self._shown)
        if approval:
            await self._send(*approval)
        elif id in self._statuses and not self._statuses[id].link:
            self._say(id, ShareStatus("Nothing was uploaded."))

    async def take_back(self, id: str) -> None:
        from recorder.actions import sharing
        from tui.screens.take_back import TakeBack

        folders = self._errands.folders
        shares = await off_screen(lambda: sharing.all_shares(folders))
        if not (newest := next((s for s in shares if s.session == id and not s.taken_back), None)):
            raise Problem("This session has no link to take back.")
        if await self._screen.app.push_screen_wait(TakeBack(newest)):
            self._say(id, ShareStatus("Taking it back…"))
            taken = await off_screen(lambda: sharing.unshare(folders, newest))
            self._say(id, ShareStatus(sharing.outcome(taken)))

    async def _send(self, offer: "Offer", visibility: "Visibility") -> None:
        from recorder.actions import sharing

        id, folders = offer.session.id, self._errands.folders
        self._say(id, ShareStatus("Uploading…"))
        sent = await off_screen(lambda: sharing.send(folders, offer, visibility))
        link = sent.url
        reach = (
            " It opens on this machine only: w shares wider."
            if offer.destination == "local"
            else ""
        )
        if visibility == "private":
            caveats = await off_screen(lambda: sharing.caveats(folders, sent))
            reach = f" L, then o, shows it to you.{caveats}"
        self._say(id, ShareStatus(f"{visibility.capitalize()}.{reach}", link))
        copied = await clipboard.copy(self._screen.app, link)
        self._say(id, ShareStatus(f"{visibility.capitalize()}. {copied}.{reach}", link))

    async def _find_title(self, session: Session) -> None:
        def find(archive: Archive) -> str:
            from recorder.actions.reporting import Material, saved_edits

            edits = saved_edits(archive.folders, session.id)
            return Material(archive, session.id).draft(edits).report.task.title

        await asyncio.sleep(_SETTLE_SECONDS)
        if self._shown and self._shown.id == session.id:
            try:
                title = await self._errands.run(find)
            except Problem as problem:
                title = f"(none: {problem})"
            self._titles[session.id] = _title_depends_on(session), title
        self._finding_title = None
        self.show(self._shown)

    def _say(self, id: str, status: ShareStatus) -> None:
        self._statuses[id] = status
        self.show(self._shown)
        if not self._shown or id != self._shown.id:
            self._screen.notify(one_line(f"{status.link} {status.text}", 1000), markup=False)


def _title_depends_on(session: Session) -> object:
    """It names what was changed, so it is composed again when a turn begins or ends."""
    return session.title, session.turns, session.state.is_open
