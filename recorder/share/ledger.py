"""Every share that was asked for. It is the person's own record, and is derived from nothing."""

import hmac
import secrets
import sqlite3
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from recorder.report.contract import Report, Visibility, new_id
from recorder.system.decoding import decode
from recorder.system.errors import is_out_of_room
from recorder.system.files import open_database, open_to_read

T = TypeVar("T")

Wanted = Visibility | Literal["gone"]
Standing = Visibility | Literal["deleted", "closed", "cancelled"]

_SCHEMA = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE shares (
    destination TEXT, ref TEXT, share TEXT, report TEXT,
    PRIMARY KEY (destination, ref)
)
"""


class Share(msgspec.Struct, frozen=True, kw_only=True):
    """These fields are part of the stored format."""

    destination: str
    ref: str
    content: str
    """The ref that the same report had in its first generation."""
    session: str
    agent_session_id: str
    title: str
    account: str
    by_default: bool
    """The destination came from the config, not from the command."""
    created_at: float
    wanted: Wanted
    stage: Literal["queued", "done", "refused"] = "queued"
    standing: Standing | None = None
    """What the destination last confirmed."""
    tried_at: float | None = None
    """When it was first sent, if the destination may hold it."""
    id: str = ""
    url: str = ""
    attempts: int = 0
    retry_at: float = 0
    error: str = ""
    expires_at: float | None = None
    is_enforced: bool = False
    """The destination itself removes it at that time."""
    note: str = ""
    """What reading it back showed."""

    @property
    def taken_back(self) -> bool:
        return self.wanted == "gone" and self.stage == "done"

    @property
    def due_at(self) -> float | None:
        """When to take it back, or try that again, because it expires."""
        if not self.expires_at or self.taken_back:
            return None
        return max(self.expires_at, self.retry_at if self.wanted == "gone" else 0)

    @property
    def is_closing(self) -> bool:
        """The person wants it out of sight, and the destination has not confirmed that."""
        hiding = self.wanted == "gone" or (self.wanted == "private" and bool(self.tried_at))
        return hiding and self.stage != "done"


def _share_in(stored: str) -> Share:
    """Format 1 may hold a take-back that was given up. It is taken up again."""
    share = decode(stored, Share, strict=True)
    return msgspec.structs.replace(share, stage="queued") if share.is_closing else share


class Ledger:
    def __init__(self, path: Path) -> None:
        self._db = open_database(path, _SCHEMA)
        try:
            self._db.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            if not is_out_of_room(error):
                raise
            self._db.close()
            self._db = open_to_read(path)

    def close(self) -> None:
        self._db.close()

    @property
    def salt(self) -> bytes:
        return bytes.fromhex(self._once("salt", secrets.token_hex(32)))

    @property
    def owner(self) -> str:
        """Stands in until a destination gives its own id."""
        return self._once("owner", new_id("usr"))

    def note(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_note(self, name: str, value: str) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def was_asked_about(self, project: str) -> bool:
        """Whether the person has said if the names of the project in this folder may be shared."""
        return bool(self.note(self._question(project)))

    def set_asked_about(self, project: str) -> None:
        self.set_note(self._question(project), "yes")

    def _question(self, project: str) -> str:
        return f"asked about {hmac.digest(self.salt, project.encode(), 'sha256')[:12].hex()}"

    def edits(self, session: str, kind: type[T]) -> T:
        return decode(self.note(f"edits {session}") or "{}", kind, strict=True)

    def save_edits(self, session: str, edits: object) -> None:
        self.set_note(f"edits {session}", msgspec.json.encode(edits).decode())

    def drop_edits(self, session: str) -> None:
        """Also from the file's free pages, since they hold words that were never redacted."""
        if self._db.execute("DELETE FROM notes WHERE name = ?", (f"edits {session}",)).rowcount:
            self._db.execute("VACUUM")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def shares(self) -> list[Share]:
        """Newest first."""
        rows = self._db.execute("SELECT share FROM shares ORDER BY rowid DESC")
        return [_share_in(share) for (share,) in rows]

    def current(self, share: Share) -> Share:
        return _share_in(self._column("share", share))

    def report(self, share: Share) -> Report:
        """Exactly what the person approved."""
        return decode(self._column("report", share), Report, strict=True)

    def add(self, share: Share, report: Report) -> None:
        texts = (msgspec.json.encode(value).decode() for value in (share, report))
        self._db.execute(
            "REPLACE INTO shares VALUES (?, ?, ?, ?)", (share.destination, share.ref, *texts)
        )

    def save(self, share: Share) -> Share:
        self._db.execute(
            "UPDATE shares SET share = ? WHERE destination = ? AND ref = ?",
            (msgspec.json.encode(share).decode(), share.destination, share.ref),
        )
        return share

    def _column(self, name: str, share: Share) -> str:
        query = f"SELECT {name} FROM shares WHERE destination = ? AND ref = ?"
        return str(self._db.execute(query, (share.destination, share.ref)).fetchone()[0])

    def _once(self, name: str, first: str) -> str:
        if not (value := self.note(name)):
            self._db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?)", (name, first))
        return value or self.note(name) or first
