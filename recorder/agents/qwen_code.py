"""Qwen Code."""

import html
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent, scratch_in, worktrees_in
from recorder.agents.kit.diffs import shown
from recorder.agents.kit.files import Files, all_in, first_value, lines
from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import Hook
from recorder.agents.kit.nested_settings import NestedSettings
from recorder.agents.kit.records import (
    Count,
    EventPlace,
    UnknownRecord,
    moment,
    remember,
    rewound,
    text_in,
)
from recorder.agents.kit.stores import Reader
from recorder.agents.kit.tools import Tool, exited, invocation_of, stopped, unrecorded
from recorder.model.events import (
    Arrived,
    Ask,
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
    Seen,
    Titled,
)
from recorder.model.steps import End, Status, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import decode

_TOOLS = {
    "run_shell_command": Tool(Verb.RUN, "command", folder="directory"),
    "read_file": Tool(Verb.READ, "file_path absolute_path"),
    "edit": Tool(Verb.EDIT, "file_path"),
    "notebook_edit": Tool(Verb.EDIT, "notebook_path file_path"),
    "write_file": Tool(Verb.WRITE, "file_path"),
    "grep_search": Tool(Verb.SEARCH, "pattern"),
    "glob": Tool(Verb.LIST, "pattern"),
    "list_directory": Tool(Verb.LIST, "path"),
    "web_fetch": Tool(Verb.FETCH, "url"),
    "web_search": Tool(Verb.WEB_SEARCH, "query"),
    "agent": Tool(Verb.DELEGATE, "description"),
    "task": Tool(Verb.DELEGATE, "description"),
    "ask_user_question": Tool(Verb.ASK),
    "exit_plan_mode": Tool(Verb.PROPOSE),
    "todo_write": Tool(Verb.PLAN, plan="todos"),
    "enter_plan_mode": Tool(Verb.PLAN),
    "save_memory": Tool(Verb.PLAN),
    "task_create": Tool(Verb.PLAN, "subject"),
    "task_update": Tool(Verb.PLAN, "status"),
    "structured_output": Tool(Verb.PLAN),
    "task_stop": Tool(Verb.STOP_TASK, "task_id"),
    "lsp": Tool(Verb.SEARCH, "operation"),
    "tool_search": Tool(Verb.LOAD, "query"),
    "skill": Tool(Verb.LOAD, "skill"),
}
_EXIT = re.compile(r"\nExit Code: (-?\d{1,9})\nSignal: ")
_IN_BACKGROUND = re.compile(r"Background shell started\.\nid: (\S+)\n(?:.*\n)?output file: (.+)")
_NEWS = re.compile(r"<task-notification>.*?</task-notification>", re.DOTALL)
_ADDED = re.compile(
    r"<system-reminder>.*?</system-reminder>|--- Content from referenced files ---.*", re.DOTALL
)
_CATCH_UP_ON = ("SessionStart", "Stop", "SessionEnd")


class _Tokens(msgspec.Struct, rename="camel"):
    prompt_token_count: Count = None
    cached_content_token_count: Count = None
    candidates_token_count: Count = None
    thoughts_token_count: Count = None
    total_token_count: Count = None

    def usage(self) -> Usage:
        """Whether the thoughts are inside the output depends on the provider. The total tells."""
        prompt, cached = self.prompt_token_count or 0, self.cached_content_token_count or 0
        output = self.candidates_token_count or 0
        if (self.total_token_count or 0) > prompt + output:
            output += self.thoughts_token_count or 0
        return Usage(input=max(prompt - cached, 0), output=output, cache_read=cached)


class _Function(msgspec.Struct):
    id: str = ""
    name: str = ""
    args: Any = None
    response: Any = None


class _Part(msgspec.Struct, rename="camel"):
    text: str = ""
    thought: Any = None
    function_call: _Function | None = None
    function_response: _Function | None = None


class _Content(msgspec.Struct):
    parts: list[_Part] = []


class _Outcome(msgspec.Struct, rename="camel"):
    status: str = ""
    result_display: Any = None


class _Line(msgspec.Struct, rename="camel"):
    type: str
    uuid: str
    timestamp: str
    subtype: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    agent_id: str = ""
    forked_from: Any = None
    provenance: str = "real_user"
    git_branch: str | None = None
    model: str = "unknown"
    message: _Content = msgspec.field(default_factory=_Content)
    usage_metadata: _Tokens | None = None
    tool_call_result: _Outcome = msgspec.field(default_factory=_Outcome)
    system_payload: Any = None


class _Chat(Reader):
    turn: str = ""
    turns: dict[str, str] = msgspec.field(default_factory=dict)
    calls: dict[str, Invocation] = msgspec.field(default_factory=dict)
    shells: dict[str, tuple[str, Invocation | None]] = msgspec.field(default_factory=dict)
    """The call behind each shell in the background."""

    def read(self, line: bytes) -> Iterator[Event]:
        return self._events(decode(line, _Line))

    def _events(self, line: _Line) -> Iterator[Event]:
        is_copy = bool(line.forked_from) or line.session_id not in ("", self.file.session_id)
        lane = line.agent_id if "/subagents/" in self.file.name else ""
        place = EventPlace(Origin.FILE, moment(line.timestamp), self.turn, lane, is_copy)
        parts = line.message.parts
        text = "\n".join(part.text for part in parts if part.text and not part.thought)
        match line.type:
            case "user" if line.provenance == "real_user" and not lane:
                if line.parent_uuid:
                    yield from rewound(self.turns, line.parent_uuid, place)
                self.turn = line.uuid
                remember(self.turns, line.uuid, line.parent_uuid or "")
                yield Branched("", *place._replace(origin=Origin.HINT), body=line.git_branch or "")
                yield Prompt(
                    line.uuid,
                    *place._replace(turn=line.uuid),
                    body=_typed(text, line.system_payload),
                )
            case "assistant":
                yield from self._reply(line, text, place)
            case "tool_result":
                for answer in filter(None, (part.function_response for part in parts)):
                    asked = self.calls.pop(answer.id, None)
                    result = Result(
                        answer.id, *place, body=text_in(answer.response), invocation=asked
                    )
                    yield _judged(result, line.tool_call_result)
                    if shell := _IN_BACKGROUND.match(result.body):
                        remember(self.shells, shell[1], (answer.id, asked))
                    elif asked and asked.tool == "structured_output" and not lane:
                        yield Ending("", *place)
            case "user":
                for news in _NEWS.findall(text):
                    yield from self._finish(news, place)
            case "system" if line.subtype == "rewind":
                yield from rewound(self.turns, line.parent_uuid or "", place)
            case "system" if line.subtype == "custom_title" and isinstance(
                line.system_payload, dict
            ):
                by_person = line.system_payload.get("titleSource") != "auto"
                title = text_in(line.system_payload.get("customTitle"))
                yield Titled("", *place, body=title, edition=int(by_person))
            case "system":
                pass
            case _:
                raise UnknownRecord

    def _finish(self, news: str, place: EventPlace) -> Iterator[Event]:
        def said(tag: str) -> str:
            found = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", news, re.DOTALL)
            return html.unescape(found[1]) if found else ""

        if shell := self.shells.pop(said("task-id"), None):
            finish = Finish(shell[0], *place, body=said("output-tail"), invocation=shell[1])
            if re.fullmatch(r"-?\d{1,9}", code := said("exit-code")):
                yield exited(finish, int(code))
            else:
                yield (
                    stopped(finish, End.INTERRUPTED)
                    if said("status") == "cancelled"
                    else unrecorded(finish)
                )

    def _reply(self, line: _Line, text: str, place: EventPlace) -> Iterator[Event]:
        if line.usage_metadata:
            yield Reply(line.uuid, *place, model=line.model, usage=line.usage_metadata.usage())
        if text.strip():
            yield Message(f"said {line.uuid}", *place, body=text)
        calls = [part.function_call for part in line.message.parts if part.function_call]
        for call in calls:
            invocation = invocation_of(_TOOLS, call.name, call.args)
            remember(self.calls, call.id, invocation)
            yield Call(call.id, *place, body=text_in(call.args), invocation=invocation)
        if not (calls or place.lane):
            yield Ending("", *place)


def _typed(text: str, payload: Any) -> str:
    """What it showed the person is without the files and commands that it expanded."""
    shown = text_in(payload.get("displayText")) if isinstance(payload, dict) else ""
    return _ADDED.sub("", shown or text).strip() or "(an attachment)"


def _judged(result: Result, outcome: _Outcome) -> Result:
    display, text = outcome.result_display, result.body
    if outcome.status == "cancelled":
        return stopped(result, End.DENIED if "allow" in text[:200] else End.INTERRUPTED)
    if shell := _IN_BACKGROUND.match(text):
        return replace(result, status=Status.WAITING, output_file=shell[2])
    codes = _EXIT.findall(text[-300:])
    if isinstance(display, dict) and isinstance(display.get("output"), str):
        result = replace(result, body=display["output"])
    elif codes:  # The text repeats the command, which must not be taken for its output.
        result = replace(result, body=text.partition("\nOutput: ")[2].rpartition("\nError: ")[0])
    result = exited(result, int(codes[-1]) if codes else None, is_error=outcome.status == "error")
    path = result.invocation.subject if result.invocation else ""
    return replace(result, changes=shown(path, display)) if result.status is Status.DONE else result


class _Response(msgspec.Struct, rename="camel"):
    llm_content: Any = None
    return_display: Any = None


class _Payload(msgspec.Struct):
    hook_event_name: str
    timestamp: str
    submitted_prompt: str = ""
    """The event also fires after each tool, without this."""
    tool_name: str = ""
    tool_input: Any = None
    tool_call_id: str = ""
    """Unlike `tool_use_id`, it is the transcript's."""
    tool_response: _Response = msgspec.field(default_factory=_Response)
    error: Any = None
    is_interrupt: bool = False
    last_assistant_message: str = ""


def _read_hook(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    key, place = payload.tool_call_id, EventPlace(Origin.HOOK, moment(payload.timestamp))
    invocation = invocation_of(_TOOLS, payload.tool_name, payload.tool_input)
    yield Seen("", *place, pid=hook.pid)
    match payload.hook_event_name:
        case "SessionStart":
            yield Arrived("", *place)
        case "SessionEnd":
            yield Left("", *place)
        case "UserPromptSubmit" if payload.submitted_prompt:
            yield Prompt("", *place, body=payload.submitted_prompt)
        case "PermissionRequest":
            yield Ask("", *place, invocation=invocation)
        case "PreToolUse" if key:  # It comes after any approval.
            yield Call(key, *place, body=text_in(payload.tool_input), invocation=invocation)
            yield Began(key, *place)
        case "PostToolUse" | "PostToolUseFailure" if key:
            text = text_in(payload.error or payload.tool_response.llm_content)
            status = "cancelled" if payload.is_interrupt else "error" if payload.error else ""
            outcome = _Outcome(status, payload.tool_response.return_display)
            yield _judged(Result(key, *place, body=text, invocation=invocation), outcome)
        case "Stop":
            yield Ending("", *place, body=payload.last_assistant_message)


AGENT = Agent(
    name="qwen-code",
    title="Qwen Code",
    program="qwen",
    start_with=("-i",),
    has_own_skills=True,
    resume_with="--resume",
    restorable=True,
    follows_chain=True,
    needs_start=False,
    home=Folder("~/.qwen", moved_by="QWEN_HOME"),
    worktrees=worktrees_in(".qwen"),
    other_homes=(Folder("", moved_by="QWEN_RUNTIME_DIR"),),
    scratch=scratch_in(".qwen"),
    same_file=lambda name: name.replace("/chats/archive/", "/chats/"),
    store=Files(
        lines("projects/*/chats/{id}.jsonl", _Chat),
        lines("projects/*/chats/archive/{id}.jsonl", _Chat),
        lines("projects/*/subagents/{id}/agent-*.jsonl", _Chat),
        *all_in("projects/*/subagents/{id}"),
    ),
    start_folder=lambda source: first_value(source.home / source.files[0], "cwd"),
    hooks=NestedSettings(
        file="settings.json",
        events=(
            *_CATCH_UP_ON,
            *("UserPromptSubmit", "PermissionRequest", "PreToolUse"),
            *("PostToolUse", "PostToolUseFailure"),
        ),
        catch_up_on=_CATCH_UP_ON,
        timeout=5000,  # From 1000 up it is read as milliseconds, as old releases read any.
        has_comments=True,
        names_shell=True,
        read=_read_hook,
    ),
)
