"""A session's net change, or one turn's."""

import os
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from recorder.changes.edits import Edit
from recorder.changes.net import FileDiff, diff_of
from recorder.changes.weave import THERE, Line
from recorder.model.paths import from_root, is_outside
from recorder.model.reasons import Reason
from recorder.model.sessions import Net, Session
from recorder.model.steps import Lines, Step
from recorder.model.text import count, one_line
from recorder.timeline.file_history import history_of

_SHOWN_CAVEATS, _SHOWN_FILES = 5, 20


class Caveat(NamedTuple):
    reason: Reason
    step: Step | None

    @property
    def words(self) -> str:
        step = f" (at {one_line(self.step.label, 60)})" if self.step else ""
        return self.reason.words + step


@dataclass(frozen=True)
class ChangedFile:
    diff: FileDiff
    steps: list[Step]
    """The step behind each edit."""

    @property
    def is_outside(self) -> bool:
        return is_outside(self.diff.path)

    @property
    def caveats(self) -> list[Caveat]:
        """Why it is partial, and where a change may be another step's."""
        found = [
            Caveat(reason or self._reason_at(self.steps[place]), self.steps[place])
            for reason, place in self.diff.doubts
        ]
        shared = (s for s in self.steps if Reason.SHARED_STEP in self._reasons_at(s))
        found += [Caveat(Reason.SHARED_STEP, step) for step in shared]
        return list({(one.reason, one.step and one.step.key): one for one in found}.values())

    def _reasons_at(self, step: Step) -> list[Reason]:
        paths = self.diff.path, self.diff.old_path
        return [touch.reason for touch in step.touches if touch.reason and touch.path in paths]

    def _reason_at(self, step: Step) -> Reason:
        doubts = (one for one in self._reasons_at(step) if one is not Reason.SHARED_STEP)
        return Reason.REWOUND if step.rewound else next(doubts, Reason.NOT_RECORDED)

    def step_of(self, lines: Sequence[Line]) -> Step | None:
        """The last that wrote or removed one of these lines."""
        by = max((line.by for line in lines), default=THERE)
        return self.steps[by] if self.steps else None


@dataclass(frozen=True)
class Changes:
    files: list[ChangedFile]
    """They are sorted by path, with those outside the project last."""
    gaps: list[Caveat]
    """After each of these, any file may have changed."""

    @property
    def may_lack_files(self) -> bool:
        return bool(self.gaps)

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
    """Files or folders, named from the working folder or, if that fits none, from the root."""

    def below(name: str) -> set[int]:
        return {
            place
            for place, file in enumerate(changes.files)
            for path in (file.diff.path, file.diff.old_path)
            if name in (".", path) or path.startswith(f"{name}/")
        }

    wanted: set[int] = set()
    for path in paths:
        whole, from_top = os.path.abspath(path), posixpath.normpath(path)
        inside = from_root(whole, session.project)
        is_here = inside and from_top == "."
        wanted |= below(inside or whole) or (set() if is_here else below(from_top))
    return replace(changes, files=[changes.files[place] for place in sorted(wanted)])


def place_of(session: Session, diff: FileDiff) -> Path:
    return Path(session.project.root, os.path.expanduser(diff.path))


def with_own_line_ends(session: Session, diff: FileDiff) -> FileDiff:
    """Claude Code records a CRLF file with bare line feeds. Only the file itself can tell."""
    lines = [line for hunk in diff.hunks for line in hunk.lines]
    is_known = diff.texts or any("\r" in line.text for line in lines)
    if is_known or diff.kind not in ("modified", "renamed") or session.machine:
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
    history, gaps = history_of(steps)
    files = [
        ChangedFile(diff, [steps[place] for place in file.steps])
        for path, file in history.files.items()
        if (diff := diff_of(path, file, load))
    ]
    # git must meet a deletion before a new file of the same name.
    files.sort(key=lambda file: (file.is_outside, file.diff.path, file.diff.kind != "deleted"))
    return Changes(files, [Caveat(reason, step) for step, reason in gaps])


def caveat_lines(changes: Changes) -> list[str]:
    """Says why the diff is partial, and at which steps. JSON has all of them."""
    lines = [gap.words for gap in changes.gaps[:_SHOWN_CAVEATS]]
    if (more := len(changes.gaps) - _SHOWN_CAVEATS) > 0:
        lines.append(f"and likewise at {count(more, 'more step')}")
    files = [file for file in changes.files if file.caveats and not file.is_outside]
    for file in files[:_SHOWN_FILES]:
        lines += [f"{one_line(file.diff.path)}: {one.words}" for one in file.caveats[:2]]
    if (more := len(files) - _SHOWN_FILES) > 0:
        lines.append(f"and likewise for {count(more, 'more file')}")
    return lines
