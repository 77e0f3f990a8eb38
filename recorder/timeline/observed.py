"""Gives a step the changes that a comparison of the files found, in place of what it was asked."""

from collections.abc import Iterator

from msgspec.structs import replace

from recorder.model.events import Observed, Result
from recorder.model.paths import is_outside
from recorder.model.reasons import Reason
from recorder.model.steps import Action, Effect, Lines, Step, Touch, Verb
from recorder.timeline.file_history import changed_files, touches_in

_VERBS = list(Verb)
_ONLY_SHOW = frozenset(_VERBS[_VERBS.index(Verb.VIEW_PR) : _VERBS.index(Verb.PRINT) + 1])


def with_observed(step: Step, observed: Observed, *, is_command: bool) -> Step:
    touches = [*_left_of(step, observed, is_command=is_command), *observed.touches]
    if observed.gap:
        touches.append(Touch("", Effect.UNKNOWN, reason=observed.gap))
    action = step.action or Action(Verb.TOOL)
    if not is_command and changed_files(step):
        action = replace(action, lines=action.lines or observed.lines)
    elif observed.touches:
        action = _changing(action, observed.paths, observed.lines)
    else:
        action = replace(action, changes=False)
    return replace(step, action=action, touches=tuple(touches), is_observed=True)


def with_compared(step: Step, result: Result) -> Step:
    """The agent itself compared the files around this command."""
    action, touches = replace(step.action or Action(Verb.RUN), changes=False), step.touches
    if any(touch.path for touch in touches):
        action = _changing(action, result.paths or (), result.lines)
    if result.compared == "some":
        touches = (*touches, Touch("", Effect.UNKNOWN, reason=Reason.COMMAND))
    return replace(step, action=action, touches=touches, is_observed=True)


def _changing(action: Action, paths: tuple[str, ...], lines: Lines | None) -> Action:
    """A command such as `cat a > b` is no longer named for reading."""
    verb = Verb.EDIT if action.verb in _ONLY_SHOW else action.verb
    return replace(action, verb=verb, changes=True, paths=paths, lines=lines)


def _left_of(step: Step, observed: Observed, *, is_command: bool) -> Iterator[Touch]:
    """What still counts of the step's own touches."""
    for touch in touches_in(step):
        if is_outside(touch.path) or (not touch.path and touch.reason in (None, Reason.BACKGROUND)):
            yield touch
        elif touch.path not in observed.unwatched:
            if touch.effect is Effect.EDIT:
                yield replace(touch, effect=Effect.SUPERSEDED)
        elif not is_command:
            yield touch
        elif touch.effect in (Effect.REMOVE, Effect.REMOVE_ANY, Effect.MOVE):
            yield Touch(touch.path, Effect.REMOVE_ANY)  # It may be one that a tool had written.
