"""A review as Markdown for a pull request: fixed words, and the names that `Names` allows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder.model import text
from recorder.model.checks import DELIVERY, Check, Standing
from recorder.model.finding_words import fixed_words
from recorder.model.findings import Finding, FindingKind
from recorder.model.steps import Lines
from recorder.report.commits import read_subject
from recorder.report.input import NetLines
from recorder.report.names import Names
from recorder.report.render import escaped, section

_SHOWN_FILES, _SHOWN_CHANGES = 5, 100


class PullRequestInput(NamedTuple):
    """Like a report's input, it has no field for a prompt, a command or an output."""

    agents: Sequence[str]
    """There is one for each session."""
    checks: Sequence[Check]
    findings: Sequence[tuple[Finding, Sequence[str]]]
    """Each comes with the project's files that it is about."""
    net: NetLines
    is_partial: bool
    subjects: Sequence[str]


def as_pull_request(given: PullRequestInput, names: Names) -> str:
    size = Lines.total([file.lines for file in given.net.values()])
    files = f"{'at least ' if given.is_partial else ''}{text.count(len(given.net), 'file')}"
    agents = text.listed(list(dict.fromkeys(given.agents)))
    sessions = text.count(len(given.agents), "session")
    checks = [c for c in given.checks if c.kind not in DELIVERY or c.standing is Standing.FAILING]
    subjects = [names.subject(read_subject(subject)) for subject in dict.fromkeys(given.subjects)]
    findings = [f"- {text.FLAG} {escaped(_finding(*one, names))}" for one in given.findings]
    blocks = [
        f"{agents} changed {files} ({text.lines(size)}) in {sessions}.",
        *section("Commits", [f"- {escaped(subject)}" for subject in subjects if subject]),
        "**Checks**",
        "\n".join(f"- {escaped(text.check_line(check))}" for check in checks)
        or "No check is on record.",
        "**Findings**",
        "\n".join(findings) or "None.",
        *section("Changed files", [f"- {escaped(line)}" for line in _changes(given.net, names)]),
        "Worked out by stepreel from the recorded steps.",
    ]
    return "\n\n".join(blocks) + "\n"


def _finding(finding: Finding, files: Sequence[str], names: Names) -> str:
    named = (
        []
        if finding.kind is FindingKind.SECRET_SEEN
        else list(filter(None, map(names.file, files)))
    )
    return (
        f"{fixed_words(finding)}: {text.some_of(named, _SHOWN_FILES)}"
        if named
        else fixed_words(finding)
    )


def _changes(net: NetLines, names: Names) -> Iterator[str]:
    for path, file in list(net.items())[:_SHOWN_CHANGES]:
        size = f" ({text.lines(file.lines)})" if file.is_whole else ""
        yield (names.file(path) or names.files([path])) + size
    if len(net) > _SHOWN_CHANGES:
        yield f"and {text.count(len(net) - _SHOWN_CHANGES, 'more file')}"
