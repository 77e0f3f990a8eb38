"""What the config's patterns mean for the recorded sessions."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from recorder.agents import AGENTS
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.audit import entered
from recorder.ingest.exclude.matcher import UNKNOWN_FOLDER, Match, Matcher
from recorder.ingest.sources import SourceFinder
from recorder.system.folders import Folders
from recorder.system.settings import load_config
from recorder.vault.labels import Identity, located, ref_of
from recorder.vault.recording import Recording, stored_sessions


class PatternReach(NamedTuple):
    key: str
    pattern: str
    projects: list[str]


def why_never(folders: Folders, id: str) -> str:
    """Empty if `share.never` lets the session be shared."""
    if not (patterns := load_config(folders).share.never):
        return ""
    matcher, recording = Matcher(patterns), Recording(folders.vault, id)
    identity, where = recording.identity, f"share.never in {folders.config_file}"
    if not identity or (found := matcher.may_cover(identity)) == UNKNOWN_FOLDER:
        return f"It is not known where this session ran, so it may be under {where}."
    if found:
        return f"This project is under {where}."
    found = matcher.may_cover_part_of(identity.stop.folder, identity) if identity.stop else None
    if found := found or _entered(patterns, folders.vault, id, recording.size):
        return f"This session went into {found.folder}, which is under {where}."
    return ""


@lru_cache(maxsize=16)
def _entered(patterns: tuple[str, ...], vault: Path, id: str, size: int) -> Match | None:
    """The preview asks again at each key that is typed."""
    return entered(Matcher(patterns), Recording(vault, id))


def reach_of_patterns(archive: Archive) -> tuple[list[PatternReach], int]:
    """Also returns how many sessions stay out since they do not say where they ran."""
    patterns = load_config(archive.folders).patterns
    if not any(patterns.values()):
        return [], 0
    ids = stored_sessions(archive.folders.vault).keys()
    recorded = [identity for id in ids if (identity := archive.recording(id).identity)]
    others = list(_unrecorded(archive, {*ids, *archive.opt_outs.forgotten()}))
    places = {(one.folder, one.machine): one for one in [*recorded, *others] if one.folder}
    reach = [
        PatternReach(
            key=key, pattern=text, projects=_projects(key, Matcher([text]), list(places.values()))
        )
        for key, texts in patterns.items()
        for text in texts
    ]
    return reach, sum(not one.folder for one in others) if patterns["capture.exclude"] else 0


def _unrecorded(archive: Archive, known: set[str]) -> Iterator[Identity]:
    finder = SourceFinder(archive)
    for source in finder.all_sources():
        if (ref := ref_of(source)).id not in known:
            with finder.isolate_errors(f"Session {ref.session_id}"):
                yield located(Identity(*ref), AGENTS[ref.agent].start_folder(source))


def _projects(key: str, matcher: Matcher, places: list[Identity]) -> list[str]:
    """Those in which a session ran or, without any, the folders that are on the disk."""
    covers = matcher.surely_covers if key == "share.open_projects" else matcher.may_cover
    found = {f"{one.root} @{one.machine}".removesuffix(" @") for one in places if covers(one)}
    return sorted(found or matcher.folders_on_disk(matcher.patterns[0]))
