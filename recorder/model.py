"""The words that every other part uses. Times are seconds since the epoch."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto
from typing import Literal

from recorder.checks import Check, Kind, Run, Standing, Tests
from recorder.presence import Presence
from recorder.totals import Totals
from recorder.value import Value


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


class Touch(Value, frozen=True):
    """Private: what a step did to one file. A path inside the project is from its root."""

    path: str
    effect: Effect
    edit: int = 0
    """The digest under which the index keeps the edit."""
    to: str = ""


class Net(Value, frozen=True):
    """What is different in the project after a session, however it got there."""

    files: int = 0
    added: int = 0
    removed: int = 0
    partial: bool = False
    """More may have changed than is on record."""

    @property
    def lines(self) -> Lines:
        return Lines(self.added, self.removed)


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
    """Those of the commits that it made in the project."""

    @property
    def tests(self) -> Tests | None:
        return self.action.tests if self.action else None


class Project(Value, frozen=True):
    """Where a session started. `root` is empty when it is unknown."""

    root: str = ""
    name: str = ""
    folder: str = ""
    is_home: bool = False
    """The root is a home folder or above, so paths under it are personal."""


class Stop(Value, frozen=True):
    """Where a session went into an excluded folder. The vault stores it, so only add fields."""

    at: float
    """Zero if its records have no times."""
    pattern: str
    folder: str
    """The outermost folder that the pattern matches, so it names nothing inside."""


class Naming(IntEnum):
    """How well a turn's prompt names its session."""

    NONE = 0
    SMALL_TALK = 1
    ANOTHER_AGENTS = 2
    REQUEST = 3


class Outline(Value, frozen=True):
    """A turn without its steps: enough to sum a session up."""

    started_at: float
    ended_at: float
    totals: Totals
    end: End
    """How it ended or, while it is open, how it would if the agent were gone."""
    is_open: bool
    prompt: str = ""
    naming: Naming = Naming.NONE
    rewound: bool = False
    """The person went back to before it. Its cost counts, and its checks do not."""
    api_status: int | None = None
    needs_you_at: float | None = None
    """When the latest step that needs the person began."""
    is_question: bool = False
    background_at: float | None = None
    """When the latest open step that can outlive the turn began."""
    inherited: bool = False
    closing: Step | None = None
    """The step that shows its ending, where no message does."""
    doing: Step | None = None


class Turn(Value, frozen=True):
    outline: Outline
    steps: tuple[Step, ...]


class Session(Value, frozen=True):
    id: str
    agent: str
    agent_session_id: str
    project: Project
    title: str
    """Private: its name or, without one, the start of its first request."""
    started_at: float
    ended_at: float
    state: Status
    end: End
    """How the last turn ended. While it is open, what it would be if the agent were gone."""
    api_status: int | None
    turns: int
    totals: Totals
    presence: Presence
    asks: Literal["permission", "question"] | None = None
    """What it needs the person for, while it does."""
    checks: tuple[Check, ...] = ()
    verdict: Standing | None = None
    """The worst standing of its checks. What a session only found failing does not count."""
    agents_title: str = ""
    """Private, like those below: what the agent calls it, or the person renamed it to."""
    branch: str = ""
    commits: tuple[str, ...] = ()
    """The starts of the hashes that git printed for its commits."""
    plan: Plan | None = None
    machine: str = ""
    """Where it ran, if not here."""
    net: Net = Net()
    pull_requests: tuple[str, ...] = ()
    doing: Step | None = None
    """While it is open: the step that needs the person, else one that runs, else the last."""
    stop: Stop | None = None
    """Nothing from then on is recorded."""

    @property
    def has_failing_tests(self) -> bool:
        return any(c.kind is Kind.TESTS and c.standing is Standing.FAILING for c in self.checks)

    @property
    def is_failing(self) -> bool:
        """Its agent has stopped, and has left a check failing."""
        return self.verdict is Standing.FAILING and not self.state.is_open
