"""The index's entries, from which turns are built again when a session grows.

A turn is always built whole, so a prompt's entries share one row. A row for each entry makes
an import 8% slower. Each row lists checksums of the keys that it holds and of the
prompts that they name. One that matches by chance only makes an earlier turn be built again.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from math import inf
from zlib import crc32

import msgspec

from recorder.events import Event
from recorder.store.index import IndexedSession
from recorder.timeline.entries import PRESENCE, Entry, has_place, merge, opens_turn
from recorder.timeline.groups import Group, group
from recorder.zstd import compress, decompress

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(dict[str, Entry]).decode


class Entries:
    """One session's, during one transaction. It holds them from the earliest turn in question."""

    def __init__(self, session: IndexedSession) -> None:
        self._run = session.run
        self._rows = self._run(
            "SELECT start, prompt, marks FROM entries"
            " WHERE session = ? AND start IS NOT NULL ORDER BY start"
        ).fetchall()
        self._held: dict[str, Entry] = {}
        self._changed = False
        self.held_from = inf
        self._load("start IS NULL")

    @property
    def presence(self) -> Entry:
        return self._held.get(PRESENCE, ())

    def add(self, events: list[tuple[str, Event]]) -> set[str]:
        """Merge events in under these keys. Returns the keys of the entries that changed."""
        self._hold_from(self._reach(events) if self._rows else -inf)
        held, changed = self._held, set()
        for key, event in events:
            before = held.get(key, ())
            if (entry := merge(before, event)) is not before:
                held[key] = entry
                changed.add(key)
        self._changed |= bool(changed)
        return changed

    def save(self) -> list[Group] | None:
        """Returns the groups from `held_from` on, or None if nothing changed."""
        if not self._changed:
            return None
        groups, unplaced = group(self._held)
        if groups and not groups[0].prompt and self.held_from > -inf:
            # A prompt is gone, and what named it is older than all the turns that are held.
            self._hold_from(-inf)
            return self.save()
        self._run("DELETE FROM entries WHERE session = ? AND start IS NULL")
        self._run("DELETE FROM entries WHERE session = ? AND start >= ?", self.held_from)
        self._insert(None, None, (), unplaced)
        for start, prompt, members in groups:
            names = [*members, *{event.turn for event, _ in members.values()}]
            entries = {key: entry for key, (_, entry) in members.items()}
            self._insert(start, prompt.key if prompt else None, names, entries)
        return groups

    def _reach(self, events: list[tuple[str, Event]]) -> float:
        """The start of the earliest group that these events can change."""
        keys = {key for key, _ in events}
        heads = [event for _, event in events if has_place(event)]
        wanted = set(_marks({*keys, *(event.turn for event in heads)} - {""}))
        known = (at for at, _, marks in self._rows if not wanted.isdisjoint(array("I", marks)))
        earliest = min([next(known, inf), *(event.order for event in heads)])
        if earliest == inf:
            return inf
        starts = [row[0] for row in self._rows]
        place = bisect_right(starts, earliest) - 1
        # A prompt that comes, moves or goes changes the turn before it too.
        if any(map(opens_turn, heads)) or any(row[1] in keys for row in self._rows):
            place = bisect_left(starts, starts[max(place, 0)]) - 1
        return float(starts[place]) if place > 0 else -inf

    def _hold_from(self, start: float) -> None:
        if start < self.held_from:
            self._load("start >= ? AND start < ?", start, self.held_from)
            self.held_from = start

    def _load(self, where: str, *values: float) -> None:
        rows = self._run(f"SELECT entries FROM entries WHERE session = ? AND {where}", *values)
        for (entries,) in rows:
            self._held |= _decode(decompress(entries))

    def _insert(
        self, start: float | None, prompt: str | None, names: Iterable[str], held: dict[str, Entry]
    ) -> None:
        row = start, prompt, array("I", _marks(names)), compress(_encode(held), 1)
        self._run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", *row)


def _marks(names: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, names))
