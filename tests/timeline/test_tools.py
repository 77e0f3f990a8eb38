"""Runs every row of the table of tools, and the lines that lie just outside its signs."""

import re

import pytest

from recorder.model.checks import Kind, Tests
from recorder.model.steps import Verb
from recorder.timeline.checks.counts import read_counts
from recorder.timeline.checks.signs import NEVER_STARTED, OutputSigns
from recorder.timeline.checks.tools import BY_COMMAND, TOOLS
from tests.support.commands import step_of

TROUBLE = "an error was logged"
TARGETS = {Kind.TESTS: "test", Kind.BUILD: "build", Kind.LINT: "lint", Kind.TYPES: "typecheck"}


def command_for(tool, kind, command=None):
    command = command or tool.all_commands[0]
    if tool.tasks:
        return " ".join([command, *tool.tasks.options[:1], TARGETS[kind]])
    if kind is not tool.kinds[0]:
        return f"make {TARGETS[kind]}"
    return f"{command} --check" if tool.verb is Verb.FORMAT else command


def results(command, output="", exit_code=0):
    runs = step_of(command, output, exit_code).runs
    return [(run.kind, run.passed) for run in runs if not run.implied]


def examples(signs_of):
    return [
        pytest.param(tool, line, id=f"{tool.name}: {line[:30]}")
        for tool in TOOLS
        for line in signs_of(tool).values()
    ]


def test_each_command_is_a_check_that_its_exit_status_decides():
    assert len(BY_COMMAND) == sum(len(tool.all_commands) for tool in TOOLS)
    for name, tool in BY_COMMAND.items():
        kind = Kind.LINT if tool.tasks else tool.kinds[0]
        for code in 0, 1:
            command = f"{name} task lint" if name == "deno" else command_for(tool, kind, name)
            run, *_ = step_of(command, "", code).runs
            assert (run.kind, run.tool, run.passed) == (kind, tool.name, not code), name


def test_each_sign_matches_the_line_beside_it():
    tables = [
        s for t in TOOLS for s in (t.failed, t.passed, t.never_ran, t.ran_nothing, t.ran_some)
    ]
    tables += [s for t in TOOLS if t.tasks for s in (t.tasks.failed, t.tasks.ran_nothing)]
    for signs in [NEVER_STARTED, *tables]:
        for pattern, line in signs.items():
            assert re.match(pattern, line), pattern


@pytest.mark.parametrize(("tool", "line"), examples(lambda tool: tool.failed))
def test_a_sign_of_failure_shows_behind_a_pipe(tool, line):
    for kind in tool.kinds:
        assert results(f"{command_for(tool, kind)} | tail", line) == [(kind, False)]


@pytest.mark.parametrize(("tool", "line"), examples(lambda tool: tool.passed))
def test_a_sign_of_success_shows_behind_a_pipe(tool, line):
    for kind in tool.kinds:
        command = f"{command_for(tool, kind)} | tail"
        assert results(command, f"{TROUBLE}\n{line}") == [(kind, True)]
        assert results(command, TROUBLE) == []


@pytest.mark.parametrize(
    ("tool", "line"), examples(lambda tool: tool.tasks.failed if tool.tasks else {})
)
def test_a_task_runners_own_complaint_shows_behind_a_pipe(tool, line):
    assert results(f"{command_for(tool, Kind.LINT)} | tail", line) == [(Kind.LINT, False)]


@pytest.mark.parametrize(
    ("tool", "line"),
    examples(lambda tool: tool.never_ran | (NEVER_STARTED if tool.name == "pytest" else {})),
)
def test_a_check_that_never_ran_has_no_result(tool, line):
    command = command_for(tool, Kind.LINT if tool.tasks else tool.kinds[0])
    assert results(command, line, exit_code=1) == []


@pytest.mark.parametrize(
    "summary", [pytest.param(one, id=tool.name) for tool in TOOLS for one in tool.summaries]
)
def test_each_summary_is_read_and_no_other_format_counts_it_again(summary):
    output, expected = summary.example
    assert read_counts(output).tests == expected
    assert read_counts(output.replace("\n", "\r\n")).tests == expected
    if not summary.is_partial:
        assert read_counts(f"{output}\n\nnext\n\n{output}").tests == expected


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        (Kind.TESTS, "FAILED to warm the cache"),
        (Kind.TESTS, "FAIL is printed for a red test"),
        (Kind.TESTS, "3 failed logins were recorded"),
        (Kind.TESTS, "Errors 2 errors were expected"),
        (Kind.TESTS, "Result: FAILOVER"),
        (Kind.TESTS, "see --- FAIL: above"),
        (Kind.LINT, "✖ 3 problems (0 errors, 3 warnings)"),
        (Kind.LINT, "Found 0 errors."),
        (Kind.LINT, "Found 2 errors. All were fixed."),
        (Kind.LINT, "Found 3 warnings and 0 errors."),
        (Kind.LINT, "4 files inspected, no offenses detected"),
        (Kind.LINT, "ruff..............Passed"),
        (Kind.LINT, "a.py:1:1: note on this line"),
        (Kind.TYPES, "0 errors, 2 warnings, 0 informations"),
        (Kind.TYPES, "svelte-check found 0 errors and 1 warning"),
        (Kind.TYPES, "cart.py:3: note: Revealed type is int"),
        (Kind.BUILD, "cart.c:3:5: warning: unused variable"),
        (Kind.COMMIT, "husky - DEPRECATED"),
        (Kind.PUSH, "remote: Create a pull request"),
    ],
)
def test_a_line_that_only_looks_like_a_failure_is_none(kind, line):
    assert not OutputSigns(line).failed(kind)


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        (Kind.TESTS, "ok then"),
        (Kind.TESTS, "PASSWORD is not set"),
        (Kind.LINT, "10 issues."),
        (Kind.TYPES, "10 errors, 0 warnings"),
        (Kind.COMMIT, "[main 1a2b3c] Too short for a hash"),
        (Kind.PUSH, "1a2b3c4..5d6e7f8  main -> origin/main"),
        (Kind.PUSH, "* [new branch]  fix -> upstream/fix"),
    ],
)
def test_a_line_that_only_looks_like_a_success_is_none(kind, line):
    assert not OutputSigns(line).passed(kind)


@pytest.mark.parametrize("output", ["1 error", "3 problems", "src/a.ts: something", "Done"])
def test_behind_a_pipe_output_that_is_not_understood_gives_no_result(output):
    assert step_of("eslint . | tail", output).runs == ()


@pytest.mark.parametrize(
    ("before", "after", "is_seen"), [(299, 900, True), (300, 300, False), (900, 299, True)]
)
def test_only_the_start_and_the_end_of_a_long_output_are_read(before, after, is_seen):
    output = "\n".join([*["."] * before, "Found 2 errors.", *["."] * after])
    assert OutputSigns(output).failed(Kind.LINT) == is_seen


@pytest.mark.parametrize(
    ("command", "output", "is_red"),
    [
        ("pytest", "listen EPERM: 127.0.0.1", False),
        ("git push", "listen EPERM: 127.0.0.1", True),
        ("git commit -m x", "no changes added to commit", False),
        ("pytest", "no changes added to commit", True),
    ],
)
def test_an_excuse_holds_only_for_its_kind_of_check(command, output, is_red):
    assert [passed for _, passed in results(command, output, 1)] == ([False] if is_red else [])


def test_a_task_runners_label_hides_no_sign():
    assert results("turbo lint | tail", "web:lint: Found 2 errors.") == [(Kind.LINT, False)]


@pytest.mark.parametrize(("column", "is_seen"), [(280, True), (295, False)])
def test_only_the_start_of_a_long_line_is_read(column, is_seen):
    assert OutputSigns(f"{'.' * column} error TS2304: x").failed(Kind.TYPES) == is_seen


@pytest.mark.parametrize(("note", "passed"), [("", ("shop/a",)), (" [no tests to run]", ())])
def test_a_go_package_that_ran_no_test_has_not_passed(note, passed):
    assert OutputSigns(f"ok  \tshop/a\t0.1s{note}").packages("ok") == passed


@pytest.mark.parametrize(
    ("line", "echoed"),
    [
        ("> ruff check", ["ruff check"]),
        ("$ ruff check", ["ruff check"]),
        ("task: [lint] ruff check", ["ruff check"]),
        ("[lint] $ ruff check", ["ruff check"]),
        ("nox > ruff check", ["ruff check"]),
        ("lint: commands[0]> ruff check", ["ruff check"]),
        ("> shop@1.0.0 lint", []),
        ("[test] $ pytest", []),
    ],
)
def test_each_task_runners_echo_of_a_command_is_read(line, echoed):
    assert OutputSigns(line).echoed("lint") == echoed


@pytest.mark.parametrize(
    ("total", "is_red"), [("Found 1 error.", False), ("Found 2 errors.", True)]
)
def test_a_linters_complaint_about_a_missing_file_is_no_failure(total, is_red):
    assert OutputSigns(f"x:1:1: E902 No such file\n{total}").failed(Kind.LINT) == is_red


@pytest.mark.parametrize(
    ("command", "implied"),
    [
        ("go test ./...", ["go build"]),
        ("go vet ./...", ["go build"]),
        ("mix test", ["mix compile"]),
        ("cargo test", ["cargo build", "cargo check"]),
        ("cargo build", ["cargo check"]),
        ("pytest", []),
    ],
)
def test_a_run_that_compiles_vouches_for_the_build(command, implied):
    assert [run.tool for run in step_of(command, "").runs if run.implied] == implied
    assert [run.tool for run in step_of(command, "", 1).runs if run.implied] == []


@pytest.mark.parametrize(
    ("command", "filters", "package"),
    [
        ("gradle test -x slow", ("--exclude slow",), ""),
        ("pytest -x", (), ""),
        ("cargo test -p core", (), "core"),
        ("pytest -p core", (), ""),
        ("npm test -w web", (), "web"),
        ("docker build -t shop .", (), ""),
        ("jest -t shop", ("-t shop",), ""),
        ("tsc --target es2022", (), ""),
        ("pnpm --filter web test", (), "web"),
        ("dotnet test --filter web", ("--filter web",), ""),
    ],
)
def test_an_option_means_what_its_own_tool_means_by_it(command, filters, package):
    scope = step_of(command, "").runs[0].scope
    assert (scope.filters, scope.package) == (filters, package)


def test_a_type_error_fails_a_build_too():
    assert results("vite build | tail", "a.ts(1,1): error TS2304: x") == [(Kind.BUILD, False)]


def test_a_task_that_gradle_is_told_to_leave_out_did_not_run():
    assert results("./gradlew build -x test") == [(Kind.BUILD, True)]


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        ("3 passed in 0.10s\n3 passed in 0.10s", 3),
        ("=== 3 passed in 0.10s ===\n3 passed in 0.10s", 3),
        ("3 passed in 0.10s\n3 passed in 0.25s", 6),
        ("a:test: Tests: 2 passed, 2 total\nb:test: Tests: 2 passed, 2 total", 4),
        ("Tests: 2 passed, 2 total\nTime: 1 s\n\nTests: 2 passed, 2 total\nTime: 2 s", 4),
        ("Tests: 2 passed, 2 total\nTime: 1 s\n\nTests: 2 passed, 2 total", 2),
        ("test result: ok. 1 passed; 0 failed;\n" * 2, 2),
        ("--- PASS: TestA (0.00s)\n--- PASS: TestB (0.00s)\n" * 2, 2),
    ],
)
def test_a_summary_that_is_printed_twice_counts_once_and_two_packages_add_up(output, passed):
    assert read_counts(output).tests.passed == passed


@pytest.mark.parametrize(
    "line",
    [
        "Aprovado!  – Com falha:     1, Aprovado:     7, Ignorado:     2, Total:    10",
        "Fehler!      : Fehler:     1, erfolgreich:     7, übersprungen:     2, gesamt:    10",
        "失败!  - 失败:     1，通过:     7，已跳过:     2，总计:    10，持续时间: 1 s",
        "失敗!   -失敗:     1、合格:     7、スキップ:     2、合計:    10、期間: 66 ms",
        "Не пройден!: не пройдено     1, пройдено     7, пропущено     2, всего    10",
    ],
)
def test_dotnets_counts_are_read_in_any_language(line):
    assert read_counts(line).tests == Tests(passed=7, failed=1, skipped=2)
    assert read_counts(line.replace("10", "11")).tests is None
