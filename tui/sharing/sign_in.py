"""Asks for a destination's token and, for a team's host, its address."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Static

from recorder.share.destinations import Destination, destination_named
from recorder.share.login import login
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from tui.screens.dialog import Dialog
from tui.widgets.colors import complaint
from tui.workers import in_thread

_TEAM = "Whoever runs your team's host has its address, and makes your token."


class SignIn(Dialog[Destination]):
    """Whatever it answers with is the default from then on."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "go_on", "Sign in", priority=True)]
    AUTO_FOCUS = "Input"

    def __init__(self, folders: Folders, destination: Destination | None, why: str = "") -> None:
        super().__init__()
        self._folders, self._destination, self._why = folders, destination, why
        self.heading = f"Sign in to {destination.title if destination else 'a host'}"

    def contents(self) -> ComposeResult:
        yield Static(
            Content(self._destination.token_help if self._destination else _TEAM), id="how"
        )
        if not self._destination:
            yield Input(placeholder="https://reports.example.com", id="address", compact=True)
        yield Input(placeholder="Paste the token", password=True, id="token", compact=True)
        yield Static(Content(self._why), id="note")

    @work(exclusive=True)
    async def action_go_on(self) -> None:
        token, note = self.query_one("#token", Input), self.query_one("#note", Static)
        if not token.value:
            token.focus()
            return
        note.update("Checking…")
        remedy = ""
        try:
            place = self._destination or destination_named(self.query_one("#address", Input).value)
            remedy = place.sign_in  # It names the command that does what this screen does.
            said = await in_thread(lambda: login(self._folders, place, token.value))
        except Problem as problem:
            note.update(complaint(Problem(str(problem).removesuffix(remedy))))
            token.select_all()
            return
        self.notify(" ".join(said), timeout=8)
        self.answer(place)
