"""A list that draws only the rows in view, so that its length does not matter."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from recorder.model.steps import Status
from recorder.model.text import printable
from tui.widgets.colors import TONES

Piece = tuple[str, str]
"""Text, and the name of its tone: one of TONES, a style, or nothing."""

Sides = tuple[list[Piece], list[Piece]]


class Rows(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("home,g", "go_to(0)", "First", show=False),
        Binding("end,G", "go_to(-1)", "Last", show=False),
    ]
    ROW_HEIGHT = 1
    OPENS_WITH = ""
    """The screen's action for a click on a row."""
    CLICKS_TO_OPEN = 2

    cursor = 0
    row_count = 0
    _canvas = 0, RichStyle()
    _tops: Sequence[int] = (0,)
    """The first line of each row, and the line after the last."""

    def line(self, row: int, number: int) -> Sides:
        """The left and the right side of one of a row's lines. The left gives way."""
        raise NotImplementedError

    def is_heading(self, row: int) -> bool:
        return False

    def has_caption(self, row: int) -> bool:
        """Its first line stands above the row, and `line` is asked for it as number -1."""
        return False

    def ground(self, row: int) -> str:
        return "on $foreground 5%" if self.is_heading(row) else ""

    def shows_cursor(self) -> bool:
        return True

    def cursor_moved(self) -> None:
        """The person moved it."""

    def resize_to(self, rows: int, heights: Iterable[int] | None = None) -> None:
        self.row_count, height = rows, self.ROW_HEIGHT
        self._tops = (
            range(0, (rows + 1) * height, height) if heights is None else [0, *accumulate(heights)]
        )
        self.cursor = max(min(self.cursor, rows - 1), 0)
        self.virtual_size = Size(0, self._tops[-1])
        self.refresh()

    @property
    def is_cursor_in_view(self) -> bool:
        return (
            0
            <= self._tops[min(self.cursor, self.row_count)] - self.scroll_offset.y
            < self.size.height
        )

    def _row_at(self, y: int) -> tuple[int, int]:
        row = bisect_right(self._tops, y + self.scroll_offset.y) - 1
        return row, y + self.scroll_offset.y - self._tops[row]

    def show_cursor(self) -> None:
        top, bottom = [*self._tops[self.cursor : self.cursor + 2], 0, 0][:2]
        region = Region(0, top, 1, max(bottom - top, 1))
        self.scroll_to_region(region, animate=False, immediate=True, force=True)
        self.refresh()

    def action_go_to(self, row: int) -> None:
        if self.row_count:
            self.cursor = row % self.row_count
            self.show_cursor()
            self.cursor_moved()

    def action_move(self, rows: int) -> None:
        self.action_go_to(max(min(self.cursor + rows, self.row_count - 1), 0))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height // self.ROW_HEIGHT - 1, 1))

    async def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            row, _ = self._row_at(offset.y)
            if row < self.row_count:
                self.action_go_to(row)
                await self.clicked(*offset, event.chain)

    async def clicked(self, x: int, y: int, times: int) -> None:
        """The cursor is on that row already."""
        if times == self.CLICKS_TO_OPEN and self.OPENS_WITH:
            await self.run_action(f"screen.{self.OPENS_WITH}")

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Each of these walks the widget's ancestors, which is too slow for every line.
        self._canvas = self.scrollable_content_region.width, self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        row, number = self._row_at(y)
        width, plain = self._canvas
        if row >= self.row_count:
            return Strip.blank(width, plain)
        ground, gutter, number = self.ground(row), " ", number - self.has_caption(row)
        if number < 0:
            ground = "on $foreground 5%"
        elif row == self.cursor and self.shows_cursor():
            # The cursor has a shape too, for terminals without colour.
            is_active = self.has_focus or not self.can_focus
            ground, gutter = ("on $primary 22%", "▌") if is_active else ("on $foreground 9%", "▏")
        left, right = self.line(row, number)
        right, taken = _whole_pieces(right, max(width - 12, width // 2))
        left, used = _fitted(left, width - taken - 3)
        gap = " " * (width - taken - used - 2)
        pieces = (gutter, Status.RUNNING), *left, (gap, ""), *right, (" ", "")
        segments = [Segment(words, self._style(ground, tone)) for words, tone in pieces]
        return Strip(segments).adjust_cell_length(width, plain)

    def _style(self, ground: str, tone: str) -> RichStyle:
        """Worked out here: component classes would delay the first paint by 100 ms."""
        key = self.app.theme, self.visual_style, ground, tone
        if key not in _styles:
            style = self.visual_style
            for words in filter(None, [ground, TONES.get(tone, tone)]):
                style += Style.parse(words, self.app.theme_variables)
            _styles[key] = style.rich_style
        return _styles[key]


_styles: dict[tuple[str, Style, str, str], RichStyle] = {}


def _whole_pieces(pieces: list[Piece], width: int) -> tuple[list[Piece], int]:
    """The last ones go if they do not fit, since a figure that is cut reads as another."""
    while pieces[1:] and sum(cell_len(words) for words, _ in pieces) > width:
        pieces = pieces[:-1]
    return _fitted(pieces, width)


def _fitted(pieces: list[Piece], width: int) -> tuple[list[Piece], int]:
    """Gives as much of them as fits, made printable, and the cells that this takes."""
    clean = [
        (printable(words).replace("\t", " ").replace("\n", " "), tone) for words, tone in pieces
    ]
    if (whole := sum(cell_len(words) for words, _ in clean)) <= width:
        return clean, whole
    kept: list[Piece] = []
    room = width - 1
    for words, tone in clean if width > 0 else ():
        if cell_len(words) > room:
            return [*kept, (set_cell_size(words, room) + "…", tone)], width
        kept.append((words, tone))
        room -= cell_len(words)
    return [], 0
