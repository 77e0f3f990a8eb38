"""What the selected session adds up to."""

from textual.content import Content
from textual.widgets import Static

from recorder.agents import title_of
from recorder.model import text
from recorder.model.sessions import Session
from tui.widgets.colors import MUTED, TONES

_EMPTY = "No sessions yet. They appear here as they are imported, or as your agents work."
_FILTERED = "No session fits the filters. Esc clears them."


class SessionHeader(Static):
    _shown: tuple[Session | None, str | None] = None, None
    is_filtered = False
    """Sessions exist, so if none is shown the filters hide them."""
    shows_report_title = True

    def show(self, session: Session | None, report_title: str | None) -> None:
        """`report_title` is the one that a share would send."""
        self._shown = session, report_title
        empty = _FILTERED if self.is_filtered else _EMPTY
        content = self._words(session, report_title) if session else Content(empty)
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content)  # It lays the whole screen out again.

    def on_resize(self) -> None:
        if self._shown[0]:
            self.show(*self._shown)

    def _words(self, session: Session, report_title: str | None) -> Content:
        status, state = text.shown_state(session)
        state, tone = state + (f": {session.asks}" if session.asks else ""), TONES[status]
        first = Content.assemble((state, f"bold {tone}"), "  ", (title_of(session), "bold"))
        shared = ("…", MUTED) if report_title is None else text.one_line(report_title)
        note = text.why_stopped(session.stop) if session.stop else text.waits_for(session)
        note += ". H hands it to another agent." if session.limit is not None else ""
        about_report = [("\nReport title: ", MUTED), shared] if self.shows_report_title else []
        return Content.assemble(
            first.truncate(self.size.width or 80, ellipsis=True),
            "\n",
            (
                _packed(text.figures(session) + text.delivered(session), self.size.width or 80),
                MUTED,
            ),
            (f"\n{note}" if note else "", tone),
            *about_report,
        )


def _packed(figures: list[str], width: int) -> str:
    """Lines break between figures, not inside one."""
    lines = [figures[0]]
    for figure in figures[1:]:
        if len(lines[-1]) + 3 + len(figure) <= width:
            lines[-1] += f" · {figure}"
        else:
            lines.append(figure)
    return "\n".join(lines)
