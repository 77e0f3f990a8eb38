"""The background process's second job: it keeps snapshots for as long as an agent is open."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.background import log
from recorder.ingest.follow import POLL_SECONDS, Follower
from recorder.ingest.hook.receipts import receipts
from recorder.ingest.snapshots import Snapshots
from recorder.system.folders import Folders
from recorder.timeline.prices import load_price_list
from recorder.vault.data_folder import is_ours

_GRACE_SECONDS = 2.0
"""It waits this long for a session, and for its last records."""
_BACKLOG_SECONDS = 15.0
_WAIT_SECONDS = 0.02


def keep_snapshots(folders: Folders) -> None:
    """Follows the sessions that are open in a work tree, for as long as there is one."""
    tell = partial(log, folders)
    with closing(Archive(folders, tell)) as archive:
        snapshots = Snapshots(archive, tell)

        def guard(work: Callable[[], None]) -> None:
            archive.retry_after_rebuild(lambda _: work())

        # The hook that started this process is being taken in meanwhile.
        began = time.monotonic()
        while not snapshots.is_any_active():
            patience = _BACKLOG_SECONDS if spool.deliveries(folders.spool) else _GRACE_SECONDS
            if time.monotonic() - began > patience or not archive.config.capture.snapshots:
                return
            time.sleep(_WAIT_SECONDS)
        with suppress(TimeoutError), snapshots.lock.acquire(timeout=_GRACE_SECONDS):
            guard(snapshots.take_due)
            load_price_list()  # The follower's thread for it would keep 2 MiB more.
            with closing(Follower(archive, threading.Event(), snapshots)) as follower:
                check_at = active_at = time.monotonic()
                for _ in follower.ticks(guard):
                    if (now := time.monotonic()) < check_at:
                        continue
                    check_at = now + POLL_SECONDS
                    if not (is_ours(folders) and receipts(folders)):  # Or it was uninstalled.
                        return
                    archive.reopen_if_replaced()
                    if snapshots.is_any_active():
                        active_at = now
                    elif now - active_at > _GRACE_SECONDS:
                        return
