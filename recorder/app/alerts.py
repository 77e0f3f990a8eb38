"""Decides when a session calls for the person, and tells the desktop."""

import time
from typing import NamedTuple

from recorder.agents import agent_title
from recorder.model.sessions import Session
from recorder.model.steps import Status

_FRESH_SECONDS = 60
"""A session that ended longer ago is history coming in, not news."""

_WORDS = {
    "permission": "needs your permission",
    "question": "has a question",
    Status.DONE: "has finished",
    Status.FAILED: "has failed",
}


class Alert(NamedTuple):
    session: Session
    words: str
    """They name the agent, and nothing of the session."""


class AlertTracker:
    def __init__(self) -> None:
        self._started_at = time.time()
        self._told: dict[str, tuple[object, ...]] = {}

    def alert(self, session: Session) -> Alert | None:
        """It alerts once for each request, and for each turn that ends from now on."""
        over_at = max(self._started_at, time.time() - _FRESH_SECONDS)
        if not session.asks and session.ended_at < over_at:
            return None
        if not (words := _WORDS.get(session.asks or session.state)):
            return None
        if session.is_failing and session.state is Status.DONE:
            words = "has finished with a failing check"
        occasion = words, session.turns, session.totals.tool_calls if session.asks else 0
        if self._told.get(session.id) == occasion:
            return None
        self._told[session.id] = occasion
        return Alert(session, f"{agent_title(session.agent)} {words}")
