"""The words for checks: what was run, what it covered, and how that stands."""

from enum import StrEnum, auto

from recorder.model import Value


class Tests(Value, frozen=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    """They include those that are expected to fail."""

    def __add__(self, other: "Tests") -> "Tests":
        return Tests(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )


class Kind(StrEnum):
    """What a check is for."""

    TESTS = auto()
    LINT = auto()
    TYPES = auto()
    BUILD = auto()
    GATE = auto()
    """A project's own script of checks, which does not show what it ran."""
    COMMIT = auto()
    PUSH = auto()
    DEPLOY = auto()


DELIVERY = (Kind.COMMIT, Kind.PUSH, Kind.DEPLOY)


class Standing(StrEnum):
    PASSING = auto()
    FAILING = auto()
    STALE = auto()
    """It passed, and the tree that it ran on has changed since, or may have."""


class Check(Value, frozen=True):
    """How all runs of one tool stand. It holds no argument and no output."""

    kind: Kind
    tool: str
    """It comes from our own list, or is empty."""
    standing: Standing
    tests: Tests | None = None
    changed_since: bool = False
    """Files changed after the run that decides its standing, or may have."""
    is_subset: bool = False
    """The runs that stand were narrowed to some files, tests or packages."""
    already_failing: bool = False
    """It has been failing since before the first change."""
    failed_at_first: int = 0
    """How many tests failed then, if that is known."""
    is_unsure: bool = False
    """No file is known to have changed since, but a command ran that may have changed some."""


class Scope(Value, frozen=True):
    """Private: what a run of a check takes in."""

    paths: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Options that narrow it, each with its value, and words in the name of its task."""
    package: str = ""
    variant: str = ""
    """Such as `e2e` or `staging`, which a run without it leaves out."""
    is_picked: bool = False
    """Its arguments pick some of the files or tests in its folder."""

    @property
    def is_subset(self) -> bool:
        return bool(self.is_picked or self.filters or self.package or self.variant)


class Run(Value, frozen=True):
    """One run of a check, whose result is known."""

    kind: Kind
    tool: str
    passed: bool
    scope: Scope = Scope()
    tests: Tests | None = None
    task: str = ""
    """Private: the task runner's target that it ran under."""
    faulty: tuple[str, ...] = ()
    """Private: the files that a linter failed on, or the Go packages that failed."""
    sound: tuple[str, ...] = ()
    """Private: the Go packages that passed."""
    implied: bool = False
    """Other work or its silence suggests that it passes. That clears a failure, but is no green."""
    by_signs: bool = False
    """Its output shows its failure or, if it is implied, only shows none of the usual signs."""
    red_files: tuple[str, ...] = ()
    """Private: the test files that its output names as failing."""
    ran_files: tuple[str, ...] = ()
    """Private: the files and folders that a task shows that it ran."""
    is_followed: bool = False
    """A later command on the same line may have changed files."""
