"""A step's private detail, beside the line that a report would have for it."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from recorder.app.reports import ReportBuilder, saved_edits
from recorder.index.search import terms_in
from recorder.index.sessions import detail_of
from recorder.index.texts import Part
from recorder.ingest.archive import Archive
from recorder.model import text
from recorder.model.steps import Step, Verb
from recorder.report import render
from recorder.system.errors import Problem
from tui.desktop import clipboard
from tui.screens.dialog import Dialog
from tui.widgets.colors import complaint
from tui.widgets.detail_view import DetailView, Section, language_of
from tui.workers import Workers

_NOT_IN_REPORT = {
    "prompt": "Prompts are left out, unless you take the first request as the title.",
    "message": "Answers are left out, unless you take the closing sentence in.",
}


class Inspector(Dialog[Step]):
    """It answers with the step that the person has moved on to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "go_on(1)", "Next"),
        Binding("p,N", "go_on(-1)", "Previous"),
        Binding("y", "copy('input')", "Copy command"),
        Binding("o", "copy('output')", "Copy output"),
        Binding("c", "copy", "Copy all"),
        Binding("enter", "close", show=False),
    ]
    heading = "Private: this stays on this machine"

    def __init__(
        self, workers: Workers, session_id: str, steps: Sequence[Step], step: Step, searched: str
    ) -> None:
        super().__init__()
        self._workers = workers
        self._session_id = session_id
        self._steps, self._step, self._first = steps, step, step
        self._parts: dict[Part, str] = {}
        self._builder: ReportBuilder | None = None
        self._terms = terms_in(searched)
        self._sections: list[Section] = []

    def contents(self) -> ComposeResult:
        yield Static(id="step")
        with Container(id="faces"):
            yield DetailView()
            beside = Static("…", id="report-line")
            beside.border_title = "A report shows"
            yield beside

    def on_mount(self) -> None:
        self._show()

    def action_go_on(self, steps: int) -> None:
        place = next(at for at, step in enumerate(self._steps) if step is self._step) + steps
        if 0 <= place < len(self._steps):
            self._step, self._parts, self._sections = self._steps[place], {}, []
            self._show()

    def action_close(self) -> None:
        self.answer(None if self._step is self._first else self._step)

    @work(exclusive=True)
    async def _show(self) -> None:
        step = self._step
        self.query_one("#step", Static).update(Content(f"{text.symbol(step)} {step.label}".strip()))
        took = "" if self._step.seconds is None else text.duration(self._step.seconds)
        facts = filter(None, [text.step_note(self._step), took])
        self.query_one("#dialog").border_subtitle = " · ".join(facts)
        beside = self.query_one("#report-line", Static)
        beside.update("…")
        try:
            self._parts = await self._workers.run(
                lambda a: detail_of(a.index, self._session_id, step)
            )
            self._sections = self._as_sections()
            self.query_one(DetailView).show(self._sections, self._terms)
            beside.update(Content(await self._workers.run(partial(self._report_line, step))))
        except Problem as problem:
            beside.update(complaint(problem))

    def _as_sections(self) -> list[Section]:
        step, sections = self._step, []
        for part, body in self._parts.items():
            if part == "diff":
                sections.append(
                    Section(heading="Diff", body=body, language=_language(step), is_diff=True)
                )
            elif part == "input" and text.one_line(body) == step.label and step.action:
                is_command = step.action.verb is not Verb.STEP
                sections.append(
                    Section(
                        heading="Command" if is_command else "Title",
                        body=body,
                        language="bash" if is_command else "",
                    )
                )
            else:
                sections.append(Section(part.capitalize(), body))
        return sections or [Section("Nothing more was recorded", step.label)]

    def _report_line(self, step: Step, archive: Archive) -> str:
        edits = saved_edits(archive.folders, self._session_id)
        if not step.action:
            return _NOT_IN_REPORT.get(step.kind, "This is no step of a report.")
        if step.key in edits.without_steps:
            return "Nothing: you left this step out."
        self._builder = self._builder or ReportBuilder(archive, self._session_id)
        [line] = self._builder.lines([step], edits)
        return render.step_line(line)

    @work
    async def action_copy(self, part: Part | None = None) -> None:
        bodies = [self._parts.get(part, "")] if part else [one.body for one in self._sections]
        if whole := text.printable("\n\n".join(bodies)):
            self.notify(await clipboard.copy(self.app, whole), timeout=2)
        else:
            self.notify(
                f"This step has no {'command' if part == 'input' else 'output'}.", timeout=2
            )


def _language(step: Step) -> str:
    return language_of(step.action.paths[0] if step.action and step.action.paths else step.label)
