"""A file as far as it is known, with where each line came from and what was taken out before it."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from recorder.changes.edits import CONTEXT, Splice, lines_in
from recorder.system.line_diff import differences

THERE = -1
"""It stands for an edit's number on a line that the session did not write."""

_MAX_PLACES = 200
_SURE_CHARACTERS = 12


class Line(NamedTuple):
    sign: str
    text: str
    by: int = THERE


class Hunk(NamedTuple):
    """A hunk. Its starts count the lines before it, and are None where that is not known."""

    old_start: int | None
    new_start: int | None
    lines: list[Line]


class Weave(msgspec.Struct, array_like=True):
    is_numbered: bool = True
    is_whole: bool = False
    texts: list[str | None] = []
    _by: list[int] = []
    _gone: list[tuple[Line, ...]] = msgspec.field(default_factory=lambda: [()])
    """The lines from the start that stood before each line, and before the end."""

    @property
    def text(self) -> str:
        return "".join(text or "" for text in self.texts)

    def fits(self, start: int, old: list[str]) -> bool:
        """Whether nothing that is known speaks against these lines being there."""
        known = self.texts[max(start, 0) : max(start + len(old), 0)]
        if (start < 0 and self.is_numbered) or (self.is_whole and len(known) < len(old)):
            return False
        return all(
            text in (None, line) for text, line in zip(known, old[max(-start, 0) :], strict=False)
        )

    def find(self, splice: Splice) -> int | None:
        """Where its lines overlap enough with known ones. Of several places, the nearest."""
        above, old = lines_in(splice.above), lines_in(splice.above + splice.old + splice.below)
        changed = range(len(above), len(above) + splice.old.count("\n"))
        places = set()
        for offset in sorted(range(len(old)), key=lambda at: (at not in changed, -len(old[at])))[
            :8
        ]:
            at = -1
            for _ in range(min(self.texts.count(old[offset]), _MAX_PLACES)):
                at = self.texts.index(old[offset], at + 1)
                places.add(at - offset)
        for start in sorted(places, key=lambda start: abs(start - (splice.start or 0))):
            known = [text for text in self.texts[max(start, 0) : start + len(old)] if text]
            is_sure = (
                len(known) == len(old) or len("".join("".join(known).split())) >= _SURE_CHARACTERS
            )
            if is_sure and self.fits(start, old):
                return start
        return None

    def apply(self, start: int, splice: Splice, by: int) -> None:
        above, old, new = lines_in(splice.above), lines_in(splice.old), lines_in(splice.new)
        whole = [*above, *old, *lines_in(splice.below)]
        if start < 0:
            self._pad(0, -start)
            start = 0
        self._pad(len(self.texts), start + len(whole) - len(self.texts))
        self.texts[start : start + len(whole)] = whole
        start += len(above)
        for tag, a, a_end, b, b_end in reversed(_opcodes(old, new)):
            if tag != "equal":
                self._replace(start + a, start + a_end, new[b:b_end], by)

    def swap(self, old: str, new: str) -> tuple[int, Splice] | None:
        """Gives the swap as whole lines with their place, if the old text stands there once."""
        text = "".join("\0\n" if line is None else line for line in self.texts)
        if not old or text.count(old) != 1:
            return None
        start, end = text.index(old), text.index(old) + len(old)
        top = text.rfind("\n", 0, start) + 1
        is_at_a_line_end = old.endswith("\n") and (text[top:start] + new)[-1:] in "\n"
        bottom = end if is_at_a_line_end else text.find("\n", end) + 1 or len(text)
        swapped = text[top:start] + new + text[end:bottom]
        if "\0" in swapped:
            return None
        return text.count("\n", 0, top), Splice(
            start=None, above="", old=text[top:bottom], new=swapped, below=""
        )

    def fill(self, text: str) -> bool:
        """Takes the unknown lines from the whole text, unless a known one speaks against it."""
        lines = lines_in(text)
        if self.is_whole or len(self.texts) > len(lines) or not self.fits(0, lines):
            return False
        self._pad(len(self.texts), len(lines) - len(self.texts))
        self.texts, self.is_whole = [*lines], True
        return True

    @property
    def first_text(self) -> str:
        """The text before all edits."""
        return "".join(line.text for line in self._as_it_began(0, len(self.texts)))

    def rebase(self, text: str, by: int = THERE) -> None:
        """Something else has made the file this. What is left of the session's lines stays its."""
        lines = lines_in(text)
        known = [at for at, line in enumerate(self.texts) if line is not None]
        ours, theirs = [_bare(self.texts[at]) for at in known], list(map(_bare, lines))
        authors, gone = [by] * len(lines), [tuple[Line, ...]()] * (len(lines) + 1)
        for tag, a, a_end, b, b_end in _opcodes(ours, theirs):
            was = [self._by[at] for at in known[a:a_end]]
            if tag == "equal":
                authors[b:b_end] = was
                for at, place in zip(known[a:a_end], range(b, b_end), strict=True):
                    gone[place] += self._gone[at]
                continue
            if was and THERE not in was and "".join(ours[a:a_end]) == "".join(theirs[b:b_end]):
                authors[b:b_end] = was[-1:] * (b_end - b)  # A formatter has broken them anew.
            taken = (line for at in known[a:a_end] for line in self._gone[at])
            gone[b] += tuple(line for line in taken if _bare(line.text) not in theirs[b:b_end])
        gone[-1] += self._gone[-1]
        self.texts, self._by, self._gone, self.is_whole = [*lines], authors, gone, True

    def hunks(self) -> Iterator[Hunk]:
        """What differs from the start. Lines that were taken out and put back do not."""
        marks = zip(self._by, self._gone, strict=False)
        touched = [at for at, (by, gone) in enumerate(marks) if by != THERE or gone]
        if self._gone[-1]:
            touched.append(len(self.texts))
        growth, first = 0, 0
        for place, at in enumerate(touched):
            following = touched[place + 1 : place + 2]
            is_near = following and following[0] - at <= 2 * CONTEXT + 1
            if is_near and None not in self.texts[at : following[0]]:
                continue
            start, end = touched[first], at + (at < len(self.texts) and self._by[at] != THERE)
            first, lines = place + 1, self._lines(start, end)
            above = self._context(range(start - 1, max(start - CONTEXT, 0) - 1, -1))[::-1]
            below = self._context(range(end, min(end + CONTEXT, len(self.texts))))
            top = start - len(above)
            for hunk in _trimmed([*above, *lines, *below], top - growth, top):
                yield (
                    hunk
                    if self.is_numbered
                    else Hunk(old_start=None, new_start=None, lines=hunk.lines)
                )
            growth += sum((line.sign == "+") - (line.sign == "-") for line in lines)

    def _as_it_began(self, start: int, end: int) -> list[Line]:
        old: list[Line] = []
        for at in range(start, end):
            old += self._gone[at]
            if self._by[at] == THERE:
                old.append(Line("-", self.texts[at] or ""))
        return [*old, *self._gone[end]]

    def _lines(self, start: int, end: int) -> list[Line]:
        old = self._as_it_began(start, end)
        new = [Line("+", self.texts[at] or "", self._by[at]) for at in range(start, end)]
        lines = []
        for tag, a, a_end, b, b_end in _opcodes([o.text for o in old], [n.text for n in new]):
            same = [Line(" ", line.text) for line in new[b:b_end]]
            lines += same if tag == "equal" else old[a:a_end] + new[b:b_end]
        return lines

    def _context(self, places: range) -> list[Line]:
        lines = []
        for at in places:
            if (text := self.texts[at]) is None:
                break
            lines.append(Line(" ", text))
        return lines

    def _replace(self, start: int, end: int, new: list[str], by: int) -> None:
        gone: list[Line] = []
        for at in range(start, end):
            gone += self._gone[at]
            if self._by[at] == THERE:
                gone.append(Line("-", self.texts[at] or "", by))
        self._gone[start : end + 1] = [(*gone, *self._gone[end]), *[()] * len(new)]
        self.texts[start:end] = new
        self._by[start:end] = [by] * len(new)

    def _pad(self, at: int, number: int) -> None:
        self.texts[at:at] = [None] * number
        self._by[at:at] = [THERE] * number
        self._gone[at:at] = [()] * number if not at and len(self.texts) > number else []
        self._gone += [()] * (len(self.texts) + 1 - len(self._gone))


def _trimmed(lines: list[Line], old: int, new: int) -> Iterator[Hunk]:
    """Cut into hunks, each with no more context than is usual."""
    changed = [at for at, line in enumerate(lines) if line.sign != " "]
    done, first = 0, 0
    for place, at in enumerate(changed):
        if changed[place + 1 : place + 2] and changed[place + 1] - at <= 2 * CONTEXT + 1:
            continue
        start, first = max(changed[first] - CONTEXT, 0), place + 1
        old += sum(line.sign != "+" for line in lines[done:start])
        new += sum(line.sign != "-" for line in lines[done:start])
        done = start
        yield Hunk(old_start=old, new_start=new, lines=lines[start : at + 1 + CONTEXT])


def _opcodes(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """The differences, with the equal runs between them."""
    opcodes, done, new_done = list[tuple[str, int, int, int, int]](), 0, 0
    for one in differences(old, new):
        if one.start > done:
            opcodes.append(("equal", done, one.start, new_done, one.new_start))
        opcodes.append(("replace", *one))
        done, new_done = one.end, one.new_end
    if done < len(old):
        opcodes.append(("equal", done, len(old), new_done, len(new)))
    return opcodes


def _bare(line: str | None) -> str:
    return "".join((line or "").split())
