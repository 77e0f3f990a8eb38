"""Copies what an agent left into the vault. It needs the writer's lock."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from recorder.agents import AGENTS
from recorder.agents.kit.stores import Extract, Source
from recorder.ingest import orphan_payloads
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.filter import ExclusionFilter, Exclusions
from recorder.ingest.sources import SourceFinder
from recorder.ingest.spool import SpoolFile
from recorder.system.decoding import Unreadable
from recorder.system.projects import branch_at
from recorder.vault.file_copy import OpenFile, copy_file, opened
from recorder.vault.labels import UNASSIGNED, HookLabel, Identity, SessionRef, located
from recorder.vault.pauses import PauseFilter
from recorder.vault.recording import Recording

_AT_ONCE_SECONDS = 60


Hooks = list[tuple[HookLabel, bytes]]


class Copier:
    def __init__(self, archive: Archive, finder: SourceFinder) -> None:
        self._archive, self._finder = archive, finder
        self.exclusions = Exclusions(archive)

    def open_recording(
        self, ref: SessionRef, folder: str, source: Source | None = None
    ) -> Recording | None:
        """The session's place in the vault, unless it was forgotten or its project is excluded."""
        archive = self._archive
        if archive.opt_outs.is_forgotten(ref.id):
            return None
        recording = archive.recording(ref.id)
        identity = recording.identity
        if not identity or not identity.folder:
            # A hook's folder follows `cd`, so the transcript's first is the better witness.
            for witness in [source] if source else self._finder.sources(ref):
                folder = AGENTS[ref.agent].start_folder(witness) or folder
            identity = located(identity or Identity(*ref), folder)
        if ref != UNASSIGNED and self.exclusions.refuses(ref.id, identity):
            return None
        find = AGENTS[ref.agent].inherited_until if source else None
        if source and find and identity.inherited_until is None:

            def decided(session_id: str) -> float | None:
                other = archive.recording(SessionRef(ref.agent, session_id).id).identity
                return other.inherited_until if other else None

            identity = replace(identity, inherited_until=find(source, decided))
        recording.identify(identity)
        return recording

    def copy_source(
        self, source: Source, recording: Recording, *, thorough: bool
    ) -> Iterator[None]:
        """What is new in its files and rows. It pauses after each batch."""
        pauses = self._archive.opt_outs.pauses(recording.id)
        pause_filter, size = (
            PauseFilter(self._archive.folders.vault, recording.id, pauses),
            recording.size,
        )
        if exclusion := self.exclusions.filter_for(recording):
            exclusion.look_at_source(source, thorough=thorough)
        for name in source.files:
            kind = AGENTS[source.agent].store.kind_of(name)
            with (
                self._finder.isolate_errors(name),
                suppress(FileNotFoundError),
                opened(source.home, name) as whole,
            ):
                file = exclusion.part_of_file(whole) if exclusion else whole
                file = pause_filter.filter_file(file, kind) if pause_filter else file
                if not (exclusion and exclusion.stop and kind.grows and _is_held(file, recording)):
                    yield from copy_file(recording, file, thorough=thorough)
        recording.flush()
        if source.extract:
            yield from self._copy_rows(source.extract, recording, exclusion, pause_filter)
        identity = recording.identity
        if (
            identity
            and identity.stop
            and not (exclusion and exclusion.stop)
            and recording.size > size
        ):
            recording.identify(replace(identity, stop=None))  # The folder is no longer excluded.
        recording.flush()
        if exclusion:
            exclusion.save_checkpoint()

    def _copy_rows(
        self,
        extract: Extract,
        recording: Recording,
        exclusion: ExclusionFilter | None,
        pause_filter: PauseFilter,
    ) -> Iterator[None]:
        index = self._archive.index
        if is_whole := recording.is_whole(extract.file):
            known = index.stamps(recording.id, recording.size) or recording.stamps(extract.file)
        else:
            known = ()
            index.set_fingerprint(recording.id, "")  # Its stamps cannot tell how far this got.
        rows: Iterable[tuple[str, bytes]]
        rows = exclusion.rows(extract, known) if exclusion else extract.lines(known)
        name = (
            _branch_as_of(extract.modified, recording) if not (exclusion and exclusion.stop) else ""
        )
        branch = (extract.modified, name) if name else None
        rows = pause_filter.rows(rows) if pause_filter else rows
        yield from recording.add_lines(extract.file, rows, anew=not is_whole, branch=branch)

    def copy_hooks(self, batch: list[SpoolFile]) -> Iterator[tuple[SessionRef, list[SpoolFile]]]:
        """Gives each session with its deliveries, once they are on the disk or are not wanted."""
        grouped: dict[SessionRef, list[tuple[SpoolFile, bytes, str]]] = {}
        for delivery in batch:
            with self._finder.isolate_errors(delivery.path.name):
                payload = delivery.path.read_bytes()
                ref, folder = sender_of(delivery.agent, payload)
                grouped.setdefault(ref, []).append((delivery, payload, folder))
        # Strays come last, once it is known which sessions have been stopped.
        for ref, hooks in sorted(grouped.items(), key=lambda group: group[0] == UNASSIGNED):
            with self._finder.isolate_errors(f"Session {ref.session_id}"):
                if recording := self.open_recording(ref, hooks[0][2]):
                    labelled = [(label_of(d), data) for d, data, _ in hooks if data.strip()]
                    wanted = self._wanted(labelled, ref, recording)
                    recording.add_hooks(_with_branch(wanted, ref, recording))
                yield ref, [delivery for delivery, _, _ in hooks]

    def _wanted(self, hooks: Hooks, ref: SessionRef, recording: Recording) -> Hooks:
        if ref == UNASSIGNED:
            return [
                h for h in hooks if orphan_payloads.may_keep(self._archive, self.exclusions, h[1])
            ]
        if not (exclusion := self.exclusions.filter_for(recording)):
            return hooks
        if exclusion.hooks(hooks):
            exclusion.look_at_hooks(hooks)
            # Not every step fires a hook, and any later hook may repeat what that step read.
            for source in self._finder.sources(ref):
                exclusion.look_at_source(source, thorough=False)
                if extract := source.extract:
                    exclusion.look_at_rows(
                        extract.file, extract.lines(recording.stamps(extract.file))
                    )
        return exclusion.hooks(hooks)


def _is_held(file: OpenFile, recording: Recording) -> bool:
    """A file that was cut adds nothing if the vault has a longer copy."""
    cursor = recording.cursor(file.name)
    return bool(cursor and cursor.whole and file.size <= cursor.last.end)


def _branch_as_of(moment: float, recording: Recording) -> str:
    """Empty unless that was just now, since the branch of an earlier time is not known."""
    identity, is_now = recording.identity, abs(time.time() - moment) < _AT_ONCE_SECONDS
    return branch_at(identity.project.root) if identity and is_now else ""


def _with_branch(hooks: Hooks, ref: SessionRef, recording: Recording) -> Hooks:
    """Notes the branch on the last hook.

    A session that is only opened or closed does no work on today's branch.
    """
    declared = AGENTS[ref.agent].hooks if ref.agent in AGENTS else None
    if not declared or all(label.event in declared.catch_up_on for label, _ in hooks):
        return hooks
    label, data = hooks[-1]
    return [*hooks[:-1], (replace(label, branch=_branch_as_of(label.at, recording)), data)]


def sender_of(name: str, payload: bytes) -> tuple[SessionRef, str]:
    """The session and its folder. Some agents also run the hooks that are installed for others."""
    if name not in AGENTS:
        return UNASSIGNED, ""
    for other in [name, *AGENTS]:
        with suppress(Unreadable):
            hooks = AGENTS[other].hooks
            is_own = hooks and (other == name or hooks.claims(payload))
            if hooks and is_own and (sender := hooks.sender(payload)) and sender.is_valid:
                return SessionRef(other, sender.session_id), sender.folder
    return UNASSIGNED, ""


def label_of(delivery: SpoolFile) -> HookLabel:
    return HookLabel(
        delivery=delivery.id,
        event=delivery.event,
        at=delivery.written_ns / 1e9,
        pid=delivery.pid,
        space=delivery.space,
    )
