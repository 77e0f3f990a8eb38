"""Reads from a turn's last words whether the agent waits for an answer, or for a limit to pass."""

import re

from recorder.model.events import Ending
from recorder.model.steps import End
from recorder.model.text import one_line

_READ_CHARACTERS = 1500
_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_SENTENCE_END = re.compile(r"(?<=[.!:])\s+(?=[A-Z*])")
_POLITE = re.compile(
    r"(?i)anything else|can I (?:help|assist)|what would you like to (?:do|work on)"
)
_LIMIT = re.compile(
    r"(?i)hit your [\w -]{0,20}limit|(?:usage|spend|weekly|hour) limit|limit reached|quota"
    r"|credit balance|out of (?:credits|extra usage)"
)
_RESET = re.compile(
    r"(?i)(?:resets?|try again) ((?:at |in |after |on )?[^·|]{2,60}?)\.?\s*(?:[·|]|$)"
)


def closing_question(answer: str) -> str:
    """The question in its last line, or before a last list of options. Empty if there is none."""
    lines = [line for line in answer[-_READ_CHARACTERS:].splitlines() if line.strip()]
    while lines[1:] and _OPTION.match(lines[-1]) and not lines[-1].rstrip("*_ ").endswith("?"):
        lines.pop()
    last = lines[-1].replace("**", "").strip("#*_ ") if lines else ""
    question = _SENTENCE_END.split(last)[-1]
    return one_line(question) if last.endswith(("?", "？")) and not _POLITE.search(question) else ""


def usage_limit(ending: Ending) -> str | None:
    """When it resets, in the agent's words, or "" if it does not say. None for any other ending."""
    if ending.how is not End.API_ERROR or not _LIMIT.search(ending.label):
        return None
    return found[1] if (found := _RESET.search(ending.label)) else ""
