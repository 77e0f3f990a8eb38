"""Every copy that a recording has of the agent's files, what each lacks, and which is fullest."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PureWindowsPath
from typing import NamedTuple

from recorder.agents import AGENTS
from recorder.agents.kit.stores import FileKind
from recorder.system.decoding import is_json
from recorder.vault.labels import Chunk
from recorder.vault.recording import Recording


@dataclass(eq=False)
class Copy:
    """One generation of a file."""

    recording: Recording
    last: Chunk
    start: int
    kept: int = 0

    @property
    def name(self) -> str:
        return self.last.file

    @property
    def is_safe(self) -> bool:
        """Whether its name stays below any folder that it is joined to, whoever wrote the log."""
        path = PureWindowsPath(self.name)
        return bool(path.parts) and not (path.anchor or ".." in path.parts or "\0" in self.name)

    @property
    def is_agents(self) -> bool:
        """It is False for rows or lines that only the vault has as a file."""
        return bool(self.last.inode)

    @property
    def missing(self) -> str:
        """Says what it lacks. It is empty for a whole copy."""
        if self.kept < self.last.end:
            return f"{self.last.end - self.kept:,} of {self.last.end:,} bytes"
        return f"all after byte {self.last.end:,}" if self.last.more else ""

    def is_twin(self, other: "Copy") -> bool:
        """Whether the two are one copy, as a log and its backup have it."""
        identities = self.recording.identity, other.recording.identity
        is_one_log = len({one and (one.machine, one.home) for one in identities}) == 1
        lineages = {(copy.last.generation, copy.last.inode) for copy in (self, other)}
        return is_one_log and len(lineages) == 1

    def chunks(self) -> Iterator[tuple[Chunk, bytes]]:
        return self.recording.chunks(self.last.file, self.start, self.last.end)

    def content(self) -> Iterator[bytes]:
        return self.recording.pieces(self.last.file, self.start, self.last.end)


def copies_in(recording: Recording) -> dict[str, list[Copy]]:
    """Gives each file's copies, the oldest first. It checks the whole log."""
    recording.read_through()
    found: dict[str, list[Copy]] = {name: [] for name in recording.files}
    for label, record in recording.records():
        if record.end > recording.known_to:
            break
        if isinstance(label, Chunk):
            copy = _copy_with(label, found[label.file], recording, record.start)
            copy.kept += len(recording.data_of(label, record)) if label.base else label.size
    for name, copies in found.items():
        if cursor := recording.cursor(name):
            _copy_with(cursor.last, copies, recording, cursor.first_record)
    return found


def losses(copies: list[Copy], *, grows: bool) -> list[Copy]:
    """Picks the copies of a file that lack something which no later whole copy makes up for."""
    lost, longest = [], -1
    for copy in reversed(copies):
        if not copy.missing:
            longest = max(longest, copy.kept)
        elif longest < (copy.last.end if grows else 0):
            lost.append(copy)
    return lost[::-1]


def _copy_with(chunk: Chunk, copies: list[Copy], recording: Recording, start: int) -> Copy:
    if not copies or copies[-1].last.generation != chunk.generation:
        copies.append(Copy(recording=recording, last=chunk, start=start))
    copies[-1].last = chunk
    return copies[-1]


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
