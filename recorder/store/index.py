"""The index. Everything in it is derived from the vault, so deleting it loses nothing."""

import sqlite3
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from recorder.errors import Problem, may_be_corruption
from recorder.files import open_database, transaction
from recorder.model import Outline, Session, Step, Turn
from recorder.store import edits, texts
from recorder.store.blobs import pack, unpack

T = TypeVar("T")

_SCHEMA = f"""
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,
    id TEXT UNIQUE,
    revision INTEGER DEFAULT 0,
    started_at REAL, ended_at REAL,     -- these two lines repeat the summary, for `status`
    state TEXT, is_from_here INTEGER, pid INTEGER, has_left INTEGER, space TEXT,
    seen_at REAL,                       -- its agent's last sign of life
    summary BLOB,                       -- NULL while nothing has happened in it
    rank REAL,                          -- when it last did something; infinite while it is open
    read_to INTEGER DEFAULT 0,          -- how much of its log is in here
    fingerprint TEXT DEFAULT '',        -- of its agent's files when last copied
    reading BLOB                        -- what its readers need in order to go on
);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_by_sign ON sessions (seen_at, id, started_at);
CREATE INDEX sessions_by_rank ON sessions (rank);
CREATE TABLE segments (
    number INTEGER PRIMARY KEY AUTOINCREMENT,   -- a segment that changes gets a new one
    session INTEGER, turn REAL, start REAL,
    has_hooks_prompt INTEGER,
    outline BLOB,                       -- of the turn that it ends
    sums BLOB,                          -- of the session up to here, in a few rows
    subtotal BLOB, steps BLOB, entries BLOB
);
CREATE INDEX segments_in_order ON segments (session, turn, start);
CREATE TABLE places (                   -- where the key with this checksum is, or once was
    session INTEGER, checksum INTEGER, turn REAL, at REAL, PRIMARY KEY (session, checksum, turn, at)
) WITHOUT ROWID;
CREATE TABLE unplaced (session INTEGER, checksum INTEGER, entry BLOB);
CREATE INDEX unplaced_by_key ON unplaced (session, checksum);
CREATE TABLE prompts (session INTEGER PRIMARY KEY, prompts BLOB);
CREATE TABLE stamps (session INTEGER, stamp TEXT, PRIMARY KEY (session, stamp)) WITHOUT ROWID;
CREATE TABLE products (                 -- commits and pull requests
    product TEXT, session INTEGER, PRIMARY KEY (product, session)
) WITHOUT ROWID;
{edits.SCHEMA}{texts.SCHEMA}"""

SESSION_TABLES = "segments", "places", "unplaced", "prompts", "stamps", "edits", "files", "played"

Steps = dict[int, tuple[Step, ...]]
"""By the number of their segment."""

IMPORT_PROGRESS = "import progress"
"""The note from which windows read how far an import is."""

DRIFT = "drift"
"""The note on agents that have changed, and what to tell the person about each."""

POLLED = "polled"
"""The note on which of the agents' files a command has found nothing new in."""

_UNSCRUBBED = "unscrubbed"


def delete_index(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = self.database = database
        self.texts = texts.Texts(self._db)
        self.edits = edits.Edits(self._db)
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA cache_size = -8000")

    @classmethod
    def at(cls, path: Path) -> "Index":
        database = open_database(path, _SCHEMA)
        try:
            return cls(database)
        except sqlite3.Error:
            database.close()
            raise

    @classmethod
    def in_memory(cls) -> "Index":
        database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        database.executescript(_SCHEMA)
        return cls(database)

    def close(self) -> None:
        self._db.close()

    def writing(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def snapshot(self) -> AbstractContextManager[None]:
        return transaction(self._db, "DEFERRED")

    def note(self, name: str) -> bytes | None:
        stored = self._value("SELECT value FROM notes WHERE name = ?", name)
        return None if stored is None else unpack(stored, bytes)

    def set_note(self, name: str, value: bytes) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, pack(value)))

    def offer_note(self, name: str, value: bytes) -> None:
        """For one that only saves time: it waits for no writer, and needs no room on the disk."""
        patience = self._value("PRAGMA busy_timeout")
        self._db.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):
            self.set_note(name, value)
        self._db.execute(f"PRAGMA busy_timeout = {patience}")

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

    def active_at(self, moment: float, margin: float) -> list[str]:
        query = "SELECT id FROM sessions WHERE seen_at >= ?1 - ?2 AND started_at <= ?1 + ?2"
        return [id for (id,) in self._db.execute(query, (moment, margin))]

    def products(self, start: str) -> list[tuple[str, str]]:
        """The commits and pull requests that start so, in lower case, each with its session."""
        return self._db.execute(
            "SELECT product, id FROM products JOIN sessions ON number = session"
            " WHERE product BETWEEN ?1 AND ?1 || '~'",
            (start.lower(),),
        ).fetchall()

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
        rows = self._db.execute(
            "SELECT id, outline FROM segments JOIN sessions ON sessions.number = session"
            " WHERE outline NOT NULL"
        )
        return ((id, unpack(outline, Outline)) for id, outline in rows)

    def readings(self, kind: type[T]) -> Iterator[T]:
        rows = self._db.execute("SELECT reading FROM sessions WHERE reading NOT NULL")
        return (unpack(row[0], kind) for row in rows)

    def session(self, id: str) -> Session | None:
        summary = self._value("SELECT summary FROM sessions WHERE id = ?", id)
        return _session(summary) if summary else None

    def turns(self, id: str, known: Steps | None = None, *, last: int = -1) -> list[Turn]:
        """A session's turns, or its `last` so many segments. `known` spares reading steps twice."""
        rows = self._db.execute(
            "SELECT segments.number, outline FROM segments JOIN sessions"
            " ON sessions.number = session WHERE id = ? ORDER BY turn DESC, start DESC LIMIT ?",
            (id, last),
        ).fetchall()
        known = {} if known is None else known
        for gone in known.keys() - {number for number, _ in rows}:
            del known[gone]
        turns, steps = [], list[Step]()
        for number, stored in reversed(rows):
            if number not in known:
                blob = self._value("SELECT steps FROM segments WHERE number = ?", number)
                known[number] = unpack(blob, tuple[Step, ...])
            steps += known[number]
            if stored:
                if (outline := unpack(stored, Outline)).closing:
                    steps.append(outline.closing)
                turns.append(Turn(outline, () if outline.inherited else tuple(steps)))
                steps = []
        return turns

    def progress(self) -> dict[str, tuple[int, str]]:
        """How much of each session's log was read, and the fingerprint of its files."""
        rows = self._db.execute("SELECT id, read_to, fingerprint FROM sessions")
        return {id: (read_to, fingerprint) for id, read_to, fingerprint in rows}

    def is_begun(self, id: str) -> bool:
        return bool(self._value("SELECT reading NOT NULL FROM sessions WHERE id = ?", id))

    def fingerprint(self, id: str) -> str:
        return self._value("SELECT fingerprint FROM sessions WHERE id = ?", id) or ""

    def set_fingerprint(self, id: str, fingerprint: str) -> None:
        self._db.execute("UPDATE sessions SET fingerprint = ? WHERE id = ?", (fingerprint, id))

    def stamps(self, id: str, log_size: int) -> Container[str] | None:
        """Those in a session's log, if all of it is in here and its last copy went well."""
        query = "SELECT number FROM sessions WHERE id = ? AND read_to = ? AND fingerprint != ''"
        number = self._value(query, id, log_size)
        return _Stamps(self._db, number) if number else None

    def erase(self, id: str) -> None:
        """Its row stays, empty, so that windows learn of it. `scrub` must follow."""
        with self.writing():
            rows = self.of(id)
            rows.clear()
            rows.save(None, 0, None)
            self.set_note(_UNSCRUBBED, b"")

    @property
    def needs_scrub(self) -> bool:
        return self.note(_UNSCRUBBED) is not None

    def scrub(self) -> None:
        """Write the file anew, since free pages and the write-ahead log still hold erased text."""
        self.texts.drop_cleared_words()
        # These name models and files.
        self._db.execute("DELETE FROM notes WHERE name LIKE 'price %' OR name = ?", (POLLED,))
        self._db.execute("VACUUM")
        if self._value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise Problem("Another program is reading the index. Close it and try again.")
        self._db.execute("DELETE FROM notes WHERE name = ?", (_UNSCRUBBED,))

    def is_sound(self) -> bool:
        """Whether it has the tables that it was made with, and SQLite finds them in order."""
        query = "SELECT name, sql FROM sqlite_master"
        try:
            with closing(Index.in_memory()) as new:
                has_schema = {*new.database.execute(query)} <= {*self._db.execute(query)}
            return has_schema and bool(self._value("PRAGMA integrity_check") == "ok")
        except sqlite3.DatabaseError as error:
            if not may_be_corruption(error):
                raise
            return False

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
        for table in (*SESSION_TABLES, "products"):
            self.run(f"DELETE FROM {table} WHERE session = ?")
        texts.Texts(self._db).clear(self._number)
        self.read_to, self.reading = 0, None

    def add_texts(self, said: Iterable[texts.Text]) -> None:
        texts.Texts(self._db).add(self._number, said)

    def add_block(self, at: float, keys: bytes, block: bytes, words: bytes) -> None:
        texts.Texts(self._db).add_block(self._number, at, keys, block, words)

    def add_stamps(self, stamps: Iterable[str]) -> None:
        self.run_many("INSERT OR IGNORE INTO stamps VALUES (?, ?)", zip(stamps))

    def save(self, summary: Session | None, read_to: int, reading: object) -> None:
        self.run(
            "UPDATE sessions SET revision = ?2, summary = ?3, read_to = ?4, reading = ?5,"
            " rank = ?6, seen_at = ?7, started_at = ?8, ended_at = ?9, state = ?10,"
            " is_from_here = ?11, pid = ?12, has_left = ?13, space = ?14 WHERE number = ?1",
            self._revision,
            pack(summary) if summary else None,
            read_to,
            pack(reading) if reading else None,
            *(_columns(summary) if summary else [None] * 9),
        )
        products = (*summary.commits, *summary.pull_requests) if summary else ()
        self.run_many(
            "INSERT OR IGNORE INTO products VALUES (?2, ?1)", zip(map(str.lower, products))
        )

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        """The query's first parameter is the session's number."""
        return self._db.execute(query, (self._number, *values))

    def run_many(self, query: str, rows: Iterable[tuple[object, ...]]) -> None:
        self._db.executemany(query, [(self._number, *row) for row in rows])


def _columns(session: Session) -> tuple[object, ...]:
    rank, presence = float("inf") if session.state.is_open else session.ended_at, session.presence
    times = presence.seen_at, session.started_at, session.ended_at
    alive = presence.pid, presence.left, presence.space
    return rank, *times, session.state.value, not session.machine, *alive


def _session(blob: bytes) -> Session:
    return unpack(blob, Session)
