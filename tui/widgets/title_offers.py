"""Offers the person their own words as a report's title."""

from textual.content import Content

from recorder.actions.reporting import OwnWords
from recorder.text import one_line
from tui.tones import MUTED
from tui.widgets.links import Linked, link

_LABELS = "Title from you", "Title from the agent"


class TitleOffers(Linked):
    def show(self, words: OwnWords, title: str) -> None:
        """`title` is the one that the person has given, if any."""
        lines = []
        for place, (label, offer) in enumerate(zip(_LABELS, words, strict=False)):
            if offer:
                box, tone = ("[x]", "bold $text-primary") if offer == title else ("[ ]", MUTED)
                line = Content.assemble(
                    (f"{place + 1} ", "bold $text-primary"),
                    (f"{box} {label}: ", tone),
                    one_line(offer),
                )
                lines.append(link(line, f"screen.take_title({place})"))
        self.display = bool(lines)
        self.update(Content("\n").join(lines))
