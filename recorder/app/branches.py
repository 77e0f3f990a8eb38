"""Finds the sessions that make up a branch."""

from pathlib import Path
from typing import NamedTuple

from recorder.changes.git import Repository
from recorder.index.database import Index
from recorder.index.filters import Filter
from recorder.index.sessions import newest_first
from recorder.model.sessions import Session
from recorder.model.text import listed, one_line
from recorder.system.errors import Problem
from recorder.system.projects import git_root_of


class Branch(NamedTuple):
    name: str
    sessions: list[Session]
    """The oldest comes first."""
    note: str = ""
    """Which sessions were left out, and why."""


def branch_in(index: Index, folder: str, name: str | None) -> Branch:
    """A branch of the repository around this folder or, without a name, the one checked out.

    Outside a repository, a name will do if only one project has such a branch.
    """
    root = git_root_of(folder)
    git = Repository(Path(root)) if root else None
    if name is None and not (name := git.branch() if git else ""):
        raise Problem("No branch is checked out here. Name a session, or give --branch.")
    wanted = Filter(branch=name)
    sessions = newest_first(index, wanted._replace(folder=root or folder))
    if not (sessions or git):
        sessions = newest_first(index, wanted)
        if (projects := sorted({one_line(s.project.name, 40) for s in sessions}))[1:]:
            raise Problem(f"{listed(projects)} each have that branch. Run this inside one of them.")
    if not (sessions or (git and (name == git.branch() or git.has_branch(name)))):
        raise Problem(f"No branch {one_line(name, 80)!r} is here, and no session was on one.")
    return _unmerged(git, name, sorted(sessions, key=lambda session: session.started_at))


def branch_of(index: Index, session: Session) -> Branch:
    """The branch that a session was on, with all its sessions in that repository."""
    root = session.project.root
    if not (session.branch and root):
        raise Problem("No branch is on record for this session.")
    sessions = newest_first(index, Filter(folder=root, branch=session.branch))
    git = Repository(Path(root)) if git_root_of(root) == root else None
    in_order = sorted(sessions or [session], key=lambda one: one.started_at)
    return _unmerged(git, session.branch, in_order)


def _unmerged(git: Repository | None, name: str, sessions: list[Session]) -> Branch:
    """On a long-lived branch, work that is merged would otherwise be reviewed for ever."""
    target = git.default_branch() if git else ""
    for place in reversed(range(len(sessions) - 1)) if git and target else ():
        if git and sessions[place].commits and git.is_in(sessions[place].commits[-1], target):
            note = f"Earlier sessions ({place + 1:,}) are left out, since {target} has their work."
            return Branch(name, sessions[place + 1 :], note)
    return Branch(name, sessions)
