"""All that a report is built from. It has no field for a prompt, a command or an output."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from recorder.model.checks import DELIVERY, Check, Kind, Standing
from recorder.model.findings import Finding
from recorder.model.sessions import Project
from recorder.model.steps import KINDS, Action, End, Lines, Status, Verb
from recorder.model.totals import Totals


class NetFile(NamedTuple):
    old_path: str
    lines: Lines
    """They count only what is on record."""
    is_whole: bool
    is_new: bool = False


NetLines = dict[str, NetFile]
"""The project's files that were left different."""


class Work(StrEnum):
    """The closed list of kinds of work, as a title has them."""

    FIX = "Fix"
    FEATURE = "Feature"
    TESTS = "Tests"
    REFACTOR = "Refactor"
    CLEANUP = "Cleanup"
    UPGRADE = "Upgrade"
    SETUP = "Setup"
    SPEEDUP = "Speed-up"
    DOCS = "Docs"
    CHANGE = "Change"
    REVIEW = "Review"
    PLANNING = "Planning"
    INVESTIGATION = "Investigation"
    CHECKS = "Checks"
    COMMIT = "Commit"
    PUSH = "Push"
    PULL_REQUEST = "Pull request"
    MERGE = "Merge"
    DEPLOY = "Deploy"
    TASK = "Task"
    DISCUSSION = "Discussion"


@dataclass(frozen=True, slots=True)
class ToolUse:
    """One tool call."""

    at: float
    status: Status
    action: Action
    key: str = ""
    """What edits call it. It never enters a report."""
    changed_files: bool = False
    passed: tuple[Kind, ...] = ()
    failed: tuple[Kind, ...] = ()
    turned_green: tuple[Kind, ...] = ()
    """The kinds of check whose last failure it cleared."""
    failed_tools: tuple[str, ...] = ()
    """They come from our own list."""
    is_first_failure: bool = False
    """It is the session's first failed run of a check."""
    clears_first_failure: bool = False
    subjects: tuple[str, ...] = ()
    """These are the subjects of its commits.

    They are names, and enter a report only as `Names` allows.
    """

    def did(self, verb: Verb) -> bool:
        if (kind := KINDS.get(verb)) in DELIVERY:
            return kind in self.passed
        return self.status is Status.DONE and self.action.does(verb)


@dataclass(frozen=True)
class Chapter:
    """A request, and all that was done until the next."""

    at: float
    uses: tuple[ToolUse, ...]
    """They are in the order in which they began."""
    asked: tuple[Work, ...] = ()
    """The kinds that its prompt has cues for, the clearest first."""
    worked_seconds: float = 0
    cost_usd: float | None = None
    checks: tuple[Check, ...] = ()
    """These are the checks that it ran, as they stood at its end."""
    status: Status = Status.DONE
    requests: int = 1
    rewound: bool = False
    net: NetLines = field(default_factory=dict)


@dataclass(frozen=True)
class ReportInput:
    agent: str
    project: Project
    started_at: float
    ended_at: float
    state: Status
    end: End
    api_status: int | None
    api_errors: int
    """Turns that an API error ended."""
    totals: Totals
    chapters: tuple[Chapter, ...]
    checks: tuple[Check, ...] = ()
    verdict: Standing | None = None
    findings: tuple[Finding, ...] = ()
    """They have no evidence."""
    name: str = ""
    """What a harness calls the session."""
    ended_on_question: bool = False
    open_plan_items: int = 0
    net: NetLines = field(default_factory=dict)
    may_lack_files: bool = False
    is_inexact: bool = False
    """Its diff is marked as partial."""
    branch: str = ""
    models: tuple[str, ...] = ()
    """They are named by the price list's ids. One that it does not know is empty."""
    is_cut_off: bool = False
    """The recording ends before the session does."""

    @property
    def is_partial(self) -> bool:
        """More may have changed than is on record."""
        is_unnamed = any(use.changed_files and not use.action.paths for use in self.uses)
        return self.may_lack_files or self.is_inexact or (is_unnamed and bool(self.net))

    @cached_property
    def uses(self) -> tuple[ToolUse, ...]:
        return tuple(use for chapter in self.chapters for use in chapter.uses)
