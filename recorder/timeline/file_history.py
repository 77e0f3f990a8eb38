"""Follows each file through a run of steps, by the name that it has at their end."""

import posixpath
from collections.abc import Iterable, Iterator

import msgspec

from recorder.model.paths import is_outside
from recorder.model.reasons import Reason
from recorder.model.steps import Effect, Status, Step, Touch, Verb

UNKNOWN, REMOVED = 0, 2
"""They stand in for an edit's digest, which is always odd."""


class FileHistory(msgspec.Struct, array_like=True):
    first_path: str
    edits: list[int] = []
    steps: list[int] = []
    """The place of the step behind each edit, where that was given."""


class History(msgspec.Struct, array_like=True):
    files: dict[str, FileHistory] = {}
    is_partial: bool = False
    """A command may have changed any file."""
    moved: dict[str, str] = {}
    """The first path of what may be a folder, by the path that it has now."""

    def add(self, touch: Touch, step: int | None = None) -> None:
        path, effect = touch.path, touch.effect
        if effect is Effect.SUPERSEDED:
            return
        if not path:
            self.is_partial |= bool(touch.reason)
            return
        if touch.source in self.files and path not in self.files:
            self.files[path] = self.files.pop(touch.source)
        known = [path] if path in self.files else []
        if not known and effect in (Effect.REMOVE_ANY, Effect.MOVE):
            known = [name for name in self.files if name.startswith(f"{path}/")]
            # A folder may have held files that no step has named.
            self.is_partial |= bool(touch.reason)
        if effect is Effect.MOVE:
            self._move(path, touch.to, known or [path])
            return
        edit = {Effect.EDIT: touch.edit, Effect.UNKNOWN: UNKNOWN}.get(effect, REMOVED)
        for name in known if effect is Effect.REMOVE_ANY else [path]:
            file = self._file(name)
            file.edits.append(edit)
            file.steps += [] if step is None else [step]

    def _move(self, path: str, to: str, names: list[str]) -> None:
        is_unknown = names[0] not in self.files or path in self.moved
        if is_unknown or names != [path]:
            self.moved[to] = self.moved.pop(path, "") or self._first_path(path)
            # A folder may hold files that no step has named.
            self.is_partial |= names != [path] or "." not in posixpath.basename(path)
        for name in names:
            file = self._file(name)
            del self.files[name]
            self.files[to + name.removeprefix(path)] = file

    def _file(self, path: str) -> FileHistory:
        if path not in self.files:
            self.files[path] = FileHistory(self._first_path(path))
        return self.files[path]

    def _first_path(self, path: str) -> str:
        """What was taken for a file, and turns out to hold this, is no longer one."""
        for folder in sorted(self.moved, reverse=True):
            if path.startswith(f"{folder}/"):
                if (taken := self.files.get(folder)) and not taken.edits:
                    del self.files[folder]
                    self.is_partial = True
                return self.moved[folder] + path.removeprefix(folder)
        return path


def touches_in(step: Step) -> Iterator[Touch]:
    """A step that is known to change files, and does not say how, gives unknown touches."""
    if not step.action:
        return
    if step.is_observed:
        yield from step.touches
        return
    if changed_files(step) and not any(touch.effect is Effect.EDIT for touch in step.touches):
        for path in step.action.paths or [""]:
            yield Touch(path, Effect.UNKNOWN, reason=Reason.NOT_RECORDED)
    yield from (touch for touch in step.touches if step.status is Status.DONE or not touch.path)


def outlasts_undo(touch: Touch) -> bool:
    """An agent puts back only the project's files."""
    return is_outside(touch.path)


def if_rewound(touches: Iterable[Touch]) -> Iterator[Touch]:
    """Most agents do not record whether a rewind took the files back too."""
    for touch in touches:
        yield touch
        if touch.effect is Effect.EDIT:
            yield Touch(touch.path, Effect.UNKNOWN, reason=Reason.REWOUND)


def history_of(steps: Iterable[Step]) -> tuple[History, list[tuple[Step, Reason]]]:
    """Also gives each step after which any file may have changed, and why."""
    history, gaps = History(), []
    for place, step in enumerate(steps):
        reasons = []
        for touch in if_rewound(touches_in(step)) if step.rewound else touches_in(step):
            history.is_partial = False
            history.add(touch, place)
            if history.is_partial:
                reasons.append(touch.reason or Reason.COMMAND)
        gaps += [(step, reason) for reason in reasons[-1:]]
    history.is_partial = bool(gaps)
    return history, gaps


def changed_files(step: Step) -> bool:
    """A shell line that writes a file and then runs something has written it, however that went."""
    if not (action := step.action) or not action.changes:
        return False
    if step.is_observed:
        return True
    goes_on = action.verb not in (Verb.EDIT, Verb.WRITE) or Verb.RUN in action.also
    return step.status is Status.DONE or (step.status is Status.FAILED and goes_on)
