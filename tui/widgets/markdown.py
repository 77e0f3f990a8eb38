"""Lays a session's Markdown out. None of it becomes our markup, an escape sequence or a link."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Heading, Markdown
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

from recorder.model.text import printable

_PARSED_CHARACTERS = 100_000
"""A longer text is shown as it is."""
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class _Heading(Heading):
    def __rich_console__(self, *_: object) -> list[Text]:
        return [self.text]  # Neither centred nor in a box.


class _Markdown(Markdown):
    elements = Markdown.elements | {"heading_open": _Heading}


def laid_out(words: str, width: int, accent: str, *, is_dark: bool) -> list[list[Segment]]:
    words = printable(words).strip("\n")
    shown: Text | Markdown = Text(words)
    if len(words) <= _PARSED_CHARACTERS:
        # Without hyperlinks, a link's address is shown after its words.
        shown = _Markdown("", "github-dark" if is_dark else "friendly", hyperlinks=False)
        shown.parsed = _PARSER.parse(words)
        for token in (child for block in shown.parsed for child in block.children or ()):
            token.type = "hardbreak" if token.type == "softbreak" else token.type
    names = "code item.bullet item.number link link_url block_quote hr table.border".split()
    styles = {f"markdown.{name}": accent for name in names} | {"markdown.table.header": "bold"}
    styles |= {f"markdown.h{level}": f"bold {accent}" for level in range(1, 7)}
    console = Console(width=width, theme=Theme(styles), emoji=False, markup=False, highlight=False)
    lines = console.render_lines(shown, pad=False)
    while lines and not "".join(segment.text for segment in lines[0]):
        del lines[0]
    # An entity such as &#8238; has become its character by now.
    return [[Segment(printable(s.text), s.style or Style()) for s in line] for line in lines]
