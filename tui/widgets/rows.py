"""A list that draws only the rows in view, so that its length does not matter."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recorder.model import Status
from recorder.text import printable

Piece = tuple[str, str]
"""Text, and the name of its tone: a state, `muted`, `strong`, `match` or nothing."""

Sides = tuple[list[Piece], list[Piece]]


class Rows(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"rows--{tone}" for tone in ("cursor", "heading", "muted", "strong", "match", *Status)
    }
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

    def line(self, row: int, number: int) -> Sides:
        """The left and the right side of one of a row's lines. The left gives way."""
        raise NotImplementedError

    def is_heading(self, row: int) -> bool:
        return False

    def shows_cursor(self) -> bool:
        return True

    def cursor_moved(self) -> None:
        """The person moved it."""

    def resize_to(self, rows: int) -> None:
        self.row_count = rows
        self.cursor = max(min(self.cursor, rows - 1), 0)
        self.virtual_size = Size(0, rows * self.ROW_HEIGHT)
        self.refresh()

    def show_cursor(self) -> None:
        region = Region(0, self.cursor * self.ROW_HEIGHT, 1, self.ROW_HEIGHT)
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
            row = (offset.y + self.scroll_offset.y) // self.ROW_HEIGHT
            if row < self.row_count:
                self.action_go_to(row)
                await self.clicked(*offset, event.chain)

    async def clicked(self, x: int, y: int, times: int) -> None:
        """The cursor is on that row already."""
        if times == self.CLICKS_TO_OPEN and self.OPENS_WITH:
            await self.run_action(f"screen.{self.OPENS_WITH}")

    def render_line(self, y: int) -> Strip:
        row, number = divmod(y + self.scroll_offset.y, self.ROW_HEIGHT)
        width, style = self.scrollable_content_region.width, self.rich_style
        if row >= self.row_count:
            return Strip.blank(width, style)
        left, right = map(self._text, self.line(row, number))
        right.truncate(max(width - 12, width // 2), overflow="ellipsis")
        left.truncate(max(width - right.cell_len - 3, 0), overflow="ellipsis", pad=True)
        whole = Text.assemble(self._gutter(row), left, " ", right, " ", end="")
        if self.is_heading(row):
            style += self.get_component_rich_style("rows--heading").background_style
        if row == self.cursor and self.shows_cursor():
            style += self.get_component_rich_style("rows--cursor").background_style
        return (
            Strip(whole.render(self.app.console))
            .apply_style(style)
            .adjust_cell_length(width, style)
        )

    def _gutter(self, row: int) -> Text:
        """The cursor has a shape too, for terminals without colour."""
        is_here = row == self.cursor and self.shows_cursor()
        shape = "▌" if self.has_focus else "▏"
        return self._text([(shape if is_here else " ", "running")])

    def _text(self, pieces: list[Piece]) -> Text:
        text = Text(end="")
        for words, tone in pieces:
            style = self.get_component_rich_style(f"rows--{tone}", partial=True) if tone else ""
            text.append(printable(words).replace("\t", " ").replace("\n", " "), style)
        return text
