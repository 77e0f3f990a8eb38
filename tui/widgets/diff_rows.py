"""The changed files, and their diffs in one list."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rich.cells import chop_cells
from textual.highlight import highlight
from textual.message import Message

from recorder.changes.diff import ChangedFile
from recorder.changes.weave import Hunk, Line
from recorder.model import text
from recorder.model.steps import Status
from tui.widgets.detail_view import language_of
from tui.widgets.rows import Piece, Rows, Sides

_GROUNDS = {"+": "on $success 15%", "-": "on $error 15%"}
_SIGNS = {"+": "bold $text-success", "-": "bold $text-error", " ": ""}
_MARGIN = 11
_language = cache(language_of)


class Moved(Message):
    pass


class DiffRow(NamedTuple):
    file: ChangedFile
    hunk: Hunk | None = None
    """None on the file's heading."""
    line: Line | None = None
    """None on the hunk's heading."""
    number: int | None = None
    """It counts in the new file. For a line that was removed, that of the next."""
    words: str = ""
    goes_on: bool = False

    @property
    def changed(self) -> list[Line]:
        """The lines that it stands for."""
        if self.line and self.line.sign != " ":
            return [self.line]
        hunks = [self.hunk] if self.hunk else self.file.diff.hunks
        return [line for hunk in hunks for line in hunk.lines if line.sign != " "]


def size_pieces(file: ChangedFile) -> list[Piece]:
    lines = file.diff.lines
    if not file.diff.has_content:
        return [("?", "muted")]
    sizes = (f"+{lines.added:,} ", Status.DONE), (f"−{lines.removed:,}", Status.FAILED)
    return [*sizes, ("*" if file.diff.partial else "", "muted")]


class FileRows(Rows):
    files: Sequence[ChangedFile] = ()

    def cursor_moved(self) -> None:
        self.post_message(Moved())

    def line(self, row: int, number: int) -> Sides:
        folder, _, name = self.files[row].diff.path.rpartition("/")
        return [(name, ""), (f" {folder}", "muted")], size_pieces(self.files[row])


class DiffRows(Rows):
    OPENS_WITH = "land"

    rows: Sequence[DiffRow] = ()
    _files: Sequence[ChangedFile] = ()
    _width = 0

    @property
    def selected(self) -> DiffRow | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, files: Sequence[ChangedFile]) -> None:
        """The cursor keeps its place in its file."""
        path = self.selected.file.diff.path if self.selected else ""
        below = self.cursor - self._start_of(path)
        self._files, self._width = files, self.size.width
        self.rows = [row for file in files for row in _rows(file, max(self._width - _MARGIN, 10))]
        is_there = any(file.diff.path == path for file in files)
        self.cursor = self._start_of(path) + below if is_there else 0
        self.resize_to(len(self.rows))

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self.show(self._files)

    def go_to_file(self, path: str) -> None:
        self._to_the_top(self._start_of(path))

    def go_to_change(self, path: str, step: str) -> None:
        """Goes to the file's first hunk that this step had a hand in, or else to the file."""
        for number, (file, hunk, line, *_) in enumerate(self.rows):
            writers = (
                (file.steps[one.by].key for one in hunk.lines if one.sign != " ") if hunk else ()
            )
            if file.diff.path == path and not line and file.steps and step in writers:
                self._to_the_top(number)
                return
        self.go_to_file(path)

    def go_to_hunk(self, direction: int) -> None:
        rows = range(self.cursor + direction, len(self.rows) if direction > 0 else -1, direction)
        self._to_the_top(
            next((n for n in rows if self.rows[n].hunk and not self.rows[n].line), self.cursor)
        )
        self.cursor_moved()

    def _to_the_top(self, row: int) -> None:
        self.cursor = row
        self.scroll_to(y=max(row - 1, 0), animate=False, immediate=True, force=True)
        self.refresh()

    def _start_of(self, path: str) -> int:
        return next((n for n, row in enumerate(self.rows) if row.file.diff.path == path), 0)

    def cursor_moved(self) -> None:
        self.post_message(Moved())

    def ground(self, row: int) -> str:
        _, hunk, line, *_ = self.rows[row]
        return _GROUNDS.get(line.sign, "") if line else "" if hunk else "on $foreground 9%"

    def line(self, row: int, number: int) -> Sides:
        own = self.rows[row]
        diff = own.file.diff
        if not own.hunk:
            notes = [f"from {diff.old_path}" if diff.kind == "renamed" else diff.kind]
            if diff.partial:
                notes.append("partial" if diff.has_content else "content not on record")
            if own.file.is_outside:
                notes.append("outside the project")
            return [(diff.path, "strong"), (f"  {', '.join(notes)}", "muted")], size_pieces(
                own.file
            )
        if not own.line:
            step = own.file.step_of(own.changed)
            return [(f"    ⋯ {step.label if step else ''}", "muted")], []
        sign = own.line.sign
        shown = "" if own.goes_on or sign == "-" or own.number is None else str(own.number)
        margin = (f"{shown:>5} ", "muted"), (" " if own.goes_on else sign, _SIGNS[sign])
        return [*margin, *_coloured(own.words, _language(diff.path))], []


def _rows(file: ChangedFile, width: int) -> Iterator[DiffRow]:
    yield DiffRow(file)
    for hunk in file.diff.hunks:
        number = None if hunk.new_start is None else hunk.new_start + 1
        yield DiffRow(file=file, hunk=hunk, line=None, number=number)
        for line in hunk.lines:
            words = text.visible(line.text.rstrip("\r\n")).expandtabs(4)
            for place, piece in enumerate(
                chop_cells(words, width) if len(words) * 2 > width else [words]
            ):
                yield DiffRow(
                    file=file, hunk=hunk, line=line, number=number, words=piece, goes_on=bool(place)
                )
            number = number and number + (line.sign != "-")


def _coloured(words: str, language: str) -> Iterator[Piece]:
    done = 0
    for start, end, style in highlight(words, language=language).spans if language else ():
        if done <= start < end and end - start < len(words):  # One span is for the whole line.
            yield from ((words[done:start], ""), (words[start:end], str(style)))
            done = end
    yield words[done:], ""
