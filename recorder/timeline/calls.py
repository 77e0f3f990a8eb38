"""Joins all that hooks and transcript say about tool calls into one step each."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from msgspec.structs import replace

from recorder.model.checks import Kind
from recorder.model.events import (
    Ask,
    Asked,
    Began,
    Call,
    Finish,
    Message,
    Observed,
    Origin,
    Reply,
    Result,
    Spawned,
    ToolFact,
    Withdrawn,
)
from recorder.model.findings import Clues
from recorder.model.reasons import Reason
from recorder.model.sessions import SILENCE_SECONDS
from recorder.model.steps import ON_FILES, Action, Effect, End, Reach, Status, Step, Touch, Verb
from recorder.timeline.entries import Entry, best, key_of
from recorder.timeline.observed import with_compared, with_observed

COMMAND_NOT_FOUND = 127
QUESTIONS = (Verb.ASK, Verb.PROPOSE)

_INSTANT_SECONDS = 10
"""A file tool that took longer was waiting for approval. Old transcripts have no other sign."""

_TIMING_SLACK = 1
"""A start that is worked out from a duration can be this many seconds late."""

_INSTANT = 0.005
"""A call that took less was recorded only at its end."""

Span = tuple[float, float]


@dataclass(eq=False)
class ToolCall:
    key: str
    call: ToolFact
    began: Began | None = None
    result: Result | None = None
    finish: Finish | None = None
    child: str = ""
    asked: bool = False
    observed: Observed | None = None
    hooks: tuple[float, ...] = ()
    """When its hooks fired. Some transcripts time a call only once it is over."""

    @property
    def action(self) -> Action:
        return self.call.action or Action(Verb.TOOL)

    @property
    def is_stand_in(self) -> bool:
        return not self.call.key or (type(self.call) is Call and self.call.provisional)

    def is_settled(self, at: float) -> bool:
        """Whether no later event without an id can be about it."""
        if not self.result or self.result.at > at:
            return False
        return not (self.is_stand_in and self.result.status.is_open)

    @property
    def last_word(self) -> Result | None:
        in_background = self.result is None or self.result.status is Status.WAITING
        return (self.finish if in_background else None) or self.result

    @property
    def started_at(self) -> float:
        """When the tool itself started, as near as the records show."""
        if self.began:
            return max(self.began.at, self.call.at)
        if not self.result:
            return self.call.at
        if self.result.stopped is End.DENIED or self.action.verb in QUESTIONS:
            return self.result.at
        if self.result.seconds is not None:
            return max(self.result.at - self.result.seconds, self.call.at)
        return self.result.at if self.asked or self._slow_file_tool else self.call.at

    @property
    def _slow_file_tool(self) -> bool:
        took = self.result.at - self.call.at if self.result else 0
        return self.action.verb in ON_FILES and took > _INSTANT_SECONDS

    @property
    def wait(self) -> Span | None:
        """The time that it waited for the person."""
        result = self.result
        answered = result and (result.approved or result.stopped is End.DENIED)
        if not (self.asked or answered or self._slow_file_tool or self.action.verb in QUESTIONS):
            return None
        return self.call.at, self.started_at if result or self.began else float("inf")

    @property
    def run(self) -> Span | None:
        """The time that it is known to have run. A subagent's own steps speak for it."""
        timed = self.result and (self.began or self.result.seconds is not None)
        if not (self.result and timed) or self.action.verb in (Verb.DELEGATE, *QUESTIONS):
            return None
        return self.started_at, self.result.at

    @property
    def span(self) -> Span | None:
        """When it may have written files. A wait for approval is left out, if its end is known."""
        result = self.last_word
        if self.call.reach is Reach.NONE or (result and result.stopped is End.DENIED):
            return None
        is_timed = self.began or (self.result and self.result.seconds is not None)
        waited = self.started_at - self.call.at - _TIMING_SLACK if is_timed and self.wait else 0
        start = self.call.at + waited if waited > 0 else min((self.call.at, *self.hooks))
        if not result or result.status.is_open:
            return start, inf
        return start if result.at - start > _INSTANT else -inf, max((result.at, *self.hooks))

    def step(self) -> Step:
        step, result = self._as_asked(), self.last_word
        if self.observed:
            # A check is taken to write nothing without a snapshot, so a late one adds no doubt.
            is_harmless = self.observed.gap is Reason.LATE and self.call.reach is Reach.CHECK
            observed = (
                replace(self.observed, gap=None)
                if is_harmless and self.call.is_command
                else self.observed
            )
            return with_observed(step, observed, is_command=self.call.is_command)
        if result and result.compared:
            return with_compared(step, result)
        if step.is_edit or not step.span or step.status is Status.NEEDS_YOU:
            return step
        is_sure = step.status is Status.DONE
        if self.call.reach is Reach.ANY or (self.call.reach is Reach.NAMED and not is_sure):
            reason = Reason.UNKNOWN_TOOL if self.action.tool else Reason.COMMAND
            unknown = Touch("", Effect.UNKNOWN, reason=reason)
            return replace(step, touches=(*step.touches, unknown))
        return step

    def _as_asked(self) -> Step:
        call, action, result = self.call, self.action, self.last_word
        seconds, runs = None, (result and result.runs) or ()
        if result is None:
            blocked = action.verb in QUESTIONS or (self.asked and not self.began)
            status = Status.NEEDS_YOU if blocked else Status.RUNNING
            if action.verb is Verb.DELEGATE and not blocked:
                status = Status.WAITING
        else:
            status = result.status
            if status is Status.DONE and not all(run.passed for run in runs):
                status = Status.FAILED
            # Where only the request for approval has a time, the run's length is not known.
            timed = self.began or result.seconds is not None or not self.asked
            if timed and not status.is_open and result.stopped is not End.DENIED:
                took = result.at - self.started_at if result.seconds is None else result.seconds
                known = took > 0 or result.seconds is not None
                seconds = round(took, 3) if known else None
            action = _with_result(action, result)
        return Step(
            key=self.key,
            kind="tool",
            at=call.at,
            label=call.label,
            status=status,
            seconds=seconds,
            action=action,
            lane=call.lane,
            child=self.child,
            runs=runs,
            commits=(result and result.commits) or (),
            touches=(result and result.touches) or (),
            subjects=(result and result.subjects) or (),
            span=self.span,
            is_edit=call.reach is Reach.NAMED and not call.is_command,
            clues=self._clues(),
        )

    def _clues(self) -> Clues | None:
        """Only the first result of a call in the background names the file of its output."""
        if not self.last_word:
            return Clues(unread=(Kind.TESTS,)) if self.action.does(Verb.TEST) else None
        first, last = (one.clues if one else None for one in (self.result, self.last_word))
        if not (first and last) or first is last:
            return last or first
        acts = tuple(dict.fromkeys(first.acts + last.acts))
        return replace(last, acts=acts, logs=first.logs, logged=first.logged)


def _with_result(action: Action, result: Result) -> Action:
    ran = result.status in (Status.DONE, Status.FAILED) and result.exit_code != COMMAND_NOT_FOUND
    return replace(
        action,
        ran_tests=result.tests is not None or (ran and action.does(Verb.TEST)),
        tests=result.tests,
        exit_code=result.exit_code,
        lines=result.lines,
        links=result.links or (),
        stopped=result.stopped,
    )


def tool_calls(entries: list[Entry]) -> list[ToolCall]:
    """The calls among these entries, which are in order."""
    calls: list[ToolCall] = []
    asks = []
    for entry in entries:
        first = entry[0]
        if type(first) in (Reply, Message):
            continue
        if type(first) is Ask:
            asks.append(first)
        elif not first.key and isinstance(first, Call | Result):
            calls += _paired(first, calls)
        elif (call := best(entry, Call)) and not best(entry, Withdrawn):
            spawned = best(entry, Spawned)
            calls.append(
                ToolCall(
                    key=call.key,
                    call=call,
                    began=best(entry, Began),
                    result=_result_in(entry),
                    finish=best(entry, Finish),
                    child=spawned.child if spawned else "",
                    asked=bool(best(entry, Asked)),
                    hooks=tuple(
                        e.at for e in entry if e.origin is Origin.HOOK and type(e) in (Call, Result)
                    ),
                )
            )
    observed = {key_of(e[0]): best(e, Observed) for e in entries if Observed in map(type, e)}
    for one in calls if observed else ():
        one.observed = observed.get(one.key)
    calls = _without_twins(calls)
    for ask in asks:
        calls += _attach(ask, calls)
    return calls


def _result_in(entry: Entry) -> Result | None:
    """A hook can have the agent's comparison of the files, where the transcript lacks it."""
    result = best(entry, Result)
    if not (result and result.compared):
        return result
    own = next(event for event in entry if isinstance(event, Result) and event.compared)
    return replace(result, touches=own.touches, lines=own.lines)


def _paired(event: Call | Result, calls: list[ToolCall]) -> list[ToolCall]:
    """A result without an id belongs to the oldest like call that has neither."""
    if not isinstance(event, Result):
        return [ToolCall(key_of(event), event)]
    for call in calls:
        if not (call.call.key or call.result) and call.call.label == event.label:
            call.result = event
            return []
    return [ToolCall(key_of(event), event, result=event)]


def _without_twins(calls: list[ToolCall]) -> list[ToolCall]:
    """A stand-in gives way to the oldest like call that another origin has under its own id."""
    if not (stand_ins := [call for call in calls if call.is_stand_in]):
        return calls
    known: dict[str, list[ToolCall]] = defaultdict(list)
    for call in calls:
        if not call.is_stand_in:
            known[call.call.label].append(call)
    replaced = set()
    for call in stand_ins:
        alike = known[call.call.label]
        if twin := next((other for other in alike if _may_be_twins(call.call, other.call)), None):
            alike.remove(twin)
            replaced.add(call.key)
            twin.observed = twin.observed or call.observed
            result = call.result
            is_final = result and result.origin is Origin.FILE and not result.status.is_open
            twin.result = result if is_final else twin.result or result
    return [call for call in calls if call.key not in replaced]


def _may_be_twins(stand_in: ToolFact, other: ToolFact) -> bool:
    """A hook that gives no id gives no lane either."""
    return not stand_in.key or (other.origin is not stand_in.origin and other.lane == stand_in.lane)


def _attach(ask: Ask, calls: list[ToolCall]) -> list[ToolCall]:
    """It is about the oldest like call that was open at the time. Without one, it stands in."""
    alike = [call for call in calls if not ask.action or call.call.label == ask.label]
    still_open = [
        call
        for call in alike
        if not (over := call.began or call.result) or over.at >= ask.at
        if ask.action or (call.call.at <= ask.at and call.action.verb is not Verb.DELEGATE)
    ]
    if ask.action:
        still_open.sort(key=lambda call: call.asked)
    elif any(call.asked for call in still_open):
        return []  # A reminder of a request that is known already.
    if still_open:
        still_open[0].asked = True
    return [ToolCall(key_of(ask), ask, asked=True)] if ask.action and not alike else []


def seconds_spent(moments: list[float], calls: list[ToolCall], until: float) -> tuple[float, float]:
    """The time worked, without long silences, and the time in which only the person could go on.

    `until` is when the turn's next segment takes over, or infinite.
    """
    if not moments:
        return 0, 0
    last = max(moments) if until == inf else until
    # Each change is (time, tools starting to run, tools starting to wait).
    changes = [(moment, 0, 0) for moment in [*moments, last]]
    for call in calls:
        if run := call.run:
            changes += [(run[0], 1, 0), (run[1], -1, 0)]
        if wait := call.wait:
            changes += [(wait[0], 0, 1), (min(wait[1], last), 0, -1)]
    total, waited, running, waiting = 0.0, 0.0, 0, 0
    for (start, runs, waits), (end, _, _) in pairwise(sorted(changes)):
        if end > last:
            break
        running += runs
        waiting += waits
        if running > 0 or (waiting <= 0 and end - start < SILENCE_SECONDS):
            total += end - start
        elif waiting > 0:
            waited += end - start
    return total, waited
