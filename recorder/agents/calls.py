"""What all readers need for tool calls."""

import re
from typing import Any, TypeVar

from recorder.events import Invocation
from recorder.model import ON_FILES, Verb

T = TypeVar("T")

Tools = dict[str, tuple[Verb, str]]
"""Each tool's verb, and the names of the inputs that may say what it works on."""

_OPENS_PULL_REQUEST = re.compile(r".+_create_(?:pull|merge)_request")
_REMEMBERED = 500


def invocation_of(tools: Tools, tool: str, given: Any) -> Invocation:
    verb, fields = tools.get(tool, (Verb.TOOL, ""))
    if verb is Verb.TOOL and _OPENS_PULL_REQUEST.fullmatch(tool):
        verb, fields = Verb.OPEN_PR, "title"
    values = map(given.get, fields.split()) if isinstance(given, dict) else ()
    subject = next((value for value in values if isinstance(value, str)), "")
    return Invocation(tool, verb, subject, (subject,) if subject and verb in ON_FILES else ())


def hunks(unified_diff: Any) -> str:
    """A unified diff without its header."""
    text = f"\n{unified_diff}" if isinstance(unified_diff, str) else ""
    return text[text.index("\n@@") + 1 :] if "\n@@" in text else ""


def whole_file(content: Any, sign: str = "+") -> str:
    """The diff that creates a file or, with "-", deletes it."""
    lines = content.splitlines() if isinstance(content, str) else ()
    return f"\n{sign}".join(["@@", *lines])


def remember(known: dict[str, T], key: str, value: T) -> None:
    """A reader's state is saved with every append, so it must stay small."""
    known[key] = value
    if len(known) > _REMEMBERED:
        del known[next(iter(known))]
