"""Works out which project a folder belongs to."""

import ntpath
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from recorder.model.sessions import Project
from recorder.model.text import as_message, well_formed

_HOME_OR_ABOVE = re.compile(
    r"(?:[a-z]:)?(?:/root|(?:/(?:home|users)(?:/[^/]+)?)?)/?", re.IGNORECASE
)
"""A history may come from another machine, whose home folder is not ours."""

_WORKTREE_LINK = re.compile(
    r"gitdir: (.+?)(?:[/\\]\.(?:git|bare))?[/\\]worktrees[/\\][^/\\]+[/\\]?\s*\Z", re.DOTALL
)


def project_at(folder: str) -> Project:
    """The git root of the folder, else the folder. It is stored, since either may be removed."""
    if "\0" in folder or not (folder.startswith("/") or ntpath.splitdrive(folder)[0]):
        return Project()
    root = git_root_of(folder) or folder
    name = ntpath.basename(repository_of(root).rstrip("/\\"))
    if name.endswith(".git") and name != ntpath.basename(root):  # It is a bare repository's.
        name = name.removesuffix(".git")
    root, folder = well_formed(root), well_formed(folder)
    if is_home_or_above(root):
        return Project(root=root, name="~", folder=folder, is_home=True)
    return Project(root=root, name=as_message(name), folder=folder)


def git_root_of(path: str) -> str | None:
    start = Path(path)
    candidates = [start, *start.parents] if start.is_absolute() else []
    return next((str(place) for place in candidates if os.path.lexists(place / ".git")), None)


def is_home_or_above(folder: str) -> bool:
    homes = _at_or_above(os.path.expanduser("~"))
    return bool(_HOME_OR_ABOVE.fullmatch(folder.replace("\\", "/"))) or Path(folder) in homes


def branch_at(root: str) -> str:
    """The one that is checked out now, if that can be told without running git."""
    if not root:
        return ""
    with suppress(OSError, ValueError):
        git = Path(root, ".git")
        if git.is_file():
            git = Path(root, git.read_text("utf-8").removeprefix("gitdir: ").strip())
        head = (git / "HEAD").read_text("utf-8")
        # A repository that keeps its refs in a table has `.invalid` there.
        if found := re.match(r"ref: refs/heads/([^.\s]\S*)", head):
            return found[1]
    return ""


@cache
def _at_or_above(home: str) -> set[Path]:
    return {place for h in (Path(home), Path(home).resolve()) for place in (h, *h.parents)}


def repository_of(root: str) -> str:
    """The repository that a worktree belongs to. Any other folder is its own."""
    with suppress(OSError, ValueError):  # This locale may be unable to name the folder.
        link = Path(root, ".git").read_text("utf-8", "replace")
        if found := _WORKTREE_LINK.match(link):
            return os.path.normpath(os.path.join(root, found[1]))
    return root


def worktrees_of(repository: str) -> list[str]:
    """Git goes on listing one whose folder was deleted, until it is pruned."""
    roots = []
    for git in (Path(repository, ".git"), Path(repository)):
        for link in git.glob("worktrees/*/gitdir"):
            with suppress(OSError, ValueError):
                target = os.path.join(link.parent, link.read_text("utf-8").rstrip("\r\n"))
                roots.append(os.path.dirname(os.path.normpath(target)))
    return roots
