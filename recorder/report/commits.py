"""Reads a commit's subject: the kind of work that it states, and its words without the prefix."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from recorder.report.input import ToolUse, Work

_PREFIXES = {
    Work.FEATURE: "feat feature",
    Work.FIX: "fix bugfix hotfix",
    Work.TESTS: "test tests",
    Work.DOCS: "docs doc",
    Work.REFACTOR: "refactor",
    Work.SPEEDUP: "perf",
    Work.CLEANUP: "style cleanup",
    Work.SETUP: "build ci",
    Work.UPGRADE: "deps",
    None: "chore revert release wip",
}
_KINDS = {prefix: work for work, prefixes in _PREFIXES.items() for prefix in prefixes.split()}
_PREFIX = re.compile(rf"\W*({'|'.join(_KINDS)})(?:\(([^)]*)\))?!?:\s*", re.IGNORECASE)
_WEIGHTS: dict[Work | None, float] = {Work.FEATURE: 3, Work.DOCS: 0.2}
"""A feature outranks the fixes that were made to it, and the many lines that describe it."""
_SAYS_LITTLE = re.compile(
    r"(?:fixup|squash|amend)!|merge |wip\b|(?:release|bump)(?: version)?(?: to)? v?\d|\S*\Z"
    r"|(?:fix |apply )?(?:lint|format|fmt|typo)\w*\b"
    r"|(?:address|apply|resolve)\w* .*\b(?:review|feedback|comments)\b",
    re.IGNORECASE,
)


class CommitSubject(NamedTuple):
    subject: str
    work: Work | None
    """What its prefix says."""
    words: str
    size: int
    """How much was edited since the commit before."""

    @property
    def says_little(self) -> bool:
        return bool(_SAYS_LITTLE.match(self.words))


def read_subject(subject: str, size: int = 0) -> CommitSubject:
    if not (prefix := _PREFIX.match(subject)):
        return CommitSubject(subject=subject, work=None, words=subject, size=size)
    work = Work.UPGRADE if prefix[2] in ("deps", "deps-dev") else _KINDS[prefix[1].lower()]
    words = subject[prefix.end() :]
    if prefix[1].lower() == "revert":
        words = f"Revert {words}"
    return CommitSubject(subject=subject, work=work, words=words, size=size)


def commits_in(uses: Sequence[ToolUse]) -> list[CommitSubject]:
    """The one that tells most of the work is first."""
    commits: dict[str, CommitSubject] = {}
    size = 0
    for use in uses:
        size += size_of(use)
        for subject in use.subjects:  # An amended commit comes again.
            earlier = commits[subject].size if subject in commits else 0
            commits[subject], size = read_subject(subject, earlier + size), 0

    def rank(commit: CommitSubject) -> tuple[bool, float]:
        return commit.says_little, -(commit.size + 1) * _WEIGHTS.get(commit.work, 1)

    return sorted(commits.values(), key=rank)


def size_of(use: ToolUse) -> int:
    lines = use.action.lines
    return 1 + (lines.added + lines.removed if lines else 0) if use.changed_files else 0
