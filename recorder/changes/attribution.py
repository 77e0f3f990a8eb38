"""Decides which step made each change that the looks at a work tree found, by their times."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from recorder.changes.work_tree import TICK, Change, Look
from recorder.model.paths import is_outside
from recorder.model.reasons import Reason
from recorder.model.sessions import Session, Turn
from recorder.model.steps import Lines, Status, Step, Verb
from recorder.vault.snapshots import Changed, StepChanges

_HOOK_SECONDS = 2
"""An edit tool that ends this soon after another file was written is taken to have written it,
through a link or a formatter's hook. Before that, it may only have waited for approval."""
_ROUNDING = 0.002
_ENDING_SECONDS = 1
"""A step's hook can fire this long after the transcript has ended its turn."""


class Writer(NamedTuple):
    """A step that can write."""

    key: str
    start: float
    earliest: float
    """If only its end was recorded, it may have begun as soon as the step before it ended."""
    end: float
    turn_start: float
    paths: frozenset[str]
    """The files that it names."""
    folders: frozenset[str]
    is_edit: bool
    """It is an edit tool, and not a command."""
    lines: Lines | None
    is_unattended: bool
    """It went on in the background past its turn, or was never seen to end."""

    def names(self, change: Change) -> bool:
        return self.is_edit and change.path in self.paths

    def covers(self, change: Change) -> bool:
        return self.earliest - TICK <= change.at <= self.end + _ROUNDING

    def may_have_made(self, change: Change, look: Look) -> bool:
        if change.at < self.earliest - TICK or self.end <= look.since:
            return False
        if self.is_edit and change.path not in self.paths:
            return self.covers(change) and self.end - _HOOK_SECONDS <= change.at
        return True


def writers_in(session: Session, turns: Sequence[Turn]) -> list[Writer]:
    return [writer for place in range(len(turns)) for writer in _of_turn(session, turns, place)]


def _of_turn(session: Session, turns: Sequence[Turn], place: int) -> Iterator[Writer]:
    turn, is_last = turns[place], place == len(turns) - 1
    next_start = inf if is_last else turns[place + 1].outline.started_at
    is_going = is_last and turn.outline.is_open and session.state.is_open
    last_end = turn.outline.started_at
    for step in turn.steps:
        before = last_end
        if not step.lane:
            last_end = step.span[1] if step.span and step.span[1] < inf else step.at
        if not (step.span and step.action) or _has_own_steps(step, turn):
            continue
        start, end = step.span
        if end == inf and step.status is Status.NEEDS_YOU and not is_going:
            continue  # It was never approved.
        is_unattended = step.status is Status.WAITING or (
            end > turn.outline.ended_at + _ENDING_SECONDS and not is_going
        )
        if end == inf and not is_going and step.status is not Status.WAITING:
            end = min(next_start, inf if session.state.is_open else session.presence.seen_at)
        named = {*step.action.paths} if step.is_edit else set()
        named.update(touch.path for touch in step.touches if step.is_edit or not touch.edit)
        yield Writer(
            key=step.key,
            start=step.at if start == -inf else start,
            earliest=min(before, step.at) if start == -inf else start,
            end=end,
            turn_start=turn.outline.started_at,
            paths=frozenset(path for path in named if path and not is_outside(path)),
            folders=frozenset(touch.to for touch in step.touches if touch.to and not touch.path),
            is_edit=step.is_edit,
            lines=step.action.lines,
            is_unattended=is_unattended,
        )


def _has_own_steps(step: Step, turn: Turn) -> bool:
    """A subagent's steps speak for the call that started it."""
    if not (step.action and step.action.verb is Verb.DELEGATE):
        return False
    return any(other.lane and other.at >= step.at for other in turn.steps)


class Attribution:
    """`own` are the session's steps, and `others` those of other sessions in the same tree."""

    def __init__(
        self,
        looks: Sequence[Look],
        own: Sequence[Writer],
        others: Sequence[Writer],
        size_of: Callable[[Change], Lines | None],
    ) -> None:
        self._looks, self._own, self._others, self._size_of = looks, own, others, size_of
        self._changes: dict[str, list[Changed]] = defaultdict(list)
        self._gaps: dict[str, Reason] = {}
        self._recorded: dict[str, set[str]] = defaultdict(set)
        """By step, the files for which its own record is the better one."""
        self._replaced: dict[str, set[str]] = defaultdict(set)
        for look in looks:
            for change in look.changes:
                self._place(change, look)

    def of(
        self, writer: Writer, is_watched: Callable[[str], bool], is_nested: Callable[[str], bool]
    ) -> StepChanges:
        is_late = not any(
            writer.turn_start <= look.at and look.ended_at <= writer.start for look in self._looks
        )
        gap = self._gaps.get(writer.key)
        if writer.is_unattended:
            gap = Reason.BACKGROUND
        elif is_late and not writer.is_edit:
            gap = Reason.LATE
        elif any(map(is_nested, writer.folders)):
            gap = Reason.OTHER_REPOSITORY
        unseen = writer.paths - self._replaced[writer.key]
        is_final = is_late or (writer.is_edit and not self._may_be_taken_back(writer))
        unwatched = {path for path in unseen if is_final or not is_watched(path)}
        return StepChanges(
            key=writer.key,
            at=writer.start,
            changes=_with_renames(_joined(self._changes[writer.key])),
            gap=gap,
            unwatched=tuple(sorted(unwatched | self._recorded[writer.key])),
        )

    def _may_be_taken_back(self, writer: Writer) -> bool:
        """Whether another of the session's steps ran between the same two looks."""
        after = next((look for look in self._looks if look.at >= writer.end), self._looks[-1])
        others = (one for one in self._own if one is not writer)
        return any(one.start <= after.ended_at and one.end > after.since for one in others)

    def _place(self, change: Change, look: Look) -> None:
        near = [one for one in self._own if one.may_have_made(change, look)]
        if change.doubt in (Reason.OTHER_REPOSITORY, Reason.UNWATCHED):
            near = [one for one in near if not one.is_edit]  # Its own record has the change.
        if not near:
            return
        rivals = [one for one in self._others if one.may_have_made(change, look)]
        is_explained = self._explains(near, change)
        if not is_explained and self._explains(rivals, change):
            return
        covering = [one for one in near if one.covers(change)]
        owner = max(
            covering or near, key=lambda one: (one.names(change), not one.is_unattended, one.start)
        )
        if is_explained:
            owner, near = (naming := [one for one in near if one.names(change)])[-1], naming
        if owner.is_unattended and any(one.covers(change) for one in rivals):
            return
        if not change.path:
            self._gaps[owner.key] = change.doubt or Reason.NAME
            return
        doubt = change.doubt or change.before.withheld or change.after.withheld
        if not is_explained:
            doubt = doubt or _doubt(owner, change, look, rivals)
        if doubt and all(one.names(change) for one in near):
            for one in near:
                self._recorded[one.key].add(change.path)
            return
        for one in near:
            self._replaced[one.key].add(change.path)
            if one.turn_start != owner.turn_start and not one.is_unattended:
                self._gaps[one.key] = Reason.LATE
        is_shared = sum(not one.is_unattended for one in near) > 1
        doubt = doubt or (Reason.SHARED_STEP if is_shared else None)
        before, after = change.before.as_stored, change.after.as_stored
        self._changes[owner.key].append(Changed(change.path, before, after, doubt))

    def _explains(self, writers: list[Writer], change: Change) -> bool:
        """Whether one edit tool's own record has just this many lines."""
        naming = [one for one in writers if one.names(change)]
        if len(naming) != 1 or not (naming[0].lines and naming[0].covers(change)):
            return False
        return naming[0].lines == self._size_of(change)


def _doubt(owner: Writer, change: Change, look: Look, rivals: list[Writer]) -> Reason | None:
    if any(not rival.is_unattended for rival in rivals):
        return Reason.OTHER_SESSION
    if owner.is_unattended:
        return Reason.BACKGROUND
    # Since an earlier turn, the person may have changed it too.
    return Reason.LATE if look.since < owner.turn_start or not owner.covers(change) else None


def _joined(changes: list[Changed]) -> list[Changed]:
    """A step that spans several looks has one change for each file, unless others came between."""
    by_path: dict[str, list[Changed]] = defaultdict(list)
    for change in changes:
        own, joined = by_path[change.path], change
        if own and own[-1].after == change.before:
            first = own.pop()
            doubts = sorted({first.doubt, change.doubt} - {None}, key=Reason.SHARED_STEP.__eq__)
            joined = replace(change, before=first.before, doubt=next(iter(doubts), None))
        if joined.before != joined.after or joined.after.withheld:
            own.append(joined)
    return [change for own in by_path.values() for change in own]


def _with_renames(changes: list[Changed]) -> tuple[Changed, ...]:
    """A new file with the text of a deleted one is its rename. Deletions must come first."""
    counts: dict[str, int] = defaultdict(int)
    for change in changes:
        counts[change.path] += 1
    deleted, rest = list[Changed](), list[Changed]()
    for change in changes:
        (deleted if not change.after.mode and counts[change.path] == 1 else rest).append(change)
    sources: dict[tuple[int, str], list[str]] = defaultdict(list)
    for change in reversed(deleted):
        sources[change.before.mode, change.before.id].append(change.path)
    for place, change in enumerate(rest):
        found = sources[change.after.mode, change.after.id]
        if found and change.after.id and not change.before.mode:
            rest[place] = replace(change, source=found.pop())
    return (*deleted, *rest)
