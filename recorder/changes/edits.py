"""One form for what agents record of a change to a file: the lines, and their place."""

from collections.abc import Iterator
from hashlib import blake2b
from io import StringIO
from typing import Literal
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recorder.model import Value
from recorder.model.events import NO_NEWLINE, FileChange, RecordedHunk
from recorder.model.reasons import Reason
from recorder.model.steps import Lines
from recorder.system.line_diff import differences

CONTEXT = 3
MAX_CHARACTERS = 8_000_000
"""Of a longer file, or one with a NUL, only that it changed is kept."""
_MAX_LINE_NUMBER = 2_000_000


class Splice(Value, frozen=True):
    """Each text is whole lines."""

    start: int | None
    """How many lines lie before `above`, if that is known."""
    above: str
    old: str
    new: str
    below: str


class Edit(Value, frozen=True):
    kind: Literal["add", "update", "delete", "write"]
    splices: tuple[Splice, ...] | None
    """They are applied in this order. None if the content is not on record."""
    before: int | None = None
    """A checksum of the whole text, as is `after`."""
    after: int | None = None
    swap: tuple[str, str] | None = None
    is_exact: bool = True
    text_before: str | None = None
    """It is stored only where something else has changed the file since the last edit.

    An edit from a snapshot always has it.
    """
    modes: tuple[int, int] | None = None
    """Only an edit from a snapshot has them."""
    reason: Reason | None = None
    is_move: bool = False
    """It is one half of a rename, so the session did not write its lines."""

    @property
    def digest(self) -> int:
        """Never 0, and small enough for SQLite."""
        data = msgspec.msgpack.encode(replace(self, text_before=None))
        return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1 | 1


def lines_in(text: str) -> list[str]:
    """The lines keep their line feeds.

    Unlike `splitlines`, it splits at nothing else, as git does.
    """
    return StringIO(text, newline="\n").readlines()


def edit_of(change: FileChange) -> Edit:
    reason = None if change.reason is Reason.SHARED_STEP else change.reason
    before, after = change.before, change.after
    if not change.modes or before is None or after is None:
        return replace(_as_recorded(change), modes=change.modes, reason=reason)
    return Edit(
        kind=change.kind,
        splices=tuple(_splices_between(before, after)),
        before=_checksum(before),
        after=_checksum(after),
        text_before=before,
        modes=change.modes,
        reason=reason,
    )


def _splices_between(before: str, after: str) -> Iterator[Splice]:
    """One for each run of changed lines. They need no context, since the whole text is known."""
    old, new = lines_in(before), lines_in(after)
    for one in differences(old, new):
        yield Splice(
            start=one.new_start,
            above="",
            old="".join(old[one.start : one.end]),
            new="".join(new[one.new_start : one.new_end]),
            below="",
        )


def text_after(edit: Edit) -> str:
    """The whole text that an edit from a snapshot leaves."""
    old, new, done = lines_in(edit.text_before or ""), list[str](), 0
    for splice in edit.splices or ():
        same = (splice.start or 0) - len(new)
        new += old[done : done + same] + lines_in(splice.new)
        done += same + len(lines_in(splice.old))
    return "".join(new + old[done:])


def signed_lines(splice: Splice) -> list[str]:
    """The lines that differ, each with its sign and a line feed."""
    old, new = lines_in(splice.old), lines_in(splice.new)
    return [
        sign + line.removesuffix("\n") + "\n"
        for one in differences(old, new)
        for sign, lines in (
            ("-", old[one.start : one.end]),
            ("+", new[one.new_start : one.new_end]),
        )
        for line in lines
    ]


def size_of(signed: list[str]) -> Lines:
    added = sum(line[0] == "+" for line in signed)
    return Lines(added, len(signed) - added)


def _as_recorded(change: FileChange) -> Edit:
    before, after = change.before, change.after
    texts = [before or "", after or "", *(hunk.lines for hunk in change.hunks)]
    if any(len(text) > MAX_CHARACTERS or "\0" in text for text in texts):
        return Edit(change.kind, None)
    if change.kind == "write" and after is not None:
        return Edit(
            kind="write",
            splices=(Splice(start=0, above="", old="", new=after, below=""),),
            before=None,
            after=_checksum(after),
        )
    if before is not None and after is not None:
        return Edit(
            kind=change.kind,
            splices=(splice_between(before, after),),
            before=_checksum(before),
            after=_checksum(after),
            text_before=before,
        )
    if not change.hunks and not (change.moved_to or (change.kind == "add" and before == "")):
        return Edit(change.kind, None)
    splices = tuple(_splices(change.hunks, is_whole=change.kind != "update"))
    return Edit(change.kind, splices, swap=change.swap, is_exact=change.is_exact)


def splice_between(before: str, after: str) -> Splice:
    """The splice reaches from the first line that differs to the last."""
    top = before.rfind("\n", 0, _shared(before, after)) + 1
    bottom = _shared(before[top:][::-1], after[top:][::-1])
    starts = (not (at := len(text) - bottom) or text[at - 1] == "\n" for text in (before, after))
    if not all(starts):
        bottom = len(before[len(before) - bottom :].partition("\n")[2])
    end, first, last = len(before) - bottom, top, len(before) - bottom
    for _ in range(CONTEXT):
        first = before.rfind("\n", 0, max(first - 1, 0)) + 1
        last = before.find("\n", last) + 1 or len(before)
    old, new = before[top:end], after[top : len(after) - bottom]
    return Splice(
        start=before.count("\n", 0, first),
        above=before[first:top],
        old=old,
        new=new,
        below=before[end:last],
    )


def _shared(one: str, other: str) -> int:
    """How many characters they start with in common. Slices compare far quicker than a loop."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _splices(hunks: tuple[RecordedHunk, ...], *, is_whole: bool) -> Iterator[Splice]:
    growth = 0
    for hunk in hunks:
        lines: list[str] = []
        for line in hunk.lines.split("\n"):
            if line.startswith(NO_NEWLINE[1:3]) and lines:
                lines[-1] = lines[-1].removesuffix("\n")
            elif line[:1] in " +-":
                lines.append(f"{line or ' '}\n")
        if not (changed := [place for place, line in enumerate(lines) if line[0] != " "]):
            continue
        top, end = changed[0], changed[-1] + 1
        start = 0 if is_whole else None
        if hunk.old_start is not None and hunk.old_start <= _MAX_LINE_NUMBER and not is_whole:
            has_old = any(line[0] != "+" for line in lines)  # If not, it names the line before.
            start = max(hunk.old_start - has_old + growth, 0)
        growth += sum((line[0] == "+") - (line[0] == "-") for line in lines)
        yield Splice(
            start=start,
            above="".join(line[1:] for line in lines[:top]),
            old="".join(line[1:] for line in lines[top:end] if line[0] != "+"),
            new="".join(line[1:] for line in lines[top:end] if line[0] != "-"),
            below="".join(line[1:] for line in lines[end:]),
        )


def _checksum(text: str) -> int:
    return crc32(text.encode())


def mark_of(line: str, sign: str = "+") -> int:
    """Stands for a line that was added or removed, however a formatter spaces it."""
    return crc32((sign + "".join(line.split())).encode())


def marks_in(edit: Edit) -> set[int]:
    marks: set[int] = set()
    for splice in () if edit.is_move or edit.reason else edit.splices or ():
        old, new = splice.old.split("\n"), splice.new.split("\n")
        # A line that was only indented is as much this edit's as one that it wrote.
        marks.update(mark_of(line, "+") for line in set(new).difference(old))
        marks.update(mark_of(line, "-") for line in set(old).difference(new))
    return marks
