"""Codex's rollouts as events."""

import re
import zlib
from collections.abc import Iterable, Iterator

import msgspec

from recorder.agents.codex import lines
from recorder.agents.codex.calls import Calls
from recorder.agents.codex.layout import born_at
from recorder.agents.records import Place, UnknownRecord, decode, moment, restored, text_in
from recorder.events import Ending, Event, Message, Origin, Prompt, Reply, Spawned, Titled
from recorder.model import End

_REQUESTS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_IDE_REQUEST = "## My request for Codex:"
_REPLAY_SECONDS = 1
"""An old fork copies its parent's lines in one burst."""


class _State(msgspec.Struct, omit_defaults=True):
    calls: Calls = msgspec.field(default_factory=Calls)
    born_at: float = 0
    own_from: int = 0
    """The ordinal after the parent's history, where the file states it."""
    replaying: bool = False
    model: str = ""
    turn: str = ""
    """The key of the last prompt. A turn without one, such as /compact, joins it."""
    turn_id: str = ""
    worked: bool = False
    has_records: bool = False
    total: str = ""


def typed(text: str) -> str:
    """The editor extension puts the open files before the request."""
    is_wrapped = text.lstrip().startswith("# ") and _IDE_REQUEST in text
    return (text.partition(_IDE_REQUEST)[2] if is_wrapped else text).strip() or "(an attachment)"


class Rollout:
    def __init__(self, thread: str, lane: str, state: bytes) -> None:
        self._thread = thread
        self._lane = lane
        self._state = restored(state, _State)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes) -> Iterable[Event]:
        record, state = decode(line, lines.Line), self._state
        kind = record.type
        if kind in ("event_msg", "response_item"):
            kind = decode(record.payload, lines.Kind).type
        between_agents = kind == "agent_message" and record.type == "response_item"
        replayed = record.ordinal is not None and record.ordinal < state.own_from
        if kind in lines.QUIET_TYPES or between_agents or replayed:
            return ()
        at = moment(record.timestamp)
        if state.replaying and not state.turn_id and at > state.born_at + _REPLAY_SECONDS:
            state.replaying = False
        place = Place(Origin.FILE, at, state.turn, self._lane, state.replaying)
        events = list(self._events(kind, record.payload, place))
        return () if self._lane and place.inherited else events

    def _events(self, kind: str, payload: msgspec.Raw, place: Place) -> Iterator[Event]:
        state = self._state
        match kind:
            case "session_meta":
                self._meet(decode(payload, lines.Meta), place.at)
            case "turn_context":
                context = decode(payload, lines.Context)
                state.model, state.calls.folder = context.model, context.cwd or state.calls.folder
            case "thread_name_updated":
                yield Titled("", *place, body=decode(payload, lines.Renamed).thread_name or "")
            case "task_started":
                self._begin(decode(payload, lines.TurnEvent).turn_id or "")
            case "user_message":
                yield from self._prompt(text_in(decode(payload, lines.TurnEvent).message), place)
            case "agent_message":
                yield from self._said(text_in(decode(payload, lines.TurnEvent).message), place)
            case "item_completed":
                yield from self._item(decode(payload, lines.Completed), place)
            case "function_call_output" | "custom_tool_call_output":
                yield from state.calls.returned(decode(payload, lines.ResponseItem), place)
            case "token_usage_record":
                used, state.has_records = decode(payload, lines.UsageRecord), True
                key = f"{self._thread} {used.response_id} {place.at}"
                model = used.model or state.model or "unknown"
                yield Reply(key, *place, model=model, usage=used.usage.usage())
            case "token_count":
                yield from self._counted(payload, place)
            case "task_complete" | "turn_aborted" | "error":
                yield from self._end(kind, decode(payload, lines.TurnEvent), place)
            case _ if kind in _REQUESTS:
                state.worked = True
                yield from state.calls.requested(decode(payload, lines.ResponseItem), kind, place)
            case _:
                raise UnknownRecord

    def _meet(self, meta: lines.Meta, at: float) -> None:
        state = self._state
        if not state.born_at:
            state.born_at, state.calls.folder = at, meta.cwd
            state.own_from = meta.subagent_history_start_ordinal or 0
            state.replaying = bool(
                meta.forked_from_id and not (meta.history_base or state.own_from)
            )
        elif meta.id != self._thread and not state.worked:
            state.replaying = True

    def _begin(self, turn_id: str) -> None:
        state = self._state
        began, born = born_at(turn_id), born_at(self._thread)
        if began and born and began >= born:
            state.replaying = False
        state.turn_id, state.worked = turn_id if began or not state.replaying else "", False
        state.calls.turn_began()

    def _prompt(self, text: str, place: Place) -> Iterator[Event]:
        state = self._state
        if self._lane:
            return
        key = state.turn_id or f"prompt {place.at}"
        if key == state.turn:
            yield Message(f"added {place.at}", *place, body=typed(text), by_person=True)
        else:
            state.turn, state.worked, state.calls.denied = key, True, False
            yield Prompt(key, *place._replace(turn=key), body=typed(text))

    def _said(self, text: str, place: Place) -> Iterator[Event]:
        if text.strip():
            self._state.worked = True
            # By its words: a migrated copy of the file gives the same message a new id.
            key = f"said {self._lane} {place.turn} {zlib.crc32(text.encode())}"
            yield Message(key, *place, body=text)

    def _item(self, record: lines.Completed, place: Place) -> Iterable[Event]:
        item = record.item
        match item.type:
            case "UserMessage":
                parts = item.content if isinstance(item.content, list) else []
                texts = [part.get("text") for part in parts if isinstance(part, dict)]
                return self._prompt(text_in(texts), place)
            case "AgentMessage":
                return self._said(text_in(item.content), place)
            case "CommandExecution" | "FileChange" if item.id:
                return self._state.calls.completed(record, place)
            case "SubAgentActivity" if item.kind == "started" and item.id and item.agent_thread_id:
                return [Spawned(item.id, *place, child=item.agent_thread_id)]
        return ()

    def _counted(self, payload: msgspec.Raw, place: Place) -> Iterator[Event]:
        """It repeats, so only a changed total is news."""
        state = self._state
        if not state.has_records and (info := decode(payload, lines.TokenCount).info):
            total = f"{self._thread} {msgspec.structs.astuple(info.total_token_usage)}"
            usage = info.last_token_usage.usage()
            if total != state.total and (usage.input or usage.output or usage.cache_read):
                yield Reply(total, *place, model=state.model or "unknown", usage=usage)
            state.total = total

    def _end(self, kind: str, event: lines.TurnEvent, place: Place) -> Iterator[Event]:
        state = self._state
        if self._lane or not state.worked:
            return
        if kind == "turn_aborted":
            yield Ending("", *place, how=End.DENIED if state.calls.denied else End.INTERRUPTED)
        elif error := event.error or event.message:
            text = text_in(error.get("message") if isinstance(error, dict) else error)
            status = re.search(r"\bstatus:? ([45]\d\d)\b", text)
            code = int(status[1]) if status else None
            yield Ending("", *place, body=text, how=End.API_ERROR, api_status=code)
        else:
            yield Ending("", *place)
