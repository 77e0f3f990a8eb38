"""What every request passes first, and what every answer carries."""

import math
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recorder.report.page import content_policy, too_many_requests

BURST = 120
PER_SECOND = 5

_REMEMBERED_CLIENTS = 10_000


def problem(status: int, code: str, detail: str) -> JSONResponse:
    """Both of OpenVibe's error shapes at once: its share routes say `error` for `detail`."""
    body = {"status": status, "code": code, "detail": detail, "error": detail}
    return JSONResponse(body, status, media_type="application/problem+json")


def _slow_down(path: str, seconds: int) -> Response:
    answer: Response = problem(429, "rate.limited", "Too many requests.")
    if path == "/" or path.startswith("/s/"):
        answer = HTMLResponse(too_many_requests(seconds), 429)
    answer.headers["Retry-After"] = str(seconds)
    return answer


class Guard:
    """Limits each caller's rate, and closes every answer to scripts, frames and caches."""

    def __init__(self, app: ASGIApp, caller: Callable[[Request], str]) -> None:
        self._caller = caller
        self._app = app
        self._paid_until: dict[str, float] = {}
        self._headers = {
            "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            # A cached page would outlive being taken back.
            "Cache-Control": "no-store",
            "X-Robots-Tag": "noindex, nofollow",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (wait := self._wait(self._caller(Request(scope)))):
            app = _slow_down(scope["path"], wait)
        await app(scope, receive, send_guarded)

    def _wait(self, client: str) -> int:
        """Seconds until this client may ask again, or 0."""
        now = time.monotonic()
        until = max(self._paid_until.pop(client, now), now)
        over = until - now - BURST / PER_SECOND
        self._paid_until[client] = until if over > 0 else until + 1 / PER_SECOND
        if len(self._paid_until) > _REMEMBERED_CLIENTS:
            del self._paid_until[next(iter(self._paid_until))]
        return math.ceil(max(over, 0))
