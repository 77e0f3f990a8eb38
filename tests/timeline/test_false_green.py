"""Lines that exit with 0 though no check has passed, and their neighbours in which one has."""

import pytest

from recorder.model.checks import Kind
from recorder.timeline.checks.tools import BY_COMMAND
from recorder.timeline.shell import simple_commands
from tests.support.commands import step_of
from tests.timeline.test_tools import command_for, examples, results

PASSED, FAILED = [(Kind.TESTS, True)], [(Kind.TESTS, False)]


def script(line, output=""):
    return f"> shop@1.0.0 test\n> {line}\n\n{output}"


@pytest.mark.parametrize(("tool", "line"), examples(lambda tool: tool.ran_nothing))
def test_a_check_that_had_nothing_to_check_has_not_passed(tool, line):
    kind = tool.kinds[0]
    command = command_for(tool, kind) if tool.all_commands else "make test"
    assert results(command, "some words") == [(kind, True)]
    assert results(command, line) == []
    for other in tool.ran_some.values():
        assert results(command, f"{line}\n{other}") == [(kind, True)]


@pytest.mark.parametrize(
    ("tool", "line"), examples(lambda tool: tool.tasks.ran_nothing if tool.tasks else {})
)
def test_a_target_that_no_package_has_has_not_passed(tool, line):
    assert results(command_for(tool, Kind.LINT), line) == []


@pytest.mark.parametrize("name", [name for name, tool in BY_COMMAND.items() if tool.only_asks])
def test_a_tool_that_only_lists_or_sets_up_is_no_check(name):
    tool = BY_COMMAND[name]
    rest = command_for(tool, Kind.LINT, name).removeprefix(name) if tool.tasks else ""
    for word in tool.only_asks.split():
        assert results(f"{name} {word}{rest}") == [], word


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest -h", "", []),
        ("golangci-lint version", "", []),
        ("ruff config", "", []),
        ("ruff check config", "", [(Kind.LINT, True)]),
        ("just test -s", "", PASSED),
        ("mise run test -n 4", "", PASSED),
        ("mise run -n test", "", []),
        ("make test -- -n", "", PASSED),
        ("mvn -q test -DskipTests", "", [(Kind.BUILD, True)]),
        ("mvn -q test -DskipTests=false", "", PASSED),
        ("mvn package", "[INFO] No tests to run.", [(Kind.BUILD, True)]),
        ("cargo test", "running 0 tests\ntest result: ok. 2 passed; 0 failed;", PASSED),
        ("docker exec -d web pytest", "", []),
        ("docker compose run -d test", "", []),
        ("docker exec web pytest -d", "", PASSED),
        # It is told to exit with 0.
        ("ruff check --exit-zero", "Found 1 error.", [(Kind.LINT, False)]),
        ("golangci-lint run --issues-exit-code 0", "some words", []),
        ("make test", "make: [Makefile:2: test] Error 1 (ignored)", []),
        ("npm test --if-present", "", []),
        ("npm test --if-present", script("node check.js"), PASSED),
        # Its script hides the status, or is a placeholder.
        ("npm test", script("jest || true", "some words"), []),
        ("npm test", script("jest | tee log", "some words"), []),
        ("npm test", script("jest; exit 0", "Tests: 1 failed, 1 total"), FAILED),
        ("npm test", script('echo "no tests yet"', "no tests yet"), []),
        ("npm test", script("exit 0"), []),
        ("npm test", script("rm -r out || true && jest && echo done"), PASSED),
        # A summary of success is not the end.
        ("pytest | tail", "!!!! KeyboardInterrupt !!!!\n3 passed in 1s", []),
        ("pytest | tail", "3 passed in 1s\nSegmentation fault (core dumped)", []),
        ("pnpm -r test | head -2", "Tests  3 passed (3)\nweb test$ vitest", []),
        ("pnpm -r test | tail", "Tests  3 passed (3)\n ELIFECYCLE  Test failed.", FAILED),
        (
            "make check | tail",
            "3 passed in 1s\nmake: *** [Makefile:9: style] Error 1",
            [*PASSED, (Kind.GATE, False)],
        ),
        (
            "pnpm test | tail; pnpm lint | tail",
            "Tests  3 passed (3)\nERR_PNPM_RECURSIVE_RUN_FIRST_FAIL web lint: `eslint ./test`",
            [*PASSED, (Kind.LINT, False)],
        ),
        # The line's status is another command's.
        ("pytest || failed=1", "some words", []),
        ("bash -c 'pytest && mypy' | tail", "some words", []),
        ("pytest && mypy 2>&1 | tail", "some words", PASSED),
        ("pnpm test || npm test", "some words", PASSED),
        ("for i in (seq 3); pytest; end", "some words", []),
    ],
)
def test_what_an_exit_status_of_zero_shows(command, output, expected):
    assert results(command, output) == expected


def test_a_runner_is_not_given_the_summary_of_another():
    output = "Tests  3 passed (3)\nTests  4 passed (4)\nsome words"
    runs = step_of("pnpm -r test | tail; pytest | tail", output).runs
    assert [(run.tool, run.tests.passed) for run in runs] == [("vitest", 7)]


def test_a_build_is_not_taken_for_the_check_that_another_task_printed():
    runs = step_of("pnpm lint && pnpm build", "> eslint .").runs
    assert [(run.kind, run.tool) for run in runs] == [(Kind.LINT, "eslint"), (Kind.BUILD, "pnpm")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a | b | c -x\nd && e", "a, b, c -x, d, e"),
        ("a | b | c > f # note\nd\ne 2>&1", "a, b, c, d, e"),
        ("a | b | c \\\n -x\nfor i in 1; do\nd\ndone 2>&1", "a, b, c -x, d"),
        ("a - <<'E' && b 2>&1 | c; d\nrm $(x)\nE\ne", "a -, b, c, d, e"),
        ("git push 2>&1 --force", "git push --force"),
    ],
)
def test_no_command_or_argument_of_a_line_is_lost(line, expected):
    assert ", ".join(" ".join(simple.words) for simple in simple_commands(line)) == expected
