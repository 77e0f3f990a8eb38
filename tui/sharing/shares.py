"""Every link that is out there: copy it, open it, change it or take it back."""

import time
import webbrowser
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from recorder.app import sharing
from recorder.model.text import as_message, one_line
from recorder.report.contract import VISIBILITIES
from recorder.share import links
from recorder.share.destinations import destination_named
from recorder.share.ledger import Share
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from tui.desktop import clipboard
from tui.screens.dialog import Dialog
from tui.screens.picker import Picker
from tui.sharing.preview import WHO
from tui.widgets.colors import MUTED, WRONG
from tui.widgets.options import Option
from tui.widgets.rows import Rows, Sides
from tui.workers import in_thread

_REFRESH_SECONDS = 2
"""The outbox, and other windows, change shares too."""


class TakeBack(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter", "confirm", "Take it back"),
        Binding("n", "close", "Keep it"),
    ]
    heading = "Take this link back?"

    def __init__(self, share: Share) -> None:
        super().__init__()
        self._share = share

    def contents(self) -> ComposeResult:
        share = self._share
        yield Static(Content.styled(one_line(share.title), "bold"))
        yield Static(Content(one_line(share.url or "It has no link yet.")))
        yield Static(
            f"It will never open again.{destination_named(share.destination).if_private}", id="note"
        )

    def action_confirm(self) -> None:
        self.answer(True)


class ShareRows(Rows):
    ROW_HEIGHT = 2
    OPENS_WITH = "open"

    shares: Sequence[Share] = ()

    @property
    def selected(self) -> Share | None:
        return self.shares[self.cursor] if self.shares else None

    def show(self, shares: Sequence[Share]) -> None:
        """The cursor stays on its link, so that no key reaches another."""
        names = [(share.destination, share.ref) for share in shares]
        if (before := self.selected) and (before.destination, before.ref) in names:
            self.cursor = names.index((before.destination, before.ref))
        self.shares = shares
        self.resize_to(len(shares))

    def line(self, row: int, number: int) -> Sides:
        share = self.shares[row]
        if number:
            day = time.strftime("%Y-%m-%d", time.localtime(share.created_at))
            where = share.url if share.stage == "done" else links.outcome(share)
            return [(f"  {where}", "muted")], [(day, "muted")]
        state: str = (share.standing or "") if share.stage == "done" else share.stage
        tone = {"public": "needs_you", "queued": "waiting", "refused": "failed"}.get(state, "")
        state = "take-back pending" if share.wanted == "gone" else state
        return [(share.title, "strong")], [
            (f"{destination_named(share.destination).title} · ", "muted"),
            (state, tone),
        ]


class Shares(Dialog[bool]):
    """Its result is whether any share was changed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy"),
        Binding("o,enter", "open", "Open"),
        Binding("v", "visibility", "Visibility"),
        Binding("u", "take_back", "Take back"),
    ]
    heading = "Shared links"

    def __init__(self, folders: Folders) -> None:
        super().__init__()
        self._folders = folders
        self._rows = ShareRows()
        self._changed = False

    def contents(self) -> ComposeResult:
        yield self._rows
        yield Static(id="note")

    async def on_mount(self) -> None:
        await self._load()
        self.set_interval(_REFRESH_SECONDS, self._load)
        if not self._rows.shares:
            self._say("Nothing is shared. On the main screen, s shares a session's report.")

    async def _load(self) -> None:
        try:
            shares = await in_thread(lambda: links.all_shares(self._folders))
            self._rows.show([share for share in shares if not share.taken_back])
        except Problem as problem:
            self._say(str(problem), WRONG)

    def action_close(self) -> None:
        self.answer(self._changed)

    @work
    async def action_copy(self) -> None:
        if (share := self._rows.selected) and share.url:
            self._say(f"{await clipboard.copy(self.app, share.url)}: {share.url}")

    def action_open(self) -> None:
        def view(share: Share) -> str:
            address = links.viewing_address(self._folders, share)
            return (
                f"{'Opened' if webbrowser.open(address) else 'No browser was found for'} {address}"
            )

        self._do(self._rows.selected, "Opening…", view)

    @work
    async def action_visibility(self) -> None:
        if not (share := self._rows.selected):
            return
        options = [Option(visibility, visibility, WHO[visibility]) for visibility in VISIBILITIES]
        start = next((n for n, option in enumerate(options) if option.value == share.standing), 0)
        wanted = await self.app.push_screen_wait(Picker("Who may see it?", options, start))
        if wanted == "public":
            answers = [Option(False, "No, leave it as it is"), Option(True, "Yes, make it public")]
            if not await self.app.push_screen_wait(Picker("Let anyone find it?", answers)):
                return
        if wanted:
            self._change(share, lambda it: sharing.set_visibility(self._folders, it, wanted))

    @work
    async def action_take_back(self) -> None:
        if not (share := self._rows.selected):
            return
        agreed = await self.app.push_screen_wait(TakeBack(share))
        if agreed:
            self._change(share, lambda it: links.unshare(self._folders, it))

    def _change(self, share: Share, change: Callable[[Share], Share]) -> None:
        self._changed = True
        self._do(share, "Asking the destination…", lambda it: links.outcome(change(it)))

    @work
    async def _do(self, share: Share | None, meanwhile: str, work: Callable[[Share], str]) -> None:
        if share:
            self._say(meanwhile)
            try:
                self._say(await in_thread(lambda: work(share)))
            except Problem as problem:
                self._say(str(problem), WRONG)
            await self._load()

    def _say(self, words: str, tone: str = MUTED) -> None:
        self.query_one("#note", Static).update(Content.styled(as_message(words), tone))
