"""Compares and merges lists of lines, at a cost that grows about as their length does."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_FEW_PAIRS = 40_000
"""Up to this many pairs of lines, difflib is quicker than importing libgit2."""


class Difference(NamedTuple):
    """The old lines from `start` to `end` become the new ones from `new_start` to `new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def differences(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    if old == new:
        return []
    if set(old).isdisjoint(new):
        return [Difference(0, len(old), 0, len(new))]
    if len(old) * len(new) > _FEW_PAIRS:
        return list(_by_libgit2(old, new))
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [Difference(*places) for tag, *places in opcodes if tag != "equal"]


def _by_libgit2(old: Sequence[str], new: Sequence[str]) -> Iterator[Difference]:
    from pygit2 import Patch  # It takes 80 ms to import.

    numbers: dict[str, int] = {}
    before, after = (
        b"".join(b"%d\n" % numbers.setdefault(line, len(numbers)) for line in side)
        for side in (old, new)
    )
    for hunk in Patch.create_from(before, after, context_lines=0).hunks:
        # An empty side names the line before it.
        start = hunk.old_start - bool(hunk.old_lines)
        new_start = hunk.new_start - bool(hunk.new_lines)
        yield Difference(start, start + hunk.old_lines, new_start, new_start + hunk.new_lines)


class _Change(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def merged(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], *, may_agree: bool = True
) -> list[str] | None:
    """A three-way merge. Returns None if both sides change the same lines.

    With `may_agree`, a change that both sides made alike is made once.
    """
    changes = [
        _Change(one.start, one.end, tuple(side[one.new_start : one.new_end]))
        for side in (ours, theirs)
        for one in differences(base, side)
    ]
    lines: list[str] = []
    last = _Change(-1, 0, ())
    for change in sorted(set(changes) if may_agree else changes):
        if change.start < last.end or change[:2] == last[:2]:
            return None
        lines += [*base[last.end : change.start], *change.lines]
        last = change
    lines += base[last.end :]
    # Only the last line may lack its line feed.
    return lines if all(line.endswith("\n") for line in lines[:-1]) else None
