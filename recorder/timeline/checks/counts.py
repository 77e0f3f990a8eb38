"""Finds every runner's summaries in a command's output, and adds their counts up."""

import re
from functools import cache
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


class RunnerCounts(NamedTuple):
    tests: Tests | None = None
    runner: str = ""
    """The one runner that printed them."""


def read_counts(output: str) -> RunnerCounts:
    """The sum of every summary in the output."""
    plain = without_escapes(output)
    formats = [(name, summary) for name, summary in _SUMMARIES if summary.cue in plain]
    if not formats:
        return RunnerCounts()
    text = "\n".join(["", *("\n".join(map(_bare, s.splitlines())) for s in line_batches(plain))])
    total, names = Tests(), []
    for name, summary in formats:
        found = [match[0][1:] for match in _at_line_start(summary.pattern).finditer(text)]
        if found and _applies(summary, text):
            total = sum(map(summary.read, found), total)
            names.append(name)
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


def _applies(summary: Summary, text: str) -> bool:
    if summary.only_with and not _at_line_start(summary.only_with).search(text):
        return False
    return not (summary.unless and _at_line_start(summary.unless).search(text))


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    """A search for a line feed is several times quicker than one for `^`."""
    return re.compile(f"\n(?:{pattern})", re.MULTILINE)
