"""Names sessions, and tells whether their files have changed."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from recorder.agents.base import Source


class Address(NamedTuple):
    agent: str
    session_id: str

    @property
    def id(self) -> str:
        """Ours, and part of the stored format. No text of an agent's names one of our folders."""
        from hashlib import sha256  # Deferred: it loads OpenSSL, which takes 6 ms.

        return sha256(f"{self.agent}\0{self.session_id}".encode()).hexdigest()[:12]


UNASSIGNED = Address("unassigned", "")
"""Keeps the payloads that name no session of an agent we know."""


def address_of_source(source: "Source") -> Address:
    return Address(source.agent, source.session_id)


def signature(source: "Source") -> tuple[float, str]:
    """When a session's files last changed, and a digest that changes with them."""
    from hashlib import blake2b

    newest, digest = 0.0, blake2b(digest_size=8)
    if source.extract:
        newest = source.extract.modified
        digest.update(source.extract.mark.encode())
    for name in source.files:
        with suppress(OSError):
            status = os.stat(f"{source.home}/{name}")
            newest = max(newest, status.st_mtime)
            digest.update(f"{name} {status.st_ino} {status.st_size} {status.st_ctime_ns}".encode())
    return newest, digest.hexdigest()
