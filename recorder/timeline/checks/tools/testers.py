"""Tools that run tests, other than JavaScript's."""

from recorder.model.checks import Tests
from recorder.model.steps import Verb
from recorder.timeline.checks.summaries import (
    Summary,
    by_position,
    ctest_counts,
    dart_counts,
    ex_unit_counts,
    go_result,
    mix_counts,
    phpunit_counts,
    prove_counts,
    remainder,
    rspec_counts,
    stated,
)
from recorder.timeline.checks.tools.row import (
    CARGO_OPTIONS,
    ELIXIR_ERROR,
    Tool,
)

_GO_OK = r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)"
_SWIFT_PASSED = {
    r"Test Suite '(?:All|Selected) tests' passed.*\nExecuted [1-9]": (
        "Test Suite 'All tests' passed at 09:14:38.\nExecuted 4 tests, with 0 failures"
    ),
    r"\S+ +Test run with [1-9].* passed after": "✔ Test run with 4 tests passed after 0.1 seconds.",
}

ROWS = (
    Tool(
        "pytest",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" in ",
                pattern=r"(?:=+ )?\d+ [a-z ]+(?:, \d+ [a-z ]+)*"
                r" in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
                read=stated("passed", "failed,error"),
                example=(
                    "== 1 failed, 2 passed, 1 xfailed, 1 error in 61.04s (0:01:01) ==",
                    Tests(passed=2, failed=2, skipped=1),
                ),
            ),
        ),
        failed={
            r"FAILED \S+::": "FAILED tests/test_cart.py::test_total - assert 1 == 2",
            "ERROR collecting ": "ERROR collecting tests/test_cart.py",
            r"!+ Interrupted: \d+ error": "!!!! Interrupted: 1 error during collection !!!!",
            "ImportError while (?:loading conftest|importing test)": (
                "ImportError while loading conftest '/shop/conftest.py'."
            ),
            "(?:FAIL|ERROR:) (?:Required test coverage|Coverage)": (
                "FAIL Required test coverage of 90% not reached."
            ),
        },
        # With -qq it prints no summary, and anything that failed is listed after this line.
        passed={r"[.sx]*\.[.sx]* +\[100%\]\s*\Z": "....s..   [100%]"},
        never_ran={
            "ERROR: (?:file or directory )?not found": "ERROR: file or directory not found: tests",
            r"(?:=+ )?(?:no tests ran|\d+ deselected) in ": "=== no tests ran in 0.01s ===",
        },
        only_asks="--setup-plan --setup-only --fixtures-per-test --cache-show",
        ran_nothing={r"(?:=+ )?no tests ran in ": "=== no tests ran in 0.01s ==="},
    ),
    Tool(
        "unittest",
        Verb.TEST,
        summaries=(
            Summary(
                cue="Ran ",
                pattern=r"Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED)\b.*",
                read=remainder(
                    "ran",
                    "failure,error,unexpected successe",
                    "skipped,expected failure",
                    word_first=True,
                ),
                example=(
                    "Ran 9 tests in 0.1s\n\nFAILED (failures=2, skipped=1, expected failures=1)",
                    Tests(passed=5, failed=2, skipped=2),
                ),
            ),
        ),
        ran_nothing={"Ran 0 tests in": "Ran 0 tests in 0.000s"},
    ),
    Tool(
        "go test",
        Verb.TEST,
        commands=("go test", "gotestsum"),
        implies=("go build",),
        summaries=(
            Summary(
                cue="--- ",
                pattern=r"--- (?:PASS|FAIL|SKIP): \S+ \([\d.]+s\)$",
                read=go_result,
                is_partial=True,
                example=(
                    "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)",
                    Tests(passed=1, failed=1),
                ),
                # Without -v only failures are listed, which gives no counts.
                only_with=r"=== RUN |--- PASS: ",
            ),
        ),
        failed={
            r"FAIL(?:\t\S+| +\S+ +(?:[\d.]+s$|\[build failed))": "FAIL\tshop/cart\t0.012s",
            "--- FAIL: ": "--- FAIL: TestA (0.00s)",
            "FAIL$": "FAIL",
        },
        passed={
            _GO_OK: "ok  \tshop/cart\t0.012s",
            r"PASS$(?!\n.*no tests to run)": "PASS",
        },
        never_ran={
            r"FAIL\t\.\S* \[setup failed\]": "FAIL\t./nowhere [setup failed]",
            ".*does not contain main module": "directory prefix . does not contain main module",
            ".*cannot find main module": "go: cannot find main module, but found .git/config",
            r".*go\.mod file not found": "go: go.mod file not found in current directory",
            ".*matched no packages": 'go: warning: "./..." matched no packages',
            ".*no [gG]o files ": "no Go files in /shop",
            ".*directory not found": "stat /shop/nowhere: directory not found",
            r".*: lstat \S+: no such": "pattern ./x/...: lstat ./x/: no such file or directory",
            ".*build constraints exclude all": "build constraints exclude all Go files in /shop",
            "flag provided but not defined": "flag provided but not defined: -verbose",
        },
        only_asks="-n",
        ran_nothing={
            r"(?:\?|ok)\s.*\[no test(?:s to run| files)\]": "?   \tshop/cart\t[no test files]"
        },
        ran_some={_GO_OK: "ok  \tshop/till\t0.012s"},
    ),
    Tool(
        "cargo test",
        Verb.TEST,
        commands=("cargo test", "cargo nextest"),
        options=CARGO_OPTIONS,
        implies=("cargo build", "cargo check"),
        summaries=(
            Summary(
                cue="test result: ",
                pattern=r"test result: \w+\. \d+ passed; \d+ failed;(?: \d+ ignored)?",
                is_partial=True,
                read=stated("passed", "failed"),
                example=(
                    "test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured",
                    Tests(passed=2, failed=1),
                ),
                unless=r"Summary \[",
            ),
            Summary(
                cue="Summary [",
                pattern=r"Summary \[ *[\d.]+s\] [\d/]+ tests? run: .*",
                read=stated("passed", "failed,timed"),
                example=(
                    "     Summary [   0.021s] 14 tests run: 12 passed, 2 failed, 1 skipped",
                    Tests(passed=12, failed=2, skipped=1),
                ),
            ),
        ),
        failed={
            "error: test failed": "error: test failed, to rerun pass `--lib`",
            "error: could not compile ": "error: could not compile `shop` (lib test)",
        },
        never_ran={r".*could not find `Cargo\.toml`": "error: could not find `Cargo.toml` in `/a`"},
        only_asks="list archive",
        ran_nothing={"running 0 tests": "running 0 tests"},
    ),
    Tool(
        "rspec",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" failure",
                pattern=r"\d+ examples?, \d+ failures?.*",
                read=rspec_counts,
                example=(
                    "9 examples, 3 failures, 2 pending, 1 error occurred outside of examples",
                    Tests(passed=4, failed=4, skipped=2),
                ),
            ),
        ),
        ran_nothing={"0 examples, ": "0 examples, 0 failures"},
    ),
    Tool(
        "minitest",
        Verb.TEST,
        commands=(),
        summaries=(
            Summary(
                cue=" assertions, ",
                pattern=r"\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors.*",
                read=remainder("run,test", "failure,error", "skip,pending,omission"),
                example=(
                    "11 runs, 16 assertions, 2 failures, 1 errors, 1 skips",
                    Tests(passed=7, failed=3, skipped=1),
                ),
            ),
        ),
        ran_nothing={
            "0 (?:runs|tests), 0 assertions": "0 runs, 0 assertions, 0 failures, 0 errors"
        },
    ),
    Tool(
        "phpunit",
        Verb.TEST,
        summaries=(
            Summary(
                cue="ssertion",
                pattern=r"OK \(\d+ tests?, \d+ assertions?\)|Tests: \d+, Assertions: \d+.*",
                read=phpunit_counts,
                example=(
                    "OK (3 tests, 4 assertions)\nTests: 4, Assertions: 9, Errors: 1, Skipped: 1.",
                    Tests(passed=5, failed=1, skipped=1),
                ),
            ),
        ),
        only_asks="--list-suites --list-groups",
        ran_nothing={"No tests executed!": "No tests executed!"},
    ),
    Tool(
        "ctest",
        Verb.TEST,
        summaries=(
            Summary(
                cue="% tests passed",
                pattern=r"\d+% tests passed(?:, \d{1,9} tests? failed)? out of \d{1,9}$"
                r"(?:\n(?!\d+% tests passed).*){0,500}",
                read=ctest_counts,
                example=(
                    "75% tests passed, 2 tests failed out of 8\n\n\t8 - invoice (Skipped)",
                    Tests(passed=5, failed=2, skipped=1),
                ),
            ),
        ),
        only_asks="-N --print-labels",
        ran_nothing={"No tests were found": "No tests were found!!!"},
    ),
    Tool(
        "prove",
        Verb.TEST,
        summaries=(
            Summary(
                cue="Files=",
                pattern=r"(?:Test Summary Report\n(?:(?!Files=|Test Summary).*\n){0,2000})?"
                r"Files=\d+, Tests=\d+,",
                read=prove_counts,
                example=(
                    "Test Summary Report\nt/a.t (Wstat: 256 Tests: 6 Failed: 1)\nFiles=1, Tests=6,",
                    Tests(passed=5, failed=1),
                ),
            ),
        ),
        failed={"Result: FAIL$": "Result: FAIL"},
    ),
    Tool(
        "mix test",
        Verb.TEST,
        implies=("mix compile",),
        summaries=(
            Summary(
                cue=" failure",
                pattern=r"(?:\d+ (?:doctests?|propert(?:y|ies)|tests?|features?), )+"
                r"\d+ failures?.*",
                read=mix_counts,
                example=(
                    "3 doctests, 9 tests, 2 failures, 1 skipped",
                    Tests(passed=9, failed=2, skipped=1),
                ),
            ),
            Summary(
                cue="Result: ",
                pattern=r"Result: \d+(?:/\d+)? passed\b.*",
                read=ex_unit_counts,
                example=(
                    "Result: 7/9 passed (1/1 doctest, 6/8 tests), 4 excluded",
                    Tests(passed=7, failed=2),
                ),
            ),
        ),
        failed=ELIXIR_ERROR,
        never_ran={
            r".*Could not find a Mix\.Project": "** (Mix) Could not find a Mix.Project",
            ".*did not match any directory/file": (
                'Paths given to "mix test" did not match any directory/file: test/a'
            ),
        },
        ran_nothing={"There are no tests to run|0 tests, 0 failures": "There are no tests to run"},
    ),
    Tool(
        "dotnet test",
        Verb.TEST,
        implies=("dotnet build",),
        summaries=(
            Summary(
                cue="ed: ",
                pattern=r"(?:Passed|Failed)! +- Failed: +\d+, Passed: +\d+(?:, Skipped: +\d+)?"
                r"|Test summary: total: \d+[,;] failed: \d+[,;] succeeded: \d+"
                r"(?:[,;] skipped: \d+)?"
                r"|Total tests: \d+(?:\n(?:Passed|Failed|Skipped): \d+)+"
                r"|total: \d+\nfailed: \d+\nsucceeded: \d+(?:\nskipped: \d+)?",
                read=stated("passed,succeeded", "failed", word_first=True),
                example=(
                    "Failed!  - Failed:     1, Passed:    12, Skipped:     0, Total:    13",
                    Tests(passed=12, failed=1),
                ),
            ),
            # dotnet prints in the system's language, which changes only the words.
            Summary(
                cue="!",
                pattern=r"(?!Passed!|Failed!)[^\d\n!]{2,16}! *[-–:]"
                r"(?:[^\d\n]{2,24}\d{1,9}[,，、]){3}[^\d\n]{2,24}\d{1,9}",
                read=by_position("failed", "passed", "skipped", "total"),
                example=(
                    "Échoué!  - échec :     1, réussite :    60, ignorée(s) :  2, total :    63",
                    Tests(passed=60, failed=1, skipped=2),
                ),
            ),
            Summary(
                cue="",
                pattern=r"[^\d\n:：]{4,28}[:：] ?(\d{1,9})\n"
                r"(?:Aprovados|Bestanden|Réussi\(s\)|Correcto|通过数|成功|Пройдено) ?[:：] ?\1$",
                read=by_position("total", "passed"),
                example=("Total de testes: 5\n     Aprovados: 5", Tests(passed=5)),
            ),
            Summary(
                cue="",
                pattern=r"(?!Test summary)[^\d\n:：]{4,28}[:：] ?"
                r"(?:[^\d\n:：]{2,18}[:：] ?\d{1,9}[;,，、；] ?){4}[^\d\n:：]{2,18}[:：] ?\d",
                read=by_position("total", "failed", "passed", "skipped"),
                example=(
                    "Testzusammenfassung: insgesamt: 12; fehlgeschlagen: 1; erfolgreich: 11; "
                    "übersprungen: 0; Dauer: 1,7 Sek.",
                    Tests(passed=11, failed=1),
                ),
            ),
        ),
        only_asks="-t",
        ran_nothing={
            "No test (?:matches the given|is available in)": "No test is available in Shop.dll."
        },
    ),
    Tool(
        "bazel test",
        Verb.TEST,
        finds_root=True,
        failed={r"//\S+ +FAILED in ": "//shop:cart_test   FAILED in 0.4s"},
        passed={r"//\S+ .*PASSED in ": "//shop:cart_test   (cached) PASSED in 0.4s"},
        only_asks="--nobuild",
    ),
    Tool("artisan test", Verb.TEST),
    Tool("bats", Verb.TEST),
    Tool("behave", Verb.TEST),
    Tool("cabal test", Verb.TEST),
    Tool("cargo llvm-cov", Verb.TEST, only_asks="report clean show-env"),
    Tool("cucumber", Verb.TEST),
    Tool(
        "dart test",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" tests ",
                pattern=r"(?:\d+:\d\d )?\+\d+(?: ~\d+)?(?: -\d+)?: "
                r"(?:All (?:other )?tests (?:passed|skipped)|Some tests failed)",
                read=dart_counts,
                example=(
                    "00:03 +7 ~1 -2: Some tests failed.",
                    Tests(passed=7, failed=2, skipped=1),
                ),
            ),
        ),
        ran_nothing={"No tests (?:ran|match)": "No tests ran."},
    ),
    Tool("flutter test", Verb.TEST),
    Tool("forge test", Verb.TEST),
    Tool("ginkgo", Verb.TEST, only_asks="bootstrap generate build outline labels"),
    Tool("hatch test", Verb.TEST),
    Tool("lein test", Verb.TEST),
    Tool("manage.py test", Verb.TEST),
    Tool("meson test", Verb.TEST),
    Tool(
        "pest",
        Verb.TEST,
        summaries=(
            Summary(
                cue=" assertions)",
                pattern=r"Tests: +(?:\d+ [a-z]+, )*\d+ [a-z]+ \(\d+ assertions\)$",
                read=stated("passed", "failed"),
                example=("Tests:    1 failed, 2 passed (5 assertions)", Tests(passed=2, failed=1)),
            ),
        ),
    ),
    Tool("rails test", Verb.TEST),
    Tool("rake spec", Verb.TEST),
    Tool("stack test", Verb.TEST),
    # XCTest counts failed assertions and not failed tests, so it gives no counts.
    Tool(
        "swift test",
        Verb.TEST,
        only_asks="list",
        failed={
            r"Executed \d+ tests?, with .*\b[1-9]\d* failure": "Executed 4 tests, with 1 failure",
            r"\S+ +Test run with .* failed after": "✘ Test run with 4 tests failed after 1 second",
        },
        passed=_SWIFT_PASSED,
        ran_nothing={"Executed 0 tests": "Executed 0 tests, with 0 failures (0 unexpected)"},
        ran_some={r"Executed [1-9]|\S+ +Test run with [1-9]": "✔ Test run with 4 tests passed"},
    ),
    Tool("zig build test", Verb.TEST),
    Tool("zig test", Verb.TEST),
)
