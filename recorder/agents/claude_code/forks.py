"""Finds the history that a fork copied without saying so, as forks did before 2.1.358.

The copies keep their records' ids, so two transcripts that begin with the same record are kin.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from recorder.agents.claude_code.lines import line_in
from recorder.agents.claude_code.transcript import Transcript
from recorder.agents.kit.folders import entries
from recorder.agents.kit.stores import ReaderFile, Source
from recorder.system.decoding import Unreadable

_LINE_BYTES = 16 << 20

_SETTLED_SECONDS = 2
"""A folder's time is coarse, so a listing made this soon after a change may miss a file."""

First = tuple[str, float]


class _Neighbours:
    """One folder's transcripts by their first record. An import asks once for each of them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._listed = folder, (0, 0)
        self._first: dict[str, First] = {}
        self._names: dict[First, list[str]] = {}
        self._blank: dict[str, int] = {}
        """These files have had no record so far. Each is kept with its size."""

    def kin(self, name: str) -> list[str] | None:
        self._list()
        for blank, size in list(self._blank.items()):
            with suppress(OSError):
                path = f"{self._folder}/{blank}"
                self._blank[blank] = os.stat(path).st_size
                if self._blank[blank] != size and (first := next(_records(path), None)):
                    del self._blank[blank]
                    self._first[blank] = first
                    self._names.setdefault(first, []).append(blank)
        if name not in self._first:
            return None
        return [other for other in self._names[self._first[name]] if other != name]

    def _list(self) -> None:
        status = self._folder.stat()
        changed = status.st_mtime_ns, status.st_ctime_ns  # A restore puts the first one back.
        if changed == self._listed:
            return
        self._listed = changed if abs(time.time() - status.st_mtime) > _SETTLED_SECONDS else (0, 0)
        for entry in entries(self._folder):
            is_new = entry.name not in self._first and not entry.name.startswith("agent-")
            if is_new and entry.name.endswith(".jsonl") and entry.is_file(follow_symlinks=False):
                self._blank.setdefault(entry.name, -1)


_neighbours = cache(_Neighbours)


def inherited_until(source: Source, decided: Callable[[str], float | None]) -> float | None:
    """None while the transcript has no record of its own to go by."""
    path, until = source.home / source.files[0], None
    with suppress(OSError):
        if (kin := _neighbours(path.parent).kin(path.name)) is not None:
            until = 0.0
            for name in kin:
                with suppress(OSError):
                    theirs = decided(name.removesuffix(".jsonl"))
                    until = max(until, _copied_until(str(path), str(path.with_name(name)), theirs))
    return until


def _copied_until(own: str, other: str, other_inherits: float | None) -> float:
    ours, theirs = dict(_records(own)), dict(_records(other))
    shared = max((at for id, at in ours.items() if id in theirs), default=0)
    if other_inherits is not None:
        return shared if other_inherits < shared else 0

    # Neither file says which is the copy. A fork is made to go on, so it goes on later.
    def went_on(path: str, records: dict[str, float]) -> tuple[float, float, str]:
        later = (at for at in records.values() if at > shared)
        return min(later, default=0), os.stat(path).st_mtime, path

    return shared if went_on(other, theirs) < went_on(own, ours) else 0


def _records(path: str) -> Iterator[tuple[str, float]]:
    """The id and time of each message, apart from those that are marked as copies."""
    reader = Transcript()
    reader.open(ReaderFile("", os.path.basename(path).removesuffix(".jsonl")))
    with open(path, "rb") as file:
        for line in iter(lambda: file.readline(_LINE_BYTES), b""):
            with suppress(Unreadable):
                place = reader.place(record := line_in(line))
                if record.uuid and record.message and not (place.inherited or place.lane):
                    yield record.uuid, place.at
