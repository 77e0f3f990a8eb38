"""What a check's output shows when its exit status cannot: in a chain, or behind a pipe."""

import re
from functools import cache

from recorder.model.checks import DELIVERY, Kind
from recorder.model.text import line_batches

_COMPILER = (
    r"error(?:\[E\d+\])?: could not compile|error\[E\d+\]|== Compilation error in file"
    r"|\S+:\d+(?::\d+)?: (?:fatal )?error: "
)
_GO = r"(?:vet: )?\S+\.go:\d+:\d+: "

_FAILED = {
    Kind.TESTS: r"FAIL\t\S+|--- FAIL: |FAILED \S+::|ERROR collecting |!+ Interrupted: \d+ error"
    r"|ImportError while (?:loading conftest|importing test)"
    r"|Test Suites: +\d+ failed|Test Files +\d+ failed|\d+ failed$|Errors +\d+ errors?$"
    r"|error: test failed|error: could not compile |== Compilation error in file "
    r"|BUILD FAILED|\[INFO\] BUILD FAILURE|Result: FAIL$|//\S+ +FAILED in "
    r"|(?:FAIL|ERROR:) (?:Required test coverage|Coverage)|Jest: .* threshold ",
    Kind.LINT: r"✖ \d+ problems? \([1-9]|Found [1-9]\d* errors?\.$|\d+ issues:$"
    r"|Found \d+ warnings? and [1-9]\d* errors?|\S+:\d+:\d+: [A-Z]{1,4}\d{3,4} "
    r"|\[warn\] Code style issues|Would reformat: |Diff in \S+|.*\.{5}Failed$"
    rf"|\d+ files? inspected, [1-9]|\*\* \(Mix\) mix format failed|{_GO}"
    r"|\S+:\d+(?::\d+)? (?:error )?MD\d+/",
    Kind.TYPES: r".*\berror TS\d+: |Found \d+ errors? in \d+ files?"
    r"|[1-9]\d* errors?, \d+ warning"
    r"|\S+\.pyi?:\d+(?::\d+)?: error: |svelte-check found [1-9]|error\[E\d+\]",
    Kind.BUILD: rf"{_COMPILER}|{_GO}|.*\berror TS\d+: |BUILD FAILED|\[INFO\] BUILD FAILURE"
    r"|Failed to compile|error during build|(?:[✗x] |error: )?Build (?:failed|FAILED)"
    r"|ERROR: failed to (?:solve|build)|ninja: build stopped|FAILED: Build did NOT",
    Kind.COMMIT: r"husky - \S+ (?:script|hook) (?:failed|exited)|fatal: failed to write commit"
    r"|error: gpg failed|Author identity unknown|- hook id: |Aborting commit",
    Kind.PUSH: r"! \[(?:remote )?rejected\]|error: failed to push|remote: Permission to "
    r"|fatal: (?:Could not read from remote|unable to access|Authentication failed"
    r"|The current branch \S+ has no upstream|No configured push|could not read Username)",
    Kind.DEPLOY: r"(?i:.*\bdeploy(?:ment)? (?:has )?failed)|Error: |✘ \[ERROR\]",
}
_PASSED = {
    Kind.TESTS: r"ok +\t\S+|PASS$|BUILD SUCCESSFUL|\[INFO\] BUILD SUCCESS|//\S+ .*PASSED in ",
    Kind.LINT: r"All checks passed!|0 issues\.|All matched files use Prettier",
    Kind.TYPES: r"Success: no issues found|0 errors, \d+ warning|svelte-check found 0 errors",
    Kind.BUILD: r"✓ (?:built in|Compiled successfully)|Finished .* target\(s\)|BUILD SUCCESS",
    Kind.COMMIT: r"\[[^\]\n]+ [0-9a-f]{7,}\] ",
    Kind.PUSH: r"(?:\+? ?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\* \[new \w+\])"
    r" +\S+ +-> (?!origin/|upstream/)|Everything up-to-date",
    Kind.DEPLOY: r"(?i:.*\b(?:apply|deploy(?:ment)?) complete)",
}
_TASK_FAILED = (
    r"\[?ELIFECYCLE|\[?ERR_PNPM_RECURSIVE_\w+_FAIL"
    r"|npm (?:ERR!|error) (?:Lifecycle script|Test failed)"
    r'|error: script "[^"]+" exited with|error Command failed with exit|.*Exited with code [1-9]'
    r"|make(?:\[\d+\])?: \*\*\* .*Error \d|error: [Rr]ecipe `\S+` failed|task: Failed to run task"
    r"|.*ERROR +(?:task|run) failed|NX +Running target.* failed|evaluation failed :\("
    r"|nox > Session \S+ failed"
)
_NEVER_RAN = (
    # The program, or its target, is not there.
    r".*(?:command not found|sh: \d+: \S+: not found$"
    r"|is not recognized as |executable file not found)"
    r"|\S*python[\d.]*: No module named|error: Failed to spawn|.*could not determine executable"
    r'|.*(?:Missing script|Script not found|Command "\S+" not found)'
    r"|.*ERR_PNPM_\w*NO_(?:SCRIPT|IMPORTER|PKG)"
    r"|make.*(?:No rule to make target|No targets specified)|.*[Nn]o task \S+ found"
    r'|error: Justfile does not contain|task: Task "\S+" does not exist|.*is not trusted'
    r"|This is not the tsc command|Cannot connect to the Docker daemon"
    # It was started in the wrong place, or given nothing to do.
    r"|.*\bcd:.*(?i:no such file)|.*(?:does not contain main module|cannot find main module"
    r"|go\.mod file not found|matched no packages|no [gG]o files |directory not found"
    r"|: lstat \S+: no such|build constraints exclude all"
    r"|could not find `Cargo\.toml`|Could not find a Mix\.Project|Could not read package\.json"
    r"|No (?:projects|packages) matched|error TS505[78]|E902 |No files matching the pattern"
    r"|No files were processed|did not match any (?:test files|directory/file))"
    r"|FAIL\t\.\S* \[setup failed\]"
    r"|ERROR: (?:file or directory )?not found|(?:Error: )?No tests? (?:files )?found"
    r"|(?:=+ )?(?:no tests ran|\d+ deselected) in "
    # Its options were wrong, or the agent would not run it.
    r"|.*(?i:error:? (?:unrecognized arguments|unknown (?:option|flag)|unexpected argument))"
    r"|flag provided but not defined|<tool_use_error>|PreToolUse:|Command timed out"
)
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
_TROUBLE = re.compile(
    r"(?i)(?<!\b0 )(?<!no )(?<![\w/.-])(?:errors?|fail(?:ed)?|fatal)(?![\w/-]|\.\w)|×"
)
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
        self._found: dict[str, bool] = {}
        self._whole = f"\n{text}"
        self._text = self._whole if bare == text else f"\n{text}\n{bare}"

    def failed(self, kind: Kind) -> bool:
        if not self._has(_FAILED[kind]) or not self._has(_NEVER_RAN):
            return self._has(_FAILED[kind])
        # Some complaints about the command line read like failures.
        complaints = _at_line_start(rf"(?:{_NEVER_RAN}|.*\[setup failed\]|Found 1 error\.).*")
        return bool(_at_line_start(_FAILED[kind]).search(complaints.sub("", self._text)))

    def passed(self, kind: Kind) -> bool:
        return self._has(_PASSED[kind])

    def never_ran(self, kind: Kind) -> bool:
        if kind in (Kind.COMMIT, Kind.PUSH) and self._has(_NOTHING_TO_COMMIT):
            return True
        return self._has(_NEVER_RAN) or (kind not in DELIVERY and self._has(_SANDBOXED))

    def task_failed(self) -> bool:
        return self._has(_TASK_FAILED)

    def mentions_trouble(self) -> bool:
        return bool(_TROUBLE.search(self._text))

    def is_all_committed(self) -> bool:
        return self._has("nothing to commit, working (?:tree|directory) clean")

    def echoed(self, task: str = "") -> list[str]:
        """Given a task, without what is labelled as another's."""
        found = _at_line_start(_ECHO).findall(self._whole)
        return list(dict.fromkeys(line for label, line in found if not task or label in ("", task)))

    def packages(self, result: str) -> tuple[str, ...]:
        """Go gives each its own `ok` or `FAIL`."""
        pattern = rf"{result} *\t(\S+)(?!.*no tests to run)(?:[\t ]|$)"
        return tuple(dict.fromkeys(_at_line_start(pattern).findall(self._text)))

    def files(self) -> list[str]:
        """Those that a linter complains of."""
        return list(dict.fromkeys(_at_line_start(_FILE).findall(self._text)))

    def _has(self, pattern: str) -> bool:
        if pattern not in self._found:
            self._found[pattern] = bool(_at_line_start(pattern).search(self._text))
        return self._found[pattern]


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    return re.compile(f"\n *(?:{pattern})", re.MULTILINE)
