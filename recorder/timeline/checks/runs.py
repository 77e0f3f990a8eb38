"""Reads from one command line, its exit status and its output how each check in it went.

A check whose result cannot be told gives no run, so it neither raises nor clears an alarm.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Kind, Run
from recorder.model.file_kinds import is_code
from recorder.model.findings import Log
from recorder.model.steps import KINDS, Verb
from recorder.timeline.checks.counts import RunnerCounts, read_counts
from recorder.timeline.checks.scopes import scope_of
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.checks.stages import Stage, judge, shows_failure, stages_of
from recorder.timeline.checks.tools import BY_COMMAND, TASK_RUNNERS, name_of
from recorder.timeline.commands import Command, Part, name_command

_MAX_STAGES = 100
_ENDS_WITH_STATUS = re.compile(r"(?i)(?:exit(?:.?code)?|status|\brc)[=: ]+(\d{1,3})\s*\Z")
_SCRATCH = re.compile(r"(?:/private)?/tmp/")
_BACKUP = re.compile(rf"^{_SCRATCH.pattern}|\.(?:orig|bak|backup)$")
_EXITS_WITH_ZERO = re.compile(
    r"--exit-zero(?!-)|exit-code[= ]0|--ignore-errors|--fail-never|--soft-fail|failure\.ignore"
)
_CONFIGURED = re.compile(r"(?:^| )(?:-c|--config)\b")


def has_checks(command: Command) -> bool:
    return any(
        part.verb in KINDS or part.verb is Verb.FORMAT or part.tool == "git status"
        for _, parts in command.pieces
        for part in parts
    )


def read_runs(
    command: Command,
    folders: tuple[str, str],
    output: str,
    counts: RunnerCounts,
    *,
    exit_code: int | None,
    last_writer: int,
) -> tuple[Run, ...]:
    """`counts` are those in the output, and `folders` the line's first and the project's.

    `exit_code` is None if the agent did not record it, and then only the output tells.
    `last_writer` is the place of the last of its simple commands that may write source, or -1.
    """
    folder, root = folders
    signs, stages = OutputSigns(output), list(stages_of(command, folder, root))[-_MAX_STAGES:]
    asked = Counter(part.verb for stage in stages for part in stage.parts)
    for stage in stages:
        stage.is_masked |= exit_code is None or (not exit_code and _hides_failure(stage, signs))
        seen = (_seen_through(p, stage, signs, counts, exit_code or 0, asked) for p in stage.parts)
        stage.parts = tuple(chain.from_iterable(seen))
    if counts.tests and not any(Kind.TESTS in stage.kinds for stage in stages):
        for stage in [s for s in stages if any(part.may_test for part in s.parts)][-1:]:
            # A script that writes source and runs the tests may be trying a fault on them.
            if not (counts.tests.failed and stage.has_script and last_writer + 1 >= stage.pieces):
                stage.parts += (stage.parts[0]._replace(verb=Verb.TEST),)
    if counts.tests and counts.tests.failed and _tries_a_fault(command, stages):
        return ()
    judge(stages, signs, counts, exit_code)
    testing = [stage for stage in stages if Kind.TESTS in stage.kinds]
    runs = [
        replace(run, implied=run.implied or stage.passed is None, is_followed=is_followed)
        for stage in stages
        if stage.passed is not None or stage.is_silent or stage.is_quiet
        for is_followed in [last_writer >= stage.pieces]
        for run in _runs(
            stage, signs, stage.counts or (counts if stage in testing[-1:] else None), root
        )
        if not (run.passed and _ran_nothing(run, signs, counts))
    ]
    if any(run.passed and run.kind in (Kind.COMMIT, Kind.PUSH) for run in runs):
        runs = [*_passed_in_hooks(signs, root), *runs] if all(r.passed for r in runs) else runs
    elif signs.is_all_committed():
        runs.append(Run(kind=Kind.COMMIT, tool="git commit", passed=True, implied=True))
    return tuple(runs)


def _hides_failure(stage: Stage, signs: OutputSigns) -> bool:
    """Whether an option, or the script behind a task, makes it exit with 0 whatever it finds."""
    for part in stage.parts if stage.kinds else ():
        scripts = _scripts_of(part.tool, signs) if part.task else []
        if _EXITS_WITH_ZERO.search(" ".join(part.arguments)):
            return True
        if "--if-present" in part.arguments and not scripts:
            return True
        for script in scripts:
            last = max(
                (at for at, one in enumerate(script) if one.can_fail or one.kinds), default=0
            )
            is_lost = script[last].is_masked or (script[last].then != "&&" and script[last + 1 :])
            if is_lost and (script[last].kinds or not scripts[1:]):
                return True
    return stage.is_task and signs.has_ignored_error()


def _scripts_of(runner: str, signs: OutputSigns) -> list[list[Stage]]:
    """JavaScript's package managers print each script whole before they run it."""
    if not (runner in TASK_RUNNERS and BY_COMMAND[runner].is_javascript):
        return []
    scripts = (list(stages_of(name_command(line), "", "")) for line in signs.echoed())
    return list(filter(None, scripts))


def _ran_nothing(run: Run, signs: OutputSigns, counts: RunnerCounts) -> bool:
    """Many tools exit with 0 when they find nothing to check."""
    if run.kind in DELIVERY or (run.kind is Kind.TESTS and counts.tests):
        return False
    if not run.task:
        return signs.ran_nothing(run.kind, run.tool)
    scripts = _scripts_of(run.task.partition(" ")[0], signs)
    is_placeholder = scripts and not any(s.can_fail or s.kinds for one in scripts for s in one)
    return bool(is_placeholder) or signs.found_no_target() or signs.ran_nothing(run.kind)


def _tries_a_fault(command: Command, stages: list[Stage]) -> bool:
    """Whether it puts a file back after the tests, as after breaking it on purpose to try them."""
    lines = [simple.words for simple, _ in command.pieces]
    first = next((stage.pieces for stage in stages if Kind.TESTS in stage.kinds), len(lines))
    # A function that puts the file back may be defined before the tests.
    has_backup = any(words[0] == "cp" and _BACKUP.search(words[-1]) for words in lines)
    for program, *rest in lines[0 if has_backup else first :]:
        is_copy = program in ("cp", "mv") and any(map(_BACKUP.search, rest[-2:-1]))
        is_from_git = program == "git" and rest[:1] in (["checkout"], ["restore"])
        if (is_copy or is_from_git) and (is_code(rest[-1]) or (is_copy and "$" in rest[-1])):
            return True
    return False


def _passed_in_hooks(signs: OutputSigns, root: str) -> Iterator[Run]:
    """Git would have stopped if a check in one of its hooks had failed."""
    for part in _echoed(signs):
        if kind := KINDS.get(part.verb):
            scope = scope_of(kind, part, root, root)
            if not scope.is_picked:  # A script such as `bun test src` is the project's whole suite.
                scope = scope_of(kind, part._replace(arguments=()), root, root)
            yield Run(kind=kind, tool=name_of(part.tool), passed=True, scope=scope, implied=True)


def _echoed(signs: OutputSigns, task: str = "") -> list[Part]:
    """What a task runner says that it ran."""
    return [
        part
        for line in signs.echoed(task)
        for _, parts in name_command(line).pieces
        for part in parts
        if not part.task and KINDS.get(part.verb) not in DELIVERY
    ]


def _seen_through(
    part: Part,
    stage: Stage,
    signs: OutputSigns,
    counts: RunnerCounts,
    exit_code: int,
    asked: Counter[Verb],
) -> Iterator[Part]:
    """A task, as the checks that its runner says that it ran. `asked` counts the line's verbs."""
    if not part.task or not (part.verb in KINDS or part.verb is Verb.FORMAT):
        yield part
        return
    inner = [
        found
        for found in _echoed(signs, part.task.name)
        if found.verb is part.verb or found.verb in KINDS
    ]
    alike = [found for found in inner if found.verb is part.verb]
    is_another_check = not alike and any(found.verb not in asked for found in inner)
    if part.verb is Verb.GATE or (part.verb is Verb.BUILD and is_another_check):
        verbs = [found.verb for found in inner]
        if counts.tests or signs.packages("ok"):
            verbs.append(Verb.TEST)
        verbs += [v for v, kind in KINDS.items() if kind not in DELIVERY and signs.failed(kind)][:1]
        if stage.is_masked and not verbs:  # Only the checks that show their success have passed.
            verbs = [v for v in (Verb.LINT, Verb.TYPECHECK, Verb.BUILD) if signs.passed(KINDS[v])][
                :1
            ]
        has_failed = exit_code or (stage.is_masked and signs.task_failed())
        if has_failed and part.verb is Verb.GATE:  # What it does not show may be what failed.
            verbs.append(Verb.GATE)
        for verb in dict.fromkeys(verbs or [part.verb]):
            tool = next((found.tool for found in inner if found.verb is verb), part.tool)
            yield part._replace(verb=verb, program=tool)
    else:
        is_sure = len(alike) == asked[part.verb] == 1
        yield part._replace(program=alike[0].tool if is_sure else part.tool)


def _runs(
    stage: Stage, signs: OutputSigns, counts: RunnerCounts | None, root: str
) -> Iterator[Run]:
    passed = stage.passed is not False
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
        is_scratch = scope.paths and all(map(_SCRATCH.match, scope.paths))
        if is_scratch and not _SCRATCH.match(f"{stage.folder}/"):
            continue  # It only tries the tool out.
        # Only what the pattern matches was seen.
        if stage.grep and not (passed or tests or signs.packages("ok")):
            scope = replace(scope, filters=(*scope.filters, stage.grep), is_picked=True)
        task = f"{part.tool} {part.task.name}".strip() if part.task else ""
        run = Run(kind=kind, tool=name_of(tool), passed=passed, scope=scope, tests=tests, task=task)
        is_only_quiet = stage.passed is None and not stage.is_silent
        run = replace(run, by_signs=is_only_quiet or (kind in shown and not passed))
        if tests and tests.passed and not tests.failed and scope.is_picked:
            # A part of the tests cannot reach the coverage that is asked of all.
            run = replace(run, passed=True, by_signs=False) if signs.lacks_coverage() else run
        is_whole = not (stage.is_masked and (stage.grep or signs.lines >= stage.head + stage.tail))
        if kind is Kind.LINT and is_whole and not (passed or scope.package):
            files = (posixpath.normpath(posixpath.join(stage.folder, f)) for f in signs.files())
            run = replace(run, faulty=tuple(files))
        if counts and kind is Kind.TESTS:
            run = _with_files(run, part, stage, signs, root)
        if part.verb is Verb.FORMAT:
            variant = "format" if part.task else ""
            yield replace(run, implied=True, scope=replace(scope, variant=variant))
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
                by_signs=is_only_quiet,
            )


def runs_asked_for(command: Command, folders: tuple[str, str]) -> tuple[Run, ...]:
    """The runs that the line would give if all of it passed, without its commits and pushes."""
    stages = list(stages_of(command, *folders))[-_MAX_STAGES:]
    for stage in stages:
        stage.passed = True
    runs = (run for stage in stages for run in _runs(stage, OutputSigns(""), None, folders[1]))
    return tuple(run for run in runs if not run.implied and run.kind not in DELIVERY)


def read_log(name: str, text: str, *, is_filtered: bool) -> Log | None:
    """What a file of output says, if anything, without knowing which command wrote it."""
    signs, counts = OutputSigns(text), read_counts(text)
    kinds = [kind for kind in Kind if kind not in DELIVERY]
    failed = [kind for kind in kinds if shows_failure(kind, signs, counts)]
    passed = [] if is_filtered else [kind for kind in kinds if signs.passed(kind)]
    passed += [Kind.TESTS] if counts.tests and counts.tests.passed else []
    if signs.task_failed() or signs.has_crashed():
        passed = []
    passed = [kind for kind in kinds if kind in passed and kind not in failed]
    status = _ENDS_WITH_STATUS.search(text[-100:])
    if not (counts.tests or failed) and signs.ran_nothing(Kind.TESTS):
        return None
    if not (failed or passed or status):
        return None
    code = int(status[1]) if status else None
    return Log(name, tuple(passed), tuple(failed), counts.tests, counts.runner, exit_code=code)


def _with_files(run: Run, part: Part, stage: Stage, signs: OutputSigns, root: str) -> Run:
    """Notes which test files failed, or which ones a task evidently ran."""
    if signs.packages("ok") or signs.packages("FAIL"):
        return replace(
            run, tool="go test", faulty=signs.packages("FAIL"), sound=signs.packages("ok")
        )
    if not run.passed:
        return replace(run, red_files=signs.test_files(passed=False))
    if not part.task or run.scope.is_picked:
        return run
    echoed = [one for one in _echoed(signs, part.task.name) if one.verb is Verb.TEST]
    plain = [one for one in echoed if not _CONFIGURED.search(" ".join(one.arguments))]
    scopes = [scope_of(Kind.TESTS, one, stage.folder, root) for one in plain]
    folders = [path for scope in scopes if not scope.filters for path in scope.paths]
    return replace(run, ran_files=(*signs.test_files(passed=True), *folders))
