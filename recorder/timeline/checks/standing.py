"""Follows a session's runs and changes, and says how each check stands."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec
from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Check, Kind, Run, Standing, Tests
from recorder.model.steps import Status, Step, Verb
from recorder.timeline import programs
from recorder.timeline.checks.scopes import is_as_wide, left_of
from recorder.timeline.checks.tools import TASK_RUNNERS, TOOLS

_JAVASCRIPT = [tool for tool in TOOLS if tool.is_javascript or tool.is_npm_bin]
_SCRIPTS = {tool.name for tool in _JAVASCRIPT if tool.tasks}
_IN_SCRIPTS = programs.PACKAGE_PROGRAMS.union(*(tool.programs for tool in _JAVASCRIPT))
_ANY_TOOL = {*TASK_RUNNERS, "", "docker"}
_MAX_KEPT = 50
"""This many like runs are kept that no later one covers.

The first is often the widest, so the second goes.
"""


class _Kept(msgspec.Struct, eq=False, array_like=True):
    run: Run
    changes: int
    """How many changes came before it."""


class CheckTally(msgspec.Struct, array_like=True):
    _kept: list[_Kept] = []
    _changes: int = 0
    _has_worked: bool = False

    def add(self, run: Run | None) -> None:
        """Takes in a run, or None for a change to files."""
        if run is None:
            self._changes += 1
            self._has_worked = True
            return
        self._has_worked |= run.kind is Kind.COMMIT
        self._kept = [kept for kept in self._kept if _outlasts(kept, run)]
        if run.kind is Kind.COMMIT and run.passed:
            for kept in self._kept:
                if kept.run.kind is Kind.PUSH:
                    kept.changes = -1
        if not run.implied:
            self._kept.append(_Kept(run, self._changes))
        alike = [k for k in self._kept if (k.run.kind, k.run.passed) == (run.kind, run.passed)]
        if len(alike) > _MAX_KEPT:
            self._kept.remove(alike[1])

    def failing_kinds(self) -> set[Kind]:
        return {kept.run.kind for kept in self._kept if not kept.run.passed}

    def checks(self) -> tuple[Check, ...]:
        """They come in the order of their kinds."""
        groups: dict[tuple[Kind, str], list[_Kept]] = {}
        for kept in sorted(self._kept, key=lambda kept: list(Kind).index(kept.run.kind)):
            groups.setdefault((kept.run.kind, kept.run.tool), []).append(kept)
        return tuple(map(self._check, groups.values()))

    def verdict(self) -> Standing | None:
        standings = {
            check.standing
            for check in self.checks()
            if check.kind not in DELIVERY or check.standing is Standing.FAILING
        }
        if Standing.FAILING in standings:
            undelivered = self.failing_kinds().intersection(DELIVERY)
            return Standing.FAILING if self._has_worked or undelivered else None
        return Standing.STALE if Standing.STALE in standings else next(iter(standings), None)

    def _check(self, group: list[_Kept]) -> Check:
        red = [kept for kept in group if not kept.run.passed]
        # Whatever covers a kept run is older than it, and speaks for more.
        widest = [
            kept
            for place, kept in enumerate(group)
            if not any(left_of(kept.run.scope, o.run.scope) is None for o in group[:place])
        ]
        last = group[-1].run.scope
        decider = red[-1] if red else next(k for k in group if left_of(last, k.run.scope) is None)
        changed = decider.changes < self._changes
        standing = Standing.FAILING if red else Standing.STALE if changed else Standing.PASSING
        current = [k for k in widest if k.changes >= decider.changes or red]
        run = decider.run
        return Check(
            kind=run.kind,
            tool=run.tool,
            standing=standing,
            tests=_counts(current, red),
            changed_since=changed,
        )


def _counts(widest: list[_Kept], red: list[_Kept]) -> Tests | None:
    """No test counts twice: runs with a filter may overlap, so only the largest of them counts."""
    if any(not kept.run.tests or not kept.run.tests.failed for kept in red):
        # Counts from before it broke, or from another part, would hide the failure.
        counted = [kept.run.tests for kept in red if kept.run.tests]
        return max(counted, key=lambda tests: tests.failed, default=None)
    ran = [(k.run.scope.filters, t.passed + t.failed) for k in widest if (t := k.run.tests)]
    if not (ran or red):
        return None
    total = max([sum(number for filters, number in ran if not filters), *(n for _, n in ran)])
    outer = sum(k.run.tests.failed for k in red if k.run.tests and k in widest)
    failed = max([outer, *(kept.run.tests.failed for kept in red if kept.run.tests)])
    return Tests(max(total - failed, 0), failed)


def _outlasts(kept: _Kept, later: Run) -> bool:
    """Whether the later run leaves anything of it standing. A failure keeps only that part."""
    earlier = kept.run
    if later.implied and earlier.passed:
        return True
    is_same_task = bool(later.task) and later.task == earlier.task and later.passed
    alike = later.kind is earlier.kind and _may_be_one(earlier.tool, later.tool)
    if not (alike or (is_same_task and not earlier.passed)):
        return True
    if (left := left_of(earlier.scope, later.scope)) is None:
        return False
    if earlier.passed:
        return True
    faulty = _still_faulty(earlier, later)
    paths = left if later.passed else earlier.scope.paths
    kept.run = replace(earlier, scope=replace(earlier.scope, paths=paths), faulty=faulty)
    return bool(faulty or not earlier.faulty)


def _still_faulty(earlier: Run, later: Run) -> tuple[str, ...]:
    """A linter judges each file by itself, and Go each package."""
    if earlier.kind is Kind.LINT and later.passed:
        return left_of(replace(earlier.scope, paths=earlier.faulty), later.scope) or ()
    # A task does not say which build tags it sets.
    same_tests = later.scope.variant == earlier.scope.variant or bool(later.task)
    if same_tests and is_as_wide(later.scope, earlier.scope):
        return tuple(package for package in earlier.faulty if package not in later.sound)
    return earlier.faulty


def _may_be_one(one: str, other: str) -> bool:
    """A task runner that did not say what it ran may have run any tool of its language."""
    for runner, tool in (one, other), (other, one):
        if runner in _SCRIPTS:
            if tool.partition(" ")[0] in _IN_SCRIPTS:
                return True
        elif runner in _ANY_TOOL:
            return True
    return one == other


def without_repeats(effects: Iterable[Run | None]) -> tuple[Run | None, ...]:
    """Drops the runs that a like one follows, which leaves every standing as it is."""
    items = list(effects)
    last = {run and replace(run, tests=None): place for place, run in enumerate(items)}
    kept = set(last.values())
    needed = (run for place, run in enumerate(items) if not run or place in kept)
    return tuple(run for run, _ in groupby(needed))


def runs_and_changes(step: Step) -> Iterator[Run | None]:
    # A harness does not say when it changes files, so its tests are taken to follow a change.
    if changed_files(step) or (step.runs and step.action and step.action.verb is Verb.STEP):
        yield None
    yield from step.runs


def changed_files(step: Step) -> bool:
    """A shell line that writes a file and then runs something has written it, however that went."""
    if not (action := step.action) or not action.changes:
        return False
    if step.is_observed:
        return True
    goes_on = action.verb not in (Verb.EDIT, Verb.WRITE) or Verb.RUN in action.also
    return step.status is Status.DONE or (step.status is Status.FAILED and goes_on)


def standing_tests(checks: Iterable[Check]) -> Tests | None:
    """The sum over all runners. Green counts never stand in for a failure that has none."""
    tests = [check for check in checks if check.kind is Kind.TESTS]
    counted = [check.tests for check in tests if check.tests]
    total = sum(counted, Tests())
    uncounted = any(check.standing is Standing.FAILING and not check.tests for check in tests)
    return total if counted and (total.failed or not uncounted) else None
