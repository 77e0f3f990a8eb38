"""Shortens a timeline by folding its quietest stretches. The end is never dropped."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from recorder.model import Status, Verb
from recorder.report.account import Deed
from recorder.text import count

_MILESTONES = (Verb.OPEN_PR, Verb.DEPLOY, Verb.MERGE_PR, Verb.PUBLISH)
_LOOKING = frozenset(
    {Verb.READ, Verb.SEARCH, Verb.LIST, Verb.VIEW_CHANGES, Verb.VIEW_HISTORY, Verb.WEB_SEARCH}
)
_QUIET = _LOOKING | {Verb.PLAN, Verb.LOAD, Verb.CHECK_TASK, Verb.WAIT, Verb.STAGE}
_NOUNS = {
    Verb.READ: "read",
    Verb.SEARCH: "search",
    Verb.LIST: "listing",
    Verb.EDIT: "edit",
    Verb.WRITE: "edit",
    Verb.COMMIT: "commit",
}
_SHORT_SESSION = 40
"""Up to this many steps are all shown. Past it, a reader skips over runs of looking around."""

_QUIET_RUN = 3
_QUIETEST = 5
_GOLDEN = 0.6180339887
"""Steps of equal weight are kept in an order that spreads them evenly over the session."""


def by_weight(deeds: Sequence[Deed]) -> list[int]:
    """The places of the deeds that are worth a line of their own, the worthiest first."""
    places = range(len(deeds))
    failures = [place for place in places if deeds[place].status is Status.FAILED]
    runs = [place for place in places if deeds[place].action.ran_tests]
    red = [place for place in runs if deeds[place].status is Status.FAILED]
    pinned = {*failures[:1], *red[:1], *runs[-1:], *places[-1:], *places[:1]}
    worth_showing = pinned.union(set(places) - _quiet_runs(deeds))
    return sorted(
        worth_showing, key=lambda p: (p not in pinned, _weight(deeds[p]), p * _GOLDEN % 1, p)
    )


def _quiet_runs(deeds: Sequence[Deed]) -> set[int]:
    if len(deeds) <= _SHORT_SESSION:
        return set()
    runs = groupby(range(len(deeds)), key=lambda place: _weight(deeds[place]) == _QUIETEST)
    quiet = (list(run) for is_quiet, run in runs if is_quiet)
    return {place for run in quiet if len(run) >= _QUIET_RUN for place in run}


def _weight(deed: Deed) -> int:
    action = deed.action
    if any(map(action.does, _MILESTONES)):
        return 0
    if action.ran_tests or action.does(Verb.COMMIT):
        return 1
    if action.verb in _QUIET:
        return _QUIETEST if deed.status is Status.DONE else 4
    return 2 if deed.status is not Status.DONE or deed.changed_files else 3


def stretches(deeds: Sequence[Deed], ranking: list[int], limit: int) -> list[Sequence[Deed]]:
    """At most `limit` stretches. Each is one deed that is shown, or those between two such."""
    shown = [False] * len(deeds)
    total = 1
    for place in ranking:
        # Showing a deed splits its stretch in up to three.
        sides = [side for side in (place - 1, place + 1) if 0 <= side < len(deeds)]
        added = sum(not shown[side] for side in sides)
        if total + added <= limit:
            shown[place], total = True, total + added
    result: list[Sequence[Deed]] = []
    for is_shown, pairs in groupby(zip(shown, deeds, strict=True), key=lambda pair: pair[0]):
        group = [deed for _, deed in pairs]
        result += [[deed] for deed in group] if is_shown else [group]
    return result


def folded_title(deeds: Sequence[Deed]) -> str:
    verbs = {deed.action.verb for deed in deeds}
    files = len({deed.action.paths or place for place, deed in enumerate(deeds)})
    if verbs == {Verb.READ}:
        return f"Read {count(files, 'file')}"
    if verbs <= {Verb.EDIT, Verb.WRITE}:
        return f"Edit {count(files, 'file')}"
    if verbs <= _QUIET and verbs & _LOOKING:
        return f"Look through the code ({len(deeds):,} steps)"
    return f"{len(deeds):,} more steps"


def folded_detail(deeds: Sequence[Deed]) -> str:
    nouns = Counter(
        "test run" if deed.action.ran_tests else _NOUNS.get(deed.action.verb, "other step")
        for deed in deeds
    )
    ordered = sorted(nouns.most_common(), key=lambda pair: pair[0] == "other step")
    detail = ", ".join(count(number, noun) for noun, number in ordered)
    if set(nouns) == {"other step"}:
        detail = count(len(deeds), "step")
    for status in (Status.FAILED, Status.STOPPED):
        if number := sum(deed.status is status for deed in deeds):
            detail += f"; {number:,} {status}"
    return detail
