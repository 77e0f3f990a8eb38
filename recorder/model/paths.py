"""Tells which paths lie inside a project, whichever system recorded them."""

import ntpath
import posixpath
import re
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath

from recorder.model.sessions import Project

_HOME = re.compile(r"/(?:home|Users)/[^/]+/|/root/")
_OUTSIDE = re.compile(r"[/\\]|~[^/\\]*[/\\]|(?:~|\.\.|[A-Za-z]:)(?:[/\\]|\Z)")


def in_shell(folder: str, path: str) -> str:
    """Where a shell that is in this folder takes the path to be."""
    return path if path.startswith("~") else posixpath.join(folder, path)


def inside(path: str, project: Project) -> str | None:
    """The path from the project's root, or None if a report may not name it."""
    return None if project.is_home else from_root(path, project)


def is_same_file(path: str, recorded: str) -> bool:
    """A session may have started below the repository's root, or above it, or in a worktree."""
    one, other = (f"/{name.replace(ntpath.sep, '/').lstrip('/')}" for name in (path, recorded))
    return one.endswith(other) or other.endswith(one)


def is_outside(place: str) -> bool:
    """It judges a path that was left as it is, since `from_root` gave None."""
    return bool(_OUTSIDE.match(place))


@lru_cache(maxsize=1024)
def from_root(path: str, project: Project) -> str | None:
    if path.startswith("~/") and (home := _HOME.match(project.root)):
        path = home[0] + path[2:]
    if not project.root or path.startswith("~"):
        return None
    full: PurePath
    if ntpath.splitdrive(project.root)[0]:
        full = PureWindowsPath(ntpath.normpath(ntpath.join(project.folder, path)))
    elif ntpath.splitdrive(path)[0] or path.startswith("\\"):
        return None
    else:
        full = PurePosixPath(posixpath.normpath(posixpath.join(project.folder, path)))
    return full.relative_to(project.root).as_posix() if full.is_relative_to(project.root) else None


def file_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))
