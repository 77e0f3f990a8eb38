"""A copy laid out in a temporary file, so that other copies can fill its holes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple

from recorder.vault.copies import Copy
from recorder.vault.file_copy import TAIL_BYTES, tail_digest
from recorder.vault.recording import BATCH_BYTES


class Span(NamedTuple):
    start: int
    end: int


class SparseCopy:
    def __init__(self, copy: Copy, content: BinaryIO) -> None:
        self.copy, self.content = copy, content
        self.spans: list[Span] = []
        """The bytes that are there, one span for each chunk."""
        self.holes: list[Span] = []
        self.sound_to = 0
        """Where the file once ended, as far on as nothing is missing."""
        self._tails = {copy.last.end: copy.last.tail}
        end = 0
        for chunk, data in copy.chunks():
            if data and chunk.offset >= end:
                if chunk.offset > end:
                    self.holes.append(Span(end, chunk.offset))
                content.seek(chunk.offset)
                content.write(data)
                self.spans.append(Span(chunk.offset, end := chunk.end))
                self._tails[end] = chunk.tail
                if not (self.holes or chunk.more):
                    self.sound_to = end
        if end < copy.last.end:
            self.holes.append(Span(end, copy.last.end))

    @property
    def is_whole(self) -> bool:
        return self.sound_to == self.copy.last.end

    def read(self, start: int, end: int) -> bytes:
        self.content.seek(start)
        return self.content.read(end - start)

    def has(self, span: Span) -> bool:
        is_hole = any(hole.start < span.end and span.start < hole.end for hole in self.holes)
        return span.end <= self.copy.last.end and not is_hole

    def agrees_with(self, other: "SparseCopy") -> bool:
        """Whether the two have the same bytes wherever both have any."""
        for own in self.spans:
            for known in other._known():
                start, end = max(own.start, known.start), min(own.end, known.end)
                if start < end and self.read(start, end) != other.read(start, end):
                    return False
        return True

    def fill_from(self, other: "SparseCopy") -> None:
        """It takes only what can be shown to belong here, since two copies may have diverged."""
        holes = [hole for hole in self.holes if other.has(hole) and self._fits(hole, other)]
        if not (holes and self.agrees_with(other)):
            return
        for hole in holes:
            self.content.seek(hole.start)
            for start in range(hole.start, hole.end, BATCH_BYTES):
                self.content.write(other.read(start, min(start + BATCH_BYTES, hole.end)))
            self.holes.remove(hole)
        # The mark for a lost end has no size, and does not tell whether the file went on.
        if not (self.holes or (self.copy.last.more and self.copy.last.size)):
            self.sound_to = self.copy.last.end

    def _fits(self, hole: Span, other: "SparseCopy") -> bool:
        """Shared bytes after a hole show that it fits, as does a tail's digest that takes it in."""
        after = next((span for span in self.spans if span.start == hole.end), None)
        if after and (other.has(Span(hole.end, hole.end + 1)) or self.copy.is_twin(other.copy)):
            return True
        end = after.end if after else hole.end
        if (start := max(end - TAIL_BYTES, 0)) >= hole.end:
            return False
        middle = max(hole.start, start)
        tail = self.read(start, middle) + other.read(middle, hole.end) + self.read(hole.end, end)
        return tail_digest(tail) == self._tails.get(end)

    def _known(self) -> Iterator[Span]:
        start = 0
        for hole in self.holes:
            yield Span(start, hole.start)
            start = hole.end
        yield Span(start, self.copy.last.end)


@contextmanager
def laid_out(copy: Copy, scratch: Path) -> Iterator[SparseCopy]:
    with TemporaryFile(dir=scratch) as content:
        yield SparseCopy(copy, content)
