"""What a reader wants first, read from a report alone. Pages and Markdown are drawn from this.

The checks and the totals come from its `facts`, and never from a sentence. A report without them,
such as one from an earlier release, shows no green.
"""

import posixpath
import re
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec

from recorder.model import text
from recorder.model.checks import Tests
from recorder.model.finding_words import fixed_words, is_plain_failure
from recorder.model.findings import FindingKind
from recorder.report import facts
from recorder.report.contract import Output, Report, ReportStep, TestCounts

Tone = Literal["good", "bad", "halt", "plain"]

_LONGEST_SECONDS = 10**9
_HEADING = re.compile(r"Requests? \d")
_SIZE = re.compile(r"\+([\d,]{1,13}) −([\d,]{1,13}) lines( on record)?")
_DESCRIBED = re.compile(r"((?:an?|[\d,]+) (?:[^/]* )?files?)(?: in (.+))?")
_TONES: dict[facts.State, Tone] = {
    "failing": "bad",
    "stale": "halt",
    "maybe stale": "halt",
    "cut off": "halt",
    "passing": "good",
}
_SINCE = {
    "stale": ", then files changed",
    "maybe stale": ", then files may have changed",
    "cut off": ", then the recording ended",
}


class Figure(NamedTuple):
    name: str
    value: str
    tone: Tone = "plain"


class FileRow(NamedTuple):
    name: str
    added: int | None = None
    removed: int | None = None
    is_partial: bool = False

    @property
    def size(self) -> str:
        if self.added is None:
            return ""
        return f"+{self.added:,} −{self.removed:,}{' on record' if self.is_partial else ''}"


class PageChapter(NamedTuple):
    heading: tuple[int, ReportStep] | None
    rows: list[tuple[int, ReportStep]]
    """Each with its place in the timeline."""


def counts(tests: TestCounts | None) -> str:
    return text.counts(Tests(tests.passed, tests.failed)) if tests else ""


def is_heading(step: ReportStep) -> bool:
    """The contract has no chapters, so a row opens one."""
    return step.cost_usd is not msgspec.UNSET and bool(_HEADING.match(step.title))


def status_of(step: ReportStep) -> str:
    """A command can succeed although its tests fail."""
    return "failed" if step.tests and step.tests.failed else step.status


def figures(report: Report) -> list[Figure]:
    cost = "unpriced" if report.cost_usd is None else text.dollars(report.cost_usd)
    seconds = min(report.worked_seconds, _LONGEST_SECONDS)
    return [
        outcome(report),
        _changed(report),
        Figure("Worked", text.duration(seconds) if seconds else "under 1 s"),
        Figure("Cost", cost),
    ]


def outcome(report: Report) -> Figure:
    tones = {check.tone for check in checks(report)}
    if report.outcome == "failed":
        return Figure("Outcome", "✗ Failed", "bad")
    if report.outcome == "stopped":
        return Figure("Outcome", "■ Stopped", "bad" if "bad" in tones else "halt")
    if "bad" in tones:
        return Figure("Outcome", "! Ended with a failing check", "bad")
    if not (stated := facts.read(report.proof.review)):
        return Figure("Outcome", "· Done")
    if any(finding.kind is FindingKind.UNTESTED for finding in stated.findings):
        return Figure("Outcome", "~ Done, untested", "halt")
    if "halt" in tones:
        is_sure = all(check.state != "maybe stale" for check in stated.checks)
        return Figure(
            "Outcome", f"~ Done, {'' if is_sure else 'maybe '}changed since its checks", "halt"
        )
    if stated.findings:
        return Figure(
            "Outcome", f"~ Done, with {text.count(len(stated.findings), 'finding')}", "halt"
        )
    return Figure("Outcome", "✓ Done", "good" if "good" in tones else "plain")


def checks(report: Report) -> list[Figure]:
    """One for each tool, and failing ones first."""
    stated, found = facts.read(report.proof.review), []
    for kind, tool, state, tests in stated.checks if stated else ():
        is_red = state == "failing" or bool(tests and tests.failed)
        result = text.counts(tests) if tests else "failing" if is_red else "passed"
        if is_red and tests and not tests.failed:
            result = f"failing, with {result}"
        name = text.CHECKS[kind].capitalize() + (f" ({tool})" if tool else "")
        found.append(
            Figure(name, result + _SINCE.get(state, ""), "bad" if is_red else _TONES[state])
        )
    total = report.proof.tests
    if total and total.failed and all(check.tone != "bad" for check in found):
        found.append(Figure("Tests", counts(total), "bad"))
    elif total and not stated:
        found.append(Figure("Tests", f"{counts(total)} when they last ran"))
    return sorted(found, key=lambda check: check.tone != "bad")


def findings(report: Report) -> list[str]:
    """In fixed words. That a check is failing needs none, unless it was so before."""
    stated = facts.read(report.proof.review)
    return [
        fixed_words(one) for one in (stated.findings if stated else ()) if not is_plain_failure(one)
    ]


def no_checks(report: Report) -> str:
    """What to say in their place."""
    is_stated = facts.read(report.proof.review)
    return "No check is on record" if is_stated else "This report does not list its checks"


def _changed(report: Report) -> Figure:
    if stated := facts.read(report.proof.review):
        net = stated.changes
        if not net.files:
            return Figure("Changed", "none on record" if net.partial else "no files")
        size = f" +{net.added:,}\u00a0−{net.removed:,}" if net.added or net.removed else ""
        files = f"{'at least ' if net.partial else ''}{text.count(net.files, 'file')}{size}"
        return Figure("Changes on record" if net.partial else "Changed", files)
    titles = [output.title for output in report.outputs if output.kind == "file"]
    number = sum(
        int(n[0].replace(",", "")) if (n := re.match(r"\d[\d,]{0,9}(?= )", t)) else 1
        for t in titles
    )
    return Figure("Changes listed", text.count(number, "file") if number else "none")


def folders(report: Report) -> list[tuple[str, list[FileRow]]]:
    """The changed files by folder. Those of the root, and those without a name, come last."""
    placed = sorted(
        map(_placed, (o for o in report.outputs if o.kind == "file")),
        key=lambda p: (not p[0], p[0]),
    )
    return [(name, [file for _, file in own]) for name, own in groupby(placed, lambda p: p[0])]


def _placed(output: Output) -> tuple[str, FileRow]:
    described = _DESCRIBED.fullmatch(output.title)
    folder, name = (
        (described[2] or "", described[1]) if described else posixpath.split(output.title)
    )
    if not (size := _SIZE.fullmatch(output.state or "")):
        return folder, FileRow(name)
    added, removed = (int(number.replace(",", "") or 0) for number in size.group(1, 2))
    return folder, FileRow(name=name, added=added, removed=removed, is_partial=bool(size[3]))


def chapters(report: Report) -> list[PageChapter]:
    found: list[PageChapter] = []
    for row in enumerate(report.timeline):
        if is_heading(row[1]):
            found.append(PageChapter(row, []))
        else:
            found = found or [PageChapter(None, [])]
            found[-1].rows.append(row)
    return found


def landmarks(report: Report) -> dict[facts.Landmark, int]:
    """The places in the timeline that a reader looks for."""
    if not (stated := facts.read(report.proof.review)):
        red = (at for at, step in enumerate(report.timeline) if step.tests and step.tests.failed)
        return {"first failure": first} if (first := next(red, -1)) >= 0 else {}
    places = {name: at for name, at in stated.landmarks.items() if 0 <= at < len(report.timeline)}
    # That one check turned green would mislead on a page that ends red.
    is_red = outcome(report).tone == "bad"
    places.pop("turned green" if is_red else "last failure", None)
    if places.get("last failure") == places.get("first failure"):
        places.pop("last failure", None)
    return places


def green_until(report: Report) -> int:
    """Once a red test was weakened, a later run that passes shows nothing."""
    stated = facts.read(report.proof.review)
    if stated and any(one.kind is FindingKind.TESTS_WEAKENED for one in stated.findings):
        return stated.landmarks.get("first failure", 0)
    return len(report.timeline)
