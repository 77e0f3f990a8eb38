"""OpenCode. It gets no plugin, since one would slow its start."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from recorder.agents.base import Agent, Attachments, Reader, Source
from recorder.agents.folders import from_environment
from recorder.agents.opencode import database, old_files
from recorder.agents.opencode.rows import FILE, Rows, folder_in
from recorder.errors import Problem


class OpenCode(Agent):
    name = database.AGENT
    title = "OpenCode"
    program = "opencode"
    resume_with = "--session"
    watch_below = False

    def home(self) -> Path:
        return from_environment("XDG_DATA_HOME", "~/.local/share") / "opencode"

    def sources(self, home: Path) -> Iterator[Source]:
        """An upgrade copies old sessions into the database, and leaves their files."""
        moved = set()
        for source in database.sources(home):
            moved.add(source.session_id)
            yield source
        yield from old_files.sources(home, but=moved)

    def source(self, home: Path, session_id: str) -> Source | None:
        found = chain(database.sources(home, session_id), old_files.sources(home, session_id))
        return next(found, None)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        if file.name.startswith(database.path(home).name) and not file.name.endswith("-shm"):
            with suppress(Problem):  # `sync` and `doctor` say what is wrong with it.
                return self.recent(home)
        return ()

    def recent(self, home: Path) -> Iterable[str]:
        return database.recent(home)

    def start_folder(self, source: Source) -> str:
        lines = source.extract.lines(()) if source.extract else ()
        return next((folder_in(line) for _, line in lines), "")

    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        return Rows(session_id, state) if file == FILE else None
