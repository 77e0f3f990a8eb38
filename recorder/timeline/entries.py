"""Merges events that share a key. The result depends on neither their order nor repeats."""

from typing import TypeVar

import msgspec
from msgspec.structs import replace

from recorder.events import (
    Arrived,
    Ask,
    Call,
    Ending,
    Event,
    Fact,
    Left,
    Message,
    Prompt,
    Reply,
    Result,
    Seen,
)

Entry = tuple[Event, ...]
"""All that is known about one key: the best event of each type from each origin."""

PRESENCE = "presence"

# An `isinstance` that fails takes five times as long on a Struct, which shows in an import.
_SIGNS = frozenset({Seen, Arrived, Left})
_HEADS = frozenset({Prompt, Message, Reply, Call, Ask, Ending})

F = TypeVar("F", bound=Fact)


def key_of(event: Event) -> str:
    if type(event) in _SIGNS:
        return PRESENCE
    if type(event) is Ending:
        return f"end {event.turn or event.at}"
    return event.key or f"{type(event).__name__} {event.at} {event.label}"


def merge(entry: Entry, event: Event) -> Entry:
    if not entry:
        return (event,)
    slots = {_slot(known): known for known in entry}
    rival = slots.get(slot := _slot(event))
    slots[slot] = max(rival, event, key=_precedence) if rival else event
    return tuple([slots[slot] for slot in sorted(slots)])


def _slot(event: Event) -> tuple[int, str]:
    return -event.origin, type(event).__name__


def _precedence(event: Event) -> tuple[int, float, float, bytes]:
    """Mostly the first word stands, so that a finished step never reopens."""
    strength: float = 0
    if type(event) is Ending or type(event) in _SIGNS:
        strength = event.order
    elif type(event) is Reply:  # Early lines of a reply hold a partial count.
        strength = event.usage.output
    elif isinstance(event, Result):
        strength = event.tests is not None
    elif isinstance(event, Prompt):
        strength = event.by != "agent"
    return event.edition, strength, -event.order, msgspec.msgpack.encode(event)


def best(entry: Entry, kind: type[F]) -> F | None:
    """The event of this type from the highest origin, its gaps filled from the lower ones."""
    found: F | None = None
    for event in entry:
        if type(event) is not kind or not isinstance(event, kind):
            continue
        if found is None:
            found = event
        else:
            gaps = [name for name in kind.__struct_fields__ if getattr(found, name) is None]
            found = replace(found, **{name: getattr(event, name) for name in gaps})
    return found


def head(entry: Entry) -> Event | None:
    """The event that gives the entry its place in the timeline, if it has one yet."""
    for event in entry:
        if type(event) in _HEADS:
            return event
    return entry[0] if isinstance(entry[0], Result) and not entry[0].key else None


def opens_turn(event: Event) -> bool:
    """A prompt that a hook gave no id is provisional, and other events cannot refer to it."""
    return type(event) is Prompt and bool(event.key)
