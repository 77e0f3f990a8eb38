"""What the person changed in a session's report. Their words pass the redactor like any others."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

import msgspec

from recorder.model.steps import Action, Verb
from recorder.report.contract import Output
from recorder.report.input import ToolUse
from recorder.report.redact import REDACTED, Redactor
from recorder.report.redact.mentions import mentions_credential
from recorder.system.errors import Problem

MAX_LINKS = 5

_LINK = re.compile(r"https://[\w.-]+(?::\d{1,5})?(?:/[\w.~%/+:=,-]*)?", re.ASCII)
_PULL_REQUEST = re.compile(r"/(?:pulls?|merge_requests)/\d+/?$")
_MAX_LINK = 300


class Edits(msgspec.Struct, frozen=True, omit_defaults=True):
    """These fields are part of the stored format."""

    title: str = ""
    summary: str = ""
    closing: str = ""
    """The agent's closing sentence as the person saw it, so that no later one goes out unread."""
    without_steps: frozenset[str] = frozenset()
    without_files: frozenset[str] = frozenset()
    links: tuple[str, ...] = ()
    strict: bool = False

    def without_words(self) -> "Edits":
        return Edits(without_steps=self.without_steps, without_files=self.without_files)


def links_in(text: str) -> tuple[str, ...]:
    links = tuple(dict.fromkeys(word.strip("<>,") for word in text.split()))
    if not all(map(_is_plain, links)):
        raise Problem("A link must be a plain https:// address, without a password, ? or #.")
    if len(links) > MAX_LINKS:
        raise Problem(f"A report takes at most {MAX_LINKS} added links.")
    return links


def typed(words: str, redactor: Redactor, withheld: Counter[str]) -> str:
    """The words as a report may have them, or "" if they seem to hand over a credential."""
    line = redactor.redact_words(words)
    if mentions_credential(line) and REDACTED not in line:
        withheld["edit with a credential"] += 1
        return ""
    return line


def added_outputs(edits: Edits, redactor: Redactor, withheld: Counter[str]) -> Iterator[Output]:
    for link in edits.links[:MAX_LINKS]:
        if _is_plain(link) and redactor.passes_link(link):
            title = link.removeprefix("https://")[:100] if _PULL_REQUEST.search(link) else None
            yield Output(
                kind="pr" if title else "page", title=title or urlsplit(link).netloc[:100], url=link
            )
        else:
            withheld["link"] += 1


def nameless(use: ToolUse) -> ToolUse:
    """What stays of a step that is left out: enough to keep the counts and the proof true."""
    action = use.action
    verb = Verb.EDIT if use.changed_files else Verb.TOOL
    action = Action(verb, ran_tests=action.ran_tests, tests=action.tests)
    return replace(use, action=action, subjects=())


def _is_plain(link: str) -> bool:
    return len(link) <= _MAX_LINK and bool(_LINK.fullmatch(link))
