"""A store of rows in an SQLite database, which is read while the agent uses it.

The same file may hold credentials, so only the declared tables are ever copied.

Any row can be rewritten, and no index tells which were. So each look sums up the times of a
session's rows, a span of row numbers at a time, and reads only the spans with a new sum.
"""

import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from recorder.agents.kit.stores import Extract, FileKind, Reader, Source
from recorder.system.errors import Problem

T = TypeVar("T")

ROWS_FILE = "rows.jsonl"

_RECENT = 8
_SETTLE_MS = 10_000
"""A running command's row is rewritten as it prints. It is copied this often, and once at rest."""

_SPAN_ROWS = 512
_SESSION_LIKE = re.compile(r"(?:session|message|part|thread|conversation)(?!_share)\w*")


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
    columns: str = "*"
    """What is kept of a row."""


class _Span(NamedTuple):
    table: str
    number: int
    rows: int
    checksum: float
    updated: float

    @property
    def stamp(self) -> str:
        return " ".join(map(str, self))


class Schema(NamedTuple):
    """One release's tables. A database may have several sets, and then all are read."""

    sessions: Table
    family_tree: str
    """A query for each session's id and its parent's, oldest first."""
    tables: tuple[Table, ...]
    needs: str = ""
    """Another table that must be there, or with `unless` one that must not."""
    unless: str = ""


class _Look(NamedTuple):
    file: Path
    schemas: list[Schema]
    family: list[str]
    spans: list[_Span]

    @property
    def updated(self) -> float:
        return max((span.updated for span in self.spans), default=0)


class Database(msgspec.Struct, kw_only=True):
    files: str
    """A pattern. Of a session that several have, the newest copy counts."""
    moved_by: str = ""
    schemas: tuple[Schema, ...]
    reader: type[Reader]
    before: Callable[[Path, str, Container[str]], Iterator[Source]] | None = None
    """Finds the sessions from before the database, apart from those that were moved into it."""
    watched: str = ""
    _answers: dict[tuple[Path, str], tuple[object, Any]] = {}

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        answers, troubles = self._ask(home, f"spans {only}", partial(self._looks, only=only))
        looks = sorted(chain.from_iterable(answers), key=lambda look: look.updated)
        found = {look.family[0]: look for look in looks}
        for id, look in found.items():
            version = f"{look.spans} {_is_settled(look.updated)}"
            at_rest = tuple(span.stamp for span in look.spans if _is_settled(span.updated))
            extract = Extract(
                file=ROWS_FILE,
                modified=look.updated / 1000,
                version=version,
                lines=partial(_lines, look),
                covers=at_rest,
            )
            yield Source(session_id=id, home=home, files=(), extract=extract)
        if troubles and not (only and found):
            raise troubles[0]
        if self.before and not (only and found):
            yield from self.before(home, only, found)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        is_ours = any(file.name in (db.name, f"{db.name}-wal") for db in self._paths(home))
        return self.recent(home) if is_ours else ()

    def recent(self, home: Path) -> Iterable[str]:
        def newest(file: Path, database: sqlite3.Connection, schemas: list[Schema]) -> set[str]:
            ids = set()
            for name, _, updated, *_ in (schema.sessions for schema in schemas):
                query = f"SELECT id FROM {name} ORDER BY {updated} DESC LIMIT {_RECENT}"
                ids |= {id for (id,) in database.execute(query)}
            return {
                root for root, family in _families(database, schemas).items() if ids & {*family}
            }

        # `sync` and `doctor` say what is wrong with one that cannot be read.
        return set().union(*self._ask(home, "recent", newest)[0])

    def last_changes(self, home: Path) -> dict[str, float]:
        """When each table that looks like one of sessions last changed, in milliseconds."""

        def times(
            file: Path, database: sqlite3.Connection, schemas: list[Schema]
        ) -> dict[str, float]:
            column = self.schemas[0].sessions.updated
            query = (
                "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
                " WHERE t.type = 'table' AND c.name = ?"
            )
            names = [n for (n,) in database.execute(query, (column,)) if _SESSION_LIKE.fullmatch(n)]
            last = "SELECT total({0}) FROM (SELECT {0} FROM {1} ORDER BY rowid DESC LIMIT 1)"
            return {n: database.execute(last.format(column, n)).fetchone()[0] for n in names}

        changes = [pair for answer in self._ask(home, "times", times)[0] for pair in answer.items()]
        return dict(sorted(changes, key=lambda pair: pair[1]))

    def unknown_files(self, home: Path) -> list[str]:
        read = {
            table.name for schema in self.schemas for table in (schema.sessions, *schema.tables)
        }
        changes = self.last_changes(home)
        known = max((changes.get(name, 0) for name in read), default=0)
        return [f"table {name}" for name, at in changes.items() if at > known + 60_000]

    def kind_of(self, name: str) -> FileKind:
        return FileKind(name, self.reader if name == ROWS_FILE else None)

    def _paths(self, home: Path) -> list[Path]:
        files = [*home.glob(self.files), home / os.environ.get(self.moved_by, "")]
        return sorted({file for file in files if file.is_file()})

    def _ask(
        self, home: Path, name: str, question: Callable[[Path, sqlite3.Connection, list[Schema]], T]
    ) -> tuple[list[T], list[Problem]]:
        """An answer holds until the database is written to, so polling it costs next to nothing."""
        answers, troubles = [], []
        for file in self._paths(home):
            written = _last_write(file)
            try:
                if not written or self._answers.get((file, name), [None])[0] != written:
                    with _opened(file) as database:
                        answer = question(file, database, self._schemas(file, database))
                    self._answers[file, name] = written, answer
                answers.append(self._answers[file, name][1])
            except Problem as trouble:
                troubles.append(trouble)
        return answers, troubles

    def _schemas(self, file: Path, database: sqlite3.Connection) -> list[Schema]:
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        schemas = [
            schema
            for schema in self.schemas
            if present >= {table.name for table in (schema.sessions, *schema.tables)}
            and schema.needs in {"", *present}
            and schema.unless not in present
        ]
        if present and not schemas:
            raise Problem(f"{file} has tables that this stepreel does not know. Upgrade stepreel.")
        return schemas

    def _looks(
        self, file: Path, database: sqlite3.Connection, schemas: list[Schema], only: str
    ) -> list[_Look]:
        def sums(table: Table, family: list[str]) -> Iterator[_Span]:
            query = (
                f"SELECT rowid / {_SPAN_ROWS}, count(*), total({table.updated} % 1000003),"
                f" max({table.updated}) FROM {table.name}"
                f" WHERE {table.session} IN ({', '.join('?' * len(family))}) GROUP BY 1 ORDER BY 1"
            )
            return (_Span(table.name, *row) for row in database.execute(query, family))

        tables = [table for schema in schemas for table in (schema.sessions, *schema.tables)]
        return [
            _Look(
                file=file,
                schemas=schemas,
                family=family,
                spans=[span for table in tables for span in sums(table, family)],
            )
            for root, family in _families(database, schemas).items()
            if only in ("", root)
        ]


def _families(database: sqlite3.Connection, schemas: list[Schema]) -> dict[str, list[str]]:
    """Each session with its subagents, itself first."""
    parents = dict(row for schema in schemas for row in database.execute(schema.family_tree))
    children = defaultdict(list)
    for id, parent in parents.items():
        children[parent].append(id)
    families = {id: [id] for id, parent in parents.items() if parent not in parents}
    for family in families.values():
        for member in family:
            family += children[member]
    return families


def _lines(look: _Look, known: Container[str]) -> Iterator[tuple[str, bytes]]:
    """The rows are read after the spans were summed, so they are at least as new."""
    changed = [span for span in look.spans if span.stamp not in known]
    columns = {t.name: t.columns for one in look.schemas for t in (one.sessions, *one.tables)}
    with _opened(look.file) as database:
        database.execute("BEGIN")
        for id, updated, size, running, table in _versions(database, look, changed):
            coarse = running and not _is_settled(updated)
            stamp = f"{id} {updated // _SETTLE_MS}" if coarse else f"{id} {updated} {size}"
            if stamp not in known:
                row = database.execute(f"SELECT {columns[table]} FROM {table} WHERE id = ?", (id,))
                names = (column[0] for column in row.description)
                yield stamp, as_line(table, dict(zip(names, row.fetchone(), strict=True)))


def _versions(
    database: sqlite3.Connection, look: _Look, spans: list[_Span]
) -> Iterator[tuple[Any, ...]]:
    """The sessions, and then each one's other rows in order."""
    for id, schema in product(look.family, look.schemas):
        name, _, updated, *_ = schema.sessions
        query = f"SELECT id, {updated}, 0, 0, '{name}' FROM {name} WHERE id = ?"
        yield from database.execute(query, (id,))
    places = {id: place for place, id in enumerate(look.family)}
    rows: list[tuple[Any, ...]] = []
    for table in (table for schema in look.schemas for table in schema.tables):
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
