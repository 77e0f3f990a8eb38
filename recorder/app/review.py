"""Gathers what a person should know before merging the work of a session or of a branch."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from recorder.agents import title_of
from recorder.app.branches import Branch
from recorder.app.evidence import Mask, lines_of, mask_for, statement_of
from recorder.changes.diff import Changes, diff_of_steps
from recorder.changes.edits import Edit
from recorder.changes.tree_status import CannotTell
from recorder.index.changes import with_gaps
from recorder.index.edits import SessionEdits
from recorder.index.rows import disk_changes
from recorder.index.sessions import detail_of, with_steps
from recorder.ingest.archive import Archive
from recorder.ingest.last_snapshot import writes_until_now
from recorder.model import text
from recorder.model.checks import Check, Kind, Run, Standing
from recorder.model.findings import DiskChange, Evidence, Finding
from recorder.model.prompts import is_request
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.system.errors import Problem
from recorder.system.projects import branch_at
from recorder.timeline.checks.clearing import may_be_one
from recorder.timeline.checks.tree import RunMoment, StepChange, is_source, standing_changes
from recorder.timeline.findings.tally import FindingTally
from recorder.timeline.shown import cut_off

_SHOWN_RESULTS, _SHOWN_FILES = 4, 3


class Place(NamedTuple):
    session: Session
    step: Step


class Found(NamedTuple):
    """A finding, with what shows it."""

    finding: Finding
    statement: str
    place: Place
    label: str
    """The step's, without any secret."""
    lines: list[str]
    files: tuple[str, ...]
    quote: str


class Course(NamedTuple):
    """How a check got to where it stands."""

    check: Check
    words: str
    """Such as "✗ 1 failed → changed cart.py → ✓ 3 passed". Empty if its result never changed."""
    place: Place | None


@dataclass(frozen=True)
class Review:
    """It is private. The steps in `changes` have keys that only `places` knows."""

    branch: str
    """It is empty for the review of one session."""
    sessions: Sequence[Session]
    requests: list[tuple[Place, str]]
    changes: Changes
    courses: list[Course]
    verdict: Standing | None
    findings: list[Found]
    notes: list[str]
    places: dict[str, Place]
    mask: Mask

    @property
    def checks(self) -> list[Check]:
        return [course.check for course in self.courses]

    @property
    def heading(self) -> str:
        last = self.sessions[-1]
        if self.branch:
            return f"{text.whereabouts(last)} · {text.count(len(self.sessions), 'session')}"
        return self.mask(title_of(last))

    @property
    def answer(self) -> str:
        """It says whether there is anything to know, and leaves the decision to the person."""
        if self.findings:
            return f"{text.FLAG} {text.count(len(self.findings), 'finding')} to read before merging"
        if self.verdict is Standing.PASSING:
            return "✓ No findings, and the checks pass"
        if self.verdict:
            return f"{text.STANDINGS[self.verdict]} No findings, but a check is {self.verdict}"
        return "· No findings, and no check ran"


class _Result(NamedTuple):
    run: Run
    step: str
    changes: int


def review_of(archive: Archive, work: Session | Branch) -> Review:
    """A branch must have a session."""
    branch = work if isinstance(work, Branch) else Branch("", [work])
    places = _in_order(archive, branch.sessions)
    sessions = list({place.session.id: place.session for place in places.values()}.values())
    sessions = sessions or branch.sessions
    steps = [_as_one_tree(key, place, sessions[0]) for key, place in places.items()]
    tally, results = FindingTally(), list[_Result]()
    for step in steps:
        runs = tally.add(step)
        results += [_Result(r, step.key, len(tally.checks.changes)) for r in runs if not r.implied]
    last, notes = max(sessions, key=lambda one: one.ended_at), [branch.note]
    writes_of = cache(partial(_writes, archive, _is_checked_out(archive, last, branch), notes))

    def writes_for(moment: RunMoment) -> Sequence[DiskChange]:
        return writes_of(places[moment.step].session.id)

    whole = replace(last, **tally.judge(writes_for)._asdict())
    whole = cut_off(whole, last.stop) if last.stop else whole
    load, mask = _loader(archive, places), mask_for(archive, sessions, whole.findings)
    changes = diff_of_steps(steps, load)
    gaps = [gap for one in sessions for gap in one.gaps]
    if Kind.TESTS in tally.checks.greens and all(c.kind is not Kind.TESTS for c in whole.checks):
        notes.append("The tests passed in a commit's hook, and were not run by themselves.")
    notes += [f"Session {s.id[:8]} is still at work." for s in sessions if s.state.is_open]
    return Review(
        branch=branch.name,
        sessions=sessions,
        requests=[
            (place, mask(place.step.label))
            for place in places.values()
            if place.step.kind == "prompt"
            and not place.step.rewound
            and is_request(place.step.label)
        ],
        changes=with_gaps(changes, steps, gaps),
        courses=[_course(one, results, tally.checks.changes, places) for one in whole.checks],
        verdict=whole.verdict,
        findings=[_found(archive, one, places, load, mask) for one in whole.findings],
        notes=list(dict.fromkeys(filter(None, notes))),
        places=places,
        mask=mask,
    )


def _in_order(archive: Archive, sessions: Sequence[Session]) -> dict[str, Place]:
    """All their steps in order of time, each under a key that is its alone."""
    loaded = [with_steps(archive.index, session.id) for session in sessions]
    each = ([Place(session, step) for step in steps] for session, steps in loaded)
    merged = heapq.merge(*each, key=lambda place: place.step.at)
    return {str(number): place for number, place in enumerate(merged)}


def _as_one_tree(key: str, place: Place, first: Session) -> Step:
    """A branch can move between worktrees, and a run in one then stands for the same in another."""
    own, root = place.session.project.root, first.project.root

    def moved(run: Run) -> Run:
        paths = (
            root + p[len(own) :] if f"{p}/".startswith(f"{own}/") else p for p in run.scope.paths
        )
        return replace(run, scope=replace(run.scope, paths=tuple(paths)))

    runs = place.step.runs if own == root else tuple(map(moved, place.step.runs))
    return replace(place.step, key=key, runs=runs)


def _loader(archive: Archive, places: dict[str, Place]) -> Callable[[int], Edit]:
    stores = cache(partial(SessionEdits, archive.index.database))
    owners = {t.edit: p.session.id for p in places.values() for t in p.step.touches if t.edit}
    return lambda digest: stores(owners[digest]).load(digest)


def _is_checked_out(archive: Archive, last: Session, branch: Branch) -> bool:
    """Whether the work tree as it is now is this work, and not what came after it."""
    if branch_at(last.project.root) != last.branch:
        return False
    later = "root = :root AND ended_at > :end"
    values: dict[str, object] = {"root": last.project.root, "end": last.ended_at}
    return bool(branch.name) or not archive.index.sessions(later, values)


def _writes(archive: Archive, is_checked_out: bool, notes: list[str], id: str) -> list[DiskChange]:
    """What the session's snapshots found, and what has changed on the disk since."""
    writes, session = disk_changes(archive.index, id), archive.index.session(id)
    if not (is_checked_out and session):
        return writes
    try:
        since = writes_until_now(archive, session)
    except (CannotTell, Problem, OSError) as error:
        notes.append(f"The work tree could not be compared: {error}")
        return [*writes, DiskChange(inf)]
    if since is None:
        notes.append("Without snapshots, a change that no recorded step made is not seen.")
    return writes + (since or [])


def _course(
    check: Check, results: list[_Result], changes: list[StepChange], places: dict[str, Place]
) -> Course:
    own = [r for r in results if r.run.kind is check.kind and may_be_one(r.run.tool, check.tool)]
    stretches = [list(group) for _, group in groupby(own, lambda result: result.run.passed)]
    parts, before = ["…"] if stretches[_SHOWN_RESULTS:] else [], len(changes)
    for stretch in stretches[-_SHOWN_RESULTS:]:
        between = changes[before : stretch[0].changes]
        if files := list(filter(is_source, standing_changes(between))):
            parts.append(f"changed {text.one_line(text.some_of(files, _SHOWN_FILES))}")
        run, _, before = stretch[-1]
        words = text.counts(run.tests) if run.tests else "passed" if run.passed else "failed"
        words += " (a subset)" if run.scope.is_picked else ""
        is_void = stretch is stretches[-1] and check.standing is Standing.FAILING
        parts.append(f"{(text.DOUBT if is_void else '✓') if run.passed else '✗'} {words}")
    if own and not own[-1].run.passed and check.standing is not Standing.FAILING:
        parts.append(f"{text.DOUBT} no longer shown")  # A run without a result has cleared it.
    place = places[own[-1].step] if own else None
    return Course(check, " → ".join(parts) if stretches[1:] else "", place)


def _found(
    archive: Archive,
    finding: Finding,
    places: dict[str, Place],
    load: Callable[[int], Edit],
    mask: Mask,
) -> Found:
    evidence = finding.evidence or Evidence(next(reversed(places)))
    place, run = places[evidence.step], places.get(evidence.run)
    output = partial(detail_of, archive.index, place.session.id, place.step)
    lines = lines_of(finding, output, list(map(load, evidence.edits)), run.step if run else None)
    return Found(
        finding=finding,
        statement=mask(statement_of(finding)),
        place=place,
        label=mask(place.step.label),
        lines=list(map(mask, lines)),
        files=evidence.files,
        quote=mask(evidence.words) if finding.kind == "unsupported_claim" else "",
    )
