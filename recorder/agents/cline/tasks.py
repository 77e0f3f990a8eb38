"""The tasks of Cline's extension before 4.0, read from the messages that it showed.

A tool's answer is only in the text of the next request to the model.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import replaced, whole_file
from recorder.agents.kit.folders import start_of
from recorder.agents.kit.patches import changes_in_patch
from recorder.agents.kit.records import Count, Dollars, EventPlace, Milliseconds, text_in
from recorder.agents.kit.stores import Reader, Source
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped, unrecorded
from recorder.model.events import (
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
)
from recorder.model.steps import End, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

SHOWN = "ui_messages.json"

_TOOLS = {
    "editedExistingFile": Tool(Verb.EDIT, "path"),
    "newFileCreated": Tool(Verb.WRITE, "path"),
    "fileDeleted": Tool(Verb.DELETE, "path"),
    "readFile": Tool(Verb.READ, "path"),
    "listFilesTopLevel": Tool(Verb.LIST, "path"),
    "listFilesRecursive": Tool(Verb.LIST, "path"),
    "listCodeDefinitionNames": Tool(Verb.LIST, "path"),
    "searchFiles": Tool(Verb.SEARCH, "regex"),
    "webFetch": Tool(Verb.FETCH, "path"),
    "webSearch": Tool(Verb.WEB_SEARCH, "path"),
    "summarizeTask": Tool(Verb.PLAN),
    "useSkill": Tool(Verb.LOAD, "path"),
}
_ANSWERS = ("completion_result", "plan_mode_respond", "followup")
_REQUESTS = ("api_req_started", "deleted_api_reqs", "subagent_usage")
_BLOCK = re.compile(
    r"^[-<]{3,} SEARCH>?\n(.*?)^={3,}\n(.*?)^[+>]{3,} REPLACE", re.DOTALL | re.MULTILINE
)
_EXIT = re.compile(
    r"Command (?:executed successfully|failed|executed)[^\n]{0,20}?exit code (-?\d{1,9})"
)
_FOLDER = re.compile(r"# Current Working Directory \((.+?)\) Files")


class _Model(msgspec.Struct, rename="camel"):
    model_id: str = "unknown"


class _Shown(msgspec.Struct, rename="camel"):
    ts: Milliseconds
    say: str = ""
    ask: str = ""
    text: str = ""
    partial: bool = False
    model_info: _Model = msgspec.field(default_factory=_Model)


class _Request(msgspec.Struct, rename="camel"):
    request: str = ""
    tokens_in: Count = None
    tokens_out: Count = None
    cache_writes: Count = None
    cache_reads: Count = None
    cost: Dollars | None = None
    cancel_reason: str = ""


class _OpenCall(msgspec.Struct):
    key: str
    invocation: Invocation
    changes: tuple[FileChange, ...] = ()
    output: str = ""


class Task(Reader):
    turn: str = ""
    is_answered: bool = True
    calls: list[_OpenCall] = msgspec.field(default_factory=list)

    def read(self, line: bytes) -> Iterator[Event]:
        shown = decode(line, _Shown)
        kind, key, text = shown.say or shown.ask, f"{shown.ts:.0f}", shown.text
        place = EventPlace(Origin.FILE, shown.ts / 1000, self.turn)
        if shown.partial:
            return
        is_typed = kind in ("task", "user_feedback") or (kind == "text" and not self.turn)
        if is_typed and self.is_answered:
            self.turn, self.is_answered = key, False
            yield Prompt(key, *place._replace(turn=key), body=text or "(an attachment)")
        elif is_typed or (kind == "text" and text.strip()):
            yield Message(key, *place, body=text, by_person=is_typed)
        elif kind in _ANSWERS and text.strip():
            self.is_answered = True
            yield from self._results("", place)
            yield Message(key, *place, body=_answer(text))
            yield Ending("", *place)
        elif kind in _REQUESTS:
            yield from self._request(key, shown, place)
        elif kind in ("resume_task", "resume_completed_task"):
            self.is_answered = True
        elif kind == "command_output" and self.calls:
            self.calls[-1].output += f"{text}\n"
        elif call := _call(key, kind, text):
            self.calls.append(call)
            yield Call(key, *place, body=text, invocation=call.invocation)

    def _request(self, key: str, shown: _Shown, place: EventPlace) -> Iterator[Event]:
        request = decode(shown.text, _Request)
        if shown.say == "deleted_api_reqs":  # Their cost is on record, if we saw them in time.
            return
        yield from self._results(request.request, place)
        usage = Usage(
            input=request.tokens_in or 0,
            output=request.tokens_out or 0,
            cache_read=request.cache_reads or 0,
            cache_write_5m=request.cache_writes or 0,
        )
        if usage != Usage():
            model = shown.model_info.model_id
            yield Reply(key, *place, model=model, usage=usage, usd=request.cost or None)
        if request.cancel_reason:
            self.is_answered = True
            is_by_person = request.cancel_reason == "user_cancelled"
            yield Ending("", *place, how=End.INTERRUPTED if is_by_person else End.API_ERROR)

    def _results(self, told: str, place: EventPlace) -> Iterator[Result]:
        calls, self.calls = self.calls, []
        answers = re.split(r"(?m)^\[\w+.*\] Result:", told.partition("<environment_details>")[0])[
            1:
        ]
        for place_in_turn, call in enumerate(calls):
            answer = answers[place_in_turn].strip() if len(answers) == len(calls) else ""
            result = Result(
                call.key, *place, body=call.output or answer, invocation=call.invocation
            )
            if answer.startswith("The user denied"):
                yield stopped(result, End.DENIED)
            elif answer.startswith("The tool execution failed"):
                yield exited(result, None, is_error=True)
            elif call.invocation.verb is Verb.RUN:
                code = _EXIT.match(answer)
                yield exited(result, int(code[1])) if code else unrecorded(result)
            else:  # Without an answer the edit may have failed, and its lines stay unknown.
                yield replace(result, changes=call.changes if answer else ())


def _call(key: str, kind: str, text: str) -> _OpenCall | None:
    if kind == "command":
        command = text.removesuffix("REQ_APP")  # That marks one that needs approval.
        return _OpenCall(key, Invocation("execute_command", Verb.RUN, command))
    if kind == "browser_action_launch":
        return _OpenCall(key, Invocation("browser_action", Verb.FETCH, text))
    if kind == "use_subagents":  # They can only read.
        return _OpenCall(key, Invocation(kind, Verb.SEARCH))
    if kind not in ("tool", "use_mcp_server"):
        return None
    given = decode(text, dict[str, Any])
    name = text_in(given.get("tool") or given.get("toolName") or given.get("type"))
    asked = invocation_of(_TOOLS, name, given)
    return _OpenCall(
        key, asked, _changes(asked, text_in(given.get("diff") or given.get("content")))
    )


def _changes(asked: Invocation, content: str) -> tuple[FileChange, ...]:
    path = asked.subject
    if asked.verb not in (Verb.EDIT, Verb.WRITE) or not content:
        return ()
    if content.lstrip().startswith("*** Begin Patch"):
        return tuple(changes_in_patch(content))
    if asked.verb is Verb.WRITE:
        return (whole_file(path, "add", content),)
    if blocks := _BLOCK.findall(content):
        return tuple(change for old, new in blocks for change in replaced(path, old, new))
    return ()


def _answer(text: str) -> str:
    with suppress(Unreadable):
        fields = decode(text, dict[str, Any])
        return text_in(fields.get("response") or fields.get("question"))
    return text.removesuffix("HAS_CHANGES")


def messages_in(content: bytes) -> Iterable[bytes]:
    return map(bytes, decode(content, list[msgspec.Raw]))


def start_folder(source: Source) -> str:
    transcript = source.home / source.files[0]
    with suppress(Unreadable):
        history = start_of(transcript.parents[2] / "state/taskHistory.json", 1 << 26)
        for task in decode(history, list[dict[str, Any]]):
            if task.get("id") == source.session_id and task.get("cwdOnTaskInitialization"):
                return text_in(task["cwdOnTaskInitialization"])
    found = _FOLDER.search(start_of(transcript, 1 << 20).decode(errors="replace"))
    return found[1] if found else ""
