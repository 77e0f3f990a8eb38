"""Reads `apply_patch`, the editing tool that most agents give to OpenAI's models."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from recorder.agents.kit.diffs import hunks_in
from recorder.model.events import FileChange, Invocation
from recorder.model.steps import Verb

PATCH = "apply_patch"
PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: ([^\r\n]+)", re.MULTILINE)
_MOVED = re.compile(r"^\*\*\* Move to: ([^\r\n]+)", re.MULTILINE)


def patch_invocation(text: str, folder: str = "") -> Invocation:
    found = PATCHED_FILE.findall(text)
    kinds = {posixpath.join(folder, path.strip()): kind.lower() for kind, path in found}
    return replace(changing(kinds), folder=folder, proposal=text.replace("*** ", "@@ "))


def changing(kinds: dict[str, str]) -> Invocation:
    """A patch that adds, updates or deletes each of these files."""
    verb = Verb.WRITE if set(kinds.values()) == {"add"} else Verb.EDIT
    paths = tuple(sorted(kinds))
    return Invocation(tool=PATCH, verb=verb, subject=", ".join(paths), paths=paths)


def changes_in_patch(text: str, folder: str = "") -> Iterator[FileChange]:
    """A patch has no line numbers, and does not say what a deleted file held."""
    _, *parts = PATCHED_FILE.split(text.rpartition("\n*** End Patch")[0])
    for kind, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, moved = posixpath.join(folder, name.strip()), _MOVED.search(body)
        body = re.sub(r"\r?\n\*\*\* .*", "", body).strip("\r\n")
        hunks = hunks_in(body if body.startswith("@@") else f"@@\n{body}") if body else ()
        if kind == "Update":
            moved_to = posixpath.join(folder, moved[1].strip()) if moved else ""
            yield FileChange(path=path, kind="update", hunks=hunks, moved_to=moved_to)
        else:
            yield (
                FileChange(path=path, kind="add", hunks=hunks, before="")
                if kind == "Add"
                else FileChange(path, "delete")
            )
