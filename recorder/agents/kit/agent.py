"""An agent, as one value."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import Hooks
from recorder.agents.kit.stores import Source, Store


class Agent(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    title: str
    store: Store
    home: Folder = Folder("~")
    """The store's and the hooks' files are named from here."""
    other_homes: tuple[Folder, ...] = ()
    """Where else it may keep sessions."""
    hooks: Hooks | None = None
    inherited_until: Callable[[Source, Callable[[str], float | None]], float | None] | None = None
    """It finds where a fork's copied history ends, if the fork does not say so.

    It is given the answers that stand for other sessions.
    """
    start_folder: Callable[[Source], str] = lambda source: ""
    fires_hooks: Callable[[Source], bool] = lambda source: True
    """It is false for a session of a front end that does not run our hook."""
    program: str = ""
    resume_with: str = ""
    """The program's argument that comes before a session's id."""
    start_with: tuple[str, ...] = ()
    """Its arguments before a first prompt, after which it stays open."""
    has_own_skills: bool = False
    """It reads skills from its home, and not from the folder that agents have in common."""
    restorable: bool = False
    """A session's files are all that it needs in order to resume."""
    follows_chain: bool = False
    """It resumes by following each message back to the one before, so a hole hides all earlier."""
    needs_start: bool = True
    """It cannot open a transcript that lacks its first lines."""
    same_file: Callable[[str], str] = lambda name: name
    """What stays of a file's name when the agent moves it."""
    now_filed_under: Callable[[str], tuple[str, str] | None] = lambda id: None
    """For an id that an earlier release stored, the agent and id that may hold that work now."""
    scratch: str = ""
    """A regular expression for the start of a path among its own plans and notes."""
    worktrees: str = ""
    """A regular expression for a worktree that it makes, with a group named `project`."""

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        return (source._replace(agent=self.name) for source in self.store.sources(home, only))


def scratch_in(folder: str) -> str:
    """The `scratch` of an agent that keeps its plans and notes under the usual names."""
    own = "plans|projects|tmp|memories|todos|jobs|teams|tasks"
    return rf".*/{re.escape(folder)}(?:-\w+)?/(?:{own})/"  # A second account has a suffix.


def worktrees_in(folder: str) -> str:
    """The `worktrees` of an agent that makes them in this folder of the project."""
    return rf".*/(?P<project>[^/.][^/]*)/{re.escape(folder)}/worktrees/[^/]+"
