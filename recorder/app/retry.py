"""Sends queued shares again."""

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
    """Every command asks, so it costs next to nothing until a link's time is over."""
    try:
        due_at = float(folders.next_expiry.read_bytes())
    except (FileNotFoundError, ValueError):
        return
    if due_at <= time.time():
        from recorder.share import links

        for share in links.expire(folders):
            outcome = f"A link has expired. {links.outcome(share)}"
            yield Retried(share.session, outcome, share.stage != "done")


def retry_shares(folders: Folders, *, only_due: bool, wake: bool = False) -> Iterator[Retried]:
    """With `wake`, the local host is started if it has links."""
    if not folders.shares.exists():
        return
    yield from expire_shares(folders)
    from recorder.share.ledger import Ledger  # Deferred: most commands only ask about expiry.

    with closing(Ledger(folders.shares)) as ledger:
        if not wake and all(share.stage == "done" for share in ledger.shares()):
            return
    from recorder.app import sharing
    from recorder.share import links

    if wake:
        links.wake_links(folders, links.all_shares(folders))
    for share in sharing.retry_queued(folders, only_due=only_due):
        if share.stage != "queued" or not only_due:
            yield Retried(share.session, links.outcome(share), share.stage != "done")
