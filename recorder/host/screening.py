"""Runs the redactor over an uploaded report, since the host cannot know who built it."""

from typing import Any

import msgspec

from recorder.report.contract import WriteRequest
from recorder.report.redact import REDACTED, Redactor
from recorder.report.redact.scanner import TokenScanner

# The contract's text fields, and their limits in code points. Redacting can make a text longer.
_LIMITS = {
    "task": {"title": 200, "ref": 200},
    "timeline": {"title": 120, "detail": 500},
    "outputs": {"title": 200, "state": 60},
    "proof": {"screenshots": 200},
    "review": {"verdict": 40, "notes": 2000},
    "stream": {"vod_id": 120},
    "": {"summary": 600, "stopped_because": 300, "models": 120, "highlights": 200},
}


_MOST = 1_000_000_000
"""No count of seconds, dollars or tests is believed above this."""


def absurdity_in(request: WriteRequest) -> str:
    """What the contract allows and no session has, if there is any."""
    steps = request.timeline
    moments = request.started_at, request.ended_at, *(step.at for step in steps)
    if not all(1970 <= at.year < 9999 for at in moments):
        return "A time"
    counts = filter(None, [request.proof.tests, *(step.tests for step in steps)])
    numbers = [request.worked_seconds, request.cost_usd, *(step.cost_usd for step in steps)]
    numbers += [number for tests in counts for number in (tests.passed, tests.failed)]
    return "A number" if any(isinstance(n, int | float) and n > _MOST for n in numbers) else ""


def screened(request: WriteRequest, scanner: TokenScanner) -> WriteRequest:
    redactor = Redactor(scanner, random_strings=False)

    def clean(value: Any, name: str, within: str) -> Any:
        if isinstance(value, dict):
            return {key: clean(inner, key, name) for key, inner in value.items()}
        if isinstance(value, list):
            return [clean(inner, name, within) for inner in value]
        if name == "url" and value:
            return value if redactor.redact(value) == value else None
        if value and (limit := _LIMITS.get(within, {}).get(name)):
            return (redactor.redact(value) or REDACTED)[:limit]
        return value

    return msgspec.convert(clean(msgspec.to_builtins(request), "", ""), WriteRequest)
