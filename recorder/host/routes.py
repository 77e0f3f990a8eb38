"""OpenVibe.Report's routes, plus DELETE, and the page at /s/<id>."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from recorder.decoding import decode
from recorder.errors import Problem
from recorder.host.database import Audience, HostDatabase, Stored
from recorder.host.guard import Guard, problem
from recorder.host.screening import screened
from recorder.report.contract import MAX_BYTES, Report, Visibility, WriteRequest, new_id, recast
from recorder.report.redact.scanner import TokenScanner
from recorder.report.render import as_html

T = TypeVar("T")

_AUDIENCE: dict[Visibility, Audience] = {
    "public": "public",
    "unlisted": "link",
    "private": "private",
}
_VISIBILITY: dict[Audience, Visibility] = {"public": "public", "link": "unlisted"}
_MAX_DAYS = 30
_MAX_LISTED = 200


class _Refusal(Exception):
    """Its arguments are those of `problem`."""


class _Sharing(msgspec.Struct):
    audience: Audience


def application(
    database: HostDatabase,
    scanner: Callable[[], TokenScanner],
    address: str,
    more: Sequence[Route] = (),
) -> ASGIApp:
    """`address` is the host's public one, from which links are made."""
    host = _Host(database, scanner, address)
    routes = [
        Route("/", lambda request: PlainTextResponse("This is a stepreel report host.\n")),
        Route("/s/{id}", host.page),
        Route("/api/v1/me/session-reports", host.upload, methods=["POST"]),
        Route("/api/v1/me/session-reports", host.mine),
        Route("/api/v1/session-reports/{id}", host.report),
        Route("/api/v1/session-reports/{id}", host.delete, methods=["DELETE"]),
        Route("/api/v1/session-report/{id}/share", host.sharing, methods=["GET", "PUT"]),
        *more,
    ]
    handlers: dict[Any, Callable[[Request, Exception], Response]] = {
        _Refusal: lambda request, refusal: problem(*refusal.args),
        Problem: lambda request, error: problem(503, "report.no_redactor", "Try again later."),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers))


class _Host:
    def __init__(
        self, database: HostDatabase, scanner: Callable[[], TokenScanner], address: str
    ) -> None:
        self._database = database
        self._scanner = scanner
        self._address = address

    async def page(self, request: Request) -> Response:
        if not (stored := self._readable(request)):
            return PlainTextResponse("There is no report here.\n", 404)
        page = HTMLResponse(as_html(_shown(stored), self._link(stored.report.id)))
        if stored.audience == "public":
            page.headers["X-Robots-Tag"] = "all"
        return page

    async def upload(self, request: Request) -> Response:
        owner = self._signed_in(request)
        sent = await _body(request, WriteRequest, "report.invalid")
        if not all(1970 <= at.year < 9999 for at in (sent.started_at, sent.ended_at)):
            raise _Refusal(400, "report.invalid", "A time is out of range.")
        clean = await run_in_threadpool(lambda: screened(sent, self._scanner()))
        report = recast(clean, Report, id=new_id("rps"), owner=owner)
        id = self._database.add(report, sent.task.ref, _AUDIENCE[report.visibility])
        created = id == report.id
        answer = {"id": id, "url": self._link(id), "created": created}
        return JSONResponse(answer, 201 if created else 200)

    async def mine(self, request: Request) -> Response:
        owner = self._signed_in(request)
        asked = request.query_params.get("days", "")
        days = min(int(asked), _MAX_DAYS) if asked.isdecimal() and len(asked) < 9 else _MAX_DAYS
        recent = self._database.recent(owner, time.time() - days * 86400, _MAX_LISTED)
        return JSONResponse({"days": days, "reports": [_described(stored) for stored in recent]})

    async def report(self, request: Request) -> Response:
        if not (stored := self._readable(request)):
            raise _not_found()
        return JSONResponse(_described(stored))

    async def delete(self, request: Request) -> Response:
        if not self._database.delete(request.path_params["id"], self._signed_in(request)):
            raise _not_found()
        return Response(status_code=204)

    async def sharing(self, request: Request) -> Response:
        stored = self._database.get(request.path_params["id"])
        if not stored or stored.report.owner != self._person(request):
            raise _Refusal(404, "share.not_found", "You have no such report.")
        audience = stored.audience
        if request.method == "PUT":
            audience = (await _body(request, _Sharing, "share.invalid")).audience
            self._database.set_audience(stored.report.id, audience)
        return JSONResponse({"audience": audience})

    def _readable(self, request: Request) -> Stored | None:
        stored = self._database.get(request.path_params["id"])
        if stored and (
            stored.audience in _VISIBILITY or stored.report.owner == self._person(request)
        ):
            return stored
        return None

    def _person(self, request: Request) -> str | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return self._database.owner_of(token.strip()) if scheme.lower() == "bearer" else None

    def _signed_in(self, request: Request) -> str:
        if not (owner := self._person(request)):
            raise _Refusal(401, "auth.sign_in_required", "This needs a valid token.")
        return owner

    def _link(self, id: str) -> str:
        return f"{self._address}/s/{id}"


async def _body(request: Request, kind: type[T], code: str) -> T:
    if "json" not in request.headers.get("Content-Type", "").lower():
        raise _Refusal(415, code, "The body must be application/json.")
    body = b""
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_BYTES:
            raise _Refusal(413, "report.too_large", "The body is over 64 KiB.")
    try:
        return decode(body, kind, strict=True)
    except ValueError as error:
        raise _Refusal(400, code, str(error)[:200]) from error


def _not_found() -> _Refusal:
    return _Refusal(404, "report.session_not_found", "There is no such report.")


def _shown(stored: Stored) -> Report:
    return replace(stored.report, visibility=_VISIBILITY.get(stored.audience, "private"))


def _described(stored: Stored) -> dict[str, Any]:
    created_at = datetime.fromtimestamp(stored.created_at, UTC).isoformat()
    fields: dict[str, Any] = msgspec.to_builtins(_shown(stored))
    return fields | {"created_at": created_at, "audience": stored.audience}
