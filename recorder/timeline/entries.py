"""Merges events that share a key. The result depends on neither their order nor repeats."""

from typing import TypeVar

import msgspec
from msgspec.structs import replace

from recorder.model.events import (
    Arrived,
    Ask,
    Branched,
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
    Titled,
)

Entry = tuple[Event, ...]
"""All that is known about one key: the best event of each type from each origin."""

Placed = tuple[Event, Entry]
"""An entry after its head."""

SESSION = "session"
"""The key of the facts about the session as a whole."""

# An `isinstance` that fails takes five times as long on a Struct, which shows in an import.
_OF_SESSION = frozenset({Seen, Arrived, Left, Titled, Branched})
_HEADS = frozenset({Prompt, Message, Reply, Call, Ask, Ending})

F = TypeVar("F", bound=Fact)


def key_of(event: Event) -> str:
    if type(event) in _OF_SESSION:
        return SESSION
    if type(event) is Ending:
        return f"end {event.turn or float(event.at)}"
    return event.key or f"{type(event).__name__} {float(event.at)} {event.label}"


def merge(entry: Entry, event: Event) -> Entry:
    """The entry itself, if the event adds nothing."""
    if not entry:
        return (event,)
    slot = -event.origin, type(event).__name__
    for place, known in enumerate(entry):
        taken = -known.origin, type(known).__name__
        if slot < taken:
            return *entry[:place], event, *entry[place:]
        if slot == taken:
            better = event != known and _precedence(event) > _precedence(known)
            return (*entry[:place], event, *entry[place + 1 :]) if better else entry
    return *entry, event


def _precedence(event: Event) -> tuple[int, float, float, bytes]:
    """Mostly the first word stands, so that a finished step never reopens."""
    strength: float = 0
    if type(event) is Ending or type(event) in _OF_SESSION:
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
    return entry[0] if has_place(entry[0]) else None


def has_place(event: Event) -> bool:
    """Whether it can be an entry's head."""
    return type(event) in _HEADS or (not event.key and isinstance(event, Result))


def opens_turn(event: Event) -> bool:
    """A prompt that a hook gave no id is provisional, and other events cannot refer to it."""
    return type(event) is Prompt and bool(event.key)
