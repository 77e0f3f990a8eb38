"""The first run: the agents found, history coming in, and the key that installs the hooks."""

from pathlib import Path

from textual import work
from textual.content import Content

from recorder.index.database import ImportProgress
from recorder.ingest.hook.install import FoundAgent, found_agents, install
from recorder.model.text import as_message, count
from recorder.system.errors import Problem
from recorder.system.settings import load_config, save_setting
from tui.widgets.colors import MUTED
from tui.widgets.links import Linked, link
from tui.workers import Workers, in_thread

_BAR = 20


class Welcome(Linked):
    """The hooks are installed only while it shows which files that changes."""

    def __init__(self, workers: Workers, *, is_sample: bool) -> None:
        super().__init__()
        self._folders = workers.folders
        self._is_sample = is_sample
        self._found_agents: list[FoundAgent] = []
        self._progress: tuple[ImportProgress | None, int] = None, 0

    def show_progress(self, importing: ImportProgress | None, sessions: int) -> None:
        self._progress = importing, sessions
        if self._found_agents:
            self._draw()

    @work
    async def offer_to_new_agents(self) -> None:
        def look() -> list[FoundAgent]:
            wanted = load_config(self._folders).window.offer_hooks and not self._is_sample
            return self._look(only_new=True) if wanted else []

        try:
            self._offer(await in_thread(look))
        except Problem as problem:
            self._tell(str(problem))

    @work
    async def install(self) -> None:
        try:
            if self._is_sample:
                self._tell("The demo changes none of your files. Run `stepreel install`.")
            elif not self._found_agents:
                self._offer(await in_thread(lambda: self._look(only_new=False)))
                if not self._found_agents:
                    self._tell("No agent that takes a hook was found.")
            else:
                names = [found.agent.name for found in self._found_agents]
                self._offer([])
                await in_thread(lambda: self._install(names))
        except Problem as problem:
            self._tell(str(problem))

    def _look(self, *, only_new: bool) -> list[FoundAgent]:
        return found_agents(self._folders, only_new=only_new)

    def _install(self, names: list[str]) -> None:
        for agent, change in install(self._folders, names):
            if change.file:
                done = f"{agent.title} is hooked. Sessions that you start from now on are live."
                self._tell(f"{done} {change.note}")

    @work
    async def decline(self) -> None:
        if not self._found_agents:
            return
        self._offer([])
        try:
            await in_thread(lambda: save_setting(self._folders, "window", "offer_hooks", False))
        except Problem as problem:
            self._tell(str(problem))

    def _offer(self, found_agents: list[FoundAgent]) -> None:
        if not (found_agents or self._found_agents):
            return
        self._found_agents = found_agents if any(found.file for found in found_agents) else []
        self.display = bool(self._found_agents)
        self.border_title = "Welcome to stepreel"
        self.border_subtitle = link(Content("x Do not ask again"), "screen.decline")
        self._draw()

    def _draw(self) -> None:
        importing, sessions = self._progress
        history = Content(f"{count(sessions, 'past session')} imported.")
        if importing and (total := importing.total):
            stage, done = importing.stage
            full = done * _BAR // total
            bar = ("━" * full, "$primary"), ("─" * (_BAR - full), MUTED)
            history = Content.assemble(f"{stage.capitalize()} ", *bar, f" {done:,} of {total:,}")
        elif importing:
            history = Content("Looking for past sessions…")
        found = ", ".join(found.agent.title for found in self._found_agents)
        files = ", ".join(_short(p.file) for p in self._found_agents if p.file)
        key = link(Content.styled("Press i", "bold $text-primary"), "screen.install")
        offer = f" to see each step as it happens. That adds a hook to {files}, after a backup."
        self.update(Content.assemble(f"Found {found}. ", history, "\n", key, offer))

    def _tell(self, words: str) -> None:
        self.notify(as_message(words), markup=False, timeout=15)


def _short(file: Path) -> str:
    home = Path.home()
    return as_message(str(Path("~", file.relative_to(home)) if file.is_relative_to(home) else file))
