"""A step of the timeline, and what it is made of. Times are seconds since the epoch."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto
from typing import Literal

from recorder.model import Value
from recorder.model.checks import Kind, Run, Tests
from recorder.model.findings import Clues, EditContent
from recorder.model.reasons import Reason


class Status(StrEnum):
    RUNNING = auto()
    WAITING = auto()
    NEEDS_YOU = auto()
    DONE = auto()
    FAILED = auto()
    STOPPED = auto()

    @property
    def is_open(self) -> bool:
        return self in OPEN


OPEN = frozenset({Status.RUNNING, Status.WAITING, Status.NEEDS_YOU})


class End(StrEnum):
    """How a turn ended, or why a step was stopped."""

    ANSWERED = auto()
    API_ERROR = auto()
    INTERRUPTED = auto()
    DENIED = auto()
    DIED = auto()
    FAILED = auto()
    """A harness says that its last step failed or, below, was left out."""
    SKIPPED = auto()
    UNRECORDED = auto()
    """The agent does not record how the step went, or our recording stopped."""

    @property
    def status(self) -> Status:
        if self is End.ANSWERED:
            return Status.DONE
        return Status.FAILED if self in (End.API_ERROR, End.FAILED) else Status.STOPPED


class Verb(StrEnum):
    """What a step does. A command line that does several things is named for the earliest here."""

    OPEN_PR = auto()
    DEPLOY = auto()
    TEST = auto()
    MERGE_PR = auto()
    PUBLISH = auto()
    COMMIT = auto()
    PUSH = auto()
    INSTALL = auto()
    MIGRATE = auto()
    BUILD = auto()
    LINT = auto()
    TYPECHECK = auto()
    GATE = auto()
    FORMAT = auto()
    MERGE = auto()
    PULL = auto()
    CLONE = auto()
    BRANCH = auto()
    QUERY = auto()
    FETCH = auto()
    EDIT = auto()
    WRITE = auto()
    RUN = auto()
    DELETE = auto()
    ARRANGE = auto()
    STAGE = auto()
    VIEW_PR = auto()
    VIEW_CI = auto()
    VIEW_ISSUE = auto()
    VIEW_CHANGES = auto()
    VIEW_HISTORY = auto()
    SEARCH = auto()
    LIST = auto()
    READ = auto()
    INSPECT = auto()
    WAIT = auto()
    PRINT = auto()
    WEB_SEARCH = auto()
    DELEGATE = auto()
    ASK = auto()
    PROPOSE = auto()
    PLAN = auto()
    LOAD = auto()
    CHECK_TASK = auto()
    STOP_TASK = auto()
    TOOL = auto()
    STEP = auto()
    """A harness's own step, known only by its title."""


ON_FILES = (Verb.READ, Verb.EDIT, Verb.WRITE)
KINDS = {
    Verb.TEST: Kind.TESTS,
    Verb.LINT: Kind.LINT,
    Verb.TYPECHECK: Kind.TYPES,
    Verb.BUILD: Kind.BUILD,
    Verb.GATE: Kind.GATE,
    Verb.COMMIT: Kind.COMMIT,
    Verb.PUSH: Kind.PUSH,
    Verb.DEPLOY: Kind.DEPLOY,
}
"""The verbs that run a check."""


class Lines(Value, frozen=True):
    added: int
    removed: int

    @classmethod
    def total(cls, sizes: Sequence["Lines"]) -> "Lines":
        return cls(sum(size.added for size in sizes), sum(size.removed for size in sizes))


class Effect(IntEnum):
    EDIT = 0
    UNKNOWN = 1
    """It changed in a way that is not on record. Without a path, any file may have."""
    REMOVE = 2
    REMOVE_ANY = 3
    """A folder, or something that need not have been there."""
    MOVE = 4
    SUPERSEDED = 5
    """The agent's own record of an edit that a snapshot also has. Only blame uses it."""


class Rewind(IntEnum):
    """Whether the person took a turn back."""

    NONE = 0
    TALK = 1
    """The conversation went back, and the agent does not record whether the files did."""
    FILES = 2
    """The agent put the files back too."""


class Reach(IntEnum):
    """How far a call can change the project."""

    NONE = 0
    CHECK = 1
    """A test or a linter, which is taken to write nothing unless a snapshot shows it."""
    NAMED = 2
    """If it succeeds, it changes only the files that it names."""
    ANY = 3


class Touch(Value, frozen=True):
    """Private: what a step did to one file. A path inside the project is from its root."""

    path: str
    effect: Effect
    edit: int = 0
    """The digest under which the index keeps the edit."""
    to: str = ""
    """Where a file moves to. Without a path, it is the folder in which the command ran."""
    reason: Reason | None = None
    """Why it is in doubt."""
    source: str = ""
    """This file is the one that was just deleted there."""
    content: EditContent | None = None


class Plan(Value, frozen=True):
    """How far the agent is with its list of things to do."""

    done: int = 0
    total: int = 0


class PlanChange(Value, frozen=True):
    """What a call does to that list."""

    becomes: Plan | None = None
    adds: int = 0
    completes: str = ""
    """An item's id, as is `drops`."""
    drops: str = ""


class Action(Value, frozen=True):
    """The face of a tool call that a report may see. It holds no argument and no output."""

    verb: Verb
    program: str = ""
    """A program and subcommand from our own list."""
    paths: tuple[str, ...] = ()
    """Files inside the project."""
    tool: str = ""
    """The name of a tool that we have no verb for."""
    also: tuple[Verb, ...] = ()
    ran_tests: bool = False
    tests: Tests | None = None
    exit_code: int | None = None
    lines: Lines | None = None
    links: tuple[str, ...] = ()
    """Pull requests that this call opened."""
    stopped: End | None = None
    title: str = ""
    """What a harness calls its step."""
    changes: bool = False
    """It changes files, other than scratch files outside the project."""
    plan: PlanChange | None = None

    def does(self, verb: Verb) -> bool:
        return verb is self.verb or verb in self.also


StepKind = Literal["prompt", "tool", "message", "ending", "inherited"]


class Step(Value, frozen=True):
    key: str
    kind: StepKind
    at: float
    label: str
    """Private: the real prompt, command, pattern or path."""
    status: Status = Status.DONE
    seconds: float | None = None
    action: Action | None = None
    lane: str = ""
    """The subagent that took this step, if it was not the main agent."""
    child: str = ""
    """The subagent that this step started."""
    depth: int = 0
    runs: tuple[Run, ...] = ()
    commits: tuple[str, ...] = ()
    rewound: bool = False
    touches: tuple[Touch, ...] = ()
    opens_turn: bool = False
    subjects: tuple[str, ...] = ()
    """These are the subjects of the commits that it made in the project."""
    span: tuple[float, float] | None = None
    """When it may have written files. A start or an end that is not known is infinite."""
    is_edit: bool = False
    """It is a call of an edit tool, and not a command that edits."""
    is_observed: bool = False
    """Its touches come from a comparison of the files, and not from what it was asked to do."""
    clues: Clues | None = None

    @property
    def tests(self) -> Tests | None:
        return self.action.tests if self.action else None
