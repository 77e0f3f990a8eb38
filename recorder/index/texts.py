"""The index's copy of all prompts, commands, answers and output, for search and the redactor.

Texts are kept in compressed blocks. FTS5 knows only which blocks have a word, which makes it
a fraction of the size, and quicker to write, than one that knows where. The caller then looks.

FTS5 finds only the starts of words. For their other parts there is a list of all words, which is
made anew from time to time. The blocks that are newer than that list are all looked at, so
FTS5 need not have them yet.
"""

import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from msgspec.structs import replace

from recorder.index.blobs import pack, unpack
from recorder.model import Value
from recorder.model.text import line_batches
from recorder.system.files import transaction

_BLOCK_CHARACTERS = 24_000
_LEVEL = -1
"""It takes a sixth more bytes than level 1, and is quicker both ways."""

_MAX_TOKENS = 24
SHORTEST_PART = 3
"""Fewer characters are found only where a word starts with them."""
ASKED = ("prompt", "title")
_MAX_WHOLES = 300
"""A part of more words than this is in most blocks anyway."""
_UNLISTED_BYTES = 1 << 19
_WORDS_AT_ONCE_BYTES = 1 << 20
_ASCII = bytes(range(128))
_BLANKED = _ASCII + b" " * 128
_TOKEN = re.compile(r"([a-z0-9]{1,40})[a-z0-9]*|([^\x00-\x7f])")

Part = Literal["prompt", "answer", "input", "output", "diff", "title", "proposal"]


class Text(Value, frozen=True):
    key: str
    """This is the key of its step."""
    part: Part
    origin: int
    at: float
    body: str
    about: str = ""
    """The command or path of its tool call."""
    inherited: bool = False
    """It is not searched, but may hold a secret that the session knows."""
    goes_on: bool = False
    """It is a further stretch of the text before it. FTS5 holds all words of a block in memory."""
    is_failure: bool = False
    """It is the output of a step in which a check failed."""


class Candidate(NamedTuple):
    """A block that may have a match."""

    session_id: str
    number: int
    is_asked: bool
    has_failure: bool


def fold(text: str) -> str:
    """Lower case, with every character still in its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


class Texts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def add(self, session: int, texts: Iterable[Text]) -> None:
        """What the person asked has blocks of its own, so that a search can look there first."""
        every = list(texts)
        asked = _blocks(text for text in every if text.part in ASKED)
        for block in chain(asked, _blocks(text for text in every if text.part not in ASKED)):
            keys = b"".join({_checksum(text.key): 0 for text in block})
            at = max(text.at for text in block)
            holds = block[0].part in ASKED, any(text.is_failure for text in block)
            row = session, at, *holds, keys, pack(block, _LEVEL)
            self._db.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def add_words(
        self, least: int = _WORDS_AT_ONCE_BYTES, is_awaited: Callable[[], bool] = lambda: False
    ) -> None:
        """Gives FTS5 the new blocks, if they have so many bytes. It is quickest with many."""
        if self._bytes_after("in_fts") < least:
            return
        with transaction(self._db):
            query = "SELECT number FROM texts, vocabulary WHERE number > in_fts ORDER BY number"
            for (number,) in self._db.execute(query).fetchall():
                row = number, _words(self.block(number))
                self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", row)
                self._db.execute("UPDATE vocabulary SET in_fts = ?", (number,))
                if is_awaited():
                    break

    def clear(self, session: int) -> None:
        query = "SELECT number FROM texts, vocabulary WHERE session = ? AND number <= in_fts"
        for (number,) in self._db.execute(query, (session,)).fetchall():
            # A table without content forgets a row only if it is given the same words again.
            row = number, _words(self.block(number))
            self._db.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", row)
        self._db.execute("DELETE FROM texts WHERE session = ?", (session,))

    def drop_cleared_words(self) -> None:
        """Until then they stay in the file, marked as deleted."""
        self._db.execute("INSERT INTO words (words) VALUES ('optimize')")
        self.list_words()

    @property
    def has_many_unlisted(self) -> bool:
        return self._bytes_after("listed") > _UNLISTED_BYTES

    def _bytes_after(self, mark: str) -> int:
        query = (
            f"SELECT total(length(block)) FROM texts WHERE number > (SELECT {mark} FROM vocabulary)"
        )
        return int(self._db.execute(query).fetchone()[0])

    def list_words(self) -> None:
        """Numbers and hashes are left out: they are most of the words, and no identifiers."""
        self.add_words(least=1)
        self._db.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, words, row)"
        )
        with transaction(self._db):
            [words] = self._db.execute(
                "SELECT CAST(group_concat(term, ' ') AS BLOB) FROM terms"
                " WHERE length(term) > ?"
                " AND (term GLOB '*[g-z]*' OR term NOT GLOB '*[0-9]*')",
                (SHORTEST_PART,),
            ).fetchone()
            self._db.execute(
                "UPDATE vocabulary SET listed = in_fts, words = ?",
                (pack(b" %b " % (words or b""), 1),),
            )

    def block(self, number: int) -> list[Text]:
        """Empty if it was erased meanwhile."""
        row = self._db.execute("SELECT block FROM texts WHERE number = ?", (number,)).fetchone()
        return unpack(row[0], list[Text], compressed=True) if row else []

    def of_step(self, id: str, key: str) -> list[Text]:
        """The texts come in the order in which they were recorded."""
        numbers = self._db.execute(
            "SELECT texts.number FROM texts JOIN sessions ON sessions.number = session"
            " WHERE id = ? AND instr(keys, ?) ORDER BY 1",
            (id, _checksum(key)),
        ).fetchall()
        return _joined(t for (number,) in numbers for t in self.block(number) if t.key == key)

    def said_in(self, id: str) -> dict[str, str]:
        """Every prompt and answer of a session, by step. The transcript beats the hook."""
        blocks = (self.block(number) for number, _ in sorted(self.blocks_of(id)))
        said = _joined(t for block in blocks for t in block if t.part in ("prompt", "answer"))
        return {text.key: text.body for text in sorted(said, key=lambda text: text.origin)}

    def blocks_of(self, id: str) -> list[tuple[int, bytes]]:
        """Each block's number, and a checksum that changes with its content."""
        return self._db.execute(
            "SELECT texts.number, substr(block, 1, 4) FROM texts"
            " JOIN sessions ON sessions.number = session WHERE id = ?",
            (id,),
        ).fetchall()

    def candidates(self, terms: Iterable[str]) -> list[Candidate]:
        """Each block that may have all these terms, newest first."""
        up_to, words = self._db.execute("SELECT listed, words FROM vocabulary").fetchone()
        listed = unpack(words, bytes, compressed=True) if words else b""
        queries = (query for term in terms for query in _queries_for(term, listed) if query)
        match = " AND ".join(dict.fromkeys(islice(queries, _MAX_TOKENS)))
        having = (
            f"WHERE +number > {up_to} OR +number IN (SELECT rowid FROM words(?))" if match else ""
        )
        # Unlike a join, these two read no table, only an index of each.
        ids = dict(self._db.execute("SELECT number, id FROM sessions WHERE seen_at IS NOT NULL"))
        blocks = self._db.execute(
            "SELECT session, number, is_asked, has_failure FROM texts"
            f" INDEXED BY texts_by_session {having} ORDER BY at DESC, 2 DESC",
            (match,) if match else (),
        )
        return [Candidate(ids[of], *block) for of, *block in blocks if of in ids]


def _queries_for(term: str, listed: bytes) -> Iterator[str]:
    """The term must be folded. Only its first token can begin inside a word."""
    for token in _TOKEN.finditer(term):
        word, sign = token.groups()
        if not word:
            yield f'"{sign}"'
        elif token.start() or len(term) < SHORTEST_PART:
            yield f'"{word}"*'
        elif len(word) >= SHORTEST_PART:
            yield _query_for(word, listed)


def _query_for(part: str, listed: bytes) -> str:
    """Builds the query for the words that start with it or hold it. Empty if they are too many."""
    wholes, wanted, end = [f'"{part}"*'], part.encode(), 0
    while (at := listed.find(wanted, end)) >= 0:
        start, end = listed.rfind(b" ", 0, at) + 1, listed.find(b" ", at)
        if start < at:
            wholes.append(f'"{listed[start:end].decode()}"')
        if len(wholes) > _MAX_WHOLES:
            return ""
    return f"({' OR '.join(wholes)})"


def _in_parts(text: Text) -> Iterable[Text]:
    if len(text.body) < _BLOCK_CHARACTERS:
        return (text,)
    return (replace(text, body=s, goes_on=bool(at)) for at, s in enumerate(line_batches(text.body)))


def _joined(texts: Iterable[Text]) -> list[Text]:
    whole: list[Text] = []
    for text in texts:
        if text.goes_on and whole:
            whole[-1] = replace(whole[-1], body=whole[-1].body + text.body)
        else:
            whole.append(text)
    return whole


def _blocks(texts: Iterable[Text]) -> Iterator[list[Text]]:
    block, size = [], 0
    for text in chain.from_iterable(map(_in_parts, texts)):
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
