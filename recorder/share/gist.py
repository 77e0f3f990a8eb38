"""A GitHub gist that holds the report as Markdown and JSON."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from recorder.report.contract import Report, Visibility
from recorder.report.render import as_json, as_markdown
from recorder.share.connection import Refused, Remote
from recorder.share.http import Client

_NO_SCOPE = (
    "This GitHub token lacks the gist scope. Run `gh auth refresh -s gist`, "
    "or make a token with that scope at https://github.com/settings/tokens."
)
_PAGE = 100
_MAX_PAGES = 30
_CLOCK_SLACK_SECONDS = 86400


class _Gist(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9]{1,100}\Z")]
    html_url: str
    public: bool
    description: str | None = None


class _User(msgspec.Struct):
    login: str


def check_possible(visibility: Visibility, standing: str | None = None) -> None:
    if visibility == "private":
        raise Refused(
            "A gist cannot be private: anyone with its link can read it. Use another --to."
        )
    if standing and visibility != standing:
        raise Refused(
            f"A gist's visibility cannot be changed, and this one is {standing}. "
            "Take it back with `stepreel unshare`, then share again."
        )


class Gists:
    def __init__(self, client: Client) -> None:
        self._client = client

    def check_token(self) -> str:
        reply = self._client.ask("GET", "/user")
        # A fine-grained token has no such header, and only a write would tell its rights.
        if "gist" not in reply.headers.get("X-OAuth-Scopes", "gist").replace(",", " ").split():
            raise Refused(_NO_SCOPE)
        return self._client.read(reply, _User).login

    def upload(self, report: Report, *, tried_at: float | None, expires_in: float | None) -> Remote:
        check_possible(report.visibility)
        # GitHub would make a second gist.
        if tried_at and (earlier := self.find(report, tried_at)):
            return earlier
        # Files are shown in the order of their names.
        files = {"report.md": as_markdown(report), "session.json": as_json(report)}
        body = {
            "description": f"{report.task.title} ({report.task.ref})",
            "public": report.visibility == "public",
            "files": {name: {"content": content} for name, content in files.items()},
        }
        reply = self._client.ask("POST", "/gists", body, or_else=(404,))
        if reply.status == 404:
            raise Refused(_NO_SCOPE)
        return self._remote(self._client.read(reply, _Gist))

    def alterations(self, remote: Remote, report: Report) -> list[str]:
        return []  # A gist holds its files as they are.

    def expire(self, remote: Remote, visibility: Visibility, seconds: float) -> bool:
        return False

    def find(self, report: Report, tried_at: float) -> Remote | None:
        since = datetime.fromtimestamp(tried_at - _CLOCK_SLACK_SECONDS, UTC)
        for page in range(1, _MAX_PAGES + 1):
            route = f"/gists?since={since:%Y-%m-%dT%H:%M:%SZ}&per_page={_PAGE}&page={page}"
            gists = self._client.read(self._client.ask("GET", route), list[_Gist])
            for gist in gists:
                if report.task.ref in (gist.description or ""):
                    return self._remote(gist)
            if len(gists) < _PAGE:
                return None
        raise Refused("There are too many recent gists to search.", maybe_done=True)

    def visibility(self, remote: Remote) -> Visibility | None:
        reply = self._client.ask("GET", f"/gists/{remote.id}", or_else=(404,))
        if reply.status == 404:
            return None
        return "public" if self._client.read(reply, _Gist).public else "unlisted"

    def set_visibility(self, remote: Remote, visibility: Visibility) -> None:
        if not (standing := self.visibility(remote)):
            raise Refused("GitHub no longer has that gist.")
        check_possible(visibility, standing)

    def withdraw(self, remote: Remote) -> Literal["deleted"]:
        route = f"/gists/{remote.id}"
        # 404 is also the answer to a token that may not delete it, so the gist is looked up.
        self._client.ask("DELETE", route, or_else=(404,))
        if self._client.ask("GET", route, or_else=(404,)).status != 404:
            raise Refused("GitHub kept the gist. Use a token of its owner, with the gist scope.")
        return "deleted"

    def _remote(self, gist: _Gist) -> Remote:
        return Remote(gist.id, self._client.link(gist.html_url))
