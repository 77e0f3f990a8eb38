"""What every kind of store gives: a session's files, and how each is read."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import msgspec

from recorder.model.events import Event
from recorder.system.decoding import Unreadable

SESSION_ID = re.compile(r"\w[\w-]{0,127}", re.ASCII)
"""Nothing else is looked for on the disk, so a payload cannot lead us out of an agent's folder."""


class Extract(NamedTuple):
    """A session's rows in a store that is not ours to copy whole, as a file of JSON lines."""

    file: str
    modified: float
    version: str
    """It changes whenever the rows do."""
    lines: Callable[[Container[str]], Iterator[tuple[str, bytes]]]
    """Each row with a stamp for its version, apart from the stamps that it is given."""
    covers: tuple[str, ...] = ()
    """Stamps for whole spans of rows. They hold once the lines are kept, and spare a look."""


class Source(NamedTuple):
    """The files of one session, named from the agent's home folder. The transcript is first."""

    session_id: str
    home: Path
    files: tuple[str, ...]
    extract: Extract | None = None
    agent: str = ""


class ReaderFile(NamedTuple):
    """The vault's copy that a reader is reading."""

    name: str
    session_id: str
    modified: float = 0
    siblings: Sequence[str] = ()
    sibling: Callable[[str], bytes | None] = lambda name: None
    """The content of another of the session's files, by its name."""
    first_hooks: Callable[[], dict[str, float]] = dict
    """When each of the hook's events first fired in this session."""


class Reader(msgspec.Struct, omit_defaults=True, dict=True):
    """Turns one file's lines into events. Its fields are saved, so that it can go on later."""

    def open(self, file: ReaderFile) -> None:
        self.file = file

    def read(self, line: bytes) -> Iterable[Event]:
        """Raises `Unreadable` or `UnknownRecord`, and goes on working afterwards."""
        raise NotImplementedError

    @staticmethod
    def first_version(row: bytes) -> bytes | None:
        """Strips what the agent adds to a row long after it wrote it."""
        return None


class FileKind(NamedTuple):
    pattern: str
    """It is a glob, with `**` for any depth and `{id}` for the session's or a subagent's id."""
    reader: type[Reader] | None = None
    """None for a file that is only kept, or that another's reader asks for."""
    unpack: Callable[[Iterable[bytes]], Iterable[bytes]] | None = None
    """Turns the pieces of the whole file into pieces of JSON lines. It may raise `Unreadable`."""
    form: Literal["lines", "compressed lines", "document"] = "document"
    restates: tuple[bytes, ...] = ()
    """How the lines start that repeat earlier steps under other times, or none."""
    is_unknown: bool = False
    """It looks like a transcript, and no reader knows it."""

    @property
    def grows(self) -> bool:
        """Whether the agent only appends to it, so that a shorter copy has lost something."""
        return self.form != "document"

    def records(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The lines or messages in the pieces of a file. It may raise `Unreadable`."""
        unfinished: list[bytes] = []
        for piece in self.unpack(pieces) if self.unpack else pieces:
            for line in BytesIO(piece):
                unfinished.append(line)
                if line.endswith(b"\n"):
                    line, unfinished = b"".join(unfinished), []
                    if line != b"\n" or not self.unpack:
                        yield line
        if unfinished:
            yield b"".join(unfinished)

    def readable_records(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The records up to the place where the file cannot be unpacked any further."""
        with suppress(Unreadable):
            yield from self.records(pieces)


class Store(Protocol):
    moved_by: str
    """A variable that moves it, besides the one that moves the agent's home."""
    watched: str
    """The folder to watch for changes, with all below it. Empty for the home folder alone."""

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        """All sessions, or only the one with this id."""

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        """The sessions that a changed file may belong to."""

    def recent(self, home: Path) -> Iterable[str]:
        """The last few sessions, if no hook can be relied on to name them. It must be quick."""

    def unknown_files(self, home: Path) -> list[str]:
        """Files or tables that look like sessions, are newer than all we know, and are not read."""

    def kind_of(self, name: str) -> FileKind:
        """Says how one of a source's files is read."""


class Fingerprint(NamedTuple):
    modified: float
    digest: str
    """A pause stores it, so how it is made is part of the stored format."""


def fingerprint(source: Source) -> Fingerprint:
    """The one test of whether a session's files have changed. File events only say when to look."""
    newest, digest = 0.0, blake2b(digest_size=8)
    if source.extract:
        newest = source.extract.modified
        digest.update(source.extract.version.encode())
    for name in source.files:
        with suppress(OSError):
            status = os.stat(f"{source.home}/{name}")
            newest = max(newest, status.st_mtime)
            digest.update(f"{name} {status.st_ino} {status.st_size} {status.st_ctime_ns}".encode())
    return Fingerprint(newest, digest.hexdigest())
