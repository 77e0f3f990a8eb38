"""Gemini CLI's chats as events.

A chat is a log of changes: a message is written again under its id as it grows. Removals and
patches only tidy the model's context, and would erase what happened, so they are passed over.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.gemini_cli import tools
from recorder.agents.records import (
    Count,
    Place,
    UnknownRecord,
    Unreadable,
    decode,
    moment,
    restored,
    text_in,
)
from recorder.events import (
    Call,
    Ending,
    Event,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Spawned,
    Titled,
)
from recorder.model import End, Status, Usage

MAX_DOCUMENT_BYTES = 256 << 20

_INJECTED = re.compile(r"<(session_context|system_note|hook_context)>.*?(?:</\1>|\Z)", re.DOTALL)
_REFERENCED = "--- Content from referenced files ---"
_CHANGES = ("$patch", "$rewindTo", "sessionId")
_FINISHED = ("success", "error", "cancelled")
_MOMENT = 0.001


class _Tokens(msgspec.Struct):
    input: Count = None
    output: Count = None
    cached: Count = None
    thoughts: Count = None
    tool: Count = None

    def usage(self) -> Usage:
        cached = self.cached or 0
        fresh = max((self.input or 0) - cached, 0) + (self.tool or 0)
        return Usage(fresh, (self.output or 0) + (self.thoughts or 0), cached)


class _ToolCall(msgspec.Struct, rename="camel"):
    id: str
    name: str
    args: Any = None
    status: str = ""
    timestamp: str | None = None
    result: Any = None
    result_display: Any = None
    agent_id: str | None = None


class _Message(msgspec.Struct, rename="camel"):
    id: str
    timestamp: str
    type: str
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] | None = None


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw] = []
    summary: str | None = None


class _State(msgspec.Struct, omit_defaults=True):
    turn: str = ""
    turn_at: float = 0
    denied: bool = False


def as_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Old versions keep one JSON document."""
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > MAX_DOCUMENT_BYTES:
            raise Unreadable
    document = decode(bytes(content), _Document)
    for message in document.messages:
        yield bytes(message).replace(b"\n", b"") + b"\n"
    yield msgspec.json.encode({"$set": {"summary": document.summary}}) + b"\n"


def typed(text: str) -> str:
    return _INJECTED.sub("", text).partition(_REFERENCED)[0].strip()


class Chat:
    def __init__(self, lane: str, state: bytes) -> None:
        self._lane = lane
        self._state = restored(state, _State)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes) -> Iterable[Event]:
        fields = decode(line, dict[str, msgspec.Raw])
        if "$set" in fields:
            # Later ones rewrite history that is on record already, under new ids and times.
            changes = decode(fields["$set"], _Document)
            messages = () if self._state.turn else changes.messages
            events = [event for raw in messages for event in self._message(decode(raw, _Message))]
            if changes.summary:
                at = self._state.turn_at
                events.append(Titled("", Origin.FILE, at, "", self._lane, body=changes.summary))
            return events
        if "id" in fields:
            return self._message(decode(line, _Message))
        if any(name in fields for name in _CHANGES):
            return ()
        raise UnknownRecord

    def _message(self, message: _Message) -> Iterator[Event]:
        state, at = self._state, moment(message.timestamp)
        # An old message that is written again is placed by its time.
        turn = state.turn if at >= state.turn_at and not self._lane else ""
        place = Place(Origin.FILE, at, turn, self._lane)
        text = _text(message.display_content or message.content)
        match message.type:
            case "user":
                if (words := typed(text)) and not _answers_a_call(message.content):
                    state.turn, state.turn_at, state.denied = message.id, at, False
                    if not self._lane:
                        yield Prompt(message.id, *place._replace(turn=message.id), body=words)
            case "gemini":
                yield from self._reply(message, text, place)
            case "info" if text.startswith("Request cancelled") and not self._lane:
                yield Ending("", *place, how=End.DENIED if state.denied else End.INTERRUPTED)
            case "error" if text.startswith("[API Error") and not self._lane:
                yield Ending("", *place, body=text, how=End.API_ERROR)
            case "info" | "error" | "warning":
                pass
            case _:
                raise UnknownRecord

    def _reply(self, message: _Message, text: str, place: Place) -> Iterator[Event]:
        if message.tokens:
            model = message.model or "unknown"
            yield Reply(message.id, *place, model=model, usage=message.tokens.usage())
        if text.strip():
            yield Message(f"said {message.id}", *place, body=text)
            if not (message.tool_calls or self._lane):
                yield Ending("", *place)
        # A call's time is that of its last change. Old versions also merge many replies into
        # one message, so a finished call began when the one before it ended.
        began = ended = place.at + _MOMENT
        for call in message.tool_calls or ():
            at = moment(call.timestamp) if call.timestamp else ended
            if call.status in _FINISHED and at > ended:
                began, ended = ended, at
            invocation = tools.invocation(call.name, call.args)
            start = place._replace(at=began)
            yield Call(call.id, *start, body=text_in(call.args), invocation=invocation)
            if call.status in _FINISHED:
                result = Result(call.id, *place._replace(at=at), invocation=invocation)
                yield self._judged(call, result)
            if call.agent_id:
                yield Spawned(call.id, *place, child=call.agent_id)

    def _judged(self, call: _ToolCall, result: Result) -> Result:
        parts = call.result if isinstance(call.result, list) else []
        answers = [part.get("functionResponse") for part in parts if isinstance(part, dict)]
        text = text_in([answer.get("response") for answer in answers if isinstance(answer, dict)])
        self._state.denied = call.status == "cancelled" and "denied" in text
        if call.status == "cancelled":
            why = End.DENIED if self._state.denied else End.INTERRUPTED
            return replace(result, body=text, status=Status.STOPPED, stopped=why)
        result = replace(result, body=text)
        return tools.judged(result, call.result_display, is_error=call.status == "error")


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    spoken = (p for p in parts if not (isinstance(p, dict) and p.get("thought")))
    return text_in([part.get("text") if isinstance(part, dict) else part for part in spoken])


def _answers_a_call(content: Any) -> bool:
    parts = content if isinstance(content, list) else ()
    return any(isinstance(part, dict) and "functionResponse" in part for part in parts)
