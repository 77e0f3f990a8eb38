"""A step's texts. Only the lines in view are drawn and coloured, however many there are."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import ClassVar, NamedTuple

from pygments.lexers import find_lexer_class_for_filename
from rich.cells import chop_cells
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.highlight import highlight
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from recorder.index.search import highlighted, place_of
from recorder.index.texts import fold
from recorder.model.text import printable
from tui.widgets.colors import MUTED

_WRAPPED_CHARACTERS = 100_000
"""Wrapping needs a pass over every line, so a longer text scrolls sideways instead."""

_LONGEST_LINE = 2000
_SIGNS = {"+": ("$text-success", "on $success 15%"), "-": ("$text-error", "on $error 15%")}


class Section(NamedTuple):
    heading: str
    body: str
    language: str = ""
    is_diff: bool = False


class DetailView(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("h", "scroll_left", show=False),
        Binding("l", "scroll_right", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
        Binding("space", "page_down", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sections: list[Section] = []
        self._terms: list[str] = []
        self._lines: list[list[str]] = []
        self._starts = [0]
        self._width = 0

    def show(self, sections: list[Section], terms: list[str]) -> None:
        """It opens at the first of the words that were searched for, if that is out of view."""
        self._sections, self._terms, self._width = sections, terms, 0
        self.on_resize()
        self.scroll_home(animate=False, immediate=True)
        self.call_after_refresh(self._show_match)

    def on_resize(self) -> None:
        if (width := self.size.width - 2) < 4 or width == self._width:
            return
        self._width = width
        self._lines = [_lines(section, width) for section in self._sections]
        # Each section has its heading before it, and an empty line after it.
        self._starts = [0, *accumulate(len(lines) + 2 for lines in self._lines)]
        unwrapped = (
            lines for s, lines in zip(self._sections, self._lines, strict=True) if _is_huge(s)
        )
        widest = max((max(map(len, lines)) for lines in unwrapped), default=0)
        self.virtual_size = Size(widest, max(self._starts[-1] - 1, 0))
        self.refresh()

    def _show_match(self) -> None:
        for start, lines in zip(self._starts, self._lines if self._terms else (), strict=False):
            folded = fold("\n".join(lines))
            if (place := place_of(self._terms[0], folded)) >= 0:
                row = start + 1 + folded.count("\n", 0, place)
                if row >= self.size.height:
                    self.scroll_to(y=row - self.size.height // 2, animate=False, force=True)
                return

    def render_line(self, y: int) -> Strip:
        x, top = self.scroll_offset
        line, width = self._line(y + top), self.size.width
        room = max(line.cell_length, x + width)
        line = line.pad_right(room - line.cell_length)
        strips = Visual.to_strips(self, line, room, 1, self.visual_style, apply_selection=False)
        return strips[0].crop_extend(x, x + width, self.rich_style)

    def _line(self, row: int) -> Content:
        number = bisect_right(self._starts, row) - 1
        if number >= len(self._lines):  # There are none until the widget has a size.
            return Content()
        section, lines, place = (
            self._sections[number],
            self._lines[number],
            row - self._starts[number],
        )
        if not place:
            return Content.styled(section.heading, "bold $text-primary")
        if place > len(lines):
            return Content()
        line = self._coloured(printable(lines[place - 1]).expandtabs(4), section)
        start = 0
        for piece, asked in highlighted(line.plain, self._terms):
            if asked:
                line = line.stylize("bold reverse", start, start + len(piece))
            start += len(piece)
        return line

    def _coloured(self, line: str, section: Section) -> Content:
        if not section.is_diff:
            return _code(line, section.language)
        if line.startswith("@@"):
            return Content.styled(line, MUTED)
        tone, ground = _SIGNS.get(line[:1], ("", ""))
        whole = Content.assemble((line[:1], f"bold {tone}"), _code(line[1:], section.language))
        return whole.pad_right(max(self._width - whole.cell_length, 0)).stylize(ground or "none")


def language_of(path: str) -> str:
    lexer = find_lexer_class_for_filename(path)
    return lexer.aliases[0] if lexer and lexer.aliases else ""


def _code(line: str, language: str) -> Content:
    return highlight(line, language=language) if language else Content(line)


def _is_huge(section: Section) -> bool:
    return len(section.body) > _WRAPPED_CHARACTERS


def _lines(section: Section, width: int) -> list[str]:
    lines = section.body.strip("\n").split("\n")
    if not _is_huge(section):
        return [piece for line in lines for piece in _wrapped(line, section, width)]
    if max(map(len, lines)) <= _LONGEST_LINE:
        return lines
    most = _LONGEST_LINE
    return [line[at : at + most] for line in lines for at in range(0, len(line) or 1, most)]


def _wrapped(line: str, section: Section, width: int) -> Iterator[str]:
    # A terminal shows only what follows the last carriage return.
    line = printable(line.rstrip("\r").rpartition("\r")[2]).expandtabs(4)
    if len(line) * 2 <= width:
        yield line
    elif section.is_diff:
        yield from (line[0] + piece for piece in chop_cells(line[1:], width - 1))
    else:
        yield from (piece.plain for piece in Content(line).wrap(width))
