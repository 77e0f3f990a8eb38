"""Cuts a turn's entries into segments, and builds each one's steps by itself.

A new event rebuilds only the segment that it falls in. Where a turn is cut depends on its entries
alone, never on the order in which they came, so a timeline that grew equals one that was rebuilt.
"""

from collections.abc import Container, Iterator
from math import inf
from typing import NamedTuple, TypeVar
from zlib import crc32

from msgspec.structs import replace

from recorder.model import Value
from recorder.model.events import (
    Ask,
    Call,
    Ending,
    Event,
    Fact,
    Message,
    Origin,
    Prompt,
    Reply,
    Rewound,
)
from recorder.model.steps import PlanChange, Reach, Rewind, Status, Step, Touch, Verb
from recorder.model.totals import Totals, Usage, merged
from recorder.timeline.calls import ToolCall, seconds_spent, tool_calls
from recorder.timeline.entries import Placed, best, key_of
from recorder.timeline.file_history import touches_in
from recorder.timeline.findings.tally import trail_of
from recorder.timeline.prices import Prices, cost_of
from recorder.timeline.turns import Subtotal, best_ending, closing_step, last_blocked

SHORTEST = 32
ODDS = 8
"""One call in so many may begin a segment. Its key decides, so an insertion moves few cuts."""

REACH = 200
"""After so many entries, a call that is still open no longer holds a cut off."""

F = TypeVar("F", bound=Fact)


class SegmentEffects(Value, frozen=True):
    """What a session follows from segment to segment."""

    trail: tuple[Step, ...]
    """The steps that bear on the checks or the findings, without their labels."""
    plan: tuple[PlanChange, ...]
    commits: tuple[str, ...]
    pull_requests: tuple[str, ...]
    touches: tuple[Touch, ...]
    subagents: tuple[str, ...]
    """The lane of each subagent that returned outside any snapshot, or "" if it is not named."""
    lanes: tuple[str, ...]
    unknown_tools: tuple[str, ...]


class Segment(NamedTuple):
    subtotal: Subtotal
    effects: SegmentEffects
    steps: tuple[Step, ...]


def sort_key(placed: Placed) -> tuple[float, bool, str]:
    event = placed[0]
    return event.order, type(event) is not Prompt, key_of(event)


def stands_in(event: Event, on_record: Container[int]) -> bool:
    """Whether it is a hook's prompt that opens a turn, since the transcript does not have it yet.

    `on_record` holds checksums of the prompts before and after it. A hook fires just before or
    just after the transcript records the same prompt.
    """
    return type(event) is Prompt and not event.key and crc32(event.label.encode()) not in on_record


def begins_segment(event: Event, before: list[Placed], on_record: Container[int]) -> bool:
    """`before` is the segment so far. No cut parts a call from an event that has no id."""
    if not before or event.order <= before[-1][0].order:
        return False
    if type(event) is not Call:
        return stands_in(event, on_record)
    if len(before) < SHORTEST or (lot := crc32(key_of(event).encode())) % ODDS:
        return False
    calls = tool_calls([entry for _, entry in before[-REACH:]])
    if len(before) >= REACH and not lot % (ODDS * ODDS):
        if not any(call.call.key for call in calls):  # There is no sign of a transcript.
            return True
        calls = [call for call in calls if call.is_stand_in]
    return all(call.call.key and call.is_settled(event.order) for call in calls)


def cut(members: list[Placed], on_record: Container[int]) -> Iterator[list[Placed]]:
    segment: list[Placed] = []
    for placed in members:
        if begins_segment(placed[0], segment, on_record):
            yield segment
            segment = []
        segment.append(placed)
    yield segment


def build(
    members: list[Placed], following: Event | None, on_record: Container[int], prices: Prices
) -> Segment:
    """`following` begins the next segment under the same prompt."""
    prompts = (p for p in _all(members, Prompt) if p.key or stands_in(p, on_record))
    prompt = next(prompts, None)
    own = [placed for placed in members if not placed[0].inherited]
    endings = [
        e for event, entry in own if type(event) is Ending for e in entry if type(e) is Ending
    ]
    calls = [c for c in tool_calls([entry for _, entry in own]) if not _is_outdated(c.call, own)]
    messages = [message for message in _all(own, Message) if not message.lane]
    replies = _all(own, Reply)

    ordered = [(call.call.order, call.step()) for call in calls]
    ordered += [(message.order, _said(message)) for message in messages]
    ordered.sort(key=lambda pair: pair[0])
    steps = [step for _, step in ordered]
    last_step, last = next(((o, s) for o, s in reversed(ordered) if not s.lane), (0, None))
    endings = [ending for ending in endings if ending.order >= last_step]
    ending = best_ending(endings)
    # A reply after the ending is housekeeping, such as a compaction. It costs, but is not work.
    timely = [reply for reply in replies if reply.lane or not ending or reply.at <= ending.at]
    moments = _moments(calls, [prompt, *messages, *timely])
    until = following.order if following and type(following) is Call else inf
    worked, waited = seconds_spent([*moments, ending.at] if ending else moments, calls, until)
    rewinds = (best(entry, Rewound) for event, entry in members if event is prompt)
    subtotal = Subtotal(
        opens=stands_in(members[0][0], on_record),
        first_at=members[0][0].at,
        started_at=min(moments, default=inf),
        ended_at=max(moments, default=-inf),
        totals=replace(_totals(steps, replies, worked, prices), waited_seconds=waited),
        prompt=prompt,
        rewound=next((one.how for one in rewinds if one), Rewind.NONE),
        inherits=len(own) < len(members),
        is_own=any(type(event) not in (Prompt, Ending) for event, _ in own),
        has_steps=bool(steps),
        needs_tokens=any(step.kind != "prompt" for step in steps),
        last_step=last_step,
        answered=bool(last and last.kind == "message"),
        question=last.clues.question if last and last.clues else "",
        last_said=messages[-1].label if messages else None,
        endings=tuple(endings),
        blocked=last_blocked(step for step in steps if step.status is Status.NEEDS_YOU),
        background_at=max((s.at for s in steps if s.status is Status.WAITING), default=0),
        doing=_doing(steps),
    )
    if prompt and prompt.by != "agent":
        steps.insert(
            0,
            Step(
                key=key_of(prompt),
                kind="prompt",
                at=prompt.at,
                label=prompt.label,
                opens_turn=True,
                clues=prompt.clues,
            ),
        )
    closing = closing_step(ending, subtotal.last_said) if ending else None
    effects = _effects([*steps, closing] if closing else steps, own)
    return Segment(subtotal=subtotal, effects=effects, steps=tuple(steps))


def _doing(steps: list[Step]) -> Step | None:
    step = next((s for s in reversed(steps) if s.status.is_open), steps[-1] if steps else None)
    return step and Step(
        key=step.key, kind=step.kind, at=step.at, label=step.label, status=step.status
    )


def _all(members: list[Placed], kind: type[F]) -> list[F]:
    return [event for event, _ in members if type(event) is kind]


def _is_outdated(ask: Fact, members: list[Placed]) -> bool:
    """A request whose call is not here is a step only until its agent goes on or has ended."""
    return type(ask) is Ask and any(
        event.origin is Origin.FILE and event.order < ask.order
        if type(event) is Ending
        else type(event) is not Ask and event.lane == ask.lane and event.order > ask.order
        for event, _ in members
    )


def _said(message: Message) -> Step:
    return Step(
        key=message.key,
        kind="prompt" if message.by_person else "message",
        at=message.at,
        label=message.label,
        clues=message.clues,
    )


def _moments(calls: list[ToolCall], facts: list[Fact | None]) -> list[float]:
    for call in calls:
        facts += [call.call, call.began, call.result]
    return [fact.at for fact in facts if fact]


def _effects(steps: list[Step], members: list[Placed]) -> SegmentEffects:
    done = (s.action for s in steps if s.action and s.status is Status.DONE and not s.lane)
    return SegmentEffects(
        trail=tuple(trail_of(steps)),
        plan=tuple(action.plan for action in done if action.plan),
        commits=tuple(commit for step in steps for commit in step.commits),
        pull_requests=tuple(link for step in steps if step.action for link in step.action.links),
        touches=tuple(
            t for s in steps if s.touches or (s.action and s.action.changes) for t in touches_in(s)
        ),
        subagents=tuple(step.child for step in steps if _is_unwatched_subagent(step)),
        lanes=tuple({event.lane: None for event, _ in members if event.lane}),
        unknown_tools=tuple(
            event.action.tool
            for event, _ in members
            if type(event) is Call
            and event.reach is Reach.ANY
            and event.action
            and event.action.tool
        ),
    )


def _is_unwatched_subagent(step: Step) -> bool:
    is_over = step.status is Status.DONE and not step.is_observed
    return is_over and step.action is not None and step.action.verb is Verb.DELEGATE


def _totals(steps: list[Step], replies: list[Reply], worked: float, prices: Prices) -> Totals:
    runs = [step for step in steps if step.action and step.action.ran_tests]
    usage: dict[str, Usage] = {}
    for reply in replies:
        if reply.model:
            usage[reply.model] = usage.get(reply.model, Usage()) + reply.usage
    spent = merged(cost_of(reply, prices) for reply in replies)
    return Totals(
        tool_calls=sum(step.kind == "tool" for step in steps),
        worked_seconds=worked,
        test_runs=len(runs),
        tests_failed=any(map(_tests_failed, runs)),
        usage=tuple(usage.items()),
        priced_usd=sum(cost.usd for cost in spent),
        unpriced=any(cost.partial for cost in spent),
        spent=spent,
    )


def _tests_failed(run: Step) -> bool:
    """Counts speak first: a linter on the same command line can fail the step too."""
    return run.tests.failed > 0 if run.tests else run.status is Status.FAILED
