"""OpenCode 1 and Kilo compare the work tree around each turn. This shares that among its steps."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from recorder.agents.kit.diffs import hunks_in, may_change_modes
from recorder.agents.kit.records import objects_in, text_in
from recorder.model.events import FileChange, Observed, Origin, Result
from recorder.model.paths import is_same_file
from recorder.model.reasons import Reason
from recorder.model.steps import Verb

_KINDS: dict[str, Any] = {"added": "add", "deleted": "delete"}
_OTHER_MODE = re.compile(r"\b(?:mode 100755|120000)\b")
_MAX_CHARACTERS = 1 << 20
"""A turn's diffs wait in the reader's state for its calls, and that must stay small."""


class Writer(msgspec.Struct, array_like=True):
    """A finished call that may have changed files."""

    turn: str
    at: float
    is_command: bool
    sizes: dict[str, tuple[int, int]]
    """The lines that it says it added to and removed from each file."""

    may_change_modes: bool

    def path_of(self, file: str) -> str | None:
        return next((path for path in self.sizes if is_same_file(path, file)), None)


def writer_of(result: Result) -> Writer | None:
    if not result.invocation or result.invocation.verb not in (Verb.RUN, Verb.EDIT, Verb.WRITE):
        return None
    sizes = {}
    for change in result.changes:
        lines = "".join(f"\n{hunk.lines}" for hunk in change.hunks)
        sizes[change.path] = lines.count("\n+"), lines.count("\n-")
    is_command = result.invocation.verb is Verb.RUN
    return Writer(
        turn=result.turn,
        at=result.at,
        is_command=is_command,
        sizes=sizes,
        may_change_modes=is_command and may_change_modes(result.invocation.subject),
    )


class TurnDiffs(msgspec.Struct, array_like=True):
    turn: str
    at: float
    files: list[dict[str, Any]]


def diffs_in(summary: Any, turn: str, at: float) -> TurnDiffs | None:
    """An empty list says nothing, since it is also empty without git."""
    files = [*objects_in(summary.get("diffs"))] if isinstance(summary, dict) else []
    has_patches = files and all("patch" in file for file in files)
    size = sum(len(text_in(file.get("patch"))) for file in files)
    return TurnDiffs(turn, at, files) if has_patches and size <= _MAX_CHARACTERS else None


def turn_events(found: TurnDiffs, known: dict[str, Writer]) -> Iterator[Observed]:
    """`known` are the session's calls, by key. Edits stay as they are where they explain a file."""
    diffs, at = found.files, found.at
    writers = {key: writer for key, writer in known.items() if writer.turn == found.turn}
    keys = sorted((key for key in writers if writers[key].at <= at), key=lambda k: writers[k].at)
    commands = [key for key in keys if writers[key].is_command]
    if not commands:
        return
    changes: dict[str, list[FileChange]] = {key: [] for key in keys}
    standing = {key: list(writers[key].sizes) for key in keys}
    for diff in diffs:
        file = text_in(diff.get("file"))
        editors = {key: path for key in keys if (path := writers[key].path_of(file))}
        sizes = [writers[key].sizes[path] for key, path in editors.items()]
        if [*map(sum, zip(*sizes, strict=True))] == [diff.get("additions"), diff.get("deletions")]:
            continue
        for key, path in editors.items():
            standing[key] = [other for other in standing[key] if other != path]
        reason = Reason.SHARED_STEP if len(commands) + len(editors) > 1 else None
        if _OTHER_MODE.search(text_in(diff["patch"]).partition("\n@@")[0]):
            reason = Reason.NOT_RECORDED
        changes[[*commands, *editors][-1]].append(
            FileChange(
                path=file,
                kind=_KINDS.get(text_in(diff.get("status")), "update"),
                hunks=hunks_in(diff["patch"]),
                reason=reason,
            )
        )
    named = [text_in(diff.get("file")) for diff in diffs]
    for key in keys:
        # An edit to a file that the turn left as it was has been taken back, or is ignored by git.
        is_unexplained = any(
            not any(is_same_file(path, file) for file in named) for path in writers[key].sizes
        )
        yield Observed(
            key,
            Origin.HINT,
            writers[key].at,
            edition=int(at * 1000) + len(keys),
            changes=tuple(changes[key]),
            gap=Reason.COMMAND if is_unexplained or writers[key].may_change_modes else None,
            unwatched=tuple(standing[key]),
        )
