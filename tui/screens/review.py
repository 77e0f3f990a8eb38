"""Shows the exact report before it is sent, and asks where to and for whom."""

from typing import ClassVar, NamedTuple, get_args

from msgspec.structs import replace
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Footer, Label, RadioButton, RadioSet, Static

from recorder.actions.sharing import Offer
from recorder.errors import Problem
from recorder.report import render
from recorder.report.contract import Report, Visibility
from recorder.share.destinations import LOCAL, host_of
from recorder.text import one_line
from tui.sharer import Sharer
from tui.threads import off_screen

_VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)
_WHO = {
    "private": "Only you can see it.",
    "unlisted": "Anyone with the link can see it.",
    "public": "Anyone can find it, search engines too.",
}


class Approval(NamedTuple):
    offer: Offer
    visibility: Visibility


class Review(ModalScreen[Approval | None]):
    AUTO_FOCUS = "#preview"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "approve", "Upload"),
        Binding("v", "cycle('visibility')", "Visibility"),
        Binding("d", "cycle('destination')", "Destination"),
        Binding("x", "toggle_strict", "Strict"),
        Binding("escape", "dismiss(None)", "Cancel"),
    ]

    def __init__(
        self, sharer: Sharer, session_id: str, destinations: list[str], start: int
    ) -> None:
        """`destinations` begin with the default, and `start` is the one to offer first."""
        super().__init__()
        self._sharer = sharer
        self._session_id = session_id
        self._destinations = destinations
        self._destination = start
        self._visibility: Visibility = "unlisted"
        self.offer: Offer | None = None

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as dialog:
            dialog.border_title = "Review the report"
            with VerticalScroll(id="preview"):
                yield Static(id="report")
            with Horizontal(classes="choice"):
                yield Label("Visibility")
                buttons = (RadioButton(v, v == self._visibility) for v in _VISIBILITIES)
                yield RadioSet(*buttons, id="visibility", compact=True)
                yield Checkbox("strict", compact=True)
            with Horizontal(classes="choice"):
                yield Label("Send to")
                with RadioSet(id="destination", compact=True):
                    for place, name in enumerate(self._destinations):
                        label = Content(name.partition("://")[2] or name)
                        yield RadioButton(label, place == self._destination)
            yield Static(id="consequence")
            with Horizontal(id="buttons"):
                yield Button(
                    "Upload", "primary", id="upload", compact=True, action="screen.approve"
                )
                yield Button("Cancel", compact=True, action="screen.dismiss(None)")
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._start_afresh()

    @on(Checkbox.Changed)
    def _start_afresh(self) -> None:
        self.offer = None
        self._say("Building the report…")
        self._prepare()

    @work(exclusive=True)
    async def _prepare(self) -> None:
        to = self._destinations[self._destination] if self._destination else None
        strict = self.query_one(Checkbox).value
        try:
            self.offer = await off_screen(
                lambda: self._sharer.prepare(self._session_id, to, strict=strict)
            )
        except Problem as problem:
            self.query_one("#report", Static).update("")
            self._say(str(problem), "$text-error")
        else:
            self._show(self.offer)

    @on(RadioSet.Changed)
    def _chosen(self, event: RadioSet.Changed) -> None:
        if event.radio_set.id == "visibility":
            self._visibility = _VISIBILITIES[event.index]
            if self.offer:
                self._show(self.offer)
        else:
            self._destination = event.index
            self._start_afresh()
        self.query_one("#preview").focus()

    def action_cycle(self, name: str) -> None:
        choices = self.query_one(f"#{name}", RadioSet)
        buttons = choices.query(RadioButton)
        buttons[(choices.pressed_index + 1) % len(buttons)].value = True

    def action_toggle_strict(self) -> None:
        self.query_one(Checkbox).toggle()

    def action_approve(self) -> None:
        if self.offer:
            self.dismiss(Approval(self.offer, self._visibility))

    def _show(self, offer: Offer) -> None:
        self.query_one("#report", Static).update(
            _preview(replace(offer.report, visibility=self._visibility))
        )
        who = _WHO[self._visibility]
        if offer.destination == LOCAL and self._visibility != "private":
            who = "Its link opens on this machine only."
        tone = "$text-warning" if offer.must_ask(self._visibility) else "$text-muted"
        self._say(f"Goes to {host_of(offer.destination)}. {who} {offer.draft.withheld_line}", tone)

    def _say(self, words: str, tone: str = "$text-muted") -> None:
        self.query_one("#consequence", Static).update(Content.styled(one_line(words, 1000), tone))
        self.query_one("#upload").disabled = self.offer is None


def _preview(report: Report) -> Content:
    steps = [
        f"{render.step_time(step, report):>7}  {render.MARKS[step.status]} {step.title}"
        + (f"  ({note})" if (note := render.step_note(step)) else "")
        for step in report.timeline
    ]
    return Content.assemble(
        (report.task.title, "bold"),
        "\n",
        (" · ".join(f"{name}: {value}" for name, value in render.figures(report)), "$text-muted"),
        "\n\n",
        "\n".join([report.summary, "", *steps, "", ""]),
        ("The same report, as it is sent:\n", "bold"),
        (render.as_json(report), "$text-muted"),
    )
