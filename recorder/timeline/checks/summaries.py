"""Reads test counts from the lines in which runners sum a run up.

Errors count as failed, and expected failures as skipped.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from recorder.model.checks import Tests

_NUMBER_FIRST = re.compile(r"(\d{1,9}) ([a-z]+)")
_WORD_FIRST = re.compile(r"([a-z][a-z ]*?)(?:[:=] *| +)(\d{1,9})")
_SKIPPED = "skipped skip pending ignored xfailed".split()


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One format in which a runner states its counts."""

    cue: str
    """It is in all such output, or empty. Looking for it is far quicker than for the pattern."""
    pattern: str
    """It matches a summary from the start of a line. Different ones in one run add up."""
    read: Callable[[str], Tests]
    example: tuple[str, Tests]
    only_with: str = ""
    """A pattern that must be in the output too."""
    unless: str = ""
    """A pattern for output that another format counts better."""
    is_partial: bool = False
    """It speaks for one test or one binary, so two that read alike can both count."""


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
        words = passed.split(","), failed.split(","), _SKIPPED
        return Tests(*(sum(tally[word] for word in own) for own in words))

    return read


def remainder(
    total: str, failed: str, skipped: str, *, word_first: bool = False
) -> Callable[[str], Tests]:
    """Reads a summary that gives a total. What did not fail and was not left out has passed."""

    def read(summary: str) -> Tests:
        tally = _tally(summary, word_first=word_first)
        ran, bad, other = (sum(tally[w] for w in ws.split(",")) for ws in (total, failed, skipped))
        return Tests(max(ran - bad - other, 0), bad, other)

    return read


def go_result(line: str) -> Tests:
    result = line.split()[1]
    return Tests(int(result == "PASS:"), int(result == "FAIL:"), int(result == "SKIP:"))


def tap_result(line: str) -> Tests:
    if re.search(r"#\s*(skip|todo)", line, re.IGNORECASE):
        return Tests(skipped=1)
    return Tests(failed=1) if line.startswith("not") else Tests(passed=1)


def ctest_counts(summary: str) -> Tests:
    *failures, total = map(int, re.findall(r"\d+", summary.partition("\n")[0])[1:])
    failed, skipped = sum(failures), summary.count("(Skipped)")
    return Tests(max(total - failed - skipped, 0), failed, skipped)


def bun_counts(summary: str) -> Tests:
    """A file that does not load counts both as a failure and as an error."""
    tally = _tally(summary)
    return Tests(tally["pass"], max(tally["fail"], tally["error"]), tally["skip"])


def ex_unit_counts(summary: str) -> Tests:
    passed, total = re.findall(r"(\d{1,9})(?:/(\d{1,9}))? passed", summary)[0]
    failed = max(int(total or passed) - int(passed), 0)
    return Tests(int(passed), failed, _tally(summary)["skipped"])


def prove_counts(summary: str) -> Tests:
    failed = sum(map(int, re.findall(r"Failed: (\d{1,9})\)", summary)))
    total = int(re.findall(r"Tests=(\d{1,9})", summary)[0])
    return Tests(max(total - failed, 0), failed)


def playwright_counts(summary: str) -> Tests:
    """The lines between the counts name the tests that failed, and may hold any number."""
    counts = re.findall(r"(?m)^\d+ (?:failed$|skipped$|passed \()", summary)
    return stated("passed", "failed")(" ".join(counts))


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


def by_position(*fields: str) -> Callable[[str], Tests]:
    """Reads a summary in any language: its numbers are these, in this order."""

    def read(summary: str) -> Tests:
        numbers = dict(zip(fields, map(int, re.findall(r"\d{1,9}", summary)), strict=False))
        total = numbers.pop("total")
        return Tests(**numbers) if sum(numbers.values()) == total else Tests()

    return read


def dart_counts(summary: str) -> Tests:
    numbers = dict(re.findall(r"([+~-])(\d{1,9})", summary))
    return Tests(*(int(numbers.get(sign, 0)) for sign in "+-~"))
