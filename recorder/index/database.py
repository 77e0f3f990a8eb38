"""Opens the index, and reads and writes its rows about sessions as a whole."""

import os
import sqlite3
from collections.abc import Callable, Container, Iterable
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from recorder.index import edits, texts
from recorder.index.blobs import pack, unpack
from recorder.index.replay import ReaderCheckpoint
from recorder.model import Value
from recorder.model.findings import DiskChange
from recorder.model.sessions import Session, Turn, TurnSummary
from recorder.model.steps import Step
from recorder.system.errors import Problem, may_be_corruption
from recorder.system.files import open_database, transaction

_SCHEMA = Path(__file__).with_name("schema.sql").read_text("utf-8")
SESSION_TABLES = (
    *("segments", "costs", "places", "unplaced", "prompts", "stamps"),
    *("products", "edits", "files", "file_states"),
)

Steps = dict[int, tuple[Step, ...]]
"""They are kept by the number of their segment."""

SessionRows = dict[str, list[dict[str, Any]]]
"""All that the index holds of one session, by table."""

DRIFT = "drift"
"""The note on agents that have changed, and what to tell the person about each."""

_IMPORT_PROGRESS = "import progress"
_UNSCRUBBED = "unscrubbed"
_SUMMARY_COLUMNS: dict[str, Callable[[Session], object]] = {
    "title": lambda session: session.title,
    "project": lambda session: session.project.name,
    "root": lambda session: session.project.root,
    "branch": lambda session: session.branch,
    "machine": lambda session: session.machine,
    "started_at": lambda session: session.started_at,
    "ended_at": lambda session: session.ended_at,
    "seen_at": lambda session: session.presence.seen_at,
    "is_open": lambda session: session.state.is_open,
    "verdict": lambda session: session.verdict,
    "tests_failed": lambda session: session.totals.tests_failed,
    "tests_failing": lambda session: session.has_failing_tests,
    "summary": pack,
}
_CHECKPOINT_COLUMNS: dict[str, Callable[[ReaderCheckpoint], object]] = {
    "agent": lambda checkpoint: checkpoint.identity and checkpoint.identity.agent,
    "agent_session_id": lambda checkpoint: (
        checkpoint.identity and checkpoint.identity.agent_session_id
    ),
    "records": lambda checkpoint: checkpoint.records,
    "not_understood": lambda checkpoint: checkpoint.unknown + checkpoint.unreadable,
    "has_transcript": lambda checkpoint: bool(checkpoint.streams),
    "hooked_at": lambda checkpoint: checkpoint.hooked_at,
    "checkpoint": pack,
}


class ImportProgress(Value, frozen=True):
    """How many sessions are safe in the vault, and how many are indexed too."""

    copied: int = 0
    indexed: int = 0
    total: int = 0
    is_short: bool = False
    """The index lacks some of them altogether."""
    pid: int = 0
    at: float = 0

    @property
    def stage(self) -> tuple[str, int]:
        """What it is doing, and with how many sessions that is done."""
        return ("copying", self.copied) if self.copied < self.total else ("indexing", self.indexed)


class LogPosition(NamedTuple):
    read_to: int = 0
    fingerprint: str = ""


class ReadCounts(NamedTuple):
    """How well one session's records were understood."""

    records: int
    not_understood: int
    has_transcript: bool
    has_steps: bool
    hooked_at: float


def delete_index(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = self.database = database
        self.texts = texts.Texts(self._db)
        self.edits = edits.EditLookup(self._db)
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

    @property
    def import_progress(self) -> ImportProgress:
        noted = self.note(_IMPORT_PROGRESS)
        return msgspec.msgpack.decode(noted, type=ImportProgress) if noted else ImportProgress()

    def set_import_progress(self, progress: ImportProgress) -> None:
        self.set_note(_IMPORT_PROGRESS, msgspec.msgpack.encode(progress))

    @property
    def revision(self) -> int:
        """Rises with every change to a session."""
        return self._value("SELECT max(revision) FROM sessions") or 0

    def sessions(self, where: str = "1", values: dict[str, object] | None = None) -> list[Session]:
        """Gives the sessions that meet an SQL condition, newest first."""
        rows = self._db.execute(
            f"SELECT summary FROM sessions WHERE ended_at NOT NULL AND ({where})"
            " ORDER BY ended_at DESC, id",
            values or {},
        )
        return [unpack(summary, Session) for (summary,) in rows]

    def seen_since(self, moment: float) -> list[Session]:
        return self.sessions("seen_at > :moment", {"moment": moment})

    def opened_since(self, moment: float) -> list[str]:
        """The sessions whose hook has fired since then, and in which nothing has happened yet."""
        query = (
            "SELECT id FROM sessions WHERE ended_at IS NULL AND is_open IS NULL AND hooked_at > ?"
        )
        return [id for (id,) in self._db.execute(query, (moment,))]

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
        return self.sessions(
            "number IN (SELECT number FROM sessions WHERE is_open = 1) OR number IN"
            " (SELECT number FROM sessions WHERE is_open = 0 ORDER BY ended_at DESC LIMIT :number)",
            {"number": number},
        )

    def changes(self, after: int) -> dict[str, Session | None]:
        """The sessions that changed after this revision. An erased one is None."""
        rows = self._db.execute("SELECT id, summary FROM sessions WHERE revision > ?", (after,))
        return {id: summary and unpack(summary, Session) for id, summary in rows}

    def session(self, id: str) -> Session | None:
        summary = self._value("SELECT summary FROM sessions WHERE id = ?", id)
        return unpack(summary, Session) if summary else None

    def turns(self, id: str, known: Steps | None = None, *, last: int = -1) -> list[Turn]:
        """A session's turns, or its `last` so many segments. `known` spares reading steps twice."""
        rows = self._db.execute(
            "SELECT segments.number, turn_summary FROM segments JOIN sessions"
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
                known[number] = unpack(blob, tuple[Step, ...], compressed=True)
            steps += known[number]
            if stored:
                if (outline := unpack(stored, TurnSummary)).closing:
                    steps.append(outline.closing)
                turns.append(Turn(outline, () if outline.inherited else tuple(steps)))
                steps = []
        return turns

    def writes(self, id: str) -> list[DiskChange]:
        stored = self._value("SELECT checkpoint FROM sessions WHERE id = ?", id)
        return unpack(stored, ReaderCheckpoint).writes if stored else []

    def log_positions(self) -> dict[str, LogPosition]:
        rows = self._db.execute("SELECT id, read_to, fingerprint FROM sessions")
        return {id: LogPosition._make(position) for id, *position in rows}

    def has_read(self, id: str) -> bool:
        """Whether any of a session's log is indexed."""
        return bool(self._value("SELECT read_to FROM sessions WHERE id = ?", id))

    def indexed_ids(self) -> set[str]:
        return {id for (id,) in self._db.execute("SELECT id FROM sessions WHERE read_to")}

    def agents_ids(self) -> list[tuple[str, str]]:
        """Each session's agent, and the id that it has there."""
        query = "SELECT agent, agent_session_id FROM sessions WHERE ended_at NOT NULL"
        return self._db.execute(query).fetchall()

    def read_counts(self, agent: str) -> dict[str, ReadCounts]:
        rows = self._db.execute(
            "SELECT id, records, not_understood, has_transcript, ended_at NOT NULL, hooked_at"
            " FROM sessions WHERE agent = ?",
            (agent,),
        )
        return {id: ReadCounts._make(counts) for id, *counts in rows}

    def fingerprint(self, id: str) -> str:
        return self._value("SELECT fingerprint FROM sessions WHERE id = ?", id) or ""

    def set_fingerprint(self, id: str, fingerprint: str) -> None:
        self._db.execute("UPDATE sessions SET fingerprint = ? WHERE id = ?", (fingerprint, id))

    def set_transcript(self, id: str, file: Path) -> None:
        """Only a session that is being recorded gets one, since the path names its project."""
        query = "UPDATE sessions SET transcript = ? WHERE id = ? AND is_open = 1"
        self._db.execute(query, (os.fsencode(file), id))

    def stamps(self, id: str, log_size: int) -> Container[str] | None:
        """Gives the stamps in a session's log, if all is indexed and its last copy went well."""
        query = "SELECT number FROM sessions WHERE id = ? AND read_to = ? AND fingerprint != ''"
        number = self._value(query, id, log_size)
        return _Stamps(self._db, number) if number else None

    def erase(self, id: str) -> None:
        """Its row stays, empty, so that windows learn of it. `scrub` must follow."""
        with self.writing():
            rows = self.of(id)
            rows.clear()
            rows.save(None, 0, None)
            self._db.execute("UPDATE sessions SET transcript = '' WHERE id = ?", (id,))
            self.set_note(_UNSCRUBBED, b"")

    @property
    def needs_scrub(self) -> bool:
        return self.note(_UNSCRUBBED) is not None

    def scrub(self) -> None:
        """Write the file anew, since free pages and the write-ahead log still hold erased text."""
        self.texts.drop_cleared_words()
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
        """Call it inside `writing`."""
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
        query = "SELECT number, read_to, checkpoint FROM sessions WHERE id = ?"
        self._number, self.read_to, self._checkpoint = database.execute(query, (id,)).fetchone()

    def checkpoint(self) -> ReaderCheckpoint | None:
        return unpack(self._checkpoint, ReaderCheckpoint) if self._checkpoint else None

    def clear(self) -> None:
        for table in SESSION_TABLES:
            self.run(f"DELETE FROM {table} WHERE session = ?")
        texts.Texts(self._db).clear(self._number)
        self.read_to, self._checkpoint = 0, None

    def add_texts(self, said: Iterable[texts.Text]) -> None:
        texts.Texts(self._db).add(self._number, said)

    def add_stamps(self, stamps: Iterable[str]) -> None:
        self.run_many("INSERT OR IGNORE INTO stamps VALUES (?, ?)", zip(stamps))

    def save(
        self, session: Session | None, read_to: int, checkpoint: ReaderCheckpoint | None
    ) -> None:
        row: dict[str, object] = {"read_to": read_to}
        for name, of_session in _SUMMARY_COLUMNS.items():
            row[name] = of_session(session) if session else None
        for name, of_checkpoint in _CHECKPOINT_COLUMNS.items():
            row[name] = of_checkpoint(checkpoint) if checkpoint else None
        self._update(row)
        if session:
            products = [(one.lower(),) for one in (*session.commits, *session.pull_requests)]
            self.run_many("INSERT OR IGNORE INTO products VALUES (?2, ?1)", products)

    def all_rows(self) -> SessionRows:
        found = {}
        for table in (*SESSION_TABLES, "texts", "sessions"):
            key = "number" if table == "sessions" else "session"
            cursor = self.run(f"SELECT * FROM {table} WHERE {key} = ?")
            names = [column[0] for column in cursor.description]
            found[table] = [dict(zip(names, row, strict=True)) for row in cursor]
        return found

    def adopt(self, made: SessionRows) -> ReaderCheckpoint | None:
        """Takes the rows that another index has made, under this one's numbers."""
        self.clear()
        segments: dict[int, int | None] = {}
        for table in (*SESSION_TABLES, "texts"):
            if not (rows := made[table]):
                continue
            names = [name for name in rows[0] if name not in ("session", "number")]
            query = (
                f"INSERT INTO {table} (session, {', '.join(names)}) VALUES (?{', ?' * len(names)})"
            )
            if table == "costs":
                rows = [row | {"segment": segments[row["segment"]]} for row in rows]
            if table == "segments":
                for row in rows:
                    segments[row["number"]] = self.run(query, *map(row.get, names)).lastrowid
            else:
                self.run_many(query, (tuple(map(row.get, names)) for row in rows))
        [own] = made["sessions"]
        self._update(
            {name: own[name] for name in ("read_to", *_SUMMARY_COLUMNS, *_CHECKPOINT_COLUMNS)}
        )
        self.read_to, self._checkpoint = own["read_to"], own["checkpoint"]
        return self.checkpoint()

    def _update(self, row: dict[str, object]) -> None:
        columns = ", ".join(f"{name} = ?" for name in row)
        query = f"UPDATE sessions SET revision = ?, {columns} WHERE number = ?"
        self._db.execute(query, (self._revision, *row.values(), self._number))

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        """The query's first parameter is the session's number."""
        return self._db.execute(query, (self._number, *values))

    def run_many(self, query: str, rows: Iterable[tuple[object, ...]]) -> None:
        self._db.executemany(query, [(self._number, *row) for row in rows])
