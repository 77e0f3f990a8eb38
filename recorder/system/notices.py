"""What background work has to tell the person. The next command or window passes it on."""

import zlib
from contextlib import suppress

from recorder.system.files import private_folder, write_atomically
from recorder.system.folders import Folders


def leave(folders: Folders, words: str) -> None:
    with suppress(OSError):
        file = private_folder(folders.notices) / f"{zlib.crc32(words.encode()):x}"
        write_atomically(file, words.encode(), durable=False)


def collect(folders: Folders) -> list[str]:
    """Each is given once."""
    told = []
    for file in folders.notices.glob("[!.]*") if folders.notices.is_dir() else ():
        with suppress(OSError):
            words = file.read_bytes().decode(errors="replace")
            file.unlink()
            told.append(words)
    return sorted(told)
