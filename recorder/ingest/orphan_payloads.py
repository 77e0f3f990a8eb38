"""Hook payloads that belong to no session. They may be cut short, so they are searched as text."""

import re
from collections.abc import Callable
from contextlib import suppress

from recorder.agents import AGENTS
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.filter import Exclusions
from recorder.ingest.exclude.scanner import Scanner
from recorder.model.sessions import Session
from recorder.system.decoding import Unreadable, decode
from recorder.system.files import write_atomically
from recorder.system.projects import project_at
from recorder.vault import log
from recorder.vault.labels import UNASSIGNED, HookLabel, Identity, SessionRef, located

_PATH = re.compile(rb'"(?:/|[A-Za-z]:\\\\)(?:[^"\\]|\\.){0,1000}"')
_ID = re.compile(
    rb'(?i)(?:session|conversation|thread)_?id" ?: ?"([\w-]{1,128})'
    rb"|\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_NEAR_SECONDS = 60
_TRIED = 8
"""This many of a payload's paths are tried as the folder that its relative ones start from."""


def may_keep(archive: Archive, exclusions: Exclusions, payload: bytes) -> bool:
    """One that names no folder might come from any project."""
    ids = mentioned(payload)
    if ids & archive.opt_outs.forgotten():
        return False
    if not exclusions.matcher.patterns:
        return True
    places = [located(Identity(*UNASSIGNED), path) for path in _paths(payload)]
    if not places or ids & archive.opt_outs.excluded():
        return False
    if any(map(exclusions.matcher.may_cover, places)):
        return False
    return not any(Scanner(exclusions.matcher, p).row_entry("", [payload]) for p in places[:_TRIED])


def mentioned(payload: bytes) -> set[str]:
    """Our ids of the sessions that it may speak of."""
    ids = {(keyed or bare).decode() for keyed, bare in _ID.findall(payload)}
    return {SessionRef(agent, id).id for id in ids for agent in AGENTS}


def may_be_of(session: Session, at: float, payload: bytes) -> bool:
    """One that names no session is judged by its folder, or else by its time."""
    if ids := mentioned(payload):
        return session.id in ids
    if paths := _paths(payload):
        return any(project_at(path).root == session.project.root for path in paths)
    return session.started_at - _NEAR_SECONDS <= at <= session.presence.seen_at + _NEAR_SECONDS


def erase(archive: Archive, is_due: Callable[[float, bytes], bool]) -> int:
    """`is_due` is given each one's time and text. Returns how many went."""
    folder, recording = archive.folders.vault / UNASSIGNED.id, archive.recording(UNASSIGNED.id)

    def due() -> set[int]:
        hooks = ((label, r) for label, r in recording.records() if isinstance(label, HookLabel))
        return {record.start for label, record in hooks if is_due(label.at, record.data)}

    if not due():
        return 0
    with archive.locked():
        gone = due()
        kept = (
            log.encoded(r.label, r.frame) for _, r in recording.records() if r.start not in gone
        )
        (folder / "cursors.json").unlink(missing_ok=True)
        write_atomically(folder / "log", b"".join(kept))
    return len(gone)


def _paths(payload: bytes) -> list[str]:
    paths = []
    for quoted in _PATH.findall(payload):
        with suppress(Unreadable):
            paths.append(decode(quoted, str))
    return [*dict.fromkeys(paths)]
