"""The first run: the agents found, history coming in, and the key that installs the hooks."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual import work
from textual.content import Content

from recorder.actions.workspace import save_window_setting, window_config
from recorder.errors import Problem
from recorder.text import as_message, count
from tui.errands import Errands, off_screen
from tui.tones import MUTED
from tui.widgets.links import Linked, link

if TYPE_CHECKING:
    from recorder.actions.hooks import Prospect

_BAR = 20


class Welcome(Linked):
    """The hooks are installed only while it shows which files that changes."""

    def __init__(self, errands: Errands, *, is_sample: bool) -> None:
        super().__init__()
        self._folders = errands.folders
        self._is_sample = is_sample
        self._prospects: list[Prospect] = []
        self._progress: tuple[tuple[int, int] | None, int] = None, 0

    def show_progress(self, importing: tuple[int, int] | None, sessions: int) -> None:
        self._progress = importing, sessions
        if self._prospects:
            self._draw()

    @work
    async def offer_to_new_agents(self) -> None:
        def look() -> list["Prospect"]:
            wanted = window_config(self._folders).offer_hooks and not self._is_sample
            return self._look(only_new=True) if wanted else []

        try:
            self._offer(await off_screen(look))
        except Problem as problem:
            self._tell(str(problem))

    @work
    async def install(self) -> None:
        try:
            if self._is_sample:
                self._tell("The demo changes none of your files. Run `stepreel install`.")
            elif not self._prospects:
                self._offer(await off_screen(lambda: self._look(only_new=False)))
                if not self._prospects:
                    self._tell("No agent that takes a hook was found.")
            else:
                names = [prospect.agent.name for prospect in self._prospects]
                self._offer([])
                await off_screen(lambda: self._install(names))
        except Problem as problem:
            self._tell(str(problem))

    def _look(self, *, only_new: bool) -> list["Prospect"]:
        from recorder.actions import hooks  # Deferred: after the first paint.

        return hooks.prospects(self._folders, only_new=only_new)

    def _install(self, names: list[str]) -> None:
        from recorder.actions import hooks

        for agent, change in hooks.install(self._folders, names):
            if change.file:
                done = f"{agent.title} is hooked. Sessions that you start from now on are live."
                self._tell(f"{done} {change.note}")

    @work
    async def decline(self) -> None:
        if not self._prospects:
            return
        self._offer([])
        try:
            await off_screen(lambda: save_window_setting(self._folders, "offer_hooks", False))
        except Problem as problem:
            self._tell(str(problem))

    def _offer(self, prospects: list["Prospect"]) -> None:
        if not (prospects or self._prospects):
            return
        self._prospects = prospects if any(prospect.file for prospect in prospects) else []
        self.display = bool(self._prospects)
        self.border_title = "Welcome to stepreel"
        self.border_subtitle = link(Content("x Do not ask again"), "screen.decline")
        self._draw()

    def _draw(self) -> None:
        importing, sessions = self._progress
        done, total = importing or (0, 0)
        history = Content(f"{count(sessions, 'past session')} imported.")
        if total:
            full = done * _BAR // total
            bar = ("━" * full, "$primary"), ("─" * (_BAR - full), MUTED)
            history = Content.assemble("Importing ", *bar, f" {done:,} of {total:,}")
        elif importing:
            history = Content("Looking for past sessions…")
        found = ", ".join(prospect.agent.title for prospect in self._prospects)
        files = ", ".join(_short(p.file) for p in self._prospects if p.file)
        key = link(Content.styled("Press i", "bold $text-primary"), "screen.install")
        offer = f" to see each step as it happens. That adds a hook to {files}, after a backup."
        self.update(Content.assemble(f"Found {found}. ", history, "\n", key, offer))

    def _tell(self, words: str) -> None:
        self.notify(as_message(words), markup=False, timeout=15)


def _short(file: Path) -> str:
    home = Path.home()
    return as_message(str(Path("~", file.relative_to(home)) if file.is_relative_to(home) else file))
