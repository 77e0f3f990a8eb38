"""Brings the index up to date with a session's log."""

from collections.abc import Callable, Iterable

import msgspec

from recorder.agents import AGENTS
from recorder.capture.projects import project_of
from recorder.capture.reading import Progress, Reading, is_outdated
from recorder.events import Call, Event, Message, Prompt, Reply, Result, Titled, ToolFact
from recorder.model import Project, Verb
from recorder.store.entries import Entries
from recorder.store.index import Index
from recorder.store.texts import Part, Text
from recorder.store.vault import Chunk, Recording
from recorder.text import without_escapes
from recorder.timeline.condense import condense
from recorder.timeline.entries import key_of
from recorder.timeline.prices import Prices
from recorder.timeline.sessions import summarise
from recorder.timeline.turns import build_turns

MAX_TEXT = 16_000_000
"""Of a longer text, the index has the first and the last half of this many characters."""

Enough = Callable[[int], bool]
"""Whether to stop for now, after this many bytes."""


def derive(
    index: Index, recording: Recording, prices: Prices, enough: Enough | None = None
) -> tuple[Progress, bool]:
    """Read what the index has not seen, in one transaction. Also tells whether that was all."""
    identity, read_to = recording.identity, recording.size
    with index.writing():
        rows = index.of(recording.id)
        if not identity or identity.agent not in AGENTS:
            rows.save(None, read_to, b"")
            return Progress(), True
        progress = msgspec.msgpack.decode(rows.reading, type=Progress) if rows.reading else None
        if not progress or rows.read_to > read_to or is_outdated(recording, progress):
            if progress:
                enough = None  # A window must not see a timeline shrink and grow again.
            rows.clear()
            progress = Progress(identity)
        project, entries, taken = project_of(identity), Entries(rows), 0
        for label, size, events in Reading(recording, AGENTS[identity.agent], progress).further():
            keyed, said = _condensed(events, project)
            changed = entries.add(keyed)
            rows.add_texts([text for text in said if text.key in changed])
            if isinstance(label, Chunk) and label.stamps:
                rows.add_stamps(label.stamps)
            taken += size
            if enough and taken and progress.last_record[1] < recording.known_to and enough(taken):
                read_to = progress.last_record[1]
                break
        if (groups := entries.save()) is not None:
            rows.replace_turns(entries.held_from, build_turns(groups, prices))
        names = recording.id, identity.agent, identity.agent_session_id
        summary = summarise(names, project, rows.outlines(), entries.presence)
        rows.save(summary, read_to, msgspec.msgpack.encode(progress))
    return progress, read_to == recording.size


def _condensed(
    events: Iterable[Event], project: Project
) -> tuple[list[tuple[str, Event]], list[Text]]:
    """Each event under its key, and the texts that were taken out of them."""
    keyed: list[tuple[str, Event]] = []
    said = []
    for event in events:
        if type(event) is Reply:  # There are many, and they have no text.
            keyed.append((key_of(event), event))
            continue
        if type(event) is Titled:
            continue
        short = condense(event, project)
        keyed.append((key := key_of(short), short))
        for part, body in () if event.inherited else _parts(event):
            if body:
                said.append(Text(key, part, event.origin, event.at, _searchable(body)))
    return keyed, said


def _parts(event: Event) -> Iterable[tuple[Part, str]]:
    if type(event) is Message:
        return [("prompt" if event.by_person else "answer", event.body)]
    if type(event) is not Call and isinstance(event, Result):
        return ("output", event.body), ("diff", event.diff)
    if isinstance(event, ToolFact) and (asked := event.invocation):
        return [("input", (asked.verb is not Verb.RUN and event.body) or asked.subject)]
    return [("prompt" if type(event) is Prompt else "answer", event.body)]


def _searchable(body: str) -> str:
    if len(body) > MAX_TEXT:
        half = MAX_TEXT // 2
        body = f"{body[:half]}\n… `stepreel export` has the middle of this …\n{body[-half:]}"
    return without_escapes(body)
