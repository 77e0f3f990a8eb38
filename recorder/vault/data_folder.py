"""Makes the data folder, and checks and raises the number of its format."""

import os
import platform
from contextlib import suppress
from pathlib import Path

import msgspec

from recorder.system.decoding import decode
from recorder.system.errors import Problem
from recorder.system.files import private_folder, sync_to_disk, write_atomically
from recorder.system.folders import Folders
from recorder.vault import seen
from recorder.vault.opt_outs import ids_in

FORMAT = 3
"""Format 2 added patches, and notes a pause by its times. Format 3 adds records for snapshots."""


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


def sessions_with_gaps(folders: Folders) -> set[str]:
    """Those that still have format 1's notes of pauses, for `migrations` to convert."""
    return ids_in(folders.opt_outs / "gaps")
