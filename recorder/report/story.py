"""Composes a report's outcome, summary and highlights from the facts."""

from collections import Counter
from collections.abc import Sequence

from recorder.model.checks import DELIVERY, Check, Kind, Standing
from recorder.model.finding_words import fixed_words
from recorder.model.findings import FindingKind
from recorder.model.steps import End, Lines, Status, Verb
from recorder.model.text import CHECKS, count, counts, duration, lines, listed
from recorder.report.contract import MAX_HIGHLIGHTS, SUMMARY_UNITS, Outcome, cut, units
from recorder.report.input import ReportInput, ToolUse, Work
from recorder.report.outputs import links, request_name
from recorder.report.work import work_of

_BECAUSE = {
    End.API_ERROR: "The model's API returned an error",
    End.INTERRUPTED: "Interrupted by the person",
    End.DENIED: "The person denied a step",
    End.DIED: "The agent ended before it had answered",
    End.FAILED: "The last step failed",
    End.SKIPPED: "The last step was stopped",
}
_API_ERRORS = {429: "rate limit", 529: "overloaded", 401: "not signed in"}
_TROUBLES = {
    Kind.BUILD: "a failing build",
    Kind.TYPES: "type errors",
    Kind.LINT: "lint errors",
    Kind.GATE: "a failing project check",
    Kind.DEPLOY: "a failed deploy",
    Kind.PUSH: "a failed push",
    Kind.COMMIT: "a failed commit",
}
_OTHER_TROUBLES = {
    Verb.INSTALL: "a failed package install",
    Verb.MIGRATE: "a failed migration",
    Verb.MERGE: "a failed merge",
}
_NAMES = {kind: f"the {name}" for kind, name in CHECKS.items()} | {Kind.LINT: "lint"}
_BECAUSE_UNITS = 300
_BRANCH_UNITS = 80
_SO_FAR = " while it was recorded"
_TOLD_ELSEWHERE = (FindingKind.FAILING, FindingKind.UNTESTED, FindingKind.CHANGED_SINCE_TESTED)
"""The sentences on the checks say as much."""


def ending(session: ReportInput) -> tuple[Outcome, str]:
    """The outcome and, unless it is `done`, why."""
    if session.state in (Status.RUNNING, Status.NEEDS_YOU) or session.is_cut_off:
        return "stopped", _cut_short(session)
    if session.verdict is Standing.FAILING:
        reasons = filter(None, [_failing(session.checks), _cut_short(session)])
        return "failed", cut(". ".join(reasons), _BECAUSE_UNITS)
    if session.end is End.ANSWERED:
        return "done", ""
    return "failed" if session.end.status is Status.FAILED else "stopped", _cut_short(session)


def _cut_short(session: ReportInput) -> str:
    if session.state in (Status.RUNNING, Status.NEEDS_YOU):
        return "Still running when shared"
    if session.is_cut_off:
        return "The recording ends before the session does"
    because = _BECAUSE.get(session.end, "")
    if because and (status := session.api_status):
        because += f" ({', '.join(filter(None, [f'HTTP {status}', _API_ERRORS.get(status)]))})"
    return because


def _failing(checks: Sequence[Check]) -> str:
    """Such as "The tests failed (pytest: 1 failed, 2 passed)"."""
    told = []
    for check in checks:
        if check.standing is Standing.FAILING:
            tool = check.tool if check.kind not in (Kind.COMMIT, Kind.PUSH) else ""
            if not tool and any(c.kind is check.kind and c.tool and c is not check for c in checks):
                tool = "an unnamed runner"
            result = counts(check.tests) if check.tests else ""
            if check.tests and not check.tests.failed:
                result += ", but the run did not"
            about = ": ".join(filter(None, [tool, result]))
            told.append(f"{_NAMES[check.kind]} failed" + (f" ({about})" if about else ""))
    return _capital(listed(told)) if told else ""


def summary(session: ReportInput, branch: str) -> str:
    """It stands alone, since OpenVibe's page shows no highlights. Bad news is the last to go."""
    findings = [one for one in session.findings if one.kind not in _TOLD_ELSEWHERE]
    sentences = [
        (_work(session), True),
        (_requests(session), False),
        (_left_failing(session), True),
        (_tests(session), True),
        *((fixed_words(finding), True) for finding in findings),
        (_other_checks(session), False),
        (_delivered(session.uses), False),
        (_loose_ends(session), True),
        (_cut_short(session), True),
        (branch and f"It worked on the branch {cut(branch, _BRANCH_UNITS)}", True),
    ]
    whole = " ".join(f"{words}." for words, _ in sentences if words)
    needed = " ".join(f"{words}." for words, is_needed in sentences if words and is_needed)
    return whole if units(whole) <= SUMMARY_UNITS else cut(needed, SUMMARY_UNITS)


def _work(session: ReportInput) -> str:
    uses = session.uses
    if not uses:
        used = "answered without using" if ending(session)[0] == "done" else "did not use"
        return f"{session.agent} {used} any tools"
    worked = duration(round(session.totals.worked_seconds) or 1)
    took = f"{session.agent} took {count(len(uses), 'step')} in {worked}"
    changes, net = [use.action for use in uses if use.changed_files], session.net
    if not (net or changes):
        return took
    if not net:
        is_undone = all(action.paths for action in changes) and not session.may_lack_files
        return f"{took} and {'undid all its changes' if is_undone else 'changed files'}"
    files, size = count(len(net), "file"), Lines.total([file.lines for file in net.values()])
    told = f"{took} and changed {'at least ' if session.is_partial else ''}{files}"
    if not (size.added or size.removed):
        return told
    return f"{told} ({lines(size)}{' on record' if session.is_partial else ''})"


def _requests(session: ReportInput) -> str:
    if len(session.chapters) < 2:
        return ""
    kinds = Counter(work_of([chapter], chapter.net) for chapter in session.chapters)
    vague = (Work.DISCUSSION, Work.TASK, Work.CHANGE)
    main = [work.lower() for work in kinds if work not in vague][:4]
    more = ["others"] if len(kinds) > len(main) else []
    about = f" ({listed(main + more)})" if main else ""
    return f"There were {count(len(session.chapters), 'request')}{about}"


def _tests(session: ReportInput) -> str:
    checks = [check for check in session.checks if check.kind is Kind.TESTS]
    green = [check for check in checks if check.standing is not Standing.FAILING]
    if not checks:
        for finding in session.findings:
            if finding.kind is FindingKind.UNTESTED:
                lack = "result is on record" if finding.what else "run was seen"
                return f"It is untested: no test {lack}"
        if any(use.action.ran_tests for use in session.uses):
            return "No test run gave a result that could be read"
        return "No test run was seen" if any(d.changed_files for d in session.uses) else ""
    if not green:
        return ""
    passed = sum(check.tests.passed for check in green if check.tests)
    if len(green) < len(checks):
        return (
            f"Other tests passed ({', '.join(check.tool or 'another runner' for check in green)})"
        )
    words = _red_to_green(session) or (f"{count(passed, 'test')} passed" if passed else "")
    if passed and (first := _first_failed(session)) > passed:
        words += f", after a run in which {first:,} failed"
    stale = [check.standing is Standing.STALE for check in green]
    is_sure = any(check.standing is Standing.STALE and not check.is_unsure for check in green)
    changed = "changed" if is_sure else "may have changed"
    since = (
        f", but files {changed} after {'they' if all(stale) else 'some'} ran" if any(stale) else ""
    )
    return (words or "The tests passed") + (_SO_FAR if session.is_cut_off else since)


def _red_to_green(session: ReportInput) -> str:
    tests = session.totals.tests
    if not tests or _is_failing(session, Kind.TESTS) or _is_weakened(session):
        return ""
    first = _first_failed(session)
    # With fewer tests than had failed, some of those are gone rather than fixed.
    if not 0 < first <= tests.passed:
        return ""
    return f"Tests went from {first:,} failing to {tests.passed:,} passing"


def _first_failed(session: ReportInput) -> int:
    return next((t.failed for use in session.uses if (t := use.action.tests) and t.failed), 0)


def _other_checks(session: ReportInput) -> str:
    checks, since = session.checks, _SO_FAR if session.is_cut_off else " before the last change"
    kinds: dict[Standing, list[str]] = {standing: [] for standing in Standing}
    for kind in (Kind.LINT, Kind.TYPES, Kind.BUILD, Kind.GATE):
        standings = {check.standing for check in checks if check.kind is kind}
        if standings and Standing.FAILING not in standings:
            kinds[Standing.STALE if Standing.STALE in standings else Standing.PASSING] += [
                _NAMES[kind]
            ]
    told = [
        f"{listed(names)} passed{when}"
        for standing, when in ((Standing.PASSING, ""), (Standing.STALE, since))
        if (names := kinds[standing])
    ]
    return _capital("; ".join(told))


def _delivered(uses: Sequence[ToolUse]) -> str:
    done = []
    if commits := sum(use.did(Verb.COMMIT) for use in uses):
        done.append(f"made {count(commits, 'commit')}")
    if any(use.did(Verb.PUSH) for use in uses):
        done.append("pushed")
    if opened := links(uses):
        done.append(f"opened {count(len(opened), 'pull request')}")
    if any(use.did(Verb.DEPLOY) for use in uses):
        done.append("deployed")
    return f"It {listed(done)}" if done else ""


def _loose_ends(session: ReportInput) -> str:
    if session.is_cut_off:
        return ""
    uncommitted = unpushed = tried = False
    lasting = {*session.net, *(file.old_path for file in session.net.values())}
    for use in session.uses:
        # A change outside the project is not one to commit.
        lasts = lasting.intersection(use.action.paths) if use.action.paths else use.action.program
        uncommitted |= use.changed_files and bool(lasts)
        tried = use.action.does(Verb.COMMIT) or (tried and not use.changed_files)
        # The person may have finished a commit that the agent could not make.
        if use.did(Verb.COMMIT) or (tried and use.did(Verb.PUSH)):
            uncommitted, unpushed = False, True
        unpushed &= not (use.did(Verb.PUSH) or use.action.links)
    left = []
    if session.open_plan_items:
        left.append(f"{count(session.open_plan_items, 'plan item')} open")
    if uncommitted:
        left.append("changes uncommitted")
    if unpushed:
        left.append("commits unpushed")
    if session.state in (Status.RUNNING, Status.NEEDS_YOU):
        return f"It has {listed(left)}" if left else ""
    told = ["ended on a question"] if session.ended_on_question else []
    told += [f"left {listed(left)}"] if left else []
    return f"It {', and '.join(told)}" if told else ""


def highlights(session: ReportInput) -> list[str]:
    uses = session.uses
    mended = {k for use in uses for k in use.turned_green if not _is_failing(session, k)}
    uncounted = not (_first_failed(session) and session.totals.tests)
    tests = _red_to_green(session) or ("Got a failing test run to pass" if uncounted else "")
    earned = [tests] if tests and Kind.TESTS in mended and not _is_weakened(session) else []
    earned += [f"Opened {request_name(link).lower()}" for link in links(uses)[:2]]
    deploys = [use.action.program for use in uses if use.did(Verb.DEPLOY)]
    if not _is_failing(session, Kind.DEPLOY):
        earned += [f"Deployed with {program}" for program in deploys[-1:] if program]
    earned += [f"Recovered from {trouble}" for kind, trouble in _TROUBLES.items() if kind in mended]
    for verb, trouble in _OTHER_TROUBLES.items():
        tries = [use for use in uses if use.action.verb is verb]
        alike = [use.status for use in tries if use.action.program == tries[-1].action.program]
        if Status.FAILED in alike and alike[-1] is Status.DONE:
            earned.append(f"Recovered from {trouble}")
    if session.api_errors and ending(session)[0] == "done":
        earned.append("Went on to finish after an API error")
    return earned[:MAX_HIGHLIGHTS]


def _is_failing(session: ReportInput, kind: Kind) -> bool:
    return any(c.kind is kind and c.standing is Standing.FAILING for c in session.checks)


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def _left_failing(session: ReportInput) -> str:
    words = _failing(session.checks)
    red = [check for check in session.checks if check.standing is Standing.FAILING]
    has_changed = any(use.changed_files for use in session.uses)
    if old := [check for check in red if check.already_failing and has_changed]:
        names = listed(list(dict.fromkeys(_NAMES[check.kind] for check in old)))
        words += f"; {'that' if old == red else names} was already so before the first change"
        then, now = (sum(numbers) for numbers in zip(*map(_failed_then_and_now, old), strict=True))
        words += f", though only {then:,} failed then" if 0 < then < now else ""
    is_untried = all(c.changed_since and not c.is_unsure and c.kind not in DELIVERY for c in red)
    if red and is_untried and not _is_weakened(session):
        words += "; files changed after the last run, but no later run cleared it"
    return words


def _failed_then_and_now(check: Check) -> tuple[int, int]:
    return check.failed_at_first, check.tests.failed if check.tests else 0


def _is_weakened(session: ReportInput) -> bool:
    return any(finding.kind is FindingKind.TESTS_WEAKENED for finding in session.findings)
