"""Claude Code's hooks: which to register, and their payloads as events."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from recorder.agents.claude_code import tools
from recorder.agents.claude_code.tools import prompt_in
from recorder.agents.kit.folders import glob
from recorder.agents.kit.hooks import Hook, Sender, Version
from recorder.agents.kit.nested_settings import NestedSettings
from recorder.agents.kit.records import NOTHING, Duration, EventPlace, seconds_of, text_in
from recorder.model.events import (
    Arrived,
    Ask,
    Call,
    Ending,
    Event,
    Finish,
    Left,
    Origin,
    Result,
    Seen,
    Spawned,
)
from recorder.model.steps import End, Status
from recorder.system.decoding import Unreadable, decode

# Before 2.1.101, one unknown event voids the whole settings file, deny rules included.
# WorktreeCreate, PreCompact, PostCompact and MessageDisplay are missing on purpose: even a
# silent hook on them changes what the agent does, sends or shows.
_KNOWN_SINCE: dict[str, tuple[int, ...]] = {
    "SessionStart": (1, 0, 62),
    "UserPromptSubmit": (1, 0, 54),
    "PreToolUse": (),
    "PermissionRequest": (2, 0, 45),
    "PostToolUse": (),
    "PostToolUseFailure": (2, 0, 56),
    "PostToolBatch": (2, 1, 118),
    "Notification": (),
    "SubagentStart": (2, 0, 43),
    "SubagentStop": (1, 0, 41),
    "Stop": (),
    "StopFailure": (2, 1, 78),
    "Interrupt": (2, 1, 241),  # It is not in 2.1.240, and later ones pass over an unknown event.
    "SessionEnd": (1, 0, 85),
}


class _Release(msgspec.Struct):
    version: str = ""
    entrypoint: str = "cli"


class _Use(msgspec.Struct):
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    cwd: str | None = None
    tool_response: msgspec.Raw = NOTHING


class _Payload(_Use):
    hook_event_name: str = ""
    prompt_id: str | None = None
    agent_id: str | None = None
    prompt: str = ""
    source: Any = None
    reason: Any = None
    notification_type: str = ""
    message: Any = None
    error: Any = None
    is_interrupt: bool | None = None
    duration_ms: Duration = None
    last_assistant_message: str | None = None
    tool_calls: list[_Use] = []


class _Sender(Sender):
    cursor_version: Any = None
    timestamp: Any = None
    transcript_path: Any = None


def _sender(payload: bytes) -> Sender | None:
    """Cursor and VS Code run Claude Code's hooks too, with payloads of their own."""
    sender = decode(payload, _Sender)
    is_copilots = sender.timestamp and "copilot" in str(sender.transcript_path or "copilot").lower()
    return None if sender.cursor_version or is_copilots else sender


def _releases(home: Path) -> dict[str, Version]:
    """The desktop app and the editor extensions bring their own, and are not on the PATH."""
    releases: dict[str, Version] = {}
    written = []
    for name in glob(home, "projects/*/*.jsonl"):
        with suppress(OSError):
            written.append((os.stat(home / name).st_mtime, name))
    for modified, name in sorted(written, reverse=True)[:20]:
        if not releases or time.time() - modified < 14 * 86400:
            releases = _last_release(home / name) | releases
    return releases


def _last_release(transcript: Path) -> dict[str, Version]:
    with suppress(OSError), transcript.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - (1 << 18), 0))
        for line in reversed(file.readlines()):
            with suppress(Unreadable):
                told = decode(line, _Release)
                if found := re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", told.version):
                    front_end = "" if told.entrypoint in ("cli", "sdk-cli") else told.entrypoint
                    return {front_end: tuple(map(int, found.groups()))}
    return {}


def _read(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    place = EventPlace(Origin.HOOK, hook.at, payload.prompt_id or "", payload.agent_id or "")
    yield Seen("", Origin.HOOK, hook.at, pid=hook.pid)
    match payload.hook_event_name or hook.event:
        case "SessionStart" if payload.source != "compact":
            yield Arrived("", Origin.HOOK, hook.at)
        case "SessionEnd":
            yield Left("", Origin.HOOK, hook.at)
        case "UserPromptSubmit" if not place.lane:
            yield from _prompt(payload.prompt, place)
        case "PreToolUse":
            yield _call(payload, Origin.HOOK, place)
        case "PermissionRequest":
            invocation = tools.invocation(payload.tool_name, payload.tool_input, payload.cwd)
            yield Ask("", *place, invocation=invocation)
        case "Notification" if "permission" in (payload.notification_type or str(payload.message)):
            yield Ask("", *place)
        case "PostToolUse" | "PostToolUseFailure":
            yield from _returned(payload, place)
        case "PostToolBatch":
            yield from _batch(payload.tool_calls, place)
        case "Stop" if not place.lane:
            yield Ending("", *place, body=payload.last_assistant_message or "")
        case "StopFailure" if not place.lane:
            message = payload.last_assistant_message or ""
            yield Ending("", *place, body=message, how=End.API_ERROR)
        case "Interrupt":
            how = End.DENIED if payload.reason == "permission_denied" else End.INTERRUPTED
            yield Ending("", Origin.HOOK, place.at, turn=place.turn, how=how)


def _prompt(text: str, place: EventPlace) -> Iterator[Event]:
    if not (prompt := prompt_in(text, place)):
        return
    if place.turn or prompt.by != "agent":
        yield prompt
    call = tools.tag(text, "tool-use-id") if prompt.by == "agent" else ""
    if call and (ending := tools.task_ending(text)):
        status, stopped, code = ending
        yield Finish(call, Origin.HOOK, place.at, status=status, stopped=stopped, exit_code=code)


def _call(use: _Use, origin: Origin, place: EventPlace) -> Call:
    invocation = tools.invocation(use.tool_name, use.tool_input, use.cwd)
    return Call(
        use.tool_use_id,
        *place._replace(origin=origin),
        body=text_in(use.tool_input),
        invocation=invocation,
    )


def _returned(payload: _Payload, place: EventPlace) -> Iterator[Event]:
    if "cd " in text_in(payload.tool_input):  # Then this is where it ended, not where it began.
        payload.cwd = None
    call = _call(payload, Origin.HINT, place)
    details = tools.details_of(payload.tool_response)
    if payload.error is not None:
        text = text_in(payload.error)
    elif details.stdout is not None:
        text = f"{details.stdout}\n{details.stderr or ''}"
    else:
        text = text_in(decode(payload.tool_response, object))
    seconds = seconds_of(payload.duration_ms)
    result = Result(call.key, *place, body=text, invocation=call.invocation, seconds=seconds)
    details.interrupted = details.interrupted or payload.is_interrupt
    result = tools.judged(result, details, is_error=payload.error is not None)
    # The time that it took to start a background task is not the task's.
    yield (
        msgspec.structs.replace(result, seconds=None) if result.status is Status.WAITING else result
    )
    if call.key:
        yield call
        if details.agent_id:
            yield Spawned(call.key, Origin.HOOK, place.at, child=details.agent_id)


def _batch(uses: list[_Use], place: EventPlace) -> Iterator[Event]:
    """The only word on a call with invalid input, or one that a rule denied."""
    for use in uses:
        if use.tool_use_id:
            call = _call(use, Origin.HINT, place)
            text = text_in(decode(use.tool_response, object))
            result = Result(
                call.key, *place._replace(origin=Origin.HINT), body=text, invocation=call.invocation
            )
            yield call
            yield tools.judged(result, tools.Details(), is_error=tools.reads_as_error(text))


HOOKS = NestedSettings(
    file="settings.json",
    events=tuple(_KNOWN_SINCE),
    catch_up_on=("SessionStart", "Stop", "StopFailure", "Interrupt", "SessionEnd"),
    since=_KNOWN_SINCE,
    assumed=(2, 0, 0),
    releases=_releases,
    timeout=5,
    names_shell=True,
    pid_variable="CLAUDE_PID",
    on_windows="git bash",
    read=_read,
    sender=_sender,
)
