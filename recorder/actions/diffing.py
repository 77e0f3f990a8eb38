"""A session's net change, or one turn's."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from recorder.actions.sessions import with_steps
from recorder.capture.archive import Archive
from recorder.errors import Problem
from recorder.model import Lines, Net, Session, Step
from recorder.paths import from_root, is_outside
from recorder.store.session_edits import SessionEdits
from recorder.text import count
from recorder.timeline.changes.history import history_of
from recorder.timeline.changes.net import FileDiff, diff_of
from recorder.timeline.changes.weave import THERE, Line, Stretch

__all__ = ["FileDiff", "Line", "Stretch"]


@dataclass(frozen=True)
class Changed:
    diff: FileDiff
    steps: list[Step]
    """The step behind each edit."""

    @property
    def is_outside(self) -> bool:
        return is_outside(self.diff.path)

    def step_of(self, lines: Sequence[Line]) -> Step | None:
        """The last that wrote or removed one of these lines."""
        by = max((line.by for line in lines), default=THERE)
        return self.steps[by] if self.steps else None


@dataclass(frozen=True)
class Changes:
    files: list[Changed]
    """By path, with those outside the project last."""
    may_lack_files: bool

    @property
    def net(self) -> Net:
        inside = [file.diff for file in self.files if not file.is_outside]
        lines = Lines.total([diff.lines for diff in inside])
        partial = self.may_lack_files or any(diff.partial for diff in inside)
        return Net(len(inside), lines.added, lines.removed, partial)


def changes_in(archive: Archive, id: str, steps: Sequence[Step]) -> Changes:
    """`steps` are in order of time."""
    history, edits = history_of(steps), SessionEdits(archive.index.database, id)
    files = [
        Changed(diff, [steps[place] for place in file.steps])
        for path, file in history.files.items()
        if (diff := diff_of(path, file, edits.load))
    ]
    return Changes(sorted(files, key=lambda f: (f.is_outside, f.diff.path)), history.is_partial)


def turns_in(steps: Sequence[Step]) -> list[list[Step]]:
    """Each of the person's prompts begins one."""
    turns: list[list[Step]] = []
    has_begun = False
    for step in steps:
        if not turns or (step.opens_turn and has_begun):
            turns.append([])
        has_begun |= step.opens_turn
        turns[-1].append(step)
    return turns


def changes_of(archive: Archive, id: str, turn: int | None = None) -> tuple[Session, Changes]:
    """Turns count from 1."""
    session, steps = with_steps(archive, id)
    if turn is not None:
        if not 1 <= turn <= len(turns := turns_in(steps)):
            raise Problem(
                f"This session has {count(len(turns), 'turn')}. `stepreel show` has them."
            )
        steps = turns[turn - 1]
    changes = changes_in(archive, id, steps)
    is_cut_off = session.stop and (turn is None or turn == len(turns))
    return session, replace(changes, may_lack_files=True) if is_cut_off else changes


def only(changes: Changes, session: Session, paths: Sequence[str]) -> Changes:
    """Files or folders, named from the project's root or from the working folder."""
    wanted = set()
    for path in paths:
        whole = os.path.abspath(path)
        wanted |= {posixpath.normpath(path), from_root(whole, session.project) or whole}

    def is_wanted(path: str) -> bool:
        return any(one in (".", path) or path.startswith(f"{one}/") for one in wanted)

    files = [f for f in changes.files if is_wanted(f.diff.path) or is_wanted(f.diff.old_path)]
    return replace(changes, files=files)


def place_of(session: Session, diff: FileDiff) -> Path:
    return Path(session.project.root, os.path.expanduser(diff.path))


def with_own_line_ends(session: Session, diff: FileDiff) -> FileDiff:
    """Claude Code records a CRLF file with bare line feeds. Only the file itself can tell."""
    lines = [line for stretch in diff.stretches for line in stretch.lines]
    if diff.kind != "modified" or session.machine or any("\r" in line.text for line in lines):
        return diff
    start = b""
    with suppress(OSError, ValueError):
        if (path := place_of(session, diff)).is_file():
            with path.open("rb") as file:
                start = file.read(1 << 16)
    if not start.count(b"\n") == start.count(b"\r\n") > 0:
        return diff
    stretches = [
        s._replace(lines=[n._replace(text=n.text.replace("\n", "\r\n")) for n in s.lines])
        for s in diff.stretches
    ]
    return replace(diff, stretches=stretches)
