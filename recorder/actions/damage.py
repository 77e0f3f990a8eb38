"""Finds the sessions whose vault has lost something, and mends them from the agent's files."""

from recorder.capture.archive import Archive
from recorder.capture.fullest import losses_of
from recorder.capture.intake.loop import Intake
from recorder.capture.intake.sources import UNASSIGNED, SessionRef
from recorder.store.copies import copies_in
from recorder.store.vault import stored_sessions


def damaged_sessions(archive: Archive) -> list[str]:
    """It checks every record."""
    indexed = {id for id, (read_to, _) in archive.index.progress().items() if read_to}
    ids = {*indexed, *stored_sessions(archive.folders.vault)} - archive.opt_outs.forgotten()
    return [id for id in sorted(ids - {UNASSIGNED.id}) if _is_damaged(archive, id)]


def mend(archive: Archive, id: str) -> bool:
    """False if something is still missing. That stays on record."""
    with archive.writing():
        recording, session = archive.recording(id), archive.index.session(id)
        recording.read_through()
        recording.flush()
        known = recording.identity or session
        intake = Intake(archive)
        ref = SessionRef(known.agent, known.agent_session_id) if known else UNASSIGNED
        if sources := intake.finder.sources(ref):
            recording.set_lost_records(0)  # The agent's files hold the steps that hooks told of.
            recording.flush()
            archive.index.set_fingerprint(id, "")
            intake.run(intake.take(source, thorough=True) for source in sources)
        return not _is_damaged(archive, id)


def _is_damaged(archive: Archive, id: str) -> bool:
    recording = archive.recording(id)
    lost = (copy for copies in copies_in(recording).values() for copy in losses_of(copies))
    # A copy that has only not reached its end yet is not damaged.
    has_holes = any(copy.kept < copy.last.end for copy in lost)
    return has_holes or bool(recording.lost_records) or not recording.identity
