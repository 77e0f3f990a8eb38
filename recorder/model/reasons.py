"""Why a diff is partial. Snapshots store these names, so only add to them."""

from enum import StrEnum, auto


class Reason(StrEnum):
    COMMAND = auto()
    NOT_RECORDED = auto()
    NO_POSITION = auto()
    SOMEONE_ELSE = auto()
    REWOUND = auto()
    STOPPED = auto()
    LATE = auto()
    OTHER_SESSION = auto()
    BACKGROUND = auto()
    MIXED_WITH_MERGE = auto()
    OTHER_REPOSITORY = auto()
    BINARY = auto()
    SECRET = auto()
    TOO_LARGE = auto()
    OVER_LIMIT = auto()
    FILTERED = auto()
    LINE_ENDS = auto()
    IGNORED = auto()
    EXCLUDED = auto()
    PAUSED = auto()
    NAME = auto()
    UNKNOWN_TOOL = auto()
    UNKNOWN_FILE = auto()
    SUBAGENT = auto()
    UNWATCHED = auto()
    SHARED_STEP = auto()
    """The change itself is exact, so this one makes nothing partial."""

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Reason.COMMAND: "a command may have changed files, and its effect is not on record",
    Reason.NOT_RECORDED: "the agent did not record all of the change",
    Reason.NO_POSITION: "the agent did not record where the lines stand, or their white space",
    Reason.SOMEONE_ELSE: "something else changed it between the session's steps",
    Reason.REWOUND: "the turn was rewound, and its files may have been too",
    Reason.STOPPED: "recording stopped at an excluded folder",
    Reason.LATE: "the snapshot came too late",
    Reason.OTHER_SESSION: "a step of another session ran at the same time",
    Reason.BACKGROUND: "a command ran on unattended, so others may have made the change",
    Reason.MIXED_WITH_MERGE: "it cannot be told from what git brought in",
    Reason.OTHER_REPOSITORY: "the command worked in a nested repository, which has no snapshots",
    Reason.BINARY: "it is not UTF-8 text",
    Reason.SECRET: "such a file holds secrets, so its content is not kept",
    Reason.TOO_LARGE: "it is too large to keep",
    Reason.OVER_LIMIT: "too much changed to keep it all",
    Reason.FILTERED: "git stores it through a filter",
    Reason.LINE_ENDS: "git converts its line ends, so the earlier ones are not known",
    Reason.IGNORED: "git ignores it, or may have until then",
    Reason.EXCLUDED: "a change lies in an excluded folder",
    Reason.PAUSED: "it was written while recording was paused",
    Reason.NAME: "a changed file has a name that cannot be recorded",
    Reason.UNKNOWN_TOOL: "a tool that stepreel does not know may have changed files",
    Reason.UNKNOWN_FILE: "the session has a transcript that stepreel keeps and cannot read",
    Reason.SUBAGENT: "a subagent worked, and its steps are not on record",
    Reason.UNWATCHED: "a file was written that git is told to assume unchanged",
    Reason.SHARED_STEP: "another step of the same turn may have made part of this change",
}
