"""The data folder's format: creating a folder, checking it, and migrating an older one."""

import os
import platform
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
from recorder.system.errors import Problem
from recorder.system.files import private_folder, sync_to_disk, write_atomically
from recorder.system.folders import Folders
from recorder.vault import seen
from recorder.vault.labels import ref_of
from recorder.vault.opt_outs import OptOuts, Paused, ids_in
from recorder.vault.pauses import digest_of

FORMAT = 3
"""Format 2 added patches, and notes a pause by its times. Format 3 adds records for snapshots."""
_EARLIEST = 1.0


class Machine(msgspec.Struct):
    id: str
    name: str


def format_of(folders: Folders) -> int:
    """Raises FileNotFoundError if it is no data folder, and refuses a newer one."""
    stated = folders.format_file.read_bytes().strip()
    if not stated.isdigit():
        raise Problem(f"{folders.format_file} should hold a format number. Restore that file.")
    if int(stated) > FORMAT:
        raise Problem(
            f"{folders.data} was written by a newer stepreel (format {int(stated)}; this "
            f"version reads format {FORMAT}). Upgrade stepreel."
        )
    return int(stated)


def open_data_folder(folders: Folders) -> None:
    """Create the folder, or check that this version may use it. A newer one is not touched."""
    try:
        format_of(folders)
    except FileNotFoundError:
        private_folder(folders.data).chmod(0o700)
        write_atomically(folders.format_file, b"%d\n" % FORMAT)
    private_folder(folders.spool)
    private_folder(folders.vault)


def prepare_to_write(folders: Folders) -> None:
    """Only the holder of the writer's lock may call it. It needs no free space."""
    if format_of(folders) < FORMAT:
        with folders.format_file.open("r+b") as file:
            file.write(b"%d" % FORMAT)  # One byte, so no kill can leave half of it.
            file.flush()
            sync_to_disk(file.fileno())
    seen.begin(folders.seen)
    if not folders.machine.exists():
        machine = Machine(os.urandom(8).hex(), platform.node().partition(".")[0])
        with suppress(OSError):
            write_atomically(folders.machine, msgspec.json.encode(machine))


def machine_in(file: Path) -> Machine | None:
    with suppress(FileNotFoundError, ValueError):
        return decode(file.read_bytes(), Machine, strict=True)
    return None


def is_ours(folders: Folders) -> bool:
    """Background work must not bring a removed folder back, nor write to a newer one."""
    try:
        return int(folders.format_file.read_bytes()) <= FORMAT
    except (OSError, ValueError):
        return False


class _Gap(msgspec.Struct):
    """Format 1's note of the bytes that were added to a file during a pause."""

    file: str
    start: int
    end: int


def sessions_with_gaps(folders: Folders) -> set[str]:
    return ids_in(folders.opt_outs / "gaps")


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
