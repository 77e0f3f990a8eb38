"""Which files the person has ticked off as read. A tick lasts while the diff is the same."""

import os
import time
from hashlib import sha256
from pathlib import Path

from recorder.changes.net import FileDiff
from recorder.changes.patch import patch_of
from recorder.system.files import private_folder

_KEPT_SECONDS = 90 * 86400


def read_mark(project: str, diff: FileDiff) -> str:
    """It is the name of an empty file, and gives nothing of the change away."""
    return sha256("\0".join([project, diff.path, *patch_of(diff)]).encode()).hexdigest()[:32]


def read_marks_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()


def set_read(folder: Path, mark: str, *, is_read: bool) -> None:
    if is_read:
        (private_folder(folder) / mark).touch(0o600)
    else:
        (folder / mark).unlink(missing_ok=True)
    for file in folder.glob("*"):
        if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
            file.unlink(missing_ok=True)
