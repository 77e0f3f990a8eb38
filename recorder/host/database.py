"""The host's people and reports."""

import hashlib
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from recorder.decoding import decode
from recorder.errors import Problem
from recorder.files import open_database, private_folder
from recorder.report.contract import Report, new_id

Audience = Literal["public", "link", "people", "private"]

FORMAT = 1
TOKEN_PREFIX = "srh_"

_SCHEMA = f"""
CREATE TABLE people (name TEXT PRIMARY KEY, owner TEXT UNIQUE, token_digest BLOB UNIQUE);
CREATE TABLE reports (
    id TEXT PRIMARY KEY, owner TEXT,
    ref_digest BLOB,    -- NULL, like the body, once the report is deleted
    audience TEXT, created_at REAL, body BLOB,
    UNIQUE (owner, ref_digest)
);
PRAGMA user_version = {FORMAT}
"""


class Stored(NamedTuple):
    report: Report
    audience: Audience
    created_at: float


def _digest(text: str) -> bytes:
    """Tokens are 256 random bits, so a plain hash cannot be searched."""
    return hashlib.sha256(text.encode(errors="replace")).digest()


class HostDatabase:
    def __init__(self, folder: Path) -> None:
        self._db = open_database(private_folder(folder) / "host.db", _SCHEMA)
        if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise Problem(f"{folder} was written by a newer stepreel. Upgrade stepreel.")
        self._db.execute("PRAGMA secure_delete = ON")

    def close(self) -> None:
        self._db.close()

    def grant(self, name: str, token: str | None = None) -> str:
        """Give the person a new token in place of any other. Their reports stay theirs."""
        token = token or TOKEN_PREFIX + secrets.token_urlsafe(32)
        self._db.execute(
            "INSERT INTO people VALUES (?1, ?2, ?3)"
            " ON CONFLICT (name) DO UPDATE SET token_digest = ?3",
            (name, new_id("usr"), _digest(token)),
        )
        return token

    def revoke(self, name: str) -> bool:
        query = "UPDATE people SET token_digest = NULL WHERE name = ? AND token_digest NOT NULL"
        return self._db.execute(query, (name,)).rowcount > 0

    def people(self) -> list[str]:
        query = "SELECT name FROM people WHERE token_digest NOT NULL ORDER BY name"
        return [name for (name,) in self._db.execute(query)]

    def owner_of(self, token: str) -> str | None:
        query = "SELECT owner FROM people WHERE token_digest = ?"
        row = self._db.execute(query, (_digest(token),)).fetchone()
        return row[0] if row else None

    def add(self, report: Report, ref: str, audience: Audience) -> str:
        """The id under which this owner's ref is stored. The first write wins."""
        key = report.owner, _digest(f"{report.source} {ref}")
        row = report.id, *key, audience, time.time(), msgspec.json.encode(report)
        self._db.execute("INSERT OR IGNORE INTO reports VALUES (?, ?, ?, ?, ?, ?)", row)
        query = "SELECT id FROM reports WHERE owner = ? AND ref_digest = ?"
        return str(self._db.execute(query, key).fetchone()[0])

    def get(self, id: str) -> Stored | None:
        return next(iter(self._select("id = ?", id)), None)

    def recent(self, owner: str, since: float, limit: int) -> list[Stored]:
        where = "owner = ? AND created_at >= ? ORDER BY created_at DESC LIMIT ?"
        return self._select(where, owner, since, limit)

    def set_audience(self, id: str, audience: Audience) -> None:
        self._db.execute("UPDATE reports SET audience = ? WHERE id = ?", (audience, id))

    def delete(self, id: str, owner: str) -> bool:
        """The row stays without content, so that a repeat after a lost reply succeeds too."""
        query = "UPDATE reports SET body = NULL, ref_digest = NULL WHERE id = ? AND owner = ?"
        deleted = self._db.execute(query, (id, owner)).rowcount > 0
        if deleted:
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return deleted

    def _select(self, where: str, *values: object) -> list[Stored]:
        query = f"SELECT body, audience, created_at FROM reports WHERE body NOT NULL AND {where}"
        rows: sqlite3.Cursor = self._db.execute(query, values)
        return [Stored(decode(body, Report, strict=True), *rest) for body, *rest in rows]
