"""The data folder's format version."""

from recorder.errors import Problem
from recorder.files import private_folder, write_atomically
from recorder.settings import Folders

FORMAT = 1


def open_data_folder(folders: Folders) -> None:
    """Create the folder, or check that this version may use it. A newer one is not touched."""
    try:
        stated = folders.format_file.read_bytes().strip()
    except FileNotFoundError:
        private_folder(folders.data).chmod(0o700)
        write_atomically(folders.format_file, b"%d\n" % FORMAT)
    else:
        if not stated.isdigit():
            raise Problem(f"{folders.format_file} should hold a format number. Restore that file.")
        if int(stated) > FORMAT:
            raise Problem(
                f"{folders.data} was written by a newer stepreel (format {int(stated)}; this "
                f"version reads format {FORMAT}). Upgrade stepreel."
            )
    private_folder(folders.spool)
    private_folder(folders.vault)


def is_ours(folders: Folders) -> bool:
    """Background work must not bring a removed folder back, nor write to a newer one."""
    try:
        return int(folders.format_file.read_bytes()) <= FORMAT
    except (OSError, ValueError):
        return False
