"""Cursor's editor and command line. It is built from others' notes, and has not been run here.

Its transcript has no ids, results or tokens, and no time finer than a prompt's minute. So the two
cannot be joined: from the first hook on the hooks tell, and before that the transcript does.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from math import inf
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent, scratch_in
from recorder.agents.kit.diffs import replaced, whole_file
from recorder.agents.kit.files import Files, all_in, lines
from recorder.agents.kit.folders import Folder, start_of
from recorder.agents.kit.hooks import Hook, Sender
from recorder.agents.kit.nested_settings import NestedSettings
from recorder.agents.kit.patches import changes_in_patch, patch_invocation
from recorder.agents.kit.records import (
    Count,
    Duration,
    EventPlace,
    ExitCode,
    UnknownRecord,
    moment,
    objects_in,
    seconds_of,
    text_in,
    texts_in,
    untold_cost,
    usage_of,
)
from recorder.agents.kit.stores import Reader, Source
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped, unrecorded
from recorder.model.events import (
    Arrived,
    Call,
    Ending,
    Event,
    Left,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Seen,
)
from recorder.model.steps import End, Verb
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "Shell": Tool(Verb.RUN, "command", folder="working_directory cwd"),
    "Read": Tool(Verb.READ, "path file_path"),
    "Write": Tool(Verb.WRITE, "path file_path"),
    "StrReplace": Tool(Verb.EDIT, "path file_path"),
    "MultiStrReplace": Tool(Verb.EDIT, "path file_path"),
    "EditNotebook": Tool(Verb.EDIT, "target_notebook"),
    "ReadFile": Tool(Verb.READ, "path file_path"),
    "rg": Tool(Verb.SEARCH, "pattern"),
    "LS": Tool(Verb.LIST, "target_directory"),
    "Subagent": Tool(Verb.DELEGATE, "description"),
    "CreatePlan": Tool(Verb.PLAN, "name"),
    "SwitchMode": Tool(Verb.PLAN),
    "Await": Tool(Verb.CHECK_TASK),
    "Delete": Tool(Verb.DELETE, "path file_path"),
    "Grep": Tool(Verb.SEARCH, "pattern"),
    "SemanticSearch": Tool(Verb.SEARCH, "query"),
    "Glob": Tool(Verb.LIST, "glob_pattern"),
    "WebFetch": Tool(Verb.FETCH, "url"),
    "WebSearch": Tool(Verb.WEB_SEARCH, "search_term"),
    "Task": Tool(Verb.DELEGATE, "description"),
    "AskQuestion": Tool(Verb.ASK),
    "TodoWrite": Tool(Verb.PLAN),
}
_TYPED = re.compile(r"<user_query>(.*?)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* ([^<(]+?) \(UTC([+-]\d\d?)?(?::(\d\d))?\)")
_PATH = re.compile(r'"((?:[A-Za-z]:)?/[^"\\]{1,500})"')
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_ENDS = {"aborted": End.INTERRUPTED, "error": End.API_ERROR}
_PROMPT_HOOKS = ("beforeSubmitPrompt", "UserPromptSubmit")
_CATCH_UP_ON = ("sessionStart", "stop", "sessionEnd")


class _Content(msgspec.Struct):
    content: Any = None


class _Line(msgspec.Struct):
    role: str = ""
    type: str = ""
    status: str = ""
    message: _Content = msgspec.field(default_factory=_Content)


class _Transcript(Reader):
    lines: int = 0
    turn: str = ""
    at: float = 0
    is_hooked: bool = False

    @cached_property
    def _lane(self) -> str:
        path = PurePosixPath(self.file.name)
        return path.stem if path.parent.name == "subagents" else ""

    @property
    def _key(self) -> str:
        return f"{self._lane or 'line'} {self.lines}"

    def read(self, line: bytes) -> Iterator[Event]:
        record = decode(line, _Line)
        text, hooks = texts_in(record.message.content), self.file.first_hooks()
        if record.role not in ("user", "assistant") and record.type != "turn_ended":
            raise UnknownRecord
        self.lines += 1
        if record.role == "user":
            minute = _minute_in(text)
            self.turn, self.at = "" if self._lane else self._key, minute or self.file.modified
            first = min(hooks.values(), default=inf)
            self.is_hooked = (self.at + 60 if minute else self.at) > first
            # Without a terminal, no hook tells of the prompt.
            if not self._lane and (not self.is_hooked or hooks.keys().isdisjoint(_PROMPT_HOOKS)):
                typed, place = (
                    _TYPED.search(text),
                    EventPlace(Origin.FILE, min(self.at, first), self.turn),
                )
                yield Prompt(self.turn, *place, body=typed[1] if typed else text)
                yield untold_cost(place)
        elif not self.is_hooked:
            # Its minute may be that of the prompt, which must come first.
            at = (self.at or self.file.modified) + (1 if self._lane else 0)
            place = EventPlace(Origin.FILE, at, self.turn, self._lane)
            yield from self._unhooked(record, text.replace("[REDACTED]", "").strip(), place)

    def _unhooked(self, record: _Line, text: str, place: EventPlace) -> Iterator[Event]:
        if text:
            yield Message(self._key, *place, body=text)
        uses = [
            block for block in objects_in(record.message.content) if block.get("type") == "tool_use"
        ]
        for number, use in enumerate(uses):
            key = f"{self._key} {number}"
            call, result = _call(key, text_in(use.get("name")), use.get("input"), place)
            is_command = call.invocation and call.invocation.verb is Verb.RUN
            yield call
            yield unrecorded(result) if is_command else result
        if not (uses or self._lane):
            yield Ending("", *place, how=_ENDS.get(record.status, End.ANSWERED))


def _minute_in(text: str) -> float | None:
    with suppress(ValueError):
        if found := _TIME.match(text):
            hours, minutes = found[3] or "+0", found[4] or "00"
            stamp = f"{_MONTHS.index(found[1]) + 1} {found[2]} {hours[0]}{hours[1:]:0>2}{minutes}"
            return moment(datetime.strptime(stamp, "%m %d, %Y, %I:%M %p %z").isoformat())
    return None


def _call(key: str, tool: str, given: Any, place: EventPlace) -> tuple[Call, Result]:
    """Gives the call, with the result that it has if it went well."""
    asked = invocation_of(_TOOLS, tool, given)
    fields = given if isinstance(given, dict) else {}
    changes = tuple(
        change
        for edit in objects_in(fields.get("edits")) or [fields]
        for change in replaced(asked.subject, edit.get("old_string"), edit.get("new_string"))
    )
    if tool == "ApplyPatch":
        asked, changes = patch_invocation(text_in(given)), tuple(changes_in_patch(text_in(given)))
    elif asked.verb is Verb.WRITE and "contents" in fields:
        changes = (whole_file(asked.subject, "write", fields["contents"]),)
    call = Call(key, *place, body=text_in(given), invocation=asked)
    return call, Result(key, *place, invocation=asked, changes=changes)


def _start_folder(source: Source) -> str:
    """The folder's name has a dash for each odd character, so only a path inside can confirm it."""
    content = start_of(source.home / source.files[0], 1 << 20).decode(errors="replace")
    name = _dashed(source.files[0].split("/")[1])
    for text in _PATH.findall(content.replace("\\\\", "/")):
        path = PurePosixPath(re.sub(r"^/(?=[A-Za-z]:)", "", text))
        for folder in map(str, (path, *path.parents)):
            if _dashed(folder) == name:
                return folder
    return ""


def _dashed(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


class _Payload(msgspec.Struct):
    conversation_id: str
    hook_event_name: str
    cursor_version: Any = None
    generation_id: str = ""
    model: str = "unknown"
    workspace_roots: list[str] = []
    prompt: str = ""
    text: str = ""
    status: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_output: Any = None
    duration: Duration = None
    error_message: str = ""
    failure_type: str = ""
    is_interrupt: bool = False
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None


class _Output(msgspec.Struct, rename="camel"):
    exit_code: ExitCode | None = None


def _sender(data: bytes) -> Sender:
    payload = decode(data, _Payload)
    root = next(iter(payload.workspace_roots), "")
    return Sender(payload.conversation_id, re.sub(r"^/(?=[A-Za-z]:)", "", root))


def _read_hook(hook: Hook) -> Iterator[Event]:
    """It may come twice, through Claude Code's hooks too, so every event has a key."""
    payload = decode(hook.payload, _Payload)
    turn, place = payload.generation_id, EventPlace(Origin.HOOK, hook.at, payload.generation_id)
    yield Seen("", *place)  # The hook's parent may be a shell that lives no longer than it.
    match payload.hook_event_name.lower():
        case "sessionstart":
            yield Arrived("", *place)
        case "sessionend":
            yield Left("", *place)
        case "beforesubmitprompt" | "userpromptsubmit":
            yield Prompt(turn, *place, body=payload.prompt)
        case "afteragentresponse" if payload.text.strip():
            yield Message(
                f"said {turn} {zlib.crc32(payload.text.encode())}", *place, body=payload.text
            )
        case "posttooluse" | "posttoolusefailure" if payload.tool_use_id:
            yield from _returned(payload, place)
        case "stop":
            # Esc sends `aborted` and then `error`.
            how = _ENDS.get(payload.status, End.ANSWERED)
            yield Ending("", *place, how=how, edition=int(how is End.INTERRUPTED))
            if payload.input_tokens is not None:
                yield Reply(f"cost {turn}", *place, model=payload.model, usage=usage_of(payload))
            else:
                yield untold_cost(place)


def _returned(payload: _Payload, place: EventPlace) -> Iterator[Event]:
    key = " ".join(payload.tool_use_id.split())
    call, result = _call(key, payload.tool_name, payload.tool_input, place)
    output, code = payload.tool_output, None
    with suppress(Unreadable):  # It is JSON inside a string.
        code, output = decode(text_in(output), _Output).exit_code, decode(text_in(output), object)
    seconds = seconds_of(payload.duration)
    result = replace(result, body=payload.error_message or text_in(output), seconds=seconds)
    yield call
    if payload.is_interrupt or payload.failure_type == "permission_denied":
        why = End.INTERRUPTED if payload.is_interrupt else End.DENIED
        yield stopped(replace(result, changes=()), why)
    elif code or payload.hook_event_name.endswith("Failure"):
        yield exited(replace(result, changes=()), code, is_error=True)
    elif code is None and _is_in_background(payload.tool_input):
        yield unrecorded(result)
    else:
        yield result


def _is_in_background(given: Any) -> bool:
    return isinstance(given, dict) and bool(given.get("is_background") or "block_until_ms" in given)


AGENT = Agent(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    resume_with="--resume",
    home=Folder("~/.cursor"),
    scratch=scratch_in(".cursor"),
    worktrees=r".*/\.cursor/worktrees/(?P<project>[^/]+)/[^/]+",
    store=Files(
        lines("projects/*/agent-transcripts/{id}/{id}.jsonl", _Transcript),
        lines("projects/*/agent-transcripts/{id}.jsonl", _Transcript),
        lines("projects/*/agent-transcripts/{id}/subagents/*.jsonl", _Transcript),
        *all_in("projects/*/agent-transcripts/{id}"),
    ),
    start_folder=_start_folder,
    hooks=NestedSettings(
        file="hooks.json",
        blank='{\n  "version": 1\n}\n',
        grouped=False,
        # One unknown event voids the file, and a permission hook that prints nothing may block.
        events=(
            *_CATCH_UP_ON,
            *("beforeSubmitPrompt", "afterAgentResponse", "postToolUse", "postToolUseFailure"),
        ),
        catch_up_on=_CATCH_UP_ON,
        timeout=5,
        any_shell=True,
        read=_read_hook,
        sender=_sender,
        claims=lambda data: bool(decode(data, _Payload).cursor_version),
    ),
)
