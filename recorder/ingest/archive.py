"""The data folder, opened: its config, its index, and the lock that its one writer holds."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from shutil import disk_usage
from typing import TYPE_CHECKING, TypeVar

from recorder.agents import PROGRAMS
from recorder.agents.kit.stores import Source
from recorder.index.database import Index, delete_index
from recorder.index.version import VERSION, index_version, was_upgraded
from recorder.ingest.hook.receipts import receipts
from recorder.system.errors import (
    IndexDamaged,
    Problem,
    Upgraded,
    cannot_write,
    is_corruption,
    may_be_corruption,
)
from recorder.system.files import lock_at, open_to_read
from recorder.system.folders import Folders
from recorder.system.settings import load_capture_config
from recorder.vault.data_folder import open_data_folder, prepare_to_write, sessions_with_gaps
from recorder.vault.opt_outs import OptOuts
from recorder.vault.recording import Recording

if TYPE_CHECKING:
    from filelock import BaseFileLock


Homes = dict[str, list[Path]] | None
Tell = Callable[[str], None]
"""Passes on something that the person should know, and that stops nothing."""

T = TypeVar("T")

_DAMAGED = "The index was damaged, and is being rebuilt from the vault."
_VERSION = "version"
_ROOM = 4 << 20
_COMPLETE = "complete"


class Archive:
    """It serves one thread. Other threads and processes open their own."""

    def __init__(self, folders: Folders, tell: Tell, homes: Homes = None) -> None:
        """`homes` are the agents' folders to record from, if not the person's own.

        Only a fault in the config that bears on capture stops it.
        """
        self.folders = folders
        self.tell = tell
        self.opt_outs = OptOuts(folders.opt_outs)
        self._homes = homes
        self._open()

    def _open(self) -> None:
        self.config = load_capture_config(self.folders)
        self._version = index_version(self.config)
        self.write_error: Exception | None = None
        """Why nothing can be written, while that is so. What was recorded can still be read."""
        try:
            open_data_folder(self.folders)
            if not self._open_index():
                with self._lock:
                    if not self._open_index():
                        self.start_index_afresh()
            if sessions_with_gaps(self.folders):
                self._migrate_gaps()
        except (OSError, sqlite3.Error) as error:
            if not (cannot_write(error) and self.folders.vault.is_dir()):
                raise
            self._open_to_read(error)

    def _migrate_gaps(self) -> None:
        from recorder.vault.migrations import migrate_gaps  # Few folders ever need it.

        with self._lock:
            if sessions_with_gaps(self.folders):
                prepare_to_write(self.folders)
                migrate_gaps(self.folders, self.readable_sources())

    def _open_to_read(self, write_error: Exception) -> None:
        self.write_error, self._inode = write_error, self._index_inode()
        with suppress(sqlite3.Error, IndexDamaged):
            self.index = Index(open_to_read(self.folders.index_file))
            if self.index.note(_VERSION) == self._version:
                return
            self.index.close()
        self.index = Index.in_memory()

    def move_index_to_memory(self, write_error: Exception) -> None:
        self.close()
        self.index, self.write_error = Index.in_memory(), write_error

    def close(self) -> None:
        self.index.close()

    def recording(self, id: str) -> Recording:
        return Recording(self.folders.vault, id)

    def homes(self, agent: str) -> list[Path]:
        """Where the environment says that the agent lives, and wherever we installed the hook."""
        if self._homes is not None:
            return self._homes.get(agent, [])
        if agent not in PROGRAMS:
            return []
        folders = PROGRAMS[agent].home, *PROGRAMS[agent].other_homes
        usual = [folder.path() for folder in folders if folder.is_set]
        hooked = [Path(r.home) for r in receipts(self.folders) if r.agent == agent]
        return list({home.resolve(): home for home in [*hooked, *usual]}.values())

    def readable_sources(self) -> list[Source]:
        """Every agent's sessions, without those in a store that cannot be read."""
        found: list[Source] = []
        for agent in PROGRAMS.values():
            for home in self.homes(agent.name):
                with suppress(Problem, OSError):
                    found += agent.sources(home)
        return found

    @property
    def is_complete(self) -> bool:
        """Whether the index has been through the whole vault."""
        return self.index.note(_COMPLETE) is not None

    def set_complete(self) -> None:
        self.index.set_note(_COMPLETE, b"")
        self.index.database.execute(f"PRAGMA user_version = {VERSION}")  # `status` reads it.

    @contextmanager
    def writing(self, patience: float = -1) -> Iterator[None]:
        """Be the one writer. Raises TimeoutError after `patience` seconds, if that is given."""
        with self._lock.acquire(timeout=patience, poll_interval=0.01):
            if self._lock.lock_counter == 1:
                self.reopen_if_replaced()
                if self.write_error:
                    raise self.write_error
                prepare_to_write(self.folders)
            yield

    def locked(self) -> "BaseFileLock":
        """Keeps other writers out, for erasing, which must work where nothing can be added."""
        return self._lock

    def reopen_if_replaced(self) -> None:
        """Follow another process, or the person, in dropping the index or changing the config."""
        config = load_capture_config(self.folders)
        is_freed = self.write_error and self._has_room()
        if self._index_inode() != self._inode or config != self.config or is_freed:
            self.reopen()

    def reopen(self) -> None:
        self.close()
        self._open()

    def _has_room(self) -> bool:
        return os.access(self.folders.data, os.W_OK) and disk_usage(self.folders.data).free > _ROOM

    def retry_after_rebuild(self, work: Callable[["Archive"], T]) -> T:
        """Do the work. If it finds the index damaged, do it again on a new one."""
        try:
            return work(self)
        except Exception as error:
            # A rebuild would only hide a mistake in one of our own queries.
            if not (
                is_corruption(error) or (may_be_corruption(error) and not self.index.is_sound())
            ):
                raise
        self.tell(_DAMAGED)
        self.close()
        self.start_index_afresh()
        return work(self)

    def start_index_afresh(self) -> None:
        if was_upgraded():
            raise Upgraded("stepreel was upgraded while this ran. Start it again.")
        with self._lock:
            delete_index(self.folders.index_file)
            self.index = Index.at(self.folders.index_file)
            self.index.set_note(_VERSION, self._version)
            self._inode = self._index_inode()

    def _open_index(self) -> bool:
        if not (inode := self._index_inode()):
            return False
        try:
            self.index, self._inode = Index.at(self.folders.index_file), inode
            if self.index.note(_VERSION) == self._version:
                return True
            self.index.close()
        except (sqlite3.DatabaseError, IndexDamaged) as error:
            if not may_be_corruption(error):
                raise
            if self._lock.is_locked:
                self.tell(_DAMAGED)
        return False

    def _index_inode(self) -> int | None:
        return self.folders.index_file.stat().st_ino if self.folders.index_file.exists() else None

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return lock_at(self.folders.lock("writer"))
