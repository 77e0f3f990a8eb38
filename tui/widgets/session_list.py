"""The sessions, on the left, as an inbox."""

import time
from collections import Counter
from collections.abc import Sequence

from recorder.agents import agent_title, title_of
from recorder.app.inbox import Group, group_of
from recorder.model import text
from recorder.model.checks import Standing
from recorder.model.sessions import Session
from recorder.model.steps import Status
from tui.messages import SessionChosen
from tui.widgets.rows import Piece, Rows, Sides

_CAPTIONS = {
    Group.NEEDS_YOU: ("Needs you", Status.NEEDS_YOU),
    Group.ASKS: ("Needs an answer", Status.NEEDS_YOU),
    Group.RUNNING: ("Running", "bold $text-primary"),
    Group.UNSEEN: ("Finished and not yet seen", "strong"),
    Group.EARLIER: ("Earlier", "muted"),
}
_ROOM_FOR_ALL = 50
"""With fewer columns, the figures of a session that calls for attention get a line of their own."""
_TONES = {Standing.FAILING: Status.FAILED, Standing.PASSING: Status.DONE, Standing.STALE: "muted"}


class SessionList(Rows):
    ROW_HEIGHT = 2

    sessions: Sequence[Session] = ()
    _groups: Sequence[Group] = ()
    _is_narrow = False

    @property
    def selected(self) -> Session | None:
        return self.sessions[self.cursor] if self.sessions else None

    def on_mount(self) -> None:
        self.set_interval(30, self.refresh)  # It keeps the ages current.

    def show(self, sessions: Sequence[Session], unseen: frozenset[str], *, at_top: bool) -> None:
        """Unless it is to be `at_top`, the cursor stays on its session, wherever that moves."""
        before, row, in_view = self.selected, self.cursor, self.is_cursor_in_view
        self.sessions, self._groups = sessions, [group_of(s, unseen) for s in sessions]
        self._sizes = Counter(self._groups)
        ids = [] if at_top else [session.id for session in sessions]
        self.cursor = ids.index(before.id) if before and before.id in ids else 0
        self._measure()
        if self.cursor != row and in_view:
            self.call_after_refresh(self.show_cursor)
        if (before and before.id) != (self.selected and self.selected.id):
            self.cursor_moved()

    def on_resize(self) -> None:
        if self.size.width and self._is_narrow != (self.size.width < _ROOM_FOR_ALL):
            self._is_narrow = not self._is_narrow
            self._measure()

    def _measure(self) -> None:
        current = len(self._groups) - self._groups.count(Group.EARLIER)
        heights = [len(self._lines(row)) + self.has_caption(row) for row in range(current)]
        if earlier := len(self._groups) - current:
            heights += [self.ROW_HEIGHT + 1, *[self.ROW_HEIGHT] * (earlier - 1)]
        self.resize_to(len(heights), heights)

    def choose(self, id: str) -> None:
        rows = (row for row, session in enumerate(self.sessions) if session.id == id)
        self.action_go_to(next(rows, self.cursor))

    def cursor_moved(self) -> None:
        self.post_message(SessionChosen(self.selected.id if self.selected else None))

    def has_caption(self, row: int) -> bool:
        return not row or self._groups[row] is not self._groups[row - 1]

    def line(self, row: int, number: int) -> Sides:
        if number < 0:
            return [_CAPTIONS[self._groups[row]]], [
                (f"{self._sizes[self._groups[row]]:,}", "muted")
            ]
        return self._lines(row)[number]

    def _lines(self, row: int) -> list[Sides]:
        session, is_earlier = self.sessions[row], self._groups[row] is Group.EARLIER
        age = text.age(time.time() - session.ended_at).removesuffix(" ago").removeprefix("just ")
        status, words = text.shown_state(session)
        title = (
            (f"{words[0]} ", status),
            (title_of(session), "" if is_earlier else "strong"),
        )
        lines: list[Sides] = [([*title], [(age, "muted")])]
        where, agent = f"  {text.whereabouts(session)}", agent_title(session.agent)
        if self._is_narrow and not is_earlier:
            lines += [([(where, "muted")], []), ([(f"  {agent}", "muted")], _figures(session))]
        else:
            where += f" · {agent}" if session.project.name else agent
            lines.append(([(where, "muted")], _figures(session)))
        if session.state.is_open:
            plan = f"plan {session.plan.done}/{session.plan.total}" if session.plan else ""
            lines.append((_doing(session), [(plan, "muted")]))
        elif not is_earlier and (waits_for := text.waits_for(session)):
            offer = "" if session.limit is None else "H hands off"
            lines.append(([(f"  {waits_for}", status)], [(offer, "muted")]))
        return lines


def _doing(session: Session) -> list[Piece]:
    if not (step := session.doing):
        return [(f"  {session.asks or 'working'}", session.state)]
    if step.status.is_open:
        return [(f"  {text.SYMBOLS[step.status]} {step.label}", step.status)]
    return [(f"  {text.symbol(step).strip() or '…'} {step.label}", "muted")]


def _figures(session: Session) -> list[Piece]:
    pieces: list[Piece] = []
    is_at_work = session.state is Status.RUNNING  # Its findings come and go until it stops.
    if session.findings and not is_at_work:
        pieces.append((f"{text.FLAG}{len(session.findings):,} ", "finding"))
    if session.is_untested and not is_at_work and session.verdict is not Standing.FAILING:
        pieces.append(("untested ", "muted"))
    elif session.verdict:
        symbol, tests = text.STANDINGS[session.verdict], session.totals.tests
        number = tests and (tests.failed if session.verdict is Standing.FAILING else tests.passed)
        pieces.append((f"{symbol}{number:,} " if number else f"{symbol} ", _TONES[session.verdict]))
    if lines := text.net_lines(session.net):
        pieces.append((f"{lines} ", "muted"))
    return [*pieces, (text.cost(session.totals).replace("at least ", "≥"), "muted")]
