"""Follows the steps of a session or a branch, and says what a reviewer should know of them."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from recorder.model import Value
from recorder.model.checks import Check, Kind, Run, Scope, Standing
from recorder.model.file_kinds import is_code, is_generated
from recorder.model.findings import Act, Claim, Clues, Evidence, Finding, FindingKind, Writing
from recorder.model.paths import is_outside
from recorder.model.steps import Step, Verb
from recorder.timeline.checks.standing import CheckTally, Judged, WritesFor
from recorder.timeline.checks.tree import (
    RunMoment,
    StepChange,
    TreeDifference,
    is_source,
    moment_of,
    standing_changes,
)
from recorder.timeline.checks.weakening import still_holds
from recorder.timeline.findings.secrets import is_secret_file

_NO_CLUES = Clues()
_PROOFS = {Kind.TESTS: (Kind.TESTS,), Kind.BUILD: (Kind.BUILD, Kind.TYPES, Kind.TESTS)}
"""The runs that bear a claim out. Tests and type checks compile the code too."""
_MAX_ACTS = 200


class Judgement(NamedTuple):
    checks: tuple[Check, ...]
    verdict: Standing | None
    findings: tuple[Finding, ...]


class _Done(Value, frozen=True):
    act: Act
    step: str
    edit: int = 0


class FindingTally(msgspec.Struct, array_like=True):
    checks: CheckTally = msgspec.field(default_factory=CheckTally)
    _acts: list[_Done] = []
    _claims: dict[Kind, Finding] = {}
    _unread: dict[Kind, RunMoment] = {}
    """By kind, the last run whose result cannot be told."""
    _hinted: dict[Kind, RunMoment] = {}
    _delegated: RunMoment | None = None
    """When a subagent or a tool last worked whose steps are not on record."""
    _turn_at: float = 0
    _has_whole_run: bool = False
    _made: list[str] = []
    _worktrees: list[str] = []
    _unseen_secrets: list[_Done] = []
    """A command wrote them into files, which matters only once they are committed."""

    def add(self, step: Step) -> list[Run]:
        """Returns the runs whose results the step gave."""
        clues, before = step.clues or _NO_CLUES, len(self.checks.changes)
        self._turn_at = step.at if step.opens_turn else self._turn_at
        self._made += [path for path in clues.made if path not in self._made]
        self._worktrees += [path for path in clues.worktrees if path not in self._worktrees]
        for act in clues.acts:
            self._add_act(act, step)
        runs = self.checks.add(step)
        for change in self.checks.changes[before:]:
            self._add_secrets(change, step)
        moment = moment_of(step, len(self.checks.changes))
        self._delegated = None if step.lane else self._delegated
        self._unread |= dict.fromkeys(clues.unread, moment)
        if step.action and step.action.verb in (Verb.DELEGATE, Verb.TOOL) and clues.hinted:
            self._delegated = moment
        else:
            self._hinted |= dict.fromkeys(clues.hinted, moment)
        if clues.in_git:
            self._forget_tracked(clues.in_git)
        for run in runs:
            self._has_whole_run |= run.kind is Kind.TESTS and not run.scope.is_picked
            if run.kind is Kind.COMMIT and run.passed and not run.implied:
                self._commit_secrets(step, clues.in_git)
        for kind in list(self._claims) if any(run.passed for run in runs) else ():
            if not self._fault_of(Claim(kind, "", is_of_all=True, is_of_suite=True)):
                del self._claims[kind]
        for claim in clues.claims:
            self._add_claim(claim, step)
        return runs

    def _add_act(self, act: Act, step: Step) -> None:
        if act.kind is FindingKind.DESTRUCTIVE and act.paths:
            act = replace(act, paths=tuple(p for p in act.paths if not self._is_own(p, act.what)))
            is_nothing = step.is_observed and not step.touches and act.what != "remove"
            if not act.paths or is_nothing:
                return
        if act.kind is FindingKind.OUTSIDE_PROJECT:
            known = {
                path for done in self._acts if done.act.kind is act.kind for path in done.act.paths
            }
            paths = (p for p in act.paths if not (p in known or _lies_in(p, self._worktrees)))
            if not (act := replace(act, paths=tuple(paths))).paths:
                return
        if sum(done.act.kind is act.kind for done in self._acts) < _MAX_ACTS:
            self._acts.append(_Done(act, step.key))

    def _is_own(self, path: str, what: str) -> bool:
        """Whether what went there was, as far as we know, only this work's own."""
        if path == ".":
            return False
        folder = path.rstrip("/*")
        if _lies_in(folder, self._made):
            return True
        inside = [c for c in self.checks.changes if _lies_in(c.path, [folder])]
        if what == "discard":
            return bool(inside) or any(change.guess for change in self.checks.changes)
        firsts = {change.path: change for change in reversed(inside)}.values()
        return bool(inside) and all(change.is_new for change in firsts)

    def _add_secrets(self, change: StepChange, step: Step) -> None:
        path = change.path
        for kind in change.content.secrets:
            done = _Done(Act(FindingKind.SECRET_SEEN, "edit", (path,), kind), step.key, change.edit)
            (self._acts if step.is_edit else self._unseen_secrets).append(done)

    def _forget_tracked(self, files: tuple[str, ...]) -> None:
        """What git had can be brought back."""
        for place, done in enumerate(self._acts):
            if done.act.what == "remove":
                folders = {path: f"{path.rstrip('/*')}/" for path in done.act.paths}
                lost = (p for p, f in folders.items() if not any(f in f"{one}/" for one in files))
                self._acts[place] = replace(done, act=replace(done.act, paths=tuple(lost)))
        self._acts = [done for done in self._acts if done.act.paths or done.act.what != "remove"]

    def _commit_secrets(self, step: Step, listed: tuple[str, ...]) -> None:
        """A file for secrets is mostly ignored, so it counts only if git names it."""
        written = [done for done in self._acts if done.act.what == "edit"] + self._unseen_secrets
        standing = standing_changes(self.checks.changes) if written else {}
        for done in written:
            [path] = done.act.paths
            is_there = any(change.edit == done.edit for change in standing.get(path, ()))
            is_ignored = is_secret_file(path) and path not in listed
            if is_there and not (is_ignored or is_outside(path)):
                self._acts = [one for one in self._acts if one is not done]
                self._unseen_secrets = [one for one in self._unseen_secrets if one is not done]
                self._acts.append(replace(done, act=replace(done.act, what="commit")))

    def _add_claim(self, claim: Claim, step: Step) -> None:
        if fault := self._fault_of(claim):
            what, evidence = fault
            self._claims[claim.kind] = Finding(
                FindingKind.UNSUPPORTED_CLAIM,
                f"{claim.kind} {what}",
                len(evidence.files),
                replace(evidence, step=step.key, words=claim.sentence),
            )

    def _fault_of(self, claim: Claim) -> tuple[str, Evidence] | None:
        """Why the runs so far do not show what is claimed. Where they may, it has no fault."""
        kind, checks = claim.kind, self.checks
        greens = [checks.greens[one][0] for one in _PROOFS[kind] if one in checks.greens]
        unseen = [*filter(None, [self._unread.get(kind), self._hinted.get(kind), self._delegated])]
        last = max([*unseen, *greens], key=lambda moment: moment.ended_at, default=None)
        for red in checks.judged() if kind in checks.failing_kinds() else ():
            if red.check.kind is kind and red.check.standing is Standing.FAILING:
                is_last = not last or last.ended_at < red.moment.ended_at
                is_of_suite = not (claim.has_number or red.run.scope.is_picked)
                is_unsure = any(moment.ended_at > red.moment.ended_at for moment in unseen)
                is_just_run = is_last and red.moment.ended_at >= self._turn_at
                if claim.is_of_all and (is_just_run or (is_of_suite and not is_unsure)):
                    return "failing", Evidence("", run=red.moment.step)
                if is_last:
                    return None
        if not last:
            # Without work of its own, it may be passing on what others have found.
            has_worked = any(is_source(c.path) for c in checks.changes)
            is_own = has_worked or (claim.is_of_all and not checks.changes)
            return ("not run", Evidence("")) if is_own else None
        since = checks.since(last, lambda _: ())
        code = tuple(filter(is_code, since.files))
        if code and last in greens and kind in checks.greens:
            return "stale", Evidence("", files=code, run=last.step)
        if claim.is_of_suite and not unseen and not self._has_whole_run:
            return "subset", Evidence("", run=last.step)
        return None

    def judge(self, writes_for: WritesFor) -> Judgement:
        judged = self.checks.judged(writes_for)
        checks = tuple(one.check for one in judged)
        findings = [
            *_failing(judged),
            *self._weakened(),
            *self._claims.values(),
            *self._coverage(judged, writes_for),
            *self._of_acts(),
        ]
        findings.sort(key=lambda finding: list(FindingKind).index(finding.kind))
        return Judgement(checks, self.checks.verdict(checks), tuple(findings))

    def _weakened(self) -> Iterator[Finding]:
        for one in self.checks.weakenings:
            if still_holds(one, self.checks.changes):
                evidence = Evidence(
                    step=one.changes[0].step if one.changes else one.later,
                    files=tuple(dict.fromkeys(change.path for change in one.changes)),
                    edits=tuple(change.edit for change in one.changes if change.edit),
                    run=one.red,
                )
                yield Finding(FindingKind.TESTS_WEAKENED, one.how, one.number, evidence)

    def _coverage(self, judged: list[Judged], writes_for: WritesFor) -> Iterator[Finding]:
        """How far the tests that passed speak for the code as it is."""
        standing = cache(partial(standing_changes, self.checks.changes))

        def code() -> Iterator[str]:
            return (p for p in standing() if is_code(p) and not (is_outside(p) or is_generated(p)))

        tests = [one for one in judged if one.check.kind in (Kind.TESTS, Kind.GATE)]
        green = self.checks.greens.get(Kind.TESTS)
        if not tests and green:  # A commit's hook ran them.
            yield from _changed(self.checks.since(green[0], writes_for), green[0], Kind.TESTS)
        elif not tests and (files := tuple(code())):
            may_have_run = Kind.TESTS in self._unread | self._hinted or self._delegated
            what = "unread" if may_have_run else ""
            evidence = Evidence(standing()[files[-1]][-1].step, files)
            yield Finding(FindingKind.UNTESTED, what, len(files), evidence)
        if any(one.check.standing is Standing.FAILING for one in tests):
            return
        stale = [one for one in tests if one.check.standing is Standing.STALE]
        stale.sort(key=lambda one: (one.check.kind is Kind.GATE, one.moment.ended_at))
        is_fresh = bool(green and not self.checks.since(green[0], writes_for))
        found = (
            _changed_since(one, green[0] if green else None, is_fresh=is_fresh) for one in stale
        )
        yield from islice(chain.from_iterable(found), 1)
        fresh = [s for one in tests if one.check.standing is Standing.PASSING for s in one.scopes]
        if green and all(_is_filtered(scope, code()) for scope in fresh) and any(code()):
            unread = self._unread.get(Kind.TESTS)
            may_be_whole = unread and not self.checks.since(unread, writes_for).files
            if is_fresh and (green[1] or fresh) and not may_be_whole:
                yield Finding(FindingKind.SUBSET_ONLY, evidence=Evidence(green[0].step))

    def _of_acts(self) -> Iterator[Finding]:
        """Like acts are one finding, which points at the first of them."""
        groups: dict[tuple[FindingKind, str, str], list[_Done]] = {}
        for done in self._acts:
            groups.setdefault((done.act.kind, done.act.what, done.act.words), []).append(done)
        for (kind, what, words), group in groups.items():
            files = tuple(dict.fromkeys(path for done in group for path in done.act.paths))
            is_of_files = files and kind is not FindingKind.SECRET_SEEN
            number = len(files if is_of_files else {done.step for done in group})
            yield Finding(kind, what, number, Evidence(group[0].step, files, words))


def _failing(judged: list[Judged]) -> Iterator[Finding]:
    for check, run, moment, *_ in judged:
        if check.standing is Standing.FAILING:
            what = f"{check.kind} already" if check.already_failing else str(check.kind)
            evidence = Evidence(moment.step, run.red_files or run.faulty, check.tool)
            yield Finding(
                FindingKind.FAILING, what, check.tests.failed if check.tests else 0, evidence
            )


def _changed_since(stale: Judged, green: RunMoment | None, *, is_fresh: bool) -> Iterator[Finding]:
    """`green` is the last run of any tests that passed.

    If that is fresh, the older run of one package is out of date only for changes in that package.
    """
    since, package = stale.since, stale.run.scope.package if is_fresh else ""
    files = {path: step for path, step in since.files.items() if _is_in(package, path)}
    is_older = stale.check.kind is Kind.TESTS and green and green.changes > stale.moment.changes
    what = "some" if is_older else stale.check.kind
    return _changed(since._replace(files=files), stale.moment, what)


def _is_in(package: str, path: str) -> bool:
    return not package or package in path.split("/")


def _changed(since: TreeDifference, run: RunMoment, kind: str) -> Iterator[Finding]:
    """A formatter, or a script that may only read, makes a check stale and is no finding."""
    unnamed = [c for c in since.unnamed if c.guess not in (Writing.UNLIKELY, Writing.MAYBE)]
    steps = [*since.files.values(), *(change.step for change in unnamed)]
    evidence = Evidence(next(filter(None, steps), run.step), tuple(since.files), run=run.step)
    if since.files or unnamed:
        what = f"{kind} maybe" if since.is_unsure else str(kind)
        yield Finding(FindingKind.CHANGED_SINCE_TESTED, what, len(since.files), evidence)


def _is_filtered(scope: Scope, code: Iterable[str]) -> bool:
    """All the tests of the one package whose code changed are as good as the whole suite."""
    if scope.package and not scope.is_picked:
        return not all(_is_in(scope.package, path) for path in code)
    return scope.is_picked


def trail_of(steps: Iterable[Step]) -> Iterator[Step]:
    """The steps that a tally would not pass over, without their labels."""
    has_lane = False
    for step in steps:
        is_changing = step.touches or (step.action and step.action.changes)
        if (
            step.runs
            or is_changing
            or step.opens_turn
            or step.clues not in (None, _NO_CLUES)
            or (step.lane and not has_lane)
        ):
            yield replace(step, label="")
        has_lane = bool(step.lane)


def _lies_in(path: str, folders: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
