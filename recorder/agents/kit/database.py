"""A store of rows in an SQLite database, which is read while the agent uses it.

The same file may hold credentials, so only the declared tables are ever named.

Any row can be rewritten, and no index tells which were. So each look sums up the times of a
session's rows, a span of row numbers at a time, and reads only the spans with a new sum.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from recorder.agents.kit.stores import Extract, FileKind, Reader, Source
from recorder.errors import Problem

T = TypeVar("T")

ROWS_FILE = "rows.jsonl"

_RECENT = 8
_SETTLE_MS = 10_000
"""A running command's row is rewritten as it prints. It is copied this often, and once at rest."""

_SPAN_ROWS = 512


class Table(NamedTuple):
    """Its rows have an `id`."""

    name: str
    session: str
    """The column that names a row's session."""
    updated: str
    """The column with the time of its last change, in milliseconds."""
    versions: str = ""
    """A query for the rows between two row numbers. It gives the session, what to sort by, and
    last the row's id, its time of change, its size, and whether it is still being written."""


class _Span(NamedTuple):
    table: str
    number: int
    rows: int
    checksum: float
    updated: float

    @property
    def stamp(self) -> str:
        return " ".join(map(str, self))


class Database(msgspec.Struct, kw_only=True):
    file: str
    moved_by: str = ""
    sessions: Table
    family_tree: str
    """A query for each session's id and its parent's, oldest first."""
    tables: tuple[Table, ...]
    reader: type[Reader]
    before: Callable[[Path, str, Container[str]], Iterator[Source]] | None = None
    """Finds the sessions from before the database, apart from those that were moved into it."""
    watched: str = ""
    _answers: dict[tuple[Path, str], tuple[object, Any]] = {}

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        file = self._path(home)
        found = self._ask(file, f"spans {only}", partial(self._spans, only=only)) or []
        for family, spans in found:
            newest = max((span.updated for span in spans), default=0)
            version = f"{spans} {_is_settled(newest)}"
            at_rest = tuple(span.stamp for span in spans if _is_settled(span.updated))
            lines = partial(self._lines, file, family, spans)
            extract = Extract(ROWS_FILE, newest / 1000, version, lines, at_rest)
            yield Source(family[0], home, (), extract)
        if self.before and not (only and found):
            yield from self.before(home, only, {family[0] for family, _ in found})

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        if file.name.startswith(self._path(home).name) and not file.name.endswith("-shm"):
            with suppress(Problem):  # `sync` and `doctor` say what is wrong with it.
                return self.recent(home)
        return ()

    def recent(self, home: Path) -> Iterable[str]:
        def newest(database: sqlite3.Connection) -> set[str]:
            query = f"SELECT id FROM {self.sessions.name} ORDER BY {self.sessions.updated} DESC"
            ids = {id for (id,) in database.execute(f"{query} LIMIT {_RECENT}")}
            return {root for root, family in self._families(database).items() if ids & {*family}}

        return self._ask(self._path(home), "recent", newest) or ()

    def kind_of(self, name: str) -> FileKind:
        return FileKind(name, self.reader if name == ROWS_FILE else None)

    def _path(self, home: Path) -> Path:
        return home / (os.environ.get(self.moved_by) or self.file)

    def _ask(self, file: Path, name: str, question: Callable[[sqlite3.Connection], T]) -> T | None:
        """An answer holds until the database is written to, so polling it costs next to nothing."""
        if not file.is_file():
            return None
        written = _last_write(file)
        answer: T | None
        then, answer = self._answers.get((file, name), (None, None))
        if not written or then != written:
            with _opened(file) as database:
                answer = question(database)
            self._answers[file, name] = written, answer
        return answer

    def _families(self, database: sqlite3.Connection) -> dict[str, list[str]]:
        """Each session with its subagents, itself first."""
        children = defaultdict(list)
        rows = database.execute(self.family_tree).fetchall()
        for id, parent in rows:
            children[parent].append(id)
        ids = {id for id, _ in rows}
        families = {id: [id] for id, parent in rows if parent not in ids}
        for family in families.values():
            for member in family:
                family += children[member]
        return families

    def _spans(
        self, database: sqlite3.Connection, only: str
    ) -> list[tuple[list[str], list[_Span]]]:
        def sums(table: Table, family: list[str]) -> Iterator[_Span]:
            query = (
                f"SELECT rowid / {_SPAN_ROWS}, count(*), total({table.updated} % 1000003),"
                f" max({table.updated}) FROM {table.name}"
                f" WHERE {table.session} IN ({', '.join('?' * len(family))}) GROUP BY 1 ORDER BY 1"
            )
            return (_Span(table.name, *row) for row in database.execute(query, family))

        return [
            (family, [s for table in (self.sessions, *self.tables) for s in sums(table, family)])
            for root, family in self._families(database).items()
            if only in ("", root)
        ]

    def _lines(
        self, file: Path, family: list[str], spans: list[_Span], known: Container[str]
    ) -> Iterator[tuple[str, bytes]]:
        """The rows are read after the spans were summed, so they are at least as new."""
        changed = [span for span in spans if span.stamp not in known]
        with _opened(file) as database:
            database.execute("BEGIN")
            for id, updated, size, running, table in self._versions(database, family, changed):
                coarse = running and not _is_settled(updated)
                stamp = f"{id} {updated // _SETTLE_MS}" if coarse else f"{id} {updated} {size}"
                if stamp not in known:
                    row = database.execute(f"SELECT * FROM {table} WHERE id = ?", (id,))
                    names = (column[0] for column in row.description)
                    yield stamp, as_line(table, dict(zip(names, row.fetchone(), strict=True)))

    def _versions(
        self, database: sqlite3.Connection, family: list[str], spans: list[_Span]
    ) -> Iterator[tuple[Any, ...]]:
        """The sessions, and then each one's other rows in order."""
        name, _, updated, _ = self.sessions
        for id in family:
            query = f"SELECT id, {updated}, 0, 0, '{name}' FROM {name} WHERE id = ?"
            yield from database.execute(query, (id,))
        places = {id: place for place, id in enumerate(family)}
        rows: list[tuple[Any, ...]] = []
        for table in self.tables:
            for first in (span.number * _SPAN_ROWS for span in spans if span.table == table.name):
                found = database.execute(table.versions, (first, first + _SPAN_ROWS - 1))
                rows += [(places[of], *rest, table.name) for of, *rest in found if of in places]
        yield from (row[-5:] for row in sorted(rows))


def as_line(table: str, row: dict[str, Any]) -> bytes:
    return msgspec.json.encode({"table": table, "row": row})


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    address = f"{file.as_uri()}?mode=ro"
    # Opening a database that is at rest would create side files in the agent's folder.
    if not any(Path(f"{file}-{side}").exists() for side in ("wal", "journal")):
        address += "&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            database.text_factory = partial(bytes.decode, errors="replace")
            yield database
    except sqlite3.Error as error:
        raise Problem(f"{file} could not be read: {error}.") from error


def _last_write(file: Path) -> list[tuple[int, int, int]] | None:
    """None while it is so recent that another write could get the same time."""
    states = []
    for path in (file, f"{file}-wal"):
        with suppress(OSError):
            status = os.stat(path)
            tick = 0.05 if status.st_mtime % 1 else 2
            if abs(time.time() - status.st_mtime) < tick:
                return None
            states.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return states


def _is_settled(updated: float) -> bool:
    return time.time() * 1000 - updated > _SETTLE_MS
