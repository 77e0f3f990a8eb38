"""Reads a session's `events.jsonl` and `workspace.yaml`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from recorder.agents.kit.diffs import updated
from recorder.agents.kit.folders import start_of
from recorder.agents.kit.patches import PATCH, PATCHED_FILE
from recorder.agents.kit.records import (
    NOTHING,
    Count,
    EventPlace,
    ExitCode,
    UnknownRecord,
    moment,
    remember,
    rewound,
    text_in,
    usage_of,
)
from recorder.agents.kit.stores import Reader, Source
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped, unrecorded
from recorder.model.events import (
    Asked,
    Began,
    Branched,
    Call,
    Ending,
    Event,
    Finish,
    Invocation,
    Left,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Spawned,
    Titled,
)
from recorder.model.steps import End, Status, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "bash": Tool(Verb.RUN, "command"),
    "powershell": Tool(Verb.RUN, "command"),
    "view": Tool(Verb.READ, "path"),
    "edit": Tool(Verb.EDIT, "path"),
    "apply_patch": Tool(Verb.EDIT),
    "create": Tool(Verb.WRITE, "path"),
    "grep": Tool(Verb.SEARCH, "pattern"),
    "rg": Tool(Verb.SEARCH, "pattern"),
    "glob": Tool(Verb.LIST, "pattern"),
    "web_fetch": Tool(Verb.FETCH, "url"),
    "web_search": Tool(Verb.WEB_SEARCH, "query"),
    "task": Tool(Verb.DELEGATE, "description"),
    "ask_user": Tool(Verb.ASK),
    "exit_plan_mode": Tool(Verb.PROPOSE),
    "skill": Tool(Verb.LOAD, "skill"),
    "read_bash": Tool(Verb.CHECK_TASK, "shellId"),
    "stop_bash": Tool(Verb.STOP_TASK, "shellId"),
    "read_powershell": Tool(Verb.CHECK_TASK, "shellId"),
    "stop_powershell": Tool(Verb.STOP_TASK, "shellId"),
    "report_intent": Tool(Verb.PLAN, "intent"),
    "sql": Tool(Verb.PLAN, "description"),
    "task_complete": Tool(Verb.PLAN),
}
_READ = frozenset(
    "abort assistant.message permission.completed permission.requested session.error "
    "session.resume session.shutdown session.snapshot_rewind session.start session.task_complete "
    "session.usage_record system.notification tool.execution_complete tool.execution_start "
    "user.message".split()
)
_QUIET = ("assistant.", "hook.", "session.", "skill.", "subagent.", "system.", "tool.")
_SHELL = re.compile(
    r"<(?:shellId: ([\w-]+) )?(?:completed|exited) with exit code (-?\d{1,9})>\s*\Z"
)
_GOES_ON = re.compile(r"<command\b[^<>]*shellId: ([\w-]+)[^<>]*>\s*\Z")
_EDITOR_VERBS = {"view": Verb.READ, "create": Verb.WRITE}
ITS_OWN = re.compile(r"\s*(?:<system_\w+>|You have not yet marked the task as complete)")
"""The hook takes these for prompts."""
_PHANTOM = re.compile(r"(?:\n[ +])?\n*\Z")
"""Its diffs take the nothing after a file's last line end for a line."""


class _Tokens(msgspec.Struct, rename="camel"):
    model: str = "unknown"
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None


class _Metrics(msgspec.Struct):
    usage: _Tokens


class _Detail(msgspec.Struct, rename="camel"):
    """The fields that we use of any of a record's inner objects."""

    content: Any = None
    detailed_content: Any = None
    message: Any = None
    kind: str = ""
    shell_id: str = ""
    tool_call_id: str = ""
    exit_code: ExitCode | None = None
    cwd: str = ""
    branch: str = ""


class _Data(msgspec.Struct, rename="camel"):
    content: Any = None
    message: Any = None
    summary: Any = None
    source: Any = None
    kind: _Detail | str = ""
    up_to_event_id: str = ""
    output_tokens: Count = None
    context: _Detail | None = None
    usage: _Tokens | None = None
    model_metrics: dict[str, _Metrics] = {}
    tool_requests: Any = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    arguments: Any = None
    success: bool = True
    result: _Detail = msgspec.field(default_factory=_Detail)
    error: _Detail = msgspec.field(default_factory=_Detail)
    shell_execution: _Detail = msgspec.field(default_factory=_Detail)
    permission_request: _Detail = msgspec.field(default_factory=_Detail)


class _Line(msgspec.Struct):
    type: str
    timestamp: str
    id: str = ""
    data: msgspec.Raw = NOTHING


class Events(Reader):
    turn: str = ""
    has_records: bool = False
    calls: dict[str, Invocation] = msgspec.field(default_factory=dict)
    denied: str = ""
    shells: dict[str, tuple[str, Invocation]] = msgspec.field(default_factory=dict)
    """The call behind each shell in the background."""
    turns: dict[str, str] = msgspec.field(default_factory=dict)
    totals: dict[str, Usage] = msgspec.field(default_factory=dict)
    """Each model's, at the last shutdown."""
    unpaid: dict[str, float] = msgspec.field(default_factory=dict)
    """When each turn since then began."""
    output_since: int = 0

    def read(self, line: bytes) -> Iterator[Event]:
        record = decode(line, _Line)
        if record.type not in _READ:
            if not record.type.startswith(_QUIET):
                raise UnknownRecord
            return
        data, at = decode(record.data, _Data), moment(record.timestamp)
        place = EventPlace(Origin.FILE, at, self.turn, data.parent_tool_call_id or "")
        key, text = record.id or str(at), text_in(data.content)
        self.output_since += data.output_tokens or 0
        match record.type:
            case "session.start" | "session.resume" if data.context:
                yield Branched("", *place._replace(origin=Origin.HINT), body=data.context.branch)
            case "user.message" if data.source in (None, "user") and not place.lane:
                self.turn = key
                remember(self.turns, key, key)
                remember(self.unpaid, key, at)
                yield Prompt(key, *place._replace(turn=key), body=text or "(an attachment)")
            case "assistant.message" if text.strip():
                yield Message(key, *place, body=text)
                if not (data.tool_requests or place.lane):
                    yield Ending("", *place)
            case "session.task_complete" if not place.lane:
                if summary := text_in(data.summary):
                    yield Message(key, *place, body=summary)
                yield Ending("", *place)
            case "session.snapshot_rewind":
                yield from rewound(self.turns, data.up_to_event_id, place)
            case "system.notification":
                if isinstance(news := data.kind, _Detail) and news.exit_code is not None:
                    yield from self._finish(news.shell_id, "", news.exit_code, place)
            case "session.usage_record" if data.usage:
                self.has_records = True
                yield Reply(key, *place, model=data.usage.model, usage=usage_of(data.usage))
            case "session.shutdown":
                yield Left("", *place)
                yield from self._totals(key, data, place)
            case "abort":
                yield Ending("", *place, how=End.INTERRUPTED)
            case "session.error":
                yield Ending("", *place, body=text_in(data.message), how=End.API_ERROR)
            case _:
                yield from self._tool(record.type, data, place)

    def _totals(self, key: str, data: _Data, place: EventPlace) -> Iterator[Event]:
        """Old files have only running totals. Most go on across a resume, and some start again."""
        totals = {model: usage_of(metrics.usage) for model, metrics in data.model_metrics.items()}
        if self.has_records or not totals:
            return
        is_new_count = sum(usage.output for usage in totals.values()) == self.output_since or any(
            min(_growth(totals.get(model, Usage()), usage)) < 0
            for model, usage in self.totals.items()
        )
        for model, usage in totals.items():
            added = (
                usage if is_new_count else Usage(*_growth(usage, self.totals.get(model, Usage())))
            )
            yield Reply(f"total {key} {model}", *place, model=model, usage=added)
        for turn, at in self.unpaid.items():  # Their tokens are in these totals.
            yield Reply(f"paid {turn}", Origin.FILE, at, turn, order=at, model=next(iter(totals)))
        self.totals, self.unpaid, self.output_since = totals, {}, 0

    def _finish(self, shell: str, output: str, code: int, place: EventPlace) -> Iterator[Event]:
        if shell in self.shells:
            key, asked = self.shells[shell]
            finish = Finish(key, *place, body=output, invocation=asked, edition=int(bool(output)))
            yield exited(finish, code)

    def _tool(self, kind: str, data: _Data, place: EventPlace) -> Iterator[Event]:
        if not (key := data.tool_call_id or data.permission_request.tool_call_id):
            return
        if kind == "tool.execution_start":
            remember(self.calls, key, invocation := _invocation(data.tool_name, data.arguments))
            yield Call(key, *place, body=text_in(data.arguments), invocation=invocation)
            if invocation.verb is Verb.DELEGATE:
                yield Spawned(key, *place, child=key)
        elif kind == "permission.requested":
            yield Asked(key, *place)
        elif kind == "permission.completed":
            self.denied = "" if data.result.kind.startswith("approved") else key
            yield Began(key, *place)
        elif kind == "tool.execution_complete":
            text = text_in(data.result.content or data.error.message)
            result = Result(key, *place, body=text, invocation=self.calls.pop(key, None))
            yield from (
                [stopped(result, End.DENIED)]
                if key == self.denied
                else self._returned(result, data, place)
            )

    def _returned(self, result: Result, data: _Data, place: EventPlace) -> Iterator[Event]:
        """A failing command is a success to Copilot."""
        closing, asked = _SHELL.search(result.body[-80:]), result.invocation
        code = int(closing[2]) if closing else data.shell_execution.exit_code
        verb = asked.verb if asked else None
        if asked and verb is Verb.CHECK_TASK and data.success:
            yield result
            yield from (
                self._finish(asked.subject, result.body, code, place) if code is not None else ()
            )
        elif asked and verb is Verb.STOP_TASK and asked.subject in self.shells:
            yield result
            yield stopped(Finish(self.shells.pop(asked.subject)[0], *place), End.INTERRUPTED)
        elif code or not data.success:
            yield exited(result, code, is_error=True)
        elif asked and verb is Verb.RUN and (shell := _GOES_ON.search(result.body[-400:])):
            remember(self.shells, shell[1], (result.key, asked))
            yield replace(result, status=Status.WAITING)
        elif verb is Verb.RUN and code is None:
            yield unrecorded(result)
        else:
            yield _with_changes(result, data)


def _growth(now: Usage, before: Usage) -> list[int]:
    return [new - old for new, old in zip(astuple(now), astuple(before), strict=True)]


def _invocation(tool: str, given: Any) -> Invocation:
    if tool == "str_replace_editor" and isinstance(given, dict):
        verb = _EDITOR_VERBS.get(text_in(given.get("command")), Verb.EDIT)
        return invocation_of({tool: Tool(verb, "path")}, tool, given)
    invocation = invocation_of(_TOOLS, tool, given)
    # Its diffs come in the order of the patch.
    paths = tuple(path for _, path in PATCHED_FILE.findall(text_in(given))) if tool == PATCH else ()
    return replace(invocation, subject=", ".join(paths), paths=paths) if paths else invocation


def _with_changes(result: Result, data: _Data) -> Result:
    asked = result.invocation
    if not (asked and asked.verb in (Verb.EDIT, Verb.WRITE)):  # `view` gives a diff too.
        return result
    _, *diffs = text_in(data.result.detailed_content).split("\ndiff --git ")
    changes = [
        replace(change, kind="add", before="") if "\ncreate file mode" in diff else change
        for path, diff in zip(asked.paths, diffs, strict=False)
        for change in updated(path, _PHANTOM.sub("", diff))
    ]
    return replace(result, changes=tuple(changes))


class Workspace(Reader):
    def read(self, line: bytes) -> Iterator[Event]:
        fields = decode(line, dict[str, str])
        name, by_person = fields.get("name", ""), fields.get("user_named") == "true"
        # Until it is renamed or summed up, the name is the first prompt.
        if name[:1] not in "|>" and (by_person or fields.get("summary_count", "0") != "0"):
            at = moment(fields.get("updated_at", ""))
            yield Titled("", Origin.FILE, at, body=name.strip("'\""), edition=int(by_person))


def workspace_fields(content: bytes) -> list[bytes]:
    """The file is flat YAML."""
    pairs = re.findall(r"^(\w+): (.*?)\r?$", content.decode(errors="replace"), re.MULTILINE)
    return [msgspec.json.encode(dict(pairs))]


def start_folder(source: Source) -> str:
    with suppress(Unreadable):
        first = start_of(source.home / source.files[0], 1 << 16).partition(b"\n")[0]
        context = decode(decode(first, _Line).data, _Data).context
        return context.cwd if context else ""
    return ""
