"""Keeps each session's edits and what they add up to in each file, and finds them by file."""

import sqlite3
from array import array
from collections.abc import Iterator
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recorder.changes.edits import Edit, marks_in
from recorder.changes.line_matches import RecordedEdit
from recorder.changes.net import FileDiff, FileState, diff_in, replay_edits
from recorder.index.blobs import pack, unpack
from recorder.model.paths import file_name, is_outside
from recorder.model.sessions import Net
from recorder.model.steps import Lines
from recorder.system.errors import IndexDamaged
from recorder.timeline.file_history import History

_OF_FILE = "WHERE session = ? AND path = ?"
_MANY_EDITS = 32
"""With this many edits or more, a file's state is cached, so one more need not replay them."""


def edits_to(database: sqlite3.Connection, name: str) -> Iterator[RecordedEdit]:
    """Gives the edits to any file that has this name, in whatever folder."""
    rows = database.execute(
        "SELECT id, path, digest, at, marks FROM edits JOIN sessions ON number = session"
        " WHERE name = ?",
        (name,),
    )
    for id, path, digest, at, marks in rows:
        yield RecordedEdit(
            session=id, path=path, digest=digest, at=at, marks=array("I", unpack(marks, bytes))
        )


class SessionEdits:
    def __init__(self, database: sqlite3.Connection, id: str) -> None:
        row = database.execute("SELECT number FROM sessions WHERE id = ?", (id,)).fetchone()
        self._db = database
        self._session = row[0] if row else 0
        self._loaded: dict[int, Edit] = {}
        self._ends: dict[str, set[int | None]] | None = None
        """By path, the checksums of the texts that edits have left."""

    def keep(self, at: float, path: str, edit: Edit) -> int:
        if self._ends is None:
            self._ends = {}
            query = "SELECT path, after FROM edits WHERE session = ?"
            for known, after in self._db.execute(query, (self._session,)):
                self._ends.setdefault(known, set()).add(after)
        ends, digest = self._ends.setdefault(path, set()), edit.digest
        if not edit.modes and (not ends or edit.before in ends):
            edit = replace(edit, text_before=None)
        ends.add(edit.after)
        marks = pack(array("I", sorted(marks_in(edit))).tobytes())
        row = path, digest, file_name(path), at, edit.after, marks, pack(edit, 1)
        query = "INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        if self._db.execute(query, (self._session, *row)).rowcount:
            self._loaded.setdefault(digest, edit)
        return digest

    def load(self, digest: int) -> Edit:
        if digest not in self._loaded:
            query = "SELECT edit FROM edits WHERE session = ? AND digest = ?"
            if not (row := self._db.execute(query, (self._session, digest)).fetchone()):
                raise IndexDamaged("The index lacks an edit. `stepreel doctor --mend` rebuilds it.")
            self._loaded[digest] = unpack(row[0], Edit, compressed=True)
        return self._loaded[digest]

    def add_up(self, history: History) -> Net:
        """Only the files whose edits have changed are worked out again."""
        query = "SELECT path, history FROM files WHERE session = ?"
        known = dict(self._db.execute(query, (self._session,)))
        for path in known.keys() - history.files.keys():
            for table in ("files", "file_states"):
                self._db.execute(f"DELETE FROM {table} {_OF_FILE}", (self._session, path))
        for path, file in history.files.items():
            checksum = crc32(msgspec.msgpack.encode(file))
            if known.get(path) != checksum:
                self._save_file(
                    path, checksum, diff_in(path, file, self._state_of(path, file.edits))
                )
        files, added, removed, partial = self._db.execute(
            "SELECT count(*), total(added), total(removed), total(is_partial) FROM files"
            " WHERE session = ? AND is_changed AND NOT is_outside",
            (self._session,),
        ).fetchone()
        return Net(
            files=files,
            added=int(added),
            removed=int(removed),
            partial=bool(partial) or history.is_partial,
        )

    def _save_file(self, path: str, checksum: int, diff: FileDiff | None) -> None:
        lines = diff.lines if diff else Lines(added=0, removed=0)
        about = self._session, path, file_name(path), checksum, is_outside(path)
        change = bool(diff), lines.added, lines.removed, bool(diff and diff.partial)
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", about + change)

    def _state_of(self, path: str, digests: list[int]) -> FileState:
        key = self._session, path
        if row := self._db.execute(f"SELECT state FROM file_states {_OF_FILE}", key).fetchone():
            self._db.execute(f"DELETE FROM file_states {_OF_FILE}", key)
        file = replay_edits(digests, self.load, row and unpack(row[0], FileState, compressed=True))
        if len(digests) >= _MANY_EDITS:
            self._db.execute("INSERT INTO file_states VALUES (?, ?, ?)", (*key, pack(file, 1)))
        return file
