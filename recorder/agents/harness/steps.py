"""A harness's steps as events. The session is one turn, and the last word on a step stands."""

from collections.abc import Iterable, Iterator
from math import inf

import msgspec

from recorder.agents.harness.contracts import STREAM_STATUS, AgentStep, StreamStep, parse
from recorder.agents.kit.records import EventPlace, remember
from recorder.agents.kit.stores import Reader
from recorder.model.checks import Tests
from recorder.model.events import Call, Ending, Event, Invocation, Origin, Prompt, Reply, Result
from recorder.model.steps import End, Status, Verb
from recorder.system.decoding import Unreadable
from recorder.system.errors import Problem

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


class Steps(Reader):
    lines: int = 0
    first_at: float = 0
    steps: dict[str, _Step] = msgspec.field(default_factory=dict)
    """They are kept by id or, for a contract without ids, by title."""
    last: _Step | None = None
    end: End = End.ANSWERED
    ended_at: float = 0

    def read(self, line: bytes) -> Iterable[Event]:
        try:
            sent = parse(line)
        except Problem as problem:
            raise Unreadable from problem
        self.lines += 1
        return self._events(sent)

    def _events(self, sent: StreamStep | AgentStep) -> Iterator[Event]:
        edition, tests = self.lines, None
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
        start = EventPlace(Origin.FILE, step.at, _TURN)
        end = start._replace(at=max(ended_at.timestamp(), step.at))
        invocation = Invocation(tool="", verb=Verb.STEP, subject=sent.title)
        if step.at < (self.first_at or inf):
            self.first_at, name = step.at, self.file.session_id
            yield Prompt(_TURN, *start, body=name, order=_FIRST, edition=edition, by="agent")
        yield Call(
            step.key,
            *start,
            body=sent.title,
            order=step.order,
            edition=edition,
            invocation=invocation,
        )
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
        if not self.last or step.order >= self.last.order:
            self.last, self.end = step, End.FAILED if red else _ENDS.get(status, End.ANSWERED)
        self.ended_at = max(self.ended_at, end.at)
        # An ending holds only if no step follows it, so while one is open it goes before the last.
        going = any(known.is_open for known in self.steps.values())
        order = self.last.order + (-_TICK if going else _TICK)
        close = start._replace(at=self.ended_at)
        yield Ending("", *close, order=order, edition=edition, how=self.end)

    def _step(self, name: str, at: float, *, reopens: bool) -> _Step:
        """The step that a line is about: a known one, or a new one."""
        known = self.steps.get(name)
        if known and (reopens or known.is_open or known.at == at):
            return known
        # Steps that share a time keep the order in which they came.
        order = self.last.order + _TICK if self.last and self.last.at == at else at
        step = _Step(key=name if reopens else f"{name} {at}", at=at, order=order)
        self.steps.pop(name, None)
        remember(self.steps, name, step)
        return step
