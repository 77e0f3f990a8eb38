"""Finds the sessions whose edits wrote given lines.

Hashes do not outlast a squash or a rebase, and people commit by hand. The lines themselves do.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from recorder.changes.edits import mark_of
from recorder.model.paths import file_name, is_same_file

Key = tuple[str, int]
"""A file, and the mark of a line in it."""

CLOCKS_DIFFER = 120
_MAX_WEIGHT = 40


class RecordedEdit(NamedTuple):
    """One edit, as blame needs it."""

    session: str
    path: str
    digest: int
    at: float
    marks: "array[int]"


class EditRecords(Protocol):
    def edits_to(self, name: str) -> Iterator[RecordedEdit]:
        """Gives the edits to any file that has this name, in whatever folder."""


def weight_of(line: str) -> int:
    """How much it says. A bracket says nothing, and a long line no more than a few short ones."""
    return min(sum(map(str.isalnum, line)), _MAX_WEIGHT)


@dataclass
class LineMatch:
    session: str
    edits: dict[Key, RecordedEdit] = field(default_factory=dict)
    """It maps each line that the session wrote to the last edit that did."""

    def weight(self, weights: dict[Key, float]) -> float:
        return sum(weights.get(key, 0) for key in self.edits)

    @property
    def last_at(self) -> float:
        return max(edit.at for edit in self.edits.values())


def weighed(path: str, signed: Iterable[str]) -> dict[Key, float]:
    """Each line starts with + or -. One that was removed tells less, since many could have."""
    return {
        (path, mark_of(line[1:], line[0])): weight_of(line) // (1 if line[0] == "+" else 2)
        for line in signed
    }


def matches(records: EditRecords, wanted: Iterable[Key], until: float) -> list[LineMatch]:
    """Only edits from before `until` count."""
    by_file: dict[str, set[int]] = defaultdict(set)
    for path, mark in wanted:
        by_file[path].add(mark)
    by_name: dict[str, list[str]] = defaultdict(list)
    for path in by_file:
        by_name[file_name(path)].append(path)
    found: dict[str, LineMatch] = {}
    for name, paths in by_name.items():
        for edit in records.edits_to(name):
            if edit.at > until + CLOCKS_DIFFER:
                continue
            for path in (path for path in paths if is_same_file(path, edit.path)):
                for mark in by_file[path].intersection(edit.marks):
                    edits = found.setdefault(edit.session, LineMatch(edit.session)).edits
                    if (path, mark) not in edits or edits[path, mark].at <= edit.at:
                        edits[path, mark] = edit
    return list(found.values())
