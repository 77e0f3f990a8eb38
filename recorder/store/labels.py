"""What each record of a session's log is. These fields are part of the stored format."""

import msgspec
from msgspec.structs import asdict, replace

from recorder.model import Project, Stop
from recorder.paths import with_worktree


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
    """For one that came from another data folder: its agent was gone by then, for all we know."""
    repository: str = ""
    """The root or, for a worktree, its repository's. Empty if the folder could not be seen."""
    home: str = ""
    """That of the person who recorded it, if known."""
    stop: Stop | None = None

    def at(self, project: Project) -> "Identity":
        return replace(self, **asdict(project))

    @property
    def project(self) -> Project:
        return with_worktree(Project(self.root, self.name, self.folder, self.is_home))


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
    """For lines that were extracted from a database: which versions of which rows they are."""
    received: float = 0
    """For lines that a harness sent: when."""
    modified: float = 0
    """The file's time when it was copied."""
    base: tuple[int, int] | None = None
    """The data is a patch for the generation that starts here in the log, and has this size."""
    branch: tuple[float, str] | None = None
    """For rows that had just been written: when, and the branch that the project was on."""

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


AnyLabel = Identity | Chunk | HookLabel
