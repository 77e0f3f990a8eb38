"""Reads the common ways of recording a change to a file."""

import re
from difflib import unified_diff
from typing import Any, Literal

from msgspec.structs import replace

from recorder.model.events import NO_NEWLINE, FileChange, RecordedHunk

_HUNK_HEADER = re.compile(r"^@@(?: -(\d{1,9})\S* \+(\d{1,9}))?.*\n?", re.MULTILINE)


def may_change_modes(command: str) -> bool:
    """An agent's own comparison of files shows neither their modes nor what is a link."""
    return bool(re.search(r"\b(?:chmod|ln|symlink\w*)\b", command))


def hunks_in(diff: Any) -> tuple[RecordedHunk, ...]:
    """Reads the hunks of one file's unified diff. Whatever stands before the first is left out."""
    _, *parts = _HUNK_HEADER.split(diff if isinstance(diff, str) else "")
    return tuple(
        RecordedHunk(
            lines=lines.removesuffix("\n"),
            old_start=int(old) if old else None,
            new_start=int(new) if new else None,
        )
        for old, new, lines in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    )


def updated(path: str, diff: Any, before: Any = None, after: Any = None) -> tuple[FileChange, ...]:
    """Nothing if the diff is empty."""
    if not (hunks := hunks_in(diff)):
        return ()
    before, after = (text if isinstance(text, str) else None for text in (before, after))
    return (FileChange(path=path, kind="update", hunks=hunks, before=before, after=after),)


def whole_file(path: str, kind: Literal["add", "delete", "write"], content: Any) -> FileChange:
    if not isinstance(content, str):
        return FileChange(path, kind)
    sign, old_start, new_start = ("-", 1, 0) if kind == "delete" else ("+", 0, 1)
    lines = sign + content.removesuffix("\n").replace("\n", f"\n{sign}")
    if not content.endswith("\n"):
        lines += NO_NEWLINE
    before, after = {"add": ("", content), "write": (None, content), "delete": (content, "")}[kind]
    return FileChange(
        path=path,
        kind=kind,
        hunks=(RecordedHunk(lines, old_start=old_start, new_start=new_start),) if content else (),
        before=before,
        after=after,
    )


def replaced(path: str, old: Any, new: Any) -> tuple[FileChange, ...]:
    """Builds the change of a tool that gives only the text that it took out and put in."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return ()
    sides = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    diff = "\n".join(unified_diff(next(sides), next(sides), lineterm=""))
    hunks = tuple(RecordedHunk(hunk.lines) for hunk in hunks_in(diff))
    return (FileChange(path=path, kind="update", hunks=hunks, swap=(old, new)),) if hunks else ()


def shown(path: str, display: Any) -> tuple[FileChange, ...]:
    """Builds the change from a `fileDiff` and what goes with it."""
    fields = display if isinstance(display, dict) else {}
    texts = fields.get("originalContent"), fields.get("newContent")
    changes = updated(path, fields.get("fileDiff"), *texts)
    is_new = fields.get("isNewFile") or fields.get("originalContent", "") is None
    return (
        tuple(replace(change, kind="add", before="") for change in changes) if is_new else changes
    )
