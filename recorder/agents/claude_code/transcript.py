"""Claude Code's transcripts as events."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec.structs import replace

from recorder.agents.claude_code import tools
from recorder.agents.claude_code.lines import (
    QUIET_TYPES,
    ApiMessage,
    Attachment,
    Block,
    ProgressNote,
    SubagentMeta,
    TranscriptLine,
    line_in,
)
from recorder.agents.claude_code.tools import NOTIFICATION, prompt_in
from recorder.agents.kit.records import (
    EventPlace,
    UnknownRecord,
    moment,
    remember,
    rewound,
    text_in,
)
from recorder.agents.kit.stores import Reader
from recorder.model.events import (
    Began,
    Branched,
    Call,
    Ending,
    Event,
    FileChange,
    Finish,
    Invocation,
    Left,
    Message,
    Origin,
    Reply,
    Result,
    Spawned,
    Titled,
)
from recorder.model.steps import End, Status, Verb
from recorder.system.decoding import Unreadable, decode

_SYNTHETIC = "<synthetic>"
_START = "start"
"""What a prompt follows that names no record before it."""


def _subagent_in(file: str) -> str:
    name = posixpath.basename(file)
    if not name.startswith("agent-"):
        return ""
    run = file.partition("/subagents/workflows/")[2].rpartition("/")[0]
    return posixpath.join(run, name.removeprefix("agent-").partition(".")[0])


class SubagentNote(Reader):
    """The small file beside a subagent's transcript, which names the call that started it."""

    def read(self, line: bytes) -> Iterable[Event]:
        call = decode(line, SubagentMeta).tool_use_id
        return [Spawned(call, Origin.FILE, 0, child=_subagent_in(self.file.name))] if call else []


class Transcript(Reader):
    last_at: float = 0
    born_at: float = 0
    """When the file's first prompt was queued, if it opens with that. A fork's copies are older."""
    turn: str = ""
    branch: str = ""
    title: str = ""
    turns: dict[str, str] = msgspec.field(default_factory=dict)
    """The record that each prompt followed."""
    prompts: dict[str, None] = msgspec.field(default_factory=dict)
    """Their own records."""
    repeats: bool = False
    """Lines that it has already are coming again."""
    ended: bool = False
    denied: bool = False
    sidechain: str = ""
    reply: tuple[str, int | None] = ("", None)
    """The last reply and its output tokens. Each of its blocks has a line that repeats them."""
    calls: dict[str, Invocation] = msgspec.field(default_factory=dict)
    """These are still without a result."""
    changes: dict[str, tuple[FileChange, ...]] = msgspec.field(default_factory=dict)
    """What those of a subagent ask for."""
    tasks: dict[str, tuple[str, Invocation | None]] = msgspec.field(default_factory=dict)
    """The call behind each background task."""

    @cached_property
    def _subagent(self) -> str:
        return _subagent_in(self.file.name)

    def read(self, line: bytes) -> Iterable[Event]:
        record = line_in(line)
        if record.type in QUIET_TYPES:
            return ()
        if record.type == "progress":
            return self._relayed(record)
        if record.type in ("ai-title", "custom-title"):
            title, at = text_in(record.custom_title or record.ai_title), self.last_at
            rank = int(record.type == "custom-title")
            is_news, self.title = f"{rank}{title}" != self.title, f"{rank}{title}"
            return [Titled("", Origin.FILE, at, body=title, edition=rank)] if is_news else ()
        if self._is_repeat(record):
            return ()
        place = self.place(record)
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
                return self._end(End.ANSWERED, place) if over and not self.ended else ()
            case "cost-state":  # Written on leaving a session.
                return [Left("", Origin.FILE, self.last_at)]
        raise UnknownRecord

    def _relayed(self, line: TranscriptLine) -> Iterator[Event]:
        """Some versions repeat a subagent's tool calls in the main file. Its own file wins."""
        progress = decode(line.data, ProgressNote)
        lane = text_in(progress.agent_id) if progress.type == "agent_progress" else ""
        if not (lane and line.timestamp) or lane in map(_subagent_in, self.file.siblings):
            return
        inner, at = line_in(bytes(progress.message)), moment(line.timestamp)
        place = EventPlace(Origin.FILE, at, self.turn, lane, self._is_inherited(line, at))
        inner.cwd, denied, reply = line.cwd, self.denied, self.reply
        read = self._assistant if inner.type == "assistant" else self._user
        for event in read(inner, inner.message, place) if inner.message else ():
            if type(event) in (Call, Result, Reply):
                yield replace(event, order=at, edition=event.edition or -1)
        self.denied, self.reply = denied, reply
        if call := text_in(line.parent_call):
            yield Spawned(call, Origin.FILE, 0, child=lane, order=at, edition=-1)

    def _is_repeat(self, line: TranscriptLine) -> bool:
        if line.uuid and line.timestamp:
            is_old = self.repeats and moment(line.timestamp) <= self.last_at
            self.repeats = is_old or line.uuid in self.prompts
        return self.repeats and bool(line.uuid)

    def place(self, line: TranscriptLine) -> EventPlace:
        at = moment(line.timestamp) if line.timestamp else self.last_at
        if line.type == "queue-operation" and not self.last_at:
            self.born_at = at
        self.last_at = max(self.last_at, at)
        lane = self._subagent or line.agent_id or ""
        if line.is_sidechain and not lane:  # Version 1 keeps subagents in the main file.
            if not line.parent_uuid or not self.sidechain:
                self.sidechain = line.uuid or "sidechain"
            lane = self.sidechain
        if self._subagent and line.prompt_id:
            self.turn = line.prompt_id
        inherited = self._is_inherited(line, at)
        # Once the file has a turn of its own, an older time is only a clock that was set back.
        if line.type == "assistant" and not inherited:
            self.born_at = 0
        return EventPlace(Origin.FILE, at, self.turn, lane, inherited)

    def _is_inherited(self, line: TranscriptLine, at: float) -> bool:
        made_in = line.request_session_id or line.session_id or self.file.session_id
        return bool(line.forked_from or made_in != self.file.session_id or at < self.born_at)

    def _user(
        self, line: TranscriptLine, message: ApiMessage, place: EventPlace
    ) -> Iterator[Event]:
        results = [block for block in message.blocks if block.type == "tool_result"]
        for block in results:
            yield from self._result(line, block, place)
        if results or line.is_meta or line.is_compact_summary or place.lane:
            return
        text = message.text
        if text.startswith(tools.INTERRUPTED):
            denied = self.denied and "for tool use" in text
            yield from self._end(End.DENIED if denied else End.INTERRUPTED, place)
        elif prompt := prompt_in(text if text.strip() else "(an attachment)", place):
            yield from self._task_news(text, place)
            # A fork rewrites promptId on the lines that it copies.
            key = line.turn_prompt_id or (None if place.inherited else line.prompt_id)
            key = key or line.uuid or str(place.at)
            if key == self.turn:
                if prompt.body:
                    by_person = prompt.by == "person"
                    yield Message(line.uuid or key, *place, body=prompt.body, by_person=by_person)
                return
            self.turn, self.ended = key, False
            if line.uuid:
                remember(self.prompts, line.uuid, None)
            after = _START if line.parent_uuid is None else line.parent_uuid or ""
            if after and prompt.by == "person":
                yield from rewound(self.turns, after, place)
            remember(self.turns, key, after)
            yield replace(prompt, key=key, turn=key)
            if prompt.by == "agent" and prompt.body:  # A teammate wrote it.
                yield Message(f"told {key}", *place._replace(turn=key), body=prompt.body)

    def _assistant(
        self, line: TranscriptLine, message: ApiMessage, place: EventPlace
    ) -> Iterator[Event]:
        if line.is_api_error_message:
            yield from self._end(End.API_ERROR, place, message.text, line.api_error_status)
            return
        if message.model == _SYNTHETIC:
            return
        if line.git_branch != self.branch and isinstance(line.git_branch, str) and not place.lane:
            self.branch = line.git_branch
            yield Branched("", *place, body=self.branch)
        key = message.id or line.uuid or str(place.at)
        if (used := message.usage) and self.reply != (key, used.output_tokens):
            self.reply = key, used.output_tokens
            model = message.model or "unknown"
            yield Reply(key, *place, model=model, usage=used.usage(), tier=used.tier)
            for number, side in enumerate(used.iterations or ()):
                if side.type in ("advisor_message", "compaction"):  # The totals leave these out.
                    own = side.model or model
                    yield Reply(f"{key} {number}", *place, model=own, usage=side.usage())
        if not place.lane:
            self.ended = False
        if (text := message.text).strip():
            yield Message(f"said {line.uuid or key}", *place, body=text)
        for block in message.blocks:
            if block.type == "tool_use" and block.id:
                invocation = tools.invocation(block.name, block.input, line.cwd)
                remember(self.calls, block.id, invocation)
                if place.lane and (changes := tools.changes_asked(block.name, block.input)):
                    remember(self.changes, block.id, changes)
                yield Call(block.id, *place, body=text_in(block.input), invocation=invocation)
        if message.stop_reason in ("end_turn", "stop_sequence", "refusal"):
            yield from self._end(End.ANSWERED, place)

    def _result(self, line: TranscriptLine, block: Block, place: EventPlace) -> Iterator[Event]:
        key = block.tool_use_id
        invocation, asked = self.calls.pop(key, None), self.changes.pop(key, ())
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
        self.denied = result.stopped is End.DENIED
        yield result
        if asked and result.status is Status.DONE and not result.changes:
            # Only a hint, since a hook may have given the whole patch.
            changes = tools.as_made(asked, text)
            yield replace(result, origin=Origin.HINT, edition=1, body="", changes=changes)
        if child := details.agent_id or text_in(details.run_id):
            yield Spawned(key, Origin.FILE, 0, child=child)
        task = details.background_task_id or details.agent_id or text_in(details.task_id)
        if task and result.status is Status.WAITING:
            remember(self.tasks, task, (key, invocation))
        if invocation and invocation.tool == "StructuredOutput" and not block.is_error:
            yield from self._end(End.ANSWERED, place)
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
        if not name:
            return text
        folder = "/".join([*self.file.name.split("/")[:2], self.file.session_id, "tool-results"])
        if (whole := self.file.sibling(f"{folder}/{name}")) is None:
            return text
        return f"{text.partition('<persisted-output>')[0]}{whole.decode(errors='replace')}"

    def _attachment(self, line: TranscriptLine, place: EventPlace) -> Iterator[Event]:
        attachment = decode(line.attachment, Attachment)
        if attachment.type == "queued_command":
            text = text_in(attachment.prompt)
            yield from self._task_news(text, place)
            if attachment.command_mode == "prompt" and not text.startswith(NOTIFICATION):
                yield Message(line.uuid or str(place.at), *place, body=text, by_person=True)

    def _task_news(self, text: str, place: EventPlace) -> Iterable[Event]:
        if not text.startswith(NOTIFICATION):
            return ()
        return self._finish(tools.tag(text, "task-id"), text, place, tools.tag(text, "tool-use-id"))

    def _finish(self, task: str, text: str, place: EventPlace, call: str = "") -> Iterator[Event]:
        key, invocation = self.tasks.get(task, (call, None))
        if key and (ending := tools.task_ending(text)):
            output = tools.tag(text, "output") or tools.tag(text, "stdout")
            finish = Finish(key, *place, body=output, invocation=invocation)
            yield replace(finish, status=ending[0], stopped=ending[1], exit_code=ending[2])

    def _end(
        self, how: End, place: EventPlace, text: str = "", api_status: int | None = None
    ) -> Iterable[Event]:
        if place.lane:
            return ()
        self.ended = True
        return [Ending("", *place, body=text, how=how, api_status=api_status)]
