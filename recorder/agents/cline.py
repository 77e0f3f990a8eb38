"""Cline CLI. It writes a session's messages anew as one document. Its tools take lists."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.diffs import replaced, whole_file
from recorder.agents.kit.files import Files, document
from recorder.agents.kit.folders import Folder, start_of
from recorder.agents.kit.hooks import Hook, OwnFile, Sender
from recorder.agents.kit.records import (
    Count,
    Duration,
    EventPlace,
    Milliseconds,
    moment,
    objects_in,
    remember,
    seconds_of,
    text_in,
    usage_of,
)
from recorder.agents.kit.stores import FileKind, Reader, Source
from recorder.agents.kit.tools import Tool, exited, invocation_of
from recorder.model.events import (
    Branched,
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
    Seen,
    Titled,
)
from recorder.model.steps import End, Verb
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "editor": Tool(Verb.EDIT, "path"),
    "apply_patch": Tool(Verb.EDIT),
    "search_codebase": Tool(Verb.SEARCH),
    "fetch_web_content": Tool(Verb.FETCH),
    "ask_question": Tool(Verb.ASK),
    "spawn_agent": Tool(Verb.DELEGATE, "task"),
    "skills": Tool(Verb.LOAD, "skill"),
}
_TYPED = re.compile(r"<user_input[^>]*>(.*?)</user_input>", re.DOTALL)
_EXIT = re.compile(r"exited with code (-?\d{1,9})")
_ENDS = {"TaskComplete": End.ANSWERED, "TaskCancel": End.INTERRUPTED, "TaskError": End.API_ERROR}


class _Use(msgspec.Struct, rename={"duration": "durationMs"}):
    """A call, as a block of a message or in a hook."""

    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    output: Any = None
    is_error: bool | None = None
    duration: Duration = None


class _Tokens(msgspec.Struct, rename="camel"):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None


class _Model(msgspec.Struct):
    id: str = "unknown"


class _Message(msgspec.Struct, rename="camel"):
    id: str
    role: str
    ts: Milliseconds
    content: list[_Use] | str = ""
    model_info: _Model = msgspec.field(default_factory=_Model)
    metrics: _Tokens | None = None


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw]


class _Messages(Reader):
    turn: str = ""
    calls: dict[str, _Use] = msgspec.field(default_factory=dict)

    def read(self, line: bytes) -> Iterator[Event]:
        message = decode(line, _Message)
        content, place = message.content, EventPlace(Origin.FILE, message.ts / 1000, self.turn)
        blocks = [_Use("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.type == "text")
        if used := message.metrics:
            usage, model = usage_of(used), message.model_info.id
            # The reasoning tokens are taken out, and recorded nowhere.
            yield Reply(message.id, *place, model=model, usage=usage, partial=True)
        if message.role == "user" and (typed := _TYPED.search(text)):
            self.turn = message.id
            yield Prompt(message.id, *place._replace(turn=message.id), body=typed[1])
        elif message.role == "assistant" and text.strip():
            yield Message(f"said {message.id}", *place, body=text)
            if all(block.type != "tool_use" for block in blocks):
                yield Ending("", *place)
        for block in blocks:
            if block.type == "tool_use" and block.id:
                remember(self.calls, block.id, block)
                yield from _calls(block, place)
            elif call := self.calls.pop(block.tool_use_id, None):
                yield from _results(replace(call, is_error=block.is_error), block.content, place)


def _calls(use: _Use, place: EventPlace) -> Iterator[Call]:
    """Each of a list of commands is a step."""
    given = use.input if isinstance(use.input, dict) else {}
    if use.name == "run_commands":
        commands = given.get("commands")
        for number, command in enumerate(commands if isinstance(commands, list) else [commands]):
            invocation = Invocation(tool=use.name, verb=Verb.RUN, subject=text_in(command))
            yield Call(f"{use.id} {number}" if number else use.id, *place, invocation=invocation)
        return
    invocation = invocation_of(_TOOLS, use.name, given)
    if use.name == "read_files":
        paths = tuple(text_in(file.get("path")) for file in objects_in(given.get("files")))
        invocation = Invocation(
            tool=use.name, verb=Verb.READ, subject=", ".join(paths), paths=paths
        )
    yield Call(use.id, *place, body=text_in(given), invocation=invocation)


def _results(use: _Use, output: Any, place: EventPlace) -> Iterator[Result]:
    with suppress(Unreadable):
        output = decode(output, object) if isinstance(output, str) else output
    answers = objects_in(output if isinstance(output, list) else [output])
    calls = list(_calls(use, place))
    for number, call in enumerate(calls):
        own = answers[number : number + 1] if calls[1:] else answers
        text = text_in([answer.get("result") or answer.get("error") for answer in own] or output)
        seconds = seconds_of(use.duration)
        result = Result(call.key, *place, body=text, invocation=call.invocation, seconds=seconds)
        errors = text_in([answer.get("error") for answer in own])
        if use.is_error or errors or any(answer.get("success") is False for answer in own):
            code = _EXIT.search(errors)
            yield exited(result, int(code[1]) if code else None, is_error=True)
        else:
            yield replace(result, changes=_changes(use))


def _changes(use: _Use) -> tuple[FileChange, ...]:
    if use.name != "editor" or not isinstance(given := use.input, dict):
        return ()
    path, new = text_in(given.get("path")), given.get("new_text")
    if given.get("old_text") is None and given.get("insert_line") is None:
        return (whole_file(path, "write", new),)
    return replaced(path, given.get("old_text") or "", new)


class _Manifest(msgspec.Struct):
    cwd: str = ""
    prompt: str | None = None
    started_at: str = ""
    metadata: dict[str, Any] = {}


class _About(Reader):
    """Its `status` is not to be trusted: a resumed session that ends well is marked as failed."""

    def read(self, line: bytes) -> Iterator[Event]:
        about = decode(line, _Manifest)
        place = EventPlace(Origin.FILE, moment(about.started_at))
        title, git = text_in(about.metadata.get("title")), about.metadata.get("git")
        if not (about.prompt or "").strip().startswith(title.rstrip(".…")):
            yield Titled("", *place, body=title)
        if isinstance(git, dict):
            yield Branched("", *place._replace(origin=Origin.HINT), body=text_in(git.get("branch")))


def _start_folder(source: Source) -> str:
    with suppress(Unreadable):
        name = source.files[0].removesuffix(".json").removesuffix(".messages")
        return decode(start_of(source.home / f"{name}.json", 1 << 24), _Manifest).cwd
    return ""


class _Context(msgspec.Struct, rename="camel"):
    root_session_id: str


class _Payload(msgspec.Struct, rename={"context": "sessionContext", "roots": "workspaceRoots"}):
    timestamp: str
    context: _Context
    roots: list[str] = []
    parent_agent_id: Any = None
    tool_call: _Use | None = None
    tool_result: _Use | None = None


def _sender(data: bytes) -> Sender:
    payload = decode(data, _Payload)
    return Sender(payload.context.root_session_id, next(iter(payload.roots), None))


def _read_hook(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    place = EventPlace(Origin.HOOK, moment(payload.timestamp))
    yield Seen("", *place, pid=hook.pid)
    if payload.parent_agent_id:
        return
    if payload.tool_call and payload.tool_call.id:
        yield from _calls(payload.tool_call, place)
    elif payload.tool_result and payload.tool_result.id:
        yield from _results(payload.tool_result, payload.tool_result.output, place)
    elif how := _ENDS.get(hook.event):
        yield Ending("", *place, how=how)


def _files(folder: str) -> list[FileKind]:
    def messages(content: bytes) -> Iterable[bytes]:
        return map(bytes, decode(content, _Document).messages)

    return [
        document(folder + "{id}/{id}.messages.json", _Messages, messages),
        document(folder + "{id}/{id}.json", _About, lambda content: [content]),
    ]


AGENT = Agent(
    name="cline",
    title="Cline",
    program="cline",
    resume_with="--id",
    home=Folder("~/.cline", moved_by="CLINE_DIR"),
    other_homes=(
        Folder("", moved_by="CLINE_DATA_DIR", below="sessions"),
        Folder("", moved_by="CLINE_SESSION_DATA_DIR"),
    ),
    store=Files(*_files("data/sessions/"), *_files("")),
    start_folder=_start_folder,
    hooks=OwnFile(
        file="hooks/{event}.sh",
        spare_suffix=".bash",
        events=("TaskStart", "PreToolUse", "PostToolUse", *_ENDS),
        catch_up_on=("TaskStart", *_ENDS),
        on_windows=None,
        content=lambda commands: "".join(f"{command.shell}\n" for command in commands.values()),
        read=_read_hook,
        sender=_sender,
    ),
)
