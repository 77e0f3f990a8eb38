"""Keeps a session's segments current, touching only those that new events fall in.

A segment is found by its `turn`, the order of the prompt that it lies under, and by its `start`.
An entry lies under the prompt that it names, or else under the last one before it.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import pairwise
from math import inf
from zlib import crc32

from recorder.index.blobs import pack, unpack
from recorder.index.rows import IndexedSession
from recorder.model.events import Event, Prompt
from recorder.model.sessions import TurnSummary
from recorder.timeline.entries import SESSION, Entry, Placed, head, key_of, merge, opens_turn
from recorder.timeline.prices import Prices
from recorder.timeline.segments import SegmentEffects, begins_segment, build, cut, sort_key
from recorder.timeline.sessions import SessionSums
from recorder.timeline.turns import Subtotal

_BEFORE_ANY_PROMPT = -1.0
_UNSETTLED = 3
"""Most events fall in so many last segments, so the sums are kept from just before them."""

Prompts = dict[str, tuple[float, int]]
"""By key, each one's order and the checksum of its label."""


class Segments:
    """One session's, during one transaction. A row that may change is taken out of its table."""

    def __init__(self, rows: IndexedSession, prices: Prices) -> None:
        self._rows, self._run, self._prices = rows, rows.run, prices
        stored = self._run("SELECT prompts FROM prompts WHERE session = ?").fetchone()
        self._is_new = not stored
        self._prompts = unpack(stored[0], Prompts) if stored else {}
        self._held: dict[str, Entry] = {}
        self._holes: dict[float, list[float]] = defaultdict(list)
        """By turn, the starts of the segments that were taken out."""
        self._first_change = inf, inf
        self._take_keys([SESSION])

    def add(self, events: list[tuple[str, Event]]) -> set[str]:
        """Merge events in under these keys. Returns the keys of the entries that changed."""
        held, changed = self._held, set()
        self._take_keys({key for key, _ in events if key not in held})
        for key, event in events:
            before = held.get(key, ())
            if (entry := merge(before, event)) is not before:
                held[key] = entry
                changed.add(key)
        return changed

    def save(self) -> tuple[SessionSums, Entry]:
        """Returns what the session adds up to, and the facts about it as a whole."""
        self._note_prompts()
        labels = defaultdict(set)
        for order, label in self._prompts.values():
            labels[order].add(label)
        starts = [_BEFORE_ANY_PROMPT, *sorted(labels)]
        groups: dict[float, list[Placed]] = defaultdict(list, {turn: [] for turn in self._holes})
        for key, entry in self._held.items():
            if not (event := head(entry)):
                self._run("INSERT INTO unplaced VALUES (?, ?, ?)", _checksum(key), pack(entry))
            elif type(event) is not Prompt and (named := self._prompts.get(event.turn)):
                groups[named[0]].append((event, entry))
            else:
                groups[starts[bisect_right(starts, event.order) - 1]].append((event, entry))
        for turn, members in sorted(groups.items()):
            place = bisect_left(starts, turn)
            near = {label for start in starts[place : place + 2] for label in labels[start]}
            self._put_back(turn, deque(sorted(members, key=sort_key)), near)
        return self._add_up(), self._held.get(SESSION, ())

    def _take_keys(self, keys: Iterable[str]) -> None:
        """A checksum that matches by chance only has one more row written again."""
        if self._is_new or not (checksums := ",".join(str(_checksum(key)) for key in keys)):
            return
        where = f"WHERE session = ?1 AND checksum IN ({checksums})"
        for (blob,) in self._run(f"SELECT entry FROM unplaced {where}").fetchall():
            entry = unpack(blob, Entry)
            self._held[key_of(entry[0])] = entry
        self._run(f"DELETE FROM unplaced {where}")
        self._take(
            "number IN (SELECT (SELECT number FROM segments WHERE session = ?1"
            " AND turn = places.turn AND start <= at ORDER BY start DESC LIMIT 1)"
            f" FROM places {where})"
        )

    def _take(self, where: str, *values: float) -> None:
        query = f"SELECT number, turn, start, entries FROM segments WHERE ?1 AND {where}"
        for number, turn, start, blob in self._run(query, *values).fetchall():
            self._held |= {key_of(event): entry for event, entry in _members(blob)}
            self._holes[turn].append(start)
            self._delete(number, turn, start)

    def _delete(self, number: int, turn: float, start: float) -> None:
        self._run("DELETE FROM segments WHERE session = ? AND number = ?", number)
        self._run("DELETE FROM costs WHERE session = ? AND segment = ?", number)
        self._first_change = min(self._first_change, (turn, start))

    def _note_prompts(self) -> None:
        """A prompt that comes, moves or goes changes what lies under it, and the turn before."""
        starts = sorted({_BEFORE_ANY_PROMPT, *(order for order, _ in self._prompts.values())})
        prompts = dict(self._prompts)
        for key, entry in self._held.items():
            if (event := head(entry)) and opens_turn(event):
                prompts[key] = event.order, _checksum(event.label)
            else:
                prompts.pop(key, None)
        if prompts == self._prompts and not self._is_new:
            return
        for key, (order, _) in prompts.items() ^ self._prompts.items():
            if self._is_new:
                break
            place = bisect_right(starts, order) - 1
            self._take(
                "session = ?1 AND turn = ?2 AND start >= ifnull((SELECT max(start) FROM segments"
                " WHERE session = ?1 AND turn = ?2 AND start < ?3), 0)",
                starts[place],
                0 if key in self._prompts and order == starts[place] else order,
            )
            near = starts[max(place - 1, 0)], starts[place]
            self._take("session = ?1 AND turn IN (?2, ?3) AND has_hooks_prompt", *near)
        self._prompts = prompts
        self._run("REPLACE INTO prompts VALUES (?, ?)", pack(prompts))

    def _put_back(self, turn: float, pending: deque[Placed], near: set[int]) -> None:
        """Cuts anew from each change on, until a cut falls where an untouched segment begins."""
        holes = deque(sorted(self._holes[turn]))
        while pending or holes:
            start = min(pending[0][0].order if pending else inf, holes[0] if holes else inf)
            members: list[Placed] = []
            if found := self._neighbour(turn, "start < ? ORDER BY start DESC", start):
                number, members = found
                self._delete(number, turn, members[0][0].order)
            while True:
                found = self._neighbour(turn, "start >= ? ORDER BY start", start)
                following = found[1][0][0] if found else None
                start = following.order if following else inf
                while pending and pending[0][0].order < start:
                    members.append(pending.popleft())
                while holes and holes[0] <= start:
                    holes.popleft()
                segments = list(cut(sorted(members, key=sort_key), near))
                for done, after in pairwise(segments):
                    self._insert(turn, done, after[0][0], near)
                members = segments[-1]
                if not found:
                    break
                is_tied = pending and pending[0][0].order == start
                if not is_tied and (not members or begins_segment(found[1][0][0], members, near)):
                    break
                self._delete(found[0], turn, start)
                members += found[1]
            if members:
                self._insert(turn, members, following, near)

    def _neighbour(self, turn: float, where: str, start: float) -> tuple[int, list[Placed]] | None:
        query = f"SELECT number, entries FROM segments WHERE session = ? AND turn = ? AND {where}"
        row = None if self._is_new else self._run(f"{query} LIMIT 1", turn, start).fetchone()
        return (row[0], _members(row[1])) if row else None

    def _insert(
        self, turn: float, members: list[Placed], following: Event | None, near: set[int]
    ) -> None:
        subtotal, effects, steps = build(members, following, near, self._prices)
        start = members[0][0].order
        self._first_change = min(self._first_change, (turn, start))
        self._run(
            "INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, NULL, NULL, ?, ?, ?)",
            turn,
            start,
            any(type(event) is Prompt and not event.key for event, _ in members),
            pack((subtotal, effects)),
            pack(steps, level=1),
            pack([entry for _, entry in members], level=1),
        )
        places = [(key_of(event), event.order) for event, _ in members]
        # What names a prompt that is not known yet must be found when that comes.
        places += [(e.turn, e.order) for e, _ in members if e.turn and e.turn not in self._prompts]
        rows = [(_checksum(key), turn, order) for key, order in places]
        self._rows.run_many("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", rows)

    def _add_up(self) -> SessionSums:
        """Goes on from the last sums before the first change, and gives each turn its outline."""
        first = self._run(
            "SELECT turn, start, sums FROM segments WHERE session = ? AND (turn, start) < (?, ?)"
            " AND sums NOT NULL ORDER BY turn DESC, start DESC LIMIT 1",
            *self._first_change,
        ).fetchone()
        sums = unpack(first[2], SessionSums) if first else SessionSums()
        rows = self._run(
            "SELECT number, turn, turn_summary, sums, subtotal FROM segments"
            " WHERE session = ? AND (turn, start) >= (?, ?) ORDER BY turn, start",
            *(first[:2] if first else (-inf, -inf)),
        ).fetchall()
        parts = [unpack(row[-1], tuple[Subtotal, SegmentEffects]) for row in rows]
        for place, (number, turn, *stored, _) in enumerate(rows):
            kept = None
            if first and not place:
                kept = first[2]
            else:
                sums.add(*parts[place])
                if place == len(rows) - 1 - _UNSETTLED:
                    kept = pack(sums)
            outline: TurnSummary | None = None
            if place + 1 == len(rows) or rows[place + 1][1] != turn or parts[place + 1][0].opens:
                outline = sums.end_turn()
            if (new := [pack(outline) if outline else None, kept]) != stored:
                query = "UPDATE segments SET turn_summary = ?3, sums = ?4 WHERE ?1 AND number = ?2"
                self._run(query, number, *new)
                self._save_costs(number, outline)
        return sums

    def _save_costs(self, segment: int, turn: TurnSummary | None) -> None:
        """A turn's time is shared out among its models and slots by what each cost."""
        self._run("DELETE FROM costs WHERE session = ? AND segment = ?", segment)
        if not turn or turn.inherited:
            return
        totals = turn.totals
        rows: list[tuple[object, ...]] = []
        for cost in totals.spent:
            share = cost.usd / totals.priced_usd if totals.priced_usd else 1 / len(totals.spent)
            rows.append(
                (cost.at, cost.model, cost.usd, cost.partial, totals.worked_seconds * share)
            )
        rows = rows or [(None, "", 0, totals.unpriced, totals.worked_seconds)]
        waited = totals.waited_seconds / len(rows)
        self._rows.run_many(
            "INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(segment, turn.started_at, turn.ended_at, *row, waited) for row in rows],
        )


def _members(blob: bytes) -> list[Placed]:
    entries = unpack(blob, list[Entry], compressed=True)
    return [(head(entry) or entry[0], entry) for entry in entries]


def _checksum(text: str) -> int:
    return crc32(text.encode())
