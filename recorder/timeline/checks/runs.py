"""Reads from one command line, its exit status and its output how each check in it went.

A check whose result cannot be told gives no run, so it neither raises nor clears an alarm.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from recorder.model import DELIVERY, Kind, Run, Verb
from recorder.timeline.checks.scopes import scope_of
from recorder.timeline.checks.signs import Signs
from recorder.timeline.commands import Command, Part, name_command
from recorder.timeline.runners import Counts

KINDS = {
    Verb.TEST: Kind.TESTS,
    Verb.LINT: Kind.LINT,
    Verb.TYPECHECK: Kind.TYPES,
    Verb.BUILD: Kind.BUILD,
    Verb.COMMIT: Kind.COMMIT,
    Verb.PUSH: Kind.PUSH,
    Verb.DEPLOY: Kind.DEPLOY,
}

_NO_RESULT = (126, 127, 130, 143)
"""It could not be started, or was ended from outside."""

_HARDLY_FAILS = frozenset("cd export set source . eval echo printf true sleep pwd mkdir".split())
_FIND_THEIR_ROOT = ("mise", "just", "task", "turbo", "nx", "bazel")
_SAME_TOOL = {"ruff check": "ruff", "gotestsum": "go test", "cargo nextest": "cargo test"}
_SAME_TOOL |= {"playwright test": "playwright", "npm t": "npm", "vue-tsc": "tsc", "tsgo": "tsc"}
_COMPILES = {
    "go test": ("go build",),
    "go vet": ("go build",),
    "mix test": ("mix compile",),
    "cargo test": ("cargo build", "cargo check"),
    "cargo build": ("cargo check",),
}


@dataclass(eq=False)
class _Stage:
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
    command: Command, folders: tuple[str, str], output: str, counts: Counts, exit_code: int
) -> tuple[Run, ...]:
    """`counts` are those in the output, and `folders` the line's first and the project's."""
    folder, root = folders
    signs, stages = Signs(output), list(_stages(command, folder, root))
    for stage in stages:
        stage.parts = tuple(inner for p in stage.parts for inner in _seen_through(p, signs, counts))
    if counts.tests and not any(Kind.TESTS in stage.kinds for stage in stages):
        for stage in [s for s in stages if any(part.may_test for part in s.parts)][-1:]:
            stage.parts += (stage.parts[0]._replace(verb=Verb.TEST),)
    for stage in stages:
        stage.passed = _by_output(stage, stages, signs, counts)
    _by_exit_status(stages, signs, exit_code)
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
        runs.append(Run(Kind.COMMIT, "git commit", True, implied=True))
    return tuple(runs)


def _passed_in_hooks(signs: Signs, root: str) -> Iterator[Run]:
    """Git would have stopped if a check in one of its hooks had failed."""
    for part in _echoed(signs):
        if kind := KINDS.get(part.verb):
            tool = _SAME_TOOL.get(part.tool, part.tool)
            yield Run(kind, tool, True, scope_of(kind, part, root, root), implied=True)


def _echoed(signs: Signs, task: str = "") -> list[Part]:
    """What a task runner says that it ran."""
    return [
        part
        for line in signs.echoed(task)
        for _, parts in name_command(line).pieces
        for part in parts
        if not part.task and KINDS.get(part.verb) not in DELIVERY
    ]


def _stages(command: Command, folder: str, root: str) -> Iterator[_Stage]:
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
        greps = [" ".join(s.words) for s in pipe[1:] if s.words[0] in ("grep", "egrep", "rg")]
        is_masked = bool(pipe[1:]) and not pipefail
        from_root = root and words[0] in _FIND_THEIR_ROOT and not simple.folder
        yield _Stage(
            # With the changes put away, a check says how things were before the session.
            tuple(part for part in parts if not stashed or KINDS.get(part.verb) in DELIVERY),
            posixpath.join(root if from_root else folder, simple.folder),
            pipe[-1].then,
            is_masked,
            can_fail=pipe[-1].words[0] in ("grep", "egrep", "rg")
            if is_masked
            else words[0] not in _HARDLY_FAILS,
            grep=" ".join(greps),
        )


def _seen_through(part: Part, signs: Signs, counts: Counts) -> Iterator[Part]:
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
        verbs = [found.verb for found in inner] + [Verb.TEST] * bool(counts.tests)
        verbs += [v for v, kind in KINDS.items() if kind not in DELIVERY and signs.failed(kind)][:1]
        for verb in dict.fromkeys(verbs or [Verb.LINT]):
            tool = next((found.tool for found in inner if found.verb is verb), part.tool)
            yield part._replace(verb=verb, program=tool)
    else:
        yield part._replace(program=alike[0].tool if len(alike) == 1 else part.tool)


def _by_output(stage: _Stage, stages: list[_Stage], signs: Signs, counts: Counts) -> bool | None:
    """A sign that could be another stage's is given to the last of them."""
    own = [
        kind for kind in stage.kinds if next(s for s in stages[::-1] if kind in s.kinds) is stage
    ]
    if any(_shows_failure(kind, signs, counts) for kind in own):
        return False
    if any(signs.passed(kind) or (kind is Kind.TESTS and counts.tests) for kind in own):
        return True
    return None


def _shows_failure(kind: Kind, signs: Signs, counts: Counts) -> bool:
    if kind is Kind.TESTS and counts.tests and counts.tests.failed:
        return True
    if kind in DELIVERY and signs.passed(kind):  # It worked the second time.
        return False
    return signs.failed(kind)


def _by_exit_status(stages: list[_Stage], signs: Signs, code: int) -> None:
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


def _pin_failure(chain: list[_Stage], signs: Signs, code: int) -> None:
    # What shows a result has run, so all before it has passed.
    reached = max((at for at, s in enumerate(chain) if s.passed is not None), default=0)
    shown = next((at for at, s in enumerate(chain) if s.passed is False and not s.is_masked), None)
    suspects = [stage for stage in chain[reached:] if stage.can_fail]
    if shown is None and suspects[1:] and suspects[0].passed:
        suspects = suspects[1:]
    if shown is None and len(suspects) == 1 and not (suspect := suspects[0]).is_masked:
        never_ran = suspect.passed is None and any(map(signs.never_ran, suspect.kinds))
        if code in _NO_RESULT or never_ran:
            return
        suspect.passed, shown = False, chain.index(suspect)
    for stage in chain[: reached if shown is None else shown]:
        if not stage.is_masked:
            stage.passed = True
    for stage in chain[shown + 1 :] if shown is not None else ():
        stage.passed = None


def _read_quiet(ran: list[_Stage], stages: list[_Stage], signs: Signs) -> None:
    """For checks that ran with their status hidden, and printed none of their own signs."""
    skipped = False
    for stage in ran:
        is_open = not skipped and stage.passed is None and stage.kinds and stage.then != "&"
        skipped = stage.then == "&&" and (
            skipped or (stage.passed is False and not stage.is_masked)
        )
        if not is_open:
            continue
        if any(map(signs.never_ran, stage.kinds)):
            continue
        if stage.is_task and signs.task_failed():
            alone = [other for other in stages if other.is_task and not other.passed] == [stage]
            stage.passed = False if alone else None
        elif Kind.TESTS not in stage.kinds and not signs.mentions_trouble():
            stage.passed = True


def _runs(stage: _Stage, signs: Signs, counts: Counts | None, root: str) -> Iterator[Run]:
    passed = bool(stage.passed)
    shown = [k for k in stage.kinds if _shows_failure(k, signs, counts or Counts())]
    for part in stage.parts:
        kind = Kind.LINT if part.verb is Verb.FORMAT else KINDS.get(part.verb)
        if not kind or (part.verb is Verb.FORMAT and not passed):
            continue
        tests = counts.tests if counts and kind is Kind.TESTS else None
        tool = part.program if part.task else part.tool
        if tests and counts and (part.task or not part.tool or part.may_test):
            tool = counts.runner or tool
        scope = scope_of(kind, part, stage.folder, root)
        if stage.grep and not (
            tests or signs.packages("ok")
        ):  # Only what the pattern matches was seen.
            scope = replace(scope, filters=(*scope.filters, stage.grep))
        task = f"{part.tool} {part.task.name}" if part.task else ""
        run = Run(kind, _SAME_TOOL.get(tool, tool), passed, scope, tests, task)
        if kind is Kind.LINT and not (passed or stage.is_masked or scope.package):
            faulty = (posixpath.normpath(posixpath.join(stage.folder, f)) for f in signs.files())
            run = replace(run, faulty=tuple(faulty))
        if counts and kind is Kind.TESTS and (signs.packages("ok") or signs.packages("FAIL")):
            run = replace(run, tool="go test", faulty=signs.packages("FAIL"))
            run = replace(run, sound=signs.packages("ok"))
        if part.verb is Verb.FORMAT:
            variant = "format" if part.task else ""
            yield replace(run, implied=True, scope=replace(scope, variant=variant))
        elif passed or kind in shown or (not shown and kind is stage.kinds[-1]):
            yield run
        elif tests:
            yield replace(run, passed=True)
        for other in _COMPILES.get(run.tool, ()) if passed else ():
            kind = Kind.TYPES if other == "cargo check" else Kind.BUILD
            yield Run(kind, other, True, replace(scope, filters=()), implied=True)
