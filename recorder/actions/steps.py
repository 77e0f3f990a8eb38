"""Steps in from any harness, and out again, in OpenVibe's two step contracts."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from io import BufferedIOBase
from typing import NamedTuple

import msgspec
from msgspec import UNSET

from recorder.actions.reporting import Material, saved_edits
from recorder.actions.sessions import address_of, with_steps
from recorder.agents.harness import REJECTED, STEPS, Harness
from recorder.agents.harness.contracts import (
    MAX_LINE_BYTES,
    AgentStep,
    StepTests,
    StreamStep,
    parse,
)
from recorder.capture.archive import Archive
from recorder.capture.follow import Follower
from recorder.capture.intake import Intake
from recorder.capture.sources import Address
from recorder.checks import Tests
from recorder.errors import Problem
from recorder.model import Session, Status, Step
from recorder.report.contract import ReportStep

MAX_NAME = 200

_READ_BYTES = 1 << 18
_FOLLOW_SECONDS = 0.25


class Recorded(NamedTuple):
    id: str
    kept: int
    rejected: int


def record(archive: Archive, name: str, stream: BufferedIOBase) -> Recorded:
    """Each line is on the disk as soon as it has arrived. Bad ones are told, and kept apart."""
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise Problem(f"--session takes a name of 1 to {MAX_NAME} printable characters.")
    address, number, kept, rejected = Address(Harness.name, name), 0, 0, 0
    for batch in _batches(stream):
        files: dict[str, list[bytes]] = {STEPS: [], REJECTED: []}
        for line in batch:
            number += 1
            try:
                if line.strip().removeprefix(b"\xef\xbb\xbf"):
                    parse(line)
                    files[STEPS].append(line)
            except Problem as problem:
                archive.tell(f"Line {number}: {problem}.")
                files[REJECTED].append(line)
        kept, rejected = kept + len(files[STEPS]), rejected + len(files[REJECTED])
        with archive.writing():
            archive.reopen_if_replaced()
            if refusal := Intake(archive).add_lines(address, os.getcwd(), files):
                raise Problem(refusal)
    return Recorded(address.id, kept, rejected)


def _batches(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """The lines that have arrived so far. Of one that is too long, only the start is held."""
    rest = b""
    while data := stream.read1(_READ_BYTES):
        *lines, rest = (rest + data).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        if lines:
            yield lines
    if rest:
        yield [rest]


def tail(archive: Archive, id: str, *, as_agent_steps: bool, follow: bool) -> Iterator[bytes]:
    """Each tool call as a report would name it. With `follow`, again whenever it changes."""
    numbers: dict[tuple[str, int], int] = {}
    told: dict[int, tuple[Status, Tests | None]] = {}
    for session, steps in _versions(archive, id, follow):
        # A provisional step comes back under another key, so its label and rank identify it.
        ranks: Counter[str] = Counter()
        news = []
        for step in steps:
            if step.action:
                name = step.key if session.agent == Harness.name else step.label
                ranks[name] += 1
                number = numbers.setdefault((name, ranks[name]), len(numbers) + 1)
                if told.get(number) != (step.status, step.tests):
                    told[number] = step.status, step.tests
                    news.append((f"{id}-{number}", step))
        if news:
            edits = saved_edits(archive.folders, id)
            news = [(key, step) for key, step in news if step.key not in edits.without_steps]
            lines = Material(archive, id).lines([step for _, step in news], edits)
            for (key, step), shown in zip(news, lines, strict=True):
                yield msgspec.json.encode(
                    _agent_step(key, step, shown) if as_agent_steps else _stream_step(shown)
                )


def _versions(archive: Archive, id: str, follow: bool) -> Iterator[tuple[Session, list[Step]]]:
    session, steps = with_steps(archive, id)
    yield session, steps
    if not follow:
        return
    wake, revision = threading.Event(), -1
    with closing(Follower(archive, wake)) as follower:
        while True:
            follower.keep_an_eye_on(address_of(session))
            follower.take_hooks()
            follower.take_files()
            if archive.index.revision != revision or session.state.is_open:
                revision = archive.index.revision
                session, steps = with_steps(archive, id)
                yield session, steps
            if wake.wait(_FOLLOW_SECONDS):
                time.sleep(0.02)
            wake.clear()


def _stream_step(shown: ReportStep) -> StreamStep:
    tests = StepTests(shown.tests.passed, shown.tests.failed) if shown.tests else UNSET
    return StreamStep(shown.at, shown.title, shown.status, shown.detail or UNSET, tests)


def _agent_step(key: str, step: Step, shown: ReportStep) -> AgentStep:
    over = None if step.status.is_open else round(step.at + (step.seconds or 0), 3)
    return AgentStep(
        step_id=key,
        mode="code",
        product="stepreel",
        title=shown.title,
        status=step.status,
        started_at=shown.at,
        ended_at=datetime.fromtimestamp(over, UTC) if over else None,
        reason=shown.detail if step.status in (Status.FAILED, Status.STOPPED) else None,
    )
