"""Sends queued shares again, and takes back those that have expired.

Every command asks, and the network's libraries take 100 ms to import. So those are imported only
once there is something to do.
"""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from recorder.system.folders import Folders


class Retried(NamedTuple):
    """A queued share has gone through, or has been given up."""

    session_id: str
    outcome: str
    failed: bool


def expire_shares(folders: Folders) -> Iterator[Retried]:
    try:
        due_at = float(folders.next_expiry.read_bytes())
    except (FileNotFoundError, ValueError):
        return
    if due_at <= time.time():
        from recorder.share import links

        for share in links.expire(folders):
            outcome = f"A link has expired. {links.outcome(share)}"
            yield Retried(session_id=share.session, outcome=outcome, failed=share.stage != "done")


def retry_shares(folders: Folders, *, only_due: bool, wake: bool = False) -> Iterator[Retried]:
    """With `wake`, the local host is started if it has links."""
    if not folders.shares.exists():
        return
    from recorder.share.ledger import Ledger

    yield from expire_shares(folders)
    with closing(Ledger(folders.shares)) as ledger:
        if not wake and all(share.stage == "done" for share in ledger.shares()):
            return
    from recorder.app.sharing import retry_queued
    from recorder.share import links

    if wake:
        links.wake_links(folders, links.all_shares(folders))
    for share in retry_queued(folders, only_due=only_due):
        if share.stage != "queued" or not only_due:
            outcome = links.outcome(share)
            yield Retried(session_id=share.session, outcome=outcome, failed=share.stage != "done")
