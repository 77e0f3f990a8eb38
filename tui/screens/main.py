"""Sessions on the left, the live timeline on the right, and sharing below.

The sharing screens are imported when they are opened, since the network's libraries are slow.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Any, ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from recorder.agents import agent_title
from recorder.app.inbox import News
from recorder.app.live import Live
from recorder.app.sessions import mark_seen
from recorder.index.database import ImportProgress
from recorder.index.filters import Filter
from recorder.index.search import Hit
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.model.text import as_message, count, one_line, whereabouts
from recorder.system.errors import Problem
from tui import keys
from tui.desktop import resume
from tui.messages import SessionChosen, StepPointedAt
from tui.screens.changes import ChangesScreen
from tui.screens.conversation import Conversation
from tui.screens.help import Help
from tui.screens.inspector import Inspector
from tui.screens.picker import Picker
from tui.screens.search import Search
from tui.screens.stats import StatsScreen
from tui.sharing.share_bar import ShareBar
from tui.sharing.state import ShareState
from tui.widgets.filter_bar import NAMES, FilterBar, options_for
from tui.widgets.links import KeyBar
from tui.widgets.notice_bar import NoticeBar
from tui.widgets.session_header import SessionHeader
from tui.widgets.session_list import SessionList
from tui.widgets.shape_strip import ShapeStrip
from tui.widgets.timeline import Timeline
from tui.widgets.welcome import Welcome
from tui.workers import Workers, in_thread

if TYPE_CHECKING:
    from recorder.app.review import Place
    from tui.sharing.flows import ShareFlows


_SAMPLE = "SAMPLE SESSIONS, not kept. Try r (review), D then u (undo) and H (hand off)."
_GLANCE_SECONDS = 0.5
_PAUSED = "Recording is paused. `stepreel resume` ends the pause."


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#sessions"
    BINDINGS: ClassVar[list[BindingType]] = [*keys.ALL, Binding("x", "decline", show=False)]

    def __init__(self, live: Live, workers: Workers, *, is_sample: bool) -> None:
        super().__init__()
        self.sharing = ShareState(self, workers)
        self._live = live
        self._workers = workers
        self._is_sample = is_sample
        self._news = live.first_paint()
        self._filter = Filter()
        self._listed: tuple[Sequence[Session], Filter] | None = None
        self._labels: dict[str, tuple[str, str]] = {}
        self._query = self._banner = ""
        self._is_settling = True
        """Until the first import ends or the person acts, the cursor keeps to the first row."""
        self._landing: tuple[str, str, float] | None = None
        """The session, the step and the time to go to, once that session is shown."""
        self._sessions = SessionList(id="sessions")
        self._timeline = Timeline(id="timeline")

    def compose(self) -> ComposeResult:
        yield Static(id="banner", markup=False)
        yield Welcome(self._workers, is_sample=self._is_sample)
        with Horizontal(id="panes"):
            with Vertical(id="list"):
                yield FilterBar()
                yield self._sessions
            with Vertical(id="session"):
                yield SessionHeader()
                yield ShapeStrip()
                yield self._timeline
        yield ShareBar()
        yield NoticeBar()
        yield KeyBar(keys.ALL)

    def on_mount(self) -> None:
        self.show(self._news)

    def on_resize(self) -> None:
        self.show(self._news)

    def show(self, news: News) -> None:
        self._news = news
        self._show_banner(
            _SAMPLE if self._is_sample else _PAUSED if news.paused else news.trouble or news.clash
        )
        self.query_one(Welcome).show_progress(news.importing, len(news.sessions))
        self._show_sessions()
        # News from before the cursor last moved is followed by the right one.
        if not (chosen := self._sessions.selected) or (
            news.selected and news.selected.id == chosen.id
        ):
            self._show_selected()

    def _show_banner(self, words: str) -> None:
        if words != self._banner:
            self._banner, banner = words, self.query_one("#banner", Static)
            banner.display = bool(words)
            banner.update(as_message(words))

    def _show_sessions(self) -> None:
        news, every = self._news, self._news.sessions
        is_filtered = self._filter != Filter()
        if is_filtered and news.filtered_by != self._filter:  # The index has yet to answer.
            return
        if not self._listed or self._listed[0] is not every or self._listed[1] != self._filter:
            self._listed, shown = (every, self._filter), every
            if is_filtered:  # Those that need the person are never hidden.
                shown = [s for s in every if s.asks or s.id in news.matching]
            self._sessions.show(shown, news.unseen, at_top=self._is_settling)
            self.query_one(FilterBar).show(self._filter)
        if not self._news.is_whole:
            return
        self._is_settling &= bool(self._news.importing)
        hidden = len(every) - self._sessions.row_count
        progress = self._news.importing or ImportProgress()
        stage, done = progress.stage
        notes = (
            f"{hidden:,} hidden" if hidden else "",
            f"{stage} {done:,}/{progress.total:,}" if progress.total else "",
        )
        title = count(self._sessions.row_count, "session")
        self._label("#list", title, " · ".join(filter(None, notes)))

    def _label(self, selector: str, title: str, subtitle: str = "") -> None:
        """Textual repaints a whole pane when its title is set, even to the same words."""
        if self._labels.get(selector) != (title, subtitle):
            self._labels[selector], pane = (title, subtitle), self.query_one(selector)
            pane.border_title, pane.border_subtitle = Content(title), Content(subtitle)

    def _show_selected(self) -> None:
        session = self._news.selected if self._sessions.selected else None
        steps = self._news.steps if session else ()
        self.query_one(SessionHeader).is_filtered = bool(self._news.sessions)
        self.sharing.show(session)
        self._label("#session", _about(session) if session else "")
        is_open = bool(session and session.state.is_open)
        self._timeline.show(session.id if session else "", steps, is_open=is_open)
        self.query_one(ShapeStrip).show(steps)
        if session and (landing := self._landing) and landing[0] == session.id:
            self._landing = None
            self._timeline.land(*landing[1:])

    def person_acted(self) -> None:
        """Only that shows that they have seen the session under the cursor."""
        self._is_settling = False
        self.set_timer(_GLANCE_SECONDS, self._mark_seen)
        self._mark_seen()

    def _mark_seen(self) -> None:
        if (session := self._sessions.selected) and session.id in self._news.unseen:
            Thread(target=mark_seen, args=[self._workers.folders, session]).start()

    @on(SessionChosen)
    def _select(self, message: SessionChosen) -> None:
        if message.session_id:
            self._live.select(message.session_id)
        self.show(self._news)

    @on(StepPointedAt)
    def _point_at(self, message: StepPointedAt) -> None:
        self._timeline.land(message.step.key, message.step.at)

    def action_share(self) -> None:
        self._start(lambda flows: flows.share())

    def action_preview(self, wider: bool = False) -> None:
        self._start(lambda flows: flows.preview(wider=wider))

    def action_take_back(self) -> None:
        self._start(lambda flows: flows.take_back())

    def _start(self, flow: Callable[["ShareFlows"], Awaitable[None]]) -> None:
        def flows_of(id: str) -> "ShareFlows":
            from tui.sharing.flows import ShareFlows  # The network's libraries are slow to import.

            return ShareFlows(self.sharing, id)

        async def run(id: str) -> None:
            await flow(await in_thread(partial(flows_of, id)))

        if session := self._sessions.selected:
            self.sharing.start(session.id, partial(run, session.id))

    def action_shares(self) -> None:
        from tui.sharing.shares import Shares

        self.app.push_screen(Shares(self._workers.folders), self.sharing.links_were_changed)

    async def action_filter(self, field: str) -> None:
        if field == "tests":
            following = {None: "failed", "failed": "failing"}.get(self._filter.tests)
            self._set_filter(self._filter._replace(tests=following))
            return
        try:
            options = await self._workers.run(lambda a: options_for(a.index, field, self._filter))
        except Problem as problem:
            self.notify(str(problem), timeout=10)
            return
        start = next((n for n, option in enumerate(options) if option.value == self._filter), 0)
        self.app.push_screen(
            Picker(f"Filter by {NAMES[field].lower()}", options, start), self._set_filter
        )

    def action_clear_filter(self) -> None:
        self._set_filter(Filter())

    def _set_filter(self, wanted: Filter | None) -> None:
        if wanted is not None:
            self._filter = wanted
            self._live.set_filter(wanted)
            self.show(self._news)

    async def action_search(self) -> None:
        def land(hit: "Hit | None") -> None:
            self._query = search.words
            if hit:
                self._go_to(hit.session_id, hit.step, hit.at)

        selected = self._sessions.selected
        search = Search(self._workers, self._query, selected.id if selected else None)
        await self.app.push_screen(search, land)

    def action_inspect(self) -> None:
        if (step := self._timeline.selected) and (id := self._timeline.session_id):
            self._timeline.focus()
            inspector = Inspector(self._workers, id, self._timeline.steps, step, self._query)
            self.app.push_screen(inspector, self._land_on)

    def action_fold(self) -> None:
        self._timeline.fold()

    def action_jump(self, target: str, direction: int) -> None:
        if not self._timeline.jump(target, direction):
            self.notify(f"This session has no {target}.", timeout=2)

    def action_fold_all(self) -> None:
        self._timeline.fold_all()

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        (self._timeline if self.has_class("zoomed") else self._sessions).focus()

    def action_go_left(self) -> None:
        self.remove_class("zoomed")
        self._sessions.focus()

    def action_changes(self) -> None:
        if self._timeline.session_id:
            screen = ChangesScreen(self._workers, self._news, self._timeline.selected)
            self.app.push_screen(screen, self._land_on)

    def action_review(self) -> None:
        def land(place: "Place | None") -> None:
            if place:
                self._go_to(place.session.id, place.step.key, place.step.at)
                self._timeline.focus()

        from tui.screens.review import ReviewScreen

        if session := self._sessions.selected:
            self.app.push_screen(ReviewScreen(self._workers, session), land)

    def _go_to(self, id: str, step: str, at: float) -> None:
        self._landing = id, step, at
        self._choose(id)

    def action_conversation(self) -> None:
        if self._timeline.session_id:
            at = None if self._timeline.following else self._timeline.selected
            self.app.push_screen(Conversation(self._workers, self._news, at), self._land_on)

    def _land_on(self, step: Step | None) -> None:
        if step:
            self._timeline.land(step.key, step.at)

    def action_reach(self) -> None:
        if self._is_sample:
            self.notify("The demo's agents are made up. With yours, this goes to its terminal.")
        else:
            self._for_selected(resume.reach)

    def action_hand_off(self) -> None:
        from tui.desktop import handoff

        self._for_selected(handoff.show_brief if self._is_sample else handoff.hand_off)

    def action_copy_resume(self) -> None:
        self._for_selected(resume.copy_command)

    def _for_selected(self, flow: Callable[[App[Any], Workers, Session], Awaitable[None]]) -> None:
        async def run(session: Session) -> None:
            try:
                await flow(self.app, self._workers, session)
            except Problem as problem:
                self.notify(str(problem), timeout=10)

        if session := self._sessions.selected:
            self.run_worker(run(session))

    def action_stats(self) -> None:
        self.app.push_screen(StatsScreen(self._workers, self._filter), self._choose)

    def _choose(self, id: str | None) -> None:
        if id:
            if all(session.id != id for session in self._sessions.sessions):
                self.action_clear_filter()
            self._sessions.choose(id)

    def action_install(self) -> None:
        self.query_one(Welcome).install()

    def action_decline(self) -> None:
        self.query_one(Welcome).decline()

    def action_help(self) -> None:
        self.app.push_screen(Help())


def _about(session: Session) -> str:
    parts = (
        agent_title(session.agent),
        whereabouts(session),
        count(session.totals.tool_calls, "step"),
    )
    return " · ".join(one_line(part, 80) for part in parts if part)
