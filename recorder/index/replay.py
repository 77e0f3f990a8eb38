"""Plays a session's log through its agent's readers. A rebuild is the same, from the start."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.hooks import Hook
from recorder.agents.kit.records import UnknownRecord
from recorder.agents.kit.stores import Reader, ReaderFile
from recorder.model.events import Branched, Event, FileChange, Left, Observed, Origin, Seen
from recorder.model.findings import DiskChange
from recorder.model.reasons import Reason
from recorder.model.sessions import Net
from recorder.system.decoding import PastLimit, Unreadable, decode, side_by_side
from recorder.vault.labels import AnyLabel, Chunk, HookLabel, Identity, Snapshot
from recorder.vault.recording import MAX_LINE_BYTES, Recording
from recorder.vault.snapshots import Changed, Findings, StepChanges

_TICK = 1e-6
_TOO_LONG = PastLimit(f"a line may have {MAX_LINE_BYTES >> 20} MiB")


class _Stream(msgspec.Struct, omit_defaults=True):
    generation: int
    state: bytes = msgspec.msgpack.encode({})
    unfinished: bytearray = bytearray()
    order: float = 0
    is_too_long: bool = False


class ReaderCheckpoint(msgspec.Struct, omit_defaults=True):
    identity: Identity | None = None
    last_record: tuple[int, int] = (0, 0)
    streams: dict[str, _Stream] = {}
    attachments: set[str] = set()
    """Files that a reader asked for. If one changes, what was made from it is out of date."""
    attached_to: int = 0
    """How much of the log they were taken from."""
    first_hooks: dict[str, float] | None = None
    """It is kept if a reader asked for it, since a change then outdates its events too."""
    records: int = 0
    unreadable: int = 0
    causes: set[str] = set()
    unknown: int = 0
    unknown_files: set[str] = set()
    hooked_at: float = 0
    net: tuple[int, Net] | None = None
    """The net change is kept with a checksum of the edits that it is the sum of.

    Most events leave those as they are.
    """
    writes: list[DiskChange] = []
    """All that its snapshots found changed, whoever changed it."""

    def pass_over(self, error: Unreadable) -> None:
        self.unreadable += 1
        is_limit = isinstance(error, PastLimit)
        self.causes.add(str(error) if is_limit else "not UTF-8 JSON of the expected shape")


class Replay:
    def __init__(self, recording: Recording, agent: Agent, checkpoint: ReaderCheckpoint) -> None:
        self._recording = recording
        self._agent = agent
        self.checkpoint = checkpoint

    def further(self) -> Iterator[tuple[AnyLabel, int, list[Event]]]:
        """Each record that `checkpoint` has not been through: its label, size and whole events."""
        self.checkpoint.attached_to = self._recording.known_to
        for label, record in self._recording.records(self.checkpoint.last_record[1]):
            self.checkpoint.last_record = record.start, record.end
            yield self._played(label, self._recording.data_of(label, record))

    def _played(self, label: AnyLabel, data: bytes) -> tuple[AnyLabel, int, list[Event]]:
        events = list(self._events(label, data))
        if until := self._recording.identity and self._recording.identity.inherited_until:
            events = [replace(e, inherited=True) if 0 < e.at <= until else e for e in events]
        return label, len(data), events

    def _events(self, label: AnyLabel, data: bytes) -> Iterator[Event]:
        if isinstance(label, Chunk):
            yield from self._chunk(label, data)
        elif isinstance(label, Identity):
            if label.merged_at:
                yield Left("", Origin.FILE, label.merged_at, order=label.merged_at)
        elif isinstance(label, Snapshot):
            findings = decode(data, Findings)
            self.checkpoint.writes += findings.writes
            yield from (self._observed(label, step) for step in findings.steps)
        elif isinstance(label, HookLabel) and (hooks := self._agent.hooks):
            self.checkpoint.hooked_at = max(self.checkpoint.hooked_at, label.at)
            if label.branch:
                yield _on_branch(label.at, label.branch)
            try:
                events = list(
                    hooks.read(Hook(event=label.event, at=label.at, pid=label.pid, payload=data))
                )
            except Unreadable as error:
                self.checkpoint.pass_over(error)
            else:
                for event in events:
                    event = replace(event, space=label.space) if type(event) is Seen else event
                    yield replace(event, order=event.at)

    def _observed(self, snapshot: Snapshot, step: StepChanges) -> Observed:
        root = self._recording.identity.project.root if self._recording.identity else ""
        return Observed(
            step.key,
            Origin.HINT,
            step.at,
            order=step.at,
            # An agent's own comparison counts in milliseconds, so any snapshot beats it.
            edition=int(snapshot.at * 1e6),
            changes=tuple(map(self._with_texts, step.changes)),
            gap=step.gap,
            unwatched=tuple(f"{root}/{path}" for path in step.unwatched),
        )

    def _with_texts(self, changed: Changed) -> FileChange:
        sides = changed.before, changed.after
        old, new = (self._recording.content_of(side.id) if side.mode else b"" for side in sides)
        change = FileChange(
            path=changed.path,
            kind="add" if not sides[0].mode else "update" if sides[1].mode else "delete",
            reason=changed.doubt,
            modes=(sides[0].mode, sides[1].mode),
            source=changed.source,
        )
        if old is None or new is None:
            return replace(
                change, reason=sides[0].withheld or sides[1].withheld or Reason.NOT_RECORDED
            )
        return replace(change, before=old.decode(), after=new.decode())

    def _chunk(self, chunk: Chunk, data: bytes) -> Iterator[Event]:
        stream = self.checkpoint.streams.get(chunk.file)
        if not stream or stream.generation != chunk.generation:
            stream = _Stream(chunk.generation)
        kind = self._agent.store.kind_of(chunk.file)
        reader_type, unpack = kind.reader, kind.unpack
        if kind.is_unknown and data:
            self.checkpoint.unknown_files.add(chunk.file)
        if not (reader_type and (identity := self._recording.identity)):
            return
        reader = msgspec.msgpack.decode(stream.state, type=reader_type)
        reader.open(
            ReaderFile(
                name=chunk.file,
                session_id=identity.agent_session_id,
                modified=chunk.modified,
                siblings=self._recording.files,
                sibling=self._attachment,
                first_hooks=self._first_hooks,
            )
        )
        self.checkpoint.streams[chunk.file] = stream
        if chunk.received:
            yield Seen("", Origin.FILE, chunk.received, order=chunk.received)
        if chunk.branch:
            yield _on_branch(*chunk.branch)
        passed_over = self.checkpoint.unknown + self.checkpoint.unreadable
        if not unpack:
            yield from self._lines(data, reader, stream)
        elif not chunk.more:
            pieces = self._recording.content(chunk.file, chunk) if chunk.offset else [data]
            stream = _Stream(chunk.generation)
            try:
                for piece in unpack(pieces):
                    yield from self._lines(piece, reader, stream)
            except Unreadable as error:
                self.checkpoint.pass_over(error)
        if stream.order:
            self.checkpoint.unknown_files.discard(chunk.file)
        elif (
            self.checkpoint.unknown + self.checkpoint.unreadable > passed_over
            and "{id}" in kind.pattern
        ):
            self.checkpoint.unknown_files.add(chunk.file)  # Nothing in it has been understood.
        stream.state = msgspec.msgpack.encode(reader)
        # A whole last line may lack its line feed. It is read again, to the same effect, with it.
        if stream.unfinished[-80:].rstrip().endswith(b"}"):
            with suppress(Unreadable, UnknownRecord):
                yield from _ordered(reader.read(bytes(stream.unfinished)), replace(stream))

    def _lines(self, data: bytes, reader: Reader, stream: _Stream) -> list[Event]:
        lines = list(BytesIO(data))  # Five times quicker than `split`, and a lone line is shared.
        rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        if lines and stream.unfinished:
            lines[0], stream.unfinished = bytes(stream.unfinished) + lines[0], bytearray()
        if lines and stream.is_too_long:  # This is the end of that line.
            lines[0], stream.is_too_long = b"\n", False
        stream.unfinished += rest
        if len(stream.unfinished) > MAX_LINE_BYTES:
            stream.unfinished.clear()
            if not stream.is_too_long:
                stream.is_too_long = True
                self.checkpoint.pass_over(_TOO_LONG)
        events: list[Event] = []
        for line in lines:
            if len(line) > MAX_LINE_BYTES + 1:
                self.checkpoint.pass_over(_TOO_LONG)
            elif not line.isspace():
                events += self._record(line, reader)
        self.checkpoint.records += len(lines)
        return _ordered(events, stream)

    def _record(self, line: bytes, reader: Reader) -> list[Event]:
        """All of its events, or none."""
        try:
            return [*reader.read(line)]
        except UnknownRecord:
            self.checkpoint.unknown += 1
        except Unreadable as error:
            if (records := side_by_side(line))[1:]:
                return [event for record in records for event in self._record(record, reader)]
            self.checkpoint.pass_over(error)
        return []

    def _first_hooks(self) -> dict[str, float]:
        self.checkpoint.first_hooks = self._recording.first_hooks
        return self.checkpoint.first_hooks

    def _attachment(self, file: str) -> bytes | None:
        self.checkpoint.attachments.add(file)
        if file not in self._recording.files:
            return None
        tail = b""
        for data in self._recording.content(file):
            tail = (tail + data)[-MAX_LINE_BYTES:]
        return tail


def _on_branch(at: float, name: str) -> Branched:
    return Branched("", Origin.HINT, at, body=name, order=at)


def _ordered(events: Iterable[Event], stream: _Stream) -> list[Event]:
    ordered = list(events)
    for place, event in enumerate(ordered):
        if not event.order:
            stream.order = max(event.at, stream.order + _TICK)
            ordered[place] = replace(event, order=stream.order)
    return ordered


def is_outdated(recording: Recording, checkpoint: ReaderCheckpoint) -> bool:
    """Whether something changed that the events read so far were made from."""
    if checkpoint.identity != recording.identity:
        return True
    if checkpoint.first_hooks not in (None, recording.first_hooks):
        return True
    start, end = checkpoint.last_record
    last = next((record for _, record in recording.records(start)), None)
    if not last or (last.start, last.end) != (start, end):  # The log lost its tail.
        return True
    return bool(checkpoint.attachments) and any(
        isinstance(label, Chunk) and label.file in checkpoint.attachments
        for label, _ in recording.records(checkpoint.attached_to)
    )
