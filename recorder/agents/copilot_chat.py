"""Copilot Chat, VS Code's own harness. It is built from VS Code's source, and has not been run.

A session is one object, saved whole or as a log of changes to it. A request's calls are on record
only once it is over. Until then the hooks tell, which VS Code borrows from other agents.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.diffs import replaced, whole_file
from recorder.agents.kit.files import Files, document
from recorder.agents.kit.folders import editor_folders, start_of
from recorder.agents.kit.hooks import Hook, Hooks
from recorder.agents.kit.patches import PATCH, changes_in_patch, patch_invocation
from recorder.agents.kit.records import (
    Count,
    Duration,
    EventPlace,
    ExitCode,
    Milliseconds,
    moment,
    objects_in,
    text_in,
    untold_cost,
)
from recorder.agents.kit.stores import FileKind, Reader, Source
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped, unrecorded
from recorder.model.events import (
    Arrived,
    Call,
    Ending,
    Event,
    FileChange,
    Invocation,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Rewound,
    Seen,
    Titled,
)
from recorder.model.paths import is_same_file
from recorder.model.steps import End, Rewind, Status, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "run_in_terminal": Tool(Verb.RUN, "command"),
    "get_terminal_output": Tool(Verb.CHECK_TASK, "id"),
    "kill_terminal": Tool(Verb.STOP_TASK, "id"),
    "read_file": Tool(Verb.READ, "filePath"),
    "replace_string_in_file": Tool(Verb.EDIT, "filePath"),
    "multi_replace_string_in_file": Tool(Verb.EDIT),
    "insert_edit_into_file": Tool(Verb.EDIT, "filePath"),
    "edit_notebook_file": Tool(Verb.EDIT, "filePath"),
    "create_file": Tool(Verb.WRITE, "filePath"),
    "create_directory": Tool(Verb.PLAN, "dirPath"),
    "list_dir": Tool(Verb.LIST, "path"),
    "file_search": Tool(Verb.LIST, "query"),
    "grep_search": Tool(Verb.SEARCH, "query"),
    "semantic_search": Tool(Verb.SEARCH, "query"),
    "fetch_webpage": Tool(Verb.FETCH, "query"),
    "runSubagent": Tool(Verb.DELEGATE, "description"),
    "manage_todo_list": Tool(Verb.PLAN),
    "task_complete": Tool(Verb.PLAN),
}
_SNAPSHOT, _SET, _PUSH, _DELETE = range(4)
_CANCELLED, _FAILED = 2, 3
"""These are values of a request's `modelState`."""
_DENIED, _SKIPPED = 0, 5
"""These are types of a call's `isConfirmed`."""
_WENT_WRONG = re.compile(
    r"\s*(?:ERROR|Error|String replacement failed|Applying patch failed)|.*\bEdit \d+ failed"
)
_REFUSED = re.compile(r"\s*The user (?:chose to skip|cancelled|denied)")


class _Text(msgspec.Struct):
    text: str = ""


class _CommandLine(msgspec.Struct, rename="camel"):
    original: str = ""
    user_edited: str | None = None


class _CommandState(msgspec.Struct, rename="camel"):
    exit_code: ExitCode | None = None


class _Terminal(msgspec.Struct, rename="camel"):
    command_line: _CommandLine = msgspec.field(default_factory=_CommandLine)
    terminal_command_state: _CommandState = msgspec.field(default_factory=_CommandState)
    terminal_command_output: _Text = msgspec.field(default_factory=_Text)


class _Shown(msgspec.Struct, rename="camel"):
    """A part of the response, as the person saw it. Text has no kind."""

    kind: str = ""
    value: Any = None
    uri: Any = None
    tool_call_id: str = ""
    is_confirmed: Any = None
    sub_agent_invocation_id: str = ""
    tool_specific_data: _Terminal = msgspec.field(default_factory=_Terminal)


class _Function(msgspec.Struct):
    id: str
    name: str
    arguments: str = ""


class _Round(msgspec.Struct, rename="camel"):
    response: str = ""
    timestamp: Milliseconds | None = None
    tool_calls: list[_Function] = []


class _Metadata(msgspec.Struct, rename="camel"):
    tool_call_rounds: list[_Round] = []
    tool_call_results: dict[str, Any] = {}
    resolved_model: str = ""
    prompt_tokens: Count = None
    output_tokens: Count = None


class _Timings(msgspec.Struct, rename="camel"):
    total_elapsed: Duration = None


class _Outcome(msgspec.Struct, rename="camel"):
    timings: _Timings = msgspec.field(default_factory=_Timings)
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    error_details: dict[str, Any] | None = None


class _Record(msgspec.Struct, rename="camel"):
    """A request with its response, or the session's title."""

    timestamp: Milliseconds
    request_id: str = ""
    custom_title: str | None = None
    message: _Text = msgspec.field(default_factory=_Text)
    model_id: str = "unknown"
    response: list[_Shown] | None = None
    result: _Outcome | None = None
    model_state: dict[str, Any] = {}
    is_canceled: bool | None = None
    should_be_removed_on_send: Any = None
    is_removed: bool = False


def _records(content: bytes) -> Iterator[bytes]:
    return _requests_of(decode(content, dict[str, Any]), {})


def _replayed(content: bytes) -> Iterator[bytes]:
    """A request that a later change takes out is kept, since its cost stays."""
    root: dict[str, Any] = {"session": {}}
    seen: dict[str, dict[str, Any]] = {}
    lines = content.split(b"\n")
    for number, line in enumerate(lines, 1):
        try:
            _apply(decode(line, dict[str, Any]), root) if line.strip() else None
        except (LookupError, TypeError, AttributeError) as error:
            raise Unreadable from error
        except Unreadable:
            if number < len(lines):  # The last may still be being written.
                raise
        if not isinstance(root["session"], dict):
            raise Unreadable
        seen |= {
            text_in(r.get("requestId")): r for r in objects_in(root["session"].get("requests"))
        }
    return _requests_of(root["session"], seen)


def _apply(change: dict[str, Any], root: dict[str, Any]) -> None:
    keys: list[Any] = ["session", *change.get("k", ())]
    *path, last = keys
    holder: Any = root
    for name in path:
        holder = holder[name]
    if change["kind"] in (_SNAPSHOT, _SET):
        holder[last] = change.get("v")
    elif change["kind"] == _PUSH:
        items = (holder.get(last) if isinstance(holder, dict) else holder[last]) or []
        holder[last] = items[: change.get("i")] + (change.get("v") or [])
    elif change["kind"] == _DELETE:
        holder[last] = None


def _requests_of(session: dict[str, Any], seen: dict[str, dict[str, Any]]) -> Iterator[bytes]:
    left = {text_in(one.get("requestId")): one for one in objects_in(session.get("requests"))}
    for id, request in (seen | left).items():
        yield msgspec.json.encode(request | {"isRemoved": id not in left})
    if left and (title := session.get("customTitle")):
        at = left.popitem()[1].get("timestamp")
        yield msgspec.json.encode({"customTitle": title, "timestamp": at})


class _Chat(Reader):
    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(line, _Record)
        key = record.request_id
        place = EventPlace(Origin.FILE, record.timestamp / 1000, key)
        if record.custom_title:
            return [Titled("", *place, body=record.custom_title, order=self.file.modified)]
        # A request can be undone and redone, so the latest copy of the file has the last word.
        is_undone = record.should_be_removed_on_send or record.is_removed
        how, edition = Rewind.TALK if is_undone else Rewind.NONE, int(self.file.modified * 1000)
        events: list[Event] = [
            Prompt(key, *place, body=record.message.text or "(an attachment)"),
            Rewound(key, *place, how=how, edition=edition),
        ]
        is_over = (
            record.result
            or record.is_canceled
            or record.model_state.get("value") in (_CANCELLED, _FAILED)
        )
        return [*events, *_response(record, place)] if is_over else events


def _response(record: _Record, place: EventPlace) -> Iterator[Event]:
    outcome, shown = record.result or _Outcome(), record.response or []
    metadata, changed = outcome.metadata, list[str]()
    commands = {p.tool_call_id: p for p in shown if p.tool_specific_data.command_line.original}
    unclaimed, at = list(commands.values()), place
    for number, round in enumerate(metadata.tool_call_rounds):
        at = at._replace(at=(round.timestamp or 0) / 1000 or at.at)
        if round.response.strip():
            yield Message(f"said {place.turn} {number}", *at, body=round.response)
        for function in round.tool_calls:
            given: Any = function.arguments
            with suppress(Unreadable):
                given = decode(given, object)
            output = _text_of(metadata.tool_call_results.get(function.id))
            call, result = _call(function.id, function.name, given, output, at)
            if call.invocation and call.invocation.verb is Verb.RUN:
                subject = call.invocation.subject
                own = (
                    p for p in unclaimed if p.tool_specific_data.command_line.original == subject
                )
                if part := next((p for p in own if not p.sub_agent_invocation_id), None):
                    unclaimed.remove(part)
                    call, result = _command(function.id, part, output, at)
            changed += (
                call.invocation.paths
                if call.invocation and call.invocation.verb is not Verb.READ
                else ()
            )
            yield from (call, result)
    yield from _only_shown(unclaimed, shown, changed, at)
    end = place._replace(at=max(place.at + (outcome.timings.total_elapsed or 0) / 1000, at.at))
    if not metadata.tool_call_rounds and (
        text := "".join(text_in(p.value) for p in shown if not p.kind)
    ):
        yield Message(f"said {place.turn}", *end, body=text)
    # Only the tokens of its last call to the model are on record.
    model = metadata.resolved_model or record.model_id.removeprefix("copilot/")
    usage = Usage(input=metadata.prompt_tokens or 0, output=metadata.output_tokens or 0)
    yield Reply(f"cost {place.turn}", *end, model=model, usage=usage, partial=True)
    error = text_in((outcome.error_details or {}).get("message"))
    if record.is_canceled or record.model_state.get("value") == _CANCELLED or error == "Canceled":
        yield Ending("", *end, how=End.INTERRUPTED)
    else:
        yield Ending("", *end, body=error, how=End.API_ERROR if error else End.ANSWERED)


def _only_shown(
    commands: list[_Shown], shown: list[_Shown], changed: list[str], place: EventPlace
) -> Iterator[Event]:
    """The calls of a subagent, or of a request that was cut short, have no arguments on record."""
    for part in commands:
        lane = part.sub_agent_invocation_id
        yield from _command(part.tool_call_id, part, "", place._replace(lane=lane))
    edited = (part.uri for part in shown if part.kind.endswith("EditGroup"))
    paths = (text_in(uri.get("fsPath") or uri.get("path")) for uri in objects_in(list(edited)))
    for path in dict.fromkeys(paths):
        if not any(is_same_file(path.lower(), known.lower()) for known in changed):
            key, asked = f"edit {place.turn} {path}", Invocation("edit", Verb.EDIT, path, (path,))
            yield from (Call(key, *place, invocation=asked), Result(key, *place, invocation=asked))


def _command(key: str, part: _Shown, output: str, place: EventPlace) -> tuple[Call, Result]:
    terminal, consent = part.tool_specific_data, part.is_confirmed
    line = terminal.command_line.user_edited or terminal.command_line.original
    output = terminal.terminal_command_output.text or output
    call, result = _call(key, "run_in_terminal", {"command": line}, output, place)
    if consent is False or (
        isinstance(consent, dict) and consent.get("type") in (_DENIED, _SKIPPED)
    ):
        return call, stopped(result, End.DENIED)
    if (code := terminal.terminal_command_state.exit_code) is None:
        return call, result
    return call, exited(replace(result, status=Status.DONE, stopped=None), code)


def _call(key: str, tool: str, given: Any, output: str, place: EventPlace) -> tuple[Call, Result]:
    asked, changes = invocation_of(_TOOLS, tool, given), _changes(tool, given)
    if tool == PATCH:
        asked = patch_invocation(text_in(given))
    elif changes and not asked.paths:
        paths = tuple({change.path: None for change in changes})
        asked = replace(asked, subject=", ".join(paths), paths=paths)
    call = Call(key, *place, body=text_in(given), invocation=asked)
    result = Result(key, *place, body=output, invocation=asked)
    if _REFUSED.match(output):
        return call, stopped(result, End.DENIED)
    if asked.verb is Verb.RUN:
        return call, unrecorded(result)
    if changes and _WENT_WRONG.match(output):
        is_whole = len(changes) == 1  # Otherwise a part of it may have been made.
        return call, exited(result, None, is_error=is_whole)
    return call, replace(result, changes=changes if output else ())


def _changes(tool: str, given: Any) -> tuple[FileChange, ...]:
    if tool == PATCH:
        return tuple(changes_in_patch(text_in(given)))
    fields = given if isinstance(given, dict) else {}
    if tool == "create_file":
        return (whole_file(text_in(fields.get("filePath")), "add", fields.get("content")),)
    return tuple(
        change
        for one in objects_in(fields.get("replacements")) or [fields]
        for change in replaced(
            text_in(one.get("filePath")), one.get("oldString"), one.get("newString")
        )
    )


def _text_of(answer: Any) -> str:
    """A tool's answer is a text, or a tree of pieces of text."""
    pieces, pending = [], [answer]
    while pending:
        if isinstance(item := pending.pop(), str):
            pieces.append(item)
        elif isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict):
            pending += map(item.get, ("children", "node", "text", "value", "content"))
    return "".join(pieces)


def _start_folder(source: Source) -> str:
    """A workspace of several folders is taken to be the folder of its file."""
    note = (source.home / source.files[0]).parents[1] / "workspace.json"
    with suppress(Unreadable, ValueError):
        about = decode(start_of(note, 1 << 16), dict[str, Any])
        address = text_in(about.get("folder")) or posixpath.dirname(text_in(about.get("workspace")))
        return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(address).path))
    return ""


class _Payload(msgspec.Struct):
    hook_event_name: str = ""
    timestamp: Any = None
    transcript_path: Any = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None


def claims(data: bytes) -> bool:
    return "copilot-chat" in str(decode(data, _Payload).transcript_path).lower()


def read_hook(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    at = moment(payload.timestamp) if isinstance(payload.timestamp, str) else hook.at
    place = EventPlace(Origin.HOOK, at)
    yield Seen("", *place, pid=hook.pid)
    match payload.hook_event_name:
        case "SessionStart":
            yield Arrived("", *place)
        case "UserPromptSubmit" if payload.prompt:
            yield Prompt("", *place, body=payload.prompt)
        case "Stop":
            yield Ending("", *place)
        case "PostToolUse" if payload.tool_use_id:
            output = text_in(payload.tool_response)
            yield untold_cost(place)
            yield from _call(
                payload.tool_use_id, payload.tool_name, payload.tool_input, output, place
            )


def _chats(folder: str) -> list[FileKind]:
    return [
        document(folder + "/{id}.jsonl", _Chat, _replayed),
        document(folder + "/{id}.json", _Chat, _records),
    ]


_HOME, *_OTHER_HOMES = editor_folders("", "Code", "Code - Insiders", "VSCodium")

AGENT = Agent(
    name="copilot-chat",
    title="Copilot Chat",
    home=_HOME,
    other_homes=tuple(_OTHER_HOMES),
    scratch=r".*/User/(?:workspace|global)Storage/",
    store=Files(
        *_chats("workspaceStorage/*/chatSessions"),
        *_chats("globalStorage/emptyWindowChatSessions"),
        among="workspaceStorage/*/chatSessions/**",
    ),
    start_folder=_start_folder,
    hooks=Hooks(
        file="", events=(), catch_up_on=("SessionStart", "Stop"), read=read_hook, claims=claims
    ),
)
