"""Adds to a recording what it lacks of another data folder's recording of the same session.

It only adds. A copy that is whole here stays whole, whatever is wrong with the other side's.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from recorder.vault.copies import Copy, copies_in, losses
from recorder.vault.file_copy import OpenFile, copy_file
from recorder.vault.labels import Chunk, HookLabel
from recorder.vault.recording import BATCH_BYTES, Recording, hole_before
from recorder.vault.sparse_copy import SparseCopy, laid_out

_MERGED = "merged"
"""It stands in for the inode of a merged file."""

RowCut = Callable[[tuple[str, bytes]], tuple[str, bytes] | None]
"""Gives what may be kept of a stamped row."""


def merge_hooks(ours: Recording, hooks: Iterable[tuple[HookLabel, bytes]]) -> None:
    seen = {label.delivery for label, _ in ours.hooks()}
    for label, data in hooks:
        if label.delivery not in seen:
            seen.add(label.delivery)
            _add(ours, replace(label, pid=None), data)  # Here it may be any process's.
            ours.set_lost_records(max(ours.lost_records - 1, 0))
    ours.flush()


class FileMerge:
    """One of the agent's files. `own` and `theirs` are the two sides' copies of it."""

    def __init__(
        self,
        ours: Recording,
        own: list[Copy],
        theirs: list[Copy],
        *,
        grows: bool,
        scratch: Path,
        cut: Callable[[OpenFile], OpenFile] | None,
    ) -> None:
        """`cut` gives the part of a file that may be kept, if that is not all of it."""
        self._ours, self._own, self._theirs = ours, own, theirs
        self._grows, self._scratch, self._cut = grows, scratch, cut
        self._last_added = 0.0

    def run(self, *, is_new_session: bool) -> bool:
        """Returns whether all that the other side once had of the file is here now."""
        newest, size = self._own[-1] if self._own else None, self._ours.size
        self._repair_own()
        whole = [copy for copy in self._own if not copy.missing]
        takes_holes = not self._cut and (is_new_session or bool(self._own and not whole))
        known = {_digest(copy.content(), copy.kept) for copy in whole}
        lost, is_complete = losses(self._theirs, grows=self._grows), True
        for copy in self._theirs:
            if not copy.missing and _digest(copy.content(), copy.kept) in known:
                continue
            with self._filled(copy) as sparse:
                if sparse.is_whole or not takes_holes:
                    self._add_unless_held(sparse, whole)
                elif not any(self._has_all_of(sparse, own) for own in self._own):
                    self._add_with_holes(copy)
                is_complete &= sparse.is_whole or copy not in lost or _is_covered(copy, whole)
        if newest and not newest.missing and self._ours.size > size:
            self._keep_last(newest)
        return is_complete

    def _repair_own(self) -> None:
        size = self._ours.size
        for copy in losses(self._own, grows=self._grows):
            with self._filled(copy) as sparse:
                if sparse.is_whole:
                    self._add(_file_of(sparse))
        if self._ours.size > size:
            self._own = copies_in(self._ours)[self._theirs[-1].name]

    @contextmanager
    def _filled(self, copy: Copy) -> Iterator[SparseCopy]:
        """Fills as many of its holes as the other copies allow. A backup of it goes first."""
        others = [one for one in (*self._own, *self._theirs) if one is not copy and one.kept]
        others.sort(key=lambda one: (one.is_twin(copy), one.start))
        with laid_out(copy, self._scratch) as sparse:
            while sparse.holes and sparse.spans and others:
                with laid_out(others.pop(), self._scratch) as other:
                    sparse.fill_from(other)
            yield sparse

    def _has_all_of(self, sparse: SparseCopy, own: Copy) -> bool:
        if own.last.end < sparse.copy.last.end:
            return False
        with laid_out(own, self._scratch) as held:
            return all(map(held.has, sparse.spans)) and sparse.agrees_with(held)

    def _add_unless_held(self, sparse: SparseCopy, whole: list[Copy]) -> None:
        """Of a copy with holes, it adds the part before them."""
        file = self._cut(_file_of(sparse)) if self._cut else _file_of(sparse)
        digest = _digest(file.pieces(), file.size)
        longer = (copy for copy in reversed(whole) if copy.kept >= file.size)
        if file.size and all(_digest(copy.content(), file.size) != digest for copy in longer):
            self._add(file)

    def _add(self, file: OpenFile) -> None:
        deque(copy_file(self._ours, file, thorough=True), maxlen=0)
        self._ours.flush()
        self._last_added = file.modified

    def _add_with_holes(self, copy: Copy) -> None:
        """Each piece keeps its place, so that a later merge can fill what lies between."""
        cursor = self._ours.cursor(copy.name)
        generation, end = cursor.last.generation + 1 if cursor else 1, 0
        for chunk, data in copy.chunks():
            if data:
                _add(self._ours, replace(chunk, generation=generation, base=None), data)
                end = chunk.end
        if end < copy.last.end:
            mark = hole_before(copy.last.end, copy.last)
            _add(self._ours, replace(mark, generation=generation), b"")
        self._ours.flush()

    def _keep_last(self, newest: Copy) -> None:
        """The timeline believes the last copy in the log, so an older one must not follow ours."""
        goes_on = _digest(self._ours.content(newest.name), newest.kept) == _digest(
            newest.content(), newest.kept
        )
        if newest.last.modified > self._last_added and not goes_on:
            with laid_out(newest, self._scratch) as sparse:
                self._add(_file_of(sparse))


def _file_of(sparse: SparseCopy) -> OpenFile:
    copy = sparse.copy
    return OpenFile(
        name=copy.name,
        content=sparse.content,
        size=sparse.sound_to,
        inode=_MERGED,
        modified=copy.last.modified,
    )


def _is_covered(damaged: Copy, whole: list[Copy]) -> bool:
    """Judges a copy of which nothing is left to compare but the digest of its tail."""
    return any((c.kept, c.last.tail) == (damaged.last.end, damaged.last.tail) for c in whole)


def merge_rows(ours: Recording, own: list[Copy], theirs: list[Copy], cut: RowCut | None) -> bool:
    """A file that only the vault has. Returns whether nothing is known to be missing."""
    if own and own[-1].missing and not cut:
        _repair(ours, own[-1], theirs)
    _merge_lines(ours, theirs[-1].recording, theirs[-1].name, cut)
    return not theirs[-1].missing


def _repair(ours: Recording, damaged: Copy, theirs: list[Copy]) -> None:
    """A backup has the same chunks, as far as it goes. Together the two may lack none."""
    lineage = damaged.last.generation, damaged.last.inode
    backups = [copy for copy in theirs if (copy.last.generation, copy.last.inode) == lineage]

    def joined() -> Iterator[tuple[Chunk, bytes]]:
        end = 0
        for chunk, data in chain.from_iterable(copy.chunks() for copy in (*backups, damaged)):
            if chunk.offset == end and data:
                end = chunk.end
                yield chunk, data

    if not backups or sum(chunk.size for chunk, _ in joined()) < damaged.last.end:
        return
    for chunk, data in joined():
        _add(ours, replace(chunk, generation=chunk.generation + 1, base=None), data)
    ours.flush()


def _merge_lines(ours: Recording, theirs: Recording, name: str, cut: RowCut | None) -> None:
    """Rows are known by their stamps, and a harness's lines by when they came."""
    chunks = (label for label, _ in ours.records() if isinstance(label, Chunk))
    known = {mark for c in chunks if c.file == name for mark in c.stamps or [str(c.received)]}
    for label, record in theirs.records():
        if isinstance(label, Chunk) and label.file == name and label.size:
            lines = record.data.removesuffix(b"\n").split(b"\n")
            stamps = label.stamps if len(label.stamps) == len(lines) else [""] * len(lines)
            stamped = filter(None, map(cut or (lambda row: row), zip(stamps, lines, strict=True)))
            new = [pair for pair in stamped if (pair[0] or str(label.received)) not in known]
            known.update(stamp for stamp, _ in new if stamp)
            deque(ours.add_lines(name, new, label.received), maxlen=0)


def _add(recording: Recording, label: Chunk | HookLabel, data: bytes) -> None:
    recording.add(label, data)
    if recording.unwritten_bytes >= BATCH_BYTES:
        recording.flush()


def _digest(pieces: Iterable[bytes], size: int) -> bytes:
    """It covers their first `size` bytes."""
    digest = blake2b()
    for piece in pieces:
        digest.update(piece[:size])
        if (size := size - len(piece)) <= 0:
            break
    return digest.digest()
