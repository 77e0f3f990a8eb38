"""Converts format 1's notes of pauses, which were byte ranges, into times."""

import posixpath
import shutil
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import msgspec

from recorder.agents import AGENTS
from recorder.agents.kit.records import times_in
from recorder.agents.kit.stores import Source
from recorder.system.decoding import Unreadable, decode
from recorder.system.folders import Folders
from recorder.vault.data_folder import sessions_with_gaps
from recorder.vault.labels import ref_of
from recorder.vault.opt_outs import OptOuts, Paused
from recorder.vault.pauses import digest_of

_EARLIEST = 1.0


class _Gap(msgspec.Struct):
    """Format 1's note of the bytes that were added to a file during a pause."""

    file: str
    start: int
    end: int


def migrate_gaps(folders: Folders, sources: list[Source]) -> None:
    """Each note goes only after its pauses are on the disk, so a kill loses none."""
    copy_gaps_as_pauses(folders, OptOuts(folders.opt_outs), sources)
    shutil.rmtree(folders.opt_outs / "gaps")


def copy_gaps_as_pauses(folders: Folders, into: OptOuts, sources: list[Source]) -> None:
    """It only reads `folders`. `sources` are the agents' files that can be found now."""
    for id in sessions_with_gaps(folders):
        own = [source for source in sources if ref_of(source).id == id]
        into.add_pauses(id, _as_pauses(folders.opt_outs / "gaps" / id, own))


def _as_pauses(note: Path, sources: list[Source]) -> list[Paused]:
    """If a gap's bytes cannot be found, all up to the end of the last pause counts as paused."""
    ended_at, gaps = note.stat().st_mtime, list[_Gap]()
    with suppress(Unreadable):
        gaps = decode(note.read_bytes(), list[_Gap], strict=True)
    exact = [pause for gap in gaps if (pause := _exact_pause(gap, ended_at, sources))]
    if gaps and len(exact) == len(gaps):
        return exact
    files = tuple(gap.file for gap in gaps)
    return [Paused(start=_EARLIEST, end=ended_at, files=files, is_approximate=True)]


def _exact_pause(gap: _Gap, ended_at: float, sources: list[Source]) -> Paused | None:
    for source in sources:
        for name in source.files:
            kind = AGENTS[source.agent].store.kind_of(name)
            if posixpath.basename(name) != gap.file or kind.form != "lines" or kind.restates:
                continue
            if not kind.reader:
                return Paused(start=ended_at, end=ended_at, files=(gap.file,))
            if lines := _lines_in(source.home / name, gap):
                times = [at for line in lines for at in times_in(line)]
                return Paused(
                    start=min(times, default=ended_at),
                    end=max(times, default=ended_at),
                    lines=tuple(digest_of(line) for line in lines if not times_in(line)),
                )
    return None


def _lines_in(file: Path, gap: _Gap) -> list[bytes]:
    """Empty unless lines still end where the gap starts and ends."""
    with suppress(OSError, ValueError), file.open("rb") as content:
        content.seek(max(gap.start - 1, 0))
        starts_a_line = not gap.start or content.read(1) == b"\n"
        data = content.read(gap.end - gap.start)
        if starts_a_line and len(data) == gap.end - gap.start and data.endswith(b"\n"):
            return list(BytesIO(data))
    return []
