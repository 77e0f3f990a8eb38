"""Writes one session's rows in the index, and takes them over from another index."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from recorder.index.blobs import pack, unpack
from recorder.index.database import Index
from recorder.index.replay import ReaderCheckpoint
from recorder.index.texts import Text
from recorder.model.findings import DiskChange
from recorder.model.sessions import Session

SESSION_TABLES = (
    *("segments", "costs", "places", "unplaced", "prompts", "stamps"),
    *("products", "edits", "files", "file_states"),
)

SessionRows = dict[str, list[dict[str, Any]]]
"""All that the index holds of one session, by table."""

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


class IndexedSession:
    """One session's rows, during one `Index.writing`."""

    def __init__(self, index: Index, id: str) -> None:
        self._db = database = index.database
        self._texts = index.texts
        self._revision = index.revision + 1
        database.execute("INSERT OR IGNORE INTO sessions (id) VALUES (?)", (id,))
        query = "SELECT number, read_to, checkpoint FROM sessions WHERE id = ?"
        self._number, self.read_to, self._checkpoint = database.execute(query, (id,)).fetchone()

    def checkpoint(self) -> ReaderCheckpoint | None:
        return unpack(self._checkpoint, ReaderCheckpoint) if self._checkpoint else None

    def clear(self) -> None:
        for table in SESSION_TABLES:
            self.run(f"DELETE FROM {table} WHERE session = ?")
        self._texts.clear(self._number)
        self.read_to, self._checkpoint = 0, None

    def add_texts(self, said: Iterable[Text]) -> None:
        self._texts.add(self._number, said)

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


def erase_rows(index: Index, id: str) -> None:
    """Its row in `sessions` stays, empty, so that windows learn of it. A scrub must follow."""
    with index.writing():
        rows = IndexedSession(index, id)
        rows.clear()
        rows.save(None, 0, None)
        rows.run("UPDATE sessions SET transcript = '' WHERE number = ?")
        index.note_erasure()


def disk_changes(index: Index, id: str) -> list[DiskChange]:
    """All that a session's snapshots found changed, whoever changed it."""
    row = index.database.execute("SELECT checkpoint FROM sessions WHERE id = ?", (id,)).fetchone()
    return unpack(row[0], ReaderCheckpoint).writes if row and row[0] else []
