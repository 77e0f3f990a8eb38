"""Gives a session's raw files back, byte for byte."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from recorder.capture.archive import Archive
from recorder.errors import Problem
from recorder.files import open_private, private_folder
from recorder.model import Session
from recorder.store.vault import HookLabel


def export(archive: Archive, session: Session, folder: Path) -> list[Path]:
    """Write the newest copy of each of the agent's files, and the hook payloads."""
    recording = archive.recording(session.id)

    def payloads() -> Iterator[bytes]:
        for label, record in recording.records():
            if isinstance(label, HookLabel):
                data = record.data
                yield data if data.endswith(b"\n") else data + b"\n"

    contents: dict[Path, Callable[[], Iterator[bytes]]]
    contents = {folder / name: partial(recording.content, name) for name in recording.files}
    if next(payloads(), None):
        contents[folder / "hooks.jsonl"] = payloads
    for path, content in contents.items():
        if path.exists() and not _holds_the_start(path, content()):
            raise Problem(f"{path} exists and holds something else. Export to another folder.")
    for path, content in contents.items():
        private_folder(path.parent)
        with open_private(path, os.O_TRUNC) as file:
            file.writelines(content())
    for name in recording.files:
        if not recording.is_whole(name):
            archive.tell(f"The vault's copy of {name} is damaged, so part of it is missing.")
    return list(contents)


def _holds_the_start(path: Path, content: Iterator[bytes]) -> bool:
    """Whether writing the content over the file would lose nothing."""
    with path.open("rb") as file:
        return all(piece.startswith(file.read(len(piece))) for piece in content) and not file.read(
            1
        )
