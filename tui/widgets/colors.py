"""Colours for text that is assembled in code. The style sheet has the rest."""

from textual.content import Content

from recorder.model.steps import Status
from recorder.model.text import as_message
from recorder.system.errors import Problem

MUTED = "$foreground 68%"
WRONG = "$text-error"

TONES: dict[str, str] = {
    "muted": MUTED,
    "strong": "bold",
    "finding": "$text-warning",
    "match": "bold underline $text-accent",
    Status.RUNNING: "$text-primary",
    Status.WAITING: "$text-primary",
    Status.NEEDS_YOU: "bold $text-warning",
    Status.DONE: "$text-success",
    Status.FAILED: WRONG,
    Status.STOPPED: MUTED,
}


def complaint(problem: Problem) -> Content:
    return Content.styled(as_message(str(problem)), WRONG)
