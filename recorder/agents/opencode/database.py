"""Reads sessions from OpenCode's database while it is in use.

The same file holds credentials, so only the three tables below are ever named.

Any row can be rewritten, and no index tells which were. So each look sums up the times of a
session's rows, a span of row numbers at a time, and reads only the spans with a new sum.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from recorder.agents.base import Extract, Source
from recorder.agents.opencode.rows import FILE, as_line
from recorder.errors import Problem

AGENT = "opencode"

_RECENT = 8
_SETTLE_MS = 10_000
"""A running command's row is rewritten as it prints. It is copied this often, and once at rest."""

_SPAN_ROWS = 512
_SPANS = f"""
SELECT rowid / {_SPAN_ROWS}, count(*), total(time_updated % 1000003), max(time_updated)
FROM {{table}} WHERE {{key}} IN ({{family}}) GROUP BY 1 ORDER BY 1
"""
_VERSIONS = {
    "message": """
        SELECT session_id, time_created, id, '', time_updated, length(data), 0
        FROM message WHERE rowid BETWEEN ? AND ?
    """,
    "part": """
        SELECT p.session_id, m.time_created, m.id, p.id, p.time_updated, length(p.data),
            instr(substr(p.data, 1, 300), '"running"')
        FROM part p JOIN message m ON m.id = p.message_id WHERE p.rowid BETWEEN ? AND ?
    """,
}


class _Span(NamedTuple):
    table: str
    number: int
    rows: int
    checksum: float
    updated: float

    @property
    def stamp(self) -> str:
        return " ".join(map(str, self))


def path(home: Path) -> Path:
    return home / (os.environ.get("OPENCODE_DB") or "opencode.db")


def sources(home: Path, only: str = "") -> Iterator[Source]:
    if not path(home).is_file():
        return
    with _opened(home) as database:
        families = _families(database)
        wanted = {only: families[only]} if only in families else {} if only else families
        looks = [(family, _spans(database, family)) for family in wanted.values()]
    yield from (_source(home, *look) for look in looks)


def recent(home: Path) -> set[str]:
    if not path(home).is_file():
        return set()
    with _opened(home) as database:
        query = "SELECT coalesce(parent_id, id) FROM session ORDER BY time_updated DESC LIMIT ?"
        return {id for (id,) in database.execute(query, (_RECENT,))}


@contextmanager
def _opened(home: Path) -> Iterator[sqlite3.Connection]:
    file = path(home)
    # Opening a database that is at rest would create side files in OpenCode's folder.
    at_rest = not any(Path(f"{file}-{side}").exists() for side in ("wal", "journal"))
    try:
        address = f"{file.as_uri()}?mode=ro{'&immutable=1' * at_rest}"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            database.text_factory = partial(bytes.decode, errors="replace")
            yield database
    except sqlite3.Error as error:
        raise Problem(f"{file} could not be read: {error}.") from error


def _families(database: sqlite3.Connection) -> dict[str, list[str]]:
    """Each session with its subagents, itself first."""
    children = defaultdict(list)
    rows = database.execute("SELECT id, parent_id FROM session ORDER BY time_created").fetchall()
    for id, parent in rows:
        children[parent].append(id)
    ids = {id for id, _ in rows}
    families = {id: [id] for id, parent in rows if parent not in ids}
    for family in families.values():
        for member in family:
            family += children[member]
    return families


def _spans(database: sqlite3.Connection, family: list[str]) -> list[_Span]:
    marks = ", ".join("?" * len(family))
    return [
        _Span(table, *sums)
        for table, key in (("session", "id"), ("message", "session_id"), ("part", "session_id"))
        for sums in database.execute(_SPANS.format(table=table, key=key, family=marks), family)
    ]


def _source(home: Path, family: list[str], spans: list[_Span]) -> Source:
    newest = max((span.updated for span in spans), default=0)
    mark, lines = f"{spans} {_is_settled(newest)}", partial(_lines, home, family, spans)
    at_rest = tuple(span.stamp for span in spans if _is_settled(span.updated))
    kept_in = str(path(home)), f"{path(home)}-wal"
    extract = Extract(FILE, newest / 1000, mark, lines, at_rest, kept_in)
    return Source(AGENT, family[0], home, (), extract)


def _is_settled(updated: float) -> bool:
    return time.time() * 1000 - updated > _SETTLE_MS


def _lines(
    home: Path, family: list[str], spans: list[_Span], known: Container[str]
) -> Iterator[tuple[str, bytes]]:
    """The rows are read after the spans were summed, so they are at least as new."""
    changed = [span for span in spans if span.table in _VERSIONS and span.stamp not in known]
    with _opened(home) as database:
        database.execute("BEGIN")
        for table, id, updated, size, running in _versions(database, family, changed):
            coarse = running and not _is_settled(updated)
            stamp = f"{id} {updated // _SETTLE_MS}" if coarse else f"{id} {updated} {size}"
            if stamp not in known:
                row = database.execute(f"SELECT * FROM {table} WHERE id = ?", (id,))
                names = (column[0] for column in row.description)
                yield stamp, as_line(table, dict(zip(names, row.fetchone(), strict=True)))


def _versions(
    database: sqlite3.Connection, family: list[str], spans: list[_Span]
) -> Iterator[tuple[str, str, int, int, int]]:
    """The sessions, then each one's messages in order, each followed by its parts."""
    for id in family:
        query = "SELECT 'session', id, time_updated, 0, 0 FROM session WHERE id = ?"
        yield from database.execute(query, (id,))
    places = {id: place for place, id in enumerate(family)}
    rows: list[tuple[Any, ...]] = []
    for span in spans:
        first = span.number * _SPAN_ROWS
        found = database.execute(_VERSIONS[span.table], (first, first + _SPAN_ROWS - 1))
        rows += [(places[row[0]], *row[1:]) for row in found if row[0] in places]
    for _, _, message, part, updated, size, running in sorted(rows):
        yield "part" if part else "message", part or message, updated, size, running
