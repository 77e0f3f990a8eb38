"""Where Codex keeps a session's files: one rollout for each thread, named by time and id."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path

from recorder.agents.base import Source
from recorder.agents.folders import entries, start_of, walk
from recorder.agents.records import Unreadable
from recorder.zstd import zstd

AGENT = "codex"
SESSIONS = "sessions"

MAX_EXPANSION = 200
"""A compressed file may grow to this many times its size, plus 16 MiB. Real ones grow 5 to 30."""

_ARCHIVE = "archived_sessions"
_NAME = re.compile(r"rollout-[\dT-]{19}-(\w[\w-]{0,127})\.jsonl(?:\.zst)?$", re.ASCII)
_HEAD_BYTES = 8192
"""The first line's ids and folder come before its long instructions."""

_PIECE_BYTES = 1 << 20
_RECENT = 8


def born_at(id: str) -> float | None:
    """The time inside a version 7 UUID, which is what threads and turns are named by."""
    found = re.match(r"(0[0-9a-f]{7})-([0-9a-f]{4})-7", id)
    return int(found[1] + found[2], 16) / 1000 if found else None


def thread_in(file: str) -> str:
    found = _NAME.search(file)
    return found[1] if found else ""


def sources(home: Path) -> Iterator[Source]:
    return _grouped(home, [*walk(home, SESSIONS), *walk(home, _ARCHIVE)])


def source(home: Path, session_id: str) -> Source | None:
    """Its subagents are younger than it, so older files are not opened."""
    born = datetime.fromtimestamp(max((born_at(session_id) or 0) - 86400, 0), UTC)
    days = (day for day in _days(home) if day >= f"{SESSIONS}/{born:%Y/%m/%d}")
    names = [name for day in days for name in walk(home, day)]
    names += (name for name in walk(home, _ARCHIVE) if name >= f"{_ARCHIVE}/rollout-{born:%F}")
    for found in (_grouped(home, names), sources(home)):
        if match := next((s for s in found if s.session_id == session_id), None):
            return match
    return None


def sessions_of(file: Path) -> list[str]:
    thread = thread_in(file.name)
    return [_parent(str(file)) or thread] if thread else []


def recent(home: Path) -> set[str]:
    names = (name for day in _days(home) for name in sorted(walk(home, day), reverse=True))
    return {id for name in islice(names, _RECENT) for id in sessions_of(home / name)}


def start_folder(source: Source) -> str:
    found = re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', _head(f"{source.home}/{source.files[0]}"))
    with suppress(ValueError):
        return str(json.loads(found[1])) if found else ""
    return ""


def decompress(pieces: Iterable[bytes]) -> Iterator[bytes]:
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
                    raise Unreadable
                yield piece
    except zstd.ZstdError as error:
        raise Unreadable from error
    yield b"\n"


def _days(home: Path) -> Iterator[str]:
    """Newest first."""
    folders = [SESSIONS]
    for _ in ("year", "month", "day"):
        folders = [f"{f}/{e.name}" for f in folders for e in entries(f"{home}/{f}") if e.is_dir()]
    return iter(sorted(folders, reverse=True))


def _grouped(home: Path, names: list[str]) -> Iterator[Source]:
    threads = {name: thread for name in names if (thread := thread_in(name))}
    parents = {thread: _parent(f"{home}/{name}") for name, thread in threads.items()}
    files: dict[str, list[str]] = defaultdict(list)
    for name, root in threads.items():
        seen = set()
        while parents.get(root) and root not in seen:
            seen.add(root)
            root = parents[root]
        files[root].append(name)
    for root, own in files.items():
        own.sort(key=lambda name: (threads[name] != root, name))
        yield Source(AGENT, root, home, tuple(own))


def _parent(path: str) -> str:
    """The thread that started this one, if it is a subagent."""
    try:
        return _remembered_parent(path)
    except EOFError:
        return ""


@lru_cache(maxsize=1 << 14)
def _remembered_parent(path: str) -> str:
    head = _head(path)
    if found := re.search(rb'"parent_thread_id": ?"(\w[\w-]{0,127})"', head.partition(b"\n")[0]):
        return found[1].decode()
    if b"\n" not in head and len(head) < _HEAD_BYTES:
        raise EOFError  # Its first line is not written yet, so there is nothing to remember.
    return ""


def _head(path: str) -> bytes:
    if not path.endswith(".zst"):
        return start_of(path, _HEAD_BYTES)
    try:
        with zstd.open(path) as file:
            return file.read(_HEAD_BYTES)
    except (OSError, EOFError, zstd.ZstdError):
        return b""
