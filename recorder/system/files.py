"""Files that are closed to other users under any umask, and whole after any crash."""

import os
import sqlite3
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from typing import TYPE_CHECKING, BinaryIO

from recorder import system

if TYPE_CHECKING:
    from filelock import BaseFileLock


_DRAFT = ".stepreel-draft-"
_BUSY_SECONDS = 3
_F_FULLFSYNC = 51


def private_folder(path: Path) -> Path:
    """Create the folder, and any missing parents, with mode 0700."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def open_private(path: Path, flags: int = os.O_APPEND) -> BinaryIO:
    """Open for writing, creating the file with mode 0600."""
    flags |= os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
    return os.fdopen(os.open(path, flags, 0o600), "wb")


def write_atomically(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    descriptor, temporary = mkstemp(dir=path.parent, prefix=f".{path.name}{_DRAFT}")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                sync_to_disk(descriptor)
        os.chmod(temporary, mode)
        _replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise
    if durable:
        sync_folder(path.parent)


def _replace(source: str, target: Path) -> None:
    """Windows refuses while anyone has the target open, as a reader or a virus scanner may."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while system.is_windows() and time.monotonic() < deadline:
        with suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(0.02)
    os.replace(source, target)


def sync_to_disk(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache."""
    if system.NAME == "darwin":
        import fcntl

        with suppress(OSError):  # Some network disks do not have it.
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
    os.fsync(descriptor)


def as_on_disk(path: str) -> Path:
    """The real path, spelt as the disk has it, which on macOS may be in another case or form."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    whole = Path(os.path.realpath(os.path.expanduser(path)))
    spelt = Path(whole.anchor)
    for name in whole.parts[1:]:
        with suppress(OSError):
            if os.path.lexists(spelt / name) and name not in (names := os.listdir(spelt)):
                name = next((other for other in names if folded(other) == folded(name)), name)
        spelt /= name
    return spelt


def draft_of(path: Path) -> Path:
    """A name beside it that `remove_drafts_of` clears away."""
    return path.with_name(f".{path.name}{_DRAFT}{os.getpid()}")


def remove_drafts_of(path: Path) -> None:
    """Removes the drafts that a killed `write_atomically` left."""
    for draft in path.parent.glob(f".*{_DRAFT}*"):
        if draft.name.startswith(f".{path.name}{_DRAFT}"):
            draft.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    """Make a new or renamed entry survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync_to_disk(descriptor)
        finally:
            os.close(descriptor)


def lock_at(path: Path) -> "BaseFileLock":
    """A lock that is freed when its holder dies."""
    from filelock import FileLock  # It takes 100 ms to import, and reading needs no lock.

    return FileLock(path, mode=0o600)


def open_database(path: Path, schema: str) -> sqlite3.Connection:
    """A connection in autocommit mode. SQLite gives its side files the mode of the main one."""
    if not path.exists():
        # Built aside and linked in, so that nobody sees a database without its tables.
        # Closing any descriptor of a database in use would also drop this process's locks on it.
        with TemporaryDirectory(dir=path.parent, prefix=".new-") as folder:
            draft = Path(folder, path.name)
            open_private(draft).close()
            database = sqlite3.connect(draft)
            database.executescript(f"BEGIN; {schema}; COMMIT; PRAGMA journal_mode = WAL")
            database.close()
            with suppress(FileExistsError):
                os.link(draft, path)
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA fullfsync = ON")  # Only macOS has a use for it.
    return database


def open_to_read(path: Path) -> sqlite3.Connection:
    """Opens it without the side files that SQLite would have to create.

    No writer may be at work.
    """
    has_log = Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro&{'vfs=unix-none' if has_log else 'immutable=1'}"
    database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # Then it indexes the log in memory.
    return database


@contextmanager
def transaction(database: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    database.execute(f"BEGIN {mode}")
    with database:
        yield
