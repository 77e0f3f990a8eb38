"""What the person chose not to have recorded. It is derived from nothing, and holds no text.

These files are part of the stored format.
"""

import os
from pathlib import Path

import msgspec

from recorder.decoding import decode
from recorder.files import private_folder, write_atomically


class Gap(msgspec.Struct, frozen=True):
    """Bytes that were added to one of a session's files while recording was paused."""

    file: str
    """Without its folder, since an agent may move it to an archive."""
    inode: int
    start: int
    end: int


class FileStates(msgspec.Struct, frozen=True):
    """How a session's files stood at one moment."""

    fingerprint: str = msgspec.field(name="signature")
    files: dict[str, tuple[int, int]] = {}
    """The inode and size of each."""


class Pause(msgspec.Struct, frozen=True):
    at: float
    sessions: dict[str, FileStates]
    """By our id and the agent's home folder, with a space between."""


class OptOuts:
    def __init__(self, folder: Path) -> None:
        self._forgotten = folder / "forgotten"
        self._gaps = folder / "gaps"
        self.pause_file = folder / "paused.json"
        """The hook records nothing while it exists."""

    def forget(self, id: str) -> None:
        write_atomically(private_folder(self._forgotten) / id, b"")

    def is_forgotten(self, id: str) -> bool:
        return os.path.exists(f"{self._forgotten}/{id}")

    def forgotten(self) -> set[str]:
        return set(os.listdir(self._forgotten)) if self._forgotten.is_dir() else set()

    @property
    def is_paused(self) -> bool:
        return self.pause_file.exists()

    def begin_pause(self, pause: Pause) -> None:
        private_folder(self.pause_file.parent)
        write_atomically(self.pause_file, msgspec.json.encode(pause))

    def pause(self) -> Pause:
        return decode(self.pause_file.read_bytes(), Pause, strict=True)

    def gaps(self, id: str) -> list[Gap] | None:
        """None for a session that never ran during a pause."""
        try:
            return decode((self._gaps / id).read_bytes(), list[Gap], strict=True)
        except FileNotFoundError:
            return None

    def add_gaps(self, id: str, gaps: list[Gap]) -> None:
        known = self.gaps(id) or []
        write_atomically(private_folder(self._gaps) / id, msgspec.json.encode(known + gaps))
