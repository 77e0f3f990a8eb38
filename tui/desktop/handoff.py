"""Hands a session to another agent."""

from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from recorder.app.brief import brief, handoff_commands
from recorder.model.sessions import Session
from recorder.system import tmux
from recorder.system.errors import Problem
from tui.desktop import clipboard
from tui.screens.dialog import Dialog
from tui.screens.picker import Picker
from tui.widgets.options import Option
from tui.workers import Workers, in_thread


class BriefScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = []
    heading = "What the next agent is told"

    def __init__(self, words: str) -> None:
        super().__init__()
        self._words = words

    def contents(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._words, markup=False)


async def show_brief(app: App[Any], workers: Workers, session: Session) -> None:
    await app.push_screen(BriefScreen(await workers.run(lambda archive: brief(archive, session))))


async def hand_off(app: App[Any], workers: Workers, session: Session) -> None:
    words = await workers.run(lambda archive: brief(archive, session))
    if not (commands := await in_thread(lambda: handoff_commands(session))):
        raise Problem("No agent's program is on the PATH. `stepreel brief` prints the summary.")
    options = [Option(command, title) for title, command in commands.items()]
    options.append(Option("read", "Read the brief first"))
    while (command := await app.push_screen_wait(Picker("Hand it to", options))) == "read":
        await app.push_screen_wait(BriefScreen(words))
    way: str | None = "copy"
    if command and tmux.is_in_tmux():
        ways = [Option("tmux", "Open it in a new tmux window"), Option("copy", "Copy the command")]
        way = await app.push_screen_wait(Picker("Hand it over", ways))
    if command and way == "tmux":
        await in_thread(lambda: tmux.open_tmux_window(command))
    elif command and way:
        app.notify(command, title=await clipboard.copy(app, command), markup=False)
