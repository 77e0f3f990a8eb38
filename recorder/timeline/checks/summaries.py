"""Reads test counts from the lines in which runners sum a run up.

Errors count as failed. Skipped tests and expected failures count as neither.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from recorder.model.checks import Tests

_NUMBER_FIRST = re.compile(r"(\d{1,9}) ([a-z]+)")
_WORD_FIRST = re.compile(r"([a-z][a-z ]*?)(?:[:=] *| +)(\d{1,9})")


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One format in which a runner states its counts."""

    cue: str
    """It is in all such output. Looking for it is far quicker than for the pattern."""
    pattern: str
    """It matches a summary from the start of a line. Several in one run add up."""
    read: Callable[[str], Tests]
    example: tuple[str, Tests]
    only_with: str = ""
    """A pattern that must be in the output too."""
    unless: str = ""
    """A pattern for output that another format counts better."""


def _tally(text: str, *, word_first: bool = False) -> Counter[str]:
    """The numbers in "2 failed, 1 error" or "Failures: 2", by their word in the singular."""
    tally: Counter[str] = Counter()
    for one, other in (_WORD_FIRST if word_first else _NUMBER_FIRST).findall(text.lower()):
        word, number = (one, other) if word_first else (other, one)
        tally[word if word == "pass" else word.removesuffix("s")] += int(number)
    return tally


def stated(passed: str, failed: str, *, word_first: bool = False) -> Callable[[str], Tests]:
    """Reads a summary that gives both counts, under these words."""

    def read(summary: str) -> Tests:
        tally = _tally(summary, word_first=word_first)
        return Tests(*(sum(tally[word] for word in words.split(",")) for words in (passed, failed)))

    return read


def remainder(
    total: str, failed: str, neither: str, *, word_first: bool = False
) -> Callable[[str], Tests]:
    """Reads a summary that gives a total. What did not fail and was not left out has passed."""

    def read(summary: str) -> Tests:
        tally = _tally(summary, word_first=word_first)
        ran, bad, other = (sum(tally[w] for w in ws.split(",")) for ws in (total, failed, neither))
        return Tests(max(ran - bad - other, 0), bad)

    return read


def go_result(line: str) -> Tests:
    return Tests(passed=1) if "PASS" in line else Tests(failed=1)


def tap_result(line: str) -> Tests:
    if re.search(r"#\s*(skip|todo)", line, re.IGNORECASE):
        return Tests()
    return Tests(failed=1) if line.startswith("not") else Tests(passed=1)


def ctest_counts(summary: str) -> Tests:
    *failures, total = map(int, re.findall(r"\d+", summary.partition("\n")[0])[1:])
    failed = sum(failures)
    return Tests(max(total - failed - summary.count("(Skipped)"), 0), failed)


def bun_counts(summary: str) -> Tests:
    """A file that does not load counts both as a failure and as an error."""
    tally = _tally(summary)
    return Tests(tally["pass"], max(tally["fail"], tally["error"]))


def ex_unit_counts(summary: str) -> Tests:
    passed, total = re.findall(r"(\d{1,9})(?:/(\d{1,9}))? passed", summary)[0]
    return Tests(int(passed), max(int(total or passed) - int(passed), 0))


def prove_counts(summary: str) -> Tests:
    failed = sum(map(int, re.findall(r"Failed: (\d{1,9})\)", summary)))
    total = int(re.findall(r"Tests=(\d{1,9})", summary)[0])
    return Tests(max(total - failed, 0), failed)


def playwright_counts(summary: str) -> Tests:
    """The lines between the two counts name the tests that failed, and may hold any number."""
    return stated("passed", "failed")(re.sub(r"(?s)\n.*\n", " ", summary))


def rspec_counts(summary: str) -> Tests:
    """An error outside the examples is not part of their total."""
    examples = remainder("example", "failure", "pending")(summary)
    return examples + Tests(failed=_tally(summary)["error"])


def phpunit_counts(summary: str) -> Tests:
    word_first = summary.startswith("Tests")
    return remainder("test", "failure,error", "skipped,incomplete", word_first=word_first)(summary)


def mix_counts(summary: str) -> Tests:
    """An excluded count in brackets is not part of the total."""
    read = remainder(
        "doctest,property,propertie,test,feature", "failure,invalid", "skipped,excluded"
    )
    return read(summary.partition("(")[0])
