"""A harness's steps as events. The session is one turn, and the last word on a step stands."""

from collections.abc import Iterable, Iterator

import msgspec

from recorder.agents.calls import remember
from recorder.agents.harness.contracts import STREAM_STATUS, AgentStep, StreamStep, parse
from recorder.agents.records import Place, Unreadable, restored
from recorder.checks import Tests
from recorder.errors import Problem
from recorder.events import Call, Ending, Event, Invocation, Origin, Prompt, Reply, Result
from recorder.model import End, Status, Verb

_TURN = "turn"
_FIRST = 1.0
"""An order before that of any step."""

_TICK = 1e-6
_ENDS = {Status.FAILED: End.FAILED, Status.STOPPED: End.SKIPPED}


class _Step(msgspec.Struct, array_like=True):
    key: str
    at: float
    order: float
    is_open: bool = True


class _State(msgspec.Struct, omit_defaults=True):
    lines: int = 0
    first_at: float = 0
    steps: dict[str, _Step] = {}
    """By id or, for a contract without ids, by title."""
    last: _Step | None = None
    end: End = End.ANSWERED
    ended_at: float = 0


class Steps:
    def __init__(self, name: str, state: bytes) -> None:
        self._name = name
        self._state = restored(state, _State)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes) -> Iterable[Event]:
        try:
            sent = parse(line)
        except Problem as problem:
            raise Unreadable from problem
        self._state.lines += 1
        return self._events(sent)

    def _events(self, sent: StreamStep | AgentStep) -> Iterator[Event]:
        state, edition, tests = self._state, self._state.lines, None
        if isinstance(sent, StreamStep):
            status, text, ended_at = STREAM_STATUS[sent.status], sent.detail or "", sent.at
            step = self._step(f"title {sent.title}", sent.at.timestamp(), reopens=False)
            tests = Tests(sent.tests.passed, sent.tests.failed) if sent.tests else None
        else:
            status, text, ended_at = (
                sent.status,
                sent.reason or "",
                sent.ended_at or sent.started_at,
            )
            step = self._step(f"id {sent.step_id}", sent.started_at.timestamp(), reopens=True)
        step.is_open = status.is_open
        start = Place(Origin.FILE, step.at, _TURN)
        end = start._replace(at=max(ended_at.timestamp(), step.at))
        invocation = Invocation("", Verb.STEP, sent.title)
        state.first_at = min(state.first_at or step.at, step.at)
        first = start._replace(at=state.first_at)
        yield Prompt(_TURN, *first, body=self._name, order=_FIRST, edition=edition, by="agent")
        yield Call(step.key, *start, sent.title, step.order, edition, invocation=invocation)
        red = bool(tests and tests.failed)
        yield Result(
            step.key,
            *end,
            body=text,
            edition=edition,
            invocation=invocation,
            status=status,
            stopped=End.SKIPPED if status is Status.STOPPED else None,
            seconds=end.at - step.at or None,
            tests=tests,
        )
        if isinstance(sent.cost_usd, float):
            yield Reply(f"cost {step.key}", *start, edition=edition, usd=sent.cost_usd)
        if not state.last or step.order >= state.last.order:
            state.last, state.end = step, End.FAILED if red else _ENDS.get(status, End.ANSWERED)
        state.ended_at = max(state.ended_at, end.at)
        # An ending holds only if no step follows it, so while one is open it goes before them all.
        going = any(known.is_open for known in state.steps.values())
        order = _FIRST if going else state.last.order + _TICK
        close = start._replace(at=state.ended_at)
        yield Ending("", *close, order=order, edition=edition, how=state.end)

    def _step(self, name: str, at: float, *, reopens: bool) -> _Step:
        """The step that a line is about: a known one, or a new one."""
        state = self._state
        known = state.steps.get(name)
        if known and (reopens or known.is_open or known.at == at):
            return known
        # Steps that share a time keep the order in which they came.
        order = state.last.order + _TICK if state.last and state.last.at == at else at
        step = _Step(name if reopens else f"{name} {at}", at, order)
        state.steps.pop(name, None)
        remember(state.steps, name, step)
        return step
