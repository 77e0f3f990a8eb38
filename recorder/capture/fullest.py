"""Chooses which copy of a file to give back. Its content decides, and not when it arrived."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from recorder.agents import AGENTS
from recorder.agents.kit.stores import FileKind
from recorder.decoding import is_json
from recorder.store.copies import Copy, losses


class _Size(NamedTuple):
    records: int
    bytes: int


def kind_of(copy: Copy) -> FileKind:
    identity = copy.recording.identity
    if not identity or identity.agent not in AGENTS:
        return FileKind(copy.name)
    return AGENTS[identity.agent].store.kind_of(copy.name)


def losses_of(copies: list[Copy]) -> list[Copy]:
    """`copies` are those of one file, the oldest first."""
    return losses(copies, grows=copies[-1].is_agents and kind_of(copies[-1]).grows)


def fullest(copies: list[Copy]) -> Copy | None:
    """The whole copy with the most records, and of equals the one that was written last.

    A copy that is only the start of another is never chosen.
    """
    whole = [copy for copy in copies if not copy.missing]
    if len(whole) < 2:
        return next(iter(whole), None)
    sizes = {copy: _size_of(copy) for copy in whole}
    whole.sort(key=lambda copy: (sizes[copy].records, copy.last.modified, copy.start))
    best = whole.pop()
    for other in reversed(whole):
        if sizes[other].bytes > sizes[best].bytes and _is_start_of(best, other):
            best = other
    return best


def continued(copy: Copy, others: list[Copy]) -> Copy:
    """The fullest of the others that go on from it, or else itself."""
    longer = [other for other in others if not other.missing and _is_start_of(copy, other)]
    return fullest([*longer, copy]) or copy


def later_work(chosen: Copy, copies: list[Copy]) -> int:
    """How many records it lacks that a later and shorter copy has, which went another way."""
    later = [copy for copy in copies if copy.last.modified > chosen.last.modified]
    if not (later and kind_of(chosen).reader and kind_of(chosen).grows):
        return 0
    theirs = {hash(line.strip()) for copy in later for line in records_of(copy) if is_json(line)}
    return len(theirs - {hash(line.strip()) for line in records_of(chosen)})


def records_of(copy: Copy) -> Iterator[bytes]:
    return kind_of(copy).readable_records(copy.content())


def _size_of(copy: Copy) -> _Size:
    """A last line that is still being written counts as a record. Other broken lines do not."""
    records, size, has_records = 0, 0, bool(kind_of(copy).reader)
    for line in records_of(copy):
        records += has_records and (not line.endswith(b"\n") or is_json(line))
        size += len(line)
    return _Size(records, size)


def _is_start_of(short: Copy, long: Copy) -> bool:
    for own, other in zip_longest(records_of(short), records_of(long), fillvalue=b""):
        if not (own and other.startswith(own)):
            return not own
    return True
