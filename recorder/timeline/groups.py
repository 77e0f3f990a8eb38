"""Files entries under the prompt that they name, or else under the last one before them."""

from bisect import bisect_right
from typing import NamedTuple

from recorder.events import Event
from recorder.timeline.entries import Entry, head, opens_turn

Placed = tuple[Event, Entry]
"""An entry after its head."""


class Group(NamedTuple):
    start: float
    """Its prompt's order, or 0 for what came before any prompt."""
    prompt: Event | None
    members: dict[str, Placed]
    """By key, in order."""


def group(entries: dict[str, Entry]) -> tuple[list[Group], dict[str, Entry]]:
    """The groups in order, and the entries that have no place in the timeline."""
    placed, unplaced = [], {}
    for key, entry in entries.items():
        if event := head(entry):
            placed.append((event.order, not opens_turn(event), key, event, entry))
        else:
            unplaced[key] = entry
    placed.sort()
    named = {key: Group(at, event, {}) for at, inner, key, event, _ in placed if not inner}
    starts = [found.start for found in named.values()]
    groups = [Group(0, None, {}), *named.values()]
    for order, inner, key, event, entry in placed:
        own = named.get(event.turn if inner else key) or groups[bisect_right(starts, order)]
        own.members[key] = event, entry
    return [found for found in groups if found.members], unplaced
