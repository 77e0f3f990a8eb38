"""OpenCode's tools and their results, in the shape of version 1."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import updated, whole_file
from recorder.agents.kit.records import EventPlace, Milliseconds, objects_in, text_in
from recorder.agents.kit.tools import Tool, invocation_of, stopped
from recorder.model.events import Call, Ending, Event, FileChange, Result, Spawned
from recorder.model.steps import End, Status, Verb

_TOOLS = {
    "bash": Tool(Verb.RUN, "command", folder="workdir"),
    "shell": Tool(Verb.RUN, "command", folder="workdir"),
    "read": Tool(Verb.READ, "filePath path"),
    "edit": Tool(Verb.EDIT, "filePath path"),
    "multiedit": Tool(Verb.EDIT, "filePath path"),
    "apply_patch": Tool(Verb.EDIT),
    "patch": Tool(Verb.EDIT),
    "write": Tool(Verb.WRITE, "filePath path"),
    "grep": Tool(Verb.SEARCH, "pattern"),
    "glob": Tool(Verb.LIST, "pattern"),
    "list": Tool(Verb.LIST, "path"),
    "webfetch": Tool(Verb.FETCH, "url"),
    "websearch": Tool(Verb.WEB_SEARCH, "query"),
    "codesearch": Tool(Verb.WEB_SEARCH, "query"),
    "task": Tool(Verb.DELEGATE, "description"),
    "subagent": Tool(Verb.DELEGATE, "description"),
    "question": Tool(Verb.ASK),
    "plan_exit": Tool(Verb.PROPOSE),
    "todowrite": Tool(Verb.PLAN, plan="todos"),
    "StructuredOutput": Tool(Verb.PLAN),
    "plan_enter": Tool(Verb.PLAN),
    "lsp": Tool(Verb.SEARCH, "operation"),
    "todoread": Tool(Verb.PLAN),
    "skill": Tool(Verb.LOAD, "name"),
}
_REFUSED = (
    "The user rejected",
    "The user dismissed",
    "The user has specified",
    "The user declined",
)
_STARTS = re.compile(r"(?m)^([ +-])(?=.*\S)")
_KINDS: dict[str, Any] = {"add": "add", "added": "add", "delete": "delete", "deleted": "delete"}


class Times(msgspec.Struct):
    created: Milliseconds | None = None
    completed: Milliseconds | None = None
    start: Milliseconds | None = None
    ran: Milliseconds | None = None
    end: Milliseconds | None = None


class ToolState(msgspec.Struct):
    status: str = "pending"
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] = {}
    time: Times = msgspec.field(default_factory=Times)


def tool_events(key: str, tool: str, state: ToolState, place: EventPlace) -> Iterator[Event]:
    details = state.metadata
    invocation = invocation_of(_TOOLS, tool, state.input)
    files = details.get("files") if invocation.verb in (Verb.EDIT, Verb.WRITE) else None
    if (
        isinstance(files, list) and not invocation.subject
    ):  # A patch names its files only once it is applied.
        paths = tuple(_path(file) for file in files if isinstance(file, dict))
        invocation = replace(invocation, subject=", ".join(paths), paths=paths)
    over = state.status in ("completed", "error")
    yield Call(key, *place, body=text_in(state.input), invocation=invocation, edition=int(over))
    child = text_in(details.get("sessionId") or details.get("sessionID"))
    if invocation.verb is Verb.DELEGATE and child:
        yield Spawned(key, *place, child=child)
    if not over:
        return
    place = place._replace(at=(state.time.end or 0) / 1000 or place.at)
    result = Result(key, *place, body=state.output or state.error, invocation=invocation)
    code = details.get("exit")
    is_cut_short = "aborted" in state.error[:40] or state.error.endswith("execution interrupted")
    if state.error.startswith(_REFUSED):
        yield stopped(result, End.DENIED)
        if not place.lane:  # It holds only if the agent does not go on.
            yield Ending("", *place, how=End.DENIED)
    elif is_cut_short or "User aborted the command" in state.output[-200:]:
        yield stopped(result, End.INTERRUPTED)
    elif details.get("status") == "running":
        yield replace(result, status=Status.WAITING)
    elif isinstance(code, int) and 0 < abs(code) < 1 << 40:
        yield replace(result, status=Status.FAILED, exit_code=code)
    elif state.status == "error" or ("exit" in details and code is None):
        yield replace(result, status=Status.FAILED)
    elif invocation.verb is Verb.WRITE and invocation.paths and not _has_diff(details):
        kind: Any = "add" if details.get("exists") is False else "write"
        written = whole_file(invocation.subject, kind, state.input.get("content"))
        yield replace(result, changes=(written,))
    else:
        given = _lines_given(state.input)
        changes = (_indented(change, given) for change in _changes(invocation.subject, details))
        yield replace(result, changes=tuple(changes))


def _has_diff(details: dict[str, Any]) -> bool:
    return bool(details.get("files") or (details.get("exists") and details.get("diff")))


def _changes(path: str, details: dict[str, Any]) -> Iterator[FileChange]:
    files, one = details.get("files"), details.get("filediff")
    if not isinstance(files, list):
        one = one if isinstance(one, dict) else {}
        yield from updated(path, details.get("diff"), one.get("before"), one.get("after"))
        return
    for file in objects_in(files):
        name, diff = _path(file), file.get("patch") or file.get("diff")
        for change in updated(name, diff, file.get("before"), file.get("after")):
            kind = _KINDS.get(text_in(file.get("type") or file.get("status")), "update")
            yield replace(change, kind=kind, moved_to=text_in(file.get("movePath")))


def _lines_given(given: Any) -> dict[str, str]:
    """The lines of a call's input, each by what follows its indent."""
    fields = given if isinstance(given, dict) else {}
    patch = [line[1:] for line in text_in(fields.get("patchText")).split("\n")]
    old, new = (text_in(fields.get(name)).split("\n") for name in ("oldString", "newString"))
    # The first line of either string may start anywhere in the file's line.
    first = [line for line in (old[0], new[0]) if line[:1].isspace()]
    return {line.lstrip(): line for line in (*first, *old[1:], *new[1:], *patch) if line.strip()}


def _indented(change: FileChange, given: dict[str, str]) -> FileChange:
    """Its diffs lack the indent that all their lines share. The call's input still has it."""
    if change.after is not None or change.kind != "update":
        return change
    lines = [line for hunk in change.hunks for line in hunk.lines.split("\n") if line[:1] in "+-"]
    indents = Counter(
        whole.removesuffix(line[1:])
        for line in lines
        if (whole := given.get(line[1:].lstrip())) and whole.endswith(line[1:])
    )
    if not indents:
        return replace(change, is_exact=change.hunks[0].old_start == 1)
    [(indent, _)] = indents.most_common(1)
    hunks = (replace(h, lines=_STARTS.sub(rf"\1{indent}", h.lines)) for h in change.hunks)
    return replace(change, hunks=tuple(hunks))


def _path(file: dict[str, Any]) -> str:
    return text_in(file.get("filePath") or file.get("file"))
