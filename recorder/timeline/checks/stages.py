"""Splits a command line into its pipelines, and tells which of them passed and which failed."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from recorder.model.checks import DELIVERY, Kind
from recorder.model.steps import KINDS, Verb
from recorder.timeline.checks.counts import RunnerCounts
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.checks.tools import TOOLS
from recorder.timeline.commands import Command, Part
from recorder.timeline.shell import SimpleCommand

_NO_RESULT = (126, 127, 130, 143)
"""It could not be started, or was ended from outside."""

_HARDLY_FAILS = frozenset("cd export set source . eval echo printf true sleep pwd mkdir".split())
_FIND_THEIR_ROOT = {program for tool in TOOLS if tool.finds_root for program in tool.programs}
_GREPS = ("grep", "egrep", "rg")


@dataclass(eq=False)
class Stage:
    """A pipeline, known by its check or else its first command."""

    parts: tuple[Part, ...]
    folder: str
    then: str
    is_masked: bool
    """Its exit status is that of a later command in the pipe."""
    can_fail: bool
    grep: str
    passed: bool | None = None

    @property
    def kinds(self) -> list[Kind]:
        return [KINDS[part.verb] for part in self.parts if part.verb in KINDS]

    @property
    def is_task(self) -> bool:
        return any(part.task for part in self.parts)


def stages_of(command: Command, folder: str, root: str) -> Iterator[Stage]:
    pieces = iter([piece for piece in command.pieces if not piece[0].is_substituted])
    pipefail = stashed = False
    for simple, parts in pieces:
        pipe = [simple]
        while pipe[-1].then == "|" and (following := next(pieces, None)):
            pipe.append(following[0])
            if any(part.verb in KINDS for part in following[1]):  # What came before only feeds it.
                pipe, parts = pipe[-1:], following[1]
        words = pipe[0].words
        pipefail |= words[0] == "set" and "pipefail" in words
        if words[:2] == ["git", "stash"]:
            stashed = words[2:3] not in (["pop"], ["apply"], ["list"], ["show"], ["drop"])
        greps = [" ".join(s.words) for s in pipe[1:] if s.words[0] in _GREPS]
        is_masked = bool(pipe[1:]) and not pipefail
        from_root = root and words[0] in _FIND_THEIR_ROOT and not simple.folder
        yield Stage(
            # With the changes put away, a check says how things were before the session.
            parts=tuple(part for part in parts if not stashed or KINDS.get(part.verb) in DELIVERY),
            folder=posixpath.join(root if from_root else folder, simple.folder),
            then=pipe[-1].then,
            is_masked=is_masked,
            can_fail=pipe[-1].words[0] in _GREPS if is_masked else _can_fail(pipe[0], parts),
            grep=" ".join(greps),
        )


def _can_fail(simple: SimpleCommand, parts: tuple[Part, ...]) -> bool:
    """Whether it is a likely cause of a failure. If it is the cause, its message tells."""
    harmless = (Verb.STAGE, Verb.WRITE, Verb.VIEW_HISTORY)
    only_harmless = parts and all(p.verb in harmless or p.tool == "git status" for p in parts)
    return not (only_harmless or simple.words[0] in _HARDLY_FAILS)


def judge(stages: list[Stage], signs: OutputSigns, counts: RunnerCounts, exit_code: int) -> None:
    """Sets `passed` on each stage whose result can be told."""
    for stage in stages:
        stage.passed = _by_output(stage, stages, signs, counts)
    _by_exit_status(stages, signs, exit_code)


def _by_output(
    stage: Stage, stages: list[Stage], signs: OutputSigns, counts: RunnerCounts
) -> bool | None:
    """A sign that could be another stage's is given to the last of them."""
    own = [
        kind for kind in stage.kinds if next(s for s in stages[::-1] if kind in s.kinds) is stage
    ]
    if any(shows_failure(kind, signs, counts) for kind in own):
        return False
    if any(signs.passed(kind) or (kind is Kind.TESTS and counts.tests) for kind in own):
        return True
    return None


def shows_failure(kind: Kind, signs: OutputSigns, counts: RunnerCounts) -> bool:
    if kind is Kind.TESTS and counts.tests and counts.tests.failed:
        return True
    if kind in DELIVERY and signs.passed(kind):  # It worked the second time.
        return False
    return signs.failed(kind)


def _by_exit_status(stages: list[Stage], signs: OutputSigns, code: int) -> None:
    """The status is that of the last chain of `&&`. What it cannot tell is left to the output."""
    start = max((at + 1 for at, stage in enumerate(stages[:-1]) if stage.then != "&&"), default=0)
    chain = stages[start:] if stages and stages[-1].then != "&" else []
    ran = stages
    if not code:
        for stage in chain:
            # Tests that failed have failed, whatever a script around them makes of it.
            if not stage.is_masked and not (stage.passed is False and Kind.TESTS in stage.kinds):
                stage.passed = True
    else:
        _pin_failure(chain, signs, code)
        ran = stages[:start]
    _read_quiet(ran, stages, signs)


def _pin_failure(chain: list[Stage], signs: OutputSigns, code: int) -> None:
    # What shows a result has run, so all before it has passed.
    reached = max((at for at, s in enumerate(chain) if s.passed is not None), default=0)
    shown = next((at for at, s in enumerate(chain) if s.passed is False and not s.is_masked), None)
    suspects = [stage for stage in chain[reached:] if stage.can_fail]
    if suspects[1:] and suspects[0].passed:
        suspects = suspects[1:]
    if suspects[1:] and signs.task_failed():
        suspects = [stage for stage in suspects if stage.is_task]
    if shown is None and len(suspects) == 1 and not (suspect := suspects[0]).is_masked:
        never_ran = suspect.passed is None and any(map(signs.never_ran, suspect.kinds))
        if code in _NO_RESULT or never_ran:
            return
        suspect.passed, shown = False, chain.index(suspect)
    for stage in chain[: reached if shown is None else shown]:
        if not stage.is_masked:
            stage.passed = True
    if shown is not None:
        for stage in chain[shown + 1 :]:
            stage.passed = None


def _read_quiet(ran: list[Stage], stages: list[Stage], signs: OutputSigns) -> None:
    """Judges the checks that ran with their status hidden, and printed none of their own signs."""
    skipped = False
    for stage in ran:
        is_open = not skipped and stage.passed is None and stage.kinds and stage.then != "&"
        skipped = stage.then == "&&" and (
            skipped or (stage.passed is False and not stage.is_masked)
        )
        if not is_open or any(map(signs.never_ran, stage.kinds)):
            continue
        if stage.is_task and signs.task_failed():
            alone = [other for other in stages if other.is_task and not other.passed] == [stage]
            stage.passed = False if alone else None
        elif Kind.TESTS not in stage.kinds and not signs.mentions_trouble():
            stage.passed = True
