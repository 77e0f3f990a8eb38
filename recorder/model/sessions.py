"""A session, its turns and its project. Times are seconds since the epoch."""

from enum import IntEnum
from typing import Literal

from recorder.model import Value
from recorder.model.checks import Check, Kind, Standing
from recorder.model.findings import Finding, FindingKind
from recorder.model.reasons import Reason
from recorder.model.steps import End, Lines, Plan, Rewind, Status, Step
from recorder.model.totals import Totals

SILENCE_SECONDS = 15 * 60
"""An agent that records nothing for this long is not working. Its longest command takes ten."""


class Presence(Value, frozen=True):
    """What is known of the process that runs a session."""

    seen_at: float = 0
    pid: int | None = None
    left: bool = False
    since: float = 0
    """When its present process started. Work that was left open before then is over."""
    space: str = ""
    """Identifies the container that `pid` belongs to, in the same way as hook.sh."""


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


class TurnSummary(Value, frozen=True):
    """A turn without its steps: enough to sum a session up."""

    started_at: float
    ended_at: float
    totals: Totals
    end: End
    """How it ended or, while it is open, how it would if the agent were gone."""
    is_open: bool
    prompt: str = ""
    naming: Naming = Naming.NONE
    rewound: Rewind = Rewind.NONE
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
    question: str = ""
    limit: str | None = None


class Turn(Value, frozen=True):
    outline: TurnSummary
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
    listed_models: tuple[str, ...] = ()
    """What the price list calls each of its models, or "" for one that it does not know."""
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Reason, ...] = ()
    """Why any file may have changed, apart from what its steps say."""
    not_understood: tuple[str, ...] = ()
    """Private: its tools that may write, and its transcripts, that no reader knows."""
    question: str = ""
    """Private: what it is done by asking the person."""
    limit: str | None = None
    """It stopped at a usage limit. This says when that resets, or is empty."""

    @property
    def is_untested(self) -> bool:
        return any(finding.kind is FindingKind.UNTESTED for finding in self.findings)

    @property
    def has_failing_tests(self) -> bool:
        return any(c.kind is Kind.TESTS and c.standing is Standing.FAILING for c in self.checks)

    @property
    def is_failing(self) -> bool:
        """Its agent has stopped, and has left a check failing."""
        return self.verdict is Standing.FAILING and not self.state.is_open
