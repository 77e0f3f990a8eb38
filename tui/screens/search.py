"""Searches all sessions as the person types."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from recorder.agents import title_of
from recorder.index.search import Hit, highlighted, qualified, search, terms_in
from recorder.index.sessions import session_of
from recorder.ingest.archive import Archive
from recorder.model import text
from recorder.model.sessions import Session
from recorder.system.errors import Problem
from tui.screens.dialog import Dialog
from tui.widgets.rows import Rows, Sides
from tui.workers import Workers

_MOST = 100
_OF_ONE_SESSION = 5
_PAUSE_SECONDS = 0.2

Found = Sequence[tuple[Session, Hit]]


class Hits(Rows, can_focus=False):
    ROW_HEIGHT = 2
    OPENS_WITH = "land"
    CLICKS_TO_OPEN = 1

    found: Found = ()
    _terms: Sequence[str] = ()

    def show(self, found: Found, words: str) -> None:
        self.cursor, self._terms = 0, terms_in(words)
        self.extend(found)
        self.show_cursor()

    def extend(self, found: Found) -> None:
        self.found = found
        self.resize_to(len(found))

    def line(self, row: int, number: int) -> Sides:
        session, hit = self.found[row]
        if number == 0:
            return [
                (piece, "match" if asked else "")
                for piece, asked in highlighted(hit.line, self._terms)
            ], []
        about = filter(None, [hit.part, text.whereabouts(session), title_of(session)])
        return [(f"  {' · '.join(about)}", "muted")], [(text.age(time.time() - hit.at), "muted")]


class Search(Dialog[Hit]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "land", "Go to the step", priority=True),
        Binding("tab", "narrow", "Only this session, or all", priority=True),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "move(8)", show=False),
        Binding("pageup", "move(-8)", show=False),
    ]
    AUTO_FOCUS = "Input"
    heading = "Search all sessions"

    def __init__(self, workers: Workers, words: str, session_id: str | None) -> None:
        super().__init__()
        self.words = words
        self._workers = workers
        self._session_id = session_id
        self._within: str | None = None
        self._answered: object = None
        self._wants_to_land = False

    def contents(self) -> ComposeResult:
        hint = 'Words, "a phrase", project:shop, branch:main or file:cart.py'
        yield Input(self.words, hint, compact=True, max_length=500)
        yield Hits()

    @property
    def _asked(self) -> tuple[str, str | None]:
        return self.words, self._within

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        self.words = event.value
        self._search()

    @work(exclusive=True)
    async def _search(self) -> None:
        words, within = asked = self._asked

        def find(archive: Archive, most: int) -> Found:
            each = _MOST if within else _OF_ONE_SESSION
            plain, sessions = qualified(archive.index, words)
            if sessions is not None and not plain:
                return [
                    (
                        s,
                        Hit(
                            session_id=s.id, step="", part="title", at=s.ended_at, line=title_of(s)
                        ),
                    )
                    for s in sessions[:most]
                ]
            among = {within} if within else None if sessions is None else {s.id for s in sessions}
            hits = search(
                archive.index, plain, each=each, among=among, is_stale=lambda: self._asked != asked
            )
            pairs = ((session_of(archive.index, hit.session_id), hit) for hit in islice(hits, most))
            return [(session, hit) for session, hit in pairs if session]

        hits, in_view = self.query_one(Hits), self.size.height // Hits.ROW_HEIGHT
        try:
            found = await self._workers.run(partial(find, most=in_view))
            self._show(asked, found)
            if len(found) == in_view:  # The rest can wait until the typing stops.
                await asyncio.sleep(_PAUSE_SECONDS)
                found = await self._workers.run(partial(find, most=_MOST))
                hits.extend(found)
            said = _summary(found, is_narrowed=bool(within)) if words.strip() else ""
            self.query_one("#dialog").border_subtitle = said
        except Problem as problem:
            self.notify(text.as_message(str(problem)), markup=False, severity="error")

    def _show(self, asked: tuple[str, str | None], found: Found) -> None:
        self._answered = asked
        self.query_one(Hits).show(found, words=asked[0])
        if self._wants_to_land:
            self.action_land()

    def action_move(self, rows: int) -> None:
        self.query_one(Hits).action_move(rows)

    def action_narrow(self) -> None:
        """To the session of the match under the cursor, else to the one that was selected."""
        hits = self.query_one(Hits)
        id = hits.found[hits.cursor][0].id if hits.found else self._session_id
        self._within = None if self._within else id
        self.query_one("#dialog").border_title = (
            "Search this session" if self._within else self.heading
        )
        self._search()

    def action_land(self) -> None:
        """A quick typist's Enter waits for the answer to the whole query."""
        self.words, hits = self.query_one(Input).value, self.query_one(Hits)
        self._wants_to_land = self._answered != self._asked
        if hits.found and not self._wants_to_land:
            self.answer(hits.found[hits.cursor][1])


def _summary(found: Found, *, is_narrowed: bool) -> str:
    if len(found) == _MOST:
        return f"the first {_MOST} matches"
    capped = _OF_ONE_SESSION in Counter(session.id for session, _ in found).values()
    note = f", at most {_OF_ONE_SESSION} of a session" if capped and not is_narrowed else ""
    return text.count(len(found), "match") + note
