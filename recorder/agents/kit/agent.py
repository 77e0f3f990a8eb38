"""An agent, as one value."""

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
    """For forks that do not say so. It is given the answers that stand for other sessions."""
    start_folder: Callable[[Source], str] = lambda source: ""
    program: str = ""
    resume_with: str = ""
    """The program's argument that comes before a session's id."""
    restorable: bool = False
    """A session's files are all that it needs in order to resume."""
    follows_chain: bool = False
    """It resumes by following each message back to the one before, so a hole hides all earlier."""
    needs_start: bool = True
    """It cannot open a transcript that lacks its first lines."""
    same_file: Callable[[str], str] = lambda name: name
    """What stays of a file's name when the agent moves it."""

    def sources(self, home: Path, only: str = "") -> Iterator[Source]:
        return (source._replace(agent=self.name) for source in self.store.sources(home, only))
