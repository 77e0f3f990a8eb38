"""Finds work that an earlier release filed as a session of its own, and that another now holds.

Its copy stays in the vault. It is noted there as inherited, so that the work counts once.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from recorder.agents import AGENTS
from recorder.ingest.archive import Archive
from recorder.vault.labels import SessionRef
from recorder.vault.recording import Recording

_ALL_OF_IT = 1e12


def mark_superseded(archive: Archive) -> bool:
    """Returns whether there was any, in which case the index is behind the vault."""
    found = list(_superseded(archive))
    for id in found:
        with archive.writing():
            if identity := (recording := archive.recording(id)).identity:
                recording.identify(replace(identity, inherited_until=_ALL_OF_IT))
                recording.flush()
    return bool(found)


def _superseded(archive: Archive) -> Iterator[str]:
    for ref in map(SessionRef._make, archive.index.agents_ids()):
        if other := AGENTS[ref.agent].now_filed_under(ref.session_id):
            id = SessionRef(*other).id
            if archive.index.session(id) and _holds(
                archive.recording(id), archive.recording(ref.id)
            ):
                yield ref.id


def _holds(new: Recording, old: Recording) -> bool:
    """Whether the one has a transcript, and at least as much of each file as the other."""
    if not (new.identity and new.files) or (
        old.identity and old.identity.inherited_until == _ALL_OF_IT
    ):
        return False
    same_file = AGENTS[new.identity.agent].same_file
    held = {same_file(name): cursor for name in new.files if (cursor := new.cursor(name))}
    for name in old.files:
        ours, theirs = held.get(same_file(name)), old.cursor(name)
        if not (ours and ours.whole):
            return False
        if theirs and ours.last.file == name and ours.last.end < theirs.last.end:
            return False
    return True
