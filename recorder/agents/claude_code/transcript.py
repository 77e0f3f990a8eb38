"""Claude Code's transcripts as events."""

import posixpath
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from recorder.agents.base import Attachments
from recorder.agents.calls import remember
from recorder.agents.claude_code import tools
from recorder.agents.claude_code.lines import (
    QUIET_TYPES,
    ApiMessage,
    Attachment,
    Block,
    Line,
    SubagentMeta,
    line_in,
)
from recorder.agents.claude_code.prompts import NOTIFICATION, prompt_in
from recorder.agents.records import (
    Place,
    UnknownRecord,
    Unreadable,
    decode,
    moment,
    restored,
    text_in,
)
from recorder.events import (
    Began,
    Call,
    Ending,
    Event,
    Finish,
    Invocation,
    Left,
    Message,
    Origin,
    Prompt,
    Reply,
    Result,
    Spawned,
    Titled,
)
from recorder.model import End, Status, Verb

_SYNTHETIC = "<synthetic>"


class _State(msgspec.Struct, omit_defaults=True):
    last_at: float = 0
    born_at: float = 0
    """When the file's first prompt was queued, if it opens with that. A fork's copies are older."""
    turn: str = ""
    ended: bool = False
    denied: bool = False
    sidechain: str = ""
    reply: tuple[str, int | None] = ("", None)
    """The last reply and its output tokens. Each of its blocks has a line that repeats them."""
    calls: dict[str, Invocation] = {}
    """Those still without a result."""
    tasks: dict[str, tuple[str, Invocation | None]] = {}
    """The call behind each background task."""


def _subagent_in(file: str) -> str:
    name = posixpath.basename(file)
    return name.removeprefix("agent-").partition(".")[0] if name.startswith("agent-") else ""


class SubagentNote:
    """The small file beside a subagent's transcript, which names the call that started it."""

    def __init__(self, file: str) -> None:
        self._child = _subagent_in(file)

    def read(self, line: bytes) -> Iterable[Event]:
        call = decode(line, SubagentMeta).tool_use_id
        return [Spawned(call, Origin.FILE, 0, child=self._child)] if call else []

    def state(self) -> bytes:
        return b""


class Transcript:
    def __init__(self, session_id: str, file: str, state: bytes, attachments: Attachments) -> None:
        self._session_id = session_id
        self._subagent = _subagent_in(file)
        self._outputs = "/".join([*file.split("/")[:2], session_id, "tool-results"])
        self._attachments = attachments
        self._state = restored(state, _State)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes) -> Iterable[Event]:
        record = line_in(line)
        if record.type in QUIET_TYPES:
            return ()
        if record.type in ("ai-title", "custom-title"):
            title, at = text_in(record.custom_title or record.ai_title), self._state.last_at
            rank = int(record.type == "custom-title")
            return [Titled("", Origin.FILE, at, body=title, order=at or 1, edition=rank)]
        place = self._place(record)
        match record.type:
            case "assistant" if record.message:
                return self._assistant(record, record.message, place)
            case "user" if record.message:
                return self._user(record, record.message, place)
            case "assistant" | "user":
                raise Unreadable
            case "attachment":
                return self._attachment(record, place)
            case "call-started":
                return [Began(record.tool_use_id, *place)] if record.tool_use_id else []
            case "queue-operation":
                return self._task_news(text_in(record.content), place)
            case "system":
                over = record.subtype in ("turn_duration", "stop_hook_summary")
                return self._end(End.ANSWERED, place) if over and not self._state.ended else ()
            case "cost-state":  # Written on leaving a session.
                return [Left("", Origin.FILE, self._state.last_at)]
        raise UnknownRecord

    def _place(self, line: Line) -> Place:
        state = self._state
        at = moment(line.timestamp) if line.timestamp else state.last_at
        if line.type == "queue-operation" and not state.last_at:
            state.born_at = at
        state.last_at = max(state.last_at, at)
        lane = self._subagent or line.agent_id or ""
        if line.is_sidechain and not lane:  # Version 1 keeps subagents in the main file.
            if not line.parent_uuid or not state.sidechain:
                state.sidechain = line.uuid or "sidechain"
            lane = state.sidechain
        if self._subagent and line.prompt_id:
            state.turn = line.prompt_id
        made_in = line.request_session_id or line.session_id or self._session_id
        copied = line.forked_from or made_in != self._session_id
        # Once the file has a turn of its own, an older time is only a clock that was set back.
        inherited = bool(copied or at < state.born_at)
        if line.type == "assistant" and not inherited:
            state.born_at = 0
        return Place(Origin.FILE, at, state.turn, lane, inherited)

    def _user(self, line: Line, message: ApiMessage, place: Place) -> Iterator[Event]:
        results = [block for block in message.blocks if block.type == "tool_result"]
        for block in results:
            yield from self._result(line, block, place)
        if results or line.is_meta or line.is_compact_summary or place.lane:
            return
        text = message.text
        if text.startswith(tools.INTERRUPTED):
            denied = self._state.denied and "for tool use" in text
            yield from self._end(End.DENIED if denied else End.INTERRUPTED, place)
        elif found := prompt_in(text if text.strip() else "(an attachment)"):
            by, words = found
            yield from self._task_news(text, place)
            # A fork rewrites promptId on the lines that it copies.
            key = line.turn_prompt_id or (None if place.inherited else line.prompt_id)
            key = key or line.uuid or str(place.at)
            if key == self._state.turn:
                if by != "agent":
                    yield Message(line.uuid or key, *place, body=words, by_person=True)
                return
            self._state.turn, self._state.ended = key, False
            yield Prompt(key, *place._replace(turn=key), body=words, by=by)

    def _assistant(self, line: Line, message: ApiMessage, place: Place) -> Iterator[Event]:
        if line.is_api_error_message:
            yield from self._end(End.API_ERROR, place, message.text, line.api_error_status)
            return
        if message.model == _SYNTHETIC:
            return
        key = message.id or line.uuid or str(place.at)
        if (used := message.usage) and self._state.reply != (key, used.output_tokens):
            self._state.reply = key, used.output_tokens
            model, fast = message.model or "unknown", used.speed == "fast"
            yield Reply(key, *place, model=model, usage=used.usage(), fast=fast)
        if not place.lane:
            self._state.ended = False
        if (text := message.text).strip():
            yield Message(f"said {line.uuid or key}", *place, body=text)
        for block in message.blocks:
            if block.type == "tool_use" and block.id:
                invocation = tools.invocation(block.name, block.input, line.cwd)
                remember(self._state.calls, block.id, invocation)
                yield Call(block.id, *place, body=text_in(block.input), invocation=invocation)
        if message.stop_reason in ("end_turn", "stop_sequence", "refusal"):
            yield from self._end(End.ANSWERED, place)

    def _result(self, line: Line, block: Block, place: Place) -> Iterator[Event]:
        state, key = self._state, block.tool_use_id
        invocation = state.calls.pop(key, None)
        # After a kill, a later resume makes a result up. The call never had one.
        if not key or line.tool_denial_kind == "interrupted":
            return
        given = line.tool_use_result
        details = given if type(given) is tools.Details else tools.Details()
        text = self._whole_output(details, text_in(block.content))
        decision = line.permission_decision if isinstance(line.permission_decision, dict) else {}
        approved = decision.get("source") in ("user_temporary", "user_permanent") or None
        result = Result(key, *place, body=text, invocation=invocation, approved=approved)
        result = tools.judged(result, details, is_error=bool(block.is_error))
        if line.tool_call_ended == "stopped_during_run":
            result = replace(result, status=Status.STOPPED, stopped=End.INTERRUPTED)
        elif line.tool_denial_kind and block.is_error:
            result = replace(result, status=Status.STOPPED, stopped=End.DENIED)
        state.denied = result.stopped is End.DENIED
        yield result
        if details.agent_id:
            yield Spawned(key, Origin.FILE, 0, child=details.agent_id)
        task = details.background_task_id or details.agent_id
        if task and result.status is Status.WAITING:
            remember(state.tasks, task, (key, invocation))
        if invocation and invocation.verb is Verb.CHECK_TASK:
            yield from self._finish(invocation.subject, text, place)
        if invocation and invocation.verb is Verb.STOP_TASK and not block.is_error:
            yield from self._finish(invocation.subject, "<status>killed</status>", place)

    def _whole_output(self, details: tools.Details, text: str) -> str:
        """Large output is cut to a preview, and a test summary is at its end."""
        path = details.persisted_output_path or ""
        if not path and "<persisted-output>" in text[:100]:
            path = text.partition("saved to: ")[2].partition("\n")[0].strip()
        name = path.replace("\\", "/").rpartition("/")[2]
        whole = self._attachments(f"{self._outputs}/{name}") if name else None
        if whole is None:
            return text
        return f"{text.partition('<persisted-output>')[0]}{whole.decode(errors='replace')}"

    def _attachment(self, line: Line, place: Place) -> Iterator[Event]:
        attachment = decode(line.attachment, Attachment)
        if attachment.type == "queued_command":
            text = text_in(attachment.prompt)
            yield from self._task_news(text, place)
            if attachment.command_mode == "prompt" and not text.startswith(NOTIFICATION):
                yield Message(line.uuid or str(place.at), *place, body=text, by_person=True)

    def _task_news(self, text: str, place: Place) -> Iterable[Event]:
        if not text.startswith(NOTIFICATION):
            return ()
        return self._finish(tools.tag(text, "task-id"), text, place, tools.tag(text, "tool-use-id"))

    def _finish(self, task: str, text: str, place: Place, call: str = "") -> Iterator[Event]:
        key, invocation = self._state.tasks.get(task, (call, None))
        if key and (ending := tools.task_ending(text)):
            output = tools.tag(text, "output") or tools.tag(text, "stdout")
            finish = Finish(key, *place, body=output, invocation=invocation)
            yield replace(finish, status=ending[0], stopped=ending[1], exit_code=ending[2])

    def _end(
        self, how: End, place: Place, text: str = "", api_status: int | None = None
    ) -> Iterable[Event]:
        if place.lane:
            return ()
        self._state.ended = True
        return [Ending("", *place, body=text, how=how, api_status=api_status)]
