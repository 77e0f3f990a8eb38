"""A session's last snapshot, and how its work tree differs from that now."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from recorder.changes.contents import Keeper
from recorder.changes.git import Repository
from recorder.changes.tree_status import TreeStatus
from recorder.changes.work_tree import Look, Tree, writes_since
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.filter import Exclusions
from recorder.model.findings import DiskChange
from recorder.model.sessions import Project, Session
from recorder.vault.opt_outs import Paused
from recorder.vault.recording import Recording


class Progress(msgspec.Struct):
    """How far a session's snapshots are. Without it, the next look is a first one."""

    tree: Tree = msgspec.field(default_factory=Tree)
    looks: list[Look] = []
    settled_until: float = 0
    """Steps that began before this are not judged again."""
    written: dict[str, int] = {}
    """By step, a checksum of what the vault says of it."""
    watched: dict[str, bool] = {}


def has_work_tree(project: Project) -> bool:
    return bool(project.root) and not project.is_home and os.path.lexists(f"{project.root}/.git")


def progress_of(recording: Recording) -> Progress:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        stored = recording.snapshot_progress_file.read_bytes()
        return msgspec.msgpack.decode(stored, type=Progress)
    return Progress()


def keeper_for(
    recording: Recording, is_excluded: Callable[[str], bool], pauses: Sequence[Paused]
) -> Keeper:
    return Keeper(
        has=recording.has_content,
        load=recording.content_of,
        kept_bytes=recording.content_bytes,
        is_excluded=is_excluded,
        was_paused=lambda at: any(pause.start <= at <= pause.end for pause in pauses),
    )


def writes_until_now(archive: Archive, session: Session) -> list[DiskChange] | None:
    """How the work tree differs from the session's last snapshot. Nothing is stored.

    Returns None if it has no snapshot here.
    """
    recording = archive.recording(session.id)
    last, identity = progress_of(recording).tree, recording.identity
    if not (last.at and identity and takes_snapshots(session)):
        return None
    is_excluded = partial(Exclusions(archive).covers_file, identity)
    git = TreeStatus(Repository(Path(session.project.root)))
    return writes_since(git, last, keeper_for(recording, is_excluded, ()))


def takes_snapshots(session: Session) -> bool:
    return not (session.machine or session.stop) and has_work_tree(session.project)
