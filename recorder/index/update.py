"""Brings the index up to date with a session's log."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recorder.agents import AGENTS
from recorder.changes.touches import named_in, touches_of, with_touches
from recorder.index.database import Index
from recorder.index.edits import SessionEdits
from recorder.index.replay import ReaderCheckpoint, Replay, is_outdated
from recorder.index.rows import IndexedSession
from recorder.index.segments import Segments
from recorder.index.texts import Part, Text
from recorder.model.events import (
    NO_NEWLINE,
    Branched,
    Event,
    FileChange,
    Message,
    Observed,
    Origin,
    Prompt,
    Reply,
    Result,
    Titled,
    ToolFact,
)
from recorder.model.paths import file_name
from recorder.model.reasons import Reason
from recorder.model.sessions import Project
from recorder.model.steps import Verb
from recorder.model.text import without_escapes
from recorder.timeline.condense import condense
from recorder.timeline.entries import SESSION, key_of
from recorder.timeline.git_output import branch_told
from recorder.timeline.prices import Prices
from recorder.timeline.shown import cut_off
from recorder.vault.labels import Chunk
from recorder.vault.recording import Recording

MAX_TEXT = 16_000_000
"""Of a longer text, the index has the first and the last half of this many characters."""

_BATCH_BYTES = 1 << 18
_COMMIT_BYTES = 4 << 20
"""While nobody waits. Committing after each batch would make an import 7% slower."""


def update_index(
    index: Index, prices: Prices, recording: Recording, is_awaited: Callable[[], bool]
) -> ReaderCheckpoint | None:
    """Read on in the log, for one transaction. Returns None if more is left."""
    identity, read_to = recording.identity, recording.size
    with index.writing():
        rows = IndexedSession(index, recording.id)
        if not identity or identity.agent not in AGENTS:
            rows.save(None, read_to, None)
            return ReaderCheckpoint()
        checkpoint, may_stop = rows.checkpoint(), True
        if not checkpoint or rows.read_to > read_to or is_outdated(recording, checkpoint):
            may_stop = not checkpoint  # A window must not see a timeline shrink and grow again.
            rows.clear()
            checkpoint = ReaderCheckpoint(identity)
        segments, taken = Segments(rows, prices), 0
        edits, unsaved = SessionEdits(index.database, recording.id), 0
        events: list[Event] = []
        for label, size, read in Replay(recording, AGENTS[identity.agent], checkpoint).further():
            if isinstance(label, Chunk) and label.stamps:
                rows.add_stamps(label.stamps)
            events += read
            read.clear()  # Or a long text would be held while the next is read.
            taken, unsaved = taken + size, unsaved + size
            if unsaved >= _BATCH_BYTES:
                rows.add_texts(_add(events, segments, edits, identity.project))
                events, unsaved = [], 0
                is_left = checkpoint.last_record[1] < recording.known_to
                if may_stop and is_left and (taken >= _COMMIT_BYTES or is_awaited()):
                    read_to = checkpoint.last_record[1]
                    break
        rows.add_texts(_add(events, segments, edits, identity.project))
        sums, facts = segments.save()
        session = sums.session(
            facts,
            id=recording.id,
            agent=identity.agent,
            agent_session_id=identity.agent_session_id,
            project=identity.project,
            writes=checkpoint.writes,
        )
        if session:
            checksum = crc32(msgspec.msgpack.encode(sums.history))
            if not checkpoint.net or checkpoint.net[0] != checksum:
                checkpoint.net = checksum, edits.add_up(sums.history)
            unknown = sorted(map(file_name, checkpoint.unknown_files))
            gaps = session.gaps + ((Reason.UNKNOWN_FILE,) if unknown else ())
            session = replace(
                session,
                machine=identity.machine,
                net=replace(checkpoint.net[1], partial=True) if gaps else checkpoint.net[1],
                gaps=gaps,
                not_understood=(*session.not_understood, *unknown),
            )
            session = cut_off(session, identity.stop) if identity.stop else session
        rows.save(session, read_to, checkpoint)
    return checkpoint if read_to == recording.size else None


def index_whole(index: Index, prices: Prices, recording: Recording) -> None:
    """Indexes the whole log at once. No live step may be waiting for this index."""
    while not update_index(index, prices, recording, lambda: False):
        continue


def _add(
    events: list[Event], segments: Segments, edits: SessionEdits, project: Project
) -> list[Text]:
    """Returns the texts that were taken out of the events, as far as they are news."""
    keyed: list[tuple[str, Event]] = []
    texts = []
    over = {event.key for event in events if type(event) is Result and event.changes}
    for event in events:
        if type(event) is Reply:  # There are many, and they have no text.
            keyed.append((key_of(event), event))
            continue
        if type(event) is Observed:
            observed, diff = with_touches(event, project, partial(edits.keep, event.at))
            keyed.append((event.key, observed))
            if diff:
                shown = _searchable(diff)
                texts.append(
                    Text(key=event.key, part="diff", origin=Origin.HINT, at=event.at, body=shown)
                )
            continue
        short = condense(event, project)
        if isinstance(event, Result) and not event.inherited:
            touches = touches_of(event, project, partial(edits.keep, event.at))
            short = replace(short, touches=tuple(touches)) if touches else short
            short = replace(short, paths=named_in(touches, project)) if event.compared else short
            if branch := branch_told(event, project):
                told = Branched("", Origin.HINT, event.at, order=event.order, label=branch)
                keyed.append((SESSION, told))
        keyed.append((key := key_of(short), short))
        about = event.invocation.subject if isinstance(event, ToolFact) and event.invocation else ""
        is_red = isinstance(short, Result) and not all(run.passed for run in short.runs or ())
        for part, body in _parts(event, about):
            if (
                body
                and (key != SESSION or part == "title")
                and not (part == "proposal" and key in over)
            ):
                text = _searchable(body)
                texts.append(
                    Text(
                        key=key,
                        part=part,
                        origin=event.origin,
                        at=event.at,
                        body=text,
                        about=about,
                        inherited=event.inherited,
                        is_failure=is_red and part == "output",
                    )
                )
    changed = segments.add(keyed)
    return [text for text in texts if text.key in changed]


def _parts(event: Event, subject: str) -> Iterable[tuple[Part, str]]:
    if type(event) is Message:
        return [("prompt" if event.by_person else "answer", event.body)]
    if type(event) is Titled:
        return [("title", event.body)]
    if isinstance(event, Result):
        return ("output", event.body), ("diff", "\n".join(_diff(event.changes)))
    if isinstance(event, ToolFact) and (asked := event.invocation):
        given = (asked.verb is not Verb.RUN and event.body) or subject
        return ("input", given), ("proposal", asked.proposal)
    return [("prompt" if type(event) is Prompt else "answer", event.body)]


def _diff(changes: tuple[FileChange, ...]) -> Iterator[str]:
    for change in changes:
        if changes[1:] or not change.hunks:
            yield f"@@ {change.kind} {change.path} @@"
        for hunk in change.hunks:
            yield f"@@ line {hunk.new_start} @@" if hunk.new_start else "@@"
            yield hunk.lines.replace(NO_NEWLINE, "")


def _searchable(body: str) -> str:
    if len(body) > MAX_TEXT:
        half = MAX_TEXT // 2
        body = f"{body[:half]}\n… `stepreel export` has the middle of this …\n{body[-half:]}"
    return without_escapes(body)
