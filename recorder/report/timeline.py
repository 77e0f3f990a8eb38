"""Lays a session out as one flat list: a heading for each request, then its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from recorder.model import text
from recorder.model.checks import Standing, Tests
from recorder.model.steps import Status, Verb
from recorder.report import fold
from recorder.report.contract import (
    MAX_STEPS,
    STEP_TITLE_UNITS,
    ReportStep,
    StepStatus,
    TestCounts,
    cut,
)
from recorder.report.fold import Level
from recorder.report.headings import heading
from recorder.report.input import Chapter, ToolUse
from recorder.report.names import Names
from recorder.report.titles import step_detail, step_title

_STATUS: dict[Status, StepStatus] = {
    Status.DONE: "passed",
    Status.FAILED: "failed",
    Status.STOPPED: "skipped",
}
_GOOD_LENGTH = 60
"""The rows that a reader takes in. Each chapter gets a share, within the two bounds below."""

_FEWEST_ROWS, _MOST_ROWS = 8, 30
_DETAIL_UNITS = 500


class Row(NamedTuple):
    step: ReportStep
    uses: Sequence[ToolUse] = ()
    """The row stands for these. A heading has none."""


def timeline(chapters: Sequence[Chapter], names: Names, room: int) -> list[Row]:
    """OpenVibe keeps only the first 200 steps, which would hide how the session ended."""
    floor = Level.MILESTONE
    while True:
        rows = list(_rows(chapters, names, floor))
        if len(rows) <= MAX_STEPS and len(msgspec.json.encode([row.step for row in rows])) <= room:
            return rows
        if floor is Level.PINNED:
            if len(chapters) == 1:
                return rows[-1:]
            chapters = _fewer(chapters)
        floor = Level.PINNED


def _rows(chapters: Sequence[Chapter], names: Names, floor: Level) -> Iterator[Row]:
    share = min(max(_GOOD_LENGTH // max(len(chapters), 1), _FEWEST_ROWS), _MOST_ROWS)
    share = share if floor else min(share, MAX_STEPS // len(chapters) - 1)
    total, number = sum(chapter.requests for chapter in chapters), 1
    for chapter in chapters:
        if total > 1:
            yield Row(_heading(chapter, heading(chapter, number, total, names)))
        number += chapter.requests
        ranks = fold.levels(chapter.uses, is_last=chapter is chapters[-1])
        for level in sorted(set(Level) - {Level.ROUTINE}, reverse=True):
            stretches = fold.routine_runs(chapter.uses, ranks, level)
            if len(stretches) <= share or level is floor:
                break
        yield from (Row(_row(stretch, names), stretch) for stretch in stretches)


def _fewer(chapters: Sequence[Chapter]) -> list[Chapter]:
    """A quarter fewer: neighbours are joined where they hold the fewest steps."""
    sizes = {at: len(chapters[at - 1].uses + chapters[at].uses) for at in range(1, len(chapters))}
    joints = set(sorted(sizes, key=lambda at: (sizes[at], at % 2))[: max(len(chapters) // 4, 1)])
    joined: list[Chapter] = []
    for place, chapter in enumerate(chapters):
        joined.append(_joined(joined.pop(), chapter) if place in joints else chapter)
    return joined


def _joined(first: Chapter, second: Chapter) -> Chapter:
    one, other = first.cost_usd, second.cost_usd
    # The lines of a file that both changed do not add up.
    twice = {
        path: f._replace(is_whole=False) for path, f in second.net.items() if path in first.net
    }
    checks = {(check.kind, check.tool): check for check in first.checks + second.checks}
    return replace(
        second,
        at=first.at,
        uses=first.uses + second.uses,
        asked=first.asked or second.asked,
        worked_seconds=first.worked_seconds + second.worked_seconds,
        cost_usd=None if one is None or other is None else one + other,
        checks=tuple(checks.values()),
        requests=first.requests + second.requests,
        rewound=first.rewound and second.rewound,
        net=first.net | second.net | twice,
    )


def _heading(chapter: Chapter, title: str) -> ReportStep:
    cost = None if chapter.cost_usd is None else round(chapter.cost_usd, 4)
    facts = [text.duration(round(chapter.worked_seconds) or 1), text.dollars(cost) if cost else ""]
    facts += text.checks(chapter.checks)
    status = Status.STOPPED if chapter.rewound else chapter.status
    if status is Status.STOPPED:
        facts.append("rewound" if chapter.rewound else "stopped")
    is_red = any(check.standing is Standing.FAILING for check in chapter.checks)
    return ReportStep(
        at=moment(chapter.at),
        title=cut(title, STEP_TITLE_UNITS),
        status="failed" if is_red else _STATUS.get(status, "started"),
        detail=cut(" · ".join(filter(None, facts)), _DETAIL_UNITS),
        cost_usd=cost,
    )


def _row(stretch: Sequence[ToolUse], names: Names) -> ReportStep:
    if len(stretch) == 1:
        return report_step(stretch[0], names)
    statuses = {use.status for use in stretch}
    status = next(
        (
            s
            for s in (Status.FAILED, *sorted(statuses - _STATUS.keys()), Status.DONE)
            if s in statuses
        ),
        Status.STOPPED,
    )
    title = cut(fold.folded_title(stretch, names), STEP_TITLE_UNITS)
    detail: str | None = fold.folded_detail(stretch)
    read = {use.action.paths for use in stretch if use.action.verb is Verb.READ}
    reads_each_once = len(read) == len(stretch) and all(len(paths) == 1 for paths in read)
    if reads_each_once and statuses == {Status.DONE}:
        detail = None  # The title has the same number.
    return ReportStep(
        at=moment(stretch[0].at), title=title, status=_STATUS.get(status, "started"), detail=detail
    )


def report_step(use: ToolUse, names: Names) -> ReportStep:
    return ReportStep(
        at=moment(use.at),
        title=cut(step_title(use.action, names), STEP_TITLE_UNITS),
        status=_STATUS.get(use.status, "started"),
        detail=cut(step_detail(use, names) or "", _DETAIL_UNITS) or None,
        tests=counts(use.action.tests),
    )


def counts(tests: Tests | None) -> TestCounts | None:
    return TestCounts(tests.passed, tests.failed) if tests else None


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)
