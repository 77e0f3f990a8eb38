"""Works out how a session and its steps stand at the time that they are shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Standing
from recorder.model.findings import Clues, Finding, FindingKind
from recorder.model.reasons import Reason
from recorder.model.sessions import Session, Stop, Turn, TurnSummary
from recorder.model.steps import OPEN, End, Rewind, Status, Step, Verb
from recorder.model.text import count
from recorder.timeline.file_history import outlasts_undo

_MAY_BE_SETTLED = (FindingKind.UNTESTED, FindingKind.SUBSET_ONLY)
"""Tests may have run after a recording stopped."""


def cut_off(session: Session, stop: Stop) -> Session:
    """The agent went on unseen, so neither its changes nor its green checks are the last word."""
    checks = tuple(
        replace(check, standing=Standing.STALE)
        if check.standing is Standing.PASSING and check.kind not in DELIVERY
        else check
        for check in session.checks
    )
    findings = [finding for finding in session.findings if finding.kind not in _MAY_BE_SETTLED]
    findings.append(Finding(FindingKind.CHANGED_SINCE_TESTED, "cut off"))
    return replace(
        session,
        stop=stop,
        state=Status.STOPPED,
        end=End.UNRECORDED,
        api_status=None,
        asks=None,
        doing=None,
        presence=replace(session.presence, left=True),
        net=replace(session.net, partial=True),
        gaps=tuple(dict.fromkeys([*session.gaps, Reason.STOPPED])),
        checks=checks,
        findings=tuple(findings),
        verdict=Standing.STALE if session.verdict is Standing.PASSING else session.verdict,
    )


def steps_of(session: Session, turns: Sequence[Turn]) -> list[Step]:
    """The steps, in order of time, of a session that went through `as_of_now`."""
    steps = []
    if inherited := [turn.outline for turn in turns if turn.outline.inherited]:
        label = f"{count(len(inherited), 'turn')} inherited from an earlier session"
        steps.append(
            Step(key="inherited", kind="inherited", at=inherited[0].started_at, label=label)
        )
    for turn in turns:
        going = turn is turns[-1] and turn.outline.is_open
        own = [
            _settled(step, session, turn.outline, going) if step.status in OPEN else step
            for step in turn.steps
        ]
        steps += (as_rewound(step, how) for step in own) if (how := turn.outline.rewound) else own
    return steps


def as_rewound(step: Step, how: Rewind) -> Step:
    """Its checks and claims no longer count. A commit or a push has happened all the same."""
    action = replace(step.action, ran_tests=False, tests=None) if step.action else None
    runs = tuple(run for run in step.runs if run.kind in DELIVERY and run.passed)
    clues = step.clues and Clues(writing=step.clues.writing, acts=step.clues.acts)
    if how is Rewind.FILES:
        action = action and replace(action, changes=False)
        step = replace(step, touches=tuple(filter(outlasts_undo, step.touches)), is_observed=True)
    return replace(step, action=action, runs=runs, clues=clues, rewound=True)


def _settled(step: Step, session: Session, turn: TurnSummary, going: bool) -> Step:
    """An open step is over with its turn, or with its agent if it can outlive the turn."""
    outlives = step.status is Status.WAITING or step.lane
    if session.state.is_open and step.at >= session.presence.since and (going or outlives):
        return step
    cut_short = turn.end in (End.INTERRUPTED, End.DENIED) and step.status is not Status.WAITING
    why = End.UNRECORDED if session.stop else End.DIED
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
                # A step that starts several subagents names their group.
                names = [name for name in lanes if child in (name, name.partition("/")[0])]
                inner = [own for name in names for own in lanes.pop(name)]
                pending += [(own, depth + 1) for own in reversed(inner)]


def _children(steps: list[Step], lanes: dict[str, list[Step]]) -> dict[str, str]:
    """The lane that each step started. Hooks name it only at the end, so until then time tells."""
    children = {step.key: step.child for step in steps if step.child}
    linked = {"", *children.values()}
    starters = [s for s in steps if s.action and s.action.verb is Verb.DELEGATE and not s.child]
    for lane, inner in lanes.items():
        if lane.partition("/")[0] in linked:
            continue
        for starter in starters:
            over = starter.seconds is not None and starter.at + starter.seconds < inner[0].at
            if starter.key not in children and starter.at <= inner[0].at and not over:
                children[starter.key] = lane
                break
    return children
