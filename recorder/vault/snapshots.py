"""What the vault keeps of a work tree. These fields are part of the stored format.

A `Snapshot` record says how the tree differs from its commit, and which step changed what. Each
text is one `Content` record, under git's id for it.
"""

from collections.abc import Callable, Iterator

import msgspec
from msgspec.structs import replace

from recorder.model.findings import DiskChange
from recorder.model.reasons import Reason
from recorder.system.decoding import decode
from recorder.vault.labels import Content, Snapshot
from recorder.vault.recording import BATCH_BYTES, Recording


class Version(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file at one moment. With no fields set, there is no such file."""

    mode: int = 0
    id: str = ""
    withheld: Reason | None = None
    """Why its content is not kept."""

    def is_same(self, other: "Version") -> bool:
        return (self.mode, self.id) == (other.mode, other.id)

    @property
    def as_stored(self) -> "Version":
        """A short secret could be guessed from its id."""
        return replace(self, id="") if self.withheld else self

    @property
    def stamp(self) -> str | None:
        """It is the same for the same file, or None if that cannot be told."""
        return None if self.mode and not self.as_stored.id else f"{self.mode:o}{self.id[:12]}"


ABSENT = Version()


class Changed(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    before: Version
    after: Version
    doubt: Reason | None = None
    source: str = ""
    """It was renamed from there."""


class StepChanges(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one step did. It replaces what an earlier snapshot said of that step."""

    key: str
    at: float
    changes: tuple[Changed, ...] = ()
    gap: Reason | None = None
    """Why more may have changed."""
    unwatched: tuple[str, ...] = ()
    """For these files the agent's own record stands."""


class Findings(msgspec.Struct, frozen=True, omit_defaults=True):
    """The data of a `Snapshot` record."""

    commit: str
    files: dict[str, Version | None] = {}
    """The files that differ from the commit, as far as that is news. None means no longer."""
    steps: tuple[StepChanges, ...] = ()
    writes: tuple[DiskChange, ...] = ()
    """Every file that differs from the last snapshot, also if git or the person changed it."""


def snapshots_in(recording: Recording) -> Iterator[tuple[Snapshot, Findings]]:
    for label, record in recording.records():
        if isinstance(label, Snapshot):
            yield label, decode(record.data, Findings)


def paths_in(recording: Recording) -> set[str]:
    """Every file that a snapshot names."""
    paths: set[str] = set()
    for _, findings in snapshots_in(recording):
        paths.update(findings.files, (one.path for step in findings.steps for one in step.changes))
        paths.update(write.path for write in findings.writes)
    return paths - {""}


def merge_snapshots(
    ours: Recording, theirs: Recording, until: float, is_excluded: Callable[[str], bool]
) -> None:
    """Adds those from before `until` that are not here yet, without their excluded files."""
    known = {label for label, _ in ours.records() if isinstance(label, Snapshot)}
    for label, record in theirs.records():
        if not isinstance(label, Content | Snapshot) or label.at >= until:
            continue
        if isinstance(label, Content):
            if ours.has_content(label.id) or is_excluded(label.path):
                continue
            ours.add(label, record.data)
        elif label in known:
            continue
        else:
            findings = _without(decode(record.data, Findings), is_excluded)
            ours.add(label, msgspec.json.encode(findings))
        ours.set_lost_records(max(ours.lost_records - 1, 0))
        if ours.unwritten_bytes >= BATCH_BYTES:
            ours.flush()
    ours.flush()


def _without(findings: Findings, is_excluded: Callable[[str], bool]) -> Findings:
    steps = []
    for step in findings.steps:
        kept = tuple(
            replace(one, source="") if one.source and is_excluded(one.source) else one
            for one in step.changes
            if not is_excluded(one.path)
        )
        gap = step.gap if len(kept) == len(step.changes) else Reason.EXCLUDED
        steps.append(replace(step, changes=kept, gap=gap))
    files = {path: one for path, one in findings.files.items() if not is_excluded(path)}
    writes = tuple(
        DiskChange(w.at) if w.path and is_excluded(w.path) else w for w in findings.writes
    )
    return replace(findings, files=files, steps=tuple(steps), writes=writes)
