"""Holds what is recorded already against patterns, which may be newer than it."""

from collections.abc import Iterator

from recorder.agents.kit.places import Place
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.filter import Exclusions, digest_of
from recorder.ingest.exclude.matcher import UNKNOWN_FOLDER, Match, Matcher
from recorder.ingest.exclude.scanner import Scanner
from recorder.model.text import count
from recorder.system.files import private_folder, write_atomically
from recorder.vault.copies import copies_in
from recorder.vault.labels import UNASSIGNED
from recorder.vault.recording import Recording, stored_sessions
from recorder.vault.snapshots import paths_in

_QUICK_BYTES = 2 << 20
"""A vault of this size takes about a second."""


def entered(matcher: Matcher, recording: Recording) -> Match | None:
    """The pattern's folder that its steps or snapshots went into. It reads the whole log."""
    if not (matcher.patterns and recording.identity):
        return None
    entry = Scanner(matcher, recording.identity).first_entry(
        recording.hooks(), copies_in(recording)
    )
    if entry or not recording.snapshot_at:
        return Match(entry.pattern, entry.folder) if entry else None
    places = (Place(f"{recording.identity.project.root}/{path}") for path in paths_in(recording))
    return next(
        filter(None, (matcher.may_cover_place(p, recording.identity) for p in places)), None
    )


def recorded_though_excluded(archive: Archive) -> Iterator[tuple[str, Match]]:
    matcher = Matcher(archive.config.capture.exclude)
    ids = stored_sessions(archive.folders.vault).keys() - archive.opt_outs.forgotten()
    for id in sorted(ids - {UNASSIGNED.id}) if matcher.patterns else ():
        if not (identity := (recording := archive.recording(id)).identity):
            continue
        found = matcher.may_cover(identity)
        if found == UNKNOWN_FOLDER and _names_a_folder(Scanner(matcher, identity), recording):
            found = None  # Its records tell, though its label does not.
        if found := found or entered(matcher, recording):
            yield id, found


def _names_a_folder(scanner: Scanner, recording: Recording) -> bool:
    return any(scan.folders or scan.entry for scan, _ in scanner.scan_copies(copies_in(recording)))


def reopen_stopped(archive: Archive) -> None:
    """Lets the next import take the rest of the sessions that no pattern keeps out any more."""
    exclusions = Exclusions(archive)
    for id in archive.opt_outs.excluded():
        if not exclusions.mark_of(id, archive.recording(id).identity):
            archive.index.set_fingerprint(id, "")
            archive.opt_outs.include(id)


def audit_once(archive: Archive, *, only_if_quick: bool = False) -> str:
    """It runs after each change of `capture.exclude`.

    Returns what to tell the person, if anything.
    """
    opt_outs, digest = archive.opt_outs, digest_of(*archive.config.capture.exclude)
    if digest == opt_outs.audited() or archive.write_error:
        return ""
    if only_if_quick and sum(stored_sessions(archive.folders.vault).values()) > _QUICK_BYTES:
        return ""
    number = sum(1 for _ in recorded_though_excluded(archive))
    private_folder(opt_outs.audit_file.parent)
    write_atomically(opt_outs.audit_file, digest.encode())
    if not number:
        return ""
    return (
        f"capture.exclude covers {count(number, 'session')} that stepreel recorded earlier. "
        f"Nothing was erased: `stepreel forget --excluded` does that."
    )
