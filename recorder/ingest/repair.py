"""Finds the sessions whose vault has lost something, and mends them from the agent's files."""

from recorder.ingest.archive import Archive
from recorder.ingest.loop import IngestLoop
from recorder.vault.copies import copies_in, losses_of
from recorder.vault.labels import UNASSIGNED, SessionRef
from recorder.vault.recording import stored_sessions


def damaged_sessions(archive: Archive) -> list[str]:
    """It checks every record."""
    indexed = archive.index.indexed_ids()
    ids = {*indexed, *stored_sessions(archive.folders.vault)} - archive.opt_outs.forgotten()
    ids -= {id for id in ids - {*indexed} if archive.recording(id).was_never_written}
    return [id for id in sorted(ids - {UNASSIGNED.id}) if _is_damaged(archive, id)]


def repair(archive: Archive, id: str) -> bool:
    """False if something is still missing. That stays on record."""
    with archive.writing():
        recording, session = archive.recording(id), archive.index.session(id)
        recording.read_through()
        recording.flush()
        known = recording.identity or session
        ingest = IngestLoop(archive)
        ref = SessionRef(known.agent, known.agent_session_id) if known else UNASSIGNED
        if sources := ingest.finder.sources(ref):
            recording.set_lost_records(0)  # The agent's files hold the steps that hooks told of.
            recording.flush()
            archive.index.set_fingerprint(id, "")
            ingest.run(ingest.take(source, thorough=True) for source in sources)
        return not _is_damaged(archive, id)


def _is_damaged(archive: Archive, id: str) -> bool:
    recording = archive.recording(id)
    lost = (copy for copies in copies_in(recording).values() for copy in losses_of(copies))
    # A copy that has only not reached its end yet is not damaged.
    has_holes = any(copy.kept < copy.last.end for copy in lost)
    return has_holes or bool(recording.lost_records) or not recording.identity
