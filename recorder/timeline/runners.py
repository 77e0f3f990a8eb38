"""Reads test counts from a runner's output: one row for each format, with its proof beside it.

Errors count as failed. Skipped tests and expected failures count as neither.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from recorder.model.checks import Tests
from recorder.model.text import line_batches, without_escapes

MAX_LINE = 400
"""No summary line is longer. Dropping the others keeps every pattern's work bounded."""

_NUMBER_FIRST = re.compile(r"(\d{1,9}) ([a-z]+)")
_WORD_FIRST = re.compile(r"([a-z][a-z ]*?)(?:[:=] *| +)(\d{1,9})")


def _tally(text: str, *, word_first: bool = False) -> Counter[str]:
    """The numbers in "2 failed, 1 error" or "Failures: 2", by their word in the singular."""
    tally: Counter[str] = Counter()
    for one, other in (_WORD_FIRST if word_first else _NUMBER_FIRST).findall(text.lower()):
        word, number = (one, other) if word_first else (other, one)
        tally[word if word == "pass" else word.removesuffix("s")] += int(number)
    return tally


def _stated(passed: str, failed: str, *, word_first: bool = False) -> Callable[[str], Tests]:
    """For a summary that gives both counts, under these words."""

    def read(summary: str) -> Tests:
        tally = _tally(summary, word_first=word_first)
        return Tests(*(sum(tally[word] for word in words.split(",")) for words in (passed, failed)))

    return read


def _remainder(
    total: str, failed: str, neither: str, *, word_first: bool = False
) -> Callable[[str], Tests]:
    """For a summary that gives a total: what did not fail and was not left out has passed."""

    def read(summary: str) -> Tests:
        tally = _tally(summary, word_first=word_first)
        ran, bad, other = (sum(tally[w] for w in ws.split(",")) for ws in (total, failed, neither))
        return Tests(max(ran - bad - other, 0), bad)

    return read


def _go(line: str) -> Tests:
    return Tests(passed=1) if "PASS" in line else Tests(failed=1)


def _tap(line: str) -> Tests:
    if re.search(r"#\s*(skip|todo)", line, re.IGNORECASE):
        return Tests()
    return Tests(failed=1) if line.startswith("not") else Tests(passed=1)


def _ctest(summary: str) -> Tests:
    *failures, total = map(int, re.findall(r"\d+", summary.partition("\n")[0])[1:])
    failed = sum(failures)
    return Tests(max(total - failed - summary.count("(Skipped)"), 0), failed)


def _bun(summary: str) -> Tests:
    """A file that does not load counts both as a failure and as an error."""
    tally = _tally(summary)
    return Tests(tally["pass"], max(tally["fail"], tally["error"]))


def _ex_unit(summary: str) -> Tests:
    passed, total = re.findall(r"(\d{1,9})(?:/(\d{1,9}))? passed", summary)[0]
    return Tests(int(passed), max(int(total or passed) - int(passed), 0))


def _prove(summary: str) -> Tests:
    failed = sum(map(int, re.findall(r"Failed: (\d{1,9})\)", summary)))
    total = int(re.findall(r"Tests=(\d{1,9})", summary)[0])
    return Tests(max(total - failed, 0), failed)


@dataclass(frozen=True)
class Runner:
    name: str
    cue: str
    """Is in all output that this row counts. Looking for it is far quicker than the pattern."""
    summary: str
    """Matches each summary from the start of a line. Several in one run add up."""
    read: Callable[[str], Tests]
    example: tuple[str, Tests]
    only_with: str = ""
    """Must occur in the output too."""
    unless: str = ""
    """OptOuts output that another row counts better."""


RUNNERS = (
    Runner(
        "pytest",
        " in ",
        r"(?:=+ )?\d+ [a-z ]+(?:, \d+ [a-z ]+)* in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
        _stated("passed", "failed,error"),
        ("== 1 failed, 2 passed, 1 xfailed, 1 error in 61.04s (0:01:01) ==", Tests(2, 2)),
    ),
    Runner(
        "unittest",
        "Ran ",
        r"Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED)\b.*",
        _remainder(
            "ran",
            "failure,error,unexpected successe",
            "skipped,expected failure",
            word_first=True,
        ),
        ("Ran 9 tests in 0.1s\n\nFAILED (failures=2, skipped=1, expected failures=1)", Tests(5, 2)),
    ),
    Runner(
        "jest",
        " total",
        r"Tests: +(?:\d+ [a-z]+, )*\d+ total$",
        _stated("passed", "failed"),
        ("Tests:       2 failed, 1 todo, 7 passed, 10 total", Tests(7, 2)),
    ),
    Runner(
        "vitest",
        "Tests ",
        r"Tests +\d+ [a-z ]+(?:\| \d+ [a-z ]+)*\(\d+\)$",
        _stated("passed", "failed"),
        ("      Tests  3 failed | 8 passed | 1 skipped (12)", Tests(8, 3)),
    ),
    Runner(
        "mocha",
        " passing (",
        r"\d+ passing \(\d+\w+\)(?:\n+\d+ (?:pending|failing))*$",
        _stated("passing", "failing"),
        ("  4 passing (11ms)\n  1 pending\n  2 failing", Tests(4, 2)),
    ),
    Runner(
        "playwright",
        " passed (",
        r"(?:\d+ failed\n(?:(?!\d+ (?:passed|failed)).*\n){0,500})?\d+ passed \([\d.]+m?[smh]\)$",
        # The lines between the two counts name the tests that failed.
        lambda summary: _stated("passed", "failed")(re.sub(r"(?s)\n.*\n", " ", summary)),
        ("  1 failed\n    a.spec.ts:3:1 › shows 2 failed orders\n  5 passed (3.1s)", Tests(5, 1)),
    ),
    Runner(
        "node --test",
        " pass ",
        r"[#ℹ] pass +\d+(?:\n[#ℹ] (?:fail|cancelled) +\d+)*$",
        _stated("pass", "fail,cancelled", word_first=True),
        ("ℹ tests 6\nℹ pass 3\nℹ fail 1\nℹ cancelled 1\nℹ skipped 1", Tests(3, 2)),
    ),
    Runner(
        "bun test",
        " pass",
        r"\d+ pass(?:\n\d+ (?:skip|todo|filtered out))*\n\d+ fail(?:\n\d+ errors?)?$",
        _bun,
        (" 5 pass\n 1 skip\n 2 fail\n 7 expect() calls", Tests(5, 2)),
    ),
    Runner(
        "go test",
        "--- ",
        r"--- (?:PASS|FAIL): \S+ \([\d.]+s\)$",
        _go,
        ("=== RUN   TestA\n--- FAIL: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)", Tests(1, 1)),
        # Without -v only failures are listed, which gives no counts.
        only_with=r"=== RUN |--- PASS: ",
    ),
    Runner(
        "cargo test",
        "test result: ",
        r"test result: \w+\. \d+ passed; \d+ failed;",
        _stated("passed", "failed"),
        ("test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured", Tests(2, 1)),
        unless=r"Summary \[",
    ),
    Runner(
        "cargo nextest",
        "Summary [",
        r"Summary \[ *[\d.]+s\] [\d/]+ tests? run: .*",
        _stated("passed", "failed,timed"),
        ("     Summary [   0.021s] 14 tests run: 12 passed, 2 failed, 1 skipped", Tests(12, 2)),
    ),
    Runner(
        "rspec",
        " failure",
        r"\d+ examples?, \d+ failures?.*",
        lambda summary: (
            _remainder("example", "failure", "pending")(summary)
            + Tests(failed=_tally(summary)["error"])
        ),
        ("9 examples, 3 failures, 2 pending, 1 error occurred outside of examples", Tests(4, 4)),
    ),
    Runner(
        "minitest",
        " assertions, ",
        r"\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors.*",
        _remainder("run,test", "failure,error", "skip,pending,omission"),
        ("11 runs, 16 assertions, 2 failures, 1 errors, 1 skips", Tests(7, 3)),
    ),
    Runner(
        "phpunit",
        "ssertion",
        r"OK \(\d+ tests?, \d+ assertions?\)|Tests: \d+, Assertions: \d+.*",
        lambda summary: _remainder(
            "test", "failure,error", "skipped,incomplete", word_first=summary[0] == "T"
        )(summary),
        (
            "OK (3 tests, 4 assertions)\nTests: 4, Assertions: 9, Errors: 1, Skipped: 1.",
            Tests(5, 1),
        ),
    ),
    Runner(
        "ctest",
        "% tests passed",
        r"\d+% tests passed(?:, \d{1,9} tests? failed)? out of \d{1,9}$"
        r"(?:\n(?!\d+% tests passed).*){0,500}",
        _ctest,
        ("75% tests passed, 2 tests failed out of 8\n\n\t8 - invoice (Skipped)", Tests(5, 2)),
    ),
    Runner(
        "prove",
        "Files=",
        r"(?:Test Summary Report\n(?:(?!Files=|Test Summary).*\n){0,2000})?Files=\d+, Tests=\d+,",
        _prove,
        (
            "Test Summary Report\nt/a.t (Wstat: 256 Tests: 6 Failed: 1)\nFiles=1, Tests=6,",
            Tests(5, 1),
        ),
    ),
    Runner(
        "TAP",
        "1..",
        r"(?:not )?ok \d+\b.*",
        _tap,
        ("1..3\nok 1 total\nnot ok 2 refund\nok 3 stock # skip slow", Tests(1, 1)),
        only_with=r"1\.\.\d+$",
        unless=r"# pass +\d+$|Files=\d+, Tests=",
    ),
    Runner(
        "mix test",
        " failure",
        r"(?:\d+ (?:doctests?|propert(?:y|ies)|tests?|features?), )+\d+ failures?.*",
        # An excluded count in brackets is not part of the total.
        lambda summary: _remainder(
            "doctest,property,propertie,test,feature", "failure,invalid", "skipped,excluded"
        )(summary.partition("(")[0]),
        ("3 doctests, 9 tests, 2 failures, 1 skipped", Tests(9, 2)),
    ),
    Runner(
        "mix test",
        "Result: ",
        r"Result: \d+(?:/\d+)? passed\b.*",
        _ex_unit,
        ("Result: 7/9 passed (1/1 doctest, 6/8 tests), 4 excluded", Tests(7, 2)),
    ),
    Runner(
        "mvn",
        "Tests run: ",
        # The line of each class goes on with its time, and is left out.
        r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",
        _remainder("tests run", "failure,error", "skipped", word_first=True),
        ("[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 1", Tests(5, 2)),
    ),
    Runner(
        "gradle",
        " completed, ",
        r"\d+ tests? completed(?:, \d+ (?:failed|skipped))+$",
        _remainder("test", "failed", "skipped"),
        ("7 tests completed, 2 failed, 1 skipped", Tests(4, 2)),
    ),
    Runner(
        "dotnet test",
        "ed: ",
        r"(?:Passed|Failed)! +- Failed: +\d+, Passed: +\d+"
        r"|Test summary: total: \d+[,;] failed: \d+[,;] succeeded: \d+"
        r"|Total tests: \d+(?:\n(?:Passed|Failed|Skipped): \d+)+"
        r"|total: \d+\nfailed: \d+\nsucceeded: \d+",
        _stated("passed,succeeded", "failed", word_first=True),
        ("Failed!  - Failed:     1, Passed:    12, Skipped:     0, Total:    13", Tests(12, 1)),
    ),
)

_PREFIX = re.compile(r"[\w@/.-]+(?:[: ]test(?:[:-][\w-]+)*:|-\d+ +\|) |\[[\w:-]*test[\w:-]*\] ")
"""What turbo, pnpm, mise and docker compose put in front of each line."""


class RunnerCounts(NamedTuple):
    tests: Tests | None = None
    runner: str = ""
    """The one runner that printed them."""


def read_counts(output: str) -> RunnerCounts:
    """The sum of every summary in the output."""
    plain = without_escapes(output)
    runners = [runner for runner in RUNNERS if runner.cue in plain]
    if not runners:
        return RunnerCounts()
    text = "\n".join(["", *("\n".join(map(_bare, s.splitlines())) for s in line_batches(plain))])
    total, names = Tests(), []
    for runner in runners:
        summaries = [found[0][1:] for found in _at_line_start(runner.summary).finditer(text)]
        if summaries and _applies(runner, text):
            total = sum(map(runner.read, summaries), total)
            names.append(runner.name)
    return (
        RunnerCounts(total, names[0] if len(names) == 1 else "")
        if total != Tests()
        else RunnerCounts()
    )


def _bare(line: str) -> str:
    if len(line) > MAX_LINE:
        return ""
    if ("test" in line or "|" in line) and (prefix := _PREFIX.match(line)):
        line = line[prefix.end() :]
    # An indented TAP line is a subtest, which its parent's line already counts.
    return line if "ok " in line and line.lstrip().startswith(("ok ", "not ok ")) else line.strip()


def _applies(runner: Runner, text: str) -> bool:
    if runner.only_with and not _at_line_start(runner.only_with).search(text):
        return False
    return not (runner.unless and _at_line_start(runner.unless).search(text))


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    """A search for a line feed is several times quicker than one for `^`."""
    return re.compile(f"\n(?:{pattern})", re.MULTILINE)
