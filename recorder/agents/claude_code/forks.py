"""Finds the history that a fork copied without saying so, as forks did before 2.1.358.

The copies keep their records' ids, so two transcripts that begin with the same record are kin.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from recorder.agents.claude_code.lines import line_in
from recorder.agents.claude_code.transcript import Transcript
from recorder.agents.kit.folders import entries
from recorder.agents.kit.stores import File, Source
from recorder.decoding import Unreadable

_LINE_BYTES = 16 << 20

_first_records: dict[tuple[str, int], tuple[str, float]] = {}


def inherited_until(source: Source, decided: Callable[[str], float | None]) -> float | None:
    """None while the transcript has no record of its own to go by."""
    path = source.home / source.files[0]
    if not (first := _first(str(path))):
        return None
    until = 0.0
    for entry in entries(path.parent):
        with suppress(OSError):
            is_other = entry.name != path.name and not entry.name.startswith("agent-")
            may_be_kin = (
                is_other
                and entry.name.endswith(".jsonl")
                and entry.stat().st_mtime >= first[1] - 86400
            )
            if may_be_kin and entry.is_file(follow_symlinks=False) and _first(entry.path) == first:
                theirs = decided(entry.name.removesuffix(".jsonl"))
                until = max(until, _copied_until(str(path), entry.path, theirs))
    return until


def _copied_until(own: str, other: str, other_inherits: float | None) -> float:
    ours, theirs = dict(_records(own)), dict(_records(other))
    shared = max(at for id, at in ours.items() if id in theirs)
    if other_inherits is not None:
        return shared if other_inherits < shared else 0

    # Neither file says which is the copy. A fork is made to go on, so it goes on later.
    def went_on(path: str, records: dict[str, float]) -> tuple[float, float, str]:
        later = (at for at in records.values() if at > shared)
        return min(later, default=0), os.stat(path).st_mtime, path

    return shared if went_on(other, theirs) < went_on(own, ours) else 0


def _first(path: str) -> tuple[str, float] | None:
    with suppress(OSError):
        key = path, os.stat(path).st_ino
        if key not in _first_records and (first := next(_records(path), None)):
            _first_records[key] = first
        return _first_records.get(key)
    return None


def _records(path: str) -> Iterator[tuple[str, float]]:
    """The id and time of each message, apart from those that are marked as copies."""
    reader = Transcript()
    reader.open(File("", os.path.basename(path).removesuffix(".jsonl")))
    with open(path, "rb") as file:
        for line in iter(lambda: file.readline(_LINE_BYTES), b""):
            with suppress(Unreadable):
                place = reader.place(record := line_in(line))
                if record.uuid and record.message and not (place.inherited or place.lane):
                    yield record.uuid, place.at
