"""Tells how much of an earlier run a later one takes the place of."""

import posixpath
import re

from msgspec.structs import replace

from recorder.model.checks import Kind, Run
from recorder.model.paths import is_same_file
from recorder.timeline import programs
from recorder.timeline.checks.scopes import holds, is_as_wide, left_of
from recorder.timeline.checks.tools import TASK_RUNNERS, TOOLS

_JAVASCRIPT = [tool for tool in TOOLS if tool.is_javascript or tool.is_npm_bin]
_SCRIPTS = {tool.name for tool in _JAVASCRIPT if tool.tasks}
_IN_SCRIPTS = programs.PACKAGE_PROGRAMS.union(*(tool.programs for tool in _JAVASCRIPT))
_ANY_TOOL = {*TASK_RUNNERS, "", "docker"}


def _still_faulty(earlier: Run, later: Run) -> tuple[str, ...]:
    """A linter judges each file by itself, and Go each package."""
    if earlier.kind is Kind.LINT and later.passed:
        return left_of(replace(earlier.scope, paths=earlier.faulty), later.scope) or ()
    # A task does not say which build tags it sets, and its name is no filter.
    same_tests = later.scope.variant == earlier.scope.variant or bool(later.task or earlier.task)
    options = tuple(one for one in later.scope.filters if one.startswith("-") or not later.task)
    if same_tests and is_as_wide(replace(later.scope, filters=options), earlier.scope):
        return tuple(package for package in earlier.faulty if package not in later.sound)
    return earlier.faulty


def may_be_one(one: str, other: str) -> bool:
    """A task runner that did not say what it ran may have run any tool of its language."""
    for runner, tool in (one, other), (other, one):
        if runner in _SCRIPTS:
            if tool.partition(" ")[0] in _IN_SCRIPTS:
                return True
        elif runner in _ANY_TOOL:
            return True
    return one == other


def what_remains(earlier: Run, later: Run) -> Run | None:
    """What the later run leaves standing of the earlier one. A failure keeps only that part."""
    if later.implied and (earlier.passed or (later.by_signs and not earlier.by_signs)):
        return earlier
    is_same_task = bool(later.task) and later.task == earlier.task
    alike = later.kind is earlier.kind and may_be_one(earlier.tool, later.tool)
    is_retried = is_same_task and not earlier.passed and later.passed
    if not (alike or is_retried or (is_same_task and earlier.kind is Kind.GATE)):
        return earlier
    if _misses_the_packages(earlier, later):
        return earlier
    if (left := left_of(earlier.scope, later.scope)) is None:
        return None
    if earlier.passed:
        return earlier
    if alike and later.passed and _ran_what_failed(earlier, later):
        return None
    faulty = _still_faulty(earlier, later)
    paths = left if later.passed else earlier.scope.paths
    rest = replace(earlier, scope=replace(earlier.scope, paths=paths), faulty=faulty)
    return rest if faulty or not earlier.faulty else None


def _misses_the_packages(red: Run, later: Run) -> bool:
    """Of several runs of Go's tests on one line, the last is blamed for any package that failed."""
    if not (red.faulty and later.sound and later.passed and later.scope.is_picked):
        return False
    folders = {posixpath.basename(path.removesuffix("/.")) for path in later.scope.paths}
    return not any(one in later.sound or folders & {*one.split("/")} for one in red.faulty)


def _ran_what_failed(red: Run, green: Run) -> bool:
    """Whether a script such as `test:unit` evidently ran each file that had failed."""
    if not green.task or green.scope.is_picked or green.kind is not Kind.TESTS:
        return False
    folder = posixpath.commonprefix(red.scope.paths)
    failed = [f"{folder}/{file}" if not red.scope.is_picked else file for file in red.red_files]
    failed = failed or list(red.scope.paths if red.scope.is_picked else ())
    words = {*green.scope.filters, *green.scope.variant.split()}

    def has_run(path: str) -> bool:
        is_named = bool(words) and words <= set(re.split(r"[/._-]", path.lower()))
        return is_named or any(
            holds(ran, path) or is_same_file(ran, path) or f"/{ran}/" in path
            for ran in green.ran_files
        )

    return bool(failed) and all(map(has_run, failed))
