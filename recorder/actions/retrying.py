"""Sends queued shares again."""

from collections.abc import Iterator
from typing import NamedTuple

from recorder.settings import Folders


class Retried(NamedTuple):
    """A queued share has gone through, or has been given up."""

    session_id: str
    outcome: str
    failed: bool


def retry_shares(folders: Folders, *, only_due: bool, wake: bool = False) -> Iterator[Retried]:
    """With `wake`, the local host is started if it has links."""
    if not folders.shares.exists():
        return
    from recorder.actions import sharing  # Deferred: httpx takes 15 MB and 100 ms.

    if wake:
        sharing.wake_links(folders, sharing.all_shares(folders))
    for share in sharing.retry_queued(folders, only_due=only_due):
        if share.stage != "queued" or not only_due:
            yield Retried(share.session, sharing.outcome(share), share.stage != "done")
