"""A review as one list: the findings, the checks, the requests and the files."""

from collections.abc import Container, Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from recorder.app.review import Found, Place, Review
from recorder.changes.diff import ChangedFile, caveat_lines
from recorder.model import text
from recorder.model.checks import Standing
from recorder.model.steps import Status
from tui.widgets.diff_rows import size_pieces
from tui.widgets.rows import Rows, Sides

_TONES = {Standing.FAILING: Status.FAILED, Standing.PASSING: Status.DONE, Standing.STALE: "finding"}
_SIGNS = {"+ ": Status.DONE, "- ": Status.FAILED}
_MARGIN = 8


class ReviewRow(NamedTuple):
    lines: list[Sides]
    caption: str = ""
    place: Place | None = None
    found: Found | None = None
    file: ChangedFile | None = None


class ReviewRows(Rows):
    OPENS_WITH = "open"

    rows: Sequence[ReviewRow] = ()
    _shown: tuple[Review, Container[str]] | None = None

    @property
    def selected(self) -> ReviewRow | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, review: Review, read: Container[str]) -> None:
        """`read` holds the paths of the files that are ticked off."""
        self._shown, width = (review, read), max(self.size.width - _MARGIN, 20)
        files = review.changes.files
        done = sum(file.diff.path in read for file in files)
        sections = {
            review.answer: list(_findings(review, width)),
            "Checks": list(_checks(review, width)),
            "Asked": [_row(f"› {words}", width, place=place) for place, words in review.requests],
            f"{text.net(review.changes.net).capitalize()} · {done:,} read": [
                *(_file(file, is_read=file.diff.path in read) for file in files),
                *(_row(review.mask(line), width, "muted") for line in caveat_lines(review.changes)),
            ],
        }
        self.rows = [
            row._replace(caption="" if number else caption)
            for caption, rows in sections.items()
            for number, row in enumerate(rows or [_row("Nothing is on record.", width, "muted")])
        ]
        self.resize_to(len(self.rows), [len(row.lines) + bool(row.caption) for row in self.rows])

    def on_resize(self) -> None:
        if self._shown:
            self.show(*self._shown)

    def has_caption(self, row: int) -> bool:
        return bool(self.rows[row].caption)

    def line(self, row: int, number: int) -> Sides:
        return (
            ([(self.rows[row].caption, "strong")], [])
            if number < 0
            else self.rows[row].lines[number]
        )


def _wrapped(words: str, width: int, tone: str, indent: str = "") -> list[Sides]:
    lines = wrap(words, width, initial_indent=indent, subsequent_indent=f"{indent}  ")
    return [([(line, tone)], []) for line in lines]


def _row(words: str, width: int, tone: str = "", place: Place | None = None) -> ReviewRow:
    return ReviewRow(_wrapped(words, width, tone), place=place)


def _findings(review: Review, width: int) -> Iterator[ReviewRow]:
    for found in review.findings:
        lines = _wrapped(f"{text.FLAG} {found.statement}", width, "finding")
        shown = found.lines if found.quote else [found.label, *found.lines]
        lines += [([(f"    {line}", _SIGNS.get(line[:2], "muted"))], []) for line in shown]
        yield ReviewRow(lines, place=found.place, found=found)
    notes = review.notes or ([] if review.findings else ["Nothing here needs a second look."])
    yield from (_row(note, width, "muted") for note in notes)


def _checks(review: Review, width: int) -> Iterator[ReviewRow]:
    for check, course, place in review.courses:
        lines = _wrapped(text.check_line(check), width, _TONES[check.standing])
        yield ReviewRow(lines + _wrapped(course, width, "muted", "    "), place=place)


def _file(file: ChangedFile, *, is_read: bool) -> ReviewRow:
    diff = file.diff
    notes = ["" if diff.kind == "modified" else diff.kind, "outside the project" * file.is_outside]
    name = (f"[{'x' if is_read else ' '}] {diff.path}", "muted" if is_read else "")
    return ReviewRow(
        [([name, (f"  {', '.join(filter(None, notes))}", "muted")], size_pieces(file))], file=file
    )
