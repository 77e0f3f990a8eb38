"""Gemini CLI's hooks. No payload has an id."""

from collections.abc import Iterator
from typing import Any

import msgspec

from recorder.agents.gemini_cli.tools import TOOLS, outcome, typed
from recorder.agents.kit.hooks import Hook
from recorder.agents.kit.nested_settings import NestedSettings
from recorder.agents.kit.records import EventPlace, moment, text_in
from recorder.agents.kit.tools import invocation_of
from recorder.model.events import (
    Arrived,
    Ask,
    Call,
    Ending,
    Event,
    Left,
    Origin,
    Prompt,
    Result,
    Seen,
)
from recorder.system.decoding import decode

_CATCH_UP_ON = ("SessionStart", "AfterAgent", "SessionEnd")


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


def _read(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    place = EventPlace(Origin.HOOK, moment(payload.timestamp) if payload.timestamp else hook.at)
    invocation = invocation_of(TOOLS, payload.tool_name, payload.tool_input)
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
            yield outcome(result, response.return_display, is_error=bool(response.error))
        case "AfterAgent":  # Its copy of the answer repeats streamed chunks.
            yield Ending("", *place)


HOOKS = NestedSettings(
    file="settings.json",
    # The model events are left out: they fire for every chunk, with the whole conversation.
    events=(*_CATCH_UP_ON, "BeforeAgent", "BeforeTool", "AfterTool", "Notification"),
    catch_up_on=_CATCH_UP_ON,
    timeout=5000,  # Milliseconds.
    has_comments=True,
    read=_read,
)
