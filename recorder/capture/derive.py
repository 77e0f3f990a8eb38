"""Brings the index up to date with a session's log."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import msgspec

from recorder import __version__
from recorder.agents import AGENTS
from recorder.capture.reading import Progress, Reading
from recorder.events import Event, Message, Prompt, Reply, Result, ToolFact
from recorder.model import Project, Verb
from recorder.store.texts import Part, Text
from recorder.text import without_escapes
from recorder.timeline.entries import key_of
from recorder.settings import Config
from recorder.store.index import NOWHERE, Index, IndexedSession
from recorder.store.vault import Chunk, Identity, Recording
from recorder.timeline.condense import condense
from recorder.timeline.prices import Prices
from recorder.timeline.sessions import summarise
from recorder.timeline.turns import build_turns

MAX_TEXT = 16_000_000
"""Of a longer text, the index has the first and the last half of this many characters."""

_DERIVING = (
    *("model.py", "events.py", "paths.py", "text.py", "agents/**/*.py", "timeline/*.py"),
    *("capture/derive.py", "capture/reading.py", "store/index.py", "store/texts.py"),
)


def recipe(config: Config) -> bytes:
    """A digest of all that the index depends on besides the vault: readers and prices."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(msgspec.json.encode([__version__, config.prices], order="sorted"))
    for source in sorted(file for pattern in _DERIVING for file in package.glob(pattern)):
        digest.update(source.read_bytes())
    # The name of its metadata folder holds the version, and is quicker to get.
    if (library := find_spec("genai_prices")) and library.origin:
        for metadata in Path(library.origin).parents[1].glob("genai_prices-*"):
            digest.update(metadata.name.encode())
    return digest.digest()


def project_of(identity: Identity) -> Project:
    return Project(identity.root, identity.name, identity.folder, identity.is_home)


def derive(index: Index, recording: Recording, prices: Prices) -> Progress:
    """Read what the index has not seen. Returns the session's running counts."""
    identity = recording.identity
    with index.writing():
        rows = index.of(recording.id)
        if not identity or identity.agent not in AGENTS:
            rows.save(None, recording.size, b"")
            return Progress()
        progress = msgspec.msgpack.decode(rows.reading, type=Progress) if rows.reading else None
        if not progress or _is_outdated(rows, recording, progress):
            rows.clear()
            progress = Progress(identity)
        project = project_of(identity)
        reading = Reading(recording, AGENTS[identity.agent], progress)
        changed_at = NOWHERE
        for label, record in recording.records(rows.read_to):
            events, said = [], []
            for event in reading.events(label, record.data):
                events.append(condense(event, project))
                if not event.inherited and not isinstance(event, Reply):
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


def _is_outdated(rows: IndexedSession, recording: Recording, progress: Progress) -> bool:
    """Whether something changed that events already in the index were made from."""
    if progress.identity != recording.identity or rows.read_to > recording.size:
        return True
    last = next((record for _, record in recording.records(progress.last_record[0])), None)
    if not last or (last.start, last.end) != progress.last_record:  # The log lost its tail.
        return True
    return bool(progress.attachments) and any(
        isinstance(label, Chunk) and label.file in progress.attachments
        for label, _ in recording.records(rows.read_to)
    )
