"""Opens the index, and answers questions about sessions as a whole."""

import json
import os
import sqlite3
from collections.abc import Container, Iterable
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from recorder.index import texts
from recorder.index.blobs import pack, unpack
from recorder.model import Value
from recorder.model.sessions import Session, Turn, TurnSummary
from recorder.model.steps import Step
from recorder.system.errors import Problem, may_be_corruption
from recorder.system.files import open_database, transaction

_SCHEMA = Path(__file__).with_name("schema.sql").read_text("utf-8")
Steps = dict[int, tuple[Step, ...]]
"""They are kept by the number of their segment."""

DRIFT = "drift"
"""The note on agents that have changed, and what to tell the person about each."""

_IMPORT_PROGRESS = "import progress"
_UNSCRUBBED = "unscrubbed"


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

    def files_changed(self, name: str) -> list[tuple[str, str]]:
        """The session and the path of each file of this name that was left different.

        Case does not matter, and the name may lack its suffix.
        """
        return self._db.execute(
            "SELECT id, path FROM files JOIN sessions ON number = session"
            " WHERE is_changed AND name COLLATE NOCASE BETWEEN ?1 AND ?1 || '/'"
            " AND substr(name, length(?1) + 1, 1) IN ('', '.')",
            (name,),
        ).fetchall()

    def changed_by_both(self, one: str, other: str) -> list[str]:
        own = "SELECT path FROM files JOIN sessions ON number = session WHERE id = ? AND is_changed"
        return [path for (path,) in self._db.execute(f"{own} INTERSECT {own}", (one, other))]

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

    def titles(self, ids: Iterable[str]) -> list[tuple[str, str]]:
        """Each of these sessions' id and title."""
        return self._db.execute(
            "SELECT id, ifnull(title, '') FROM sessions"
            " WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(ids)),),
        ).fetchall()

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

    def note_erasure(self) -> None:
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
