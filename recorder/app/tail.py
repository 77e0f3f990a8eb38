"""Gives a session's steps as a report would name them, in OpenVibe's two step contracts."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime

import msgspec
from msgspec import UNSET

from recorder.agents.harness import AGENT as HARNESS
from recorder.agents.harness.contracts import (
    AgentStep,
    StepTests,
    StreamStep,
)
from recorder.app.reports import ReportBuilder, saved_edits
from recorder.index.sessions import as_of_now, with_steps
from recorder.ingest.archive import Archive
from recorder.ingest.follow import Follower
from recorder.ingest.recent import take_in_recent
from recorder.model.checks import Tests
from recorder.model.sessions import Session
from recorder.model.steps import Status, Step
from recorder.report.contract import ReportStep
from recorder.vault.labels import ref_of_session


def tail(
    archive: Archive, id: str, *, as_agent_steps: bool, follow: bool, with_names: bool
) -> Iterator[bytes]:
    """Each tool call as a report would name it. With `follow`, again whenever it changes."""
    numbers: dict[tuple[str, int], int] = {}
    told: dict[int, tuple[Status, Tests | None]] = {}
    for session, steps in _versions(archive, id, follow):
        # A provisional step comes back under another key, so its label and rank identify it.
        ranks: Counter[str] = Counter()
        news = []
        for step in steps:
            if step.action:
                name = step.key if session.agent == HARNESS.name else step.label
                ranks[name] += 1
                number = numbers.setdefault((name, ranks[name]), len(numbers) + 1)
                if told.get(number) != (step.status, step.tests):
                    told[number] = step.status, step.tests
                    news.append((f"{id}-{number}", step))
        if news:
            edits = saved_edits(archive.folders, id, names=with_names)
            news = [(key, step) for key, step in news if step.key not in edits.without_steps]
            builder = ReportBuilder(archive, id, with_names=with_names)
            lines = builder.lines([step for _, step in news], edits)
            for (key, step), shown in zip(news, lines, strict=True):
                yield msgspec.json.encode(
                    _agent_step(key, step, shown) if as_agent_steps else _stream_step(shown)
                )


def _versions(archive: Archive, id: str, follow: bool) -> Iterator[tuple[Session, list[Step]]]:
    def current(_: Archive) -> tuple[Session, list[Step]]:
        if not archive.is_complete:
            take_in_recent(archive)
        return with_steps(archive.index, id)

    session, steps = archive.retry_after_rebuild(current)
    yield session, steps
    if not follow:
        return
    revision = -1
    with closing(Follower(archive, threading.Event())) as follower:
        for _ in follower.ticks(lambda work: archive.retry_after_rebuild(lambda _: work())):
            follower.follow(ref_of_session(session))
            if archive.index.revision != revision or as_of_now(session) != session:
                revision = archive.index.revision
                session, steps = archive.retry_after_rebuild(current)
                yield session, steps


def _stream_step(shown: ReportStep) -> StreamStep:
    tests = StepTests(shown.tests.passed, shown.tests.failed) if shown.tests else UNSET
    return StreamStep(
        at=shown.at,
        title=shown.title,
        status=shown.status,
        detail=shown.detail or UNSET,
        tests=tests,
    )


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
