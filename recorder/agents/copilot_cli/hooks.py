"""Reads the payloads of Copilot CLI's hooks, and words the file that installs them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from recorder.agents import copilot_chat
from recorder.agents.copilot_cli.events import ITS_OWN
from recorder.agents.kit.hooks import Hook, HookCommand, Sender
from recorder.agents.kit.records import EventPlace, Milliseconds, moment
from recorder.model.events import Arrived, Ending, Event, Left, Origin, Prompt, Seen
from recorder.system.decoding import decode


class _Payload(msgspec.Struct):
    hook_event_name: str = ""
    session_id: str = ""
    camel_id: str = msgspec.field(name="sessionId", default="")
    timestamp: str | Milliseconds | None = None
    transcript_path: Any = None
    cwd: Any = None
    prompt: str = ""


def sender(data: bytes) -> Sender | None:
    payload = decode(data, _Payload)
    is_own = not copilot_chat.claims(data)
    return Sender(payload.session_id or payload.camel_id, payload.cwd) if is_own else None


def claims(data: bytes) -> bool:
    payload = decode(data, _Payload)
    return (
        bool(payload.timestamp) and "copilot" in str(payload.transcript_path or "copilot").lower()
    )


def read_hook(hook: Hook) -> Iterator[Event]:
    """The command line's payloads have no ids and other tool names. Its transcript is live."""
    if copilot_chat.claims(hook.payload):  # Format 2 holds those under this agent.
        yield from copilot_chat.read_hook(hook)
        return
    payload = decode(hook.payload, _Payload)
    at = moment(payload.timestamp) if isinstance(payload.timestamp, str) else hook.at
    place = EventPlace(Origin.HOOK, at)
    yield Seen("", *place, pid=hook.pid)
    match payload.hook_event_name:
        case "SessionStart":
            yield Arrived("", *place)
        case "SessionEnd":
            yield Left("", *place)
        case "UserPromptSubmit" if payload.prompt and not ITS_OWN.match(payload.prompt):
            yield Prompt("", *place, body=payload.prompt)
        case "Stop":
            yield Ending("", *place)


def hook_file(commands: dict[str, HookCommand]) -> str:
    hooks = {
        event: [{"type": "command", command.language or "bash": command.shell, "timeoutSec": 5}]
        for event, command in commands.items()
    }
    return msgspec.json.format(msgspec.json.encode({"version": 1, "hooks": hooks})).decode() + "\n"
