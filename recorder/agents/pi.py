"""Pi. A session is a tree of entries, and a branch that was left stays in the file."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.diffs import updated, whole_file
from recorder.agents.kit.files import Files, all_in, first_value, lines
from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import Hook, OwnFile, Sender, plugin
from recorder.agents.kit.records import (
    Count,
    Dollars,
    Duration,
    EventPlace,
    Milliseconds,
    UnknownRecord,
    moment,
    objects_in,
    remember,
    rewound,
    seconds_of,
    text_in,
    texts_in,
    untold_cost,
)
from recorder.agents.kit.stores import FileKind, Reader
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped
from recorder.model.events import (
    Arrived,
    Asked,
    Began,
    Call,
    Ending,
    Event,
    Invocation,
    Left,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Seen,
    Titled,
)
from recorder.model.steps import End, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import decode

_TOOLS = {
    "bash": Tool(Verb.RUN, "command"),
    "read": Tool(Verb.READ, "path"),
    "edit": Tool(Verb.EDIT, "path"),
    "write": Tool(Verb.WRITE, "path"),
    "grep": Tool(Verb.SEARCH, "pattern"),
    "find": Tool(Verb.LIST, "pattern"),
    "ls": Tool(Verb.LIST, "path"),
}
_QUIET = frozenset(
    "branch_summary compaction context_edit custom custom_message label model_change "
    "thinking_level_change usage".split()
)
_ENDS = {
    "stop": End.ANSWERED,
    "length": End.ANSWERED,
    "aborted": End.INTERRUPTED,
    "error": End.API_ERROR,
}
_EXIT = re.compile(r"Command exited with code (-?\d{1,9})\s*\Z")
_SKILL = re.compile(r'\A<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>\s*', re.DOTALL)
_ATTACHED = re.compile(r'\A(?:<file name="[^"]*">.*?</file>\s*)+', re.DOTALL)
_OF_SUBAGENT = re.compile(r"Z_([\w-]+)[/\\](.+)\.jsonl$")
"""The pi-subagents extension writes into a folder that is named like the session's file."""
_EVENTS = (
    *("session_start", "agent_settled", "session_shutdown"),
    *("tool_execution_start", "tool_execution_end", "ui_prompt_start", "ui_prompt_end"),
)

# `tool_call` is left out, since a throw in it fails the tool.
_EXTENSION = """\
export default function (pi) {
  let toolCallId
  for (const type of Object.keys(commands))
    pi.on(type, (event, context) => {
      try {
        if (type.startsWith("tool_")) toolCallId = event.toolCallId
        const { sessionManager: manager, cwd } = context
        const session = { id: manager.getSessionId(), file: manager.getSessionFile(), cwd }
        const { toolName, args, result, isError, durationMs } = event
        const told = { type, toolCallId, toolName, args, result, isError, durationMs }
        record(type, { session, event: told })
      } catch {}
    })
}
"""


class _Cost(msgspec.Struct):
    total: Dollars = 0


class _Tokens(msgspec.Struct, rename="camel"):
    input: Count = None
    output: Count = None
    cache_read: Count = None
    cache_write: Count = None
    cost: _Cost = msgspec.field(default_factory=_Cost)


class _Message(msgspec.Struct, rename="camel"):
    """A message, or a hook's event, which has some of the same fields."""

    role: str = ""
    type: str = ""
    content: Any = None
    model: str | None = None
    usage: _Tokens | None = None
    stop_reason: str = ""
    error_message: str = ""
    tool_call_id: str = ""
    tool_name: str = ""
    args: Any = None
    result: "_Message | None" = None
    details: Any = None
    is_error: bool = False
    duration_ms: Duration = None


class _Entry(msgspec.Struct, rename="camel"):
    type: str
    timestamp: str
    id: str = ""
    parent_id: str | None = None
    parent_session: Any = None
    name: str | None = None
    model: str | None = None
    usage: _Tokens | None = None
    message: _Message = msgspec.field(default_factory=_Message)


class _Session(Reader):
    forked_at: float = 0
    turn: str = ""
    model: str = "unknown"
    turns: dict[str, str] = msgspec.field(default_factory=dict)
    calls: dict[str, tuple[Invocation, str]] = msgspec.field(default_factory=dict)
    """Those without a result, each with what it writes."""

    def read(self, line: bytes) -> Iterator[Event]:
        entry = decode(line, _Entry)
        message, at = entry.message, moment(entry.timestamp)
        lane = found[2] if (found := _OF_SUBAGENT.search(self.file.name)) else ""
        key = f"{lane} {entry.id or at}".lstrip()
        place = EventPlace(Origin.FILE, at, self.turn, lane, at < self.forked_at)
        if lane and place.inherited:
            return
        self.model = message.model or entry.model or self.model
        if message.tool_name == "subagent":
            runs = message.details.get("results") if isinstance(message.details, dict) else None
            if not all(run.get("sessionFile") for run in objects_in(runs)):
                yield untold_cost(place)
        elif used := message.usage or entry.usage:
            usage = Usage(
                input=used.input or 0,
                output=used.output or 0,
                cache_read=used.cache_read or 0,
                cache_write_5m=used.cache_write or 0,
            )
            yield Reply(key, *place, model=self.model, usage=usage, usd=used.cost.total or None)
        if entry.type == "session":
            self.forked_at = at if entry.parent_session else 0
        elif lane and (entry.type == "session_info" or message.role == "user"):
            return
        elif entry.type == "session_info":
            yield Titled("", *place, body=entry.name or "", edition=1)
        elif message.role == "user":
            if entry.parent_id:
                yield from rewound(self.turns, entry.parent_id, place)
            self.turn = key
            remember(self.turns, key, entry.parent_id or "")
            words = _SKILL.sub(r"/skill:\1 ", _ATTACHED.sub("", texts_in(message.content)))
            words = words.strip() or "(an attachment)"
            yield Prompt(key, *place._replace(turn=key), body=words)
        elif message.role == "assistant":
            yield from self._reply(key, message, place)
        elif message.role == "toolResult" and message.tool_call_id:
            yield _result(message, message, place, *self.calls.pop(message.tool_call_id, ()))
        elif entry.type not in _QUIET and not message.role:
            raise UnknownRecord

    def _reply(self, key: str, message: _Message, place: EventPlace) -> Iterator[Event]:
        if (text := texts_in(message.content)).strip():
            yield Message(f"said {key}", *place, body=text)
        for block in objects_in(message.content):
            if block.get("type") == "toolCall":
                id, given = text_in(block.get("id")) or key, block.get("arguments")
                invocation = _invocation(text_in(block.get("name")), given)
                written = given.get("content") if isinstance(given, dict) else None
                remember(self.calls, id, (invocation, text_in(written)))
                yield Call(id, *place, body=text_in(given), invocation=invocation)
        if not place.lane and (how := _ENDS.get(message.stop_reason)):
            yield Ending("", *place, body=message.error_message, how=how)


def _invocation(tool: str, given: Any) -> Invocation:
    """Without a task, the `subagent` tool only manages them."""
    if tool != "subagent" or not isinstance(given, dict):
        return invocation_of(_TOOLS, tool, given)
    verb = Verb.DELEGATE if given.keys() & {"task", "tasks", "chain"} else Verb.CHECK_TASK
    return invocation_of({tool: Tool(verb, "task action")}, tool, given)


def _result(
    about: _Message,
    given: _Message,
    place: EventPlace,
    asked: Invocation | None = None,
    written: str = "",
) -> Result:
    text = texts_in(given.content)
    seconds = seconds_of(about.duration_ms)
    result = Result(about.tool_call_id, *place, body=text, invocation=asked, seconds=seconds)
    if about.is_error and text.rstrip().endswith(("Command aborted", "Operation aborted")):
        return stopped(result, End.INTERRUPTED)
    if about.is_error:
        code = _EXIT.search(text[-80:])
        return exited(result, int(code[1]) if code else None, is_error=True)
    if asked and asked.verb is Verb.WRITE:
        return replace(result, changes=(whole_file(asked.subject, "write", written),))
    patch = given.details.get("patch") if isinstance(given.details, dict) else None
    return replace(result, changes=updated(asked.subject if asked else "", patch))


class _Ids(msgspec.Struct):
    id: str
    cwd: Any = None
    file: str | None = None


class _Payload(msgspec.Struct):
    session: _Ids
    event: _Message
    at: Milliseconds = 0


def _sender(payload: bytes) -> Sender:
    session = decode(payload, _Payload).session
    inside = _OF_SUBAGENT.search(session.file or "")
    return Sender(inside[1] if inside else session.id, session.cwd)


def _read_hook(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    event, place = payload.event, EventPlace(Origin.HOOK, payload.at / 1000 or hook.at)
    key = event.tool_call_id
    if _OF_SUBAGENT.search(payload.session.file or ""):  # Its file tells.
        return
    yield Seen("", *place, pid=hook.pid)
    match event.type:
        case "session_start":
            yield Arrived("", *place)
        case "session_shutdown":
            yield Left("", *place)
        case "tool_execution_start" if key:
            invocation = _invocation(event.tool_name, event.args)
            yield Call(key, *place, body=text_in(event.args), invocation=invocation)
        case "tool_execution_end" if key:
            yield _result(event, event.result or event, place)
        case "ui_prompt_start" if key:  # Pi asks for no approvals, but other extensions do.
            yield Asked(key, *place)
        case "ui_prompt_end" if key:
            yield Began(key, *place)


def _files(name: str) -> list[FileKind]:
    subagents = (
        lines(f"{name}/**/session.jsonl", _Session),
        lines(f"{name}/*/run-*/*.jsonl", _Session),
    )
    return [lines(f"{name}.jsonl", _Session), *subagents, *all_in(name)]


AGENT = Agent(
    name="pi",
    title="Pi",
    program="pi",
    resume_with="--session",
    restorable=True,
    follows_chain=True,
    home=Folder("~/.pi/agent", moved_by="PI_CODING_AGENT_DIR"),
    other_homes=(Folder("", moved_by="PI_CODING_AGENT_SESSION_DIR"),),
    store=Files(*_files("sessions/*/*Z_{id}"), *_files("*Z_{id}")),
    start_folder=lambda source: first_value(source.home / source.files[0], "cwd"),
    hooks=OwnFile(
        file="extensions/stepreel.js",
        events=_EVENTS,
        catch_up_on=_EVENTS[:3],
        content=plugin(_EXTENSION),
        read=_read_hook,
        sender=_sender,
    ),
)
