"""Codex's hooks: which to register, and their payloads as events."""

from collections.abc import Iterator
from typing import Any

import msgspec

from recorder.agents.codex import tools
from recorder.agents.codex.rollout import typed
from recorder.agents.kit.hooks import Hook
from recorder.agents.kit.nested_settings import NestedSettings
from recorder.agents.kit.patches import PATCH
from recorder.agents.kit.records import EventPlace, text_in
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
from recorder.model.steps import End
from recorder.system.decoding import decode

_CATCH_UP_ON = ("SessionStart", "Stop", "Interrupt", "SessionEnd")
_EVENTS = (*_CATCH_UP_ON, "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse")
_TRUST = (
    "Codex will ask you to trust these hooks when it next starts (or see /hooks). Until you do, "
    "the window, `watch` and `sync` record it from its files."
)


class _Payload(msgspec.Struct):
    hook_event_name: str = ""
    turn_id: str | None = None
    agent_id: str | None = None
    source: Any = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None
    cwd: str = ""
    last_assistant_message: str | None = None


def _read(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    lane = payload.agent_id or ""
    place = EventPlace(Origin.HOOK, hook.at, "" if lane else payload.turn_id or "", lane)
    key, given = payload.tool_use_id, payload.tool_input
    # A hook does not say in which folder a command runs, so it names no file that is read.
    folder = payload.cwd if payload.tool_name == PATCH else ""
    invocation = tools.invocation(payload.tool_name, given, folder)
    yield Seen("", Origin.HOOK, hook.at, pid=hook.pid)
    match payload.hook_event_name or hook.event:
        case "SessionStart" if payload.source != "compact":
            yield Arrived("", Origin.HOOK, hook.at)
        case "SessionEnd":
            yield Left("", Origin.HOOK, hook.at)
        case "UserPromptSubmit" if not lane:
            yield Prompt(place.turn, *place, body=typed(payload.prompt))
        case "PreToolUse":
            yield Call(key, *place, body=text_in(given), invocation=invocation)
        case "PermissionRequest":
            yield Ask("", *place, invocation=invocation)
        case "PostToolUse":
            result = Result(key, *place, body=text_in(payload.tool_response), invocation=invocation)
            # A command's response is its bare output, which must not be taken for Codex's words.
            yield result if payload.tool_name in tools.SHELLS else tools.judged(result)[0]
        case "Stop" if not lane:
            yield Ending("", *place, body=payload.last_assistant_message or "")
        case "Interrupt" if not lane:
            yield Ending("", *place, how=End.INTERRUPTED)


HOOKS = NestedSettings(
    file="hooks.json",
    events=_EVENTS,
    catch_up_on=_CATCH_UP_ON,
    # Codex warns about a longer timeout on SessionEnd. Changing it would void the person's trust.
    timeout=3,
    note=_TRUST,
    by_position=True,
    any_shell=True,
    on_windows=None,  # No one command suits each shell that may run it there.
    read=_read,
)
