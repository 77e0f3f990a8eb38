"""OpenVibe.Report's routes, plus DELETE and an upload with its terms, and the page at /s/<id>."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from recorder.host.database import Added, Audience, HostDatabase, Stored
from recorder.host.guard import Guard, problem
from recorder.host.screening import absurdity_in, screened
from recorder.report.contract import MAX_BYTES, Report, Visibility, WriteRequest, new_id, recast
from recorder.report.page import Hosting, Listed, as_html, listing, missing, past_the_list
from recorder.report.redact.scanner import TokenScanner
from recorder.system.decoding import decode
from recorder.system.errors import Problem

T = TypeVar("T")

_AUDIENCE: dict[Visibility, Audience] = {
    "public": "public",
    "unlisted": "link",
    "private": "private",
}
_VISIBILITY: dict[Audience, Visibility] = {"public": "public", "link": "unlisted"}
_Lifetime = Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None
_PAGE = 25
_MAX_DAYS = 30
_MAX_LISTED = 200


class _Refusal(Exception):
    """Its arguments are those of `problem`."""


class _Sharing(msgspec.Struct):
    audience: Audience
    expires_in: _Lifetime = None


class _Upload(msgspec.Struct, forbid_unknown_fields=True):
    report: WriteRequest
    expires_in: _Lifetime = None


def application(
    database: HostDatabase,
    scanner: TokenScanner | None,
    address: str,
    more: Sequence[Route] = (),
) -> ASGIApp:
    """`address` is the host's public one, from which links are made."""
    host = _Host(database, scanner, address)
    routes = [
        Route("/", host.front_page),
        Route("/s/{id}", host.page),
        Route("/api/v1/me/session-reports", host.upload, methods=["POST"]),
        Route("/api/v1/me/session-reports", host.mine),
        Route("/api/v1/me/shares", host.upload_with_terms, methods=["POST"]),
        Route("/api/v1/session-reports/{id}", host.report),
        Route("/api/v1/session-reports/{id}", host.delete, methods=["DELETE"]),
        Route("/api/v1/session-report/{id}/share", host.sharing, methods=["GET", "PUT"]),
        *more,
    ]
    handlers: dict[Any, Callable[[Request, Exception], Response]] = {
        404: lambda request, error: host.nothing_here(),
        ClientDisconnect: lambda request, error: Response(status_code=400),
        _Refusal: lambda request, refusal: problem(*refusal.args),
        Problem: lambda request, error: problem(503, "report.no_redactor", "Try again later."),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers), host.caller)


class _Host:
    def __init__(self, database: HostDatabase, scanner: TokenScanner | None, address: str) -> None:
        self._database = database
        self._scanner = scanner
        self._address = address

    def caller(self, request: Request) -> str:
        """An office or a proxy has one address for many people, and readers have no token.

        So a token counts for its person, and an address for each report that it may read apart.
        """
        if person := self._person(request):
            return person
        stored = self._database.get(request.url.path.rpartition("/")[2])
        is_open = stored and stored.audience in _VISIBILITY
        page = request.url.path if is_open or request.url.path == "/" else ""
        return f"{request.client.host if request.client else ''} {page}"

    async def front_page(self, request: Request) -> Response:
        asked = request.query_params.get("page", "1")
        number = int(asked) if asked.isascii() and asked.isdecimal() and len(asked) < 7 else 0
        place = {"limit": _PAGE + 1, "after": (number - 1) * _PAGE}
        found = self._database.newest(only_public=True, **place) if number else []
        if not found and number != 1:
            return HTMLResponse(past_the_list(f"{self._address}/"), 404)
        listed = [
            Listed(report=one.report, person=one.person, shared_at=one.created_at)
            for one in found[:_PAGE]
        ]
        return HTMLResponse(listing(listed, number, has_more=len(found) > _PAGE))

    async def page(self, request: Request) -> Response:
        if not (stored := self._readable(request)):
            return self.nothing_here()
        report = _shown(stored)
        hosting = Hosting(
            url=self._link(report.id),
            front_page=f"{self._address}/",
            person=stored.person,
            shared_at=stored.created_at,
            expires_at=stored.expires_at,
        )
        page = HTMLResponse(as_html(report, hosting, badge=report.visibility))
        if stored.audience == "public":
            page.headers["X-Robots-Tag"] = "all"
        return page

    def nothing_here(self) -> Response:
        return HTMLResponse(missing(f"{self._address}/"), 404)

    async def upload(self, request: Request) -> Response:
        owner = self._signed_in(request)
        answer, _ = await self._store(owner, await _body(request, WriteRequest, "report.invalid"))
        return JSONResponse(answer, 201 if answer["created"] else 200)

    async def upload_with_terms(self, request: Request) -> Response:
        """Other hosts lack this route, so a client never hands them a report on these terms."""
        owner = self._signed_in(request)
        sent = await _body(request, _Upload, "report.invalid")
        answer, added = await self._store(owner, sent.report, sent.expires_in)
        terms = _terms(added.audience, added.expires_at)
        return JSONResponse(answer | terms, 201 if answer["created"] else 200)

    async def _store(
        self, owner: str, sent: WriteRequest, expires_in: float | None = None
    ) -> tuple[dict[str, Any], Added]:
        if absurd := absurdity_in(sent):
            raise _Refusal(400, "report.invalid", f"{absurd} is out of range.")
        clean = await run_in_threadpool(screened, sent, self._scanner) if self._scanner else sent
        report = recast(clean, Report, id=new_id("rps"), owner=owner)
        expires_at = None if expires_in is None else time.time() + expires_in
        added = self._database.add(report, sent.task.ref, _AUDIENCE[report.visibility], expires_at)
        return {
            "id": added.id,
            "url": self._link(added.id),
            "created": added.id == report.id,
        }, added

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
        stored, person = self._database.get(id := request.path_params["id"]), self._person(request)
        if not stored and person and self._database.once_held(id, person):
            raise _Refusal(404, "share.gone", "That report has been removed.")
        if not stored or stored.report.owner != person:
            raise _Refusal(404, "share.not_found", "You have no such report.")
        audience, expires_at = stored.audience, stored.expires_at
        if request.method == "PUT":
            wanted = await _body(request, _Sharing, "share.invalid")
            self._database.set_audience(stored.report.id, audience := wanted.audience)
            if wanted.expires_in is not None:
                self._database.set_expiry(
                    stored.report.id, expires_at := time.time() + wanted.expires_in
                )
        return JSONResponse(_terms(audience, expires_at))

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


def _terms(audience: Audience, expires_at: float | None) -> dict[str, str]:
    expiry = (
        {"expires_at": datetime.fromtimestamp(expires_at, UTC).isoformat()} if expires_at else {}
    )
    return {"audience": audience, **expiry}


def _not_found() -> _Refusal:
    return _Refusal(404, "report.session_not_found", "There is no such report.")


def _shown(stored: Stored) -> Report:
    return replace(stored.report, visibility=_VISIBILITY.get(stored.audience, "private"))


def _described(stored: Stored) -> dict[str, Any]:
    created_at = datetime.fromtimestamp(stored.created_at, UTC).isoformat()
    fields: dict[str, Any] = msgspec.to_builtins(_shown(stored))
    return fields | {"created_at": created_at, "audience": stored.audience}
