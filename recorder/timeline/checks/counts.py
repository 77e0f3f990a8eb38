"""Finds every runner's summaries in a command's output, and adds their counts up."""

import re
from collections import defaultdict
from functools import cache
from itertools import chain
from typing import NamedTuple

from recorder.model.checks import Tests
from recorder.model.text import line_batches, without_escapes
from recorder.timeline.checks.summaries import Summary
from recorder.timeline.checks.tools import TOOLS

MAX_LINE = 400
"""No summary line is longer. Dropping the others keeps every pattern's work bounded."""

_PREFIX = re.compile(r"[\w@/.-]+(?:[: ]test(?:[:-][\w-]+)*:|-\d+ +\|) |\[[\w:-]*test[\w:-]*\] ")
"""What turbo, pnpm, mise and docker compose put in front of each line."""
_SUMMARIES = [(tool.name, summary) for tool in TOOLS for summary in tool.summaries]
_TOOK = re.compile(r"(?:Time:|Duration|Ran \d+ tests across|Finished in|[#ℹ] duration_ms).*")
_NEAR_LINES = 4


class RunnerCounts(NamedTuple):
    tests: Tests | None = None
    runner: str = ""
    """The one runner that printed them."""
    each: tuple["RunnerCounts", ...] = ()
    """The summaries one by one, in their order, unless a runner printed its results as it went."""


def read_counts(output: str) -> RunnerCounts:
    """The sum of the summaries in the output. One that is printed again counts once."""
    plain = without_escapes(output)
    formats = [(name, summary) for name, summary in _SUMMARIES if summary.cue in plain]
    if not formats:
        return RunnerCounts()
    # A list of all the lines of a huge output would take several times its size.
    text = "\n".join(["", *("\n".join(map(_bare, b.splitlines())) for b in line_batches(plain))])
    total, names, places = Tests(), set(), list[tuple[int, Summary, RunnerCounts]]()
    for name, summary in formats:
        found = list(_at_line_start(summary.pattern).finditer(text))
        if found and _applies(summary, text):
            each = (
                _once(summary, found) if summary.is_partial else _different(summary, found, plain)
            )
            if (own := sum(each, Tests())) != Tests():
                total += own
                names.add(name)
                places += [
                    (match.start(), summary, RunnerCounts(summary.read(match[0][1:]), name))
                    for match in found[: 1 if summary.is_partial else None]
                ]
    places.sort(key=lambda place: place[0])
    is_partial = any(summary.is_partial for _, summary, _ in places)
    return RunnerCounts(
        total if names else None,
        min(names) if len(names) == 1 else "",
        () if is_partial else tuple(own for *_, own in places),
    )


def _bare(line: str) -> str:
    if len(line) > MAX_LINE:
        return ""
    if ("test" in line or "|" in line) and (prefix := _PREFIX.match(line)):
        line = line[prefix.end() :]
    # An indented TAP line is a subtest, which its parent's line already counts.
    return line if "ok " in line and line.lstrip().startswith(("ok ", "not ok ")) else line.strip()


def _applies(summary: Summary, text: str) -> bool:
    if summary.only_with and not _at_line_start(summary.only_with).search(text):
        return False
    return not (summary.unless and _at_line_start(summary.unless).search(text))


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    """A search for a line feed is several times quicker than one for `^`."""
    return re.compile(f"\n(?:{pattern})", re.MULTILINE)


def _once(summary: Summary, found: list[re.Match[str]]) -> list[Tests]:
    """A whole list of results that comes twice is one. Two like results alone may be two."""
    results = [match[0][1:] for match in found]
    half = results[: len(results) // 2]
    return list(map(summary.read, half if len(set(half)) > 1 and half * 2 == results else results))


def _different(summary: Summary, found: list[re.Match[str]], output: str) -> list[Tests]:
    """Two packages with the same counts differ in their labels, or in the time that they took."""
    spans, number, place = [], 0, 0
    for match in found:
        number += match.string.count("\n", place, match.start())
        place, end = match.start(), number + match[0].count("\n")
        spans.append((number, range(end, end + _NEAR_LINES)))
    wanted = {number for first, near in spans for number in (first, *near)}
    every = chain.from_iterable(map(str.splitlines, line_batches(output)))
    lines = {number: line for number, line in enumerate(every) if number in wanted}
    times: dict[tuple[str, Tests], set[str]] = defaultdict(set)
    for match, (first, near) in zip(found, spans, strict=True):
        took = _TOOK.findall("\n".join(lines.get(number, "") for number in near))
        times[lines[first].strip("= "), summary.read(match[0][1:])].update(took[:1])
    return [tests for (_, tests), own in times.items() for _ in own or [""]]
