"""Finds the agents' sessions, and tells which have changed. Nothing here needs the lock."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.agents import AGENTS, ANNOUNCED
from recorder.capture.archive import Archive
from recorder.capture.receipts import receipts
from recorder.capture.sources import Address, address_of_source, signature
from recorder.errors import Problem, explain

if TYPE_CHECKING:
    from recorder.agents.base import Source

_OUR_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


class Lookout:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.failures = 0

    def changed_sources(self, address: Address) -> list["Source"]:
        return list(filter(self.has_changed, self.wanted_sources(address)))

    def wanted_sources(self, address: Address) -> list["Source"]:
        marks = self._archive.marks
        return [] if marks.is_paused or marks.is_forgotten(address.id) else self._sources(address)

    def has_changed(self, source: "Source") -> bool:
        known = self._archive.index.signature(address_of_source(source).id).split()
        return signature(source)[1] not in known

    def all_sources(self) -> Iterator["Source"]:
        for agent in AGENTS.values():
            for home in self._archive.homes(agent.name):
                with self._carrying_on(agent.title):
                    yield from agent.sources(home)

    def unannounced(self) -> Iterator[Address]:
        """The last few sessions of installed agents whose hooks may not fire."""
        for receipt in receipts(self._archive.folders):
            if receipt.agent not in ANNOUNCED and (agent := AGENTS.get(receipt.agent)):
                with self._carrying_on(agent.title):
                    yield from (Address(agent.name, id) for id in agent.recent(Path(receipt.home)))

    def _sources(self, address: Address) -> list["Source"]:
        if not (agent := AGENTS.get(address.agent)):
            return []
        found = []
        for home in self._archive.homes(agent.name):
            with self._carrying_on(agent.title):
                found.append(agent.source(home, address.session_id))
        return [source for source in found if source]

    @contextmanager
    def _carrying_on(self, what: str) -> Iterator[None]:
        """One bad file or payload must not block the rest. Trouble with our own disk stops all."""
        try:
            yield
        except sqlite3.Error:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _OUR_DISK:
                raise
            self.failures += 1
            # An unforeseen error's message could quote the transcript.
            cause = explain(error) if isinstance(error, OSError | Problem) else type(error).__name__
            self._archive.tell(f"{what} could not be taken in: {cause}")
