"""Tools that run JavaScript's tests."""

from recorder.model.checks import Tests
from recorder.model.steps import Verb
from recorder.timeline.checks.summaries import (
    Summary,
    bun_counts,
    playwright_counts,
    remainder,
    stated,
    tap_result,
)
from recorder.timeline.checks.tools.row import (
    Tool,
)

ROWS = (
    Tool(
        "jest",
        Verb.TEST,
        is_npm_bin=True,
        summaries=(
            Summary(
                cue=" total",
                pattern=r"Tests: +(?:\d+ [a-z]+, )*\d+ total$",
                read=stated("passed", "failed"),
                example=(
                    "Tests:       2 failed, 1 todo, 7 passed, 10 total",
                    Tests(passed=7, failed=2),
                ),
            ),
        ),
        failed={
            r"Test Suites: +\d+ failed": "Test Suites: 1 failed, 1 total",
            "Jest: .* threshold ": 'Jest: "global" coverage threshold for lines (90%) not met: 80%',
        },
        never_ran={"(?:Error: )?No tests? (?:files )?found": "No tests found, exiting with code 1"},
        only_asks="--clearCache",
        ran_nothing={"No tests found": "No tests found, exiting with code 0"},
    ),
    Tool(
        "vitest",
        Verb.TEST,
        is_npm_bin=True,
        summaries=(
            Summary(
                cue="Tests ",
                pattern=r"Tests +\d+ [a-z ]+(?:\| \d+ [a-z ]+)*\(\d+\)$",
                read=stated("passed", "failed"),
                example=(
                    "      Tests  3 failed | 8 passed | 1 skipped (12)",
                    Tests(passed=8, failed=3, skipped=1),
                ),
            ),
        ),
        failed={
            r"Test Files +\d+ failed": "Test Files  1 failed (1)",
            r"Errors +\d+ errors?$": "Errors  2 errors",
        },
        only_asks="list init -v",
        ran_nothing={"No test files found": "No test files found, exiting with code 0"},
    ),
    Tool(
        "mocha",
        Verb.TEST,
        is_npm_bin=True,
        summaries=(
            Summary(
                cue=" passing (",
                pattern=r"\d+ passing \(\d+\w+\)(?:\n+\d+ (?:pending|failing))*$",
                read=stated("passing", "failing"),
                example=(
                    "  4 passing (11ms)\n  1 pending\n  2 failing",
                    Tests(passed=4, failed=2, skipped=1),
                ),
            ),
        ),
        ran_nothing={r"0 passing \(": "0 passing (1ms)"},
    ),
    Tool(
        "playwright",
        Verb.TEST,
        commands=("playwright test",),
        is_npm_bin=True,
        summaries=(
            Summary(
                cue=" passed (",
                pattern=r"(?:\d+ failed\n(?:(?!\d+ (?:passed|failed)).*\n){0,500}|\d+ skipped\n)?"
                r"\d+ passed \([\d.]+m?[smh]\)$",
                read=playwright_counts,
                example=(
                    "  1 failed\n    a.spec.ts:3:1 › shows 2 failed orders\n  5 passed (3.1s)",
                    Tests(passed=5, failed=1),
                ),
            ),
        ),
        failed={r"\d+ failed$": "3 failed"},
    ),
    Tool(
        "node --test",
        Verb.TEST,
        commands=(),
        is_javascript=True,
        summaries=(
            Summary(
                cue=" pass ",
                pattern=r"[#ℹ] pass +\d+(?:\n[#ℹ] (?:fail|cancelled|skipped) +\d+)*$",
                read=stated("pass", "fail,cancelled", word_first=True),
                example=(
                    "ℹ tests 6\nℹ pass 3\nℹ fail 1\nℹ cancelled 1\nℹ skipped 1",
                    Tests(passed=3, failed=2, skipped=1),
                ),
            ),
        ),
        ran_nothing={"[#ℹ] tests 0$": "ℹ tests 0"},
    ),
    Tool(
        "bun test",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" pass",
                pattern=r"\d+ pass(?:\n\d+ (?:skip|todo|filtered out))*"
                r"\n\d+ fail(?:\n\d+ errors?)?$",
                read=bun_counts,
                example=(
                    " 5 pass\n 1 skip\n 2 fail\n 7 expect() calls",
                    Tests(passed=5, failed=2, skipped=1),
                ),
            ),
        ),
        failed={r"\(fail\) ": "(fail) cart > adds up [0.03ms]", r"[1-9]\d* fail$": "3 fail"},
        never_ran={
            ".*did not match any test files": "The following filters did not match any test files"
        },
    ),
    Tool(
        "TAP",
        Verb.TEST,
        commands=(),
        is_javascript=True,
        summaries=(
            Summary(
                cue="1..",
                pattern=r"(?:not )?ok \d+\b.*",
                read=tap_result,
                is_partial=True,
                example=(
                    "1..3\nok 1 total\nnot ok 2 refund\nok 3 stock # skip slow",
                    Tests(passed=1, failed=1, skipped=1),
                ),
                only_with=r"1\.\.\d+$",
                unless=r"# pass +\d+$|Files=\d+, Tests=",
            ),
        ),
        ran_nothing={r"1\.\.0$": "1..0"},
    ),
    Tool("npm", Verb.TEST, commands=("npm t",)),
    Tool("ava", Verb.TEST, is_npm_bin=True),
    Tool("cypress run", Verb.TEST, is_npm_bin=True),
    Tool(
        "deno test",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" failed",
                pattern=r"(?:ok|FAILED) \| \d+ passed.* \| \d+ failed.*",
                read=stated("passed", "failed"),
                example=(
                    "FAILED | 2 passed (3 steps) | 1 failed | 1 ignored (20ms)",
                    Tests(passed=2, failed=1, skipped=1),
                ),
            ),
        ),
        ran_nothing={r"ok \| 0 passed": "ok | 0 passed | 0 failed | 3 filtered out (1ms)"},
    ),
    Tool(
        "jasmine",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" spec",
                pattern=r"\d+ specs?, \d+ failures?.*",
                read=remainder("spec", "failure", "pending"),
                example=(
                    "5 specs, 1 failure, 1 pending spec",
                    Tests(passed=3, failed=1, skipped=1),
                ),
            ),
        ),
        only_asks="init examples",
    ),
    Tool("karma", Verb.TEST, only_asks="init"),
    Tool("ng test", Verb.TEST),
    Tool("vscode-test", Verb.TEST),
)
