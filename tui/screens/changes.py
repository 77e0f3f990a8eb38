"""What the session, or one of its turns, changed."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from recorder.app import undo
from recorder.app.inbox import News
from recorder.changes.diff import Caveat, ChangedFile, place_of, turns_in
from recorder.index.changes import changes_of
from recorder.model import text
from recorder.model.steps import Step
from recorder.system.desktop import editor_command
from recorder.system.errors import EXPECTED, Problem, explain
from tui.desktop.terminal import run_in_terminal
from tui.screens.dialog import Dialog
from tui.screens.picker import Picker
from tui.widgets.diff_rows import DiffRows, FileRows, Moved
from tui.widgets.options import Option
from tui.workers import Workers


class ChangesScreen(Dialog[Step]):
    """It answers with a step to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "land", "Step"),
        Binding("e", "edit", "Edit"),
        Binding("u", "undo(True)", "Undo file"),
        Binding("U", "undo(False)", "Undo all"),
        Binding("n", "hunk(1)", "Next hunk"),
        Binding("N", "hunk(-1)", show=False),
        Binding("t", "narrow", "Turn or all"),
        Binding("right_square_bracket", "turn(1)", "Next turn"),
        Binding("left_square_bracket", "turn(-1)", show=False),
        Binding("left,h", "app.focus('files')", show=False),
        Binding("right,l", "app.focus('diff')", show=False),
        Binding("D", "close", show=False),
    ]
    AUTO_FOCUS = "#diff"
    heading = "Changes"

    def __init__(self, workers: Workers, news: News, step: Step | None) -> None:
        super().__init__()
        self._workers, self._news = workers, news
        self._session = news.selected
        self._turn: int | None = None
        turns = turns_in(news.steps)
        self._cursors_turn = next(
            (n for n, turn in enumerate(turns, 1) if step in turn), len(turns)
        )
        self._files, self._diff = FileRows(id="files"), DiffRows(id="diff")
        self._caveats = Static(id="caveats", markup=False)
        self._gaps: list[Caveat] = []

    def contents(self) -> ComposeResult:
        yield Horizontal(self._files, self._diff)
        yield self._caveats

    def on_mount(self) -> None:
        self._load()

    def hear(self, news: News) -> None:
        is_ours = news.selected and self._session and news.selected.id == self._session.id
        if is_ours and news.steps is not self._news.steps:
            self._news = news
            self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        if not (session := self._session):
            return
        turn, turns = self._turn, turns_in(self._news.steps)
        try:
            _, changes = await self._workers.run(lambda a: changes_of(a.index, session.id, turn))
        except Problem as problem:
            self.notify(str(problem), severity="error")
            return
        heading = "Changes: the whole session"
        if turn and turns[turn - 1 :]:
            heading = f"Changes: turn {turn} of {len(turns)} › {turns[turn - 1][0].label}"
        dialog = self.query_one("#dialog")
        dialog.border_title, dialog.border_subtitle = Content(heading), text.net(changes.net)
        self._gaps = changes.gaps
        self._files.files = changes.files
        self._files.resize_to(len(changes.files))
        self._diff.show(changes.files)
        self._follow_the_diff()

    @on(Moved)
    def _moved(self) -> None:
        if self._files.has_focus and self._files.files:
            self._diff.go_to_file(self._files.files[self._files.cursor].diff.path)
            self._explain(self._files.files[self._files.cursor])
        else:
            self._follow_the_diff()

    def _follow_the_diff(self) -> None:
        if row := self._diff.selected:
            self._files.cursor = next(
                n for n, file in enumerate(self._files.files) if file is row.file
            )
            self._files.show_cursor()
        self._explain(row.file if row else None)

    def _explain(self, file: ChangedFile | None) -> None:
        """Says why this file, or the whole diff, is partial."""
        lines = [f"This file: {one.words}" for one in (file.caveats[:2] if file else ())]
        more = f", and at {text.count(len(self._gaps) - 1, 'more step')}" if self._gaps[1:] else ""
        lines += [f"Partial: {gap.words}{more}" for gap in self._gaps[:1]]
        self._caveats.update("\n".join(lines))
        self._caveats.display = bool(lines)

    @work(exclusive=True, group="undo")
    async def action_undo(self, only_the_file: bool) -> None:
        if not ((row := self._diff.selected) and (session := self._session)):
            return
        paths = [str(place_of(session, row.file.diff))] if only_the_file else []
        request, commands = undo.Request(session.id, self._turn, paths), list[str]()
        try:
            planned = await self._workers.run(lambda archive: undo.prepare(archive, request))
            if not planned.writes:
                self.notify("No file of the project needs to change.")
                return
            options = [Option(False, "No, leave the files as they are"), Option(True, "Yes, undo")]
            options += [Option(False, f"    {line}") for line in planned.lines()]
            scope = f"turn {self._turn}" if self._turn else "the whole session"
            heading = f"Undo {scope} in {text.count(len(planned.writes), 'file')}?"
            if await self.app.push_screen_wait(Picker(heading, options, is_wide=True)):
                await self._workers.run(lambda a: undo.perform(a, planned, commands.append))
                self.notify(f"Undone. To take this back: {commands[0]}", timeout=30)
        except Problem as problem:
            details = problem.details[:3] if isinstance(problem, undo.Refused) else ()
            self.notify(" ".join([str(problem), *details]), severity="error")

    def action_hunk(self, direction: int) -> None:
        self.set_focus(self._diff)
        self._diff.go_to_hunk(direction)

    def action_narrow(self) -> None:
        self._turn = None if self._turn else self._cursors_turn or None
        self._load()

    def action_turn(self, direction: int) -> None:
        if turns := len(turns_in(self._news.steps)):
            before = self._turn or (0 if direction > 0 else turns + 1)
            self._turn = self._cursors_turn = max(min(before + direction, turns), 1)
            self._load()

    def action_land(self) -> None:
        if (row := self._diff.selected) and (step := row.file.step_of(row.changed)):
            self.answer(step)

    def action_edit(self) -> None:
        if not ((row := self._diff.selected) and self._session):
            return
        if not row.line:  # A heading stands for the first change below it.
            below = (r for r in self._diff.rows[self._diff.cursor :] if r.file is row.file)
            row = next((r for r in below if r.line and r.line.sign != " "), row)
        words = row.line.text if row.line and row.line.sign != "-" else "\0"
        try:
            file = place_of(self._session, row.file.diff)
            run_in_terminal(self.app, editor_command(file, row.number or 1, words))
        except EXPECTED as error:
            self.notify(explain(error), severity="error")
