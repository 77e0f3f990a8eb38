"""Copies what an agent left into the vault. It needs the writer's lock."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from recorder.agents import AGENTS
from recorder.agents.kit.stores import Source
from recorder.capture.archive import Archive
from recorder.capture.hook.spool import Delivery
from recorder.capture.intake.projects import project_at
from recorder.capture.intake.sources import Finder, SessionRef
from recorder.capture.retention import pauses
from recorder.decoding import Unreadable
from recorder.settings import covers
from recorder.store.vault import HookLabel, Identity, Recording

UNASSIGNED = SessionRef("unassigned", "")
"""Keeps the payloads that name no session of an agent we know."""


def open_recording(
    archive: Archive, finder: Finder, ref: SessionRef, folder: str, source: Source | None = None
) -> Recording | None:
    """The session's place in the vault, unless it was forgotten or its project is excluded."""
    if archive.opt_outs.is_forgotten(ref.id):
        return None
    recording = archive.recording(ref.id)
    identity = recording.identity
    if not identity or not identity.folder:
        # A hook's folder follows `cd`, so the transcript's first is the better witness.
        for witness in [source] if source else finder.sources(ref):
            folder = AGENTS[ref.agent].start_folder(witness) or folder
        project = project_at(folder)
        identity = Identity(*ref, project.folder, project.root, project.name, project.is_home)
    if source and identity.inherited_until is None and (find := AGENTS[ref.agent].inherited_until):

        def decided(session_id: str) -> float | None:
            other = archive.recording(SessionRef(ref.agent, session_id).id).identity
            return other.inherited_until if other else None

        identity = replace(identity, inherited_until=find(source, decided))
    if covers(archive.config.capture.exclude, identity.project):
        return None
    recording.identify(identity)
    return recording


def copy_source(
    archive: Archive, finder: Finder, source: Source, recording: Recording
) -> Iterator[None]:
    """What is new in its files and rows. It pauses after each batch."""
    source, blanks = pauses.permitted(source, archive.opt_outs.gaps(recording.id))
    for name in source.files:
        with finder.carrying_on(name), suppress(FileNotFoundError):
            yield from recording.copy(name, source.home / name, blanks.get(name, ()))
    recording.flush()
    if not (extract := source.extract):
        return
    if recording.is_whole(extract.file):
        known = archive.index.stamps(recording.id, recording.size) or recording.stamps(extract.file)
        yield from recording.add_lines(extract.file, extract.lines(known))
    else:
        archive.index.set_fingerprint(recording.id, "")  # Its stamps cannot tell how far this got.
        yield from recording.add_lines(extract.file, extract.lines(()), anew=True)


def copy_hooks(
    archive: Archive, finder: Finder, batch: list[Delivery]
) -> Iterator[tuple[SessionRef, list[Delivery]]]:
    """Gives each session with its deliveries, once they are on the disk or are not wanted."""
    grouped: dict[SessionRef, list[tuple[Delivery, bytes, str]]] = {}
    for delivery in batch:
        with finder.carrying_on(delivery.path.name):
            payload = delivery.path.read_bytes()
            ref, folder = _sender(delivery.agent, payload)
            grouped.setdefault(ref, []).append((delivery, payload, folder))
    for ref, hooks in grouped.items():
        with finder.carrying_on(f"Session {ref.session_id}"):
            if recording := open_recording(archive, finder, ref, hooks[0][2]):
                recording.add_hooks([(_label(d), data) for d, data, _ in hooks if data.strip()])
            yield ref, [delivery for delivery, _, _ in hooks]


def _sender(name: str, payload: bytes) -> tuple[SessionRef, str]:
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


def _label(delivery: Delivery) -> HookLabel:
    return HookLabel(delivery.id, delivery.event, delivery.written_ns / 1e9, delivery.pid)
