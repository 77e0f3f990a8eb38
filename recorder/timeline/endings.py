"""Reads from a turn's last words whether the agent waits for an answer, or for a limit to pass."""

import re

from recorder.model.events import Ending
from recorder.model.steps import End
from recorder.model.text import one_line

_READ_CHARACTERS = 1500
_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s|\s{2}|\||\W*Option \w")
_CODE_BLOCK = re.compile(r"(?ms)^```.*?^```")
_SENTENCE_END = re.compile(r"(?<=[.!:?？؟])\s+(?=[A-Z*(])")
_QUESTION = re.compile(r"[?？؟][^\w`]*$")
_TO_THE_PERSON = re.compile(r"\b(?:I|me|[Ww]e|you|your|or|[Ww]hich|[Ww]ant|[Pp]roceed)\b")
_REQUEST = re.compile(
    r"(?i)(?:please (?:confirm|choose|pick)|(?:let me know|tell me) (?:which|whether|how you))\b"
)
_AFTERTHOUGHTS = 2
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
    """The question that it ends on, or nothing.

    Options, code or a few more sentences may follow one that is put to the person.
    """
    text = _CODE_BLOCK.sub("| code", answer)[-_READ_CHARACTERS:]
    lines = [line for line in text.splitlines() if line.strip()]
    is_last = True
    while lines[1:] and _OPTION.match(lines[-1]) and not lines[-1].rstrip("*_ ").endswith("?"):
        lines.pop()
        is_last = False
    sentences = _SENTENCE_END.split(lines[-1].replace("**", "").strip("#*_ ") if lines else "")
    for after, sentence in enumerate(sentences[::-1][: _AFTERTHOUGHTS + 1]):
        is_direct = (is_last and not after) or _TO_THE_PERSON.search(sentence)
        if (_QUESTION.search(sentence) and is_direct) or _REQUEST.match(sentence):
            return "" if _POLITE.search(sentence) else one_line(sentence)
    return ""


def usage_limit(ending: Ending) -> str | None:
    """When it resets, in the agent's words, or "" if it does not say. None for any other ending."""
    if ending.how is not End.API_ERROR or not _LIMIT.search(ending.label):
        return None
    return found[1] if (found := _RESET.search(ending.label)) else ""
