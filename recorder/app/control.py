"""The person's say over what is recorded: sync, forget, pause and resume."""

from contextlib import closing
from functools import partial

from recorder.ingest import orphan_payloads, spool
from recorder.ingest.archive import Archive
from recorder.ingest.background import keep_hooks_current
from recorder.ingest.copying import sender_of
from recorder.ingest.erase import erase, remove_from_vault
from recorder.ingest.exclude.audit import recorded_though_excluded
from recorder.ingest.exclude.filter import Exclusions
from recorder.ingest.history import Advance, Imported, import_history
from recorder.ingest.orphan_payloads import mentioned
from recorder.ingest.recent import take_in_recent
from recorder.ingest.sources import SourceFinder
from recorder.model.text import count
from recorder.share.ledger import Ledger
from recorder.system.errors import Problem, is_out_of_room
from recorder.vault import pauses
from recorder.vault.labels import UNASSIGNED
from recorder.vault.retention_clock import trusted_now


def sync(archive: Archive, advance: Advance, *, trust_clock: bool) -> Imported:
    if trust_clock:
        trusted_now(archive.opt_outs, believe=True)
    if archive.write_error:
        raise archive.write_error
    if archive.opt_outs.is_paused:
        archive.tell("Recording is paused, so no files are read. `stepreel resume` ends the pause.")
    imported = archive.retry_after_rebuild(partial(import_history, advance=advance))
    keep_hooks_current(archive)
    return imported


def forget(archive: Archive, id: str) -> str:
    """Returns what remains. It works on a full disk."""
    links = _forget(archive, [id])
    shares = f"{count(links, 'share')} (`stepreel unshare {id[:8]}` takes back)"
    return (
        "What remains: a tombstone without text, so that it is not imported again; "
        f"{shares if links else 'no shares'}; any copy inside a fork of it; the agent's own files."
    )


def excluded_sessions(archive: Archive) -> dict[str, str]:
    """Finds the recorded sessions that `capture.exclude` covers, each with the reason."""
    return {
        id: f'{found.folder} is under "{found.pattern}"'
        if found.pattern
        else "its folder is unknown"
        for id, found in recorded_though_excluded(archive)
    }


def forget_excluded(archive: Archive, ids: list[str]) -> str:
    """Returns what remains."""
    links, exclusions = _forget(archive, ids), Exclusions(archive)
    orphan_payloads.erase(
        archive, lambda at, payload: not orphan_payloads.may_keep(archive, exclusions, payload)
    )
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
            return is_named or any(
                orphan_payloads.may_be_of(session, at, payload) for session in sessions
            )

        for delivery in spool.deliveries(archive.folders.spool):
            payload, at = delivery.path.read_bytes(), delivery.written_ns / 1e9
            ref, _ = sender_of(delivery.agent, payload)
            if ref.id in ids or (ref == UNASSIGNED and is_theirs(at, payload)):
                delivery.path.unlink()
        erase(archive, ids)
        orphan_payloads.erase(archive, is_theirs)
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
        take_in_recent(archive)
        pauses.begin(archive.opt_outs, SourceFinder(archive).all_sources())
    return True


def resume(archive: Archive) -> int | None:
    """How many sessions ran during the pause, if there was one."""
    with archive.writing():
        if not archive.opt_outs.is_paused:
            return None
        finder = SourceFinder(archive)
        sources = list(finder.all_sources())
        if finder.failures:
            raise Problem("Still paused: without those files, the pause could not be kept out.")
        return pauses.end(archive.opt_outs, sources)
