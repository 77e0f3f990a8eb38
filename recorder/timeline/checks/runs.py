"""Reads from one command line, its exit status and its output how each check in it went.

A check whose result cannot be told gives no run, so it neither raises nor clears an alarm.
"""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Kind, Run
from recorder.model.steps import KINDS, Verb
from recorder.timeline.checks.counts import RunnerCounts
from recorder.timeline.checks.scopes import scope_of
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.checks.stages import Stage, judge, shows_failure, stages_of
from recorder.timeline.checks.tools import BY_COMMAND, name_of
from recorder.timeline.commands import Command, Part, name_command

_MAX_STAGES = 100


def has_checks(command: Command) -> bool:
    return any(
        part.verb in KINDS
        or part.verb is Verb.FORMAT
        or part.tool == "git status"
        or (part.task and part.task.is_gate)
        for _, parts in command.pieces
        for part in parts
    )


def read_runs(
    command: Command, folders: tuple[str, str], output: str, counts: RunnerCounts, exit_code: int
) -> tuple[Run, ...]:
    """`counts` are those in the output, and `folders` the line's first and the project's."""
    folder, root = folders
    signs, stages = OutputSigns(output), list(stages_of(command, folder, root))[-_MAX_STAGES:]
    for stage in stages:
        stage.parts = tuple(inner for p in stage.parts for inner in _seen_through(p, signs, counts))
    if counts.tests and not any(Kind.TESTS in stage.kinds for stage in stages):
        for stage in [s for s in stages if any(part.may_test for part in s.parts)][-1:]:
            stage.parts += (stage.parts[0]._replace(verb=Verb.TEST),)
    judge(stages, signs, counts, exit_code)
    testing = [stage for stage in stages if Kind.TESTS in stage.kinds]
    runs = [
        run
        for stage in stages
        if stage.passed is not None
        for run in _runs(stage, signs, counts if stage in testing[-1:] else None, root)
    ]
    if any(run.passed and run.kind in (Kind.COMMIT, Kind.PUSH) for run in runs):
        runs = [*_passed_in_hooks(signs, root), *runs] if all(r.passed for r in runs) else runs
    elif signs.is_all_committed():
        runs.append(Run(kind=Kind.COMMIT, tool="git commit", passed=True, implied=True))
    return tuple(runs)


def _passed_in_hooks(signs: OutputSigns, root: str) -> Iterator[Run]:
    """Git would have stopped if a check in one of its hooks had failed."""
    for part in _echoed(signs):
        if kind := KINDS.get(part.verb):
            tool = name_of(part.tool)
            yield Run(
                kind=kind,
                tool=tool,
                passed=True,
                scope=scope_of(kind, part, root, root),
                implied=True,
            )


def _echoed(signs: OutputSigns, task: str = "") -> list[Part]:
    """What a task runner says that it ran."""
    return [
        part
        for line in signs.echoed(task)
        for _, parts in name_command(line).pieces
        for part in parts
        if not part.task and KINDS.get(part.verb) not in DELIVERY
    ]


def _seen_through(part: Part, signs: OutputSigns, counts: RunnerCounts) -> Iterator[Part]:
    """A task, as the checks that its runner says that it ran."""
    if not part.task or not (part.verb in KINDS or part.task.is_gate or part.verb is Verb.FORMAT):
        yield part
        return
    inner = [
        found
        for found in _echoed(signs, part.task.name)
        if found.verb is part.verb or found.verb in KINDS
    ]
    alike = [found for found in inner if found.verb is part.verb]
    if part.task.is_gate or (inner and not alike and part.verb is Verb.BUILD):
        verbs = [found.verb for found in inner]
        if counts.tests:
            verbs.append(Verb.TEST)
        verbs += [v for v, kind in KINDS.items() if kind not in DELIVERY and signs.failed(kind)][:1]
        for verb in dict.fromkeys(verbs or [Verb.BUILD]):
            tool = next((found.tool for found in inner if found.verb is verb), part.tool)
            yield part._replace(verb=verb, program=tool)
    else:
        yield part._replace(program=alike[0].tool if len(alike) == 1 else part.tool)


def _runs(
    stage: Stage, signs: OutputSigns, counts: RunnerCounts | None, root: str
) -> Iterator[Run]:
    passed = bool(stage.passed)
    shown = [k for k in stage.kinds if shows_failure(k, signs, counts or RunnerCounts())]
    for part in stage.parts:
        kind = Kind.LINT if part.verb is Verb.FORMAT else KINDS.get(part.verb)
        if not kind or (part.verb is Verb.FORMAT and not passed):
            continue
        tests = counts.tests if counts and kind is Kind.TESTS else None
        tool = part.program if part.task else part.tool
        if tests and counts and (part.task or not part.tool or part.may_test):
            tool = counts.runner or tool
        scope = scope_of(kind, part, stage.folder, root)
        # Only what the pattern matches was seen.
        if stage.grep and not (tests or signs.packages("ok")):
            scope = replace(scope, filters=(*scope.filters, stage.grep))
        task = f"{part.tool} {part.task.name}" if part.task else ""
        run = Run(kind=kind, tool=name_of(tool), passed=passed, scope=scope, tests=tests, task=task)
        if kind is Kind.LINT and not (passed or stage.is_masked or scope.package):
            files = (posixpath.normpath(posixpath.join(stage.folder, f)) for f in signs.files())
            run = replace(run, faulty=tuple(files))
        if counts and kind is Kind.TESTS and (signs.packages("ok") or signs.packages("FAIL")):
            faulty, sound = signs.packages("FAIL"), signs.packages("ok")
            run = replace(run, tool="go test", faulty=faulty, sound=sound)
        if part.verb is Verb.FORMAT:
            variant = "format" if part.task else ""
            yield replace(run, implied=True, scope=replace(scope, variant=variant))
        elif passed and part.task and part.task.is_gate and tool == part.tool and not tests:
            yield replace(run, implied=True)  # Nothing shows which checks it ran.
        elif passed or kind in shown or (not shown and kind is stage.kinds[-1]):
            yield run
        elif tests:
            yield replace(run, passed=True)
        if not passed:
            continue
        for other in BY_COMMAND[run.tool].implies if run.tool in BY_COMMAND else ():
            yield Run(
                kind=KINDS[BY_COMMAND[other].verb],
                tool=other,
                passed=True,
                scope=replace(scope, filters=()),
                implied=True,
            )
