"""A report as one HTML file without a script, and a host's other pages."""

import base64
import hashlib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from recorder.model.text import count
from recorder.report import overview, render
from recorder.report.contract import Report

if TYPE_CHECKING:
    from jinja2 import Environment

_OUTPUT_KINDS = {"pr": "Pull request"}
_UNFOLDED_ROWS = 30
_WIDTH, _HEIGHT = 1000, 56
_LEGEND = {
    "bad": "Failed",
    "good": "Tests passed, or turned green",
    "halt": "Stopped or under way",
    "plain": "Other step",
}


class Listed(NamedTuple):
    report: Report
    person: str
    shared_at: float


class Hosting(NamedTuple):
    """What only the host that serves a page knows."""

    url: str
    front_page: str
    person: str
    shared_at: float
    expires_at: float | None


class Bar(NamedTuple):
    """One row of the timeline, in the picture."""

    place: int
    x: float
    width: float
    height: int
    tone: str
    title: str


def as_html(report: Report, hosting: Hosting | None = None, *, badge: str = "") -> str:
    """`badge` is its audience, if that is known."""
    landmarks, chapters = overview.landmarks(report), overview.chapters(report)
    folders, bars = (
        overview.folders(report),
        _bars(chapters, landmarks.get("turned green"), overview.green_until(report)),
    )
    sizes = [(f.added or 0) + (f.removed or 0) for _, own in folders for f in own]

    def is_unfolded(chapter: overview.PageChapter) -> bool:
        is_linked = any(place in landmarks.values() for place, _ in chapter.rows)
        return is_linked or chapter is chapters[-1] or len(report.timeline) <= _UNFOLDED_ROWS

    return _rendered(
        "report",
        report=report,
        hosting=hosting,
        day=lambda moment: f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC",
        badge=badge,
        figures=overview.figures(report),
        checks=overview.checks(report),
        products=[output for output in report.outputs if output.kind != "file"],
        kind=lambda output: _OUTPUT_KINDS.get(output.kind, output.kind.capitalize()),
        folders=folders,
        most=max([*sizes, 1]),
        bars=bars,
        legend={
            tone: words for tone, words in _LEGEND.items() if any(b.tone == tone for b in bars)
        },
        size=(_WIDTH, _HEIGHT),
        landmarks=landmarks,
        chapters=chapters,
        is_unfolded=is_unfolded,
    )


def listing(reports: list[Listed], number: int, *, has_more: bool) -> str:
    rows = [(*one[:2], datetime.fromtimestamp(one.shared_at, UTC).date()) for one in reports]
    return _rendered("listing", rows=rows, number=number, has_more=has_more)


def missing(front_page: str) -> str:
    """One page for all that is not shown, so that it gives nothing away."""
    return _notice(
        front_page,
        "There is no report here",
        "Its link may have expired, or been taken back or made private. It may also have been cut "
        "short when it was copied.",
        "This page is the same in each case. Ask whoever sent you the link for a new one.",
    )


def past_the_list(front_page: str) -> str:
    return _notice(front_page, "The list has no such page", "There are fewer public reports.")


def too_many_requests(seconds: int) -> str:
    again = f"Load this page again in {count(seconds, 'second')}."
    return _notice("", "Too many requests", again, "The host limits how often each reader may ask.")


def _notice(front_page: str, heading: str, words: str, aside: str = "") -> str:
    return _rendered("notice", front_page=front_page, heading=heading, words=words, aside=aside)


def content_policy() -> str:
    """Nothing may load or run but the page's own style sheet."""
    digest = base64.b64encode(hashlib.sha256(_source("page.css").encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"


def _bars(
    chapters: list[overview.PageChapter], turned_green: int | None, green_until: int
) -> list[Bar]:
    """The bars are in order and not to scale, since a night's break would hide a day's work."""
    chapters = [chapter for chapter in chapters if chapter.rows]
    slots = sum(len(chapter.rows) for chapter in chapters) + max(len(chapters) - 1, 0) / 2
    bars, slot, x = [], _WIDTH / max(slots, 1), 0.0
    for chapter in chapters:
        for place, step in chapter.rows:
            status = overview.status_of(step)
            is_green = (step.tests or place == turned_green) and place < green_until
            height, tone = {"failed": (_HEIGHT, "bad"), "passed": (14, "plain")}.get(
                status, (24, "halt")
            )
            if status == "passed" and is_green:
                height, tone = 38, "good"
            width = round(slot - min(slot / 6, 4), 1)
            bars.append(
                Bar(
                    place=place,
                    x=round(x, 1),
                    width=width,
                    height=height,
                    tone=tone,
                    title=render.step_line(step),
                )
            )
            x += slot
        x += slot / 2
    return bars


def _rendered(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.html").render(values)


@cache
def _source(name: str) -> str:
    return files(__package__).joinpath("pages", name).read_text("utf-8")


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FunctionLoader, StrictUndefined  # It takes 40 ms to import.

    environment = Environment(
        loader=FunctionLoader(_source),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    words = {"render": render, "overview": overview}
    environment.globals.update(words, style=_source("page.css"), policy=content_policy())
    return environment
