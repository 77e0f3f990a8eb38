"""The index's copy of all prompts, commands, answers and output, for search and the redactor.

Texts are kept in compressed blocks. FTS5 knows only which blocks have a word, which makes it
a fraction of the size, and quicker to write, than one that knows where. The caller then looks.
"""

import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from typing import Literal

from recorder.store.blobs import pack, unpack
from recorder.value import Value

SCHEMA = """
CREATE TABLE texts (number INTEGER PRIMARY KEY, session INTEGER, at REAL, keys BLOB, block BLOB);
CREATE INDEX texts_by_session ON texts (session, at);
CREATE VIRTUAL TABLE words USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
INSERT INTO words (words, rank) VALUES ('automerge', 16)
"""

_BLOCK_CHARACTERS = 24_000
_LEVEL = -1
"""It takes a sixth more bytes than level 1, and is quicker both ways."""

_MAX_TOKENS = 24
_ASCII = bytes(range(128))
_BLANKED = _ASCII + b" " * 128
_TOKEN = re.compile(r"([a-z0-9]{1,40})[a-z0-9]*|([^\x00-\x7f])")

Part = Literal["prompt", "answer", "input", "output", "diff", "title"]


class Text(Value, frozen=True):
    key: str
    """Its step's."""
    part: Part
    origin: int
    at: float
    body: str
    about: str = ""
    """The command or path of its tool call."""
    inherited: bool = False
    """It is not searched, but may hold a secret that the session knows."""


def fold(text: str) -> str:
    """Lower case, with every character still in its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


class Texts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def add(self, session: int, texts: Iterable[Text]) -> None:
        for block in _blocks(texts):
            keys = b"".join({_checksum(text.key): 0 for text in block})
            row = session, max(text.at for text in block), keys, pack(block, _LEVEL)
            number = self._db.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            self._db.execute(
                "INSERT INTO words (rowid, text) VALUES (?, ?)", (number, _words(block))
            )

    def clear(self, session: int) -> None:
        query = "SELECT number FROM texts WHERE session = ?"
        for (number,) in self._db.execute(query, (session,)).fetchall():
            # A table without content forgets a row only if it is given the same words again.
            row = number, _words(self.block(number))
            self._db.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", row)
        self._db.execute("DELETE FROM texts WHERE session = ?", (session,))

    def drop_cleared_words(self) -> None:
        """Until then they stay in the file, marked as deleted."""
        self._db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def block(self, number: int) -> list[Text]:
        """Empty if it was erased meanwhile."""
        row = self._db.execute("SELECT block FROM texts WHERE number = ?", (number,)).fetchone()
        return unpack(row[0], list[Text], compressed=True) if row else []

    def of_step(self, id: str, key: str) -> list[Text]:
        """In the order in which they were recorded."""
        numbers = self._db.execute(
            "SELECT texts.number FROM texts JOIN sessions ON sessions.number = session"
            " WHERE id = ? AND instr(keys, ?) ORDER BY 1",
            (id, _checksum(key)),
        ).fetchall()
        return [text for (number,) in numbers for text in self.block(number) if text.key == key]

    def blocks_of(self, id: str) -> list[tuple[int, bytes]]:
        """Each block's number, and a checksum that changes with its content."""
        return self._db.execute(
            "SELECT texts.number, substr(block, 1, 4) FROM texts"
            " JOIN sessions ON sessions.number = session WHERE id = ?",
            (id,),
        ).fetchall()

    def candidates(self, folded: str) -> list[tuple[str, int]]:
        """The session and number of each block that may have all these words, newest first."""
        tokens = (f'"{word}"*' if word else f'"{sign}"' for word, sign in _TOKEN.findall(folded))
        match = " ".join(list(dict.fromkeys(tokens))[:_MAX_TOKENS])
        having = "WHERE +number IN (SELECT rowid FROM words(?))" if match else ""
        # Unlike a join, these two read no table, only an index of each.
        ids = dict(self._db.execute("SELECT number, id FROM sessions WHERE seen_at IS NOT NULL"))
        blocks = self._db.execute(
            f"SELECT session, number FROM texts INDEXED BY texts_by_session {having}"
            " ORDER BY at DESC, 2 DESC",
            (match,) if match else (),
        )
        return [(ids[session], number) for session, number in blocks if session in ids]


def _blocks(texts: Iterable[Text]) -> Iterator[list[Text]]:
    block, size = [], 0
    for text in texts:
        block.append(text)
        size += len(text.body)
        if size >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


def _words(block: list[Text]) -> bytes:
    """ASCII words, and every other character as a word of its own, since Chinese has no spaces."""
    plain, others = [], b""
    for text in block:
        if text.inherited:
            continue
        if text.body.isascii():
            plain.append(text.body.encode())
        else:
            mixed = text.body.replace("İ", "i").encode()
            plain.append(mixed.translate(_BLANKED))
            others += mixed.translate(None, _ASCII)
    signs = set(fold("".join(set(others.decode()))))
    return b" ".join([*plain, " ".join(sorted(signs)).encode()])


def _checksum(key: str) -> bytes:
    return zlib.crc32(key.encode()).to_bytes(4)
