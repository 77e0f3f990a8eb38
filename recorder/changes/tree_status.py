"""Asks git how a work tree stands, and how its commit got there. Paths are from the root."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import new as new_hash
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recorder.changes.git import Repository
from recorder.vault.snapshots import ABSENT, Version

_SUBMODULE = 0o160000
_STATUS = (
    *("status", "--porcelain=v2", "-z", "-uall", "--branch"),
    *("--no-ahead-behind", "--no-renames", "--ignore-submodules=all"),
)
_NOT_COMPARED = re.compile(rb"\0(?:[a-zS] |. (?=160000))(\d+) \w+ \d\t([^\0]+)")
_ATTRIBUTES = "filter", "ident", "working-tree-encoding", "text", "eol"
_OWN_MOVES = ("commit", "revert", "am:", "Branch: ")
_ENDS_A_CONFLICT = re.compile(r"commit \((?:merge|cherry-pick)\)|[^:]*\(continue\)")

Differences = dict[str, tuple[Version, Version]]


class CannotTell(Exception):
    """git failed, for example since a commit is gone."""


class Dirty(NamedTuple):
    committed: Version
    is_tracked: bool = True
    has_conflict: bool = False


class Status(NamedTuple):
    commit: str
    """It is empty before the first one."""
    dirty: dict[str, Dirty]


class Move(NamedTuple):
    """One or more moves of HEAD."""

    files: Differences
    is_own: bool
    """It is a commit of work done here, or takes commits back. Others bring work in."""
    unclear: Collection[str] = ()
    """In these files, work done here cannot be told from what came in."""


class TreeStatus:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.root = repository.root
        self.git_folder = Path(self._text("rev-parse", "--absolute-git-dir"))
        self._index_stamp: object = None
        self._submodules: dict[str, TreeStatus | None] = {}
        self._assumed_unchanged: list[str] = []

    def refresh(self) -> None:
        """The repository's settings may have changed."""
        self._repository.read_settings()

    def is_on(self, setting: str, *, default: bool) -> bool:
        value = self._repository.settings.get(setting)
        return default if value is None else value.lower() not in ("false", "no", "off", "0")

    def setting(self, name: str) -> str:
        return self._repository.settings.get(name, "").lower()

    def id_of(self, data: bytes, kind: bytes = b"blob") -> str:
        digest = new_hash(self.setting("extensions.objectformat") or "sha1", usedforsecurity=False)
        digest.update(b"%s %d\0%s" % (kind, len(data), data))
        return digest.hexdigest()

    def status(self) -> Status:
        commit, dirty = "", dict[str, Dirty]()
        for entry in self._fields(*_STATUS):
            if entry.startswith("# branch.oid ") and "(" not in entry:
                commit = entry.split()[-1]
            elif entry.startswith("1 "):
                words = entry.split(" ", 8)
                if _SUBMODULE not in (int(mode, 8) for mode in words[3:6]):
                    dirty[words[8]] = Dirty(_version(words[3], words[6]))
            elif entry.startswith("u "):
                words = entry.split(" ", 10)
                dirty[words[10]] = Dirty(_version(words[4], words[8]), has_conflict=True)
            elif entry.startswith("? ") and not entry.endswith("/"):  # That is a repository.
                dirty.setdefault(entry[2:], Dirty(ABSENT, is_tracked=False))
        return Status(commit, dirty)

    def assumed_unchanged(self) -> list[str]:
        """The files on the disk that git is told not to look at."""
        self._read_index()
        return self._assumed_unchanged

    def in_submodules(self) -> tuple[list[str], list[str]]:
        """Their commits, and their files that differ from those."""
        self._read_index()
        commits, paths = list[str](), list[str]()
        for folder, inner in self._submodules.items():
            if (
                not os.path.lexists(self.root / folder / ".git")
                or (self.root / folder).is_symlink()
            ):
                continue
            with suppress(CannotTell):
                inner = self._submodules[folder] = inner or TreeStatus(
                    Repository(self.root / folder)
                )
                if inner.root.samefile(self.root / folder):
                    inner.refresh()
                    status, (deeper, below) = inner.status(), inner.in_submodules()
                    commits += [status.commit, *deeper]
                    paths += [f"{folder}/{path}" for path in (*status.dirty, *below)]
        return commits, paths

    def _read_index(self) -> None:
        stamp = None
        with suppress(FileNotFoundError):
            found = (self.git_folder / "index").stat()
            stamp = found.st_ino, found.st_mtime_ns, found.st_size
        if stamp == self._index_stamp:
            return
        listed = _NOT_COMPARED.findall(b"\0" + self._run("ls-files", "-v", "-s", "-z"))
        entries = [(int(mode, 8) == _SUBMODULE, os.fsdecode(path)) for mode, path in listed]
        self._submodules = {path: self._submodules.get(path) for is_one, path in entries if is_one}
        # A sparse checkout lists every file that it leaves out in this way.
        self._assumed_unchanged = [
            path
            for is_one, path in entries
            if not is_one and os.path.lexists(f"{self.root}/{path}")
        ]
        self._index_stamp = stamp

    def differences(self, old: str, new: str) -> Differences:
        if old == new:
            return {}
        trees = (commit or self.id_of(b"", b"tree") for commit in (old, new))
        fields = self._fields("diff-tree", "-r", "-z", "--raw", "--no-renames", *trees, "--")
        found = {}
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = about[1:].split()
            found[path] = _version(old_mode, old_id), _version(new_mode, new_id)
        return {path: pair for path, pair in found.items() if pair[0] != pair[1]}

    @property
    def reflog_size(self) -> int:
        with suppress(FileNotFoundError):
            return (self.git_folder / "logs" / "HEAD").stat().st_size
        return 0

    def moves(self, old: str, new: str, span: tuple[int, int], *, was_merging: bool) -> list[Move]:
        """How HEAD got from one commit to another, by this `span` of bytes in its reflog."""
        entries = list(self._reflog(*span))
        starts, ends = [*(e[0] for e in entries), new], [old, *(e[1] for e in entries)]
        if starts != ends:
            files = self.differences(old, new)
            return [Move(files, is_own=False, unclear=files)]
        judged = []
        for start, end, subject in entries:
            kind = "own" if subject.startswith(_OWN_MOVES) else "incoming"
            if _ENDS_A_CONFLICT.match(subject):
                kind, was_merging = "own" if was_merging else "unclear", False
            elif subject.startswith("reset:") and self._merge_base(start, end) == end:
                kind = "own"
            judged.append((kind, start, end))
        moves = []
        for kind, group in groupby(judged, key=lambda entry: entry[0]):
            run = list(group)
            files, unclear = self.differences(run[0][1], end := run[-1][2]), set[str]()
            if kind == "unclear":
                unclear = set(files)
                with suppress(CannotTell):  # A file as the other side had it only came in.
                    unclear &= self.differences(f"{end}^2", end).keys()
            moves.append(Move(files, is_own=kind == "own", unclear=unclear))
        return moves

    def merging(self) -> str:
        """Names the merge, rebase or cherry-pick that has stopped before its commit, if any."""
        is_rebasing = any(
            (self.git_folder / f"rebase-{way}").exists() for way in ("merge", "apply")
        )
        for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "SQUASH_MSG", "REBASE_HEAD"):
            with suppress(FileNotFoundError):
                text = (self.git_folder / name).read_bytes()
                found = re.search(rb"(?m)^(?:commit )?([0-9a-f]{40,64})\b", text)
                if found and (is_rebasing or name != "REBASE_HEAD"):
                    return f"{name} {found[1].decode()}"
        return ""

    def brought_in(self, merging: str, commit: str) -> Differences:
        name, other = merging.split()
        is_merge = name in ("MERGE_HEAD", "SQUASH_MSG")
        return self.differences(self._merge_base(commit, other) if is_merge else f"{other}^", other)

    def attributes(self, paths: Collection[str]) -> dict[str, dict[str, str]]:
        """Those that make a file differ from its blob, where they are specified."""
        found: dict[str, dict[str, str]] = {path: {} for path in paths}
        fields = self._fields("check-attr", "-z", "--stdin", *_ATTRIBUTES, paths=paths)
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value != "unspecified":
                found[path][name] = value
        return found

    def ignored(self, paths: Collection[str]) -> set[str]:
        spelt = [f"./{path}" for path in paths]  # Or a leading colon would be read as magic.
        with suppress(CannotTell):  # It also fails if none is ignored.
            return {path[2:] for path in self._fields("check-ignore", "-z", "--stdin", paths=spelt)}
        return set()

    def is_watched(self, path: str) -> bool:
        """Whether `status` would show a change to this file."""
        if self.is_nested(os.path.dirname(path)) or self.ignored([path]):
            return False
        with suppress(CannotTell):
            tags = self._fields("ls-files", "-v", "-z", "--", f":(literal){path}")
            return all(tag[0] in "HM" for tag in tags)
        return False

    def is_nested(self, folder: str) -> bool:
        """Whether the folder lies in a submodule, or in another repository inside this one."""
        places = [Path(folder), *Path(folder).parents][:-1]
        return any(os.path.lexists(self.root / place / ".git") for place in places)

    def sizes(self, ids: Collection[str]) -> dict[str, int]:
        """It leaves out the blobs that this clone lacks."""
        said = self._run("cat-file", "--batch-check", given="\n".join(ids).encode()) if ids else b""
        rows = (line.split() for line in said.decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def blobs(self, ids: Collection[str]) -> dict[str, bytes]:
        said = self._run("cat-file", "--batch", given="\n".join(ids).encode()) if ids else b""
        found, at = {}, 0
        while at < len(said):
            end = said.index(b"\n", at)
            id, _, *size = said[at:end].decode().split()
            at = end + 1
            if size:
                found[id] = said[at : at + int(size[0])]
                at += int(size[0]) + 1
        return found

    def _reflog(self, start: int, end: int) -> Iterator[tuple[str, str, str]]:
        with suppress(FileNotFoundError), (self.git_folder / "logs" / "HEAD").open("rb") as file:
            file.seek(start)
            lines = file.read(max(end - start, 0)).decode(errors="replace")
            for old, new, subject in re.findall(r"(?m)^(\w{40,}) (\w{40,}) [^\t\n]*\t?(.*)", lines):
                yield old.strip("0") and old, new.strip("0") and new, subject

    def _merge_base(self, one: str, other: str) -> str:
        with suppress(CannotTell):
            return self._text("merge-base", one, other)
        return ""

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments)).removesuffix("\n")

    def _fields(self, *arguments: str, paths: Collection[str] | None = None) -> list[str]:
        if paths is not None and not paths:
            return []
        given = b"".join(os.fsencode(path) + b"\0" for path in paths or ())
        return os.fsdecode(self._run(*arguments, given=given)).split("\0")[:-1]

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        if (said := self._repository.run(*arguments, given=given)) is None:
            raise CannotTell(f"`git {arguments[0]}` failed")
        return said


def _version(mode: str, id: str) -> Version:
    return ABSENT if int(mode, 8) in (0, _SUBMODULE) else Version(int(mode, 8), id)
