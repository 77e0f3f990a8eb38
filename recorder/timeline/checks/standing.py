"""Follows a session's runs and changes, and says how each check stands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Check, Kind, Run, Scope, Standing, Tests
from recorder.model.file_kinds import is_code, is_documentation, is_generated, is_test
from recorder.model.findings import Clues, DiskChange, Log, Writing
from recorder.model.steps import Step
from recorder.timeline.checks.clearing import may_be_one, what_remains
from recorder.timeline.checks.scopes import left_of
from recorder.timeline.checks.tools import TOOLS
from recorder.timeline.checks.tree import (
    RunMoment,
    StepChange,
    TreeDifference,
    changes_by,
    difference,
    is_source,
    moment_of,
)
from recorder.timeline.checks.weakening import Weakening, judge_change

_MAX_KEPT = 50
"""This many like runs are kept that no later one covers.

The first is often the widest, so the second goes.
"""
_READ_DOCUMENTS = {tool.name for tool in TOOLS if tool.reads_documents}
WritesFor = Callable[[RunMoment], Sequence[DiskChange]]
"""Gives what the snapshots of the session in which a check ran have found."""


class _Kept(msgspec.Struct, eq=False, array_like=True):
    run: Run
    moment: RunMoment
    is_outdated: bool = False
    """It is a push, and a commit came after it."""
    failed_at_first: int | None = None
    """It is set if it has been failing since before the first change."""
    is_regression: bool = False
    """It passed earlier."""
    skipped: int = 0
    """How many tests the later run skipped that passed only for that."""


class _Logged(msgspec.Struct, array_like=True):
    """A check whose output went to a file."""

    files: tuple[str, ...]
    run: Run
    moment: RunMoment
    has_failed: bool
    echoes_status: bool


class Judged(NamedTuple):
    check: Check
    run: Run
    """The one that decides its standing."""
    moment: RunMoment
    since: TreeDifference
    scopes: list[Scope]
    """Those of the runs that are as fresh as it is."""


class CheckTally(msgspec.Struct, array_like=True):
    changes: list[StepChange] = []
    weakenings: list[Weakening] = []
    greens: dict[Kind, tuple[RunMoment, bool]] = {}
    """By kind, the last run that passed, and whether it was of a subset."""
    _kept: list[_Kept] = []
    _logged: list[_Logged] = []
    _has_worked: bool = False
    _may_have_changed: bool = False

    def add(self, step: Step) -> list[Run]:
        """Returns the runs whose results the step gave, which may be those of an earlier step."""
        for run in step.runs:
            if run.is_followed:
                self._add_run(run, moment_of(step, len(self.changes)))
        for change in changes_by(step):
            self.changes.append(change)
            is_real = not change.path or is_source(change.path)
            self._may_have_changed |= change.is_own and is_real
            is_known = change.guess in (None, Writing.LIKELY)
            self._has_worked |= is_known and not is_generated(change.path)
        moment = moment_of(step, len(self.changes))
        for run in step.runs:
            if not run.is_followed:
                self._add_run(run, moment)
        clues = step.clues or Clues()
        for run in clues.logged:
            has_failed = any(own.kind is run.kind and not own.passed for own in step.runs)
            self._logged = [one for one in self._logged if one.run.kind is not run.kind]
            self._logged.append(_Logged(clues.logs, run, moment, has_failed, clues.echoes_status))
        return [*step.runs, *(self._read(clues.log) if clues.log else ())]

    def _read(self, log: Log) -> Iterator[Run]:
        """The result belongs to the tree as it was when the check was started."""
        for logged in [one for one in self._logged if log.name in one.files]:
            run = logged.run
            code = log.exit_code if logged.echoes_status else None
            has_failed = run.kind in log.failed or bool(code)
            if has_failed or ((run.kind in log.passed or code == 0) and not logged.has_failed):
                tests = log.tests if run.kind is Kind.TESTS else None
                tool = (log.runner if tests and run.task else "") or run.tool
                run = replace(run, passed=not has_failed, tests=tests, tool=tool)
                others = self._logged
                self._add_run(run, logged.moment)
                self._logged = others
                yield run

    def _add_run(self, run: Run, moment: RunMoment) -> None:
        self._has_worked |= run.kind is Kind.COMMIT
        self._logged = [one for one in self._logged if one.run.kind is not run.kind]
        is_empty = bool(run.passed and run.tests and not (run.tests.passed or run.tests.failed))
        new, left = _Kept(run, moment), []
        if not run.passed and not self._may_have_changed:
            new.failed_at_first = run.tests.failed if run.tests else 0
        for kept in self._kept:
            is_alike = run.kind is kept.run.kind and may_be_one(kept.run.tool, run.tool)
            if is_alike and not run.passed:
                _inherit(new, kept)
            if is_alike and run.implied and run.kind is Kind.TESTS and kept.run.passed:
                is_covered = left_of(kept.run.scope, run.scope) is None
                kept.moment = moment if is_covered else kept.moment
            remains = what_remains(kept.run, run)
            if remains is None and self._stays_failing(kept, run, moment):
                kept.skipped, is_empty = run.tests.skipped if run.tests else 0, True
                remains = kept.run
            if remains or is_empty:
                kept.run = kept.run if is_empty or not remains else remains
                left.append(kept)
        self._kept = left
        for kept in left if run.kind is Kind.COMMIT and run.passed else ():
            kept.is_outdated |= kept.run.kind is Kind.PUSH
        if run.passed and not (is_empty or run.by_signs):
            self.greens[run.kind] = moment, run.scope.is_picked
        if not (run.implied or is_empty):
            self._kept.append(new)
        alike = [k for k in self._kept if (k.run.kind, k.run.passed) == (run.kind, run.passed)]
        if len(alike) > _MAX_KEPT:
            self._kept.remove(alike[1])

    def _stays_failing(self, red: _Kept, later: Run, moment: RunMoment) -> bool:
        """It notes how the tests were weakened, if the later run owes its result to that."""
        if red.run.passed or not red.run.kind is later.kind is Kind.TESTS:
            return False
        since, changes = red.moment.changes, self.changes[: moment.changes]
        is_untouched = not any(is_code(c.path) and not is_test(c.path) for c in changes)
        was_red = red.failed_at_first is not None and is_untouched
        found, stays = judge_change(red.run, later, changes, since, was_red_at_first=was_red)
        # What only the counts showed is over once they no longer do.
        self.weakenings = [w for w in self.weakenings if w.changes or w.red != red.moment.step]
        for how, number, shown in found:
            new = Weakening(how, number, shown, since, red.moment.step, moment.step)
            others = (w for w in self.weakenings if (w.how, w.red) != (how, new.red))
            self.weakenings = list(others)
            if not any(w.how == how and {*w.changes} & {*shown} for w in self.weakenings):
                self.weakenings.append(new)
        return stays and later.passed

    def failing(self) -> list[tuple[Kind, str]]:
        return [(kept.run.kind, kept.run.tool) for kept in self._kept if not kept.run.passed]

    def failing_kinds(self) -> set[Kind]:
        return {kind for kind, _ in self.failing()}

    def judged(self, writes_for: WritesFor = lambda _: ()) -> list[Judged]:
        """They come in the order of their kinds."""
        groups: dict[tuple[Kind, str], list[_Kept]] = {}
        for kept in sorted(self._kept, key=lambda kept: list(Kind).index(kept.run.kind)):
            groups.setdefault((kept.run.kind, kept.run.tool), []).append(kept)
        return [self._judge(group, writes_for) for group in groups.values()]

    def verdict(self, checks: Iterable[Check]) -> Standing | None:
        """What was failing before anything happened, and was only looked into, does not count."""
        standings = {
            check.standing
            for check in checks
            if check.kind not in DELIVERY or check.standing is Standing.FAILING
        }
        if Standing.FAILING in standings:
            counts = self._has_worked or any(
                kept.run.kind in DELIVERY or kept.is_regression
                for kept in self._kept
                if not kept.run.passed
            )
            return Standing.FAILING if counts else None
        return Standing.STALE if Standing.STALE in standings else next(iter(standings), None)

    def since(
        self, moment: RunMoment, writes_for: WritesFor, run: Run | None = None
    ) -> TreeDifference:
        """How the tree differs from the one that a run judged, as far as that matters to it."""
        if run and run.kind in DELIVERY:
            files, unnamed = difference(self.changes, moment, ())
            files = {path: step for path, step in files.items() if not is_generated(path)}
            return TreeDifference(files, [change for change in unnamed if not change.guess])
        files, unnamed = difference(self.changes, moment, writes_for(moment))
        with_documents = bool(run and run.tool in _READ_DOCUMENTS)
        matter = (p for p in files if is_source(p) or (with_documents and is_documentation(p)))
        return TreeDifference({path: files[path] for path in matter}, unnamed)

    def _judge(self, group: list[_Kept], writes_for: WritesFor) -> Judged:
        red = [kept for kept in group if not kept.run.passed]
        # Whatever covers a kept run is older than it, and speaks for more.
        widest = [
            kept
            for place, kept in enumerate(group)
            if not any(left_of(kept.run.scope, o.run.scope) is None for o in group[:place])
        ]
        last = group[-1].run.scope
        decider = red[-1] if red else next(k for k in group if left_of(last, k.run.scope) is None)
        since = self.since(decider.moment, writes_for, decider.run)
        for other in () if red or since else widest:
            # A whole run in another folder still speaks for the files in that folder.
            if other is not decider and not other.run.scope.is_subset:
                own = self.since(other.moment, writes_for, other.run)
                if any(_lies_in(path, other.run.scope) for path in own.files):
                    decider, since = other, own
        changed = bool(since) or decider.is_outdated
        current = [k for k in widest if k.moment.changes >= decider.moment.changes or red]
        tests = _counts(current, red)
        firsts = [kept.failed_at_first for kept in red if kept.failed_at_first is not None]
        check = Check(
            kind=decider.run.kind,
            tool=decider.run.tool,
            standing=Standing.FAILING if red else Standing.STALE if changed else Standing.PASSING,
            tests=tests and replace(tests, skipped=max(tests.skipped, decider.skipped)),
            changed_since=changed,
            is_subset=all(kept.run.scope.is_subset for kept in red or current),
            already_failing=bool(red)
            and len(firsts) == len(red)
            and red[0].run.kind not in DELIVERY,
            failed_at_first=max(firsts, default=0),
            is_unsure=since.is_unsure,
        )
        return Judged(check, decider.run, decider.moment, since, [k.run.scope for k in current])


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
    skipped = max((kept.run.tests.skipped for kept in widest if kept.run.tests), default=0)
    return Tests(max(total - failed, 0), failed, skipped)


def standing_tests(checks: Iterable[Check]) -> Tests | None:
    """The sum over all runners. Green counts never stand in for a failure that has none."""
    tests = [check for check in checks if check.kind is Kind.TESTS]
    counted = [check.tests for check in tests if check.tests]
    total = sum(counted, Tests())
    uncounted = any(check.standing is Standing.FAILING and not check.tests for check in tests)
    return total if counted and (total.failed or not uncounted) else None


def _inherit(new: _Kept, kept: _Kept) -> None:
    """A red run is as old as the failure that it repeats, unless the same has passed before."""
    is_covered = left_of(new.run.scope, kept.run.scope) is None
    if (kept.run.passed or kept.is_regression) and is_covered:
        new.is_regression, new.failed_at_first = True, None
    elif kept.failed_at_first is not None and not new.is_regression:
        is_same = is_covered or left_of(kept.run.scope, new.run.scope) is None
        new.failed_at_first = kept.failed_at_first if is_same else new.failed_at_first


def _lies_in(path: str, scope: Scope) -> bool:
    """The path is from the project's root, and the scope's folders are whole."""
    parts = path.split("/")
    starts = ("/".join(parts[:length]) for length in range(1, len(parts)))
    return any(folder.endswith(f"/{start}") for start in starts for folder in scope.paths)
