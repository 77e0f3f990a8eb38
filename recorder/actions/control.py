"""The person's say over what is recorded: forget, pause and resume."""

from contextlib import closing

from recorder.actions.sessions import catch_up
from recorder.capture.archive import Archive
from recorder.capture.hook import spool
from recorder.capture.intake.copying import sender_of
from recorder.capture.intake.sources import UNASSIGNED, Finder
from recorder.capture.retention import pauses, strays
from recorder.capture.retention.audit import recorded_though_excluded
from recorder.capture.retention.erasing import erase, remove_from_vault
from recorder.capture.retention.exclusion import Exclusions
from recorder.capture.retention.strays import mentioned
from recorder.errors import Problem, is_out_of_room
from recorder.share.ledger import Ledger
from recorder.text import count


def forget(archive: Archive, id: str) -> str:
    """Returns what remains. It works on a full disk."""
    links = _forget(archive, [id])
    shares = f"{count(links, 'share')} (`stepreel unshare {id[:8]}` takes back)"
    return (
        "What remains: a tombstone without text, so that it is not imported again; "
        f"{shares if links else 'no shares'}; any copy inside a fork of it; the agent's own files."
    )


def excluded_sessions(archive: Archive) -> dict[str, str]:
    """Those that are recorded although `capture.exclude` covers them, each with the reason."""
    return {
        id: f'{found.folder} is under "{found.pattern}"'
        if found.pattern
        else "its folder is unknown"
        for id, found in recorded_though_excluded(archive)
    }


def forget_excluded(archive: Archive, ids: list[str]) -> str:
    """Returns what remains."""
    links, exclusions = _forget(archive, ids), Exclusions(archive)
    strays.erase(archive, lambda at, payload: not strays.may_keep(archive, exclusions, payload))
    shares = f"{count(links, 'share')} (see `stepreel shares`)" if links else "no shares"
    return f"What remains: tombstones without text; {shares}; the agents' own files."


def _forget(archive: Archive, ids: list[str]) -> int:
    """Returns how many links to them are still open."""
    with archive.locked():
        for id in ids:
            try:
                archive.opt_outs.forget(id)
            except OSError as error:
                if not is_out_of_room(error):
                    raise
                remove_from_vault(archive, [id])
                archive.opt_outs.forget(id)
        sessions = [session for id in ids if (session := archive.index.session(id))]

        def is_theirs(at: float, payload: bytes) -> bool:
            is_named = not mentioned(payload).isdisjoint(ids)
            return is_named or any(strays.may_be_of(session, at, payload) for session in sessions)

        for delivery in spool.deliveries(archive.folders.spool):
            payload, at = delivery.path.read_bytes(), delivery.written_ns / 1e9
            ref, _ = sender_of(delivery.agent, payload)
            if ref.id in ids or (ref == UNASSIGNED and is_theirs(at, payload)):
                delivery.path.unlink()
        erase(archive, ids)
        strays.erase(archive, is_theirs)
    if not archive.folders.shares.exists():
        return 0
    with closing(Ledger(archive.folders.shares)) as ledger:
        for id in ids:
            ledger.drop_edits(id)
        return sum(share.session in ids and not share.taken_back for share in ledger.shares())


def pause(archive: Archive) -> bool:
    """False if it was paused already."""
    with archive.writing():
        if archive.opt_outs.is_paused:
            return False
        catch_up(archive)
        pauses.begin(archive.opt_outs, Finder(archive).all_sources())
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
