"""The person's say over what is recorded: forget, pause and resume."""

from contextlib import closing

from recorder.capture.archive import Archive
from recorder.capture.intake.loop import Intake
from recorder.capture.intake.sources import Finder
from recorder.capture.retention import pauses
from recorder.capture.retention.erasing import erase
from recorder.errors import Problem
from recorder.share.ledger import Ledger
from recorder.text import count


def forget(archive: Archive, id: str) -> str:
    """Returns what remains."""
    with archive.writing():
        archive.opt_outs.forget(id)
        Intake(archive).take_hooks()  # It drops the payloads of a forgotten session.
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
        if archive.opt_outs.is_paused:
            return False
        intake = Intake(archive)
        intake.run()
        pauses.begin(archive.opt_outs, intake.finder.all_sources())
    return True


def resume(archive: Archive) -> int | None:
    """How many sessions ran during the pause, if there was one."""
    with archive.writing():
        if not archive.opt_outs.is_paused:
            return None
        finder = Finder(archive)
        sources = list(finder.all_sources())
        if finder.failures:
            raise Problem("Still paused: without those files, the pause could not be kept out.")
        return pauses.end(archive.opt_outs, sources)
