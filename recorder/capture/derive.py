"""Brings the index up to date with a session's log."""

import msgspec

from recorder.agents import AGENTS
from recorder.capture.projects import project_of
from recorder.capture.reading import Progress, Reading, is_outdated
from recorder.events import Event, Message, Prompt, Reply, Result, ToolFact
from recorder.model import Verb
from recorder.store.index import NOWHERE, Index
from recorder.store.texts import Part, Text
from recorder.store.vault import Recording
from recorder.text import without_escapes
from recorder.timeline.condense import condense
from recorder.timeline.entries import key_of
from recorder.timeline.prices import Prices
from recorder.timeline.sessions import summarise
from recorder.timeline.turns import build_turns

MAX_TEXT = 16_000_000
"""Of a longer text, the index has the first and the last half of this many characters."""


def derive(index: Index, recording: Recording, prices: Prices) -> Progress:
    """Read what the index has not seen. Returns the session's running counts."""
    identity = recording.identity
    with index.writing():
        rows = index.of(recording.id)
        if not identity or identity.agent not in AGENTS:
            rows.save(None, recording.size, b"")
            return Progress()
        progress = msgspec.msgpack.decode(rows.reading, type=Progress) if rows.reading else None
        if not progress or rows.read_to > recording.size or is_outdated(recording, progress):
            rows.clear()
            progress = Progress(identity)
        project = project_of(identity)
        reading = Reading(recording, AGENTS[identity.agent], progress)
        changed_at = NOWHERE
        for label, record in recording.records(rows.read_to):
            events: list[Event] = []
            said = []
            for event in reading.events(label, record.data):
                if type(event) is Reply:  # There are many, and they have no text.
                    events.append(event)
                    continue
                events.append(condense(event, project))
                if not event.inherited:
                    said += _texts(event, key_of(events[-1]))
            changed_at = min(changed_at, rows.upsert(events, said))
            progress.last_record = record.start, record.end
        if changed_at != NOWHERE:
            start, entries = rows.entries_from(changed_at)
            rows.replace_turns(start, build_turns(entries, prices))
        names = recording.id, identity.agent, identity.agent_session_id
        summary = summarise(names, project, rows.outlines(), rows.presence())
        rows.save(summary, recording.size, msgspec.msgpack.encode(progress))
    return progress


def _texts(event: Event, key: str) -> list[Text]:
    parts: dict[Part, str]
    if isinstance(event, Result):
        parts = {"output": event.body, "diff": event.diff}
    elif isinstance(event, ToolFact) and (asked := event.invocation):
        parts = {"input": (asked.verb is not Verb.RUN and event.body) or asked.subject}
    else:
        typed = isinstance(event, Prompt) or (isinstance(event, Message) and event.by_person)
        parts = {"prompt" if typed else "answer": event.body}
    return [
        Text(key, part, event.origin, event.at, without_escapes(_shortened(body)))
        for part, body in parts.items()
        if body
    ]


def _shortened(body: str) -> str:
    if len(body) <= MAX_TEXT:
        return body
    half = MAX_TEXT // 2
    return f"{body[:half]}\n… `stepreel export` has the middle of this …\n{body[-half:]}"
