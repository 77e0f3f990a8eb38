"""Which finished sessions the person has looked at: a file for each, that holds how far."""

import os
import time
from contextlib import suppress
from pathlib import Path

from recorder.system.files import private_folder, write_atomically

NEWS_SECONDS = 14 * 86400
"""A session that ended longer ago is history, seen or not."""
_FIRST = "first"
_BEFORE_THE_FIRST = 3600
"""A session that ended this long before the data folder was first used is history too."""


class SeenMarks:
    """The marks as they stood when it was made."""

    def __init__(self, folder: Path) -> None:
        self._marks: dict[str, float] = {}
        for name in os.listdir(folder) if folder.is_dir() else ():
            with suppress(OSError, ValueError):
                self._marks[name] = float((folder / name).read_bytes())
        first = self._marks.pop(_FIRST, time.time())
        self.oldest = max(first - _BEFORE_THE_FIRST, time.time() - NEWS_SECONDS)

    def is_new(self, id: str, ended_at: float) -> bool:
        return ended_at > self.oldest and ended_at > self._marks.get(id, 0)


def begin(folder: Path) -> None:
    if not (folder / _FIRST).exists():
        mark(folder, _FIRST, time.time())


def mark(folder: Path, id: str, ended_at: float) -> None:
    """Where nothing can be written, the session stays new."""
    with suppress(OSError):
        write_atomically(private_folder(folder) / id, repr(ended_at).encode(), durable=False)
        for file in folder.iterdir():
            if file.name != _FIRST and time.time() - file.stat().st_mtime > NEWS_SECONDS:
                file.unlink()
