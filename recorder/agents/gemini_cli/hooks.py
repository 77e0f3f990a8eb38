"""Gemini CLI's hooks: which to register, and their payloads as events. None has an id."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from recorder.agents.base import Hook, HookSettings
from recorder.agents.gemini_cli import tools
from recorder.agents.gemini_cli.chat import typed
from recorder.agents.records import Place, decode, moment, text_in
from recorder.events import Arrived, Ask, Call, Ending, Event, Left, Origin, Prompt, Result, Seen

# The model events are left out: they fire for every streamed chunk, with the whole conversation.
_CATCH_UP_ON = ("SessionStart", "AfterAgent", "SessionEnd")
_EVENTS = (*_CATCH_UP_ON, "BeforeAgent", "BeforeTool", "AfterTool", "Notification")
_MILLISECONDS = 5000


class _Response(msgspec.Struct, rename="camel"):
    llm_content: Any = None
    return_display: Any = None
    error: Any = None


class _Payload(msgspec.Struct):
    hook_event_name: str = ""
    timestamp: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_response: _Response = msgspec.field(default_factory=_Response)
    notification_type: str = ""


def settings(home: Path) -> HookSettings:
    return HookSettings(
        home / "settings.json",
        _EVENTS,
        frozenset(_CATCH_UP_ON),
        timeout=_MILLISECONDS,
        pid_variable="PPID",
        has_comments=True,
        windows_shell="powershell",
    )


def read(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    place = Place(Origin.HOOK, moment(payload.timestamp) if payload.timestamp else hook.at)
    invocation = tools.invocation(payload.tool_name, payload.tool_input)
    yield Seen("", *place, pid=hook.pid)
    match payload.hook_event_name or hook.event:
        case "SessionStart":
            yield Arrived("", *place)
        case "SessionEnd":
            yield Left("", *place)
        case "BeforeAgent" if words := typed(payload.prompt):
            yield Prompt("", *place, body=words)
        case "BeforeTool":
            yield Call("", *place, body=text_in(payload.tool_input), invocation=invocation)
        case "Notification" if payload.notification_type == "ToolPermission":
            yield Ask("", *place)
        case "AfterTool":
            response = payload.tool_response
            result = Result("", *place, body=text_in(response.llm_content), invocation=invocation)
            yield tools.judged(result, response.return_display, is_error=bool(response.error))
        case "AfterAgent":  # Its copy of the answer repeats streamed chunks.
            yield Ending("", *place)
