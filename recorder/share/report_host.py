"""OpenVibe.Report, and any host that speaks its routes."""

import time
from typing import Annotated, Any, Literal

import msgspec

from recorder.model.text import one_line
from recorder.report.contract import Report, Task, Visibility, WriteRequest, recast
from recorder.share.connection import Gone, Refused, Remote
from recorder.share.http import Client

_MINE = "/api/v1/me/session-reports"
_AUDIENCE: dict[Visibility, str] = {"public": "public", "unlisted": "link", "private": "private"}
_VISIBILITY = {audience: visibility for visibility, audience in _AUDIENCE.items()}
_LISTED_DAYS = 30
_LISTED_REPORTS = 200

_Id = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,100}\Z")]


class _Written(msgspec.Struct):
    id: _Id
    url: str


class _Listed(msgspec.Struct):
    id: _Id
    task: dict[str, Any] = {}


class _Listing(msgspec.Struct):
    reports: list[_Listed]


class _Sharing(msgspec.Struct):
    audience: str
    expires_at: str | None = None


class _Titled(msgspec.Struct):
    title: str
    detail: str | None = None


class _Words(msgspec.Struct):
    """What a host's redactor or its limits may change."""

    task: _Titled
    outcome: str
    summary: str
    timeline: list[_Titled] = []
    outputs: list[_Titled] = []
    highlights: list[str] = []

    @classmethod
    def of(cls, report: Report) -> "_Words":
        return msgspec.convert(msgspec.to_builtins(report), cls)


class Closed(Refused):
    """It takes nobody's uploads."""


def _sharing_route(remote: Remote) -> str:
    return f"/api/v1/session-report/{remote.id}/share"


class ReportHost:
    def __init__(self, client: Client, address: str, *, deletes: bool) -> None:
        self._client = client
        self._address = address
        self._deletes = deletes

    def check_token(self) -> None:
        self._client.read(self._client.ask("GET", f"{_MINE}?days=1"), _Listing)

    def check_uploads(self) -> None:
        """The token is checked first and then the fields, so an empty report stores nothing."""
        reply = self._client.ask("POST", _MINE, {}, or_else=(400, 405))
        if reply.status == 405:
            raise Closed(
                f"{self._client.name} refuses all uploads (HTTP 405), whatever the token. "
                "Use a gist or a team's own host until it takes them."
            )

    def alterations(self, remote: Remote, report: Report) -> list[str]:
        reply = self._client.ask("GET", f"/api/v1/session-reports/{remote.id}")
        stored, sent = self._client.read(reply, _Words), _Words.of(report)
        names = {"task": "title", "timeline": "steps"}
        fields = (f for f in _Words.__struct_fields__ if getattr(stored, f) != getattr(sent, f))
        title = f" (now “{one_line(stored.task.title, 200)}”)"
        return [names.get(field, field) + title * (field == "task") for field in fields]

    def expire(self, remote: Remote, visibility: Visibility, seconds: float) -> bool:
        """Only our own host knows this field, and an older one passes over it."""
        if not self._deletes:
            return False
        body = {"audience": _AUDIENCE[visibility], "expires_in": max(seconds, 0)}
        reply = self._client.ask("PUT", _sharing_route(remote), body)
        return bool(self._client.read(reply, _Sharing).expires_at)

    def upload(self, report: Report, *, tried_at: float | None, expires_in: float | None) -> Remote:
        has_terms = report.visibility == "private" or expires_in is not None
        if has_terms and self._deletes and (remote := self._upload_with_terms(report, expires_in)):
            return remote
        # OpenVibe reads `private` as "the owner's default", which may be public.
        visibility = "public" if report.visibility == "public" else "unlisted"
        # The same ref is stored once, so a repeat is safe.
        return self._write(recast(report, WriteRequest, visibility=visibility))

    def _upload_with_terms(self, report: Report, expires_in: float | None) -> Remote | None:
        """None from a host that lacks the route: it has to be told in a second request."""
        body = {"report": recast(report, WriteRequest), "expires_in": expires_in}
        reply = self._client.ask("POST", "/api/v1/me/shares", body, or_else=(404, 405))
        if reply.status >= 400:
            return None
        written, terms = self._client.read(reply, _Written), self._client.read(reply, _Sharing)
        standing = _VISIBILITY.get(terms.audience)
        return Remote(
            id=written.id,
            url=self._client.link(written.url),
            standing=standing,
            expires=bool(terms.expires_at),
        )

    def find(self, report: Report, tried_at: float) -> Remote | None:
        reply = self._client.ask("GET", f"{_MINE}?days={_LISTED_DAYS}")
        listed = self._client.read(reply, _Listing).reports
        for item in listed:
            if item.task.get("ref") == report.task.ref:
                return Remote(item.id, f"{self._address}/s/{item.id}")
        recent = time.time() - tried_at < (_LISTED_DAYS - 1) * 86400
        if recent and len(listed) < _LISTED_REPORTS and all(item.task for item in listed):
            return None
        # The list does not reach far enough. An empty report under the same ref finds the real one.
        blank = WriteRequest(
            owner=report.owner,
            source=report.source,
            task=Task("Taken back", report.task.ref),
            started_at=report.ended_at,
            ended_at=report.ended_at,
            worked_seconds=0,
            outcome="done",
            summary="Taken back.",
            visibility="unlisted",
        )
        return self._write(blank)

    def visibility(self, remote: Remote) -> Visibility | None:
        reply = self._client.ask("GET", _sharing_route(remote), or_else=(404,))
        if reply.status != 404:
            # One that is open to chosen people only is private to whoever has just the link.
            return _VISIBILITY.get(self._client.read(reply, _Sharing).audience, "private")
        self.check_token()
        if not self._is_gone(f"/api/v1/session-reports/{remote.id}"):
            raise self._not_ours()
        return None

    def set_visibility(self, remote: Remote, visibility: Visibility) -> None:
        if self._set_audience(remote, _AUDIENCE[visibility]):
            return
        reply = self._client.ask("GET", _sharing_route(remote), or_else=(404,))
        # Only our own host says so. Elsewhere a link that was open, and is no longer, tells.
        was_open = remote.standing in ("unlisted", "public")
        route = f"/api/v1/session-reports/{remote.id}"
        if b'"share.gone"' in reply.body or (was_open and self._is_gone(route)):
            raise Gone(f"It is gone: {self._client.name} no longer has the report.")
        raise self._not_ours()

    def withdraw(self, remote: Remote) -> Literal["deleted", "closed"]:
        route = f"/api/v1/session-reports/{remote.id}"
        if self._deletes:
            deleted = self._client.ask("DELETE", route, or_else=(403, 404, 405, 501)).status < 300
            if deleted and self._is_gone(route):
                return "deleted"
        if self._set_audience(remote, "private"):
            return "closed"
        if not self._is_gone(route):
            raise self._not_ours()
        return "deleted" if self._deletes else "closed"

    def _write(self, request: WriteRequest) -> Remote:
        written = self._client.read(self._client.ask("POST", _MINE, request), _Written)
        return Remote(written.id, self._client.link(written.url))

    def _set_audience(self, remote: Remote, audience: str) -> bool:
        """False if the token's owner has no such report."""
        route = _sharing_route(remote)
        if self._client.ask("PUT", route, {"audience": audience}, or_else=(404,)).status == 404:
            self.check_token()  # This route says 404 for a bad token too.
            return False
        now = self._client.read(self._client.ask("GET", route), _Sharing).audience
        if now != audience:
            seen = _VISIBILITY.get(now)
            raise Refused(
                f"{self._client.name} left it {seen or 'shared with others'}.", standing=seen
            )
        return True

    def _is_gone(self, route: str) -> bool:
        reply = self._client.ask("GET", route, or_else=(404, 410))
        # A proxy's 404 page says nothing about the report.
        return reply.status >= 400 and reply.body.lstrip().startswith(b"{")

    def _not_ours(self) -> Refused:
        return Refused(
            f"{self._client.name} has no such report for this token's account. "
            "Use the account that shared it."
        )
