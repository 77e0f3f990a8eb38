"""Where Claude Code keeps a session's files.

Files are found by the session's id alone, and links are not followed inside a project's
folder, so no payload can point us at a file that is not a transcript.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from recorder.agents.base import SESSION_ID, Source
from recorder.agents.folders import entries, walk
from recorder.agents.records import Unreadable, decode

AGENT = "claude-code"
PROJECTS = "projects"

_PEEKED_LINES = 200
_PEEKED_BYTES = 16 << 20

_old_subagents: dict[tuple[str, int], str] = {}
"""The session of each old-style subagent file, by path and inode."""


class _Head(msgspec.Struct, rename="camel"):
    session_id: str = ""
    cwd: str = ""


def sources(home: Path) -> Iterator[Source]:
    files: dict[str, list[str]] = defaultdict(list)
    for project in _projects(home):
        for session_id, name in _files(home, project):
            files[session_id].append(name)
    return (_source(home, session_id, names) for session_id, names in files.items())


def source(home: Path, session_id: str) -> Source | None:
    names = [
        name
        for project in _projects(home)
        if os.path.lexists(f"{project.path}/{session_id}.jsonl")
        or os.path.lexists(f"{project.path}/{session_id}")
        for _, name in _files(home, project, only=session_id)
    ]
    return _source(home, session_id, names) if names else None


def sessions_of(home: Path, file: Path) -> list[str]:
    name = next(iter(file.relative_to(home / PROJECTS).parts[1:]), "").removesuffix(".jsonl")
    if name.startswith("agent-"):
        name = _first(file, "session_id")
    return [name] if SESSION_ID.fullmatch(name) else []


def start_folder(source: Source) -> str:
    return _first(source.home / source.files[0], "cwd")


def _source(home: Path, session_id: str, names: list[str]) -> Source:
    main = f"/{session_id}.jsonl"
    names.sort(key=lambda name: (not name.endswith(main), name))
    return Source(AGENT, session_id, home, tuple(names))


def _projects(home: Path) -> list[os.DirEntry[str]]:
    return [entry for entry in entries(home / PROJECTS) if entry.is_dir()]


def _files(home: Path, project: os.DirEntry[str], only: str = "") -> Iterator[tuple[str, str]]:
    """The session and name of each file in a project's folder."""
    prefix = f"{PROJECTS}/{project.name}"
    inside = [e for e in entries(project.path) if e.name.startswith((only, "agent-"))]
    names = {entry.name for entry in inside}
    for entry in inside:
        owner = entry.name.removesuffix(".jsonl")
        found: Iterable[str] = ()
        if entry.is_dir(follow_symlinks=False):
            # A project's folder also holds others, such as its memory.
            if f"{owner}.jsonl" in names or os.path.isdir(f"{entry.path}/subagents"):
                found = walk(home, f"{prefix}/{entry.name}")
        elif entry.name.endswith(".jsonl") and entry.is_file(follow_symlinks=False):
            owner = _old_subagent(entry) if owner.startswith("agent-") else owner
            found = [f"{prefix}/{entry.name}"]
        if only in ("", owner) and SESSION_ID.fullmatch(owner):
            yield from ((owner, name) for name in found)


def _old_subagent(entry: os.DirEntry[str]) -> str:
    key = entry.path, entry.inode()
    if not _old_subagents.get(key):
        _old_subagents[key] = _first(Path(entry.path), "session_id")
    return _old_subagents[key]


def _first(file: Path, field: str) -> str:
    """The first value of a field near the start of a transcript."""
    with suppress(OSError), file.open("rb") as lines:
        for line in islice(iter(lambda: lines.readline(_PEEKED_BYTES), b""), _PEEKED_LINES):
            with suppress(Unreadable):
                if value := getattr(decode(line, _Head), field):
                    return str(value)
    return ""
