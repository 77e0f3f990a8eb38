"""The one answer to "is this in that project?", for `exclude`, `never` and `open_projects`.

Often it cannot be told: the folder is gone, or is on another machine. So there are two questions.
`may_cover` keeps a session out unless it is known to be elsewhere, and `surely_covers` opens a
project only if it is known to be the one.
"""

import glob
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from recorder.agents.kit.places import Evidence, Place
from recorder.system.patterns import ANY_DEPTH, Pattern, is_absolute, parse, tidy
from recorder.system.projects import git_root_of, is_home_or_above, repository_of, worktrees_of
from recorder.vault.labels import Identity

_MOUNTED_DRIVE = re.compile(r"\A(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|\Z)")
_WSL_SHARE = re.compile(r"(?i)\A//wsl(?:\$|\.localhost)/[^/]+")
_USUAL_HOME = re.compile(r"(?i)(?:[a-z]:|/var)?(?:/root|/(?:home|users)/[^/]+)(?=/|\Z)")
_REMEMBERED = 100_000


class Match(NamedTuple):
    pattern: str
    folder: str
    """The outermost one that it matches."""


UNKNOWN_FOLDER = Match("", "")
"""It matches a session that does not say where it ran, which could be anywhere."""


class _Glob(NamedTuple):
    """One way in which a pattern's folder may be spelt."""

    pattern: str
    glob: str
    in_home: bool = False
    """It starts below a home folder, whoever's that is."""
    stands_for: str = ""
    """If the folder is a worktree, this is its repository."""


class Matcher:
    """It remembers what it saw on the disk, so it is for one piece of work."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.patterns = [parse(text) for text in texts]
        self._names = [(p.text, _folded(name)) for p in self.patterns for name in p.names]
        self._found: dict[tuple[str, str, str], Match | None] = {}

    def may_cover(self, session: Identity) -> Match | None:
        """Judges by the folder in which the session started."""
        project = session.project
        if not (self.patterns and project.folder):
            return UNKNOWN_FOLDER if self.patterns else None
        for name in (project.name, posixpath.basename(tidy(project.root))):
            if pattern := self._pattern_for_name(name, project.root, session):
                return Match(pattern, project.root)
        return self.may_cover_place(Place(project.folder), session) or self._as_worktree(session)

    def may_cover_place(self, place: Place, session: Identity) -> Match | None:
        """Judges a folder or file that the session went to."""
        for path in _ways_to(place.path, session):
            found = self._by_folder(path, session) or self._by_name(path, session)
            if found and self._is_borne_out(found, path, place.evidence, session):
                return found
        return None

    def may_cover_part_of(self, folder: str, session: Identity) -> Match | None:
        """Judges a session that is only known to have gone somewhere into this folder."""
        if found := self.may_cover_place(Place(folder), session):
            return found
        for one in self._globs:
            for spelt in _spellings(tidy(folder), one, session) if one.glob[:1] != "*" else ():
                pairs = zip(
                    spelt.casefold().split("/"), one.glob.casefold().split("/"), strict=False
                )
                if all(fnmatchcase(part, wanted) for part, wanted in pairs):
                    return Match(one.pattern, folder)
        for pattern in self.patterns:
            anywhere = [f[3:] for f in pattern.folders if not is_absolute(f)] + [*pattern.names]
            for end in anywhere:
                inside = (glob.glob(f"{up}{end}", root_dir=folder) for up in ("", "*/", "*/*/"))
                if not _can_see(folder, session) or any(inside):
                    return Match(pattern.text, folder)
        return None

    def surely_covers(self, session: Identity) -> bool:
        """Whether a pattern names this very project, and not just a folder above it."""
        project = session.project
        if project.is_home or not project.root:
            return False
        repository = session.repository or _repository(project.root, session)
        roots = {tidy(project.root), tidy(repository)}
        for pattern in self.patterns:
            if any(fnmatchcase(project.name, name) for name in pattern.names):
                return True
            for folder in pattern.folders:
                spelt = {folder, _through_links(folder)}
                if any(_fits(r.split("/"), f.split("/")) for r in roots for f in spelt):
                    return True
                there = _on_disk(folder) if not session.machine else []
                if any(_is_same(root, one) for root in roots for one in there):
                    return True
        return False

    def folders_on_disk(self, pattern: Pattern) -> list[str]:
        return [found for folder in pattern.folders for found in _on_disk(_outermost(folder))]

    @cached_property
    def _globs(self) -> list[_Glob]:
        globs, homes = [], {tidy(home) for home in _own_homes()}
        for pattern in self.patterns:
            for written in map(_outermost, pattern.folders):
                for folder in {written, _through_links(written)}:
                    globs += [_Glob(pattern.text, one) for one in _with_any_depth(_folded(folder))]
                for home in map(glob.escape, homes):
                    if f"{written}/".startswith(f"{home}/"):
                        below = _with_any_depth(_folded(f"~{written[len(home) :]}"))
                        globs += [_Glob(pattern.text, one, in_home=True) for one in below]
            for folder in self._members[pattern.text]:
                real = tidy(os.path.realpath(folder))
                if real != folder and not is_home_or_above(real):
                    globs.append(_Glob(pattern.text, glob.escape(_folded(real))))
                for root in worktrees_of(folder):
                    spelt = glob.escape(_folded(tidy(root)))
                    globs.append(_Glob(pattern.text, spelt, stands_for=folder))
        return list(dict.fromkeys(globs))

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        """Each pattern's folders on the disk and, where one only holds projects, those in it."""
        members: dict[str, list[str]] = {}
        for pattern in self.patterns:
            found = members[pattern.text] = self.folders_on_disk(pattern)
            for folder in [one for one in found if not _is_repository(one)]:
                with suppress(OSError), os.scandir(folder) as entries:
                    found += [tidy(entry.path) for entry in entries if entry.is_dir()]
        return members

    def _by_folder(self, path: str, session: Identity) -> Match | None:
        if len(self._found) > _REMEMBERED:
            self._found.clear()
        found = None
        for folder in _down_to(path):
            key = folder, session.home, session.machine
            if key not in self._found:
                self._found[key] = self._exactly_at(folder, session)
            if found := self._found[key]:
                break
        return found

    def _exactly_at(self, folder: str, session: Identity) -> Match | None:
        for one in self._globs:
            for spelt in _spellings(folder, one, session):
                if _is_spelt(spelt, one.glob, folder, session):
                    return Match(one.pattern, one.stands_for or folder)
        return None

    def _by_name(self, path: str, session: Identity) -> Match | None:
        for folder in _down_to(path) if self._names else ():
            pattern = self._pattern_for_name(posixpath.basename(folder), folder, session)
            if pattern and _may_be_project(folder, path, session):
                return Match(pattern, folder)
        return None

    def _pattern_for_name(self, name: str, folder: str, session: Identity) -> str:
        spelt = _folded(name)
        return next((p for p, one in self._names if _is_spelt(spelt, one, folder, session)), "")

    def _as_worktree(self, session: Identity) -> Match | None:
        """A worktree that git has removed has no link to its repository, but often its name."""
        project = session.project
        if session.repository or _can_see(project.folder, session):
            return None
        parts = _folded(tidy(project.folder)).casefold().split("/")
        is_worktree = project.name != posixpath.basename(tidy(project.root))
        for pattern in self.patterns:
            for folder in filter(_is_repository, self._members[pattern.text]):
                name = re.escape(_folded(posixpath.basename(folder)).casefold())
                if any(re.match(rf"{name}(?:[-_.]|\Z)", part) for part in parts[-2:]):
                    return Match(pattern.text, folder)
                if is_worktree and re.fullmatch(name, _folded(project.name).casefold()):
                    return Match(pattern.text, folder)
            for folder in map(_outermost, pattern.folders) if is_worktree else ():
                if fnmatchcase(_folded(project.name), _folded(posixpath.basename(folder))):
                    return Match(pattern.text, folder)
        return None

    def _is_borne_out(self, found: Match, path: str, evidence: Evidence, session: Identity) -> bool:
        """A mere word fits a loose pattern too easily, so there has to be such a folder."""
        if evidence is Evidence.PATH or (os.path.lexists(found.folder) and not session.machine):
            return True
        pattern = next(one for one in self.patterns if one.text == found.pattern)
        if any(not glob.has_magic(_outermost(folder)) for folder in pattern.folders):
            return True
        is_inside = evidence is Evidence.OUTPUT or path != found.folder
        return is_inside and not _can_see(session.folder, session)


def _ways_to(path: str, session: Identity) -> Iterator[str]:
    """The path as it is written, without links, and as it lies in a worktree's repository."""
    written = tidy(path)
    yield written
    if session.repository and session.repository != session.root:
        root = tidy(session.root)
        if f"{written}/".startswith(f"{root}/"):
            yield tidy(session.repository) + written[len(root) :]
    if os.path.isabs(path) and "\0" not in path:
        with suppress(OSError, ValueError):
            if (real := tidy(os.path.realpath(path))) != written:
                yield real
            for folder in _down_to(real):
                if os.path.isfile(f"{folder}/.git") and (main := repository_of(folder)) != folder:
                    yield tidy(os.path.realpath(main)) + real[len(folder) :]


def _down_to(path: str) -> Iterator[str]:
    """The folders above the path, from the outermost, and then the path."""
    yield from (path[: end.start()] or "/" for end in re.finditer(r"/|\Z", path))


def _folded(path: str) -> str:
    """One spelling for all that a disk or a shell on Windows would take for the same."""
    path = _WSL_SHARE.sub("", unicodedata.normalize("NFC", path).replace("\\", "/"))
    return _MOUNTED_DRIVE.sub(r"\1:", path)


def _spellings(folder: str, one: _Glob, session: Identity) -> list[str]:
    """For a glob that starts with `~`, the folder as it is seen from each likely home."""
    folder = _folded(folder)
    if not one.in_home:
        return [folder]
    homes = [found[0]] if (found := _USUAL_HOME.match(folder)) else []
    if session.home:
        homes.append(_folded(tidy(session.home)))
    elif session.machine and not homes:
        homes = list(_down_to(folder))
    return [f"~{folder[len(home) :]}" for home in homes if f"{folder}/".startswith(f"{home}/")]


def _is_spelt(spelt: str, wanted: str, folder: str, session: Identity) -> bool:
    if not fnmatchcase(spelt.casefold(), wanted.casefold()):
        return False
    return fnmatchcase(spelt, wanted) or not _tells_case(folder, session)


def _tells_case(folder: str, session: Identity) -> bool:
    """Whether the disk is known to take names that differ in case for different folders."""

    def is_either(place: str) -> bool:
        above, name = posixpath.split(place)
        return name != name.swapcase() and _is_same(place, posixpath.join(above, name.swapcase()))

    return _can_see(folder, session) and not any(map(is_either, _down_to(tidy(folder))))


def _may_be_project(folder: str, path: str, session: Identity) -> bool:
    """Tells whether a session could have this folder, which is above the path, as its project."""
    if is_home_or_above(folder):
        return False
    is_above_own = tidy(session.folder).startswith(f"{folder}/")
    if _can_see(folder, session):
        if _is_repository(folder):
            return True
        root = git_root_of(path)
        is_in_repository = root and not is_home_or_above(root)
        return os.path.isdir(folder) and not (is_in_repository or is_above_own)
    root = tidy(session.root)
    if session.repository or (session.root != session.folder and not session.is_home):
        # Its project was known when it was recorded, and is not this folder.
        is_in_own = folder.startswith(f"{root}/") and session.root != session.folder
        if is_above_own or is_in_own:
            return False
    root_here = None if session.machine else git_root_of(folder)
    return not root_here or is_home_or_above(root_here)


def _can_see(path: str, session: Identity) -> bool:
    return not session.machine and os.path.isabs(path) and os.path.lexists(path)


def _is_repository(folder: str) -> bool:
    return os.path.lexists(f"{folder}/.git")


def _repository(root: str, session: Identity) -> str:
    return repository_of(root) if _can_see(root, session) else root


def _is_same(one: str, other: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samefile(one, other)
    return False


def _own_homes() -> set[str]:
    home = os.path.expanduser("~")
    return {home, os.path.realpath(home)}


def _outermost(folder: str) -> str:
    """`a/*` and `a/**` mean all that is in `a`, which a session in `a` itself works on."""
    return re.sub(r"(?:/\*+)+\Z", "", folder) or "/"


def _with_any_depth(folder: str) -> list[str]:
    """Spells `**` out for `fnmatch`, whose `/*/` cannot stand for one slash."""
    before, found, after = folder.partition(f"/{ANY_DEPTH}/")
    if not found:
        return [folder]
    return [f"{before}{gap}{rest}" for gap in ("/", "/*/") for rest in _with_any_depth(after)]


def _through_links(folder: str) -> str:
    """Agents record the real path, while people write the link that they know."""
    fixed = posixpath.dirname(re.split(r"[*?\[]", f"{folder}/")[0])
    if not os.path.isabs(fixed):
        return folder
    return tidy(glob.escape(os.path.realpath(fixed)) + "/" + folder[len(fixed) :])


def _on_disk(folder: str) -> list[str]:
    found = glob.glob(folder, include_hidden=True) if os.path.isabs(folder) else []
    return [tidy(one) for one in found if os.path.isdir(one)]


def _fits(parts: list[str], wanted: list[str]) -> bool:
    """As in a shell: `*` stays within one name, and `**` stands for any number of folders."""
    if not wanted:
        return not parts
    if wanted[0] == ANY_DEPTH:
        return any(_fits(parts[skip:], wanted[1:]) for skip in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], wanted[0]) and _fits(parts[1:], wanted[1:])
