"""OpenCode's rows as events. A row is on record once for each version of it that was seen."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import updated, whole_file
from recorder.agents.kit.records import Count, Milliseconds, Place, UnknownRecord, remember, text_in
from recorder.agents.kit.stores import Reader, Source
from recorder.agents.kit.tools import Tool, invocation_of
from recorder.decoding import decode
from recorder.events import (
    Call,
    Ending,
    Event,
    FileChange,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Spawned,
    Titled,
)
from recorder.model import End, Status, Usage, Verb

_TOOLS = {
    "bash": Tool(Verb.RUN, "command", folder="workdir"),
    "read": Tool(Verb.READ, "filePath"),
    "edit": Tool(Verb.EDIT, "filePath"),
    "multiedit": Tool(Verb.EDIT, "filePath"),
    "apply_patch": Tool(Verb.EDIT),
    "patch": Tool(Verb.EDIT),
    "write": Tool(Verb.WRITE, "filePath"),
    "grep": Tool(Verb.SEARCH, "pattern"),
    "glob": Tool(Verb.LIST, "pattern"),
    "list": Tool(Verb.LIST, "path"),
    "webfetch": Tool(Verb.FETCH, "url"),
    "websearch": Tool(Verb.WEB_SEARCH, "query"),
    "codesearch": Tool(Verb.WEB_SEARCH, "query"),
    "task": Tool(Verb.DELEGATE, "description"),
    "question": Tool(Verb.ASK),
    "plan_exit": Tool(Verb.PROPOSE),
    "todowrite": Tool(Verb.PLAN, plan="todos"),
    "todoread": Tool(Verb.PLAN),
    "skill": Tool(Verb.LOAD, "name"),
}
_QUIET_PARTS = frozenset(
    "agent compaction file patch reasoning retry snapshot step-finish step-start subtask".split()
)
_UNTITLED = "New session - "
_REFUSED = ("The user rejected permission", "The user dismissed", "The user has specified a rule")


class Times(msgspec.Struct):
    created: Milliseconds | None = None
    completed: Milliseconds | None = None
    start: Milliseconds | None = None
    end: Milliseconds | None = None


class _Row(msgspec.Struct):
    id: str
    session_id: str = ""
    message_id: str = ""
    directory: str = ""
    title: str | None = None
    time_created: Milliseconds = 0
    time_updated: Milliseconds = 0
    data: str = "{}"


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
        return Usage(parts[0], parts[1] + (self.reasoning or 0) * apart, *parts[2:])


class _Failure(msgspec.Struct):
    name: str = ""
    data: dict[str, Any] = {}


class _Message(msgspec.Struct, rename={"parent": "parentID", "model": "modelID"}):
    role: str
    time: Times
    parent: str = ""
    model: str = "unknown"
    tokens: _Tokens = msgspec.field(default_factory=_Tokens)
    cost: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0
    finish: str | None = None
    summary: Any = None
    error: _Failure | None = None


class _ToolState(msgspec.Struct):
    status: str = "pending"
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] = {}
    time: Times = msgspec.field(default_factory=Times)


class _Part(msgspec.Struct):
    type: str
    text: str = ""
    synthetic: bool | None = None
    time: Times | None = None
    tool: str = ""
    state: _ToolState = msgspec.field(default_factory=_ToolState)


class _Known(msgspec.Struct, array_like=True):
    role: str
    at: float
    turn: str


def start_folder(source: Source) -> str:
    lines = source.extract.lines(()) if source.extract else ()
    return next((decode(line, _Line).row.directory for _, line in lines), "")


class Rows(Reader):
    born_at: float = 0
    """A fork's copies of its parent's messages are older than it."""
    messages: dict[str, _Known] = msgspec.field(default_factory=dict)
    prompted: str = ""

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(line, _Line)
        row, events = record.row, iter(list[Event]())
        if record.table == "message":
            events = self._message(row, decode(row.data.encode(), _Message))
        elif record.table == "part":
            events = self._part(row, decode(row.data.encode(), _Part))
        elif row.id == self.file.session_id:
            self.born_at = row.time_created / 1000
            title = row.title or decode(row.data.encode(), _Session).title
            if title and not title.startswith(_UNTITLED):
                at = max(row.time_updated / 1000, self.born_at)
                events = iter([Titled("", Origin.FILE, at, body=title)])
        # Rows come in the order of their changes, so only their own times place them.
        return [replace(event, order=event.at) for event in events]

    def _place(self, row: _Row, at: float, turn: str = "") -> Place:
        lane = "" if row.session_id == self.file.session_id else row.session_id
        return Place(Origin.FILE, at, "" if lane else turn, lane, at < self.born_at)

    def _message(self, row: _Row, message: _Message) -> Iterator[Event]:
        began = (message.time.created or row.time_created) / 1000
        role = "summary" if message.summary is True else message.role
        turn = row.id if role == "user" else message.parent
        remember(self.messages, row.id, _Known(role, began, turn))
        place = self._place(row, (message.time.completed or 0) / 1000 or began, turn)
        if (usage := message.tokens.usage()) != Usage():
            yield Reply(row.id, *place, model=message.model, usage=usage, usd=message.cost or None)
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
        elif message.time.completed and message.finish not in (None, "tool-calls", "unknown"):
            yield Ending("", *place)

    def _part(self, row: _Row, part: _Part) -> Iterator[Event]:
        message = self.messages.get(
            row.message_id, _Known("assistant", row.time_created / 1000, "")
        )
        times = part.time or part.state.time
        at = (times.start or 0) / 1000 if message.role == "assistant" else 0
        place = self._place(row, at or message.at, message.turn)
        if part.type == "tool":
            yield from _tool(row.id, part, place) if part.state.status != "pending" else ()
        elif part.type != "text":
            if part.type not in _QUIET_PARTS:
                raise UnknownRecord
        elif part.synthetic or not part.text.strip():
            return
        elif message.role == "user" and not place.lane and self.prompted != row.message_id:
            self.prompted = row.message_id
            yield Prompt(row.message_id, *place, body=_unquoted(part.text))
        elif message.role == "assistant" and (times.end or not times.start):
            yield Message(row.id, *place, body=part.text)


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around an argument that has spaces."""
    text = prompt.strip()
    inner = text[1:-1]
    is_quoted = text[0] == text[-1] == '"' and inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else text


def _tool(key: str, part: _Part, place: Place) -> Iterator[Event]:
    """Some providers repeat their call ids, so the part's id is the key."""
    state, details = part.state, part.state.metadata
    invocation = invocation_of(_TOOLS, part.tool, state.input)
    files = details.get("files") if invocation.verb is Verb.EDIT else None
    if isinstance(files, list):  # A patch names its files only once it is applied.
        paths = tuple(text_in(file.get("filePath")) for file in files if isinstance(file, dict))
        invocation = replace(invocation, subject=", ".join(paths), paths=paths)
    over = state.status in ("completed", "error")
    yield Call(key, *place, body=text_in(state.input), invocation=invocation, edition=int(over))
    if invocation.verb is Verb.DELEGATE and isinstance(details.get("sessionId"), str):
        yield Spawned(key, *place, child=details["sessionId"])
    if not over:
        return
    place = place._replace(at=(state.time.end or 0) / 1000 or place.at)
    result = Result(key, *place, body=state.output or state.error, invocation=invocation)
    code = details.get("exit")
    if state.error.startswith(_REFUSED):
        yield replace(result, status=Status.STOPPED, stopped=End.DENIED)
        if not place.lane:  # It holds only if the agent does not go on.
            yield Ending("", *place, how=End.DENIED)
    elif "aborted" in state.error[:40] or "User aborted the command" in state.output[-200:]:
        yield replace(result, status=Status.STOPPED, stopped=End.INTERRUPTED)
    elif isinstance(code, int) and 0 < abs(code) < 1 << 40:
        yield replace(result, status=Status.FAILED, exit_code=code)
    elif state.status == "error" or ("exit" in details and code is None):
        yield replace(result, status=Status.FAILED)
    elif invocation.verb is Verb.WRITE and invocation.paths and not details.get("exists"):
        created = whole_file(invocation.subject, "add", state.input.get("content"))
        yield replace(result, changes=(created,))
    else:
        yield replace(result, changes=tuple(_changes(invocation.subject, details)))


def _changes(path: str, details: dict[str, Any]) -> Iterator[FileChange]:
    files, one = details.get("files"), details.get("filediff")
    if not isinstance(files, list):
        yield from updated(path, details.get("diff"), isinstance(one, dict) and one.get("before"))
        return
    for file in (file for file in files if isinstance(file, dict)):
        name, diff = text_in(file.get("filePath")), file.get("patch") or file.get("diff")
        for change in updated(name, diff, file.get("before")):
            kind = file["type"] if file.get("type") in ("add", "delete") else "update"
            yield replace(change, kind=kind, moved_to=text_in(file.get("movePath")))
