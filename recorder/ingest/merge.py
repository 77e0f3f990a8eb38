"""Takes in another data folder, which it only reads. Whatever is here already adds nothing."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from recorder.ingest import orphan_payloads, spool
from recorder.ingest.archive import Archive
from recorder.ingest.copying import Hooks, label_of, sender_of
from recorder.ingest.erase import erase_what_is_due, oldest_to_keep
from recorder.ingest.exclude.filter import ExclusionFilter
from recorder.ingest.loop import IngestLoop, Job
from recorder.ingest.recent import take_in_recent
from recorder.model.text import one_line
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.projects import project_at
from recorder.vault.copies import Copy, copies_in, kind_of
from recorder.vault.data_folder import format_of, machine_in, sessions_with_gaps
from recorder.vault.labels import UNASSIGNED, Chunk, HookLabel, Identity, SessionRef
from recorder.vault.merge import FileMerge, merge_hooks, merge_rows
from recorder.vault.migrations import copy_gaps_as_pauses
from recorder.vault.opt_outs import OptOuts
from recorder.vault.recording import Recording, stored_sessions
from recorder.vault.snapshots import merge_snapshots

Files = dict[str, list[Copy]]
Outcome = Literal["new", "longer", "same", "forgotten", "excluded", "old", "erased"]


class FolderMerge:
    def __init__(self, archive: Archive, other: Folders, machine: str) -> None:
        """`machine` is the other folder's, or empty for a backup of this one."""
        self._archive, self._other, self._machine = archive, other, machine
        self._ingest = IngestLoop(archive)
        self._exclusions = self._ingest.copier.exclusions
        self._oldest = oldest_to_keep(archive)
        self.outcomes: Counter[Outcome] = Counter()
        self.not_whole: list[str] = []
        self.unsafe: list[str] = []

    @property
    def failures(self) -> int:
        return self._ingest.finder.failures

    def run(self) -> None:
        archive, here = self._archive, stored_sessions(self._archive.folders.vault)
        with archive.writing():
            broken = archive.opt_outs.take_over(OptOuts(self._other.opt_outs))
            if sessions_with_gaps(self._other):
                copy_gaps_as_pauses(self._other, archive.opt_outs, archive.readable_sources())
            self.outcomes["erased"] = len(archive.opt_outs.forgotten() & here.keys())
        take_in_recent(archive)  # Only now, so that the other folder's pauses hold for it.
        self.not_whole += [path.relative_to(self._other.data).as_posix() for path in broken]
        # The spool first: what leaves it meanwhile is in the vault by then.
        waiting = self._waiting()
        offered = {*stored_sessions(self._other.vault), *waiting}
        begun = {name for name in os.listdir(self._other.vault) if name.isalnum()}
        self.not_whole += sorted(begun - offered - archive.opt_outs.forgotten())
        ids = offered - archive.opt_outs.forgotten()
        self.outcomes["forgotten"] = len(offered - ids)
        order = sorted(ids, key=lambda id: (id == UNASSIGNED.id, id))
        self._ingest.run([self._take(id, *waiting.get(id, (None, []))) for id in order])
        erase_what_is_due(archive)

    def _waiting(self) -> dict[str, tuple[Identity, Hooks]]:
        """What its spool holds, by session."""
        found: dict[str, tuple[Identity, Hooks]] = {}
        for delivery in spool.deliveries(self._other.spool) if self._other.spool.is_dir() else ():
            with (
                self._ingest.finder.isolate_errors(delivery.path.name),
                suppress(FileNotFoundError),
            ):
                ref, folder = sender_of(delivery.agent, payload := delivery.path.read_bytes())
                identity = Identity(*ref).at(project_at(folder))
                if payload.strip():
                    found.setdefault(ref.id, (identity, []))[1].append(
                        (label_of(delivery), payload)
                    )
        return found

    def _take(self, id: str, sender: Identity | None, waiting: Hooks) -> Job:
        with self._ingest.finder.isolate_errors(f"Session {id}"):
            outcome = self._merge(Recording(self._other.vault, id), sender, waiting)
            self.outcomes[outcome] += id != UNASSIGNED.id
        yield from self._ingest.reindex(id)

    def _merge(self, theirs: Recording, sender: Identity | None, waiting: Hooks) -> Outcome:
        ours = self._archive.recording(theirs.id)
        files, own = copies_in(theirs), copies_in(ours)
        size, identity = ours.size, ours.identity or theirs.identity or sender
        if not identity or SessionRef(identity.agent, identity.agent_session_id).id != ours.id:
            raise Problem("its log is damaged, and no longer says what session it is.")
        last = max([*_moments(theirs), *(label.at for label, _ in waiting)], default=0)
        gone_at = max(time.time(), last) + 1
        if not size:
            machine = identity.machine or self._machine  # It may have come from a third.
            identity = replace(identity, machine=machine, merged_at=gone_at)
        is_orphan = ours.id == UNASSIGNED.id
        if not is_orphan and self._exclusions.refuses(ours.id, identity):
            return "excluded"
        if 0 < last < self._oldest:
            return "old"
        ours.identify(identity)
        hooks, exclusion = [*theirs.hooks(), *waiting], None
        if is_orphan:
            merge_hooks(ours, filter(self._is_wanted_orphan, hooks))
        else:
            exclusion = self._exclusions.filter_for(ours)
            if not self._add(ours, own, files, hooks, exclusion) or theirs.known_to < theirs.size:
                self.not_whole.append(ours.id)
            if theirs.snapshot_at and self._archive.config.capture.snapshots:
                until = exclusion.stop.at if exclusion and exclusion.stop else inf
                is_out = partial(self._exclusions.covers_file, identity)
                merge_snapshots(ours, theirs, until, is_out)
        if not (self._machine or theirs.lost_records) and theirs.known_to >= size:
            ours.set_lost_records(0)  # A backup of this very log, as far as it went.
        if size and ours.size > size and (now := ours.identity):
            is_stopped = (exclusion and exclusion.stop) or (
                theirs.identity and theirs.identity.stop
            )
            now = now if is_stopped else replace(now, stop=None)
            ours.identify(replace(now, merged_at=gone_at) if now.merged_at else now)
        ours.flush()
        return "same" if ours.size == size else "longer" if size else "new"

    def _add(
        self,
        ours: Recording,
        own: Files,
        files: Files,
        hooks: Hooks,
        exclusion: ExclusionFilter | None,
    ) -> bool:
        """Returns whether all that the other side once had is here now."""
        is_new = not ours.size
        if exclusion:
            exclusion.look_at_hooks(hooks)
            exclusion.look_at_copies(files)
        merge_hooks(ours, exclusion.hooks(hooks) if exclusion else hooks)
        is_complete = True
        for name, copies in files.items():
            if not copies[-1].is_safe:
                self.unsafe.append(name)
            elif copies[-1].is_agents:
                is_complete &= FileMerge(
                    ours,
                    own.get(name, []),
                    copies,
                    grows=kind_of(copies[-1]).grows,
                    scratch=self._archive.folders.data,
                    cut=exclusion.part_of_copy if exclusion else None,
                ).run(is_new_session=is_new)
            else:
                cut = partial(exclusion.part_of_row, name) if exclusion and exclusion.stop else None
                is_complete &= merge_rows(ours, own.get(name, []), copies, cut)
        return is_complete

    def _is_wanted_orphan(self, hook: tuple[HookLabel, bytes]) -> bool:
        is_recent = hook[0].at >= self._oldest
        return is_recent and orphan_payloads.may_keep(self._archive, self._exclusions, hook[1])


def _moments(recording: Recording) -> Iterator[float]:
    for label, _ in recording.records():
        if not isinstance(label, Identity):
            yield label.modified or label.received if isinstance(label, Chunk) else label.at


class Merged(NamedTuple):
    outcomes: Counter[Outcome]
    """How many sessions had each."""
    failures: int
    not_whole: list[str]
    """The other folder lacks a part of these sessions and files."""
    unsafe: list[str]
    """These names in its logs lead out of the agent's folder."""


def merge(archive: Archive, folder: Path, name: str | None) -> Merged:
    other = Folders.under(folder.expanduser().resolve())
    if not (other.format_file.is_file() and other.vault.is_dir()):
        raise Problem(f"{folder} is no data folder of stepreel's. One holds `format` and `vault`.")
    format_of(other)
    if other.data.samefile(archive.folders.data):
        raise Problem(f"{folder} is this machine's own data folder. Name a copy, or another's.")
    theirs = machine_in(other.machine)
    is_backup = theirs and theirs == machine_in(archive.folders.machine)
    machine = name or ("" if is_backup else theirs.name if theirs else other.data.name)
    merging = FolderMerge(archive, other, one_line(machine, 60))
    merging.run()
    return Merged(
        outcomes=+merging.outcomes,
        failures=merging.failures,
        not_whole=merging.not_whole,
        unsafe=merging.unsafe,
    )
