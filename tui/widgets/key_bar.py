"""A screen's keys on its last line. Textual's Footer would delay the first paint by 150 ms."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.content import Content

from tui.widgets.links import Linked, link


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
