"""Takes one look at a work tree, and says what was changed there since the last.

A tree is its commit and the files that differ from it. What a pull, merge, rebase or checkout
brought in is no change here.
"""

import os
import posixpath
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import starmap
from typing import NamedTuple
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recorder.changes.contents import Contents, Keeper, written_at
from recorder.changes.edits import lines_in
from recorder.changes.tree_status import CannotTell, Move, Status, TreeStatus
from recorder.model.findings import DiskChange
from recorder.model.paths import is_outside
from recorder.model.reasons import Reason
from recorder.model.text import well_formed
from recorder.timeline.checks.tree import is_source
from recorder.vault.snapshots import ABSENT, Version

MAX_DIFFERING_FILES = 20_000
_MAX_WRITES = 200

TICK = 0.02
"""The clock that gives files their times can be this many seconds behind."""

_SETTLING_SECONDS, _TRIES = 0.05, 20
"""git writes its index just before it moves HEAD, so a look right after that is taken again."""
_CONFLICT = b"<<<<<<< "


class Seen(msgspec.Struct, array_like=True, frozen=True):
    version: Version
    stamp: str
    """Its inode, size and times. It is empty if the file must be read again."""
    at: float
    """When it was last found changed."""


class Tree(msgspec.Struct):
    at: float = 0
    """When the look began. It is zero before the first."""
    commit: str = ""
    reflog_size: int = 0
    files: dict[str, Seen] = {}
    """Those that differ from the commit, or did so earlier in the session."""
    merging: str = ""
    merging_since: float = 0
    unwatched: dict[Reason, int] = {}
    """Checksums of how the files stand that `git status` passes over."""


class Change(msgspec.Struct, array_like=True, frozen=True):
    path: str
    """It is empty for a file that must not or cannot be named."""
    at: float
    """When the file was last written. It may also have been written earlier."""
    before: Version = ABSENT
    after: Version = ABSENT
    doubt: Reason | None = None


class Look(msgspec.Struct, array_like=True):
    since: float
    """When the one before it began."""
    at: float
    ended_at: float
    changes: list[Change]


class Looked(NamedTuple):
    tree: Tree
    look: Look
    texts: dict[str, tuple[str, bytes]]
    """By id, the contents that the vault needs, each with the path of a file that had it."""
    writes: list[DiskChange]


class _Piece(NamedTuple):
    before: Version
    after: Version
    doubt: Reason | None = None


def look_at(git: TreeStatus, last: Tree, keeper: Keeper) -> Looked:
    git.refresh()
    for _ in range(_TRIES):
        at, reflog_size, merging = time.time(), git.reflog_size, git.merging()
        status = git.status()
        if not _is_git_at_work(git, at) and reflog_size == git.reflog_size:
            break
        time.sleep(_SETTLING_SECONDS)
    if len(status.dirty) > MAX_DIFFERING_FILES:
        raise CannotTell(f"over {MAX_DIFFERING_FILES:,} files differ from the commit")
    tree = Tree(at=at, commit=status.commit, reflog_size=reflog_size, merging=merging)
    tree.merging_since = last.merging_since if merging == last.merging else at
    if not last.at:
        last = replace(tree, at=0, files={})
    return _Comparison(git, status, last, tree, keeper).run()


def _is_git_at_work(git: TreeStatus, at: float) -> bool:
    """A lock that a crash left behind stops counting."""
    for name, seconds in ("index.lock", 60), ("index", _SETTLING_SECONDS):
        with suppress(FileNotFoundError):
            if at - seconds < written_at((git.git_folder / name).stat()) < time.time():
                return True
    return False


class _Comparison:
    def __init__(
        self, git: TreeStatus, status: Status, last: Tree, tree: Tree, keeper: Keeper
    ) -> None:
        self._git, self._dirty, self._last, self._tree = git, status.dirty, last, tree
        self._keeper, self._contents = keeper, Contents(git, keeper)
        self._is_real_folder = cache(self._is_real)
        span = last.reflog_size, tree.reflog_size
        self._moves = git.moves(last.commit, tree.commit, span, was_merging=bool(last.merging))
        self._committed = git.differences(last.commit, tree.commit)
        self._aborted: set[str] = set()
        if tree.merging != last.merging:
            if last.merging and not any(move.is_own and move.files for move in self._moves):
                self._aborted = set(git.brought_in(last.merging, last.commit))
            if tree.merging:
                self._moves.append(Move(git.brought_in(tree.merging, tree.commit), is_own=False))

    def run(self) -> Looked:
        paths = {*self._dirty, *self._last.files, *self._aborted}
        paths.update(
            p for move in self._moves for p in (move.files if move.is_own else move.unclear)
        )
        found = {path: self._stat(path) for path in paths}
        changes = []
        for path in sorted(paths):
            if reason := self._why_unnamed(path):
                info = found.pop(path)
                is_old = info and written_at(info) <= self._last.at - TICK
                if not is_old and (at := self._new_time(path, info)):
                    changes.append(Change("", at, doubt=reason))
            elif (seen := self._last.files.get(path)) and self._is_untouched(
                path, seen, found[path]
            ):
                self._tree.files[path] = seen
                del found[path]
        self._contents.prepare(found.keys())
        pieces = {}
        # If not all fit, tracked files go first, and then small ones.
        for path in sorted(found, key=lambda path: self._rank(path, found[path])):
            pieces[path] = self._pieces_of(path, self._read(path, found[path]))
        self._contents.fetch(
            [(path, v) for path, own in pieces.items() for p in own for v in p[:2]]
        )
        for path, own in sorted(pieces.items()):
            at = self._new_time(path, found[path]) or time.time()  # Or the disk's clock is off.
            changes += filter(None, (self._change(path, at, piece) for piece in own))
        changes = [*self._doubt_ignored(changes, found), *self._unwatched()]
        named = [(c.path, version) for c in changes for version in (c.before, c.after)]
        named += [(path, self._tree.files[path].version) for path in found]
        read = self._contents.texts
        texts = {v.id: (path, read[v.id]) for path, v in named if v.id in read and not v.withheld}
        look = Look(self._last.at, self._tree.at, time.time(), changes)
        unnamed = [DiskChange(change.at) for change in changes if not change.path]
        return Looked(self._tree, look, texts, [*unnamed[-1:], *self._writes(found)])

    def _unwatched(self) -> Iterator[Change]:
        """These files are not read. That one was written makes the diff partial."""
        for reason, (commits, paths) in (
            (Reason.OTHER_REPOSITORY, self._git.in_submodules()),
            (Reason.UNWATCHED, ([], self._git.assumed_unchanged())),
        ):
            found = {path: self._stat(path) for path in paths}
            state = crc32(ascii([commits, paths, *map(_stamp, found.values())]).encode())
            if self._last.unwatched.get(reason, state) != state:
                times = filter(None, starmap(self._new_time, found.items()))
                yield Change("", max(times, default=time.time()), doubt=reason)
            self._tree.unwatched[reason] = state

    def _writes(self, found: dict[str, os.stat_result | None]) -> Iterator[DiskChange]:
        """All that differs from the last look, with what git brought in."""
        now = {path: new for path, (_, new) in self._committed.items()}
        now |= {path: seen.version for path, seen in self._tree.files.items()}
        paths = [path for path, version in now.items() if not version.is_same(self._earlier(path))]
        paths.sort(key=lambda path: (not is_source(path), path))
        for number, path in enumerate(paths[: _MAX_WRITES + 1]):
            info = found[path] if path in found else self._stat(path)
            at = self._new_time(path, info) or time.time()
            if number < _MAX_WRITES and not self._why_unnamed(path):
                yield DiskChange(at, path, self._earlier(path).stamp, now[path].stamp)
            elif is_source(path):
                yield DiskChange(at)

    def _why_unnamed(self, path: str) -> Reason | None:
        if path != well_formed(path) or is_outside(path):
            return Reason.NAME
        return Reason.EXCLUDED if self._keeper.is_excluded(path) else None

    def _is_untouched(self, path: str, seen: Seen, found: os.stat_result | None) -> bool:
        return seen.stamp == _stamp(found) and not any(path in move.files for move in self._moves)

    def _rank(self, path: str, found: os.stat_result | None) -> tuple[bool, int]:
        is_untracked = path in self._dirty and not self._dirty[path].is_tracked
        return is_untracked, found.st_size if found else 0

    def _earlier(self, path: str) -> Version:
        """How the file stood at the last look."""
        if path in self._last.files:
            return self._last.files[path].version
        if path in self._committed:
            return self._committed[path][0]
        if path in self._dirty:
            return self._dirty[path].committed
        # It is as it was in both commits, though one in between had it otherwise.
        return next((move.files[path][0] for move in self._moves if path in move.files), ABSENT)

    def _read(self, path: str, found: os.stat_result | None) -> Version:
        before, stamp, last = self._earlier(path), _stamp(found), self._last.files.get(path)
        version = self._contents.of_file(path, found, before, stamp) if found else ABSENT
        is_as_committed = last is None and found and written_at(found) < self._last.at - TICK
        if version.id == before.id:
            version = replace(version, withheld=version.withheld or before.withheld)
        elif (
            version.id == stamp
            and before.mode
            and (is_as_committed or (last and last.stamp == stamp))
        ):
            version = replace(before, withheld=version.withheld)  # Only git's view of it changed.
        elif found and last and path not in self._dirty and self._git.ignored([path]):
            version = replace(version, withheld=Reason.IGNORED)
        is_racy = found and written_at(found) > self._tree.at - TICK and version.id != stamp
        at = last.at if last and last.version.is_same(version) else self._tree.at
        self._tree.files[path] = Seen(version, "" if is_racy else stamp, at)
        return version

    def _pieces_of(self, path: str, after: Version) -> list[_Piece]:
        """The changes that were made here, between those that git brought in."""
        before = current = self._earlier(path)
        moves = [move for move in self._moves if path in move.files]
        mixed = [_Piece(before, after, Reason.MIXED_WITH_MERGE)]
        if before.is_same(after) and not any(move.is_own for move in moves):
            return []
        if path in self._aborted:
            seen = self._last.files.get(path)
            return (
                mixed
                if path in self._dirty or (seen and seen.at > self._last.merging_since)
                else []
            )
        pieces, committed = [], None
        for move in moves:
            old, new = move.files[path]
            if move.is_own:
                committed = new
                continue
            if path in move.unclear:
                return mixed
            if committed:
                pieces.append(_Piece(current, committed))
                current, committed = committed, None
            if move is moves[-1] and self._is_fresh_conflict(path, after, (current, new)):
                return pieces
            if current.is_same(old) or current.is_same(new):
                current = new
            elif merged := self._contents.merged(path, old, current, new):
                current = merged
            else:
                return mixed
        # A file that was not read has no id to compare, so git's word on it counts.
        is_as_brought = moves and not moves[-1].is_own and path not in self._dirty
        return pieces if is_as_brought and after.withheld else [*pieces, _Piece(current, after)]

    def _is_fresh_conflict(self, path: str, after: Version, sides: tuple[Version, Version]) -> bool:
        if not (path in self._dirty and self._dirty[path].has_conflict):
            return False
        has_markers = _CONFLICT in (self._contents.data(after) or b"")
        return has_markers or (ABSENT in sides and any(map(after.is_same, sides)))

    def _change(self, path: str, at: float, piece: _Piece) -> Change | None:
        if piece.before.is_same(piece.after):
            return None
        last, now, doubt = self._last.files.get(path), self._tree.files[path].version, piece.doubt
        sides = []
        for version in piece.before, piece.after:
            side = self._contents.judged(path, version)
            if version != now and not (last and version == last.version):  # It is a blob.
                side, unknown = self._contents.as_on_disk(path, side, now)
                doubt = doubt or unknown
            sides.append(side)
        before, after = sides
        return None if before.is_same(after) else Change(path, at, before, after, doubt)

    def _doubt_ignored(
        self, changes: list[Change], found: dict[str, os.stat_result | None]
    ) -> list[Change]:
        """A file that git shows for the first time may have been there, and ignored."""
        gone = {change.before.id for change in changes if not change.after.mode}
        ignores_less = any(map(self._ignores_less, changes))

        def may_be_old(change: Change) -> bool:
            if (
                change.before.mode
                or change.after.id in gone
                or not (info := found.get(change.path))
            ):
                return False
            return ignores_less or written_at(info) < self._last.at - TICK

        return [
            replace(c, doubt=c.doubt or Reason.IGNORED) if may_be_old(c) else c for c in changes
        ]

    def _ignores_less(self, change: Change) -> bool:
        if posixpath.basename(change.path) != ".gitignore":
            return False
        old, new = (
            {line.strip() for line in lines_in((self._contents.data(side) or b"").decode())}
            for side in (change.before, change.after)
        )
        return any(line[:1] not in "#!" for line in old - new) or any(
            line.startswith("!") for line in new - old
        )

    def _new_time(self, path: str, found: os.stat_result | None) -> float | None:
        """When a file was last written, if that was since the last look.

        A file that is gone, or came with a renamed folder, has only its folders' times. A time
        just before the last look counts only if none of those is later.
        """
        at = written_at(found) if found else 0
        while path and at <= self._last.at:
            path = posixpath.dirname(path)
            with suppress(OSError):
                at = max(at, written_at(os.lstat(os.path.join(self._git.root, path))))
        if at <= self._last.at - TICK:
            return None
        # A disk that keeps only whole seconds cannot tell one step from the next.
        return at if at % 1 else time.time()

    def _stat(self, path: str) -> os.stat_result | None:
        """Gives None unless it is a file or a link, with no link on the way to it."""
        with suppress(FileNotFoundError, NotADirectoryError):
            if self._is_real_folder(posixpath.dirname(path)):
                found = os.lstat(os.path.join(self._git.root, path))
                return found if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode) else None
        return None

    def _is_real(self, folder: str) -> bool:
        if not folder:
            return True
        is_link = os.path.islink(os.path.join(self._git.root, folder))
        return not is_link and self._is_real_folder(posixpath.dirname(folder))


def _stamp(found: os.stat_result | None) -> str:
    if not found:
        return "-"
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def writes_since(git: TreeStatus, last: Tree, keeper: Keeper) -> list[DiskChange]:
    """What differs now from an old look. If git can no longer tell, anything may."""
    try:
        return look_at(git, last, keeper).writes
    except CannotTell:
        return [DiskChange(time.time())]
