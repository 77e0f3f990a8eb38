"""Finds the agents' sessions, and tells which have changed. Nothing here needs the lock."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recorder.agents import PROGRAMS
from recorder.agents.kit.stores import Source, fingerprint
from recorder.ingest.archive import Archive
from recorder.ingest.hook.receipts import receipts
from recorder.system.errors import IndexDamaged, Problem, explain, is_out_of_room
from recorder.vault.labels import SessionRef, ref_of


class SourceFinder:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.failures = 0

    def all_sources(self) -> Iterator[Source]:
        for agent in PROGRAMS.values():
            for home in self._archive.homes(agent.name):
                with self.isolate_errors(agent.title):
                    yield from agent.sources(home)

    def sources(self, ref: SessionRef) -> list[Source]:
        """One for each home folder that has the session."""
        found: list[Source] = []
        for home in self._archive.homes(ref.agent):
            with self.isolate_errors((agent := PROGRAMS[ref.agent]).title):
                found += agent.sources(home, ref.session_id)
        return found

    def changed(self, refs: Iterable[SessionRef]) -> list[Source]:
        wanted = filter(self.is_wanted, refs)
        return [source for ref in wanted for source in self.sources(ref) if self.is_new(source)]

    def is_wanted(self, ref: SessionRef) -> bool:
        return not (self._archive.opt_outs.is_paused or self._archive.opt_outs.is_forgotten(ref.id))

    def is_new(self, source: Source) -> bool:
        return fingerprint(source).digest not in self._archive.index.fingerprint(ref_of(source).id)

    def recent(self) -> Iterator[SessionRef]:
        """The last few sessions of installed agents whose hooks may not fire."""
        for receipt in receipts(self._archive.folders):
            if agent := PROGRAMS.get(receipt.agent):
                with self.isolate_errors(agent.title):
                    ids = agent.store.recent(Path(receipt.home))
                    yield from (SessionRef(agent.name, id) for id in ids)

    @contextmanager
    def isolate_errors(self, what: str) -> Iterator[None]:
        """One bad file or payload must not block the rest. Trouble with our own files stops all."""
        try:
            yield
        except (sqlite3.Error, IndexDamaged):
            raise
        except Exception as error:
            if is_out_of_room(error):
                raise
            self.failures += 1
            # An unforeseen error's message could quote the transcript.
            cause = explain(error) if isinstance(error, OSError | Problem) else type(error).__name__
            self._archive.tell(f"{what} could not be taken in: {cause}")
