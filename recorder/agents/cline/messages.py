"""Cline's sessions. It writes their messages anew as one document. Its tools take lists."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import replaced, whole_file
from recorder.agents.kit.patches import PATCH, changes_in_patch, patch_invocation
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
from recorder.agents.kit.stores import Reader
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
    Titled,
)
from recorder.model.paths import file_name
from recorder.model.steps import Verb
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "editor": Tool(Verb.EDIT, "path"),
    "search_codebase": Tool(Verb.SEARCH),
    "fetch_web_content": Tool(Verb.FETCH),
    "ask_question": Tool(Verb.ASK),
    "spawn_agent": Tool(Verb.DELEGATE, "task"),
    "team_run_task": Tool(Verb.DELEGATE, "task"),
    "skills": Tool(Verb.LOAD, "skill"),
    "submit_and_exit": Tool(Verb.PLAN),
}
_TYPED = re.compile(r"<(user_input|user_command)([^>]*)>(.*)</\1>", re.DOTALL)
_ADDED = re.compile(r"<(mode_notice|file_content)\b.*?</\1>", re.DOTALL)
_EXIT = re.compile(r"exited with code (-?\d{1,9})")


class Use(msgspec.Struct, rename={"duration": "durationMs"}):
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
    content: list[Use] | str = ""
    model_info: _Model = msgspec.field(default_factory=_Model)
    metrics: _Tokens | None = None


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw]


def messages_in(content: bytes) -> Iterable[bytes]:
    return map(bytes, decode(content, _Document).messages)


class Messages(Reader):
    turn: str = ""
    calls: dict[str, Use] = msgspec.field(default_factory=dict)

    def read(self, line: bytes) -> Iterator[Event]:
        message = decode(line, _Message)
        name = file_name(self.file.name).removesuffix(".messages.json")
        lane = "" if name == self.file.session_id else name
        content = message.content
        place = EventPlace(Origin.FILE, message.ts / 1000, self.turn, lane)
        blocks = [Use("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.type == "text")
        if used := message.metrics:
            usage, model = usage_of(used), message.model_info.id
            # The reasoning tokens are taken out, and recorded nowhere.
            yield Reply(message.id, *place, model=model, usage=usage, partial=True)
        if message.role == "user" and not lane and _TYPED.search(text):
            self.turn = message.id
            yield Prompt(message.id, *place._replace(turn=message.id), body=_typed(text))
        elif message.role == "assistant" and text.strip():
            yield Message(f"said {message.id}", *place, body=text)
            if not lane and all(block.type != "tool_use" for block in blocks):
                yield Ending("", *place)
        for block in blocks:
            if block.type == "tool_use" and block.id:
                remember(self.calls, block.id, block)
                yield from calls_of(block, place)
            elif call := self.calls.pop(block.tool_use_id, None):
                yield from results_of(replace(call, is_error=block.is_error), block.content, place)
                if call.name == "submit_and_exit" and not (lane or block.is_error):
                    summary = call.input.get("summary") if isinstance(call.input, dict) else ""
                    yield Message(f"said {call.id}", *place, body=text_in(summary))
                    yield Ending("", *place)


def _typed(text: str) -> str:
    """A workflow is named by its command, in front of the person's words."""
    while found := _TYPED.search(text):
        command = re.search(r'slash="([^"]*)"', found[2])
        text = f"/{command[1]} {found[3].strip()}" if command else found[3]
    return _ADDED.sub("", text).strip() or "(an attachment)"


def _commands(given: Any) -> list[str]:
    """Models give them as a list or alone, each as a line or as a program with arguments."""
    if isinstance(given, dict) and "commands" in given:
        given = given["commands"]
    lines = []
    for one in given if isinstance(given, list) else [given]:
        fields = one if isinstance(one, dict) else {"command": one}
        arguments = fields.get("args") if isinstance(fields.get("args"), list) else []
        program = text_in(fields.get("command") or fields.get("cmd"))
        lines.append(f"{program} {shlex.join(map(str, arguments or ()))}".rstrip())
    return lines


def calls_of(use: Use, place: EventPlace) -> Iterator[Call]:
    """Each of a list of commands is a step."""
    given = use.input if isinstance(use.input, dict) else {}
    if use.name == "run_commands":
        for number, command in enumerate(_commands(use.input)):
            invocation = Invocation(tool=use.name, verb=Verb.RUN, subject=command)
            yield Call(f"{use.id} {number}" if number else use.id, *place, invocation=invocation)
        return
    invocation = invocation_of(_TOOLS, use.name, given)
    if use.name == PATCH:
        invocation = patch_invocation(text_in(use.input))
    elif use.name == "read_files":
        paths = tuple(text_in(file.get("path")) for file in objects_in(given.get("files")))
        invocation = Invocation(
            tool=use.name, verb=Verb.READ, subject=", ".join(paths), paths=paths
        )
    yield Call(use.id, *place, body=text_in(use.input), invocation=invocation)


def results_of(use: Use, output: Any, place: EventPlace) -> Iterator[Result]:
    with suppress(Unreadable):
        output = decode(output, object) if isinstance(output, str) else output
    answers = objects_in(output if isinstance(output, list) else [output])
    calls = list(calls_of(use, place))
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


def _changes(use: Use) -> tuple[FileChange, ...]:
    if use.name == PATCH:
        return tuple(changes_in_patch(text_in(use.input)))
    if use.name != "editor" or not isinstance(given := use.input, dict):
        return ()
    path, new = text_in(given.get("path")), given.get("new_text")
    if given.get("old_text") is None and given.get("insert_line") is None:
        return (whole_file(path, "write", new),)
    return replaced(path, given.get("old_text") or "", new)


class Manifest(msgspec.Struct):
    cwd: str = ""
    source: Any = None
    prompt: str | None = None
    started_at: str = ""
    metadata: dict[str, Any] = {}


class About(Reader):
    """Its `status` is not to be trusted: a resumed session that ends well is marked as failed."""

    def read(self, line: bytes) -> Iterator[Event]:
        about = decode(line, Manifest)
        place = EventPlace(Origin.FILE, moment(about.started_at))
        title, git = text_in(about.metadata.get("title")), about.metadata.get("git")
        if not (about.prompt or "").strip().startswith(title.rstrip(".…")):
            yield Titled("", *place, body=title)
        if isinstance(git, dict):
            yield Branched("", *place._replace(origin=Origin.HINT), body=text_in(git.get("branch")))
