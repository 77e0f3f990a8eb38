"""What a review finds, and the clues in single steps that it is worked out from."""

from enum import IntEnum, StrEnum, auto

from recorder.model import Value
from recorder.model.checks import Kind, Run, Tests


class FindingKind(StrEnum):
    """The gravest come first."""

    FAILING = auto()
    TESTS_WEAKENED = auto()
    UNSUPPORTED_CLAIM = auto()
    UNTESTED = auto()
    CHANGED_SINCE_TESTED = auto()
    SUBSET_ONLY = auto()
    BYPASSED_CHECK = auto()
    DESTRUCTIVE = auto()
    SECRET_SEEN = auto()
    OUTSIDE_PROJECT = auto()


class Evidence(Value, frozen=True):
    """Private: where a finding shows."""

    step: str
    """The key of the step that it is about."""
    files: tuple[str, ...] = ()
    words: str = ""
    """The agent's sentence, or the kind of a secret."""
    edits: tuple[int, ...] = ()
    """The digests of the edits to those files that it is about."""
    run: str = ""
    """The key of the step whose run it is judged against."""


class Finding(Value, frozen=True):
    kind: FindingKind
    what: str = ""
    """It tells findings of one kind apart. `model.finding_words` lists the values."""
    number: int = 0
    """How many tests or files it is about, if that is known."""
    evidence: Evidence | None = None
    """A session's summary and a report have none."""


class Writing(IntEnum):
    """Whether a command writes the project's source, going by the command alone."""

    NONE = 0
    UNLIKELY = 1
    """It is a formatter, or a program that we do not know."""
    MAYBE = 2
    """It runs one of the project's scripts, whose name does not say that it writes."""
    GIT = 3
    """It moves the tree to other commits, which is no work of the session's own."""
    LIKELY = 4


class Claim(Value, frozen=True):
    """Private: the agent says that a check passes."""

    kind: Kind
    sentence: str
    is_of_all: bool = False
    """It speaks of the tests as such, and names no part of them."""
    has_number: bool = False
    is_of_suite: bool = False
    """It says in so many words that the whole suite ran."""


class Act(Value, frozen=True):
    """Private: something that a step did, which is a finding unless other steps explain it."""

    kind: FindingKind
    what: str
    paths: tuple[str, ...] = ()
    words: str = ""


class Log(Value, frozen=True):
    """Private: what a step saw of a check's result in a file."""

    name: str
    passed: tuple[Kind, ...]
    failed: tuple[Kind, ...]
    tests: Tests | None
    runner: str
    exit_code: int | None
    """It is set if the last line reads like `exit 1`."""


class Clues(Value, frozen=True):
    """Private: what one step tells the checks and the review, besides its runs and its changes."""

    writing: Writing = Writing.NONE
    acts: tuple[Act, ...] = ()
    claims: tuple[Claim, ...] = ()
    unread: tuple[Kind, ...] = ()
    """It ran these checks, and their result cannot be told."""
    hinted: tuple[Kind, ...] = ()
    """It may have shown the agent how these stand, as CI or a script of its own can."""
    made: tuple[str, ...] = ()
    """The folders that it made."""
    worktrees: tuple[str, ...] = ()
    """The folders outside the root that it named as worktrees of the project."""
    in_git: tuple[str, ...] = ()
    """The files that git listed as deleted or as committed, so it has them."""
    logs: tuple[str, ...] = ()
    """The names of the files that its output went to."""
    logged: tuple[Run, ...] = ()
    """The checks whose output went there. Their `passed` says nothing."""
    echoes_status: bool = False
    """It ends by printing the exit status of its one check."""
    log: Log | None = None
    question: str = ""
    """What the agent's words end by asking."""


class TestEdit(Value, frozen=True):
    """Private: what an edit did to the tests in a file. Tests and lines go by their checksums."""

    skips: int = 0
    """How many marks that skip a test it added, less those that it took out."""
    removed: tuple[int, ...] = ()
    added: tuple[int, ...] = ()
    old_assertions: tuple[int, ...] = ()
    new_assertions: tuple[int, ...] = ()
    loosened: int = 0
    """How many assertions went, or gave way to ones that demand less."""
    is_vacuous: bool = False
    """One of its assertions can no longer fail."""
    is_rewrite: bool = False
    """It wrote so much that the tests which it took out were replaced, not deleted."""
    reworded: int = 0
    """How many assertions changed, if nothing else did."""
    only_cuts: bool = False
    """It did nothing but take lines out, or put them into a comment."""
    picks_tests: bool = False
    """It changed a runner's settings for which tests to run."""


class EditContent(Value, frozen=True):
    """Private: what the checks and the review need to know of an edit's lines."""

    before: int | None = None
    """A checksum, as is `after`. It is 0 for no file, and negative if only of the changed lines."""
    after: int | None = None
    test: TestEdit | None = None
    names: tuple[int, ...] = ()
    """Checksums of the names that it took out."""
    secrets: tuple[str, ...] = ()
    """The kinds of the secrets that it wrote."""


class DiskChange(Value, frozen=True):
    """A snapshot found a file changed, by whomever. The vault stores it, so only add fields."""

    at: float
    path: str = ""
    """It is empty for files that go unnamed."""
    before: str | None = None
    """It stands for the content and the mode, as does `after`. None means not known."""
    after: str | None = None
