"""Erases sessions: those that the person forgot, and those past the age to keep."""

import shutil
import time
from collections.abc import Collection

from recorder.capture.archive import Archive
from recorder.settings import Config
from recorder.store.vault import stored_sessions


def oldest_to_keep(config: Config) -> float:
    days = config.capture.keep_days
    return time.time() - days * 86400 if days else float("-inf")


def erase(archive: Archive, ids: Collection[str]) -> None:
    """Nothing of them stays in the vault or the index, not even in a free page."""
    with archive.writing():
        for id in ids:
            if (folder := archive.folders.vault / id).exists():
                shutil.rmtree(folder)
            archive.index.erase(id)
        archive.index.scrub()


def tidy(archive: Archive) -> None:
    """Erase what has grown too old, and finish any erasing that a crash cut short."""
    due = set()
    if forgotten := archive.opt_outs.forgotten():
        indexed = {id for id, (read_to, _) in archive.index.progress().items() if read_to}
        due = forgotten & {*indexed, *stored_sessions(archive.folders.vault)}
    if archive.config.capture.keep_days:
        oldest = oldest_to_keep(archive.config)
        due |= {s.id for s in archive.index.sessions() if s.presence.seen_at < oldest}
    if due or archive.index.needs_scrub:
        erase(archive, due)
