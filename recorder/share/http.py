"""The one HTTP client. It follows no redirect, and puts every failure into plain words."""

import re
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec
from socksio import SOCKSError

from recorder import __version__
from recorder.model.text import one_line
from recorder.share.connection import Later, Refused, Unauthorized
from recorder.share.network import authorities, proxy_for
from recorder.system.decoding import decode

T = TypeVar("T")

TIMEOUT_SECONDS = 20.0

_MAX_REPLY_BYTES = 32 << 20
_MAX_WAIT_SECONDS = 86400
_SECONDARY_LIMIT_SECONDS = 60
"""What GitHub asks for when it gives no time."""
_LINK = re.compile(r"https?://[!-~]{1,500}")


class HttpReply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


class Client:
    def __init__(
        self,
        address: str,
        token: str,
        name: str,
        sign_in: str,
        *,
        timeout: float | None = None,
        pause: float = 0,
    ) -> None:
        """`name` is the host's in messages, and `sign_in` the remedy for a bad token.

        `pause` is the least time between two requests.
        """
        self._pause = pause
        self._next_at = 0.0
        self.name = name
        self._token = token
        self._sign_in = sign_in
        headers = {"User-Agent": f"stepreel/{__version__}", "Accept": "application/json"}
        self._http = httpx.Client(
            base_url=address,
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=timeout or TIMEOUT_SECONDS,
            follow_redirects=False,
            trust_env=False,
            proxy=(proxy := proxy_for(address)),
            verify=authorities(address),
        )
        self._way = " through the proxy" if proxy else ""

    def close(self) -> None:
        self._http.close()

    def ask(
        self, method: str, route: str, body: object = None, *, or_else: tuple[int, ...] = ()
    ) -> HttpReply:
        """A reply that is a success, or has one of the statuses in `or_else`."""
        time.sleep(max(self._next_at - time.monotonic(), 0))
        self._next_at = time.monotonic() + self._pause
        reply = self._exchange(method, route, body)
        if not 200 <= reply.status < 300 and reply.status not in or_else:
            raise self._failure(method, reply)
        return reply

    def read(self, reply: HttpReply, kind: type[T]) -> T:
        try:
            return decode(reply.body, kind, strict=True)
        except ValueError as error:
            what = "a web page" if reply.body.lstrip().startswith(b"<") else "a malformed reply"
            raise Refused(
                f"{self.name} answered with {what} instead of the expected JSON. "
                "Check the address, and any proxy or sign-in page on the way.",
                maybe_done=True,
            ) from error

    def link(self, url: str) -> str:
        """A link from a reply goes to a terminal, the clipboard and a browser."""
        if not _LINK.fullmatch(url) or (self._token and self._token in url):
            raise Refused(f"{self.name} answered with a link that is not one.", maybe_done=True)
        return url

    def _exchange(self, method: str, route: str, body: object) -> HttpReply:
        content = None if body is None else msgspec.json.encode(body)
        headers = {"Content-Type": "application/json"} if content else {}
        deadline = time.monotonic() + 3 * TIMEOUT_SECONDS
        try:
            with self._http.stream(method, route, content=content, headers=headers) as response:
                data = bytearray()
                for piece in response.iter_bytes():
                    data += piece
                    if len(data) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise Refused(f"{self.name} sent a reply without end.", maybe_done=True)
                return HttpReply(
                    status=response.status_code, headers=response.headers, body=bytes(data)
                )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
            if _is_untrusted(error):
                remedy = "Add its authority to the system's, or name it in SSL_CERT_FILE."
                raise Refused(f"{self.name}'s certificate is not trusted. {remedy}") from error
            raise Later(f"{self.name} could not be reached{self._way}.") from error
        except httpx.TimeoutException as error:
            raise Later(f"{self.name} did not answer in time.", maybe_done=True) from error
        except httpx.HTTPError as error:
            raise Later(f"The connection to {self.name} broke.", maybe_done=True) from error

    def _failure(self, method: str, reply: HttpReply) -> Refused | Later:
        status, name = reply.status, self.name
        wait = _wait(reply.headers)
        if status in (403, 429) and b"secondary rate limit" in reply.body.lower():
            wait = wait or _SECONDARY_LIMIT_SECONDS
        if status == 429 or (status == 403 and wait):
            return Later(f"{name} is limiting requests (HTTP {status}).", wait=wait)
        if status >= 500 or status == 408:
            return Later(f"{name} had a server error (HTTP {status}).", maybe_done=True, wait=wait)
        messages = {
            400: f"rejected the request as invalid (HTTP 400){self._said(reply)}",
            401: f"did not accept the token (HTTP 401). {self._sign_in}",
            403: f"does not let this token do that (HTTP 403). {self._sign_in}",
            404: "has no such route (HTTP 404). Check the address and the token's rights.",
            405: f"does not allow {'uploads' if method == 'POST' else 'changes'} (HTTP 405). "
            "The other destinations are --to local, --to gist and a team's own host.",
            413: "found the report too large (HTTP 413). Try --strict, which is smaller.",
        }
        if 300 <= status < 400:
            message = (
                f"redirects (HTTP {status}), and a token never follows. Give the final address."
            )
            return Refused(f"{name} {message}")
        return (Unauthorized if status == 401 else Refused)(
            f"{name} {messages.get(status, f'refused (HTTP {status}){self._said(reply)}')}"
        )

    def _said(self, reply: HttpReply) -> str:
        with suppress(ValueError):
            answer = decode(reply.body, dict[str, Any], strict=True)
            if said := answer.get("detail") or answer.get("error") or answer.get("message"):
                words = one_line(str(said), 5000)
                return f": {one_line(words.replace(self._token or '[token]', '[token]'), 200)}"
        return "."


def _wait(headers: httpx.Headers) -> float:
    """The seconds that a server asks us to stay away, in any of the ways to say so."""
    stated, seconds = headers.get("Retry-After", ""), 0.0
    with suppress(ValueError, OverflowError):
        if stated.isdecimal():
            seconds = int(stated)
        elif stated:
            seconds = parsedate_to_datetime(stated).timestamp() - time.time()
        elif headers.get("X-RateLimit-Remaining") == "0":
            seconds = max(int(headers.get("X-RateLimit-Reset", "0")) - time.time(), 1)
    return min(max(seconds, 0), _MAX_WAIT_SECONDS)


def _is_untrusted(error: BaseException | None) -> bool:
    """Only the type tells, since macOS and Windows say it in their own words."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
