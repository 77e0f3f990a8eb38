import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recorder.model import checks
from recorder.timeline.checks.counts import read_counts
from recorder.timeline.checks.tools import TOOLS
from tests.support.commands import step_of


def test_all_real_output_is_read_right():
    for line in Path(__file__).with_name("runners.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        step = step_of(case["command"], case["output"], case["exit_code"])
        counts = {"passed": step.tests.passed, "failed": step.tests.failed} if step.tests else None
        assert counts == case["tests"] or (not any(counts.values()) and step.tests.skipped), case[
            "name"
        ]
        assert step.action.ran_tests == (case["status"] != "not-a-test"), case["name"]
        if case["status"] in ("passed", "failed"):
            assert step.status == case["status"].replace("passed", "done"), case["name"]


@pytest.mark.parametrize(
    ("command", "output", "counts", "status"),
    [
        ("python -m unittest", "Ran 1 test in 0.000s\n\nOK (skipped=1)", (0, 0, 1), "done"),
        (
            "python tests/run.py",
            "Ran 4 tests in 0.1s\n\nOK (expected failures=1)",
            (3, 0, 1),
            "done",
        ),
        ("pytest -m none", "=== 205 deselected in 0.58s ===", None, "done"),
        ("pytest", "=== 2 passed, 1 warning, 3 subtests passed in 0.1s ===", (2, 0), "done"),
        ("tox", "== 3 passed in 1.0s ==\n== 1 failed, 2 passed in 1.0s ==", (5, 1), "failed"),
        ("bash -lc 'cd x && pytest | tail -n 3'", "1 failed in 0.1s", (0, 1), "failed"),
        ("./ci.sh 2>&1 | grep -E 'passed|failed'", "1 failed in 0.1s", (0, 1), "failed"),
        ("pytest >log; tail -3 log", "5 passed in 0.1s", (5, 0), "done"),
        ("npx jest | tail", "Test Suites: 1 failed, 1 total\nTests:       0 total", None, "failed"),
        ("pnpm -r test", "packages/a test:       Tests  4 passed (4)", (4, 0), "done"),
        ("turbo run test", "web:test: Tests:       2 passed, 2 total", (2, 0), "done"),
        (
            "npx playwright test",
            "  1 failed\n    a.spec.ts:3:1\n  5 passed (3.1s)",
            (5, 1),
            "failed",
        ),
        ("./gradlew :app:test", "BUILD SUCCESSFUL in 2s", None, "done"),
        ("./gradlew check | tail", "3 tests completed, 1 failed\nBUILD FAILED", (2, 1), "failed"),
        ("mvn verify", "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0", (2, 0), "done"),
        (
            "dotnet test",
            "Test summary: total: 5, failed: 1, succeeded: 3, skipped: 1",
            (3, 1, 1),
            "failed",
        ),
        ("dotnet test", "Total tests: 3\n     Passed: 2\n     Failed: 1", (2, 1), "failed"),
        ("vendor/bin/phpunit", "OK (1 test, 1 assertion)", (1, 0), "done"),
        ("ctest", "100% tests passed, 0 tests failed out of 3", (3, 0), "done"),
        ("ctest", "100% tests passed out of 3", (3, 0), "done"),
        ("mix test", "1 property, 2 tests, 0 failures (4 excluded)", (3, 0), "done"),
        ("bun test", " 3 pass\n 2 fail\n 2 errors", (3, 2), "failed"),
        ("bun test", " 3 pass\n 0 fail\n 1 error\nRan 3 tests across 2 files.", (3, 1), "failed"),
        (
            "npx tape t.js",
            "ok 1 a\nnot ok 2 b\n1..2\n# tests 2\n# pass  1\n# fail  1",
            (1, 1),
            "failed",
        ),
        ("npm test", "# Subtest: a\n    ok 1 - b\n    1..1\nok 1 - a\n1..1", (1, 0), "done"),
    ],
)
def test_other_real_formats(command, output, counts, status):
    step = step_of(command, output)
    assert (step.tests, step.status) == (counts and checks.Tests(*counts), status)
    assert step.action.ran_tests


@pytest.mark.parametrize(
    "command",
    [
        "tail -5 ci.log",
        "./build.sh && cat ci.log",
        "gh run view 1 --log",
        "git show HEAD",
        "docker logs web",
        "docker compose logs",
        "ssh build cat ci.log",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "echo pytest",
        "which pytest",
        "npm install jest",
        "npm view test",
        "curl https://ci.example.com/log",
    ],
)
def test_a_summary_that_is_only_shown_is_no_test_run(command):
    step = step_of(command, "== 1 failed, 2 passed in 0.04s ==")
    assert (step.tests, step.status, step.action.ran_tests) == (None, "done", False)


def test_a_runner_that_is_not_installed_did_not_run():
    assert not step_of("pytest", "pytest: command not found", 127).action.ran_tests


PIECES = [piece for tool in TOOLS for one in tool.summaries for piece in one.example[0].split(" ")]


@given(st.lists(st.sampled_from([*PIECES, "\n", "9" * 30, "٣", "\x1b["]), max_size=40))
def test_no_output_gives_an_error_or_a_count_that_cannot_be_stored(pieces):
    tests = read_counts(" ".join(pieces)).tests or checks.Tests()
    assert 0 <= min(tests.passed, tests.failed) <= max(tests.passed, tests.failed) < 2**53
