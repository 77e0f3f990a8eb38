"""A session's net change, or one turn's."""

import os
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from recorder.changes.edits import Edit
from recorder.changes.net import FileDiff, diff_of
from recorder.changes.weave import THERE, Line
from recorder.model.paths import from_root, is_outside
from recorder.model.sessions import Net, Session
from recorder.model.steps import Lines, Step
from recorder.timeline.file_history import history_of


@dataclass(frozen=True)
class ChangedFile:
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
    files: list[ChangedFile]
    """They are sorted by path, with those outside the project last."""
    may_lack_files: bool

    @property
    def net(self) -> Net:
        inside = [file.diff for file in self.files if not file.is_outside]
        lines = Lines.total([diff.lines for diff in inside])
        partial = self.may_lack_files or any(diff.partial for diff in inside)
        return Net(files=len(inside), added=lines.added, removed=lines.removed, partial=partial)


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


def only_paths(changes: Changes, session: Session, paths: Sequence[str]) -> Changes:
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
    lines = [line for hunk in diff.hunks for line in hunk.lines]
    if diff.kind != "modified" or session.machine or any("\r" in line.text for line in lines):
        return diff
    start = b""
    with suppress(OSError, ValueError):
        if (path := place_of(session, diff)).is_file():
            with path.open("rb") as file:
                start = file.read(1 << 16)
    if not start.count(b"\n") == start.count(b"\r\n") > 0:
        return diff
    hunks = [
        s._replace(lines=[n._replace(text=n.text.replace("\n", "\r\n")) for n in s.lines])
        for s in diff.hunks
    ]
    return replace(diff, hunks=hunks)


def diff_of_steps(steps: Sequence[Step], load: Callable[[int], Edit]) -> Changes:
    """`steps` are in order of time, and `load` gives the edit with a digest."""
    history = history_of(steps)
    files = [
        ChangedFile(diff, [steps[place] for place in file.steps])
        for path, file in history.files.items()
        if (diff := diff_of(path, file, load))
    ]
    return Changes(sorted(files, key=lambda f: (f.is_outside, f.diff.path)), history.is_partial)
