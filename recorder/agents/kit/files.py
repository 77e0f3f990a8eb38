"""A store of files: lines that are appended, and documents that are rewritten.

Only what matches a pattern is ever copied, so the credentials beside it stay out of the vault.
"""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from recorder.agents.kit.folders import glob, regex_of, start_of
from recorder.agents.kit.stores import SESSION_ID, Extract, FileKind, Reader, Source
from recorder.system.decoding import PastLimit, Unreadable, decode
from recorder.system.zstd import zstd

MAX_DOCUMENT_BYTES = 256 << 20
MAX_EXPANSION = 200
"""A compressed file may grow to this many times its size, plus 16 MiB. Real ones grow 5 to 30."""

_PIECE_BYTES = 1 << 20
_PEEKED_LINES = 200
_PEEKED_BYTES = 16 << 20
_RECENT = 8
_NEVER_KEPT = re.compile(
    r"(?i)/(?:\.env(?:\.[^/]*)?|[^/]*(?:auth|credentials?|creds|secrets?|tokens?|providers)\.json)$"
    r"|\.(?:pem|key|lock)$"
)
"""Credentials stay out even in a session's folder, and a restored lock would block the session."""
_SESSION_LIKE = (".json", ".jsonl", ".ndjson", ".zst", ".gz", ".db", ".sqlite", ".pb")


def lines(pattern: str, reader: type[Reader] | None, restates: tuple[bytes, ...] = ()) -> FileKind:
    """A file that is appended to."""
    return FileKind(pattern=pattern, reader=reader, unpack=None, form="lines", restates=restates)


def all_in(folder: str, depth: str = "**/") -> list[FileKind]:
    """The rest of a session's own folder. It is kept, so that a later reader can have it."""
    unknown = [lines(f"{folder}/{depth}*.{end}", None) for end in ("jsonl", "ndjson")]
    rest = lines(f"{folder}/{depth}*", None)
    return [*(kind._replace(is_unknown=True) for kind in unknown), rest]


def compressed_lines(pattern: str, reader: type[Reader]) -> FileKind:
    return FileKind(pattern=pattern, reader=reader, unpack=_decompressed, form="compressed lines")


def document(
    pattern: str, reader: type[Reader], records: Callable[[bytes], Iterable[bytes]]
) -> FileKind:
    """A JSON file that is written anew. `records` gives the parts that the reader takes in turn."""

    def unpack(pieces: Iterable[bytes]) -> Iterator[bytes]:
        content = bytearray()
        for piece in pieces:
            content += piece
            if len(content) > MAX_DOCUMENT_BYTES:
                raise PastLimit(f"a JSON file may have {MAX_DOCUMENT_BYTES >> 20} MiB")
        for record in records(bytes(content)):
            yield record.replace(b"\n", b"") + b"\n"

    return FileKind(pattern=pattern, reader=reader, unpack=unpack)


class Files:
    moved_by = ""

    def __init__(
        self,
        *kinds: FileKind,
        owner: Callable[[str, str], str] = lambda path, id: id,
        near: Callable[[Path, str], Iterable[str]] | None = None,
        newest: str = "",
        shared: FileKind | None = None,
        among: str = "",
    ) -> None:
        """A file is of the first kind that it matches.

        `owner` gives the session or parent of the file at a path, given the id in its name.
        `near` gives patterns that find one session's files, where `{id}` alone would not.
        `newest` is a pattern whose files sort by age, for an agent whose hooks may not fire.
        `shared` is one file for all sessions. Each is given the lines that have its `id`.
        `among` is where sessions in a new form would lie, if not anywhere in the watched folder.
        """
        self._kinds = kinds
        self._owner = owner
        self._near = near
        self._newest = newest
        self._shared = shared
        self.watched = re.sub(r"/?[^/]*[*{].*", "", kinds[0].pattern) if kinds else ""
        self._among = among or f"{self.watched}/**"

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        patterns = [kind.pattern.replace("{id}", only or "{id}") for kind in self._kinds]
        if only and self._near:
            patterns = list(self._near(home, only))
        found = [
            (name, *match, self._owner(f"{home}/{name}", match[1]))
            for name in set(glob(home, *patterns))
            if (match := self._match(name))
        ]
        parents = {id: owner for _, _, id, owner in found if id and owner not in ("", id)}
        sessions = defaultdict(list)
        for name, rank, id, root in found:
            seen = set()
            while root in parents and root not in seen:
                seen.add(root)
                root = parents[root]
            sessions[root].append((id not in ("", root), rank, name))
        shared = _extracts(home, self._shared.pattern) if self._shared and sessions else {}
        for id, files in sessions.items():
            if only in ("", id) and SESSION_ID.fullmatch(id):
                yield Source(
                    session_id=id,
                    home=home,
                    files=tuple(name for *_, name in sorted(files)),
                    extract=shared.get(id),
                )

    def sessions_of(self, home: Path, file: Path) -> list[str]:
        match = self._match(file.relative_to(home).as_posix())
        owner = self._owner(str(file), match[1]) if match else ""
        return [owner] if SESSION_ID.fullmatch(owner) else []

    def recent(self, home: Path) -> set[str]:
        if not self._newest:
            return set()
        names = islice(glob(home, self._newest), _RECENT)
        return {id for name in names for id in self.sessions_of(home, home / name)}

    def unknown_files(self, home: Path) -> list[str]:
        known, others = 0.0, []
        for name in glob(home, self._among):
            with suppress(OSError):
                status = os.stat(f"{home}/{name}")
                if self._match(name):
                    known = max(known, status.st_mtime)
                elif status.st_size > 2000 and name.endswith(_SESSION_LIKE):
                    others.append((status.st_mtime, name))
        newer = [name for modified, name in sorted(others) if modified > known + 60]
        return newer if len(newer) >= 3 else []  # One or two may be the agent's own notes.

    def kind_of(self, name: str) -> FileKind:
        if self._shared and name == self._shared.pattern:
            return self._shared
        match = self._match(name)
        return self._kinds[match[0]] if match else FileKind(name)

    def _match(self, name: str) -> tuple[int, str] | None:
        """The place of its kind, and the id in its name."""
        for rank, kind in enumerate(self._kinds):
            if found := regex_of(kind.pattern).fullmatch(name):
                if not kind.reader and _NEVER_KEPT.search(name):
                    return None
                return rank, found["id"] if found.lastgroup else ""
        return None


def _extracts(home: Path, name: str) -> dict[str, Extract]:
    try:
        status = os.stat(home / name)
    except OSError:
        return {}
    return _extracts_as_of(home, name, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4)
def _extracts_as_of(home: Path, name: str, *state: int) -> dict[str, Extract]:
    stamped: dict[str, dict[str, bytes]] = defaultdict(dict)
    for line in start_of(home / name, MAX_DOCUMENT_BYTES).split(b"\n")[:-1]:
        if found := re.search(rb'"id": ?"([\w-]+)"', line):
            stamped[found[1].decode()][f"{zlib.crc32(line):x}"] = line

    def extract(own: dict[str, bytes]) -> Extract:
        return Extract(
            file=name,
            modified=0,
            version=" ".join(own),
            lines=lambda known: (p for p in own.items() if p[0] not in known),
        )

    return {id: extract(own) for id, own in stamped.items()}


def first_value(file: str | Path, field: str) -> str:
    """The first text in this field, near the start of a file of JSON lines."""
    with suppress(OSError), open(file, "rb") as content:
        for line in islice(iter(lambda: content.readline(_PEEKED_BYTES), b""), _PEEKED_LINES):
            with suppress(Unreadable):
                if (value := decode(line, dict[str, object]).get(field)) and isinstance(value, str):
                    return value
    return ""


def _decompressed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    stream, allowed = zstd.ZstdDecompressor(), 16 << 20
    try:
        for data in pieces:
            allowed += len(data) * MAX_EXPANSION
            while data or not (stream.needs_input or stream.eof):
                stream = zstd.ZstdDecompressor() if stream.eof else stream
                piece = stream.decompress(data, _PIECE_BYTES)
                data = stream.unused_data if stream.eof else b""
                allowed -= len(piece)
                if allowed < 0:
                    raise PastLimit(f"a .zst file may unpack to {MAX_EXPANSION} times its size")
                yield piece
    except zstd.ZstdError as error:
        raise Unreadable from error
    yield b"\n"
