"""What a connection to any destination must be able to do, and how it can fail."""

import ipaddress
from typing import Literal, NamedTuple, Protocol
from urllib.parse import urlsplit

from recorder.report.contract import Report, Visibility
from recorder.system.errors import Problem

ADDRESSES = {
    "openvibe": "https://openvibe.report",
    "openvibe-account": "https://openvibe.network",
    "gist": "https://api.github.com",
}


class Refused(Problem):
    """Trying again would not help. `standing` is the visibility that the destination stated."""

    def __init__(
        self, message: str, *, maybe_done: bool = False, standing: Visibility | None = None
    ) -> None:
        super().__init__(message)
        self.standing = standing
        self.maybe_done = maybe_done


class Unauthorized(Refused):
    """The token is wrong, or has run out."""


class Gone(Refused):
    """The destination no longer has the report."""


class Later(Problem):
    """It may work another time."""

    def __init__(self, message: str, *, maybe_done: bool = False, wait: float = 0) -> None:
        super().__init__(message)
        self.maybe_done = maybe_done
        self.wait = wait


class Remote(NamedTuple):
    id: str
    url: str
    standing: Visibility | None = None
    """Who can open it, as the destination last confirmed."""
    expires: bool = False
    """The upload itself has confirmed that the destination will remove it in time."""


class Connection(Protocol):
    def upload(self, report: Report, *, tried_at: float | None, expires_in: float | None) -> Remote:
        """Store the report once, never more open than its visibility or than unlisted.

        `tried_at` is when it was first sent, if an earlier try may have arrived.
        """

    def find(self, report: Report, tried_at: float) -> Remote | None:
        """The stored copy of an upload whose reply was lost."""

    def visibility(self, remote: Remote) -> Visibility | None:
        """Who can open it now, or None if it is gone. It may have been changed on the site."""

    def alterations(self, remote: Remote, report: Report) -> list[str]:
        """The parts that the destination did not store as they were sent."""

    def expire(self, remote: Remote, visibility: Visibility, seconds: float) -> bool:
        """Has the destination remove it after so long. False if it cannot."""

    def set_visibility(self, remote: Remote, visibility: Visibility) -> None:
        """Returns only once the destination confirms it. It may raise `Gone`."""

    def withdraw(self, remote: Remote) -> Literal["deleted", "closed"]:
        """Returns only once the destination confirms it. `closed` is kept, but private."""


def checked_address(text: str) -> str:
    """An address that a token may travel to. The text is not repeated: it may hold a password."""
    try:
        parts = urlsplit(text)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or not text.isprintable() or " " in text:
        raise Problem("A destination is local, openvibe, gist or a host's https:// address.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Problem("A host's address takes no user, password or query. Use STEPREEL_TOKEN.")
    if parts.scheme == "http" and not is_loopback(text):
        raise Problem(f"A token must not travel over plain http. Use https://{parts.netloc}.")
    netloc = parts.netloc.lower()
    if port == {"http": 80, "https": 443}[parts.scheme]:
        netloc = netloc.rpartition(":")[0]
    return f"{parts.scheme}://{netloc}{parts.path.rstrip('/')}"


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
