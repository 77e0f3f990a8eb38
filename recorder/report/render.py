"""A report as JSON or Markdown. Whatever it holds stays text in each."""

import re
from collections.abc import Iterator
from datetime import UTC

import msgspec

from recorder.model import text
from recorder.report import overview
from recorder.report.contract import Output, Report, ReportStep
from recorder.report.overview import figures, is_heading

SYMBOLS = {"passed": "✓", "failed": "✗", "skipped": "■", "started": "▶"}
MARKS = {"good": "✓", "bad": "✗", "halt": "~", "plain": "·"}

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")
_OPEN_LINES = 14
"""A longer section is folded away in Markdown, so that it does not bury a pull request."""


def as_json(report: Report) -> str:
    fields = msgspec.to_builtins(report)
    return msgspec.json.format(msgspec.json.encode({"id": fields.pop("id")} | fields)).decode()


def step_note(step: ReportStep) -> str:
    return ", ".join(filter(None, [overview.counts(step.tests), step.detail]))


def step_line(step: ReportStep) -> str:
    note = step_note(step)
    return f"{SYMBOLS[overview.status_of(step)]} {step.title}" + (f"  ({note})" if note else "")


def step_time(step: ReportStep, report: Report) -> str:
    """It counts from the start, which reads the same in every time zone."""
    minutes, seconds = divmod(max(int((step.at - report.started_at).total_seconds()), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d {hours % 24:02}:{minutes:02}"
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def reason(report: Report) -> str:
    """Why it failed or stopped, unless the summary says so."""
    because = report.stopped_because or ""
    return because if because.partition(". ")[0] not in report.summary else ""


def footer(report: Report) -> str:
    parts = [f"Started {report.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
    parts += [", ".join(report.models)] if report.models else []
    parts += ["cost at API list prices"] if report.cost_usd is not None else []
    return " · ".join([*parts, "recorded with stepreel"])


def link(output: Output) -> str | None:
    return output.url if output.url and re.match(r"https://[^/@]+(?:/|$)", output.url) else None


def checks_line(report: Report) -> str:
    checks = overview.checks(report)
    return " · ".join(f"{MARKS[tone]} {name}: {value}" for name, value, tone in checks)


def as_markdown(report: Report) -> str:
    top = " · ".join(f"**{name}:** {escaped(value)}" for name, value, _ in figures(report))
    marks = overview.landmarks(report).items()
    blocks = [
        f"### {escaped(report.task.title)}",
        top,
        escaped(checks_line(report)),
        "\n".join(f"- {text.FLAG} {escaped(line)}" for line in overview.findings(report)),
        escaped(report.summary),
        escaped(reason(report)),
        *section("Highlights", [f"- {escaped(line)}" for line in report.highlights]),
        *section("Delivered", [f"- {_output(o)}" for o in report.outputs if o.kind != "file"]),
        *section("Changed files", list(_files(report))),
        " · ".join(
            f"**{name.capitalize()}:** at {step_time(report.timeline[at], report)}"
            for name, at in marks
        ),
        *section("Timeline", list(_table(report))),
        escaped(footer(report)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def section(name: str, lines: list[str]) -> list[str]:
    if len(lines) > _OPEN_LINES:
        return [f"<details><summary>{name}</summary>", "\n".join(lines), "</details>"]
    return [f"**{name}**", "\n".join(lines)] if lines else []


def _files(report: Report) -> Iterator[str]:
    for folder, files in overview.folders(report):
        if folder:
            yield f"- {escaped(folder)}/"
        for file in files:
            size = f" ({file.size})" if file.size else ""
            yield f"{'  ' if folder else ''}- {escaped(file.name)}{size}"


def _table(report: Report) -> Iterator[str]:
    if report.timeline:
        yield from ("| Time | | Step | Result |", "|--:|:-:|---|---|")
    for step in report.timeline:
        at, symbol = step_time(step, report), SYMBOLS[overview.status_of(step)]
        yield f"| {at} | {symbol} | {_row_title(step)} | {escaped(step_note(step))} |"


def _row_title(step: ReportStep) -> str:
    return f"**{escaped(step.title)}**" if is_heading(step) else escaped(step.title)


def _output(output: Output) -> str:
    title, url = escaped(output.title), link(output)
    return f"[{title}](<{url}>)" if url else title


def escaped(line: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", text.one_line(line, 1000))
    # A word joiner shows nothing, and keeps the text from calling a stranger into the thread.
    return _MENTION.sub("@\u2060", _BLOCK_START.sub(_plain_start, line))


def _plain_start(start: re.Match[str]) -> str:
    is_marker = start.string[start.end() : start.end() + 1] in ("", " ", "-", "=")
    return f"{start[1]}\\{start[2]}" if is_marker else start[0]
