"""Takes a session's change out of its project, and puts it back."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from recorder.changes.diff import caveat_lines, only_paths, with_own_line_ends
from recorder.changes.edits import Splice, signed_lines, size_of
from recorder.changes.undo import Plan, Write, carry_out, plan_restore, plan_undo
from recorder.index.changes import changes_of
from recorder.index.sessions import newest_first
from recorder.ingest.archive import Archive
from recorder.ingest.recent import take_in_recent
from recorder.model.reasons import Reason
from recorder.model.sessions import Session
from recorder.model.steps import Status
from recorder.model.text import one_line
from recorder.system.decoding import decode
from recorder.system.errors import Problem
from recorder.system.files import private_folder, sync_folder, write_atomically


class Request(NamedTuple):
    id: str
    turn: int | None = None
    paths: Sequence[str] = ()
    backup: int | None = None
    """The number of an earlier undo to take back instead."""


class Refused(Problem):
    """Nothing was changed."""

    def __init__(self, summary: str, details: Sequence[str]) -> None:
        super().__init__(summary)
        self.details = details


class Undo(NamedTuple):
    request: Request
    root: Path
    writes: list[Write]
    outside: list[str]
    """The session also changed these, which stay as they are."""

    def lines(self) -> Iterator[str]:
        """Says what it will do to each file."""
        for write in self.writes:
            verb = "change" if write.found and write.left else "create" if write.left else "delete"
            old, new = (f.data.decode("latin-1") if f else "" for f in (write.found, write.left))
            size = size_of(signed_lines(Splice(0, above="", old=old, new=new, below="")))
            yield f"{verb}  {one_line(write.path)}  +{size.added:,} −{size.removed:,}"
        yield from (f"leave   {one_line(path)}  (outside the project)" for path in self.outside)


def prepare(archive: Archive, request: Request) -> Undo:
    """Works out what would be written, and writes nothing."""
    session, changes = changes_of(archive.index, request.id, request.turn)
    root, outside = _root_of(session), []
    _need_rest(archive, root)
    if request.backup:
        if not (file := _backups(archive, request.id) / f"{request.backup}.json").is_file():
            raise Problem(f"Session {request.id[:8]} has no undo with the number {request.backup}.")
        plan = plan_restore(root, decode(file.read_bytes(), list[Write], strict=True))
    else:
        if changes.may_lack_files and not request.paths:
            raise Refused(
                "Nothing was undone, since more may have changed than is on record. "
                "Name the files to undo only those.",
                caveat_lines(changes),
            )
        files = (only_paths(changes, session, request.paths) if request.paths else changes).files
        if request.paths and not files:
            raise Problem(f"No change to {', '.join(request.paths)} is on record there.")
        outside = [file.diff.path for file in files if file.is_outside]
        files = [file for file in files if not file.is_outside]
        partial = {
            file.diff.path: next(
                c.words for c in file.caveats if c.reason is not Reason.SHARED_STEP
            )
            for file in files
            if file.diff.partial
        }
        exact = [with_own_line_ends(session, f.diff) for f in files if not f.diff.partial]
        plan = plan_undo(root, exact)
        plan = Plan(plan.writes, plan.conflicts | partial)
    if plan.conflicts:
        details = [f"{one_line(path)}: {why}" for path, why in sorted(plan.conflicts.items())]
        raise Refused("Nothing was changed, because of these files.", details)
    return Undo(request, root, plan.writes, outside)


def perform(archive: Archive, undo: Undo, announce: Callable[[str], None]) -> None:
    """`announce` is given the command that takes it back, before the first file is written."""
    take_in_recent(archive)
    with archive.writing():
        if prepare(archive, undo.request).writes != undo.writes:
            raise Problem("Nothing was changed, since the files have changed meanwhile. Try again.")
        folder = private_folder(_backups(archive, undo.request.id))
        number = 1 + max((int(f.stem) for f in folder.glob("[0-9]*.json")), default=0)
        write_atomically(folder / f"{number}.json", msgspec.json.encode(undo.writes))
        sync_folder(folder.parent)
        announce(f"stepreel undo {undo.request.id} --restore {number}")
        carry_out(undo.root, undo.writes)


def _backups(archive: Archive, id: str) -> Path:
    """They lie with the session, so that forgetting it erases them too."""
    return archive.folders.vault / id / "undone"


def _root_of(session: Session) -> Path:
    project = session.project
    if session.machine:
        raise Problem(f"That session ran on {session.machine}. Undo it there.")
    if project.is_home or not project.root:
        raise Problem("That session has no project folder, so undo cannot tell what it may touch.")
    if not os.path.isdir(project.root):
        raise Problem(f"{project.root} is gone, so there is nothing to undo it in.")
    return Path(project.root).resolve()


def _need_rest(archive: Archive, root: Path) -> None:
    for session in newest_first(archive.index):
        project = session.project
        if session.state not in (Status.RUNNING, Status.NEEDS_YOU) or session.machine:
            continue
        if project.root and not project.is_home:
            other = Path(project.root).resolve()
            if other.is_relative_to(root) or root.is_relative_to(other):
                raise Problem(
                    f"Nothing was changed, since session {session.id[:8]} has a turn running in "
                    "this project. Wait for its end."
                )
