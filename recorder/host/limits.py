"""Bounds what a client can hold or cause: its time, the connections, and lines in the log."""

import asyncio
import logging
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

REQUEST_SECONDS = 25
"""It counts from connecting, or from the last answer, until the next answer is out."""
MAX_CONNECTIONS = 200
"""Under the 256 files that macOS lets a process open."""
LOG_LINES_AN_HOUR = 30


class BoundedProtocol(H11Protocol):
    """uvicorn times a connection only between requests."""

    _deadline: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        # The one that has stalled longest goes, so stalling clients cannot keep others out.
        others = [c for c in self.connections if isinstance(c, BoundedProtocol)]
        if len(others := [c for c in others if not c.transport.is_closing()]) >= MAX_CONNECTIONS:
            min(others, key=lambda other: other._deadline.when()).transport.abort()
        super().connection_made(transport)
        self._deadline = self.loop.call_later(REQUEST_SECONDS, transport.abort)

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self.transport.abort)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)


class FewLines(logging.Filter):
    """Anyone can cause a warning, by sending what is no HTTP."""

    _hour, _lines = 0.0, 0

    def filter(self, record: logging.LogRecord) -> bool:
        hour = time.time() // 3600
        self._hour, self._lines = hour, self._lines + 1 if hour == self._hour else 1
        if self._lines == LOG_LINES_AN_HOUR:
            record.msg, record.args = "No more is logged in this hour.", ()
        return self._lines <= LOG_LINES_AN_HOUR
