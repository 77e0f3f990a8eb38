"""Composes a report's summary, highlights and outputs from the facts."""

from collections import Counter
from collections.abc import Sequence

from recorder.model import End, Status, Verb
from recorder.report.account import Account, Deed
from recorder.report.contract import (
    MAX_HIGHLIGHTS,
    MAX_OUTPUTS,
    SUMMARY_UNITS,
    TITLE_UNITS,
    Outcome,
    Output,
)
from recorder.report.titles import Slot, step_title
from recorder.report.units import cut, cut_start, units
from recorder.text import count, duration

_BECAUSE = {
    End.API_ERROR: "The model's API returned an error",
    End.INTERRUPTED: "Interrupted by the person",
    End.DENIED: "The person denied a step",
    End.DIED: "The agent ended before it had answered",
    End.FAILED: "The last step failed",
    End.SKIPPED: "The last step was stopped",
}
_API_ERRORS = {429: "rate limit", 529: "overloaded", 401: "not signed in"}
_RECOVERIES = {
    Verb.BUILD: "a failing build",
    Verb.TYPECHECK: "type errors",
    Verb.LINT: "lint errors",
    Verb.INSTALL: "a failed package install",
    Verb.MIGRATE: "a failed migration",
    Verb.DEPLOY: "a failed deploy",
    Verb.PUSH: "a failed push",
    Verb.COMMIT: "a failed commit",
    Verb.MERGE: "a failed merge",
}
_MAX_LINK = 300
_MAX_OF_A_KIND = 15


def ending(account: Account) -> tuple[Outcome, str]:
    """The outcome and, unless it is `done`, why."""
    if account.state in (Status.RUNNING, Status.NEEDS_YOU):
        return "stopped", "Still running when shared"
    if account.end is End.ANSWERED:
        return "done", ""
    because = _BECAUSE[account.end]
    if status := account.api_status:
        because += f" ({', '.join(filter(None, [f'HTTP {status}', _API_ERRORS.get(status)]))})"
    return "failed" if account.end.status is Status.FAILED else "stopped", because


def changed_files(deeds: Sequence[Deed]) -> list[str]:
    """Paths inside the project, the most often changed first."""
    changes = Counter(path for deed in deeds if deed.changed_files for path in deed.action.paths)
    return [path for path, _ in changes.most_common()]


def summary(account: Account, asked: str, slot: Slot) -> str:
    """It stands alone, since OpenVibe's page shows no highlights."""
    _, because = ending(account)
    facts = [
        _work(account, slot),
        _tests(account.deeds),
        _delivered(account.deeds),
        f"{because}." if because else "",
    ]
    text = " ".join(filter(None, facts))
    room = SUMMARY_UNITS - units(text) - len("Asked: “”. ")
    if asked and account.was_asked and room > 20:
        quoted = cut(asked, room)
        text = f"Asked: “{quoted}”{'' if quoted[-1] in '.?!…。？！' else '.'} {text}"
    return cut(text, SUMMARY_UNITS)


def _work(account: Account, slot: Slot) -> str:
    deeds = account.deeds
    if not deeds:
        answered = ending(account)[0] == "done"
        return (
            f"{account.agent} {'answered without using' if answered else 'did not use'} any tools."
        )
    worked = duration(round(account.totals.worked_seconds) or 1)
    took = f"{account.agent} took {count(len(deeds), 'step')} in {worked}"
    paths = changed_files(deeds)
    if not paths:
        return f"{took} and changed files." if any(d.changed_files for d in deeds) else f"{took}."
    names = [cut_start(name, 50) for name in map(slot, paths[:3]) if name]
    if len(names) == len(paths):
        return f"{took} and changed {_listed(names)}."
    most = f", most often {names[0]}" if names else ""
    return f"{took} and changed {count(len(paths), 'file')}{most}."


def _tests(deeds: Sequence[Deed]) -> str:
    runs = [deed for deed in deeds if deed.action.ran_tests]
    if not runs:
        return "No test run was seen." if any(deed.changed_files for deed in deeds) else ""
    last, tests = runs[-1], runs[-1].action.tests
    which = "The test run" if len(runs) == 1 else f"The last of {len(runs):,} test runs"
    if turnaround := _red_to_green(runs):
        sentence = turnaround + (f" over {len(runs):,} runs" if len(runs) > 2 else "")
    elif tests is None:
        sentence = f"{which} {'failed and ' * (last.status is Status.FAILED)}printed no counts"
    elif tests.failed:
        sentence = f"{which} ended with {tests.failed:,} failing and {tests.passed:,} passing"
    else:
        sentence = f"{which} ended with {tests.passed:,} passing"
        sentence += "" if last.status is Status.DONE else ", but its command did not succeed"
        if most := max(run.action.tests.failed for run in runs if run.action.tests):
            sentence += f", after one with {most:,} failing"
    after = next(place for place in reversed(range(len(deeds))) if deeds[place] is last) + 1
    stale = any(deed.changed_files for deed in deeds[after:])
    return sentence + ("; files changed after the last run." if stale else ".")


def _red_to_green(runs: Sequence[Deed]) -> str:
    last = runs[-1].action.tests if runs else None
    if not last or last.failed or runs[-1].status is not Status.DONE:
        return ""
    failing = [run.action.tests.failed for run in runs if run.action.tests]
    first = next(filter(None, failing), 0)
    # A last run of fewer tests than had failed does not show that those pass now.
    if not 0 < first <= last.passed:
        return ""
    return f"Tests went from {first:,} failing to {last.passed:,} passing"


def _delivered(deeds: Sequence[Deed]) -> str:
    done = []
    if commits := sum(deed.did(Verb.COMMIT) for deed in deeds):
        done.append(f"made {count(commits, 'commit')}")
    if any(deed.did(Verb.PUSH) for deed in deeds):
        done.append("pushed")
    if links := _links(deeds):
        done.append(f"opened {count(len(links), 'pull request')}")
    if any(deed.did(Verb.DEPLOY) for deed in deeds):
        done.append("deployed")
    return f"It {_listed(done)}." if done else ""


def highlights(account: Account) -> list[str]:
    deeds = account.deeds
    runs = [deed for deed in deeds if deed.action.ran_tests]
    earned = [_red_to_green(runs)]
    counted_failures = any(run.action.tests and run.action.tests.failed for run in runs)
    if not counted_failures and _recovered(runs) and runs[-1].action.tests:
        earned.append("Got a failing test run to pass")
    earned += [f"Opened {_request_name(link).lower()}" for link in _links(deeds)[:2]]
    deploys = [deed.action.program for deed in deeds if deed.did(Verb.DEPLOY)]
    earned += [f"Deployed with {program}" for program in deploys[-1:] if program]
    for verb, trouble in _RECOVERIES.items():
        tries = [deed for deed in deeds if deed.action.verb is verb]
        if _recovered([d for d in tries if d.action.program == tries[-1].action.program]):
            earned.append(f"Recovered from {trouble}")
    if account.api_errors and ending(account)[0] == "done":
        earned.append("Went on to finish after an API error")
    return list(filter(None, earned))[:MAX_HIGHLIGHTS]


def _recovered(tries: Sequence[Deed]) -> bool:
    failed = any(deed.status is Status.FAILED for deed in tries)
    return failed and tries[-1].status is Status.DONE


def outputs(deeds: Sequence[Deed], slot: Slot, added: Sequence[Output]) -> list[Output]:
    found = list(added)
    for link in _links(deeds)[:_MAX_OF_A_KIND]:
        url = link if len(link) <= _MAX_LINK and slot(link) == link else None
        found.append(Output("pr", _request_name(link), url, "opened"))
    deploys = [deed.action for deed in deeds if deed.did(Verb.DEPLOY) and not deed.action.links]
    # A preview's address is a secret, so a deploy has no link.
    titles = dict.fromkeys(step_title(action, slot) for action in deploys)
    found += [Output("deploy", title) for title in list(titles)[:_MAX_OF_A_KIND]]
    paths = changed_files(deeds)
    room = MAX_OUTPUTS - len(found)
    shown = paths if len(paths) <= room else paths[: room - 1]
    names = [cut_start(name, TITLE_UNITS) for name in map(slot, sorted(shown)) if name]
    found += [Output("file", name) for name in names]
    if rest := len(paths) - len(names):
        found.append(Output("file", count(rest, "more file" if names else "changed file")))
    return found


def _links(deeds: Sequence[Deed]) -> list[str]:
    return list(dict.fromkeys(link for deed in deeds for link in deed.action.links))


def _request_name(link: str) -> str:
    number = link.rpartition("/")[2]
    return f"Merge request !{number}" if "/merge_requests/" in link else f"Pull request #{number}"


def _listed(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
