"""Reads the files that the hook leaves, named `<agent>.<event>.<pid>.<unique>[_<space>]`."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ABANDONED_SECONDS = 60
"""A file still under its temporary name after this long belongs to a hook that was killed."""

_BATCH_FILES, _BATCH_BYTES = 200, 1 << 20
"""After a crash a batch comes again, so the vault must remember more deliveries than one has."""


class SpoolFile(NamedTuple):
    written_ns: int
    path: Path
    size: int
    agent: str
    event: str
    pid: int | None

    @property
    def space(self) -> str:
        return self.path.name.removesuffix(".part").rpartition(".")[2].partition("_")[2]

    @property
    def id(self) -> str:
        return f"{self.written_ns:x}{self.path.name.removesuffix('.part').rpartition('.')[2]}"


def deliveries(spool: Path) -> list[SpoolFile]:
    """Oldest first. `sh` has no clock finer than a second, so the file's time is the event's."""
    found = []
    with os.scandir(spool) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                fresh = abs(time.time() - status.st_mtime) < ABANDONED_SECONDS
                if not entry.is_file(follow_symlinks=False) or not entry.name.isprintable():
                    continue
                if entry.name.endswith(".part") and fresh:
                    continue
                agent, event, pid, *_ = [*entry.name.split("."), "", ""]
                number = int(pid) if pid.isascii() and pid.isdigit() and len(pid) < 10 else None
                path = Path(entry.path)
                found.append(
                    SpoolFile(
                        written_ns=status.st_mtime_ns,
                        path=path,
                        size=status.st_size,
                        agent=agent,
                        event=event,
                        pid=number,
                    )
                )
    return sorted(found, key=lambda delivery: delivery[:2])


def batches(spool: Path) -> Iterator[list[SpoolFile]]:
    batch, size = [], 0
    for delivery in deliveries(spool):
        batch.append(delivery)
        size += delivery.size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
