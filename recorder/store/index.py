"""The index. Everything in it is derived from the vault, so deleting it loses nothing."""

import sqlite3
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import msgspec

from recorder.files import open_database, transaction
from recorder.model import Outline, Session, Step, Turn
from recorder.store import texts

_SCHEMA = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,
    id TEXT UNIQUE,
    revision INTEGER DEFAULT 0,
    seen_at REAL,                       -- its agent's last sign of life
    summary BLOB,                       -- NULL while nothing has happened in it
    rank REAL,                          -- when it last did something; infinite while it is open
    read_to INTEGER DEFAULT 0,          -- how much of its log is in here
    signature TEXT DEFAULT '',          -- the state of its agent's files when last copied
    reading BLOB DEFAULT x''            -- what its readers need in order to go on
);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_by_sign ON sessions (seen_at, id);
CREATE INDEX sessions_by_rank ON sessions (rank);
CREATE TABLE entries (
    session INTEGER,
    start REAL,                         -- NULL for the entries that have no place
    prompt TEXT, marks BLOB, entries BLOB
);
CREATE INDEX entries_by_start ON entries (session, start);
CREATE TABLE turns (session INTEGER, start REAL, revision INTEGER, outline BLOB, steps BLOB);
CREATE INDEX turns_by_start ON turns (session, start);
CREATE TABLE stamps (session INTEGER, stamp TEXT, PRIMARY KEY (session, stamp)) WITHOUT ROWID;
"""

_encode = msgspec.msgpack.Encoder().encode
_outline = msgspec.msgpack.Decoder(Outline).decode
_steps = msgspec.msgpack.Decoder(tuple[Step, ...]).decode
_session = msgspec.msgpack.Decoder(Session).decode

IMPORT_PROGRESS = "import progress"
"""The note from which windows read how far an import is."""

_UNSCRUBBED = "unscrubbed"


def delete_index(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


class Index:
    def __init__(self, path: Path) -> None:
        self._db = open_database(path, _SCHEMA + texts.SCHEMA)
        self.texts = texts.Texts(self._db)
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA cache_size = -8000")

    def close(self) -> None:
        self._db.close()

    def writing(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def snapshot(self) -> AbstractContextManager[None]:
        return transaction(self._db, "DEFERRED")

    def note(self, name: str) -> bytes | None:
        value: bytes | None = self._value("SELECT value FROM notes WHERE name = ?", name)
        return value

    def set_note(self, name: str, value: bytes) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    @property
    def revision(self) -> int:
        """Rises with every change to a session."""
        return self._value("SELECT max(revision) FROM sessions") or 0

    def sessions(self) -> list[Session]:
        rows = self._db.execute("SELECT summary FROM sessions WHERE summary IS NOT NULL")
        return [_session(row[0]) for row in rows]

    def seen_since(self, moment: float) -> list[Session]:
        rows = self._db.execute("SELECT summary FROM sessions WHERE seen_at > ?", (moment,))
        return [_session(row[0]) for row in rows]

    def open_and_newest(self, number: int) -> list[Session]:
        rows = self._db.execute(
            "SELECT summary FROM sessions WHERE rank >= ifnull("
            "(SELECT rank FROM sessions WHERE rank < 9e999 ORDER BY 1 DESC LIMIT 1 OFFSET ?), 0)",
            (number,),
        )
        return [_session(row[0]) for row in rows]

    def changes(self, after: int) -> dict[str, Session | None]:
        """The sessions that changed after this revision. An erased one is None."""
        rows = self._db.execute("SELECT id, summary FROM sessions WHERE revision > ?", (after,))
        return {id: summary and _session(summary) for id, summary in rows}

    def outlines(self) -> Iterator[tuple[str, Outline]]:
        """Every turn of every session."""
        rows = self._db.execute("SELECT id, outline FROM turns JOIN sessions ON number = session")
        return ((id, _outline(outline)) for id, outline in rows)

    def readings(self) -> Iterator[bytes]:
        return (row[0] for row in self._db.execute("SELECT reading FROM sessions WHERE read_to"))

    def session(self, id: str) -> Session | None:
        summary = self._value("SELECT summary FROM sessions WHERE id = ?", id)
        return _session(summary) if summary else None

    def turns(self, id: str, changed_after: int = -1) -> list[Turn | None]:
        """A session's turns. Those that have not changed are None, and always come first."""
        rows = self._db.execute(
            "SELECT outline, iif(turns.revision > ?, steps, NULL) FROM turns"
            " JOIN sessions ON number = session WHERE id = ? ORDER BY start, turns.rowid",
            (changed_after, id),
        )
        return [
            Turn(_outline(outline), _steps(steps)) if steps else None for outline, steps in rows
        ]

    def last_turns(self, id: str, steps: int) -> list[Turn]:
        """As few as hold this many steps."""
        turns: list[Turn] = []
        query = (
            "SELECT outline, steps FROM turns JOIN sessions ON number = session"
            " WHERE id = ? ORDER BY start DESC, turns.rowid DESC"
        )
        with closing(self._db.execute(query, (id,))) as rows:
            while steps > 0 and (row := rows.fetchone()):
                turns.insert(0, Turn(_outline(row[0]), _steps(row[1])))
                steps -= len(turns[0].steps)
        return turns

    def progress(self) -> dict[str, tuple[int, str]]:
        """How much of each session's log was read, and the signature of its files."""
        rows = self._db.execute("SELECT id, read_to, signature FROM sessions")
        return {id: (read_to, signature) for id, read_to, signature in rows}

    def signature(self, id: str) -> str:
        return self._value("SELECT signature FROM sessions WHERE id = ?", id) or ""

    def set_signature(self, id: str, signature: str) -> None:
        self._db.execute("UPDATE sessions SET signature = ? WHERE id = ?", (signature, id))

    def stamps(self, id: str, log_size: int) -> Container[str] | None:
        """Those in a session's log, if all of it is in here and its last copy went well."""
        query = "SELECT number FROM sessions WHERE id = ? AND read_to = ? AND signature != ''"
        number = self._value(query, id, log_size)
        return _Stamps(self._db, number) if number else None

    def erase(self, id: str) -> None:
        """Its row stays, empty, so that windows learn of it. `scrub` must follow."""
        with self.writing():
            rows = self.of(id)
            rows.clear()
            rows.save(None, 0, b"")
            self.set_note(_UNSCRUBBED, b"")

    @property
    def needs_scrub(self) -> bool:
        return self.note(_UNSCRUBBED) is not None

    def scrub(self) -> None:
        """Write the file anew, since free pages and the write-ahead log still hold erased text."""
        self.texts.drop_cleared_words()
        self._db.execute("DELETE FROM notes WHERE name LIKE 'price %'")  # They name models.
        self._db.execute("VACUUM")
        if self._value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise sqlite3.OperationalError("another program is reading the index")
        self._db.execute("DELETE FROM notes WHERE name = ?", (_UNSCRUBBED,))

    def is_sound(self) -> bool:
        return bool(self._value("PRAGMA quick_check") == "ok")

    def of(self, id: str) -> "IndexedSession":
        """For use inside `writing`."""
        return IndexedSession(self._db, id, self.revision + 1)

    def _value(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


class _Stamps:
    def __init__(self, database: sqlite3.Connection, session: int) -> None:
        self._db = database
        self._session = session

    def __contains__(self, stamp: object) -> bool:
        query = "SELECT 1 FROM stamps WHERE session = ? AND stamp = ?"
        return bool(self._db.execute(query, (self._session, stamp)).fetchone())


class IndexedSession:
    """One session's rows, during one transaction."""

    def __init__(self, database: sqlite3.Connection, id: str, revision: int) -> None:
        self._db = database
        self._revision = revision
        database.execute("INSERT OR IGNORE INTO sessions (id) VALUES (?)", (id,))
        query = "SELECT number, read_to, reading FROM sessions WHERE id = ?"
        self._number, self.read_to, self.reading = database.execute(query, (id,)).fetchone()

    def clear(self) -> None:
        self.run("DELETE FROM entries WHERE session = ?")
        self.run("DELETE FROM turns WHERE session = ?")
        self.run("DELETE FROM stamps WHERE session = ?")
        texts.Texts(self._db).clear(self._number)
        self.read_to, self.reading = 0, b""

    def add_texts(self, said: Iterable[texts.Text]) -> None:
        texts.Texts(self._db).add(self._number, said)

    def add_stamps(self, stamps: Iterable[str]) -> None:
        rows = ((self._number, stamp) for stamp in stamps)
        self._db.executemany("INSERT OR IGNORE INTO stamps VALUES (?, ?)", rows)

    def replace_turns(self, start: float, turns: list[Turn]) -> None:
        self.run("DELETE FROM turns WHERE session = ? AND start >= ?", start)
        for turn in turns:
            row = turn.outline.order, self._revision, _encode(turn.outline), _encode(turn.steps)
            self.run("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", *row)

    def outlines(self) -> list[Outline]:
        rows = self.run("SELECT outline FROM turns WHERE session = ? ORDER BY start, rowid")
        return [_outline(row[0]) for row in rows]

    def save(self, summary: Session | None, read_to: int, reading: bytes) -> None:
        self.run(
            "UPDATE sessions SET revision = ?2, summary = ?3, read_to = ?4, reading = ?5,"
            " rank = ?6, seen_at = ?7 WHERE number = ?1",
            self._revision,
            _encode(summary) if summary else None,
            read_to,
            reading,
            summary and (float("inf") if summary.state.is_open else summary.ended_at),
            summary and summary.presence.seen_at,
        )

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        """The query's first parameter is the session's number."""
        return self._db.execute(query, (self._number, *values))
