"""What the selected session adds up to."""

from textual.content import Content
from textual.widgets import Static

from recorder import text
from recorder.actions.sessions import agent_title, title_of
from recorder.model import Session, Status

_TONES = {
    Status.DONE: "$text-success",
    Status.FAILED: "$text-error",
    Status.STOPPED: "$text-muted",
    Status.NEEDS_YOU: "$text-warning",
}
_EMPTY = (
    "No sessions yet. Past ones appear as they are imported. To see each step as it happens, "
    "run `stepreel install` and start your agent."
)


class SessionHeader(Static):
    def show(self, session: Session | None, report_title: str | None) -> None:
        """`report_title` is the one piece of typed text that a share would send."""
        if not session:
            self.update(Content(_EMPTY))
            return
        shared = ("…", "$text-muted") if report_title is None else text.one_line(report_title)
        self.update(
            Content.assemble(
                (text.state(session.state), f"bold {_TONES.get(session.state, '$text-primary')}"),
                "  ",
                (text.one_line(title_of(session), 110), "bold"),
                "\n",
                (" · ".join([agent_title(session), *text.facts(session)]), "$text-muted"),
                "\n",
                ("Report title: ", "$text-muted"),
                shared,
            )
        )
