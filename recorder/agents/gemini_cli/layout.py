"""Where Gemini CLI keeps a session's files. An upgrade and a resume leave up to three copies."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from recorder.agents.base import SESSION_ID, Source
from recorder.agents.folders import entries, start_of, walk
from recorder.agents.records import Unreadable, decode

AGENT = "gemini-cli"
PROJECTS = "tmp"

_CHATS = "chats"
_ENDINGS = (".json", ".jsonl")
_HEAD_BYTES = 1024
_SEARCHED_BYTES = 1 << 20


class _Projects(msgspec.Struct):
    projects: dict[str, str] = {}


def sources(home: Path, only: str = "") -> Iterator[Source]:
    files: dict[str, list[str]] = defaultdict(list)
    for project in entries(home / PROJECTS):
        for name in walk(home, f"{PROJECTS}/{project.name}/{_CHATS}"):
            # A name holds the first eight characters of the id.
            for session_id in sessions_of(home / name) if only[:8] in name else ():
                if only in ("", session_id):
                    files[session_id].append(name)
    for session_id, names in files.items():
        names.sort(key=lambda name: (bool(subagent_in(name)), not name.endswith(".jsonl"), name))
        yield Source(AGENT, session_id, home, tuple(names))


def sessions_of(file: Path) -> list[str]:
    session_id = ""
    if file.suffix in _ENDINGS and file.parent.name == _CHATS:
        session_id = _stated("sessionId", start_of(file, _HEAD_BYTES))
    elif file.suffix in _ENDINGS and file.parent.parent.name == _CHATS:
        session_id = file.parent.name
    return [session_id] if SESSION_ID.fullmatch(session_id) else []


def subagent_in(file: str) -> str:
    path = PurePosixPath(file)
    return "" if path.parent.name == _CHATS else path.stem


def start_folder(source: Source) -> str:
    """A chat holds only the folder's hash. Old versions wrote the folder down nowhere."""
    for name in source.files:
        marker = source.home.joinpath(*name.split("/")[:2], ".project_root")
        if folder := start_of(marker, 4096).decode(errors="replace").strip():
            return folder
    content = start_of(source.home / source.files[0], _SEARCHED_BYTES)
    named = set(re.findall(r'(?<![\w.])(?:/[^/\s"\\`]+){1,20}', content.decode(errors="replace")))
    candidates = {str(up) for path in map(PurePosixPath, named) for up in (path, *path.parents)}
    with suppress(Unreadable):
        known = start_of(source.home / "projects.json", _SEARCHED_BYTES)
        candidates.update(decode(known, _Projects).projects)
    hashes = {hashlib.sha256(folder.encode()).hexdigest(): folder for folder in candidates}
    return hashes.get(_stated("projectHash", content), "")


def _stated(field: str, content: bytes) -> str:
    found = re.search(rb'"%b":\s*"([\w-]+)"' % field.encode(), content[:_HEAD_BYTES])
    return found[1].decode() if found else ""
