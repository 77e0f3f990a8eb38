"""Sums turns up into a session, and works out how it stands at the time that it is shown."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from msgspec.structs import replace

from recorder.events import Arrived, Left, Seen
from recorder.model import OPEN, End, Presence, Project, Session, Status, Step, Totals, Usage, Verb
from recorder.text import count
from recorder.timeline.entries import Entry, best
from recorder.timeline.turns import Outline, Turn
from recorder.timeline.worked import SILENCE_SECONDS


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
        totals=_sum([outline.totals for outline in own]),
        presence=presence,
        asks=("question" if last.is_question else "permission")
        if state is Status.NEEDS_YOU
        else None,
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


def _sum(parts: list[Totals]) -> Totals:
    usage: dict[str, Usage] = {}
    for part in parts:
        for model, used in part.usage:
            usage[model] = usage.get(model, Usage()) + used
    tested = [part for part in parts if part.test_runs]
    return Totals(
        tool_calls=sum(part.tool_calls for part in parts),
        worked_seconds=sum(part.worked_seconds for part in parts),
        test_runs=sum(part.test_runs for part in parts),
        tests_failed=any(part.tests_failed for part in parts),
        tests=tested[-1].tests if tested else None,
        usage=tuple(usage.items()),
        priced_usd=sum(part.priced_usd for part in parts),
        unpriced=any(part.unpriced for part in parts),
    )


def as_of(session: Session, now: float, still_runs: Callable[[int, float], bool]) -> Session:
    """The session with its true state: an agent that is gone is not running."""
    if not session.state.is_open:
        return session
    presence = session.presence
    if presence.left:
        alive = False
    elif presence.pid:
        alive = still_runs(presence.pid, presence.seen_at)
    else:
        alive = now - presence.seen_at < SILENCE_SECONDS
    return session if alive else replace(session, state=session.end.status, asks=None)


def steps_of(session: Session, turns: Sequence[Turn]) -> list[Step]:
    """The steps, in order of time, of a session that went through `as_of`."""
    steps = []
    if inherited := [turn.outline for turn in turns if turn.outline.inherited]:
        label = f"{count(len(inherited), 'turn')} inherited from an earlier session"
        steps.append(Step("inherited", "inherited", inherited[0].started_at, label))
    for turn in turns:
        going = turn is turns[-1] and turn.outline.is_open
        steps += [
            _settled(step, session, turn.outline, going) if step.status in OPEN else step
            for step in turn.steps
        ]
    return steps


def _settled(step: Step, session: Session, turn: Outline, going: bool) -> Step:
    """An open step is over with its turn, or with its agent if it can outlive the turn."""
    outlives = step.status is Status.WAITING or step.lane
    if session.state.is_open and step.at >= session.presence.since and (going or outlives):
        return step
    cut_short = turn.end in (End.INTERRUPTED, End.DENIED) and step.status is not Status.WAITING
    why = End.DIED
    if cut_short:
        denied = turn.end is End.DENIED and step.status is Status.NEEDS_YOU
        why = End.DENIED if denied else End.INTERRUPTED
    action = replace(step.action, stopped=why) if step.action else None
    return replace(step, status=Status.STOPPED, action=action)


def nested(steps: list[Step]) -> list[Step]:
    """The steps as they are shown: each subagent's under the step that started it."""
    return list(_nested(steps)) if any(map(attrgetter("lane"), steps)) else steps


def _nested(steps: list[Step]) -> Iterator[Step]:
    lanes: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        lanes[step.lane].append(step)
    children = _children(steps, lanes)
    for lane in ["", *lanes]:  # After the main agent, any subagent whose start is not on record.
        pending = [(step, int(bool(lane))) for step in reversed(lanes.pop(lane, []))]
        while pending:
            step, depth = pending.pop()
            yield replace(step, depth=depth) if depth else step
            if child := children.get(step.key):
                pending += [(inner, depth + 1) for inner in reversed(lanes.pop(child, []))]


def _children(steps: list[Step], lanes: dict[str, list[Step]]) -> dict[str, str]:
    """The lane that each step started. Hooks name it only at the end, so until then time tells."""
    children = {step.key: step.child for step in steps if step.child}
    linked = {"", *children.values()}
    starters = [s for s in steps if s.action and s.action.verb is Verb.DELEGATE and not s.child]
    for lane, inner in lanes.items():
        for starter in starters if lane not in linked else ():
            over = starter.seconds is not None and starter.at + starter.seconds < inner[0].at
            if starter.key not in children and starter.at <= inner[0].at and not over:
                children[starter.key] = lane
                break
    return children
