"""An agent's tools, as a table."""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from recorder.agents.kit.records import objects_in
from recorder.model.events import Invocation, Result
from recorder.model.steps import ON_FILES, End, Plan, PlanChange, Status, Verb

_NEW_TEXT = "new_string newString new_str new_text newText content contents file_text new_source"
_OPENS_PULL_REQUEST = re.compile(r".+_create_(?:pull|merge)_request")


class Tool(NamedTuple):
    """Each text holds the names of inputs, of which the first that is given counts."""

    verb: Verb
    subject: str = ""
    """What it works on."""
    folder: str = ""
    """Where a command runs."""
    plan: str = ""
    """The whole list of things to do."""


def invocation_of(tools: dict[str, Tool], name: str, given: Any, folder: str = "") -> Invocation:
    """`folder` is where a command runs, unless it names another."""
    if not (tool := tools.get(name)):
        tool = (
            Tool(Verb.OPEN_PR, "title") if _OPENS_PULL_REQUEST.fullmatch(name) else Tool(Verb.TOOL)
        )
    given = given if isinstance(given, dict) else {}
    verb, subject = tool.verb, _first_text(given, tool.subject)
    if verb is Verb.RUN:
        return Invocation(
            tool=name,
            verb=verb,
            subject=subject,
            paths=(),
            folder=_first_text(given, tool.folder) or folder,
        )
    if verb is Verb.ASK:
        return Invocation(tool=name, verb=verb, subject=subject or _question(given))
    if tool.plan:
        items = given.get(tool.plan)
        left = (one for one in objects_in(items) if one.get("status") in ("pending", "in_progress"))
        names = (" ".join(_first_text(one, "content step description").split()) for one in left)
        return Invocation(name, verb, subject, plan=_whole_plan(items), proposal="\n".join(names))
    return Invocation(
        tool=name,
        verb=verb,
        subject=subject,
        paths=(subject,) if subject and verb in ON_FILES else (),
        proposal=_proposed_edit(given) if verb in (Verb.EDIT, Verb.WRITE) else "",
    )


def _proposed_edit(given: dict[str, Any]) -> str:
    lines = []
    for edit in objects_in(given.get("edits")) or [given]:
        old = _first_text(edit, "old_string oldString old_str old_text oldText")
        new = _first_text(edit, _NEW_TEXT)
        lines += ["@@"] if old or new else []
        lines += [f"-{line}" for line in old.splitlines()] + [
            f"+{line}" for line in new.splitlines()
        ]
    return "\n".join(lines)


def _first_text(given: dict[str, Any], fields: str) -> str:
    values = map(given.get, fields.split())
    return next((str(value) for value in values if type(value) in (str, int)), "")


def _question(given: dict[str, Any]) -> str:
    asked = objects_in(given.get("questions")) or [given]
    return " ".join(_first_text(one, "question prompt") for one in asked).strip()


def _whole_plan(items: Any) -> PlanChange | None:
    if not isinstance(items, list):
        return None
    states = [item.get("status") for item in items if isinstance(item, dict)]
    done, left = states.count("completed"), states.count("pending") + states.count("in_progress")
    return PlanChange(Plan(done, done + left))


def exited(result: Result, code: int | None, *, is_error: bool = False) -> Result:
    if code or is_error:
        return replace(result, status=Status.FAILED, exit_code=code or None)
    return result


def stopped(result: Result, why: End) -> Result:
    return replace(result, status=Status.STOPPED, stopped=why)


def unrecorded(result: Result) -> Result:
    """A command whose exit status is not on record. Only its output can say how a check went."""
    return stopped(result, End.UNRECORDED)
