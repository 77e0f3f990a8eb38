"""The person's say over what is recorded: forget, pause and resume."""

from contextlib import closing

from recorder.capture import pauses
from recorder.capture.archive import Archive
from recorder.capture.erasing import erase
from recorder.capture.intake import Intake
from recorder.errors import Problem
from recorder.share.ledger import Ledger
from recorder.text import count


def forget(archive: Archive, id: str) -> str:
    """Returns what remains."""
    with archive.writing():
        archive.marks.forget(id)
        Intake(archive).drain()  # It drops the payloads of a forgotten session.
        erase(archive, [id])
    links = 0
    if archive.folders.shares.exists():
        with closing(Ledger(archive.folders.shares)) as ledger:
            ledger.drop_edits(id)
            links = sum(share.session == id and not share.taken_back for share in ledger.shares())
    shares = f"{count(links, 'share')} (`stepreel unshare {id[:8]}` takes back)"
    return (
        "What remains: a tombstone without text, so that it is not imported again; "
        f"{shares if links else 'no shares'}; any copy inside a fork of it; the agent's own files."
    )


def pause(archive: Archive) -> bool:
    """False if it was paused already."""
    with archive.writing():
        if archive.marks.is_paused:
            return False
        intake = Intake(archive)
        intake.refresh(intake.drain())
        pauses.begin(archive.marks, intake.all_sources())
    return True


def resume(archive: Archive) -> int | None:
    """How many sessions ran during the pause, if there was one."""
    with archive.writing():
        if not archive.marks.is_paused:
            return None
        intake = Intake(archive)
        sources = list(intake.all_sources())
        if intake.failures:
            raise Problem("Still paused: without those files, the pause could not be kept out.")
        return pauses.end(archive.marks, sources)
