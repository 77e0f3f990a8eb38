"""Reads sessions from OpenCode's database while it is in use.

The same file holds credentials, so only the three tables below are ever named.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from recorder.agents.base import Extract, Source
from recorder.agents.opencode.rows import FILE, as_line
from recorder.errors import Problem

AGENT = "opencode"

_RECENT = 8
_SETTLE_MS = 10_000
"""A running command's row is rewritten as it prints. It is copied this often, and once at rest."""

_VERSIONS = """
SELECT 'session', id, time_updated, 0, 0, 0 AS begun, '' AS message, '' AS part
FROM session WHERE id = :id
UNION ALL
SELECT 'message', id, time_updated, length(data), 0, time_created, id, ''
FROM message WHERE session_id = :id
UNION ALL
SELECT 'part', p.id, p.time_updated, length(p.data), instr(substr(p.data, 1, 300), '"running"'),
    m.time_created, m.id, p.id
FROM part p JOIN message m ON m.id = p.message_id WHERE p.session_id = :id
ORDER BY begun, message, part
"""


def path(home: Path) -> Path:
    return home / (os.environ.get("OPENCODE_DB") or "opencode.db")


def sources(home: Path, only: str = "") -> Iterator[Source]:
    if not path(home).is_file():
        return
    with _opened(home) as database:
        families = _families(database)
        wanted = {only: families[only]} if only in families else {} if only else families
        found = [_source(database, home, family) for family in wanted.values()]
    yield from found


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


def _source(database: sqlite3.Connection, home: Path, family: list[str]) -> Source:
    tallies = [
        database.execute(
            f"SELECT total(time_updated % 1000003), max(time_updated) FROM {table} WHERE {key} = ?",
            (id,),
        ).fetchone()
        for id in family
        for table, key in (("session", "id"), ("message", "session_id"), ("part", "session_id"))
    ]
    newest = max(latest or 0 for _, latest in tallies)
    mark = f"{tallies} {_is_settled(newest)}"
    extract = Extract(FILE, newest / 1000, mark, partial(_lines, home, family))
    return Source(AGENT, family[0], home, (), extract)


def _is_settled(updated: float) -> bool:
    return time.time() * 1000 - updated > _SETTLE_MS


def _lines(home: Path, family: list[str], known: Container[str]) -> Iterator[tuple[str, bytes]]:
    with _opened(home) as database:
        database.execute("BEGIN")
        for session in family:
            versions = database.execute(_VERSIONS, {"id": session}).fetchall()
            for table, id, updated, size, running, *_ in versions:
                coarse = running and not _is_settled(updated)
                stamp = f"{id} {updated // _SETTLE_MS}" if coarse else f"{id} {updated} {size}"
                if stamp not in known:
                    row = database.execute(f"SELECT * FROM {table} WHERE id = ?", (id,))
                    names = (column[0] for column in row.description)
                    yield stamp, as_line(table, dict(zip(names, row.fetchone(), strict=True)))
