"""The filters above the sessions, and what each can be set to."""

from textual.content import Content

from recorder.agents import agent_title
from recorder.index.database import Index
from recorder.index.filters import VERDICTS, Filter
from recorder.model.text import one_line
from tui.widgets.colors import MUTED
from tui.widgets.links import Linked, link
from tui.widgets.options import Option

NAMES = {
    "project": "project",
    "agent": "agent",
    "within": "date",
    "tests": "failing",
    "verdict": "Verdict",
}

_SPANS = {3600.0: "1 hour", 86400.0: "24 hours", 7 * 86400.0: "7 days", 30 * 86400.0: "30 days"}


def options_for(index: Index, field: str, now: Filter) -> list[Option[Filter]]:
    """The filters that differ from this one in that field, with how many sessions each shows."""
    if field == "project":
        every = now._replace(project=None)
        found = [(now._replace(project=p), p, n) for p, n in every.count_by(index, "project")]
    elif field == "agent":
        every = now._replace(agent=None)
        found = [
            (now._replace(agent=a), agent_title(a), n) for a, n in every.count_by(index, "agent")
        ]
    elif field == "verdict":
        every = now._replace(verdict=None)
        each = (now._replace(verdict=verdict) for verdict in VERDICTS)
        found = [(one, str(one.verdict).capitalize(), len(one.ids(index))) for one in each]
    else:
        every = now._replace(within=None)
        spans = ((now._replace(within=span), words) for span, words in _SPANS.items())
        found = [(span, f"The last {words}", len(span.ids(index))) for span, words in spans]
    found.insert(0, (every, "All", len(every.ids(index))))
    return [Option(wanted, label, f"{number:,}") for wanted, label, number in found]


def in_words(wanted: Filter) -> dict[str, str]:
    """Puts each field into words. One that is not set is empty."""
    return {
        "project": one_line(wanted.project or "", 20),
        "agent": agent_title(wanted.agent) if wanted.agent else "",
        "within": _SPANS.get(wanted.within or 0, ""),
        "tests": wanted.tests or "",
        "verdict": "no verdict" if wanted.verdict == "none" else wanted.verdict or "",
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
            if field == "verdict" and not value:  # A narrow pane has no room for it.
                continue
            name = NAMES[field]
            chip = Content.assemble((name[0], "underline"), name[1:]).stylize(MUTED)
            chip = Content.styled(value, "bold reverse $text-primary") if value else chip
            chips.append(link(chip, f"screen.filter('{field}')"))
        self.update(Content(" ").join(chips))
