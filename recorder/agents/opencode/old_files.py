"""Reads sessions from the JSON files that OpenCode kept before 1.2, as the rows they became."""

import zlib
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import msgspec

from recorder.agents.kit.database import ROWS_FILE, as_line
from recorder.agents.kit.folders import glob, start_of
from recorder.agents.kit.stores import SESSION_ID, Extract, Source
from recorder.agents.opencode.tools import Times
from recorder.system.decoding import Unreadable, decode

_MAX_FILE_BYTES = 64 << 20


class _Info(msgspec.Struct):
    parent: str | None = msgspec.field(name="parentID", default=None)
    directory: str = ""
    time: Times = msgspec.field(default_factory=Times)


def sources(home: Path, only: str, but: Container[str]) -> Iterator[Source]:
    notes = {_id(name): name for name in glob(home, "storage/session/**/*.json")}
    notes = {id: name for id, name in notes.items() if SESSION_ID.fullmatch(id) and id not in but}
    if only and only not in notes:
        return
    children = defaultdict(list)
    for id, name in notes.items():
        parent = _info(start_of(home / name, _MAX_FILE_BYTES)).parent
        children[parent if parent in notes or parent in but else None].append(id)
    for root in children[None]:
        if only in ("", root):
            family = [root]
            for member in family:
                family += children[member]
            files = tuple(name for id in family for name in _files(home, notes[id]))
            yield Source(
                session_id=root,
                home=home,
                files=files,
                extract=Extract(
                    file=ROWS_FILE, modified=0, version="", lines=partial(_lines, home, files)
                ),
            )


def _id(name: str) -> str:
    return PurePosixPath(name).stem


def _info(content: bytes) -> _Info:
    with suppress(Unreadable):
        return decode(content, _Info)
    return _Info()


def _files(home: Path, note: str) -> Iterator[str]:
    yield note
    for message in sorted(glob(home, f"storage/message/{_id(note)}/**")):
        yield message
        yield from sorted(glob(home, f"storage/part/{_id(message)}/**"))


def _lines(
    home: Path, files: tuple[str, ...], known: Container[str]
) -> Iterator[tuple[str, bytes]]:
    session, began = "", 0.0
    for name in files:
        table, content = name.split("/")[1], start_of(home / name, _MAX_FILE_BYTES)
        session = _id(name) if table == "session" else session
        info = _info(content)
        began = info.time.created or 0 if table == "message" else began
        if (stamp := f"{_id(name)} {zlib.crc32(content)}") not in known:
            row = {
                "id": _id(name),
                "session_id": session,
                "message_id": PurePosixPath(name).parent.name if table == "part" else "",
                "directory": info.directory,
                "time_created": info.time.created or info.time.start or int(began),
                "data": content.decode(errors="replace"),
            }
            yield stamp, as_line(table, row)
