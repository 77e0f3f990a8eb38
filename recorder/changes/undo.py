"""Reverses changes in a work tree by a three-way merge. Nothing else writes into a project."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import msgspec

from recorder.changes.edits import lines_in
from recorder.changes.net import EXECUTABLE, PLAIN_FILE, SYMLINK, FileDiff
from recorder.changes.weave import Hunk
from recorder.system.files import draft_of, remove_drafts_of, sync_folder, write_atomically
from recorder.system.line_diff import merged

_MAX_BYTES = 64 << 20


class File(msgspec.Struct, frozen=True):
    """A file, or a link with its target as `data`. Backups store it, so only add fields."""

    data: bytes
    permissions: int
    is_link: bool = False


class Write(msgspec.Struct, frozen=True):
    """What an undo does to one path. None stands for no file."""

    path: str
    found: File | None
    left: File | None

    @property
    def reversed(self) -> "Write":
        return Write(self.path, self.left, self.found)


class Plan(NamedTuple):
    writes: list[Write]
    conflicts: dict[str, str]
    """By path, why it cannot be done."""


class _Conflict(Exception):
    pass


class _Planner:
    """Keeps the tree as it would be after the writes so far."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._found: dict[str, File | None] = {}
        self._left: dict[str, File | None] = {}
        self.conflicts: dict[str, str] = {}

    def get(self, path: str) -> File | None:
        if path not in self._found:
            self._found[path] = self._left[path] = _read(self._root, path)
        return self._left[path]

    def put(self, path: str, file: File | None) -> None:
        self.get(path)
        self._left[path] = file

    def plan(self) -> Plan:
        writes = [Write(p, found, self._left[p]) for p, found in sorted(self._found.items())]
        writes = [write for write in writes if write.found != write.left]
        removed = {write.path for write in writes if not write.left}
        for write in writes:
            if write.left and (obstacle := _in_the_way(self._root, write.path, removed)):
                self.conflicts.setdefault(write.path, f"{obstacle} is in its way")
        return Plan(writes, self.conflicts)


def plan_undo(root: Path, diffs: Sequence[FileDiff]) -> Plan:
    planner, puts = _Planner(root), list[tuple[FileDiff, File]]()
    for diff in diffs:  # All are taken from their places first, since one may go to another's.
        try:
            current = None if diff.kind == "deleted" else planner.get(diff.path)
            if diff.kind == "renamed" and not current and planner.get(diff.old_path):
                current = planner.get(diff.old_path)  # It has been moved back already.
                planner.put(diff.old_path, None)
            if file := _reversed(diff, current):
                puts.append((diff, file))
            if diff.kind != "deleted":
                planner.put(diff.path, None)
        except _Conflict as conflict:
            planner.conflicts[diff.path] = str(conflict)
    for diff, file in puts:
        try:
            there = planner.get(diff.old_path)
            if there and (there.data, there.is_link) != (file.data, file.is_link):
                raise _Conflict("another file has that name now")
            planner.put(diff.old_path, there or file)
        except _Conflict as conflict:
            planner.conflicts.setdefault(diff.old_path, str(conflict))
    return planner.plan()


def plan_restore(root: Path, saved: Iterable[Write]) -> Plan:
    """Takes an undo back. What a kill kept it from writing is still as it was."""
    planner = _Planner(root)
    for write in saved:
        try:
            planner.put(write.path, _merged(write.left, planner.get(write.path), write.found))
        except _Conflict as conflict:
            planner.conflicts[write.path] = str(conflict)
    return planner.plan()


def _reversed(diff: FileDiff, current: File | None) -> File | None:
    if diff.texts or diff.kind in ("added", "deleted"):
        texts = diff.texts or (_side(diff.hunks, "+"), _side(diff.hunks, "-"))
        before, after = (
            _file(text, mode, current) for text, mode in zip(texts, diff.modes, strict=True)
        )
        if diff.kind == "deleted":
            return before
        if diff.modes[0] == diff.modes[1] and current and not current.is_link:
            before, after = (File(f.data, current.permissions, f.is_link) for f in (before, after))
        return _merged(after, current, None if diff.kind == "added" else before)
    if not current:
        raise _Conflict("it has been deleted since")
    if not diff.hunks:
        return current
    return File(_without_hunks(diff.hunks, _lines(current)), current.permissions)


def _file(text: str, mode: int, current: File | None) -> File:
    """Git knows only whether a file can be run, so its other permissions stay as they are."""
    if mode == SYMLINK:
        return File(text.encode(), 0, is_link=True)
    permissions = current.permissions if current and not current.is_link else PLAIN_FILE & 0o777
    if bool(permissions & stat.S_IXUSR) != (mode == EXECUTABLE):
        runs = (permissions & 0o444) >> 2 if mode == EXECUTABLE else 0
        permissions = permissions & ~0o111 | runs
    return File(text.encode(), permissions)


def _merged(base: File | None, ours: File | None, theirs: File | None) -> File | None:
    if ours in (base, theirs):
        return theirs
    if not ours:
        raise _Conflict("it has been deleted since")
    if not (base and theirs) or base.is_link or ours.is_link or theirs.is_link:
        raise _Conflict("it has been changed since")
    if (lines := merged(_lines(base), _lines(ours), _lines(theirs))) is None:
        raise _Conflict("the same lines have been changed since")
    permissions = theirs.permissions if ours.permissions == base.permissions else ours.permissions
    return File("".join(lines).encode("latin-1"), permissions)


def _lines(file: File) -> list[str]:
    """Latin-1 gives every byte back as it was."""
    if file.is_link:
        raise _Conflict("it has become a link")
    return lines_in(file.data.decode("latin-1"))


def _side(hunks: Iterable[Hunk], without: str) -> str:
    return "".join(line.text for hunk in hunks for line in hunk.lines if line.sign != without)


def _without_hunks(hunks: Sequence[Hunk], lines: list[str]) -> bytes:
    """Without the whole text, each hunk must be found with its context, in one place only."""
    text = "\n" + "".join(lines)
    for hunk in hunks:
        old, new = ("\n" + _side([hunk], sign).encode().decode("latin-1") for sign in "+-")
        at = text.find(new)
        is_alone = at >= 0 and text.find(new, at + 1) < 0
        if not is_alone or not (new.endswith("\n") or text.endswith(new)):
            raise _Conflict("its lines are no longer found in one place")
        text = text[:at] + old + text[at + len(new) :]
    return text[1:].encode("latin-1")


def _read(root: Path, path: str) -> File | None:
    """A folder of that name is no file, and neither is what lies behind a link."""
    parts = path.split("/") if os.name != "nt" else PureWindowsPath(path).parts
    if any(part.casefold().rstrip(" ") in ("", ".", "..", ".git") for part in parts):
        raise _Conflict("it is not a file of the project")
    if any((root / parent).is_symlink() for parent in Path(path).parents[:-1]):
        return None
    try:
        found = (root / path).lstat()
        if stat.S_ISLNK(found.st_mode):
            return File(os.fsencode(os.readlink(root / path)), 0, is_link=True)
        if stat.S_ISDIR(found.st_mode):
            return None
        if not stat.S_ISREG(found.st_mode) or found.st_size > _MAX_BYTES:
            raise _Conflict("it is no longer a text file")
        return File((root / path).read_bytes(), stat.S_IMODE(found.st_mode))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _in_the_way(root: Path, path: str, removed: set[str]) -> str:
    """A link or a file where a folder must be, or a folder with files where the file must be."""
    for parent in reversed(Path(path).parents[:-1]):
        place = root / parent
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            return "" if parent.as_posix() in removed else parent.as_posix()
    if not (root / path).is_symlink():
        for folder, folders, files in os.walk(root / path):
            links = [name for name in folders if Path(folder, name).is_symlink()]
            for name in (*files, *links):
                if (inner := Path(folder, name).relative_to(root).as_posix()) not in removed:
                    return inner
    return ""


def carry_out(root: Path, writes: Sequence[Write]) -> None:
    """Each file is replaced in one step. If one cannot be, those before it are put back."""
    done: list[Write] = []
    try:
        for write in sorted(writes, key=lambda write: bool(write.left)):
            _write(root, write)
            done.append(write)
    except BaseException:
        for write in reversed(done):
            with suppress(OSError):
                _write(root, write.reversed)
        raise


def _write(root: Path, write: Write) -> None:
    place = root / write.path
    if not write.left:
        place.unlink()
        for parent in Path(write.path).parents[:-1]:
            with suppress(OSError):  # Only an empty folder goes.
                (root / parent).rmdir()
        return
    if place.is_dir() and not place.is_symlink():
        for folder, _, _ in os.walk(place, topdown=False):
            os.rmdir(folder)
    place.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts_of(place)
    if write.left.is_link:
        (draft := draft_of(place)).symlink_to(os.fsdecode(write.left.data))
        draft.replace(place)
        sync_folder(place.parent)
    else:
        write_atomically(place, write.left.data, mode=write.left.permissions)
