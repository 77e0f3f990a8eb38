"""What all readers need for tool calls."""

import re
from typing import Any, TypeVar

from recorder.events import Invocation
from recorder.model import ON_FILES, PlanChange, Verb

T = TypeVar("T")

Tools = dict[str, tuple[Verb, str]]
"""Each tool's verb, and the names of the inputs that may say what it works on."""

_OPENS_PULL_REQUEST = re.compile(r".+_create_(?:pull|merge)_request")
_REMEMBERED = 500


def invocation_of(tools: Tools, tool: str, given: Any, folder: str = "") -> Invocation:
    """`folder` is where a command runs, unless it names another."""
    verb, fields = tools.get(tool, (Verb.TOOL, ""))
    if verb is Verb.TOOL and _OPENS_PULL_REQUEST.fullmatch(tool):
        verb, fields = Verb.OPEN_PR, "title"
    given = given if isinstance(given, dict) else {}
    subject = _first_text(given, fields)
    if verb is Verb.RUN:
        return Invocation(tool, verb, subject, (), _first_text(given, "workdir dir_path") or folder)
    if verb is Verb.PLAN:
        return Invocation(tool, verb, subject, plan=_whole_plan(given))
    return Invocation(tool, verb, subject, (subject,) if subject and verb in ON_FILES else ())


def _first_text(given: dict[str, Any], fields: str) -> str:
    return next((value for value in map(given.get, fields.split()) if isinstance(value, str)), "")


def _whole_plan(given: dict[str, Any]) -> PlanChange | None:
    items = given.get("todos", given.get("plan"))
    if not isinstance(items, list):
        return None
    states = [item.get("status") for item in items if isinstance(item, dict)]
    return PlanChange(left_open=sum(state in ("pending", "in_progress") for state in states))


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
