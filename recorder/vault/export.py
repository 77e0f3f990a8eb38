"""Gives a session's raw files back, byte for byte."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from recorder.model.text import count
from recorder.system.errors import Problem
from recorder.system.files import open_private, private_folder
from recorder.vault.copies import copies_in, fullest, later_work, losses_of
from recorder.vault.recording import Recording
from recorder.vault.snapshots import snapshots_in


class Exported(NamedTuple):
    files: list[Path]
    missing: list[str]
    notes: list[str]


def export(recording: Recording, folder: Path, *, earlier: bool) -> Exported:
    """The fullest copy of each file, hook payloads and snapshots. Other copies go in earlier/N."""

    def payloads() -> Iterator[bytes]:
        return (data if data.endswith(b"\n") else data + b"\n" for _, data in recording.hooks())

    def snapshots() -> Iterator[bytes]:
        for label, findings in snapshots_in(recording):
            yield msgspec.json.encode({"at": label.at} | asdict(findings)) + b"\n"

    def text(id: str) -> Iterator[bytes]:
        yield recording.content_of(id) or b""

    contents: dict[Path, Callable[[], Iterator[bytes]]] = {}
    missing, notes = [], []
    for name, copies in copies_in(recording).items():
        if not copies[-1].is_safe:
            notes.append(f"{name} is left out, since that name leads out of the folder.")
            continue
        lost = losses_of(copies)
        best = fullest(copies) or max(reversed(copies), key=lambda copy: copy.kept)
        for copy in copies:
            if earlier or copy is best or (copy in lost and copy.kept):
                below = "" if copy is best else f"earlier/{copy.last.generation}/"
                contents[folder / below / name] = copy.content
        said = [copy for copy in copies if copy.missing] if earlier else lost[-1:]
        missing += [
            f"{copy.missing} of {'' if copy is best else 'a copy of '}{name}" for copy in said
        ]
        if not earlier and (records := later_work(best, copies)):
            own = count(records, "record")
            notes.append(f"A later but shorter copy of {name} has {own} of its own. Add --earlier.")
    if next(payloads(), None):
        contents[folder / "hooks.jsonl"] = payloads
    if recording.snapshot_at:
        contents[folder / "snapshots" / "snapshots.jsonl"] = snapshots
    for id in filter(str.isalnum, recording.content_ids):
        contents[folder / "snapshots" / id] = partial(text, id)
    if recording.lost_records:
        missing.append(f"{count(recording.lost_records, 'hook payload')}, or other records")
    for path, content in contents.items():
        if path.exists() and not _holds_the_start(path, content()):
            raise Problem(f"{path} exists and holds something else. Export to another folder.")
    for path, content in contents.items():
        private_folder(path.parent)
        with open_private(path, os.O_TRUNC) as file:
            file.writelines(content())
    return Exported(
        files=list(contents),
        missing=missing if contents else missing or ["all of its files"],
        notes=notes,
    )


def _holds_the_start(path: Path, content: Iterator[bytes]) -> bool:
    """Whether writing the content over the file would lose nothing."""
    with path.open("rb") as file:
        agrees = all(piece.startswith(file.read(len(piece))) for piece in content)
        return agrees and not file.read(1)
