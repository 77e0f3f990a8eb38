"""A step's private detail, beside the line that a report would have for it."""

from typing import ClassVar

from pygments.lexers import find_lexer_class_for_filename
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from recorder import text
from recorder.actions.inspecting import detail_of
from recorder.actions.search import terms_in
from recorder.actions.workspace import Archive
from recorder.errors import Problem
from recorder.model import Step, Verb
from tui import clipboard
from tui.errands import Errands
from tui.screens.dialog import Dialog
from tui.tones import complaint
from tui.widgets.detail_view import DetailView, Section

_NOT_IN_REPORT = {
    "prompt": "Prompts are left out, unless you take the first request as the title.",
    "message": "Answers are left out, unless you take the closing sentence in.",
}


class Inspector(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy"),
        Binding("enter", "close", show=False),
    ]
    heading = "Private: this stays on this machine"

    def __init__(self, errands: Errands, session_id: str, step: Step, searched: str) -> None:
        super().__init__()
        self._errands = errands
        self._session_id = session_id
        self._step = step
        self._terms = terms_in(searched)
        self._sections: list[Section] = []

    def contents(self) -> ComposeResult:
        yield Static(Content(f"{text.symbol(self._step)} {self._step.label}".strip()), id="step")
        with Container(id="faces"):
            yield DetailView()
            beside = Static("…", id="report-line")
            beside.border_title = "A report shows"
            yield beside

    @work
    async def on_mount(self) -> None:
        took = "" if self._step.seconds is None else text.duration(self._step.seconds)
        facts = filter(None, [text.step_note(self._step), took])
        self.query_one("#dialog").border_subtitle = " · ".join(facts)
        beside = self.query_one("#report-line", Static)
        try:
            self._sections = await self._errands.run(self._read)
            self.query_one(DetailView).show(self._sections, self._terms)
            beside.update(Content(await self._errands.run(self._report_line)))
        except Problem as problem:
            beside.update(complaint(problem))

    def _read(self, archive: Archive) -> list[Section]:
        step, sections = self._step, []
        for part, body in detail_of(archive, self._session_id, step).items():
            if part == "diff":
                sections.append(Section("Diff", body, _language(step), is_diff=True))
            elif part == "input" and text.one_line(body) == step.label and step.action:
                is_command = step.action.verb is not Verb.STEP
                sections.append(
                    Section(
                        "Command" if is_command else "Title", body, "bash" if is_command else ""
                    )
                )
            else:
                sections.append(Section(part.capitalize(), body))
        return sections or [Section("Nothing more was recorded", step.label)]

    def _report_line(self, archive: Archive) -> str:
        # Deferred: the step's own text shows first.
        from recorder.actions.reporting import ReportBuilder, render, saved_edits

        step, edits = self._step, saved_edits(archive.folders, self._session_id)
        if not step.action:
            return _NOT_IN_REPORT.get(step.kind, "This is no step of a report.")
        if step.key in edits.without_steps:
            return "Nothing: you left this step out."
        [line] = ReportBuilder(archive, self._session_id).lines([step], edits)
        return render.step_line(line)

    @work
    async def action_copy(self) -> None:
        if self._sections:
            whole = "\n\n".join(text.printable(section.body) for section in self._sections)
            self.notify(await clipboard.copy(self.app, whole), timeout=2)


def _language(step: Step) -> str:
    name = step.action.paths[0] if step.action and step.action.paths else step.label
    lexer = find_lexer_class_for_filename(name)
    return lexer.aliases[0] if lexer and lexer.aliases else ""
