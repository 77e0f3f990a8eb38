"""Sessions on the left, the live timeline on the right, and sharing below."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer, Static

from recorder.actions.live import Live
from recorder.errors import Problem
from recorder.model import Session
from recorder.text import count
from tui.messages import NewsArrived, SessionChosen, ShareRetried
from tui.sharer import Sharer, copy_to_system_clipboard
from tui.threads import off_screen
from tui.widgets.session_header import SessionHeader
from tui.widgets.session_list import SessionList
from tui.widgets.share_bar import ShareBar, ShareStatus
from tui.widgets.timeline import Timeline

if TYPE_CHECKING:
    from recorder.actions.sharing import Offer
    from recorder.report.contract import Visibility

_SAMPLE = "SAMPLE SESSION: made up, and played through the real hook. Nothing is kept."
_SETTLE_SECONDS = 0.25
"""A report's title takes a pass over the whole session, so it waits for the cursor to rest."""


class MainScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "share", "Share"),
        Binding("S", "review", "Review first"),
        Binding("u", "take_back", "Take back"),
        Binding("w", "review(True)", "Share wider", show=False),
        Binding("left,h", "app.focus('sessions')", "Sessions", show=False),
        Binding("right,l", "app.focus('timeline')", "Timeline", show=False),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, live: Live, sharer: Sharer, *, is_sample: bool) -> None:
        super().__init__()
        self._live = live
        self._sharer = sharer
        self._is_sample = is_sample
        self._shown: Session | None = None
        self._titles: dict[str, tuple[object, str]] = {}
        self._statuses: dict[str, ShareStatus] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._finding_title = False

    def compose(self) -> ComposeResult:
        if self._is_sample:
            yield Static(_SAMPLE, id="sample")
        with Horizontal(id="panes"):
            yield SessionList(id="sessions")
            with Vertical(id="session"):
                yield SessionHeader()
                yield Timeline(id="timeline")
        yield ShareBar()
        yield Footer()

    @on(NewsArrived)
    def _show(self, message: NewsArrived) -> None:
        news, sessions = message.news, self.query_one(SessionList)
        sessions.show(news.sessions)
        sessions.border_title = count(len(news.sessions), "session")
        done, total = news.importing or (0, 0)
        sessions.border_subtitle = f"importing {done:,} of {total:,}" if total else ""
        # News from before the cursor last moved is followed by the right one.
        if (news.selected and news.selected.id) == self._selected_id:
            self._shown = news.selected
            self.query_one(Timeline).show(self._selected_id or "", news.steps)
            self._show_header()
            self._show_status()

    @on(ShareRetried)
    def _show_retried(self, message: ShareRetried) -> None:
        id, outcome, failed = message.retried
        self._say(id, ShareStatus(outcome, failed=failed))

    @on(SessionChosen)
    def _select(self, message: SessionChosen) -> None:
        self._live.select(message.session_id)

    @property
    def _selected_id(self) -> str | None:
        selected = self.query_one(SessionList).selected
        return selected.id if selected else None

    def _show_header(self) -> None:
        session = self._shown
        as_of, title = self._titles.get(session.id if session else "", (None, None))
        self.query_one(SessionHeader).show(session, title)
        if session and as_of != _title_depends_on(session) and not self._finding_title:
            self._finding_title = True
            self._find_title(session)

    @work
    async def _find_title(self, session: Session) -> None:
        await asyncio.sleep(_SETTLE_SECONDS)
        if session.id == self._selected_id:
            try:
                title = await off_screen(lambda: self._sharer.report_title(session.id))
            except Problem as problem:
                title = f"(none: {problem})"
            self._titles[session.id] = _title_depends_on(session), title
        self._finding_title = False
        self._show_header()

    def _show_status(self) -> None:
        self.query_one(ShareBar).show(self._statuses.get(self._selected_id or ""))

    def _say(self, session_id: str, status: ShareStatus) -> None:
        self._statuses[session_id] = status
        self._show_status()
        if session_id != self._selected_id:
            self.notify(f"{status.link} {status.text}".strip(), markup=False)

    def action_share(self) -> None:
        self._on_selected(self._share)

    def action_review(self, wider: bool = False) -> None:
        self._on_selected(lambda id: self._review(id, wider=wider))

    def action_take_back(self) -> None:
        self._on_selected(self._take_back)

    @work
    async def _on_selected(self, flow: Callable[[str], Awaitable[None]]) -> None:
        """One thing at a time for each session, in the order that the keys were pressed."""
        if not (id := self._selected_id):
            return
        async with self._turns[id]:
            try:
                await flow(id)
            except Problem as problem:
                self._say(id, ShareStatus(str(problem), failed=True))

    async def _share(self, id: str) -> None:
        self._say(id, ShareStatus("Building the report…"))
        offer = await off_screen(lambda: self._sharer.prepare(id))
        await (self._review(id) if offer.must_ask("unlisted") else self._send(offer, "unlisted"))

    async def _review(self, id: str, *, wider: bool = False) -> None:
        from tui.screens.review import Review  # Deferred: it brings the report's code with it.

        destinations = await off_screen(self._sharer.destinations)
        start = int(wider and destinations[0] == "local")
        if approval := await self.app.push_screen_wait(
            Review(self._sharer, id, destinations, start)
        ):
            await self._send(*approval)
        elif id in self._statuses and not self._statuses[id].link:
            self._say(id, ShareStatus("Nothing was uploaded."))

    async def _send(self, offer: "Offer", visibility: "Visibility") -> None:
        id = offer.session.id
        self._say(id, ShareStatus("Uploading…"))
        link = (await off_screen(lambda: self._sharer.send(offer, visibility))).url
        reach = " It opens on this machine only: w shares wider." * (offer.destination == "local")
        if visibility == "private":
            reach = " `stepreel open` shows it to you."
        self._say(id, ShareStatus(f"{visibility.capitalize()}.{reach}", link))
        if await off_screen(lambda: copy_to_system_clipboard(link)):
            copied = "Copied"
        else:  # The terminal does not say whether this worked.
            self.app.copy_to_clipboard(link)
            copied = "Copied, if your terminal allows"
        self._say(id, ShareStatus(f"{visibility.capitalize()}. {copied}.{reach}", link))

    async def _take_back(self, id: str) -> None:
        self._say(id, ShareStatus("Taking it back…"))
        self._say(id, ShareStatus(await off_screen(lambda: self._sharer.take_back(id))))


def _title_depends_on(session: Session) -> object:
    """A later turn can show that a word of the title is a secret."""
    return session.title, session.turns, session.state.is_open
