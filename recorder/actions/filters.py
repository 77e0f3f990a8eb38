"""Narrows a list of sessions, in the same way for `list`, `stats` and the window."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from recorder.model import Session


class Filter(NamedTuple):
    agent: str | None = None
    project: str | None = None
    """Its name."""
    folder: str | None = None
    """Its root, which will do in place of the name."""
    within: float | None = None
    """Active in the last so many seconds."""
    tests: str | None = None
    """`failing` now, or `failed` at some time."""

    @property
    def since(self) -> float:
        return float("-inf") if self.within is None else time.time() - self.within

    def apply(self, sessions: Sequence[Session]) -> Sequence[Session]:
        if self == Filter():
            return sessions
        since = self.since
        return [
            session
            for session in sessions
            if self.agent in (None, session.agent)
            and (
                self.project in (None, session.project.name) or self.folder == session.project.root
            )
            and session.ended_at >= since
            and (self.tests != "failed" or session.totals.tests_failed)
            and (self.tests != "failing" or session.has_failing_tests)
        ]
