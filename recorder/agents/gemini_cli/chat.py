"""Gemini CLI's chats as events.

A chat is a log of changes: a message is written again under its id as it grows. Removals and
patches only tidy the model's context, and would erase what happened, so they are passed over.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.gemini_cli.tools import TOOLS, outcome, typed
from recorder.agents.kit.records import (
    Count,
    EventPlace,
    UnknownRecord,
    moment,
    objects_in,
    remember,
    rewound,
    text_in,
    texts_in,
)
from recorder.agents.kit.stores import Reader
from recorder.agents.kit.tools import invocation_of, stopped
from recorder.model.events import (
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
from recorder.model.steps import End
from recorder.model.totals import Usage
from recorder.system.decoding import decode

_CHANGES = ("$patch", "sessionId")
RESTATING = (b'{"$set":{"messages"', b'{"$patch"')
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
        return Usage(
            input=fresh, output=(self.output or 0) + (self.thoughts or 0), cache_read=cached
        )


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


class Chat(Reader):
    turn: str = ""
    turn_at: float = 0
    denied: bool = False
    turns: dict[str, str] = msgspec.field(default_factory=dict)

    @cached_property
    def _lane(self) -> str:
        path = PurePosixPath(self.file.name)
        return "" if path.parent.name == "chats" else path.stem

    def read(self, line: bytes) -> Iterable[Event]:
        fields = decode(line, dict[str, msgspec.Raw])
        if "$set" in fields:
            # Later ones rewrite history that is on record already, under new ids and times.
            changes = decode(fields["$set"], _Document)
            messages = () if self.turn else changes.messages
            events = [event for raw in messages for event in self._message(decode(raw, _Message))]
            if changes.summary:
                at = self.turn_at
                events.append(
                    Titled("", Origin.FILE, at, turn="", lane=self._lane, body=changes.summary)
                )
            return events
        if "$rewindTo" in fields:
            place = EventPlace(Origin.FILE, self.turn_at)
            return rewound(self.turns, decode(fields["$rewindTo"], str), place)
        if "id" in fields:
            return self._message(decode(line, _Message))
        if any(name in fields for name in _CHANGES):
            return ()
        raise UnknownRecord

    def _message(self, message: _Message) -> Iterator[Event]:
        at = moment(message.timestamp)
        # An old message that is written again is placed by its time.
        turn = self.turn if at >= self.turn_at and not self._lane else ""
        place = EventPlace(Origin.FILE, at, turn, self._lane)
        text = texts_in(message.display_content or message.content)
        match message.type:
            case "user":
                if (words := typed(text)) and not _answers(message.content):
                    self.turn, self.turn_at, self.denied = message.id, at, False
                    if not self._lane:
                        remember(self.turns, message.id, message.id)
                        yield Prompt(message.id, *place._replace(turn=message.id), body=words)
            case "gemini":
                yield from self._reply(message, text, place)
            case "info" if text.startswith("Request cancelled") and not self._lane:
                yield Ending("", *place, how=End.DENIED if self.denied else End.INTERRUPTED)
            case "error" if text.startswith("[API Error") and not self._lane:
                yield Ending("", *place, body=text, how=End.API_ERROR)
            case "info" | "error" | "warning":
                pass
            case _:
                raise UnknownRecord

    def _reply(self, message: _Message, text: str, place: EventPlace) -> Iterator[Event]:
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
            invocation = invocation_of(TOOLS, call.name, call.args)
            start = place._replace(at=began)
            yield Call(call.id, *start, body=text_in(call.args), invocation=invocation)
            if call.status in _FINISHED:
                result = Result(call.id, *place._replace(at=at), invocation=invocation)
                yield self._judged(call, result)
            if call.agent_id:
                yield Spawned(call.id, *place, child=call.agent_id)

    def _judged(self, call: _ToolCall, result: Result) -> Result:
        text = text_in([answer.get("response") for answer in _answers(call.result)])
        result = replace(result, body=text)
        self.denied = call.status == "cancelled" and "denied" in text
        if call.status == "cancelled":
            return stopped(result, End.DENIED if self.denied else End.INTERRUPTED)
        return outcome(result, call.result_display, is_error=call.status == "error")


def _answers(content: Any) -> list[dict[str, Any]]:
    return objects_in([part.get("functionResponse") for part in objects_in(content)])


def records_in(content: bytes) -> Iterator[bytes]:
    """Old versions keep one JSON document."""
    chat = decode(content, _Document)
    yield from map(bytes, chat.messages)
    yield msgspec.json.encode({"$set": {"summary": chat.summary}})
