"""Follows what changes in the tree, to tell whether it is still the one that a check ran on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from recorder.model import Value
from recorder.model.file_kinds import is_code, is_documentation, is_generated
from recorder.model.findings import DiskChange, EditContent, FindingKind, Writing
from recorder.model.paths import is_outside
from recorder.model.reasons import Reason
from recorder.model.steps import KINDS, Effect, Status, Step, Touch, Verb
from recorder.timeline.file_history import touches_in

NO_FILE = 0
_UNKNOWN = EditContent()
_AGENTS_OWN = (".claude/", ".codex/", ".cursor/", ".gemini/", ".opencode/", ".vscode/", ".idea/")


class StepChange(Value, frozen=True):
    """What one step did to one file or, without a path, to files that it does not name."""

    step: str
    at: float
    path: str = ""
    content: EditContent = _UNKNOWN
    edit: int = 0
    guess: Writing | None = None
    """It is set if nothing shows a change, and only the command suggests one."""
    is_new: bool = False
    """It makes the file, or writes all of it without showing whether it was there."""

    @property
    def is_own(self) -> bool:
        return self.guess not in (Writing.UNLIKELY, Writing.GIT)


class RunMoment(Value, frozen=True):
    """When a check ran."""

    step: str
    changes: int
    """How many changes came before it."""
    ended_at: float


class TreeDifference(NamedTuple):
    """How the tree differs from what it was at some moment."""

    files: dict[str, str]
    """Each file that differs, with the last step that changed it, or none if no step did."""
    unnamed: list[StepChange]

    def __bool__(self) -> bool:
        return bool(self.files or self.unnamed)

    @property
    def is_unsure(self) -> bool:
        return bool(self) and not self.files and all(change.guess for change in self.unnamed)


def is_source(path: str) -> bool:
    """Whether a change to it can change a check's result."""
    if is_outside(path):  # The project may be larger than the folder that we know as its root.
        return is_code(path) and not is_generated(path)
    is_setting = path.endswith(".gitignore") or (path.startswith(_AGENTS_OWN) and not is_code(path))
    return bool(path) and not (is_documentation(path) or is_generated(path) or is_setting)


def changes_by(step: Step) -> Iterator[StepChange]:
    # A harness does not say when it changes files, so its tests are taken to follow a change.
    if step.runs and step.action and step.action.verb is Verb.STEP:
        yield StepChange(step.key, step.at)
    may_be_any = False
    for touch in touches_in(step):
        if touch.path and touch.effect is not Effect.SUPERSEDED:
            yield from _of_file(step, touch)
        elif touch.reason is Reason.NOT_RECORDED:
            yield from _unrecorded(step)
        else:
            may_be_any |= not touch.path and bool(touch.reason)
    if may_be_any and (guess := step.clues.writing if step.clues else _without_result(step)):
        yield StepChange(step.key, step.at, guess=guess)


def _without_result(step: Step) -> Writing:
    """It counts the same while it runs and once it has been cut short, which no record may say."""
    verbs = (step.action.verb, *step.action.also) if step.action else (Verb.RUN,)
    is_harmless = step.status is Status.NEEDS_YOU or all(verb in KINDS for verb in verbs)
    return Writing.NONE if is_harmless else Writing.MAYBE


def _of_file(step: Step, touch: Touch) -> Iterator[StepChange]:
    content = touch.content or _UNKNOWN
    if touch.effect in (Effect.REMOVE, Effect.REMOVE_ANY, Effect.MOVE):
        content = EditContent(after=NO_FILE)
    if step.rewound:  # Its files may have gone back too.
        content = _UNKNOWN
    is_blind = content.before is None and not step.is_observed and content.after != NO_FILE
    is_written = bool(step.action and step.action.does(Verb.WRITE)) and is_blind
    is_new = content.before == NO_FILE or is_written
    yield StepChange(step.key, step.at, touch.path, content, touch.edit, is_new=is_new)
    if touch.effect is Effect.MOVE:
        yield StepChange(step.key, step.at, touch.to)


def _unrecorded(step: Step) -> Iterator[StepChange]:
    acts = step.clues.acts if step.clues else ()
    outside = [p for act in acts if act.kind is FindingKind.OUTSIDE_PROJECT for p in act.paths]
    yield from (StepChange(step.key, step.at, path) for path in outside)
    if step.is_edit or not step.clues:
        yield StepChange(step.key, step.at)
    elif step.clues.writing and not outside:
        yield StepChange(step.key, step.at, guess=step.clues.writing)


def standing_changes(changes: Sequence[StepChange]) -> dict[str, list[StepChange]]:
    """By file, the changes that were not taken back."""
    files: dict[str, list[StepChange]] = defaultdict(list)
    for change in changes:
        own, (before, after) = files[change.path], (change.content.before, change.content.after)
        last = own[-1].content if own else _UNKNOWN
        is_whole_again = own and after is not None and NO_FILE <= after == own[0].content.before
        if is_whole_again:
            own.clear()
        elif after is not None and (last.before, last.after) == (after, before):
            own.pop()
        elif after is None or before != after:
            own.append(change)
    return {path: own for path, own in files.items() if own and path}


def difference(
    changes: Sequence[StepChange], since: RunMoment, writes: Sequence[DiskChange]
) -> TreeDifference:
    """`changes` are the steps', and `writes` all that snapshots found, whoever made them."""
    later = changes[since.changes :]
    standing = standing_changes(later)
    files = {path: own[-1].step for path, own in standing.items()}
    unnamed = [change for change in later if not change.path]
    found: dict[str, list[DiskChange]] = defaultdict(list)
    for write in writes:
        if write.at > since.ended_at:
            found[write.path].append(write)
    if nameless := found.pop("", None):
        unnamed.append(StepChange("", nameless[-1].at))
    for path, own in found.items():
        if own[0].before is None or own[0].before != own[-1].after:
            files.setdefault(path, "")
        elif path in standing and _lies_within(standing[path], since.ended_at, own[-1].at):
            del files[path]  # Somebody else has taken the step's change back.
    return TreeDifference(files, unnamed)


def _lies_within(changes: list[StepChange], start: float, end: float) -> bool:
    return start <= changes[0].at and changes[-1].at <= end


def moment_of(step: Step, changes: int) -> RunMoment:
    ended_at = step.span[1] if step.span and step.span[1] < inf else step.at + (step.seconds or 0)
    return RunMoment(step.key, changes, ended_at)
