"""Words that can be clicked, and a screen's keys as a line of them."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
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


class KeyBar(Linked):
    def __init__(self, bindings: Iterable[BindingType]) -> None:
        super().__init__()
        self._keys = [key for key in bindings if isinstance(key, Binding) and key.show]

    def on_mount(self) -> None:
        self.update(Content("  ").join(map(self._key, self._keys)))

    def _key(self, binding: Binding) -> Content:
        key = self.app.get_key_display(Binding(binding.key.partition(",")[0], ""))
        words = Content.assemble((key, "bold $footer-key-foreground"), f" {binding.description}")
        return link(words, binding.action if "." in binding.action else f"screen.{binding.action}")
