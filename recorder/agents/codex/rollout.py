"""Codex's rollouts as events."""

import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec

from recorder.agents.codex import lines
from recorder.agents.codex.calls import Calls
from recorder.agents.kit.records import EventPlace, UnknownRecord, moment, remember, text_in
from recorder.agents.kit.stores import Reader
from recorder.model.events import (
    Branched,
    Ending,
    Event,
    Message,
    Origin,
    Prompt,
    Reply,
    Rewound,
    Spawned,
    Titled,
)
from recorder.model.steps import End
from recorder.system.decoding import decode

_REQUESTS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_TURN_START = re.compile(
    rb'"ordinal": ?(\d{1,18}),[^\n]{0,80}"task_started", ?"turn_id": ?"([\w-]+)"'
)
_REPLAY_SECONDS = 1
"""An old fork copies its parent's lines in one burst."""


def born_at(id: str) -> float | None:
    """The time inside a version 7 UUID, which is what threads and turns are named by."""
    found = re.match(r"(0[0-9a-f]{7})-([0-9a-f]{4})-7", id)
    return int(found[1] + found[2], 16) / 1000 if found else None


def typed(text: str) -> str:
    """The editor extension and the desktop app put the files at hand before the request."""
    request = _REQUEST.search(text) if text.lstrip().startswith(("# ", "<")) else None
    return text[request.end() if request else 0 :].strip() or "(an attachment)"


class ThreadNames(Reader):
    def read(self, line: bytes) -> Iterable[Event]:
        name = decode(line, lines.Renamed)
        at = moment(name.updated_at) if name.updated_at else 1
        return [Titled("", Origin.FILE, at, body=name.thread_name or "")]


class Rollout(Reader):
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
    in_turn: bool = False
    has_records: bool = False
    total: str = ""
    tier: str = ""
    goal: str = ""
    goal_is_new: bool = False
    prompts: dict[str, None] = msgspec.field(default_factory=dict)

    @cached_property
    def _thread(self) -> str:
        id = posixpath.basename(self.file.name)[len("rollout-2026-01-01T00-00-00-") :].split(".")[0]
        return id if id == self.file.session_id else id.partition("_")[0]

    @cached_property
    def _lane(self) -> str:
        return "" if self._thread == self.file.session_id else self._thread

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(line, lines.RolloutLine)
        kind = record.type
        if kind in ("event_msg", "response_item"):
            kind = decode(record.payload, lines.LineKind).type
        between_agents = kind == "agent_message" and record.type == "response_item"
        replayed = record.ordinal is not None and record.ordinal < self.own_from
        if kind in lines.QUIET_TYPES or between_agents or replayed:
            return ()
        at = moment(record.timestamp)
        if self.replaying and not self.turn_id and at > self.born_at + _REPLAY_SECONDS:
            self.replaying = False
        place = EventPlace(Origin.FILE, at, self.turn, self._lane, self.replaying)
        events = list(self._events(kind, record.payload, place))
        return () if self._lane and place.inherited else events

    def _events(self, kind: str, payload: msgspec.Raw, place: EventPlace) -> Iterator[Event]:
        match kind:
            case "session_meta":
                self._meet(meta := decode(payload, lines.Meta), place.at)
                if isinstance(meta.git, dict) and meta.id == self.file.session_id:
                    yield Branched("", Origin.HINT, place.at, body=text_in(meta.git.get("branch")))
                if (base := meta.history_base) and base.thread_id == self._thread:
                    yield from self._reverted(base.end_ordinal_exclusive or 0, place)
            case "turn_context":
                context = decode(payload, lines.TurnContext)
                self.model, self.calls.folder = context.model, context.cwd or self.calls.folder
            case "thread_name_updated":
                yield Titled("", *place, body=decode(payload, lines.Renamed).thread_name or "")
            case "thread_goal_updated" | "thread_settings_applied" | "thread_rolled_back":
                yield from self._thread_event(decode(payload, lines.ThreadEvent), place)
            case "task_started":
                self._begin(decode(payload, lines.TurnEvent).turn_id or "")
                if self.goal_is_new:  # Its turns have no message from the person.
                    self.goal_is_new = False
                    yield from self._prompt(self.goal, place)
            case "user_message":
                yield from self._prompt(text_in(decode(payload, lines.TurnEvent).message), place)
            case "agent_message":
                yield from self._said(text_in(decode(payload, lines.TurnEvent).message), place)
            case "item_completed":
                yield from self._item(decode(payload, lines.Completed), place)
            case "function_call_output" | "custom_tool_call_output":
                yield from self.calls.returned(decode(payload, lines.ResponseItem), place)
            case "token_usage_record":
                used, self.has_records = decode(payload, lines.UsageRecord), True
                key = f"{self._thread} {used.response_id} {place.at}"
                model = used.model or self.model or "unknown"
                yield Reply(key, *place, model=model, usage=used.usage.usage(), tier=self.tier)
            case "token_count":
                yield from self._counted(payload, place)
            case "task_complete" | "turn_aborted" | "error":
                yield from self._end(kind, decode(payload, lines.TurnEvent), place)
            case _ if kind in _REQUESTS:
                self.worked = True
                yield from self.calls.requested(decode(payload, lines.ResponseItem), kind, place)
            case _:
                raise UnknownRecord

    def _meet(self, meta: lines.Meta, at: float) -> None:
        if not self.born_at:
            self.born_at, self.calls.folder = at, meta.cwd
            self.own_from = meta.subagent_history_start_ordinal or 0
            self.replaying = bool(meta.forked_from_id and not (meta.history_base or self.own_from))
        elif meta.id != self._thread and not self.worked:
            self.replaying = True

    def _reverted(self, end: int, place: EventPlace) -> Iterator[Event]:
        """This file goes on from that ordinal of the thread's earlier files."""
        own = posixpath.basename(self.file.name)
        for name in self.file.siblings:
            if self._thread in name and posixpath.basename(name) < own:
                for ordinal, turn in _TURN_START.findall(self.file.sibling(name) or b""):
                    if int(ordinal) >= end:
                        yield Rewound(turn.decode(), *place)

    def _thread_event(self, event: lines.ThreadEvent, place: EventPlace) -> Iterator[Event]:
        if event.thread_settings:
            self.tier = event.thread_settings.service_tier or ""
        if event.goal and event.goal.objective not in ("", self.goal):
            self.goal, self.goal_is_new = event.goal.objective, not self.in_turn
        for _ in range(min(event.num_turns or 0, len(self.prompts))):
            yield Rewound(self.prompts.popitem()[0], *place)

    def _begin(self, turn_id: str) -> None:
        began, born = born_at(turn_id), born_at(self._thread)
        if began and born and began >= born:
            self.replaying = False
        self.turn_id, self.worked = turn_id if began or not self.replaying else "", False
        self.in_turn = True
        self.calls.turn_began()

    def _prompt(self, text: str, place: EventPlace) -> Iterator[Event]:
        if self._lane:
            return
        key = self.turn_id or f"prompt {place.at}"
        if key == self.turn:
            yield Message(f"added {place.at}", *place, body=typed(text), by_person=True)
        else:
            self.turn, self.worked, self.calls.denied = key, True, False
            remember(self.prompts, key, None)
            yield Prompt(key, *place._replace(turn=key), body=typed(text))

    def _said(self, text: str, place: EventPlace) -> Iterator[Event]:
        if text.strip():
            self.worked = True
            # By its words: a migrated copy of the file gives the same message a new id.
            key = f"said {self._lane} {place.turn} {zlib.crc32(text.encode())}"
            yield Message(key, *place, body=text)

    def _item(self, record: lines.Completed, place: EventPlace) -> Iterable[Event]:
        item = record.item
        match item.type:
            case "UserMessage":
                parts = item.content if isinstance(item.content, list) else []
                texts = [part.get("text") for part in parts if isinstance(part, dict)]
                return self._prompt(text_in(texts), place)
            case "AgentMessage":
                return self._said(text_in(item.content), place)
            case "CommandExecution" | "FileChange" if item.id:
                return self.calls.completed(record, place)
            case "SubAgentActivity" if item.kind == "started" and item.id and item.agent_thread_id:
                return [Spawned(item.id, *place, child=item.agent_thread_id)]
        return ()

    def _counted(self, payload: msgspec.Raw, place: EventPlace) -> Iterator[Event]:
        """It repeats, so only a changed total is news."""
        if not self.has_records and (info := decode(payload, lines.TokenCount).info):
            total = f"{self._thread} {msgspec.structs.astuple(info.total_token_usage)}"
            usage = info.last_token_usage.usage()
            if total != self.total and (usage.input or usage.output or usage.cache_read):
                yield Reply(
                    total, *place, model=self.model or "unknown", usage=usage, tier=self.tier
                )
            self.total = total

    def _end(self, kind: str, event: lines.TurnEvent, place: EventPlace) -> Iterator[Event]:
        self.in_turn = False
        if self._lane or not self.worked:
            return
        if kind == "turn_aborted":
            yield Ending("", *place, how=End.DENIED if self.calls.denied else End.INTERRUPTED)
        elif error := event.error or event.message:
            text = text_in(error.get("message") if isinstance(error, dict) else error)
            status = re.search(r"\bstatus:? ([45]\d\d)\b", text)
            code = int(status[1]) if status else None
            yield Ending("", *place, body=text, how=End.API_ERROR, api_status=code)
        else:
            yield Ending("", *place)
