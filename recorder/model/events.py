"""What agent readers emit: facts about a session, each an upsert on its key.

Readers fill in what the agent recorded. Fields marked "derived" are filled by
`timeline.condense`, which also drops `body` before the event is stored.
"""

from enum import IntEnum
from typing import Literal

from recorder.model import Value
from recorder.model.checks import Run, Tests
from recorder.model.findings import Clues
from recorder.model.reasons import Reason
from recorder.model.steps import Action, End, Lines, PlanChange, Reach, Rewind, Status, Touch, Verb
from recorder.model.totals import Usage


class Origin(IntEnum):
    """Where an event came from. The higher origin wins, field by field."""

    HINT = 0
    HOOK = 1
    FILE = 2


class Invocation(Value, frozen=True):
    """What a tool was asked to do, in terms that fit every agent."""

    tool: str
    verb: Verb
    """`Verb.RUN` means that `subject` is a shell command, and `Verb.STEP` that it is a title."""
    subject: str = ""
    paths: tuple[str, ...] = ()
    folder: str = ""
    """Where a command runs, if the agent says."""
    plan: PlanChange | None = None
    proposal: str = ""
    """An edit's lines as they are asked for, or the open items of a plan."""


NO_NEWLINE = "\n\\ No newline at end of file"


class RecordedHunk(Value, frozen=True):
    lines: str
    """Each starts with a space, + or -, as in a unified diff, or is `NO_NEWLINE`."""
    old_start: int | None = None
    """Some agents give no line numbers."""
    new_start: int | None = None


class FileChange(Value, frozen=True):
    path: str
    """It is spelt as the agent wrote it."""
    kind: Literal["add", "update", "delete", "write"]
    """A write gives the whole new text, and does not say whether the file was there."""
    hunks: tuple[RecordedHunk, ...] = ()
    before: str | None = None
    """The whole text before the change, where the agent recorded it."""
    moved_to: str = ""
    after: str | None = None
    swap: tuple[str, str] | None = None
    """The text that was replaced, and by what, where `hunks` are only pieces of lines."""
    is_exact: bool = True
    """The hunks have the file's own white space."""
    reason: Reason | None = None
    """Why it is in doubt, or has no content."""
    modes: tuple[int, int] | None = None
    """Git's modes before and after. Only a snapshot has them, and its texts are the disk's."""
    source: str = ""
    """An added file was renamed from there."""


class Fact(Value, tag=True, frozen=True):
    key: str
    """The call's, prompt's or message's id. Empty when a hook gave none."""
    origin: Origin
    at: float
    turn: str = ""
    """The key of the turn's prompt. Without one, time decides."""
    lane: str = ""
    inherited: bool = False
    body: str = ""
    """The whole private text: a prompt, a tool's input or its output."""
    order: float = 0
    """This is its place in the timeline.

    Left out, it is `at`, held from running backwards in a file.
    """
    edition: int = 0
    """A higher edition replaces a lower, for a source that corrects itself."""
    label: str = ""
    """This private line is derived, as are the clues."""
    clues: Clues | None = None


class Prompt(Fact, frozen=True):
    """Opens a turn."""

    by: Literal["person", "agent"] = "person"
    title: str = ""
    """What it asks for, if its first words do not say."""


class Rewound(Fact, frozen=True):
    """The person went back to before this prompt. A later edition can say that they redid it."""

    how: Rewind = Rewind.TALK


class Message(Fact, frozen=True):
    """Text in a turn: the agent's, or what the person added while it worked."""

    by_person: bool = False


class Reply(Fact, frozen=True):
    """One model response, for its tokens."""

    model: str = ""
    usage: Usage = Usage()
    tier: str = ""
    """Such as `fast`, `priority` or `flex`, where that is not the standard one."""
    partial: bool = False
    """The agent drops some of the tokens."""
    usd: float | None = None
    """What the agent says that it cost."""


class ToolFact(Fact, frozen=True):
    invocation: Invocation | None = None
    action: Action | None = None
    """It is derived, as are the fields below."""
    reach: Reach = Reach.NONE
    is_command: bool = False


class Call(ToolFact, frozen=True):
    """The model asked for a tool."""

    provisional: bool = False
    """Its key is made up. It stands in until the same call comes under its own id."""


class Withdrawn(Fact, frozen=True):
    """A provisional call never ran, or is on record under its own id."""


class Ask(ToolFact, frozen=True):
    """A call waits for permission. Without an invocation, it is whichever call is open."""


class Asked(Fact, frozen=True):
    """The call with this key waits for permission."""


class Began(Fact, frozen=True):
    """The tool started to run, after any approval."""


class Spawned(Fact, frozen=True):
    """The call started this subagent."""

    child: str = ""


class Result(ToolFact, frozen=True):
    """The tool returned. `Status.WAITING` means that it goes on in the background."""

    status: Status = Status.DONE
    stopped: End | None = None
    exit_code: int | None = None
    seconds: float | None = None
    changes: tuple[FileChange, ...] = ()
    """They are dropped with `body`."""
    approved: bool | None = None
    """The person was asked first."""
    compared: Literal["all", "some"] | None = None
    """The agent compared the files around a command, and `changes` are these of the differences."""
    output_file: str | None = None
    """Where the agent keeps the output of a command that goes on in the background."""
    lines: Lines | None = None
    """It is derived, as are the fields below."""
    tests: Tests | None = None
    links: tuple[str, ...] | None = None
    runs: tuple[Run, ...] | None = None
    commits: tuple[str, ...] | None = None
    touches: tuple[Touch, ...] | None = None
    subjects: tuple[str, ...] | None = None
    paths: tuple[str, ...] | None = None
    """The changed files that a report may name, if they were compared."""


def output_of_task(id: str) -> str:
    """The `output_file` of a command whose output the agent reads through a tool, by this id."""
    return f"task-{id}.output"


class Observed(Fact, frozen=True):
    """What a comparison of the work tree shows of the call with this key.

    It replaces what the agent's tool said. The paths of `changes` are from the project's root.
    """

    changes: tuple[FileChange, ...] = ()
    gap: Reason | None = None
    """Why more may have changed."""
    unwatched: tuple[str, ...] = ()
    """For these files the tool's own word stands."""
    touches: tuple[Touch, ...] = ()
    """It is derived, as are the fields below."""
    lines: Lines | None = None
    paths: tuple[str, ...] = ()


class Finish(Result, frozen=True):
    """A call that went on in the background is over."""


class Ending(Fact, frozen=True):
    """The turn is over, unless more work follows. `body` may hold the answer."""

    how: End = End.ANSWERED
    api_status: int | None = None


class Titled(Fact, frozen=True):
    """`body` is the session's name, in edition 1 if the person gave it. It has no place."""


class Branched(Fact, frozen=True):
    """`body` is the git branch that the session is on. It has no place in the timeline.

    It is a hint unless the agent records every change of it. The latest hint counts.
    """


class Seen(Fact, frozen=True):
    """The agent was alive."""

    pid: int | None = None
    space: str = ""


class Arrived(Fact, frozen=True):
    """A process took the session up."""


class Left(Fact, frozen=True):
    """Its process left the session."""


Event = (
    Prompt
    | Message
    | Reply
    | Call
    | Withdrawn
    | Ask
    | Asked
    | Rewound
    | Began
    | Spawned
    | Result
    | Finish
    | Observed
    | Ending
    | Titled
    | Branched
    | Seen
    | Arrived
    | Left
)
