"""Takes the spool and the agents' files into the vault, and from there into the index.

The order is always: fsync the vault, commit the index, remove the spool file.
Everything here needs the writer's lock.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from recorder.agents import AGENTS
from recorder.agents.base import Extract, Source
from recorder.capture import pauses, spool
from recorder.capture.archive import Archive
from recorder.capture.lookout import Lookout
from recorder.capture.projects import project_at, project_of
from recorder.capture.reading import Progress
from recorder.capture.sources import UNASSIGNED, Address, address_of_source, signature
from recorder.settings import covers
from recorder.store.vault import BATCH_BYTES, HookLabel, Identity, Recording
from recorder.timeline.prices import Prices

_HOOKS_AT_ONCE = 200
_COMMIT_BYTES = 4 << 20
"""While no hook waits. Committing after each batch would make an import 7% slower."""


Between = Callable[[], None]


class Intake(Lookout):
    def __init__(self, archive: Archive) -> None:
        super().__init__(archive)
        self._prices = Prices(archive.config.prices, archive.index)

    def drain(self) -> set[Address]:
        """Take in what the spool holds now. Returns the sessions that it named."""
        named: set[Address] = set()
        batch: list[spool.Delivery] = []
        deliveries = spool.deliveries(self._archive.folders.spool)
        for delivery in deliveries:
            batch.append(delivery)
            full = len(batch) == _HOOKS_AT_ONCE or sum(d.size for d in batch) >= BATCH_BYTES
            if full or delivery is deliveries[-1]:
                named |= self._take_hooks(batch)
                batch = []
        return named - {UNASSIGNED}

    def refresh(self, addresses: Iterable[Address]) -> None:
        """Take in what is new in these sessions' files."""
        for address in addresses:
            for source in self.changed_sources(address):
                self.take(source)

    def take(self, source: Source, between: Between | None = None) -> Progress | None:
        """Copy and index a session's files. `between` lets live work through a long one."""
        address, progress = address_of_source(source), None
        if self._archive.marks.is_paused:
            return None
        with self._carrying_on(f"Session {source.session_id}"):
            mark, failures = signature(source)[1], self.failures
            if not (recording := self._recording(address, [source], "")):
                return None
            for _ in self._copy(source, recording):
                if between:
                    between()
                    recording.refresh()
            if recording.size:
                progress = self.index(recording, between)
                if failures == self.failures:
                    self._sign(source, mark)
        return progress

    def _copy(self, source: Source, recording: Recording) -> Iterator[None]:
        source, blanks = pauses.permitted(source, self._archive.marks.gaps(recording.id))
        for name in source.files:
            with self._carrying_on(name), suppress(FileNotFoundError):
                yield from recording.copy(name, source.home / name, blanks.get(name, ()))
        recording.flush()
        if source.extract:
            yield from self._copy_rows(source.extract, recording)

    def _copy_rows(self, extract: Extract, recording: Recording) -> Iterator[None]:
        index, file = self._archive.index, extract.file
        if not recording.is_whole(file):
            index.set_signature(recording.id, "")  # Its stamps cannot tell how far this got.
            return recording.add_lines(file, extract.lines(()), anew=True)
        known = index.stamps(recording.id, recording.size) or recording.stamps(file)
        return recording.add_lines(file, extract.lines(known))

    def add_lines(self, address: Address, folder: str, files: dict[str, list[bytes]]) -> str:
        """Keep what a harness sent, or say why that session is not recorded."""
        if self._archive.marks.is_paused:
            return "Recording is paused, so nothing was recorded. `stepreel resume` ends the pause."
        if self._archive.marks.is_forgotten(address.id):
            return "That session was forgotten, so nothing was recorded. Use another name."
        if not (recording := self._recording(address, None, folder)):
            return "This folder is under capture.exclude in the config, so nothing was recorded."
        for file, lines in files.items():
            list(recording.add_lines(file, (("", line) for line in lines), received=time.time()))
        if recording.size:
            self.index(recording)
        return ""

    def index(self, recording: Recording, between: Between | None = None) -> Progress:
        from recorder.capture.derive import derive  # Deferred: 15 ms.

        def enough(taken: int) -> bool:
            return taken >= _COMMIT_BYTES or bool(spool.deliveries(self._archive.folders.spool))

        while True:
            progress, is_all = derive(
                self._archive.index, recording, self._prices, between and enough
            )
            if is_all or not between:
                return progress
            between()
            recording.refresh()

    def reindex(self, id: str, between: Between | None = None) -> None:
        if not self._archive.marks.is_forgotten(id):
            with self._carrying_on(f"Session {id}"):
                self.index(self._archive.recording(id), between)

    def _sign(self, source: Source, mark: str) -> None:
        """One mark is kept for each home folder that can hold the session."""
        index, id = self._archive.index, address_of_source(source).id
        known = index.signature(id).split()
        keep = len(self._archive.homes(source.agent)) if known else 1
        with index.writing():
            index.set_signature(id, " ".join([mark, *known][:keep]))
            if source.extract:  # Not in the vault, where they could outlast damage to their rows.
                index.of(id).add_stamps(source.extract.covers)

    def _take_hooks(self, batch: list[spool.Delivery]) -> set[Address]:
        grouped: dict[Address, list[tuple[spool.Delivery, bytes, str]]] = {}
        for delivery in batch:
            with self._carrying_on(delivery.path.name):
                payload = delivery.path.read_bytes()
                agent = AGENTS.get(delivery.agent)
                sender = agent.sender(payload) if agent else None
                address = Address(delivery.agent, sender.session_id) if sender else UNASSIGNED
                folder = sender.folder if sender else ""
                grouped.setdefault(address, []).append((delivery, payload, folder))
        for address, hooks in grouped.items():
            with self._carrying_on(f"Session {address.session_id}"):
                if recording := self._recording(address, None, hooks[0][2]):
                    recording.add_hooks([(_label(d), data) for d, data, _ in hooks if data.strip()])
                    if recording.size:
                        self.index(recording)
                for delivery, _, _ in hooks:
                    delivery.path.unlink(missing_ok=True)
        return set(grouped)

    def _recording(
        self, address: Address, sources: list[Source] | None, folder: str
    ) -> Recording | None:
        """The session's place in the vault, unless it was forgotten or its project is excluded."""
        if self._archive.marks.is_forgotten(address.id):
            return None
        recording = self._archive.recording(address.id)
        identity = recording.identity
        if not identity or not identity.folder:
            # A hook's folder follows `cd`, so the transcript's first is the better witness.
            for source in sources or self._sources(address):
                folder = AGENTS[address.agent].start_folder(source) or folder
            project = project_at(folder)
            identity = Identity(
                *address, project.folder, project.root, project.name, project.is_home
            )
        if covers(self._archive.config.capture.exclude, project_of(identity)):
            return None
        recording.identify(identity)
        return recording


def _label(delivery: spool.Delivery) -> HookLabel:
    return HookLabel(delivery.id, delivery.event, delivery.written_ns / 1e9, delivery.pid)
