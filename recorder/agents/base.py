"""What stepreel needs from an agent."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from recorder.events import Event


class Source(NamedTuple):
    """The files of one session, named from the agent's home folder. The transcript is first."""

    agent: str
    session_id: str
    home: Path
    files: tuple[str, ...]


class Hook(NamedTuple):
    event: str
    at: float
    pid: int | None
    payload: bytes


class Sender(NamedTuple):
    """The session that a hook payload belongs to."""

    session_id: str
    folder: str


class HookSettings(NamedTuple):
    file: Path
    events: tuple[str, ...]
    catch_up_on: frozenset[str]
    """The events after which the hook starts a catch-up."""
    timeout: int
    pid_variable: str
    note: str = ""


Attachments = Callable[[str], bytes | None]
"""The content of another of the session's files, by its name in the source."""


class Reader(Protocol):
    """Turns the lines of one file into events."""

    def read(self, line: bytes) -> Iterable[Event]:
        """Raises `Unreadable` or `UnknownRecord`, and goes on working afterwards."""

    def state(self) -> bytes:
        """What a new reader needs in order to go on from here."""


class Agent(Protocol):
    """Everything stepreel knows about one coding agent."""

    name: str
    title: str

    def home(self) -> Path:
        """Where the agent keeps its files, by this process's environment."""

    def is_installed(self, home: Path) -> bool: ...

    def hook_settings(self, home: Path) -> HookSettings: ...

    def sessions_folder(self, home: Path) -> Path: ...

    def sources(self, home: Path) -> Iterator[Source]: ...

    def source(self, home: Path, session_id: str) -> Source | None: ...

    def session_of(self, home: Path, file: Path) -> str | None:
        """The session that a changed file belongs to."""

    def start_folder(self, source: Source) -> str: ...

    def sender(self, payload: bytes) -> Sender | None: ...

    def read_hook(self, hook: Hook) -> Iterable[Event]: ...

    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        """None for a file that is only kept, or read as an attachment."""
