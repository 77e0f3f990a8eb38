"""OpenCode's rows as events. A row is on record once for each version of it that was seen."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from recorder.agents.kit.database import as_line
from recorder.agents.kit.records import (
    Count,
    Dollars,
    EventPlace,
    Milliseconds,
    UnknownRecord,
    remember,
    text_in,
    texts_in,
)
from recorder.agents.kit.stores import Reader, Source
from recorder.agents.kit.tools import exited
from recorder.agents.opencode.tools import Times, ToolState, tool_events
from recorder.agents.opencode.turn_diffs import TurnDiffs, Writer, diffs_in, turn_events, writer_of
from recorder.model.events import (
    Ending,
    Event,
    Finish,
    Invocation,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Rewound,
    Titled,
)
from recorder.model.steps import End, Rewind, Verb
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

_QUIET_PARTS = frozenset(
    "agent compaction file patch reasoning retry snapshot step-finish step-start subtask".split()
)
_OTHER_ENTRIES = frozenset(
    "agent-switched compaction idle location-switched model-switched shell skill system "
    "user".split()
)
_OUTCOMES = {"interrupted": End.INTERRUPTED, "failed": End.API_ERROR}
_UNTITLED = "New session - "


class _Row(msgspec.Struct):
    id: str
    session_id: str = ""
    message_id: str = ""
    directory: str = ""
    type: str = ""
    title: str | None = None
    time_created: Milliseconds = 0
    time_updated: Milliseconds = 0
    data: str = "{}"
    revert: str | None = None
    prompts: str | None = None
    """The ids of the prompts that a session still has."""


class _Revert(msgspec.Struct, rename={"first": "messageID"}):
    first: str = ""
    snapshot: Any = None


class _Line(msgspec.Struct):
    table: str
    row: _Row


class _Session(msgspec.Struct):
    title: str | None = None


class _Cache(msgspec.Struct):
    read: Count = None
    write: Count = None


class _Tokens(msgspec.Struct):
    total: Count = None
    input: Count = None
    output: Count = None
    reasoning: Count = None
    cache: _Cache = msgspec.field(default_factory=_Cache)

    def usage(self) -> Usage:
        """Some releases count reasoning inside the output. Only the total tells which."""
        parts = self.input or 0, self.output or 0, self.cache.read or 0, self.cache.write or 0
        apart = (self.total or 0) > sum(parts) or (self.reasoning or 0) > parts[1]
        output = parts[1] + (self.reasoning or 0) if apart else parts[1]
        return Usage(input=parts[0], output=output, cache_read=parts[2], cache_write_5m=parts[3])


class _Failure(msgspec.Struct):
    name: str = ""
    data: dict[str, Any] = {}


class _Message(msgspec.Struct, rename={"parent": "parentID", "model": "modelID"}):
    role: str
    time: Times
    parent: str = ""
    model: str = "unknown"
    tokens: _Tokens = msgspec.field(default_factory=_Tokens)
    cost: Dollars = 0
    finish: str | None = None
    summary: Any = None
    structured: Any = None
    error: _Failure | None = None


class _Part(msgspec.Struct):
    type: str
    text: str = ""
    synthetic: bool | None = None
    time: Times | None = None
    tool: str = ""
    tokens: _Tokens | None = None
    cost: Dollars = 0
    state: ToolState = msgspec.field(default_factory=ToolState)


class _Error(msgspec.Struct):
    type: str = ""
    message: str = ""


class _ItemState(msgspec.Struct):
    status: str = ""
    input: Any = None
    content: Any = None
    metadata: dict[str, Any] = {}
    error: _Error = msgspec.field(default_factory=_Error)


class _Item(msgspec.Struct):
    type: str
    id: str = ""
    name: str = ""
    text: str = ""
    time: Times = msgspec.field(default_factory=Times)
    state: _ItemState = msgspec.field(default_factory=_ItemState)


class _Entry(msgspec.Struct):
    """Version 2 has one row for a whole message."""

    time: Times = msgspec.field(default_factory=Times)
    text: str = ""
    model: Any = None
    content: list[_Item] = []
    tokens: _Tokens | None = None
    cost: Dollars = 0
    outcome: str = ""
    error: _Error | None = None
    metadata: dict[str, Any] = {}


class _Known(msgspec.Struct, array_like=True):
    role: str
    at: float
    turn: str
    model: str = "unknown"
    has_subagent: bool = False


def start_folder(source: Source) -> str:
    lines = source.extract.lines(()) if source.extract else ()
    return next((decode(line, _Line).row.directory for _, line in lines), "")


class RowReader(Reader):
    born_at: float = 0
    """A fork's copies of its parent's messages are older than it."""
    messages: dict[str, _Known] = msgspec.field(default_factory=dict)
    prompted: str = ""
    shells: dict[str, tuple[str, str]] = msgspec.field(default_factory=dict)
    """The call and the command behind each shell in the background."""
    writers: dict[str, Writer] = msgspec.field(default_factory=dict)
    diffs: TurnDiffs | None = None
    revert: _Revert = msgspec.field(default_factory=_Revert)
    revert_at: float = 0
    prompts: dict[str, Rewind] = msgspec.field(default_factory=dict)

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(line, _Line)
        row, events = record.row, iter(list[Event]())
        if record.table == "message":
            events = self._message(row, decode(row.data.encode(), _Message))
        elif record.table == "part":
            events = self._part(row, decode(row.data.encode(), _Part))
        elif record.table == "session_message":
            events = self._entry(row, decode(row.data, _Entry))
        elif row.id == self.file.session_id:
            self.born_at = row.time_created / 1000
            title = row.title or decode(row.data.encode(), _Session).title
            at = max(row.time_updated / 1000, self.born_at)
            events = self._undone(row, at)
            if title and not title.startswith(_UNTITLED):
                events = chain(events, [Titled("", Origin.FILE, at, body=title)])
        # Rows come in the order of their changes, so only their own times place them.
        return [replace(event, order=event.at) for event in events]

    @staticmethod
    def first_version(row: bytes) -> bytes | None:
        """A session gets a title, and a prompt's message gets the diffs of its whole turn."""
        with suppress(Unreadable):
            table, own = astuple(decode(row, _Line))
            fields = {"id": own.id, "session_id": own.session_id, "time_created": own.time_created}
            if table in ("session", "session_v2"):
                return as_line(table, fields | {"directory": own.directory})
            if table == "message" and decode(own.data.encode(), _Message).role == "user":
                return as_line(table, fields | {"data": '{"role":"user","time":{}}'})
        return None

    def _undone(self, session: _Row, at: float) -> Iterator[Event]:
        self.revert, self.revert_at = decode(session.revert or "{}", _Revert), at
        for key, was in self.prompts.items():
            is_final = session.prompts is not None and key not in session.prompts.split(",")
            if not is_final and self._rewind_of(key) != was:
                yield self._rewound(key)

    def _rewind_of(self, prompt: str) -> Rewind:
        """Its ids rise with time. Without git it takes no snapshot, and puts no file back."""
        if not self.revert.first or prompt < self.revert.first:
            return Rewind.NONE
        return Rewind.FILES if self.revert.snapshot else Rewind.TALK

    def _rewound(self, prompt: str) -> Rewound:
        self.prompts[prompt] = how = self._rewind_of(prompt)
        at = self.revert_at
        return Rewound(prompt, Origin.FILE, at, edition=int(at * 1000), how=how)

    def _prompt(self, key: str, text: str, place: EventPlace) -> Iterator[Event]:
        yield Prompt(key, *place, body=_unquoted(text))
        remember(self.prompts, key, self.prompts.get(key, Rewind.NONE))
        if self._rewind_of(key) and place.at <= self.revert_at:
            yield self._rewound(key)

    def _place(self, row: _Row, at: float, turn: str = "") -> EventPlace:
        lane = "" if row.session_id == self.file.session_id else row.session_id
        return EventPlace(Origin.FILE, at, "" if lane else turn, lane, at < self.born_at)

    def _message(self, row: _Row, message: _Message) -> Iterator[Event]:
        began = (message.time.created or row.time_created) / 1000
        role = "summary" if message.summary is True else message.role
        turn = row.id if role == "user" else message.parent
        had_subagent = row.id in self.messages and self.messages[row.id].has_subagent
        remember(self.messages, row.id, _Known(role, began, turn, message.model, had_subagent))
        place = self._place(row, (message.time.completed or 0) / 1000 or began, turn)
        if (usage := message.tokens.usage()) != Usage():
            yield Reply(row.id, *place, model=message.model, usage=usage, usd=message.cost or None)
        if role == "user" and not (place.lane or place.inherited):
            self.diffs = diffs_in(message.summary, row.id, row.time_updated / 1000)
        is_last = message.error or message.finish not in (None, "tool-calls", "unknown")
        is_last = is_last or message.structured is not None
        if self.diffs and not place.lane and (role == "user" or is_last):
            # A prompt's row comes before its calls in an import, and after them while it runs.
            yield from turn_events(self.diffs, self.writers)
            self.diffs = self.diffs if role == "user" else None
        if place.lane or role != "assistant":
            return
        if message.error and message.error.name == "MessageAbortedError":
            yield Ending("", *place, how=End.INTERRUPTED)
        elif message.error:
            text, status = (
                text_in(message.error.data.get("message")),
                message.error.data.get("statusCode"),
            )
            status = status if status in range(100, 600) and isinstance(status, int) else None
            yield Ending("", *place, body=text, how=End.API_ERROR, api_status=status)
        elif message.time.completed and is_last:
            yield Ending("", *place)

    def _part(self, row: _Row, part: _Part) -> Iterator[Event]:
        message = self.messages.get(
            row.message_id, _Known(role="assistant", at=row.time_created / 1000, turn="")
        )
        times = part.time or part.state.time
        at = (times.start or 0) / 1000 if message.role == "assistant" else 0
        place = self._place(row, at or message.at, message.turn)
        message.has_subagent |= part.tool == "task"
        if part.type == "step-finish" and message.has_subagent and part.tokens and part.cost:
            # Kilo adds a subagent's cost to the message that started it. The step has its own.
            usage = part.tokens.usage()
            yield Reply(
                row.message_id, *place, edition=1, model=message.model, usage=usage, usd=part.cost
            )
        elif part.type == "tool":
            if part.state.status != "pending":  # Some providers repeat their call ids.
                for event in tool_events(row.id, part.tool, part.state, place):
                    if isinstance(event, Result) and (writer := writer_of(event)):
                        remember(self.writers, row.id, writer)
                    yield event
        elif part.type != "text":
            if part.type not in _QUIET_PARTS:
                raise UnknownRecord
        elif part.synthetic or not part.text.strip():
            return
        elif message.role == "user" and not place.lane and self.prompted != row.message_id:
            self.prompted = row.message_id
            yield from self._prompt(row.message_id, part.text, place)
        elif message.role == "assistant" and (times.end or not times.start):
            yield Message(row.id, *place, body=part.text)

    def _entry(self, row: _Row, entry: _Entry) -> Iterator[Event]:
        place = self._place(row, (entry.time.created or row.time_created) / 1000)
        end = place._replace(at=(entry.time.completed or 0) / 1000 or place.at)
        if used := entry.tokens:
            model = text_in(entry.model.get("id")) if isinstance(entry.model, dict) else ""
            output = (used.output or 0) + (used.reasoning or 0)
            usage = replace(used.usage(), output=output)
            yield Reply(row.id, *end, model=model or "unknown", usage=usage, usd=entry.cost or None)
        if row.type == "assistant":
            yield from self._items(row.id, entry, place)
        elif row.type == "synthetic":
            yield from self._shell_news(entry, place)
        elif row.type not in _OTHER_ENTRIES:
            raise UnknownRecord
        if place.lane:
            return
        if row.type == "user":
            yield from self._prompt(row.id, entry.text or "(an attachment)", place)
        elif row.type == "idle":
            how = _OUTCOMES.get(entry.outcome, End.ANSWERED)
            yield Ending("", *place, body=entry.error.message if entry.error else "", how=how)

    def _items(self, message: str, entry: _Entry, place: EventPlace) -> Iterator[Event]:
        for number, item in enumerate(entry.content):
            state, key = item.state, f"{message} {item.id or number}"
            if item.type == "text" and item.text.strip():
                if entry.time.completed or entry.content[number + 1 :]:
                    yield Message(key, *place, body=item.text)
            elif item.type == "tool" and state.status not in ("streaming", "pending"):
                times = Times(end=item.time.completed)
                output, error = texts_in(state.content), state.error.message
                given = ToolState(
                    status=state.status,
                    input=state.input,
                    output=output,
                    error=error,
                    metadata=state.metadata,
                    time=times,
                )
                began = place._replace(at=(item.time.created or 0) / 1000 or place.at)
                yield from tool_events(key, item.name, given, began)
                if (shell := state.metadata.get("shellID")) and isinstance(state.input, dict):
                    remember(self.shells, str(shell), (key, text_in(state.input.get("command"))))

    def _shell_news(self, entry: _Entry, place: EventPlace) -> Iterator[Event]:
        code = entry.metadata.get("exit")
        if known := self.shells.get(str(entry.metadata.get("shellID"))):
            invocation = Invocation(tool="shell", verb=Verb.RUN, subject=known[1])
            finish = Finish(known[0], *place, body=entry.text, invocation=invocation)
            yield exited(finish, code if code in range(256) and isinstance(code, int) else 1)


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around an argument that has spaces."""
    text = prompt.strip()
    inner = text[1:-1]
    is_quoted = text[0] == text[-1] == '"' and inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else text
