"""Codex CLI. It keeps one rollout for each thread, named by time and id."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from recorder.agents.codex.hooks import HOOKS
from recorder.agents.codex.rollout import Rollout, ThreadNames, born_at
from recorder.agents.kit.agent import Agent, scratch_in
from recorder.agents.kit.files import Files, compressed_lines, lines
from recorder.agents.kit.folders import Folder, entries, start_of
from recorder.agents.kit.stores import Source
from recorder.system.decoding import Unreadable, decode
from recorder.system.zstd import zstd

_NAME = "rollout-*T??-??-??-{id}.jsonl"
_HEAD_BYTES = 8192
"""The first line's ids and folder come before its long instructions."""


def _near(home: Path, id: str) -> Iterator[str]:
    """Its subagents are younger than it, so older files are not opened."""
    born = datetime.fromtimestamp(max((born_at(id) or 0) - 86400, 0), UTC)
    days = ["sessions"]
    for _ in ("year", "month", "day"):
        days = [f"{f}/{e.name}" for f in days for e in entries(f"{home}/{f}") if e.is_dir()]
    yield from (f"{day}/*" for day in days if day >= f"sessions/{born:%Y/%m/%d}")
    for file in entries(home / "archived_sessions"):
        if file.name >= f"rollout-{born:%F}":
            yield f"archived_sessions/{file.name}"


def _owner(path: str, id: str) -> str:
    """The thread that started this one, if it is a subagent. After a revert, `id` has a suffix."""
    thread = id.partition("_")[0]
    with suppress(EOFError):
        return _parent(path) or thread
    return thread


@lru_cache(maxsize=1 << 14)
def _parent(path: str) -> str:
    head = _head(path)
    if found := re.search(rb'"parent_thread_id": ?"(\w[\w-]{0,127})"', head.partition(b"\n")[0]):
        return found[1].decode()
    if b"\n" not in head and len(head) < _HEAD_BYTES:
        raise EOFError  # Its first line is not written yet, so there is nothing to remember.
    return ""


def _start_folder(source: Source) -> str:
    found = re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', _head(f"{source.home}/{source.files[0]}"))
    with suppress(Unreadable):
        return decode(found[1], str) if found else ""
    return ""


def _head(path: str) -> bytes:
    if not path.endswith(".zst"):
        return start_of(path, _HEAD_BYTES)
    with suppress(OSError, EOFError, zstd.ZstdError), zstd.open(path) as file:
        return file.read(_HEAD_BYTES)
    return b""


AGENT = Agent(
    name="codex",
    title="Codex",
    program="codex",
    resume_with="resume",
    restorable=True,
    same_file=lambda name: name.rpartition("/")[2].removesuffix(".zst"),
    now_filed_under=lambda id: ("codex", id.partition("_")[0]) if "_" in id else None,
    home=Folder("~/.codex", moved_by="CODEX_HOME"),
    scratch=scratch_in(".codex"),
    worktrees=r".*/\.codex/worktrees/[^/]+/(?P<project>[^/]+)",
    store=Files(
        lines(f"sessions/**/{_NAME}", Rollout),
        lines(f"archived_sessions/**/{_NAME}", Rollout),
        compressed_lines(f"sessions/**/{_NAME}.zst", Rollout),
        compressed_lines(f"archived_sessions/**/{_NAME}.zst", Rollout),
        owner=_owner,
        near=_near,
        newest="sessions/**",
        shared=lines("session_index.jsonl", ThreadNames),
    ),
    start_folder=_start_folder,
    hooks=HOOKS,
)
