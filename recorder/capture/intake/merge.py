"""Takes in another data folder, which it only reads. Whatever is here already adds nothing."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from recorder.capture.archive import Archive
from recorder.capture.fullest import kind_of
from recorder.capture.hook import spool
from recorder.capture.intake.copying import Hooks, label_of, sender_of
from recorder.capture.intake.loop import Intake, Job
from recorder.capture.intake.projects import project_at
from recorder.capture.intake.sources import UNASSIGNED, SessionRef
from recorder.capture.retention import strays
from recorder.capture.retention.erasing import oldest_to_keep, tidy
from recorder.capture.retention.exclusion import Gate
from recorder.errors import Problem
from recorder.folders import Folders
from recorder.store.copies import Copy, copies_in
from recorder.store.labels import HookLabel, Identity
from recorder.store.merging import FileMerge, merge_hooks, merge_rows
from recorder.store.opt_outs import OptOuts
from recorder.store.vault import Recording, stored_sessions

Files = dict[str, list[Copy]]


class Merge:
    def __init__(self, archive: Archive, other: Folders, machine: str) -> None:
        """`machine` is the other folder's, or empty for a backup of this one."""
        self._archive, self._other, self._machine = archive, other, machine
        self._intake = Intake(archive)
        self._exclusions = self._intake.copier.exclusions
        self._oldest = oldest_to_keep(archive)
        self.outcomes: Counter[str] = Counter()
        self.not_whole: list[str] = []
        """The sessions and files of which the other folder lacks a part."""
        self.unsafe: list[str] = []
        """Names in its logs that lead out of the agent's folder."""

    @property
    def failures(self) -> int:
        return self._intake.finder.failures

    def run(self) -> None:
        archive, here = self._archive, stored_sessions(self._archive.folders.vault)
        with archive.writing():
            broken = archive.opt_outs.take_over(OptOuts(self._other.opt_outs))
            self.outcomes["erased"] = len(archive.opt_outs.forgotten() & here.keys())
        self.not_whole += [path.relative_to(self._other.data).as_posix() for path in broken]
        # The spool first: what leaves it meanwhile is in the vault by then.
        waiting = self._waiting()
        offered = {*stored_sessions(self._other.vault), *waiting}
        begun = {name for name in os.listdir(self._other.vault) if name.isalnum()}
        self.not_whole += sorted(begun - offered - archive.opt_outs.forgotten())
        ids = offered - archive.opt_outs.forgotten()
        self.outcomes["forgotten"] = len(offered - ids)
        order = sorted(ids, key=lambda id: (id == UNASSIGNED.id, id))
        self._intake.run_many([self._take(id, *waiting.get(id, (None, []))) for id in order])
        tidy(archive)

    def _waiting(self) -> dict[str, tuple[Identity, Hooks]]:
        """What its spool holds, by session."""
        found: dict[str, tuple[Identity, Hooks]] = {}
        for delivery in spool.deliveries(self._other.spool) if self._other.spool.is_dir() else ():
            with self._intake.finder.carrying_on(delivery.path.name), suppress(FileNotFoundError):
                ref, folder = sender_of(delivery.agent, payload := delivery.path.read_bytes())
                identity = Identity(*ref).at(project_at(folder))
                if payload.strip():
                    found.setdefault(ref.id, (identity, []))[1].append(
                        (label_of(delivery), payload)
                    )
        return found

    def _take(self, id: str, sender: Identity | None, waiting: Hooks) -> Job:
        with self._intake.finder.carrying_on(f"Session {id}"):
            outcome = self._merge(Recording(self._other.vault, id), sender, waiting)
            self.outcomes[outcome] += id != UNASSIGNED.id
        yield from self._intake.reindex(id)

    def _merge(self, theirs: Recording, sender: Identity | None, waiting: Hooks) -> str:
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
        is_stray = ours.id == UNASSIGNED.id
        if not is_stray and self._exclusions.refuses(ours.id, identity):
            return "excluded"
        if 0 < last < self._oldest:
            return "old"
        ours.identify(identity)
        hooks, gate = [*theirs.hooks(), *waiting], None
        if is_stray:
            merge_hooks(ours, filter(self._is_wanted_stray, hooks))
        else:
            gate = self._exclusions.gate(ours)
            if not self._add(ours, own, files, hooks, gate) or theirs.known_to < theirs.size:
                self.not_whole.append(ours.id)
        if not (self._machine or theirs.lost_records) and theirs.known_to >= size:
            ours.set_lost_records(0)  # A backup of this very log, as far as it went.
        if size and ours.size > size and (now := ours.identity):
            is_stopped = (gate and gate.stop) or (theirs.identity and theirs.identity.stop)
            now = now if is_stopped else replace(now, stop=None)
            ours.identify(replace(now, merged_at=gone_at) if now.merged_at else now)
        ours.flush()
        return "same" if ours.size == size else "longer" if size else "new"

    def _add(
        self, ours: Recording, own: Files, files: Files, hooks: Hooks, gate: Gate | None
    ) -> bool:
        """Returns whether all that the other side once had is here now."""
        is_new = not ours.size
        if gate:
            gate.look_at_hooks(hooks)
            gate.look_at_copies(files)
        merge_hooks(ours, gate.hooks(hooks) if gate else hooks)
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
                    cut=gate.part_of_copy if gate else None,
                ).run(is_new_session=is_new)
            else:
                cut = partial(gate.part_of_row, name) if gate and gate.stop else None
                is_complete &= merge_rows(ours, own.get(name, []), copies, cut)
        return is_complete

    def _is_wanted_stray(self, hook: tuple[HookLabel, bytes]) -> bool:
        is_recent = hook[0].at >= self._oldest
        return is_recent and strays.may_keep(self._archive, self._exclusions, hook[1])


def _moments(recording: Recording) -> Iterator[float]:
    for label, _ in recording.records():
        if not isinstance(label, Identity):
            yield label.at if isinstance(label, HookLabel) else label.modified or label.received
