"""Tells which paths lie inside a project, whichever system recorded them."""

import ntpath
import posixpath
import re
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath

from msgspec.structs import replace

from recorder.model import Project

_SCRATCH = re.compile(
    r"(?:/private)?/(?:tmp|var/folders|var/tmp|dev)/|.*\$\{?(?i:te?mp)|.*/AppData/Local/Temp/"
    r"|.*/\.(?:claude|codex|gemini|opencode)/(?:plans|projects|tmp|memories|todos)/"
)

_HOME = re.compile(r"/(?:home|Users)/[^/]+/|/root/")

_WORKTREES = [
    re.compile(pattern)
    for pattern in (
        r".*/(?:\.(?:cursor|herdr)/worktrees|conductor/workspaces)/(?P<project>[^/]+)/[^/]+",
        r".*/(?P<project>[^/.][^/]*)/\.(?:claude/|qwen/|git/)?worktrees/[^/]+",
        r".*/(?P<project>[^/.][^/]*)[._-]worktrees/[^/]+",
        r".*/\.codex/worktrees/[^/]+/(?P<project>[^/]+)",
    )
]


def with_worktree(project: Project) -> Project:
    """A worktree that is gone has no link to its repository. Where it lay still tells."""
    folder = project.folder.replace("\\", "/")
    for pattern in _WORKTREES if "work" in folder else ():
        if found := pattern.match(folder):
            if len(project.root) < found.end():  # A repository around it was taken for the root.
                return Project(project.folder, found["project"], project.folder)
            if project.name == ntpath.basename(project.root):
                return replace(project, name=found["project"])
    return project


def in_shell(folder: str, path: str) -> str:
    """Where a shell that is in this folder takes the path to be."""
    return path if path.startswith("~") else posixpath.join(folder, path)


def is_scratch(path: str) -> bool:
    """Whether it is in a temporary folder, or among an agent's own plans and notes."""
    return bool(_SCRATCH.match(path.replace("\\", "/")))


def inside(path: str, project: Project) -> str | None:
    """The path from the project's root, or None if a report may not name it."""
    return None if project.is_home else from_root(path, project)


def is_same_file(path: str, recorded: str) -> bool:
    """A session may have started below the repository's root, or above it, or in a worktree."""
    one, other = (f"/{name.replace(ntpath.sep, '/').lstrip('/')}" for name in (path, recorded))
    return one.endswith(other) or other.endswith(one)


def is_outside(place: str) -> bool:
    """For a path that was left as it is, since `from_root` gave None."""
    return place.startswith(("/", "~", "\\", "..")) or place[1:2] == ":"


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
