"""Tells whether a red test turned green by a change to the tests, and not to what they test."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from recorder.model import Value
from recorder.model.checks import Run, Tests
from recorder.model.file_kinds import is_code, is_test
from recorder.model.findings import TestEdit
from recorder.model.paths import file_name
from recorder.timeline.checks.tree import NO_FILE, StepChange, is_source, standing_changes

How = Literal["skipped", "deleted", "loosened", "changed"]


class Weakening(Value, frozen=True):
    how: How
    number: int
    """How many tests or assertions, or 0 if that is not known."""
    changes: tuple[StepChange, ...]
    """They show it. There are none if only the counts do."""
    since: int
    """How many changes came before the red run."""
    red: str
    later: str
    """This is the key of the step that no longer failed so, as `red` is of the one that did."""


class Weakened(NamedTuple):
    found: list[tuple[How, int, tuple[StepChange, ...]]]
    stays_failing: bool


def judge_change(
    red: Run, later: Run, changes: Sequence[StepChange], since: int, *, was_red_at_first: bool
) -> Weakened:
    """The later run covers the red one, before which came `since` of the changes."""
    before, between = changes[:since], standing_changes(changes[since:])
    edits = [change for own in between.values() for change in own]
    unnamed = [change for change in changes[since:] if not (change.path or change.guess)]
    has_source = bool(unnamed) or any(map(_is_of_source, edits))
    counts = (red.tests, later.tests) if red.tests and later.tests else None
    counts = counts if red.scope == later.scope or later.task == red.task != "" else None
    if counts and not counts[1].failed < counts[0].failed:
        return Weakened([], stays_failing=False)
    in_tests = [change for change in edits if is_test(change.path) or change.content.test]
    found = list(_skipped(red, later, in_tests, counts, has_source=has_source))
    if has_source:
        return Weakened(found, stays_failing=False)
    if not _follows_source(in_tests, before):
        if counts and not found:
            found += _left_out(in_tests, *counts)
        is_own = not {c.path for c in before}.isdisjoint(c.path for c in in_tests)
        tests = [c for c in in_tests if not (c.content.test and c.content.test.picks_tests)]
        found += _deleted(tests, changes, counts, is_own=is_own)
    stays_failing = bool(found)
    if later.passed or counts:
        found += _loosened(in_tests, before, was_red_at_first=was_red_at_first)
    return Weakened(found, stays_failing)


def _is_of_source(change: StepChange) -> bool:
    """A mark that skips a test is no change of source, even where tests lie beside it."""
    is_of_tests = is_test(change.path) or change.content.test
    return is_code(change.path) and is_source(change.path) and not is_of_tests


def _edits_of(changes: Sequence[StepChange]) -> list[TestEdit]:
    return [change.content.test for change in changes if change.content.test]


def _skipped(
    red: Run,
    later: Run,
    changes: list[StepChange],
    counts: tuple[Tests, Tests] | None,
    *,
    has_source: bool,
) -> Iterator[tuple[How, int, tuple[StepChange, ...]]]:
    marking = tuple(c for c in changes if c.content.test and c.content.test.skips > 0)
    marks = sum(edit.skips for edit in _edits_of(changes))
    if not counts:
        is_near = any(_may_be_red(change.path, red) for change in marking)
        if marks > 0 and is_near and later.passed and not (later.tests and not later.tests.skipped):
            yield "skipped", marks, marking
        return
    old, new = counts
    number = min(new.skipped - old.skipped, old.failed - new.failed)
    is_mended = new.passed - old.passed >= old.failed - new.failed
    is_marked = marks > 0 and any(_may_be_red(change.path, red) for change in marking)
    if number > 0 and (
        (is_marked and not (is_mended and has_source)) or not (is_mended or has_source)
    ):
        yield "skipped", number, marking or tuple(changes)


def _left_out(
    edits: list[StepChange], old: Tests, new: Tests
) -> Iterator[tuple[How, int, tuple[StepChange, ...]]]:
    """The runner's settings changed, and tests that had failed no longer ran."""
    settings = [one for one in edits if one.content.test and one.content.test.picks_tests]
    gone = (old.passed + old.failed) - (new.passed + new.failed)
    if settings and gone > 0:
        yield "skipped", min(gone, old.failed - new.failed), tuple(settings)


def _may_be_red(path: str, red: Run) -> bool:
    if red.red_files:
        return file_name(path) in ("conftest.py", *map(file_name, red.red_files))
    folder = posixpath.dirname(path)
    return not red.faulty or any(package.endswith(folder) for package in red.faulty)


def _follows_source(edits: list[StepChange], before: Sequence[StepChange]) -> bool:
    """Whether the lines that left the tests name something that had left the source."""
    sources = [change for change in before if _is_of_source(change)]
    gone = {name for change in sources for name in change.content.names}
    stems = {_stem(change.path) for change in sources if change.content.after == NO_FILE}
    return any(
        not gone.isdisjoint(change.content.names) or _stem(change.path) in stems for change in edits
    )


def _stem(path: str) -> str:
    stem = file_name(path).partition(".")[0]
    return (
        stem.removeprefix("test_").removesuffix("_test").removesuffix("Tests").removesuffix("Test")
    )


def _new_files(changes: Sequence[StepChange]) -> set[str]:
    firsts = {change.path: change for change in reversed(changes)}
    return {path for path, change in firsts.items() if change.is_new}


def _deleted(
    edits: list[StepChange],
    changes: Sequence[StepChange],
    counts: tuple[Tests, Tests] | None,
    *,
    is_own: bool,
) -> Iterator[tuple[How, int, tuple[StepChange, ...]]]:
    """A test that was moved or renamed is not deleted, and neither is a file made to try things.

    `is_own` says that the session had written in these files before the red run.
    """
    files = [change for change in edits if change.content.after == NO_FILE]
    if files and _new_files(changes).issuperset(change.path for change in files):
        return
    tests = _edits_of(edits)
    fewer = sum(len(edit.removed) - len(edit.added) for edit in tests)
    fewer = 0 if any(edit.is_rewrite for edit in tests) else fewer
    removing = tuple(c for c in edits if c in files or (c.content.test and c.content.test.removed))
    if counts:
        old, new = counts
        lost = (old.passed + old.failed + old.skipped) - (new.passed + new.failed + new.skipped)
        is_unread = not tests and any(change.content.after is None for change in edits)
        # A case of a table, or a block in a comment, goes without a line that declares a test.
        is_cut_out = tests and all(edit.only_cuts for edit in tests) and not is_own
        if lost > 0 and (fewer > 0 or ((files or is_unread or is_cut_out) and not fewer)):
            yield "deleted", min(lost, old.failed - new.failed), removing or tuple(edits)
    elif fewer > 0 or (files and all(change in files for change in edits)):
        yield "deleted", max(fewer, 0), removing


def _loosened(
    edits: list[StepChange], before: Sequence[StepChange], *, was_red_at_first: bool
) -> Iterator[tuple[How, int, tuple[StepChange, ...]]]:
    """Getting a new test right is no weakening, and neither is following a change of source."""
    own = {line for edit in _edits_of(before) for line in edit.new_assertions}
    new_files, follows = _new_files([*before, *edits]), _follows_source(edits, before)
    loose, changed = list[StepChange](), list[StepChange]()
    for change in edits:
        if not (edit := change.content.test):
            continue
        is_own = change.path in new_files or own.issuperset(edit.old_assertions)
        if edit.is_vacuous or (edit.loosened and not (is_own or follows)):
            loose.append(change)
        elif edit.reworded and not is_own:
            changed.append(change)
    if loose:
        yield "loosened", sum(max(edit.loosened, 1) for edit in _edits_of(loose)), tuple(loose)
    elif changed and was_red_at_first:
        yield "changed", sum(edit.reworded for edit in _edits_of(changed)), tuple(changed)


def still_holds(weakening: Weakening, changes: Sequence[StepChange]) -> bool:
    """Whether the changes that weakened the tests have not been undone since."""
    standing = standing_changes(changes[weakening.since :])
    paths = {change.path for change in weakening.changes}
    if paths and paths.isdisjoint(standing):
        return False
    theirs, edits = _edits_of(weakening.changes), _edits_of(changes[weakening.since :])
    if weakening.how == "skipped":
        return not any(edit.skips > 0 for edit in theirs) or sum(e.skips for e in edits) > 0
    balance = Counter[int]()
    for edit in edits:
        balance.update(edit.removed + edit.old_assertions)
        balance.subtract(edit.added + edit.new_assertions)
    lost = [
        one
        for e in theirs
        for one in (e.removed if weakening.how == "deleted" else e.old_assertions)
    ]
    return not lost or any(balance[one] > 0 for one in lost)
