"""All that a report is built from. There is no field for a command, an output or an answer."""

from dataclasses import dataclass

from recorder.model import Action, End, Project, Status, Totals, Verb


@dataclass(frozen=True, slots=True)
class Deed:
    """One tool call."""

    at: float
    status: Status
    action: Action
    key: str = ""
    """What edits call it. It never enters a report."""

    def did(self, verb: Verb) -> bool:
        return self.status is Status.DONE and self.action.does(verb)

    @property
    def changed_files(self) -> bool:
        return self.did(Verb.EDIT) or self.did(Verb.WRITE)


@dataclass(frozen=True)
class Account:
    agent: str
    project: Project
    opening: str
    """What the person typed first. At most its first sentence enters the report."""
    started_at: float
    ended_at: float
    state: Status
    end: End
    api_status: int | None
    api_errors: int
    """Turns that an API error ended."""
    totals: Totals
    deeds: tuple[Deed, ...]
    """In the order that they began."""
    was_asked: bool = True
    """Otherwise `opening` is the name that a harness gave the session."""
