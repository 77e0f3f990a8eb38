"""The sessions, on the left."""

import time
from collections.abc import Sequence

from recorder import text
from recorder.actions.sessions import title_of
from recorder.model import Session, Status
from tui.messages import SessionChosen
from tui.widgets.rows import Piece, Rows


class SessionList(Rows):
    ROW_HEIGHT = 2

    sessions: Sequence[Session] = ()

    @property
    def selected(self) -> Session | None:
        return self.sessions[self.cursor] if self.sessions else None

    def on_mount(self) -> None:
        self.set_interval(30, self.refresh)  # For the ages.

    def show(self, sessions: Sequence[Session]) -> None:
        """The cursor stays on its session, wherever that moves."""
        if sessions is self.sessions:
            return
        before, row = self.selected, self.cursor
        in_view = 0 <= row * self.ROW_HEIGHT - self.scroll_offset.y < self.size.height
        self.sessions = sessions
        ids = [session.id for session in sessions]
        self.cursor = ids.index(before.id) if before and before.id in ids else 0
        self.resize_to(len(sessions))
        if self.cursor != row and in_view:
            self.call_after_refresh(self.show_cursor)
        if self.selected and (not before or before.id != self.selected.id):
            self.cursor_moved()

    def cursor_moved(self) -> None:
        if self.selected:
            self.post_message(SessionChosen(self.selected.id))

    def line(self, row: int, number: int) -> tuple[list[Piece], list[Piece]]:
        session = self.sessions[row]
        if number == 0:
            return [
                (f"{text.MARKS[session.state]} ", session.state),
                (title_of(session), "strong"),
            ], []
        totals = session.totals
        when = text.age(time.time() - session.ended_at).removesuffix(" ago")
        left = [("  ", ""), (text.one_line(session.project.name, 24), "muted")]
        if session.state is Status.NEEDS_YOU:
            return left, [("needs you", session.state)]
        if tests := totals.tests:
            tone = Status.FAILED if tests.failed else Status.DONE
            left.append((f" {text.MARKS[tone]}{tests.failed or tests.passed:,}", tone))
        cost = text.cost(totals).replace("at least ", "≥")
        return left, [(f"{cost} · {when}", "muted")]
