"""Writes a file's net change as git would."""

import re
from collections.abc import Iterator
from dataclasses import replace

from recorder.changes.edits import lines_in
from recorder.changes.net import SYMLINK, FileDiff
from recorder.changes.weave import Hunk, Line

PARTIAL = "partial: some of its changes are not on record"
_UNSAFE = re.compile(r'["\\]|[^ -~\xa0-\U0010ffff]')


def patch_of(diff: FileDiff) -> Iterator[str]:
    """Its lines, each with its line feed. `git apply` passes over those that start with #."""
    old, new = _quoted(f"a/{diff.old_path.lstrip('/')}"), _quoted(f"b/{diff.path.lstrip('/')}")
    if not diff.has_content and diff.kind != "renamed":
        yield f"# {_quoted(diff.path)}: {diff.kind} (partial: the content is not on record)\n"
        return
    if diff.partial:
        yield f"# {_quoted(diff.path)}: {PARTIAL}\n"
    stays = diff.kind in ("modified", "renamed")
    if stays and diff.texts and diff.modes.count(SYMLINK) == 1:
        for half in _deleted_and_added(diff, *diff.texts):
            yield from patch_of(half)
        return
    yield f"diff --git {old} {new}\n"
    if stays and diff.modes[0] != diff.modes[1]:
        yield f"old mode {diff.modes[0]:o}\n"
        yield f"new mode {diff.modes[1]:o}\n"
    if diff.kind == "renamed":
        yield f"rename from {_quoted(diff.old_path)}\n"
        yield f"rename to {_quoted(diff.path)}\n"
    elif diff.kind == "added":
        yield f"new file mode {diff.modes[1]:o}\n"
    elif diff.kind == "deleted":
        yield f"deleted file mode {diff.modes[0]:o}\n"
    if diff.hunks:
        for sign, name, is_none in ("---", old, "added"), ("+++", new, "deleted"):
            name = "/dev/null" if diff.kind == is_none else name
            yield f"{sign} {name}\t\n" if " " in name and name[0] != '"' else f"{sign} {name}\n"
    for hunk in diff.hunks:
        yield f"{header_of(hunk)}\n"
        for line in hunk.lines:
            yield line.sign + line.text.removesuffix("\n") + "\n"
            if not line.text.endswith("\n"):
                yield "\\ No newline at end of file\n"


def _deleted_and_added(diff: FileDiff, before: str, after: str) -> Iterator[FileDiff]:
    """A patch cannot turn a file into a link, or a link into a file."""
    old, new = [Line("-", s) for s in lines_in(before)], [Line("+", s) for s in lines_in(after)]
    yield replace(diff, kind="deleted", path=diff.old_path, hunks=[Hunk(0, 0, old)] if old else [])
    yield replace(diff, kind="added", old_path=diff.path, hunks=[Hunk(0, 0, new)] if new else [])


def header_of(hunk: Hunk) -> str:
    spans = []
    for start, other in (hunk.old_start, "+"), (hunk.new_start, "-"):
        size = sum(line.sign != other for line in hunk.lines)
        # From line 2 on, git looks for a hunk anywhere in the file.
        first = 2 if start is None else start + bool(size)
        spans.append(f"{first}" if size == 1 else f"{first},{size}")
    note = " (line numbers not recorded)" if hunk.old_start is None else ""
    return f"@@ -{spans[0]} +{spans[1]} @@{note}"


def _quoted(path: str) -> str:
    escaped = _UNSAFE.sub(lambda found: "".join(f"\\{b:03o}" for b in found[0].encode()), path)
    return path if escaped == path else f'"{escaped}"'
