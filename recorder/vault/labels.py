"""What each record of a session's log is. These fields are part of the stored format."""

import os
from hashlib import sha256
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from recorder.agents import with_worktree
from recorder.agents.kit.stores import Source
from recorder.model.sessions import Project, Session, Stop
from recorder.model.text import well_formed
from recorder.system.projects import project_at, repository_of


class SessionRef(NamedTuple):
    agent: str
    session_id: str

    @property
    def id(self) -> str:
        """Our id is part of the stored format. No text of an agent's names one of our folders."""
        return sha256(f"{self.agent}\0{self.session_id}".encode()).hexdigest()[:12]


UNASSIGNED = SessionRef("unassigned", "")
"""Keeps the payloads that name no session of an agent we know."""


class Label(msgspec.Struct, frozen=True, tag=True, tag_field="record"):
    pass


class Identity(Label, tag="session", frozen=True):
    agent: str
    agent_session_id: str
    folder: str = ""
    root: str = ""
    name: str = ""
    is_home: bool = False
    inherited_until: float | None = None
    """When the history ends that it copied from another session, once that was looked into."""
    machine: str = ""
    """Where it ran, if not here."""
    merged_at: float = 0
    """If it came from another data folder, its agent was gone by then, for all we know."""
    repository: str = ""
    """The root or, for a worktree, its repository's. Empty if the folder could not be seen."""
    home: str = ""
    """This is the home folder of the person who recorded it, if known."""
    stop: Stop | None = None

    def at(self, project: Project) -> "Identity":
        return replace(self, **asdict(project))

    @property
    def project(self) -> Project:
        return with_worktree(
            Project(root=self.root, name=self.name, folder=self.folder, is_home=self.is_home)
        )


class Chunk(Label, tag="chunk", frozen=True, omit_defaults=True):
    """The next bytes of one of the agent's files."""

    file: str
    generation: int
    offset: int
    size: int
    inode: str
    """Empty for a file that only the vault has."""
    tail: str
    """A digest of the file's last 4 KiB up to this chunk's end."""
    more: bool = False
    """The file went on past this chunk when it was copied."""
    stamps: tuple[str, ...] = ()
    """If the lines came from a database, these say which versions of which rows they are."""
    received: float = 0
    """If a harness sent the lines, this is when."""
    modified: float = 0
    """The file's time when it was copied."""
    base: tuple[int, int] | None = None
    """The data is a patch for the generation that starts here in the log, and has this size."""
    branch: tuple[float, str] | None = None
    """If the rows had just been written, this is when, and the branch that the project was on."""

    @property
    def end(self) -> int:
        return self.offset + self.size


class HookLabel(Label, tag="hook", frozen=True):
    delivery: str
    event: str
    at: float
    pid: int | None
    space: str = ""
    """See `Presence.space`."""
    branch: str = ""
    """The one that the project was on, if the hook was taken in at once."""


class Content(Label, tag="content", frozen=True):
    """The text of one of the project's files."""

    id: str
    path: str
    """The first file that was seen to have it."""
    size: int
    at: float


class Snapshot(Label, tag="snapshot", frozen=True):
    """One look at the work tree. See `snapshots.Findings`."""

    at: float


AnyLabel = Identity | Chunk | HookLabel | Content | Snapshot


def located(identity: Identity, folder: str) -> Identity:
    """Adds what this machine knows of the folder in which the session started."""
    project = project_at(folder)
    is_there = bool(project.root) and os.path.isdir(folder)
    return replace(
        identity.at(project),
        repository=well_formed(repository_of(project.root)) if is_there else "",
        home=well_formed(os.path.expanduser("~")),
    )


def ref_of_session(session: Session) -> SessionRef:
    return SessionRef(session.agent, session.agent_session_id)


def ref_of(source: Source) -> SessionRef:
    return SessionRef(source.agent, source.session_id)
