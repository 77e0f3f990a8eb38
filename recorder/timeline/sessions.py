"""Sums turns up into a session."""

from collections.abc import Sequence

from recorder.checks import Tests
from recorder.events import Arrived, Left, Seen
from recorder.model import End, Outline, Presence, Project, Session, Status, Totals, Usage
from recorder.timeline.checks.standing import Tally, shortened, standing_tests
from recorder.timeline.entries import Entry, best
from recorder.timeline.shown import SILENCE_SECONDS


def summarise(
    names: tuple[str, str, str], project: Project, outlines: Sequence[Outline], signs: Entry
) -> Session | None:
    """The session as if its agent were alive, or None while nothing has happened in it.

    `names` are our id, the agent, and the agent's id. `signs` is the presence entry.
    """
    own = [outline for outline in outlines if not outline.inherited]
    if not own:
        return None
    last = own[-1]
    ended_at = max(outline.ended_at for outline in own)
    presence = _presence(signs, ended_at)
    prompts = [o.prompt for o in own if o.typed] + [o.prompt for o in own if o.prompt]
    if (last.needs_you_at or -1) >= presence.since:
        state = Status.NEEDS_YOU
    elif last.is_open and last.ended_at >= presence.since:
        state = Status.RUNNING
    elif last.end is End.ANSWERED and any((o.background_at or -1) >= presence.since for o in own):
        state = Status.WAITING
    else:
        state = last.end.status
    tally = Tally(shortened(item for outline in own for item in outline.trail))
    checks = tally.checks()
    return Session(
        *names,
        project=project,
        title=prompts[0] if prompts else "",
        started_at=min(outline.started_at for outline in own),
        ended_at=ended_at,
        state=state,
        end=last.end,
        api_status=last.api_status,
        turns=len(own),
        totals=_sum([outline.totals for outline in own], standing_tests(checks)),
        presence=presence,
        asks=("question" if last.is_question else "permission")
        if state is Status.NEEDS_YOU
        else None,
        checks=checks,
        verdict=tally.verdict(),
    )


def _presence(signs: Entry, ended_at: float) -> Presence:
    seen, arrived = best(signs, Seen), best(signs, Arrived)
    since = arrived.at if arrived else 0
    left_at = max((sign.at for sign in signs if isinstance(sign, Left)), default=0)
    # Work long after the last hook was done by a process that our hooks do not see.
    hooked = seen and ended_at - seen.at < SILENCE_SECONDS
    return Presence(
        seen_at=max(ended_at, seen.at if seen else 0),
        pid=seen.pid if seen and hooked else None,
        left=left_at >= max(ended_at, since),
        since=since,
    )


def _sum(parts: list[Totals], tests: Tests | None) -> Totals:
    usage: dict[str, Usage] = {}
    for part in parts:
        for model, used in part.usage:
            usage[model] = usage.get(model, Usage()) + used
    return Totals(
        tool_calls=sum(part.tool_calls for part in parts),
        worked_seconds=sum(part.worked_seconds for part in parts),
        test_runs=sum(part.test_runs for part in parts),
        tests_failed=any(part.tests_failed for part in parts),
        tests=tests,
        usage=tuple(usage.items()),
        priced_usd=sum(part.priced_usd for part in parts),
        unpriced=any(part.unpriced for part in parts),
    )
