"""What the person chose not to have recorded. It holds no text of any session.

These files are part of the stored format.
"""

import os
import time
from pathlib import Path

import msgspec

from recorder.model.sessions import Stop
from recorder.system.decoding import Unreadable, decode
from recorder.system.errors import is_out_of_room
from recorder.system.files import private_folder, write_atomically

_CLOCKS_APART_SECONDS = 86400


class Paused(msgspec.Struct, frozen=True):
    """A pause during which a session ran."""

    start: float
    end: float
    lines: tuple[str, ...] = ()
    """Digests of the lines that were written meanwhile, and have no time of their own."""
    files: tuple[str, ...] = ()
    """These files hold no records, and were written meanwhile. They are named without folders."""
    is_approximate: bool = False
    """Its true start and its lines are not known, so no line without a time is clear of it."""


class FileStates(msgspec.Struct, frozen=True):
    """How a session's files stood at one moment."""

    fingerprint: str = msgspec.field(name="signature")
    files: dict[str, tuple[int, int]] = {}
    """The inode and size of each."""


class Pause(msgspec.Struct, frozen=True):
    at: float
    sessions: dict[str, FileStates]
    """The key is our id and the agent's home folder, with a space between."""


class Exclusion(msgspec.Struct, frozen=True):
    """That a session is kept out. The worktree or the link that showed it may be gone later."""

    pattern: str
    """A digest of the pattern. The mark holds for as long as that is in the config."""
    stop: Stop | None = None
    """Without one, all of the session is kept out."""


class OptOuts:
    def __init__(self, folder: Path) -> None:
        self._forgotten = folder / "forgotten"
        self._pauses = folder / "pauses"
        self._excluded = folder / "excluded"
        self.audit_file = folder / "audited"
        """A digest of the patterns that the recorded sessions were last held against."""
        self.clock_file = folder / "clock.json"
        self.pause_file = folder / "paused.json"
        """The hook records nothing while it exists."""

    def forget(self, id: str) -> None:
        write_atomically(private_folder(self._forgotten) / id, b"")
        self.include(id)

    def is_forgotten(self, id: str) -> bool:
        return os.path.exists(f"{self._forgotten}/{id}")

    def forgotten(self) -> set[str]:
        return ids_in(self._forgotten)

    @property
    def is_paused(self) -> bool:
        return self.pause_file.exists()

    def begin_pause(self, pause: Pause) -> None:
        private_folder(self.pause_file.parent)
        write_atomically(self.pause_file, msgspec.json.encode(pause))

    def pause(self) -> Pause:
        return decode(self.pause_file.read_bytes(), Pause, strict=True)

    def pauses(self, id: str) -> list[Paused]:
        try:
            return decode((self._pauses / id).read_bytes(), list[Paused], strict=True)
        except FileNotFoundError:
            return []

    def add_pauses(self, id: str, pauses: list[Paused]) -> None:
        known = self.pauses(id)
        if new := [pause for pause in pauses if pause not in known]:
            write_atomically(private_folder(self._pauses) / id, msgspec.json.encode(known + new))

    def exclusion(self, id: str) -> Exclusion | None:
        try:
            return decode((self._excluded / id).read_bytes(), Exclusion, strict=True)
        except FileNotFoundError:
            return None

    def exclude(self, id: str, exclusion: Exclusion) -> None:
        write_atomically(private_folder(self._excluded) / id, msgspec.json.encode(exclusion))

    def include(self, id: str) -> None:
        (self._excluded / id).unlink(missing_ok=True)

    def excluded(self) -> set[str]:
        return ids_in(self._excluded)

    def audited(self) -> str:
        return self.audit_file.read_text("latin-1") if self.audit_file.exists() else ""

    def take_over(self, other: "OptOuts") -> list[Path]:
        """Another data folder's tombstones and past pauses. Returns the files that are broken."""
        for id in other.forgotten() - self.forgotten():
            self.forget(id)
        broken = []
        for id in sorted(ids_in(other._pauses)):
            try:
                self._take_pauses(other, id)
            except (Unreadable, OSError) as error:
                if is_out_of_room(error):
                    raise
                broken.append(other._pauses / id)
        return broken

    def _take_pauses(self, other: "OptOuts", id: str) -> None:
        pauses = other.pauses(id)
        # These files have no checksum, and a pause that never ends would stop all recording.
        if not all(0 < p.start <= p.end < time.time() + _CLOCKS_APART_SECONDS for p in pauses):
            raise Unreadable
        self.add_pauses(id, pauses)


def ids_in(folder: Path) -> set[str]:
    return {name for name in os.listdir(folder) if name.isalnum()} if folder.is_dir() else set()
