"""Every copy that a recording has of the agent's files, and what is missing from each."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath

from recorder.store.labels import Chunk
from recorder.store.vault import Recording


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
        """As opposed to rows or lines that only the vault has as a file."""
        return bool(self.last.inode)

    @property
    def missing(self) -> str:
        """In words, or empty if it is whole."""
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
    """By file, the oldest first. It checks the whole log."""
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
    """Those of one file's copies that lack something, which no later whole copy makes up for."""
    lost, longest = [], -1
    for copy in reversed(copies):
        if not copy.missing:
            longest = max(longest, copy.kept)
        elif longest < (copy.last.end if grows else 0):
            lost.append(copy)
    return lost[::-1]


def _copy_with(chunk: Chunk, copies: list[Copy], recording: Recording, start: int) -> Copy:
    if not copies or copies[-1].last.generation != chunk.generation:
        copies.append(Copy(recording, chunk, start))
    copies[-1].last = chunk
    return copies[-1]
