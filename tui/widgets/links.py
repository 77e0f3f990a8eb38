"""Words that can be clicked."""

from textual.content import Content
from textual.style import Style


def link(words: Content, action: str) -> Content:
    """`action` is ours, and never holds a person's text."""
    return words.stylize(Style.from_meta({"@click": action}))
