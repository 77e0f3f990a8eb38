"""Folds a chapter's routine stretches into one row each, and finds words for them."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import groupby

from recorder.model.checks import DELIVERY, Kind
from recorder.model.steps import Action, Status, Verb
from recorder.model.text import count
from recorder.report.headings import files_in_short
from recorder.report.input import ToolUse
from recorder.report.names import Names
from recorder.report.titles import step_title
from recorder.report.work import changed_paths

_MILESTONES = (Verb.OPEN_PR, Verb.DEPLOY, Verb.MERGE_PR, Verb.PUBLISH, Verb.COMMIT, Verb.PUSH)
_LOOKING = frozenset({Verb.READ, Verb.SEARCH, Verb.LIST, Verb.VIEW_CHANGES, Verb.VIEW_HISTORY})
_QUIET = _LOOKING | {
    *(Verb.PLAN, Verb.LOAD, Verb.CHECK_TASK, Verb.WAIT, Verb.STAGE, Verb.INSPECT, Verb.PRINT)
}
_NOUNS = {
    Verb.READ: "read",
    Verb.SEARCH: "search",
    Verb.LIST: "listing",
    Verb.EDIT: "edit",
    Verb.WRITE: "edit",
    Verb.COMMIT: "commit",
    Verb.RUN: "command",
    Verb.DELEGATE: "subagent",
}


class Level(IntEnum):
    """How much a step tells. At each level, the steps of the levels below it are folded."""

    PINNED = 0
    MILESTONE = 1
    TURNING_POINT = 2
    CHECK = 3
    WORK = 4
    ROUTINE = 5


def levels(uses: Sequence[ToolUse], *, is_last: bool) -> list[Level]:
    found, was_red = [], dict[Kind, bool]()
    for use in uses:
        results = dict.fromkeys(use.passed, False) | dict.fromkeys(use.failed, True)
        turns = any(was_red.get(kind, False) != red for kind, red in results.items())
        was_red |= results
        found.append(Level.TURNING_POINT if turns and not _is_milestone(use) else _level(use))
    last_runs = {kind: at for at, use in enumerate(uses) for kind in use.passed + use.failed}
    for place in last_runs.values():
        found[place] = Level.PINNED if is_last and uses[place].failed else Level.MILESTONE
    for place in _first_failure_and_its_end(uses):
        found[place] = Level.PINNED
    if is_last and uses and uses[-1].status is not Status.DONE:
        found[-1] = Level.PINNED
    return found


def _is_milestone(use: ToolUse) -> bool:
    return any(map(use.action.does, _MILESTONES))


def _level(use: ToolUse) -> Level:
    if _is_milestone(use):
        return Level.MILESTONE
    if use.passed or use.failed or use.action.ran_tests:
        return Level.CHECK
    return Level.ROUTINE if use.action.verb in _QUIET else Level.WORK


def _first_failure_and_its_end(uses: Sequence[ToolUse]) -> list[int]:
    """The first step that failed, the first check that did, and the run that turned that green."""
    places = range(len(uses))
    pinned = [at for at in places if uses[at].status is Status.FAILED][:1]
    pinned += [at for at in places if uses[at].failed][:1]
    pinned += [at for at in places if uses[at].clears_first_failure]
    pinned += [at for at in places if Kind.TESTS in uses[at].failed][:1]
    # The failure that it ends may be an earlier chapter's.
    greens = {kind: at for at in reversed(places) for kind in uses[at].turned_green}
    return [*pinned, *greens.values()]


def routine_runs(uses: Sequence[ToolUse], ranks: list[Level], level: Level) -> list[list[ToolUse]]:
    """Each is a row: a step that is shown, repeats of one, or all that lies between two such."""

    def row(place: int) -> object:
        if ranks[place] > level:
            return None
        action = uses[place].action
        if ranks[place] is Level.WORK and not action.title:
            return action.verb, action.program, action.paths, action.tool
        return place

    return [[uses[place] for place in run] for _, run in groupby(range(len(uses)), key=row)]


def folded_title(uses: Sequence[ToolUse], names: Names) -> str:
    checks = [use for use in uses if _is_check(use)]
    if any(use.changed_files for use in uses):
        paths = changed_paths(uses)
        files = (files_in_short(paths, names) if paths[1:] else "") if paths else "files"
        files = files or names.file(paths[0]) or names.files(paths)
        return f"Edit {files}, and run checks" if checks else f"Edit {files}"
    reads = [use.action.paths for use in uses if use.action.verb is Verb.READ]
    if len(reads) == len(uses):
        paths = sorted({path for some in reads for path in some})
        if not all(reads):
            return "Read files"
        return f"Read {names.files(paths)}" if paths[1:] else step_title(uses[0].action, names)
    looking = sum(use.action.verb in _LOOKING for use in uses)
    telling = [use for use in uses if use.action.verb not in _QUIET]
    # The row is red if any step is, so it must not be named for a check that passed.
    failed = [use for use in checks if use.failed] or [u for u in uses if u.status is Status.FAILED]
    told = failed if checks and failed else checks or telling or uses
    titles = Counter(step_title(use.action, names) for use in told)
    if looking and not telling:
        return "Look through the code"
    # The commonest two stand for all, and a command without a name says least.
    nameless = step_title(Action(Verb.RUN), names)
    ranked = sorted(titles, key=lambda title: (title == nameless, -titles[title]))
    if ranked == [nameless] and titles[nameless] > 1:
        ranked = ["Run commands"]
    if looking * 2 > len(uses):
        ranked.insert(0, "Look through the code")
    first, *others = ranked
    if not others or others[0] == nameless:
        return f"{first}, and more" if others or (failed and len(told) < len(checks)) else first
    both = f"{first}, {others[0][0].lower()}{others[0][1:]}"
    return f"{both}, and more" if others[1:] else both


def folded_detail(uses: Sequence[ToolUse]) -> str:
    nouns = Counter(map(_noun, uses))
    ordered = sorted(nouns.most_common(), key=lambda pair: pair[0] == "other step")
    detail = ", ".join(count(number, noun) for noun, number in ordered)
    if set(nouns) == {"other step"}:
        detail = count(len(uses), "step")
    for status in (Status.FAILED, Status.STOPPED):
        if number := sum(use.status is status for use in uses):
            detail += f"; {number:,} {status}"
    return detail


def _is_check(use: ToolUse) -> bool:
    return use.action.ran_tests or bool({*use.passed, *use.failed}.difference(DELIVERY))


def _noun(use: ToolUse) -> str:
    if _is_check(use):
        return "test run" if use.action.ran_tests else "check"
    return _NOUNS.get(use.action.verb, "other step")
