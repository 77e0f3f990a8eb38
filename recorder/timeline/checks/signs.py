"""What a check's output shows when its exit status cannot: in a chain, or behind a pipe."""

import re
from collections.abc import Container, Iterable
from functools import cache

from recorder.model.checks import DELIVERY, Kind
from recorder.model.file_kinds import is_test
from recorder.model.text import line_batches
from recorder.timeline.checks.tools import BY_COMMAND, TASK_RUNNERS, TOOLS
from recorder.timeline.checks.tools.row import Signs

NEVER_STARTED: Signs = {
    ".*command not found": "bash: pytest: command not found",
    r".*sh: \d+: \S+: not found$": "sh: 1: pytest: not found",
    ".*is not recognized as ": "'pytest' is not recognized as an internal or external command",
    ".*executable file not found": 'exec: "pytest": executable file not found in $PATH',
    r"\S*python[\d.]*: No module named": "/usr/bin/python3: No module named pytest",
    "error: Failed to spawn": "error: Failed to spawn: `pytest`",
    r".*\bcd:.*(?i:no such file)": "bash: cd: api: No such file or directory",
    ".*(?i:error:? (?:unrecognized arguments|unknown (?:option|flag)|unexpected argument))": (
        "pytest: error: unrecognized arguments: --fast"
    ),
    "<tool_use_error>|PreToolUse:": "PreToolUse:Bash hook blocked the command",
    ".*This project is configured to use ": "This project is configured to use 9.15.4 of pnpm",
    "Error: Invalid value for ": "Error: Invalid value for 'SRC ...': Path 'a' does not exist.",
    "Command timed out": "Command timed out after 2m 0s",
}
"""What a shell, a launcher or the agent says of any check that it could not start or finish."""


def _any_of(signs: Iterable[Signs]) -> str:
    return "|".join(dict.fromkeys(pattern for own in signs for pattern in own))


_FAILED = {kind: _any_of(tool.failed for tool in TOOLS if kind in tool.kinds) for kind in Kind}
_PASSED = {kind: _any_of(tool.passed for tool in TOOLS if kind in tool.kinds) for kind in Kind}
_TASK_FAILED = _any_of(tasks.failed for tasks in TASK_RUNNERS.values())
_NEVER_RAN = _any_of([NEVER_STARTED, *(tool.never_ran for tool in TOOLS)])
_OF_KIND = {kind: [tool for tool in TOOLS if tool.kinds[:1] == (kind,)] for kind in Kind}
_NO_TARGET = _any_of(tasks.ran_nothing for tasks in TASK_RUNNERS.values())
_CRASHED = (
    r"!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|INTERNALERROR>|Fatal Python error"
    r"|(?:\S+: )?(?:line \d+: +\d+ )?Segmentation fault|FATAL ERROR: .*out of memory"
)
_IGNORED_ERROR = r"make(?:\[\d+\])?: \[.*\] Error \d+ \(ignored\)"
_LOW_COVERAGE = r"(?:FAIL|ERROR:) (?:Required test coverage|Coverage)|Jest: .* threshold "
_SANDBOXED = r".*(?:getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|listen EPERM|[Oo]peration not permitted)"
_NOTHING_TO_COMMIT = (
    r"nothing (?:added )?to commit|no changes added to commit|fatal: pathspec "
    r"|The following paths are ignored|fatal: not a git repository"
)
_ECHO = (
    r"(?:> (?!\S+@)|\$ |(?:task: |(?=\S+ \$ ))\[([\w:-]+)\] (?:\$ )?"
    r"|nox > |\S+: commands\[\d+\]> )(.*)"
)
"""How task runners print the command that they are about to run."""

_FILE = r"(?:--> |\[warn\] |Would reformat: )?([\w./@+-]+\.[a-z]{1,6})(?=:\d| [\w/]+ +━|$)"
_LABEL = re.compile(r"^(?:[\w@/.-]+[: ][\w:-]+: |\[[\w:-]+\] (?!\$))(?=.)", re.MULTILINE)
_SAYS_NOTHING = re.compile(
    r"(?:[>$] .*|Shell cwd was reset .*|\[[\w:-]+\] \$ .*|\(.*no output\)|\(empty\))?"
)
_TEST_FILE = r"([\w./@+-]+\.[a-z]{1,4})"
_RED_FILE = rf"(?:FAILED|ERROR|FAIL|❯|rspec) +(?:\|\S+\| +)?{_TEST_FILE}(?=::|:\d| |$)"
_GREEN_FILE = rf"(?:PASS|✓|(?=\S+(?: \.+|::.* PASSED|:$))) *(?:\|\S+\| +)?{_TEST_FILE}"
_MAX_FILES = 200
_KEPT_LINES = 300
_KEPT_COLUMNS = 300


class OutputSigns:
    """A tool says what it will do at the start, and how it went at the end. The rest is skipped."""

    def __init__(self, output: str) -> None:
        lines: list[str] = []
        for batch in line_batches(output):
            lines += batch.splitlines()
            lines[_KEPT_LINES:-_KEPT_LINES] = []
        text = "\n".join(line[:_KEPT_COLUMNS].strip() for line in lines)
        # Task runners may put a label before each line.
        bare = _LABEL.sub("", text)
        self.lines = len(lines)
        self._found: dict[str, bool] = {}
        self._whole = f"\n{text}"
        self._text = self._whole if bare == text else f"\n{text}\n{bare}"

    def failed(self, kind: Kind, tool: str = "") -> bool:
        """With a tool from the table, only its own lines count."""
        pattern = _any_of([BY_COMMAND[tool].failed]) if tool in BY_COMMAND else _FAILED[kind]
        if not self._has(pattern) or not self._has(_NEVER_RAN):
            return self._has(pattern)
        # Some complaints about the command line read like failures.
        complaints = _at_line_start(rf"(?:{_NEVER_RAN}|.*\[setup failed\]|Found 1 error\.|FAIL$).*")
        return bool(_at_line_start(pattern).search(complaints.sub("", self._text)))

    def passed(self, kind: Kind, tool: str = "") -> bool:
        """A tool from the table must have printed its own line. Behind a task, any may have."""
        own = BY_COMMAND[tool].passed if tool in BY_COMMAND and tool not in TASK_RUNNERS else None
        pattern = _PASSED[kind] if own is None or kind in DELIVERY else _any_of([own])
        return self._has(pattern)

    def is_silent(self, echoes: Container[str]) -> bool:
        """Whether it holds no more than these lines, and a task runner's echo of its command."""
        return all(s in echoes or _SAYS_NOTHING.fullmatch(s) for s in self._whole.split("\n"))

    def line_like(self, pattern: str) -> list[str]:
        return _at_line_start(f"{pattern}$").findall(self._whole)

    def test_files(self, *, passed: bool) -> tuple[str, ...]:
        found = _at_line_start(_GREEN_FILE if passed else _RED_FILE).findall(self._text)
        return tuple(filter(is_test, dict.fromkeys(found)))[:_MAX_FILES]

    def never_ran(self, kind: Kind) -> bool:
        if kind in (Kind.COMMIT, Kind.PUSH) and self._has(_NOTHING_TO_COMMIT):
            return True
        return self._has(_NEVER_RAN) or (kind not in DELIVERY and self._has(_SANDBOXED))

    def ran_nothing(self, kind: Kind, tool: str = "") -> bool:
        """Whether it says that there was nothing to check. Behind a task, any tool may say so."""
        rows = _OF_KIND[kind]
        if tool and kind is not Kind.TESTS:  # Runners of tests start each other.
            rows = [row for row in rows if row.name == tool]
        is_said = self._has(_any_of(row.ran_nothing for row in rows))
        return is_said and not self._has(_any_of(row.ran_some for row in rows))

    def found_no_target(self) -> bool:
        return self._has(_NO_TARGET)

    def has_crashed(self) -> bool:
        return self._has(_CRASHED)

    def has_ignored_error(self) -> bool:
        return self._has(_IGNORED_ERROR)

    def lacks_coverage(self) -> bool:
        return self._has(_LOW_COVERAGE)

    def task_failed(self, name: str = "") -> bool:
        """With a name, the line that says so must have it."""
        named = rf"(?=.*(?<![\w:/-]){re.escape(name)}(?![\w-]|:\w))" if name else ""
        return self._has(f"{named}(?:{_TASK_FAILED})")

    def task_passed(self, runner: str, name: str) -> bool:
        pattern = TASK_RUNNERS[runner].passed if runner in TASK_RUNNERS else ""
        return bool(pattern and self.line_like(pattern.format(re.escape(name))))

    def is_all_committed(self) -> bool:
        return self._has("nothing to commit, working (?:tree|directory) clean")

    def echoed(self, task: str = "") -> list[str]:
        """Gives the commands that a task runner printed, without those of another task."""
        found = _at_line_start(_ECHO).findall(self._whole)
        return list(dict.fromkeys(line for label, line in found if not task or label in ("", task)))

    def packages(self, result: str) -> tuple[str, ...]:
        """Go gives each its own `ok` or `FAIL`."""
        pattern = (
            rf"{result}[ \t]+(\S+)(?!.*no tests to run)[ \t]+(?:[\d.]+s|\(cached|\[\w+ failed)"
        )
        return tuple(dict.fromkeys(_at_line_start(pattern).findall(self._text)))

    def files(self) -> list[str]:
        """Gives the files that a linter complains of."""
        return list(dict.fromkeys(_at_line_start(_FILE).findall(self._text)))

    def _has(self, pattern: str) -> bool:
        if pattern not in self._found:
            self._found[pattern] = bool(pattern and _at_line_start(pattern).search(self._text))
        return self._found[pattern]


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    return re.compile(f"\n *(?:{pattern})", re.MULTILINE)
