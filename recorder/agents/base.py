"""What stepreel needs from an agent."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import msgspec

from recorder.agents.records import Unreadable, decode

if TYPE_CHECKING:
    from recorder.events import Event

SESSION_ID = re.compile(r"(?!agent-)\w[\w-]{0,127}", re.ASCII)
"""Nothing else is looked for on the disk, so a payload cannot lead us out of an agent's folder."""


class Extract(msgspec.Struct, frozen=True):
    """A session's rows in a store that is not ours to copy whole, as a file of JSON lines."""

    file: str
    modified: float
    mark: str
    """It changes whenever the rows do."""
    lines: Callable[[Container[str]], Iterator[tuple[str, bytes]]]
    """Each row with a stamp for its version, apart from the stamps that it is given."""
    covers: tuple[str, ...] = ()
    """Stamps for whole spans of rows. They hold once the lines are kept, and spare a look."""
    kept_in: tuple[str, ...] = ()
    """The store's files. A write to the rows changes one of them."""


class Source(NamedTuple):
    """The files of one session, named from the agent's home folder. The transcript is first."""

    agent: str
    session_id: str
    home: Path
    files: tuple[str, ...]
    extract: Extract | None = None


class Hook(msgspec.Struct, frozen=True):
    event: str
    at: float
    pid: int | None
    payload: bytes


class Sender(msgspec.Struct, frozen=True):
    """The session that a hook payload belongs to."""

    session_id: str
    folder: str


class HookSettings(msgspec.Struct, frozen=True):
    file: Path
    events: tuple[str, ...]
    catch_up_on: frozenset[str]
    """The events after which the hook starts a catch-up."""
    timeout: int
    pid_variable: str
    note: str = ""
    has_comments: bool = False
    """The file may hold // and /* */ comments."""
    by_position: bool = False
    """The agent remembers consent by a hook's place in its list, so others' must not move."""
    any_shell: bool = False
    """The command is run by the person's own shell, which need not be a POSIX one."""
    windows_shell: Literal["bash", "powershell"] = "bash"


Attachments = Callable[[str], bytes | None]
"""The content of another of the session's files, by its name in the source."""


class Reader(Protocol):
    """Turns the lines of one file into events."""

    def read(self, line: bytes) -> Iterable["Event"]:
        """Raises `Unreadable` or `UnknownRecord`, and goes on working afterwards."""

    def state(self) -> bytes:
        """What a new reader needs in order to go on from here."""


Unpack = Callable[[Iterable[bytes]], Iterable[bytes]]
"""Turns the pieces of a whole file into pieces of JSON lines. It may raise `Unreadable`."""


class _Address(msgspec.Struct):
    session_id: str
    cwd: Any = None
    cursor_version: Any = None


class Agent(ABC):
    """Everything stepreel knows about one coding agent."""

    name: str
    title: str
    program: str = ""
    resume_with: str = ""
    """The program's argument that comes before a session's id."""
    sessions_in: str = ""
    """The folder under its home that is watched for changes."""
    watch_below = True
    only_appends = False
    """Its files never restate earlier steps, so a stretch of them can be left out for good."""

    @abstractmethod
    def home(self) -> Path:
        """Where the agent keeps its files, by this process's environment."""

    @abstractmethod
    def sources(self, home: Path) -> Iterator[Source]: ...

    @abstractmethod
    def start_folder(self, source: Source) -> str: ...

    @abstractmethod
    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        """None for a file that is only kept, or read as an attachment."""

    def is_installed(self, home: Path) -> bool:
        from shutil import which  # Deferred: 4 ms.

        return home.is_dir() or which(self.program) is not None

    def source(self, home: Path, session_id: str) -> Source | None:
        return next((s for s in self.sources(home) if s.session_id == session_id), None)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        """The sessions that a changed file may belong to."""
        return (s.session_id for s in self.sources(home) if file in map(home.joinpath, s.files))

    def recent(self, home: Path) -> Iterable[str]:
        """The last few sessions, if no hook can be relied on to name them. It must be quick."""
        return ()

    def unpacker(self, file: str) -> Unpack | None:
        """For a file that is not JSON lines."""
        return None

    def hook_settings(self, home: Path) -> HookSettings | None:
        return None

    def sender(self, payload: bytes) -> Sender | None:
        try:
            address = decode(payload, _Address)
        except Unreadable:
            return None
        # Cursor can run other agents' hooks, with payloads of its own.
        if address.cursor_version or not SESSION_ID.fullmatch(address.session_id):
            return None
        return Sender(address.session_id, address.cwd if isinstance(address.cwd, str) else "")

    def read_hook(self, hook: Hook) -> Iterable["Event"]:
        return ()
