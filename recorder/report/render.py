"""A report as JSON, Markdown or one HTML file. Whatever it holds stays text in each."""

import base64
import hashlib
import re
from collections.abc import Callable
from datetime import UTC
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import msgspec

from recorder import text
from recorder.checks import Tests
from recorder.report.contract import Output, Report, ReportStep, TestCounts

if TYPE_CHECKING:
    from jinja2 import Template

SYMBOLS = {"passed": "✓", "failed": "✗", "skipped": "■", "started": "▶"}
_OUTCOME_MARKS = {"done": "✓", "failed": "✗", "stopped": "■"}
_OUTPUT_KINDS = {"pr": "Pull request"}
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")
_HEADING = re.compile(r"Requests? \d")
_OPEN_STEPS = 12
"""A longer timeline is folded away in Markdown, so that it does not bury a pull request."""


def as_json(report: Report) -> str:
    fields = msgspec.to_builtins(report)
    return msgspec.json.format(msgspec.json.encode({"id": fields.pop("id")} | fields)).decode()


def figures(report: Report) -> list[tuple[str, str]]:
    """What a reader wants first, by name."""
    cost = "unpriced" if report.cost_usd is None else text.dollars(report.cost_usd)
    return [
        ("Outcome", f"{_OUTCOME_MARKS[report.outcome]} {report.outcome.capitalize()}"),
        ("Tests", _counts(report.proof.tests) or "no counts"),
        ("Worked", text.duration(report.worked_seconds) if report.worked_seconds else "under 1 s"),
        ("Cost", cost),
    ]


def step_note(step: ReportStep) -> str:
    return ", ".join(filter(None, [_counts(step.tests), step.detail]))


def is_heading(step: ReportStep) -> bool:
    """The contract has no chapters, so a row opens one."""
    return step.cost_usd is not msgspec.UNSET and bool(_HEADING.match(step.title))


def step_line(step: ReportStep) -> str:
    note = step_note(step)
    return f"{SYMBOLS[step.status]} {step.title}" + (f"  ({note})" if note else "")


def step_time(step: ReportStep, report: Report) -> str:
    """Since the start, which reads the same in every time zone."""
    minutes, seconds = divmod(max(int((step.at - report.started_at).total_seconds()), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def as_markdown(report: Report) -> str:
    top = " · ".join(f"**{name}:** {_escaped(value)}" for name, value in figures(report))
    blocks = [f"### {_escaped(report.task.title)}", top, _escaped(report.summary)]
    if report.highlights:
        blocks += ["**Highlights**", "\n".join(f"- {_escaped(line)}" for line in report.highlights)]
    if report.outputs:
        blocks += ["**Outputs**", "\n".join(f"- {_output(output)}" for output in report.outputs)]
    if report.timeline:
        rows = ["| Time | | Step | Result |", "|--:|:-:|---|---|"] + [
            f"| {step_time(step, report)} | {SYMBOLS[step.status]} | {_row_title(step)} "
            f"| {_escaped(step_note(step))} |"
            for step in report.timeline
        ]
        if len(report.timeline) > _OPEN_STEPS:
            blocks += ["<details><summary>Timeline</summary>", "\n".join(rows), "</details>"]
        else:
            blocks += ["**Timeline**", "\n".join(rows)]
    return "\n\n".join([*blocks, _escaped(_footer(report))]) + "\n"


def as_html(report: Report, url: str = "") -> str:
    """`url` is the page's own address, for link previews."""
    return _template().render(
        report=report,
        url=url,
        style=_style(),
        policy=content_policy(),
        figures=figures(report),
        footer=_footer(report),
        symbols=SYMBOLS,
        is_heading=is_heading,
        link=_link,
        kind=lambda output: _OUTPUT_KINDS.get(output.kind, output.kind.capitalize()),
        note=step_note,
        time=step_time,
    )


FORMATS: dict[str, Callable[[Report], str]] = {"json": as_json, "md": as_markdown, "html": as_html}


def content_policy() -> str:
    """Nothing may load or run but the page's own style sheet."""
    digest = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"


def _counts(tests: TestCounts | None) -> str:
    return text.counts(Tests(tests.passed, tests.failed)) if tests else ""


def _footer(report: Report) -> str:
    parts = [f"Started {report.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
    parts += [", ".join(report.models)] if report.models else []
    parts += ["cost at API list prices"] if report.cost_usd is not None else []
    return " · ".join([*parts, "recorded with stepreel"])


def _link(output: Output) -> str | None:
    return output.url if output.url and re.match(r"https://[^/@]+(?:/|$)", output.url) else None


def _row_title(step: ReportStep) -> str:
    return f"**{_escaped(step.title)}**" if is_heading(step) else _escaped(step.title)


def _output(output: Output) -> str:
    title, url = _escaped(output.title), _link(output)
    return f"[{title}](<{url}>)" if url else title


def _escaped(line: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", text.one_line(line, 1000))
    # A word joiner shows nothing, and keeps the text from calling a stranger into the thread.
    return _MENTION.sub("@\u2060", _BLOCK_START.sub(_plain_start, line))


def _plain_start(start: re.Match[str]) -> str:
    is_marker = start.string[start.end() : start.end() + 1] in ("", " ", "-", "=")
    return f"{start[1]}\\{start[2]}" if is_marker else start[0]


@cache
def _style() -> str:
    return files(__package__).joinpath("page.css").read_text("utf-8")


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined  # Deferred: 40 ms, for one format only.

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
