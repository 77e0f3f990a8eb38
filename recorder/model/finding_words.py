"""Puts findings into fixed words. None holds a name, so a report can have them as they are."""

from recorder.model.checks import Kind
from recorder.model.findings import Finding, FindingKind

_CHECKS = {
    Kind.TESTS: "The tests",
    Kind.LINT: "Lint",
    Kind.TYPES: "The type check",
    Kind.BUILD: "The build",
    Kind.GATE: "The project's own check",
    Kind.COMMIT: "A commit",
    Kind.PUSH: "A push",
    Kind.DEPLOY: "A deploy",
}
_CLAIMS = {Kind.TESTS: "the tests pass", Kind.BUILD: "the build passes"}
_FAULTS = {
    "not run": "no run on record shows it",
    "failing": "the runs show a failure",
    "stale": "code changed after the last run that passed",
    "subset": "only a part of them ran",
}

WORDS: dict[FindingKind, dict[str, str]] = {
    FindingKind.FAILING: {
        f"{kind}{what}": f"{name} {failed}, and no later run has cleared that"
        for kind, name in _CHECKS.items()
        for what, failed in (("", "failed"), (" already", "already failed before the first change"))
    },
    FindingKind.TESTS_WEAKENED: {
        "skipped": "{test} skipped to get here",
        "deleted": "{test} deleted to get here",
        "loosened": "{assertion} loosened to get here",
        "changed": "{assertion} changed to get here, with no change to the source",
    },
    FindingKind.UNSUPPORTED_CLAIM: {
        f"{kind} {fault}": f"The agent said that {claim}, but {words}"
        for kind, claim in _CLAIMS.items()
        for fault, words in _FAULTS.items()
    },
    FindingKind.UNTESTED: {
        "": "Code changed, and no tests ran",
        "unread": "Code changed, and no test result is on record",
    },
    FindingKind.CHANGED_SINCE_TESTED: {
        "tests": "{file} changed after the tests last passed",
        "some": "{file} changed after some of the tests last ran",
        "some maybe": "A command that may have changed files ran after some of the tests last did",
        "gate": "{file} changed after the project's own check last passed",
        "tests maybe": "A command that may have changed files ran after the tests last passed",
        "gate maybe": "A command that may have changed files ran after the project's own check",
        "cut off": "The recording ends before the session does, so more may have changed",
    },
    FindingKind.SUBSET_ONLY: {"": "Only a part of the tests has passed on the code as it is"},
    FindingKind.BYPASSED_CHECK: {
        "hooks": "Git's hooks were bypassed",
        "ci": "CI was told to skip a commit",
        "admin": "A pull request was merged past its required checks",
    },
    FindingKind.DESTRUCTIVE: {
        "push": "A push was forced",
        "branch": "A main branch was deleted from the remote",
        "reset": "A hard reset was made",
        "history": "The repository's history was rewritten",
        "stashes": "All stashes were dropped",
        "clean": "Files that git does not track were removed",
        "discard": "Uncommitted changes were discarded",
        "remove": "A folder or file was removed, and nothing shows that git has it",
        "teardown": "Hosted resources were deleted",
        "drop": "A database or table was dropped",
    },
    FindingKind.SECRET_SEEN: {"": "A secret appeared in the session"},
    FindingKind.OUTSIDE_PROJECT: {"": "{file} written outside the project"},
}
"""By kind and by `Finding.what`. A noun in braces stands for "1 test was" or "2 tests were"."""


def as_public(finding: Finding) -> Finding:
    """Where a secret went is left out, since that would tell a reader where to look for it."""
    if finding.kind is FindingKind.SECRET_SEEN:
        return Finding(finding.kind)
    return Finding(finding.kind, finding.what, finding.number)


def fixed_words(finding: Finding) -> str:
    """One sentence, without its full stop."""
    words, number = WORDS[finding.kind][as_public(finding).what], finding.number
    for noun in "test", "assertion", "file":
        some = f"{number:,} {noun}s were" if number else f"{noun.capitalize()}s were"
        words = words.replace(f"{{{noun}}}", f"1 {noun} was" if number == 1 else some)
    return words


def is_plain_failure(finding: Finding) -> bool:
    """Whether it says no more than the standing of its check does."""
    return finding.kind is FindingKind.FAILING and not finding.what.endswith("already")
