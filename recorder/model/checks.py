"""The words for checks: what was run, what it covered, and how that stands."""

from enum import StrEnum, auto

from recorder.model import Value


class Tests(Value, frozen=True):
    passed: int = 0
    failed: int = 0

    def __add__(self, other: "Tests") -> "Tests":
        return Tests(self.passed + other.passed, self.failed + other.failed)


class Kind(StrEnum):
    """What a check is for."""

    TESTS = auto()
    LINT = auto()
    TYPES = auto()
    BUILD = auto()
    COMMIT = auto()
    PUSH = auto()
    DEPLOY = auto()


DELIVERY = (Kind.COMMIT, Kind.PUSH, Kind.DEPLOY)


class Standing(StrEnum):
    PASSING = auto()
    FAILING = auto()
    STALE = auto()
    """It passed, and files changed after that."""


class Check(Value, frozen=True):
    """How all runs of one tool stand. It holds no argument and no output."""

    kind: Kind
    tool: str
    """It comes from our own list, or is empty."""
    standing: Standing
    tests: Tests | None = None
    changed_since: bool = False
    """Files changed after the run that decides its standing."""


class Scope(Value, frozen=True):
    """Private: what a run of a check takes in."""

    paths: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Options that narrow it, each with its value."""
    package: str = ""
    variant: str = ""
    """Such as `e2e` or `staging`, which a run without it leaves out."""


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
    """Other work shows that it would pass. That clears a failure, and counts for nothing else."""
