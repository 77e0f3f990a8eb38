"""Builds turns from entries.

A turn depends only on its own entries and on the prompt that follows it, so a change
rebuilds only the turns from there on.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from recorder.events import Ending, Fact, Message, Origin, Prompt, Reply
from recorder.model import End, Outline, Status, Step, Totals, Turn, Usage
from recorder.timeline.calls import QUESTIONS, ToolCall, tool_calls
from recorder.timeline.checks.standing import shortened, trail_of
from recorder.timeline.entries import key_of
from recorder.timeline.groups import Group, Placed
from recorder.timeline.prices import Prices
from recorder.timeline.worked import worked_seconds

_ENDINGS = {
    End.API_ERROR: "The model's API returned an error",
    End.INTERRUPTED: "Interrupted",
    End.DENIED: "Permission denied",
    End.FAILED: "The last step failed",
    End.SKIPPED: "The last step was stopped",
}

F = TypeVar("F", bound=Fact)


def build_turns(groups: list[Group], prices: Prices) -> list[Turn]:
    return [turn for start, part in _parts(groups) if (turn := _turn(start, part, prices))]


def _parts(groups: list[Group]) -> Iterator[tuple[float, list[Placed]]]:
    """Each turn's entries. A prompt that a hook gave no id splits the group that it is in."""
    for place, group in enumerate(groups):
        # A hook fires just before or just after the transcript records the same prompt.
        replaced = {near.prompt.label for near in groups[place : place + 2] if near.prompt}
        part: list[Placed] = []
        for placed in group.members.values():
            if type(event := placed[0]) is Prompt and not event.key:
                if event.label in replaced:
                    continue
                yield group.start, part
                part = []
            part.append(placed)
        yield group.start, part


def _turn(start: float, group: list[Placed], prices: Prices) -> Turn | None:
    prompt = next(iter(_all(group, Prompt)), None)
    work = [event for event, _ in group if type(event) not in (Prompt, Ending)]
    if any(event.inherited for event, _ in group) and all(event.inherited for event in work):
        at = group[0][0].at
        return Turn(Outline(start, at, at, Totals(), End.ANSWERED, False, inherited=True), ())
    group = [(event, entry) for event, entry in group if not event.inherited]
    calls = tool_calls([entry for _, entry in group])
    messages = [message for message in _all(group, Message) if not message.lane]
    replies = _all(group, Reply)
    if not (calls or messages or replies or (prompt and prompt.by != "agent")):
        return None

    ordered = [(call.call.order, call.step()) for call in calls]
    ordered += [(message.order, _said(message)) for message in messages]
    ordered.sort(key=lambda pair: pair[0])
    own = [(order, step) for order, step in ordered if not step.lane]
    ending = _ending(group, own[-1][0] if own else 0)
    steps = [step for _, step in ordered]
    if prompt and prompt.by != "agent":
        steps.insert(0, Step(key_of(prompt), "prompt", prompt.at, prompt.label))
    if ending:
        steps += _closing(ending, messages)

    # Older transcripts do not mark an answer: it is the text that no tool call follows.
    answered = own and own[-1][1].kind == "message"
    end = ending.how if ending else End.ANSWERED if answered else End.DIED
    # A reply after the ending is housekeeping, such as a compaction. It costs, but is not work.
    timely = [reply for reply in replies if reply.lane or not ending or reply.at <= ending.at]
    moments = _moments(prompt, ending, calls, [*messages, *timely])
    blocked = [s for s in steps if s.status is Status.NEEDS_YOU and (s.lane or not ending)]
    outline = Outline(
        order=start,
        started_at=min(moments),
        ended_at=max(moments),
        totals=_totals(steps, replies, worked_seconds(moments, calls), prices),
        end=end,
        is_open=not ending,
        prompt=prompt.label if prompt else "",
        typed=bool(prompt and prompt.by == "person"),
        api_status=ending.api_status if ending else None,
        needs_you_at=_latest(blocked),
        is_question=bool(blocked and blocked[-1].action and blocked[-1].action.verb in QUESTIONS),
        background_at=_latest(s for s in steps if s.status is Status.WAITING),
        trail=shortened(item for step in steps for item in trail_of(step)),
    )
    return Turn(outline, tuple(steps))


def _all(group: list[Placed], kind: type[F]) -> list[F]:
    return [event for event, _ in group if type(event) is kind]


def _latest(steps: Iterable[Step]) -> float | None:
    return max((step.at for step in steps), default=None)


def _said(message: Message) -> Step:
    return Step(
        message.key, "prompt" if message.by_person else "message", message.at, message.label
    )


def _ending(group: list[Placed], last_step: float) -> Ending | None:
    """Another tool's hook can make an agent go on, so an ending holds only if no step follows."""
    endings = [
        event
        for _, entry in group
        for event in entry
        if type(event) is Ending and event.order >= last_step
    ]
    return max(endings, key=lambda ending: (ending.origin, ending.order), default=None)


def _closing(ending: Ending, messages: list[Message]) -> list[Step]:
    if ending.how is not End.ANSWERED:
        label = ending.label or _ENDINGS[ending.how]
        return [Step(key_of(ending), "ending", ending.at, label, ending.how.status)]
    on_record = ending.origin is Origin.FILE or (messages and messages[-1].label == ending.label)
    if on_record or not ending.label:
        return []
    return [Step(key_of(ending), "message", ending.at, ending.label)]


def _moments(
    prompt: Prompt | None, ending: Ending | None, calls: list[ToolCall], others: list[Fact]
) -> list[float]:
    facts: list[Fact | None] = [prompt, ending, *others]
    for call in calls:
        facts += [call.call, call.began, call.result]
    return [fact.at for fact in facts if fact]


def _totals(steps: list[Step], replies: list[Reply], worked: float, prices: Prices) -> Totals:
    runs = [step for step in steps if step.action and step.action.ran_tests]
    usage: dict[str, Usage] = {}
    for reply in replies:
        if reply.model:
            usage[reply.model] = usage.get(reply.model, Usage()) + reply.usage
    costs = [prices.of(reply) for reply in replies]
    spent: dict[str, float | None] = {}
    for reply, cost in zip(replies, costs, strict=True):
        so_far = spent.get(reply.model, 0)
        spent[reply.model] = None if cost is None or so_far is None else so_far + cost
    return Totals(
        tool_calls=sum(step.kind == "tool" for step in steps),
        worked_seconds=worked,
        test_runs=len(runs),
        tests_failed=any(map(_tests_failed, runs)),
        usage=tuple(usage.items()),
        priced_usd=sum(cost or 0 for cost in costs),
        # Hooks carry no tokens, so work that only they show has a cost that is not known yet.
        unpriced=None in costs
        or (not replies and any(s.kind in ("tool", "message") for s in steps)),
        spent=tuple(spent.items()),
    )


def _tests_failed(run: Step) -> bool:
    """Counts speak first: a linter on the same command line can fail the step too."""
    return run.tests.failed > 0 if run.tests else run.status is Status.FAILED
