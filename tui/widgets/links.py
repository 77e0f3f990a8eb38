"""Words that can be clicked."""

from textual.content import Content
from textual.style import Style
from textual.widgets import Static


class Linked(Static):
    """Its links keep the colours that they were given."""

    def on_mount(self) -> None:
        self.auto_links = False


def link(words: Content, action: str) -> Content:
    """`action` is ours, and never holds a person's text."""
    return words.stylize(Style.from_meta({"@click": action}))
