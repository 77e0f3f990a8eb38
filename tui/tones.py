"""Colours for text that is assembled in code. The style sheet has the rest."""

from textual.content import Content

from recorder.errors import Problem
from recorder.text import one_line

MUTED = "$foreground 68%"
WRONG = "$text-error"


def complaint(problem: Problem) -> Content:
    return Content.styled(one_line(str(problem), 1000), WRONG)
