"""Shows the exact report before it is sent, and asks where to and for whom."""

import asyncio
from contextlib import suppress
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from recorder.app import sharing
from recorder.app.reports import NamesQuestion, OwnWords, ReportBuilder, save_edits, saved_edits
from recorder.app.sharing import Offer
from recorder.ingest.archive import Archive
from recorder.model.text import as_message
from recorder.report import render
from recorder.report.contract import VISIBILITIES, Report, Visibility
from recorder.report.edits import Edits
from recorder.share import links
from recorder.share.destinations import destination_named
from recorder.system.errors import MissingToken, Problem
from tui.desktop import clipboard
from tui.messages import Picked
from tui.screens.dialog import Dialog
from tui.sharing.first_share import NAMES, as_content
from tui.sharing.leave_out import LeaveOut
from tui.sharing.sign_in import SignIn
from tui.sharing.wording import Composed, TitleOffers, Wording
from tui.widgets.colors import MUTED, WRONG
from tui.widgets.options import Choice
from tui.widgets.report_text import report_text
from tui.workers import Workers, in_thread

WHO = {
    "private": "Only you can see it.",
    "unlisted": "Anyone with the link can see it.",
    "public": "Anyone can find it, search engines too.",
}
_STRICTNESS = "off", "on"


class Approval(NamedTuple):
    offer: Offer
    visibility: Visibility


class PreviewScreen(Dialog[Approval]):
    AUTO_FOCUS = "#preview"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "approve", "Upload"),
        Binding("e", "reword", "Edit", priority=True),
        Binding("o", "leave_out", "Leave out"),
        Binding("m", "copy_markdown", "Markdown"),
        Binding("h", "save_page", "HTML"),
        Binding("l", "sign_in", "Sign in"),
        Binding("v", "step('visibility')", show=False),
        Binding("d", "step('destination')", show=False),
        Binding("x", "step('strict')", show=False),
        Binding("n", "step('names')", show=False),
        Binding("1", "take_title(0)", show=False),
        Binding("2", "take_title(1)", show=False),
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]
    heading = "Preview of the report"

    def __init__(self, workers: Workers, session_id: str, *, wider: bool) -> None:
        """`wider` offers a destination beyond this machine first."""
        super().__init__()
        self._workers = workers
        self._session_id = session_id
        self._wider = wider
        self._builder: ReportBuilder | None = None
        self._edits = Edits()
        self._is_asking = False
        self._own_words = OwnWords(request="", agents_title="", closing="")
        self._default = ""
        self._saving = asyncio.Lock()
        self._offer: Offer | None = None

    def contents(self) -> ComposeResult:
        with VerticalScroll(id="preview"):
            yield Static(id="question")
            yield Static(id="report")
        yield TitleOffers()
        with Horizontal(id="audience"):
            yield Choice("Seen by (v)", VISIBILITIES, "visibility")
            yield Choice("Strict (x)", _STRICTNESS, "strict")
        yield Choice("Send to (d)", ["…"], "destination")
        with Horizontal(id="naming"):
            yield Choice("Names (n)  ", NAMES, "names")
            yield Static("It is remembered for the project.", id="note")
        yield Static(id="consequence")
        with Horizontal(id="buttons"):
            yield Button("Edit", compact=True, action="screen.reword")
            yield Button("Leave out", compact=True, action="screen.leave_out")
            yield Button("Cancel", compact=True, action="screen.close")
            yield Button("Upload", "primary", id="upload", compact=True, action="screen.approve")

    @work
    async def on_mount(self) -> None:
        def gather(
            archive: Archive,
        ) -> tuple[ReportBuilder, Edits, list[str]]:
            id, folders = self._session_id, archive.folders
            builder, edits = ReportBuilder(archive, id), saved_edits(folders, id)
            return builder, edits, links.destinations(folders)

        self._choice("visibility").offer(VISIBILITIES, "unlisted")
        self._say("Building the report…")
        try:
            self._builder, self._edits, places = await self._workers.run(gather)
        except Problem as problem:
            self._say(str(problem), WRONG)
            return
        self._default = places[0]
        is_too_narrow = self._wider and destination_named(places[0]).reach
        self._choice("destination").offer(places, places[1] if is_too_narrow else places[0])
        if self._builder.is_always_strict:
            self._choice("strict").offer(["on (config)"], "on (config)")
        else:
            self._choice("strict").offer(_STRICTNESS, _STRICTNESS[self._edits.strict])
        self._choice("names").offer(NAMES, NAMES[self._builder.is_open])
        self._start_afresh()
        self._finding_words = self._find_own_words(self._builder)

    @work
    async def _find_own_words(self, builder: ReportBuilder) -> None:
        """They need the secret scanner, which takes seconds the first time. The report does not."""
        try:
            self._own_words = await in_thread(builder.own_words)
        except Problem as problem:
            self.notify(str(problem), severity="error")
        self._offer_titles()

    def _ask(self, question: NamesQuestion | None) -> None:
        shown = self.query_one("#question", Static)
        self._is_asking = shown.display = bool(question)
        shown.update(as_content(question) if question else "")

    def _offer_titles(self) -> None:
        offers = (
            OwnWords(request="", agents_title="", closing="")
            if self._is_strict
            else self._own_words
        )
        self.query_one(TitleOffers).show(offers, self._edits.title)

    def _choice(self, name: str) -> Choice:
        return self.query_one(f"#{name}", Choice)

    @property
    def _visibility(self) -> Visibility:
        return next(v for v in VISIBILITIES if v == self._choice("visibility").value)

    @property
    def _is_strict(self) -> bool:
        return self._edits.strict or bool(self._builder and self._builder.is_always_strict)

    def _start_afresh(self) -> None:
        """At once, so that no key can approve the report as it was before a change."""
        self._offer = None
        if self._builder:
            self._offer_titles()
            self._say("Building the report…")
            self._prepare(self._builder, self._edits, self._choice("destination").value)

    @work(exclusive=True, group="prepare")
    async def _prepare(self, builder: ReportBuilder, edits: Edits, place: str) -> None:
        folders, to = self._workers.folders, None if place == self._default else place
        try:
            self._offer = await in_thread(lambda: sharing.offer_of(folders, builder, edits, to))
        except Problem as problem:
            hint = " Or press l." if isinstance(problem, MissingToken) else ""
            self._say(f"{problem}{hint}", WRONG)
            report = await self._without_destination(builder, edits)
            self.query_one("#report", Static).update(report_text(report) if report else "")
        else:
            self._show(self._offer)
        with suppress(Problem):  # It needs the secret scanner, and the report does not.
            self._ask(await in_thread(lambda: builder.question(edits)))

    async def _without_destination(self, builder: ReportBuilder, edits: Edits) -> Report | None:
        try:
            return (await in_thread(lambda: builder.draft(edits))).report
        except Problem:
            return None

    @on(Picked)
    def _picked(self, picked: Picked) -> None:
        if picked.choice == "destination":
            self._start_afresh()
        elif picked.choice == "strict":
            self._edited(replace(self._edits, strict=picked.value == "on"))
        elif picked.choice == "names":
            self._open_names(picked.value == NAMES[1])
        elif self._offer:
            self._show(self._offer)

    def _open_names(self, is_open: bool) -> None:
        if self._builder:
            self._remember_names(self._builder, is_open)
            self._choice("names").offer(NAMES, NAMES[self._builder.is_open])
            self._ask(None)
            self._start_afresh()

    def _remember_names(self, builder: ReportBuilder, is_open: bool) -> None:
        try:
            builder.set_open(is_open)
        except (Problem, OSError) as problem:
            self.app.notify(as_message(str(problem)), markup=False)

    def action_take_title(self, place: int) -> None:
        if (offer := self._own_words[place]) and not self._is_strict:
            self._edited(replace(self._edits, title="" if offer == self._edits.title else offer))

    def _edited(self, edits: Edits | None) -> None:
        if edits is not None and self._builder:
            self._edits = edits
            self._start_afresh()
            self.app.run_worker(self._save(edits))  # It must outlast this screen.

    async def _save(self, edits: Edits) -> None:
        try:
            async with self._saving:
                await in_thread(lambda: save_edits(self._workers.folders, self._session_id, edits))
        except Problem as problem:
            self.app.notify(as_message(f"The edit was not remembered. {problem}"), markup=False)

    def action_step(self, name: str) -> None:
        if self._builder:
            self._offer = self._offer if name == "visibility" else None
            self._choice(name).step()

    def action_scroll(self, lines: int) -> None:
        self.query_one("#preview").scroll_relative(y=lines, animate=False)

    async def action_reword(self) -> None:
        if not self._builder:
            return
        await self._finding_words.wait()
        if plain := await self._without_destination(self._builder, self._edits.without_words()):
            composed = Composed(
                title=plain.task.title, summary=plain.summary, closing=self._own_words.closing
            )
            wording = Wording(composed, self._edits, is_strict=self._is_strict)
            await self.app.push_screen(wording, self._edited)

    def action_leave_out(self) -> None:
        if self._builder:
            self.app.push_screen(LeaveOut(self._builder.steps, self._edits), self._edited)

    @work
    async def action_copy_markdown(self) -> None:
        if self._builder and (
            report := await self._without_destination(self._builder, self._edits)
        ):
            copied = await clipboard.copy(self.app, render.as_markdown(report))
            self.notify("the report as Markdown", title=copied, timeout=4)

    @work
    async def action_save_page(self) -> None:
        if self._builder and (
            report := await self._without_destination(self._builder, self._edits)
        ):
            try:
                path = await in_thread(lambda: sharing.save_page(report, self._session_id))
                self.notify(str(path), title="Saved", timeout=15)
            except Problem as problem:
                self.notify(str(problem), severity="error")

    @work
    async def action_sign_in(self) -> None:
        """To the chosen destination or, if that needs none, to a team's host."""
        if not self._builder:
            return
        folders, chosen = (
            self._workers.folders,
            destination_named(self._choice("destination").value),
        )
        if place := await self.app.push_screen_wait(
            SignIn(folders, chosen if chosen.needs_token else None)
        ):
            self._default, places = (
                place.name,
                await in_thread(lambda: links.destinations(folders)),
            )
            self._choice("destination").offer(places, place.name)
            self._start_afresh()

    def action_approve(self) -> None:
        if self._offer and self._builder:
            if self._is_asking and not self._is_strict:
                self._remember_names(self._builder, is_open=False)
            self.answer(Approval(self._offer, self._visibility))

    def _show(self, offer: Offer) -> None:
        visibility = self._visibility
        report = offer.reports[visibility]
        self.query_one("#report", Static).update(report_text(report, as_sent=True))
        who = WHO[visibility]
        if offer.destination.reach and visibility != "private":
            who = f"Its link {offer.destination.reach}."
        elif visibility == "private":
            who += offer.destination.if_private
        tone = "$text-warning" if offer.must_ask(visibility) else MUTED
        facts = " ".join(filter(None, [who, offer.expiry, offer.draft.withheld_line]))
        self._say(f"Goes to {offer.destination.title}. {facts}", tone)

    def _say(self, words: str, tone: str = MUTED) -> None:
        self.query_one("#consequence", Static).update(Content.styled(as_message(words), tone))
        self.query_one("#upload").disabled = self._offer is None
