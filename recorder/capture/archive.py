"""The data folder, opened: its config, its index, and the lock that its one writer holds."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from recorder.agents import PROGRAMS
from recorder.capture.receipts import receipts
from recorder.capture.recipe import recipe, was_upgraded
from recorder.errors import Upgraded
from recorder.files import lock_at
from recorder.settings import Folders, load_config
from recorder.store.format import open_data_folder
from recorder.store.index import Index, delete_index
from recorder.store.marks import Marks
from recorder.zstd import zstd

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from recorder.store.vault import Recording

Tell = Callable[[str], None]
"""Passes on something that the person should know, and that stops nothing."""

T = TypeVar("T")

_DAMAGED = "The index was damaged, and is being rebuilt from the vault."
_RECIPE = "recipe"
_COMPLETE = "complete"


class Archive:
    """For one thread. Other threads and processes open their own."""

    def __init__(self, folders: Folders, tell: Tell, homes: dict[str, list[Path]] | None = None):
        """`homes` are the agents' folders to record from, if not the person's own."""
        self.folders = folders
        self.tell = tell
        self.marks = Marks(folders.marks)
        self._homes = homes
        self._open()

    def _open(self) -> None:
        open_data_folder(self.folders)
        self.config = load_config(self.folders)
        self._recipe = recipe(self.config)
        if not self._open_index():
            with self._lock:
                if not self._open_index():
                    self.start_index_afresh()

    def close(self) -> None:
        self.index.close()

    def recording(self, id: str) -> "Recording":
        from recorder.store.vault import Recording  # Deferred: most commands read only the index.

        return Recording(self.folders.vault, id)

    def homes(self, agent: str) -> list[Path]:
        """Where the environment says that the agent lives, and wherever we installed the hook."""
        if self._homes is not None:
            return self._homes.get(agent, [])
        if agent not in PROGRAMS:
            return []
        hooked = [Path(r.home) for r in receipts(self.folders) if r.agent == agent]
        return list({home.resolve(): home for home in [*hooked, PROGRAMS[agent].home()]}.values())

    @property
    def is_complete(self) -> bool:
        """Whether the index has been through the whole vault."""
        return self.index.note(_COMPLETE) is not None

    def mark_complete(self) -> None:
        self.index.set_note(_COMPLETE, b"")

    @contextmanager
    def writing(self, patience: float = -1) -> Iterator[None]:
        """Be the one writer. Raises TimeoutError after `patience` seconds, if that is given."""
        with self._lock.acquire(timeout=patience, poll_interval=0.01):
            yield

    def reopen_if_replaced(self) -> bool:
        """Follow another process, or the person, in dropping the index or changing the config."""
        config = load_config(self.folders)
        if self._index_inode() == self._inode and config == self.config:
            return False
        self.close()
        self._open()
        return True

    def mending(self, work: Callable[["Archive"], T]) -> T:
        """Do the work. If it finds the index damaged, do it again on a new one."""
        try:
            return work(self)
        except Exception as error:
            if not is_damage(error):
                raise
        self.tell(_DAMAGED)
        self.close()
        self.start_index_afresh()
        return work(self)

    def start_index_afresh(self) -> None:
        if was_upgraded():
            raise Upgraded("stepreel was upgraded while this ran. Start it again.")
        with self._lock:
            delete_index(self.folders.index)
            self.index = Index(self.folders.index)
            self.index.set_note(_RECIPE, self._recipe)
            self._inode = self._index_inode()

    def _open_index(self) -> bool:
        if not (inode := self._index_inode()):
            return False
        try:
            self.index, self._inode = Index(self.folders.index), inode
            if self.index.note(_RECIPE) == self._recipe:
                return True
            self.index.close()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            if self._lock.is_locked:
                self.tell(_DAMAGED)
        return False

    def _index_inode(self) -> int | None:
        return self.folders.index.stat().st_ino if self.folders.index.exists() else None

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return lock_at(self.folders.lock("writer"))


def is_damage(error: BaseException) -> bool:
    """As opposed to a full disk or a busy database, which a rebuild would not help."""
    if isinstance(error, msgspec.DecodeError | zstd.ZstdError):  # SQLite has no checksums.
        return True
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    missing = isinstance(error, sqlite3.OperationalError) and "no such table" in str(error)
    return missing or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
