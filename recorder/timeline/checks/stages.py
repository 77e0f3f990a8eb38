"""Splits a command line into its pipelines, and tells which of them passed and which failed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from recorder.model.checks import DELIVERY, Kind
from recorder.model.steps import KINDS, Verb
from recorder.timeline.checks.counts import RunnerCounts
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.checks.tools import BY_COMMAND, TOOLS
from recorder.timeline.commands import Command, Part
from recorder.timeline.shell import Nesting, SimpleCommand

_NO_RESULT = (126, 127, 130, 143)
"""It could not be started, or was ended from outside."""

_HARDLY_FAILS = frozenset("cd export set source . eval echo printf true : sleep pwd mkdir".split())
_FIND_THEIR_ROOT = {program for tool in TOOLS if tool.finds_root for program in tool.programs}
_HEAD_LINES = 10
_STATUS = r"\$\?|\$\{(?:PIPESTATUS\[0\]|pipestatus\[1\])\}"
_GREPS = ("grep", "egrep", "rg")
_NO_TOTAL = ("go test", "cargo test", "TAP")
"""These runners print results as they go, so a part of their output can look like all of it."""


@dataclass(eq=False)
class Stage:
    """A pipeline, known by its check or else its first command."""

    parts: tuple[Part, ...]
    folder: str
    then: str
    is_masked: bool
    """Its exit status is lost, mostly to a later command in the pipe."""
    can_fail: bool
    grep: str
    head: int
    """Only so many first lines of its output are shown, if it is not 0."""
    tail: int
    """Only so many last lines are."""
    is_hidden: bool
    """Its output goes to a file, or through a filter that may drop a failure."""
    echo: str
    """What it prints, if it is an `echo`."""
    has_script: bool
    """It is given a heredoc."""
    pieces: int
    """How many of the line's simple commands lie before its end."""
    is_conditional: bool = False
    """The line can succeed though this failed or never ran, as in a loop or after `||`."""
    starts_tests: bool = False
    """It does so even if their result does not count."""
    counts: RunnerCounts | None = None
    """Its own, if several stages run tests and their summaries can be told apart."""
    passed: bool | None = None
    is_silent: bool = False
    """It printed nothing behind a pipe, which suggests that it passed and does not show it."""
    is_quiet: bool = False
    """Among the output of other commands, nothing says that it failed."""

    @property
    def kinds(self) -> list[Kind]:
        return [KINDS[part.verb] for part in self.parts if part.verb in KINDS]

    @property
    def tools(self) -> list[tuple[Kind, str]]:
        """Its checks. The tool behind a task is not known."""
        return [(KINDS[p.verb], "" if p.task else p.tool) for p in self.parts if p.verb in KINDS]

    @property
    def is_task(self) -> bool:
        return any(part.task for part in self.parts)


def stages_of(command: Command, folder: str, root: str) -> Iterator[Stage]:
    pieces = iter([piece for piece in command.pieces if not piece[0].is_substituted])
    places = {id(simple): place for place, (simple, _) in enumerate(command.pieces, 1)}
    pipefail = stashed = False
    before: Stage | None = None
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
        nesting = pipe[0].nesting
        is_piped = (bool(pipe[1:]) or nesting is Nesting.PIPED) and not pipefail
        from_root = root and words[0] in _FIND_THEIR_ROOT and not simple.folder
        stage = Stage(
            # With the changes put away, a check says how things were before the session.
            parts=tuple(part for part in parts if not stashed or KINDS.get(part.verb) in DELIVERY),
            folder=posixpath.join(root if from_root else folder, simple.folder),
            then=pipe[-1].then,
            is_masked=is_piped or nesting >= Nesting.NOTHING,
            can_fail=pipe[-1].words[0] in _GREPS if is_piped else _can_fail(pipe[0], parts),
            grep=" ".join(greps),
            head=next((_lines_of(s.words) for s in pipe[1:] if s.words[0] == "head"), 0),
            tail=next((_lines_of(s.words) for s in pipe[1:] if s.words[0] == "tail"), 0),
            is_hidden=any(s.writes for s in pipe) or not all(map(_passes_failures, pipe[1:])),
            echo=" ".join(words[1:]) if words[0] == "echo" and not pipe[1:] else "",
            has_script=simple.has_heredoc,
            pieces=places[id(pipe[-1])],
            starts_tests=any(part.verb is Verb.TEST for part in parts),
            is_conditional=nesting is not Nesting.NONE,
        )
        # After `pnpm test || npm test`, one of the two has passed.
        stage.is_conditional |= bool(before and before.then == "||" and before.kinds != stage.kinds)
        yield (before := stage)


def _passes_failures(simple: SimpleCommand) -> bool:
    """Whether a command in a pipe lets at least one line about a failure through."""
    program, said = simple.words[0], " ".join(simple.words[1:])
    if program in _GREPS:
        return bool(re.match(r"-\w*v", said)) != bool(re.search(r"(?i)error|fail", said))
    return program in ("head", "tail", "tee", "cat")


def _lines_of(head: list[str]) -> int:
    number = re.search(r"\d{1,9}", " ".join(head))
    return int(number[0]) if number else _HEAD_LINES


def _can_fail(simple: SimpleCommand, parts: tuple[Part, ...]) -> bool:
    """Whether it is a likely cause of a failure. If it is the cause, its message tells."""
    harmless = (Verb.STAGE, Verb.WRITE, Verb.VIEW_HISTORY)
    only_harmless = parts and all(p.verb in harmless or p.tool == "git status" for p in parts)
    return not (only_harmless or simple.words[0] in _HARDLY_FAILS or simple.words == ["exit", "0"])


def judge(
    stages: list[Stage], signs: OutputSigns, counts: RunnerCounts, exit_code: int | None
) -> None:
    """Sets `passed` on each stage whose result can be told."""
    _share_summaries(stages, signs, counts)
    for stage in stages:
        if not stage.counts:
            stage.passed = _by_output(stage, stages, signs, counts)
        elif tests := stage.counts.tests:
            stage.passed = not tests.failed if tests.failed or not signs.has_crashed() else None
        elif not (counts.tests and counts.tests.failed):  # Or the signs of failure are another's.
            stage.passed = _by_output(stage, stages, signs, stage.counts)
    if exit_code is not None:
        _by_exit_status(stages, signs, exit_code)
    _by_echoed_status(stages, signs)


def _share_summaries(stages: list[Stage], signs: OutputSigns, counts: RunnerCounts) -> None:
    """Otherwise the last stage that runs tests answers for all of them."""
    testing = [stage for stage in stages if stage.starts_tests or Kind.TESTS in stage.kinds]
    if not (counts.tests and testing[1:]) or any({*s.kinds} - {Kind.TESTS} for s in testing):
        return
    is_explained = counts.tests.failed or not signs.failed(Kind.TESTS)
    runners = (own.runner for own in counts.each)
    if len(testing) == len(counts.each) and is_explained and all(map(_may_print, testing, runners)):
        for stage, own in zip(testing, counts.each, strict=True):
            stage.counts = own
    elif counts.runner:
        printers = [stage for stage in testing if _may_print(stage, counts.runner)]
        if printers and printers[-1] is not testing[-1]:
            printers[-1].counts, testing[-1].counts = counts, RunnerCounts()


def _may_print(stage: Stage, runner: str) -> bool:
    """A runner with a summary of its own prints no other's."""
    rows = (BY_COMMAND[tool] for _, tool in stage.tools if tool in BY_COMMAND)
    return all(row.name == runner or not row.summaries for row in rows)


def _by_output(
    stage: Stage, stages: list[Stage], signs: OutputSigns, counts: RunnerCounts
) -> bool | None:
    own = [kind for kind in stage.kinds if _last_with(kind, stages) is stage]
    failed = [kind for kind in stage.kinds if shows_failure(kind, signs, counts)]
    if any(_to_blame(kind, stages, signs) is stage for kind in failed):
        return False
    if not {*failed}.isdisjoint(own):
        return None
    is_counted = Kind.TESTS in own and bool(counts.tests and counts.tests.passed)
    is_cut = 0 < stage.head <= signs.lines
    if Kind.TESTS in own and signs.has_crashed():
        return None
    # A task may go on after a runner's summary, to other packages or other checks.
    if stage.is_masked and [other for other in stages if other.is_task] == [stage]:
        is_alone = not (stage.grep or any(other.parts for other in stages if other is not stage))
        if signs.task_failed() or (is_cut and is_alone):
            return None
    if is_counted and counts.runner not in _NO_TOTAL:
        return True
    if is_cut or (stage.is_task and signs.task_failed()):
        return None
    # Go's lines of success each speak for one package, and a filter can hide the others.
    if Kind.TESTS in own and stage.grep and not re.search(r"(?i)fail| -\w*v", stage.grep):
        return None
    is_shown = any(
        signs.passed(kind, tool)
        for kind, tool in stage.tools
        if kind in own or (kind is Kind.LINT and not failed and _is_only(tool, stage, stages))
    )
    is_shown |= any(signs.task_passed(p.tool, p.task.name) for p in stage.parts if p.task and own)
    return True if is_counted or is_shown else None


def _last_with(kind: Kind, stages: list[Stage]) -> Stage:
    return next(stage for stage in stages[::-1] if kind in stage.kinds)


def _is_only(tool: str, stage: Stage, stages: list[Stage]) -> bool:
    """Whether no other stage can have printed that linter's lines."""
    others = {one for s in stages if s is not stage for kind, one in s.tools if kind is Kind.LINT}
    return tool in BY_COMMAND and others.isdisjoint((tool, ""))


def _to_blame(kind: Kind, stages: list[Stage], signs: OutputSigns) -> Stage:
    """Of several linters, it is the last whose own lines say so. Otherwise it is just the last."""
    known = (
        stage
        for stage in stages[::-1]
        if any(of is kind is Kind.LINT and signs.failed(kind, tool) for of, tool in stage.tools)
    )
    return next(known, _last_with(kind, stages))


def shows_failure(kind: Kind, signs: OutputSigns, counts: RunnerCounts) -> bool:
    if kind is Kind.TESTS and counts.tests and counts.tests.failed:
        return True
    if kind in DELIVERY and signs.passed(kind):  # It worked the second time.
        return False
    return signs.failed(kind)


def _by_exit_status(stages: list[Stage], signs: OutputSigns, code: int) -> None:
    """The status is that of the last chain of `&&`. What it cannot tell is left to the output."""
    start = max((at + 1 for at, stage in enumerate(stages[:-1]) if stage.then != "&&"), default=0)
    chain = stages[start:] if stages and stages[-1].then == ";" else []
    ran = stages
    if not code:
        for stage in chain:
            # Tests that failed have failed, whatever a script around them makes of it.
            is_told = Kind.TESTS in stage.kinds and stage.passed is not None
            if not (is_told or stage.is_masked or stage.is_conditional):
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
        if code in _NO_RESULT or never_ran or suspect.grep:  # With pipefail, grep can fail too.
            return
        suspect.passed, shown = False, chain.index(suspect)
    for stage in chain[: reached if shown is None else shown]:
        if not (stage.is_masked or stage.is_conditional):
            stage.passed = True
    if shown is not None:
        for stage in chain[shown + 1 :]:
            stage.passed = None


def _read_quiet(ran: list[Stage], stages: list[Stage], signs: OutputSigns) -> None:
    """Judges the checks that ran with their status hidden, and printed none of their own signs."""
    skipped = False
    for stage in ran:
        is_open = not skipped and stage.passed is None and stage.then != "&"
        skipped = stage.then == "&&" and (
            skipped or (stage.passed is False and not stage.is_masked)
        )
        if not is_open or any(map(signs.never_ran, stage.kinds)):
            continue
        if not stage.kinds:  # A formatter mends what it had complained of, whatever it prints.
            stage.is_quiet = not signs.never_ran(Kind.LINT)
        elif stage.is_task and signs.task_failed():
            alone = [other for other in stages if other.is_task and not other.passed] == [stage]
            is_named = any(signs.task_failed(p.task.name) for p in stage.parts if p.task)
            stage.passed = False if alone or is_named else None
        elif Kind.TESTS not in stage.kinds:
            if not stage.grep and {*DELIVERY}.isdisjoint(stage.kinds):
                stage.is_silent = signs.is_silent({other.echo.strip() for other in stages})
            is_seen = not (stage.is_hidden or 0 < stage.head <= signs.lines)
            has_company = any(s is not stage and (s.can_fail or s.parts) for s in stages)
            stage.is_quiet = is_seen and has_company and not any(map(signs.failed, stage.kinds))


def _by_echoed_status(stages: list[Stage], signs: OutputSigns) -> None:
    """Reads `check; echo "exit $?"` and `check && echo OK || echo FAILED`."""
    for stage, following in pairwise(stages):
        if not (stage.kinds and following.echo) or stage.then not in ("&&", ";"):
            continue
        before, *after = re.split(_STATUS, following.echo)
        if stage.is_masked and not (after and "$?" not in following.echo):
            continue
        if [s.echo for s in stages].count(following.echo) > 1:
            continue
        if len(after) == 1:
            codes = signs.line_like(
                rf"{re.escape(before.lstrip())}(\d{{1,3}}){re.escape(after[0])}"
            )
            code = int(codes[0]) if len(codes) == 1 else None
        else:
            code = 0 if stage.then == "&&" and signs.line_like(re.escape(before)) else None
        if code == 0 and stage.passed is None and not stage.is_conditional:
            stage.passed = True
        elif code and code not in _NO_RESULT and not any(map(signs.never_ran, stage.kinds)):
            is_alone = not any(s.then == "&&" and s.can_fail for s in stages[: stages.index(stage)])
            is_greps = stage.grep and "$?" in following.echo
            stage.passed = False if is_alone and not is_greps else stage.passed
