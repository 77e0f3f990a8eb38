"""The filters above the sessions, and what each can be set to."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from recorder.actions.filters import Filter
from recorder.actions.sessions import agent_title
from recorder.model import Session
from recorder.text import one_line
from tui.tones import MUTED
from tui.widgets.links import Linked, link
from tui.widgets.options import Option

NAMES = {"project": "project", "agent": "agent", "within": "date", "tests": "failing"}

_SPANS = {3600.0: "1 hour", 86400.0: "24 hours", 7 * 86400.0: "7 days", 30 * 86400.0: "30 days"}


def options_for(field: str, now: Filter, sessions: Sequence[Session]) -> list[Option[Filter]]:
    """The filters that differ from this one in that field, with how many sessions each shows."""
    if field == "project":
        every = now._replace(project=None)
        names = Counter(s.project.name for s in every.apply(sessions) if s.project.name)
        found = [(now._replace(project=name), name, n) for name, n in names.most_common()]
    elif field == "agent":
        every = now._replace(agent=None)
        names = Counter(session.agent for session in every.apply(sessions))
        found = [(now._replace(agent=a), agent_title(a), n) for a, n in names.most_common()]
    else:
        every = now._replace(within=None)
        spans = ((now._replace(within=span), words) for span, words in _SPANS.items())
        found = [(span, f"The last {words}", len(span.apply(sessions))) for span, words in spans]
    found.insert(0, (every, "All", len(every.apply(sessions))))
    return [Option(wanted, label, f"{number:,}") for wanted, label, number in found]


def in_words(wanted: Filter) -> dict[str, str]:
    """By field. One that is not set is empty."""
    return {
        "project": one_line(wanted.project or "", 20),
        "agent": agent_title(wanted.agent) if wanted.agent else "",
        "within": _SPANS.get(wanted.within or 0, ""),
        "tests": wanted.tests or "",
    }


class FilterBar(Linked):
    _wanted: Filter | None = None

    def on_mount(self) -> None:
        self.show(Filter())

    def show(self, wanted: Filter) -> None:
        if wanted == self._wanted:
            return
        self._wanted, chips = wanted, []
        for field, value in in_words(wanted).items():
            name = NAMES[field]
            chip = Content.assemble((name[0], "underline"), name[1:]).stylize(MUTED)
            chip = Content.styled(value, "bold reverse $text-primary") if value else chip
            chips.append(link(chip, f"screen.filter('{field}')"))
        self.update(Content(" ").join(chips))
