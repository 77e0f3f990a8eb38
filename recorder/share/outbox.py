"""Finishes shares. Each is saved before its first request, and resumes after any failure."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import get_args

from msgspec.structs import replace

from recorder.model.text import listed
from recorder.report.contract import Report, Visibility
from recorder.share.accounts import Accounts
from recorder.share.connection import Connection, Gone, Later, Refused, Remote
from recorder.share.destinations import destination_named
from recorder.share.ledger import Ledger, Share, Wanted
from recorder.system.errors import Problem
from recorder.system.files import lock_at, write_atomically
from recorder.system.folders import Folders

FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 1800
GIVE_UP_SECONDS = 14 * 86400
"""A report that appears long after it was asked for is a surprise. Closing one never gives up."""


def _read_back(connection: Connection, remote: Remote, report: Report) -> str:
    try:
        parts = connection.alterations(remote, report)
    except Problem:
        return "It could not be read back, so the server may have changed it."
    return f"The server changed its {listed(parts)}." if parts else ""


class Outbox:
    def __init__(self, folders: Folders) -> None:
        self.ledger = Ledger(folders.shares)
        self.accounts = Accounts(folders, self.ledger)
        self._lock_file = folders.lock("outbox")
        self._next_expiry = folders.next_expiry

    def _note_next_expiry(self) -> None:
        """Any command can then tell that one is due, without opening the ledger."""
        if moments := [share.due_at for share in self.ledger.shares() if share.due_at]:
            write_atomically(self._next_expiry, repr(min(moments)).encode())
        else:
            self._next_expiry.unlink(missing_ok=True)

    def close(self) -> None:
        self.ledger.close()

    def send(self, share: Share, report: Report) -> Share:
        """Upload a new share. Its stage tells how that went.

        An earlier one with the same ref keeps its audience, which the result's `wanted` gives.
        """
        with lock_at(self._lock_file):
            key = share.destination, share.ref
            earlier = next((s for s in self.ledger.shares() if (s.destination, s.ref) == key), None)
            if not earlier or not (earlier.tried_at or earlier.wanted == "gone"):
                self.ledger.add(share, report)
                self._note_next_expiry()
                return self._finish(share)
            if earlier.wanted != share.wanted:
                return earlier
            if earlier.stage == "done":
                return self._looked_up(earlier)
            again = replace(earlier, by_default=share.by_default)
            return self._finish(self._wanting(again, share.wanted))

    def change(self, share: Share, wanted: Wanted) -> Share:
        with lock_at(self._lock_file):
            share = self.ledger.current(share)
            if share.wanted == "gone" and wanted != "gone":
                raise Problem(
                    "A link that was taken back never opens again. Share the session anew."
                )
            return share if share.taken_back else self._finish(self._wanting(share, wanted))

    def retry(
        self, default: str, why_never: Callable[[str], str], *, only_due: bool
    ) -> Iterator[Share]:
        """Try the queued shares, oldest first. `default` is today's default destination.

        `why_never` is given a session's id, and tells if it may no longer be shared.
        """
        for share in reversed(self.ledger.shares()):
            # A clock that was set back must not put a share off for longer than any back-off.
            waits = 0 < share.retry_at - time.time() <= LONGEST_RETRY_SECONDS
            if share.stage != "queued" or (only_due and (waits or self._pause(share))):
                continue
            tried = None
            with suppress(TimeoutError), lock_at(self._lock_file).acquire(blocking=False):
                if (share := self.ledger.current(share)).stage == "queued":
                    held = self._held_back(share, default, why_never)
                    tried = held or self._finish(share, attended=False)
            if tried:
                yield tried

    def expire(self) -> Iterator[Share]:
        """Takes back the links whose time is over."""
        with suppress(TimeoutError), lock_at(self._lock_file).acquire(timeout=5):
            for share in self.ledger.shares():
                if share.due_at and share.due_at <= time.time():
                    wanted = share if share.wanted == "gone" else self._wanting(share, "gone")
                    yield self._finish(wanted, attended=False)
            self._note_next_expiry()

    def _held_back(
        self, share: Share, default: str, why_never: Callable[[str], str]
    ) -> Share | None:
        if share.id or share.is_closing:
            return None
        if refusal := why_never(share.session):
            return self.ledger.save(replace(share, stage="refused", error=refusal))
        if share.by_default and share.destination != default:
            why = "The default destination has changed since, so it is not sent."
        elif time.time() - share.created_at > GIVE_UP_SECONDS:
            why = "It could not be sent for two weeks."
        else:
            return None
        return self.ledger.save(replace(share, stage="refused", error=f"{why} Share it again."))

    def _looked_up(self, share: Share) -> Share:
        with self.accounts.connect(share, attended=True) as connection:
            share = self.ledger.current(share)
            now = connection.visibility(Remote(share.id, share.url))
        return self.ledger.save(replace(share, wanted=now or "gone", standing=now or "deleted"))

    def _wanting(self, share: Share, wanted: Wanted) -> Share:
        return self.ledger.save(
            replace(share, wanted=wanted, stage="queued", attempts=0, retry_at=0)
        )

    def _pause(self, share: Share) -> float:
        """The seconds left of a `Retry-After`."""
        return max(float(self.ledger.note(f"pause {share.destination}") or 0) - time.time(), 0)

    def _finish(self, share: Share, *, attended: bool = True) -> Share:
        if share.wanted == "gone" and not share.tried_at:
            return self.ledger.save(replace(share, stage="done", standing="cancelled", error=""))
        if pause := self._pause(share):
            error = (
                f"{destination_named(share.destination).title} asked us to wait {pause:.0f} s more."
            )
            return self.ledger.save(replace(share, error=error))
        try:
            with self.accounts.connect(share, attended=attended) as connection:
                share = self._carry_out(self.ledger.current(share), connection)
        except Problem as failure:
            share = self._after(failure, self.ledger.current(share))
        return self.ledger.save(share)

    def _after(self, failure: Problem, share: Share) -> Share:
        share = replace(share, error=str(failure))
        if isinstance(failure, Gone):
            return replace(share, wanted="gone", stage="done", standing="deleted")
        if isinstance(failure, Refused) and failure.standing:
            share = replace(share, standing=failure.standing)
        if isinstance(failure, Later) and failure.wait:
            self.ledger.set_note(f"pause {share.destination}", str(time.time() + failure.wait))
        # A token or a certificate can be put right, and the link must close once it is.
        if not (isinstance(failure, Later) or share.is_closing):
            return replace(share, stage="refused")
        back_off = min(FIRST_RETRY_SECONDS * 2 ** min(share.attempts, 20), LONGEST_RETRY_SECONDS)
        retry_at = time.time() + back_off * random.uniform(0.75, 1)
        return replace(share, attempts=share.attempts + 1, retry_at=retry_at)

    def _carry_out(self, share: Share, connection: Connection) -> Share:
        report = self.ledger.report(share)
        standing = next((one for one in get_args(Visibility) if one == share.standing), None)
        remote = Remote(id=share.id, url=share.url, standing=standing) if share.id else None
        if share.wanted == "gone":
            remote = remote or connection.find(report, share.tried_at or share.created_at)
            if not remote:
                return replace(share, stage="done", standing="cancelled", error="")
            share = self.ledger.save(replace(share, id=remote.id, url=remote.url))
            return replace(share, stage="done", standing=connection.withdraw(remote), error="")
        visibility = share.wanted
        is_new = not remote
        if not remote:
            remote = self._upload(share, replace(report, visibility=visibility), connection)
            share = self.ledger.current(share)
        if not (is_new and remote.standing == visibility):
            connection.set_visibility(remote, visibility)
        share = replace(share, stage="done", standing=visibility, error="")
        if share.expires_at and not share.is_enforced:
            seconds = share.expires_at - time.time()
            share = replace(share, is_enforced=connection.expire(remote, visibility, seconds))
        return replace(share, note=_read_back(connection, remote, report)) if is_new else share

    def _upload(self, share: Share, report: Report, connection: Connection) -> Remote:
        # Noted first: from here on, a kill may leave the report at the destination.
        sending = self.ledger.save(replace(share, tried_at=share.tried_at or time.time()))
        try:
            left = share.expires_at and max(share.expires_at - time.time(), 0)
            remote = connection.upload(report, tried_at=share.tried_at, expires_in=left)
        except (Later, Refused) as failure:
            if not failure.maybe_done:
                self.ledger.save(share)
            raise
        standing = share.standing
        if not share.tried_at:
            standing = "public" if report.visibility == "public" else "unlisted"
        sent = replace(sending, id=remote.id, url=remote.url, is_enforced=remote.expires)
        self.ledger.save(replace(sent, standing=remote.standing or standing))
        return remote
