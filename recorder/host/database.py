"""The host's people and reports."""

import hashlib
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from recorder.report.contract import Report, new_id
from recorder.system.decoding import decode
from recorder.system.errors import Problem
from recorder.system.files import open_database, private_folder, transaction

Audience = Literal["public", "link", "people", "private"]

FORMAT = 2
TOKEN_PREFIX = "srh_"

_SCHEMA = f"""
CREATE TABLE people (name TEXT PRIMARY KEY, owner TEXT UNIQUE, token_digest BLOB UNIQUE);
CREATE TABLE reports (
    id TEXT PRIMARY KEY, owner TEXT,
    ref_digest BLOB,    -- NULL, like the body, once the report is deleted
    audience TEXT, created_at REAL, body BLOB,
    expires_at REAL,
    UNIQUE (owner, ref_digest)
);
PRAGMA user_version = {FORMAT}
"""


class Stored(NamedTuple):
    report: Report
    audience: Audience
    created_at: float
    expires_at: float | None
    person: str


class Added(NamedTuple):
    id: str
    audience: Audience
    expires_at: float | None


def _digest(text: str) -> bytes:
    """Tokens are 256 random bits, so a plain hash cannot be searched."""
    return hashlib.sha256(text.encode(errors="replace")).digest()


def exists(folder: Path) -> bool:
    return (folder / "host.db").is_file()


class HostDatabase:
    def __init__(self, folder: Path, *, set_up: bool = False) -> None:
        if not (set_up or exists(folder)):
            raise Problem(
                f"{folder} holds no host. Check --data. `stepreel token add` sets one up."
            )
        self._db = open_database(private_folder(folder) / "host.db", _SCHEMA)
        if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise Problem(f"{folder} was written by a newer stepreel. Upgrade stepreel.")
        self._db.execute("PRAGMA secure_delete = ON")
        with transaction(self._db):
            if self._db.execute("PRAGMA user_version").fetchone()[0] == 1:
                self._db.execute("ALTER TABLE reports ADD COLUMN expires_at REAL")
                self._db.execute(f"PRAGMA user_version = {FORMAT}")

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

    def add(
        self, report: Report, ref: str, audience: Audience, expires_at: float | None = None
    ) -> Added:
        """What is stored under this owner's ref. The first write wins."""
        key = report.owner, _digest(f"{report.source} {ref}")
        row = report.id, *key, audience, time.time(), msgspec.json.encode(report), expires_at
        self.erase_expired()
        self._db.execute("INSERT OR IGNORE INTO reports VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        query = "SELECT id, audience, expires_at FROM reports WHERE owner = ? AND ref_digest = ?"
        return Added(*self._db.execute(query, key).fetchone())

    def once_held(self, id: str, owner: str) -> bool:
        query = "SELECT 1 FROM reports WHERE id = ? AND owner = ?"
        return bool(self._db.execute(query, (id, owner)).fetchone())

    def get(self, id: str) -> Stored | None:
        return next(iter(self._select("id = ?", id)), None)

    def recent(self, owner: str, since: float, limit: int) -> list[Stored]:
        where = "reports.owner = ? AND created_at >= ? ORDER BY created_at DESC LIMIT ?"
        return self._select(where, owner, since, limit)

    def newest(self, *, only_public: bool, limit: int = -1, after: int = 0) -> list[Stored]:
        where = "(audience = 'public' OR NOT ?) ORDER BY created_at DESC LIMIT ? OFFSET ?"
        return self._select(where, only_public, limit, after)

    def set_expiry(self, id: str, moment: float) -> None:
        self._db.execute("UPDATE reports SET expires_at = ? WHERE id = ?", (moment, id))

    def erase_expired(self) -> None:
        query = "SELECT id, owner FROM reports WHERE expires_at <= ? AND body NOT NULL"
        for id, owner in self._db.execute(query, (time.time(),)).fetchall():
            self.delete(id, owner)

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
        query = (
            "SELECT body, audience, created_at, expires_at, ifnull(name, '') FROM reports"
            " LEFT JOIN people USING (owner)"
            f" WHERE body NOT NULL AND ifnull(expires_at, 9e999) > ? AND {where}"
        )
        rows: sqlite3.Cursor = self._db.execute(query, (time.time(), *values))
        return [Stored(decode(body, Report, strict=True), *rest) for body, *rest in rows]
