"""What to know before merging a session or its branch, and the diff that it leads to."""

from collections.abc import Callable
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from recorder.app.branches import branch_of
from recorder.app.inbox import News
from recorder.app.read_marks import read_mark, read_marks_in, set_read
from recorder.app.reports import pull_request_text
from recorder.app.review import Place, Review, review_of
from recorder.changes.diff import ChangedFile
from recorder.ingest.archive import Archive
from recorder.model.findings import FindingKind
from recorder.model.sessions import Session
from recorder.system.errors import EXPECTED, Problem, explain
from tui.desktop import clipboard
from tui.screens.dialog import Dialog
from tui.widgets.diff_rows import DiffRows
from tui.widgets.review_rows import ReviewRows
from tui.workers import Workers

_IN_THE_DIFF = (FindingKind.TESTS_WEAKENED, FindingKind.UNTESTED, FindingKind.CHANGED_SINCE_TESTED)


class ReviewScreen(Dialog[Place]):
    """It answers with a step to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Go to it"),
        Binding("space", "tick", "Mark read"),
        Binding("b", "switch", "Branch or session"),
        Binding("c", "copy", "Copy for a PR"),
        Binding("r", "close", show=False),
    ]
    heading = "Review"

    def __init__(self, workers: Workers, session: Session) -> None:
        super().__init__()
        self._workers, self._session = workers, session
        self._is_of_branch = False
        self._review: Review | None = None
        self._marks: dict[str, str] = {}
        """By path, what a tick on that file's diff is called."""
        self._read: set[str] = set()
        self._rows = ReviewRows()

    def contents(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self._load()

    def hear(self, news: News) -> None:
        if (
            news.selected
            and news.selected.id == self._session.id
            and news.selected != self._session
        ):
            self._session = news.selected
            self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        session, is_of_branch = self._session, self._is_of_branch

        def load(archive: Archive) -> tuple[Review, dict[str, str], set[str]]:
            review = review_of(
                archive, branch_of(archive.index, session) if is_of_branch else session
            )
            diffs = (file.diff for file in review.changes.files)
            marks = {diff.path: read_mark(session.project.name, diff) for diff in diffs}
            ticked = read_marks_in(archive.folders.read_marks)
            return review, marks, {path for path, mark in marks.items() if mark in ticked}

        try:
            self._review, self._marks, self._read = await self._workers.run(load)
        except Problem as problem:
            self._is_of_branch = False
            self.notify(str(problem), severity="error")
            return
        self.query_one("#dialog").border_title = Content(f"Review: {self._review.heading}")
        self._rows.show(self._review, self._read)

    def action_switch(self) -> None:
        self._is_of_branch = not self._is_of_branch
        self._rows.action_go_to(0)
        self._load()

    def action_tick(self) -> None:
        if (row := self._rows.selected) and row.file:
            self._tick(row.file, is_read=row.file.diff.path not in self._read)
            self._rows.action_move(1)

    def _tick(self, file: ChangedFile, *, is_read: bool = True) -> None:
        if not (self._review and (mark := self._marks.get(file.diff.path))):
            return
        try:
            set_read(self._workers.folders.read_marks, mark, is_read=is_read)
        except EXPECTED as error:
            self.notify(explain(error), severity="error")
            return
        (self._read.add if is_read else self._read.discard)(file.diff.path)
        self._rows.show(self._review, self._read)

    @work(exclusive=True, group="open")
    async def action_open(self) -> None:
        if not ((row := self._rows.selected) and (review := self._review)):
            return
        path, step, place = row.file.diff.path if row.file else "", "", row.place
        if row.found and row.found.finding.kind in _IN_THE_DIFF and row.found.finding.evidence:
            path = next((path for path in row.found.files if path in self._marks), "")
            step = row.found.finding.evidence.step
        if path:
            place = await self.app.push_screen_wait(ReviewDiff(review, path, step, self._tick))
        if place:
            self.answer(place)

    @work(exclusive=True, group="copy")
    async def action_copy(self) -> None:
        if review := self._review:
            try:
                words = await self._workers.run(lambda archive: pull_request_text(archive, review))
            except Problem as problem:
                self.notify(str(problem), severity="error")
                return
            self.notify(
                f"{await clipboard.copy(self.app, words)}: redacted text for a pull request."
            )


class ReviewDiff(Dialog[Place]):
    """The net diff of all that is under review."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "land", "Step"),
        Binding("space", "tick", "Mark read, next file"),
        Binding("n", "hunk(1)", "Next hunk"),
        Binding("N", "hunk(-1)", show=False),
    ]

    def __init__(
        self, review: Review, path: str, step: str, tick: Callable[[ChangedFile], None]
    ) -> None:
        super().__init__()
        self.heading = f"Changes: {review.heading}"
        self._review, self._start, self._tick = review, (path, step), tick
        self._diff = DiffRows()

    def contents(self) -> ComposeResult:
        yield self._diff

    def on_mount(self) -> None:
        self.call_after_refresh(self._show)

    def _show(self) -> None:
        """It needs the width, by which lines are wrapped."""
        self._diff.show(self._review.changes.files)
        self._diff.go_to_change(*self._start)

    def action_hunk(self, direction: int) -> None:
        self._diff.go_to_hunk(direction)

    def action_tick(self) -> None:
        if not (row := self._diff.selected):
            return
        self._tick(row.file)
        following = (
            one for one in self._diff.rows[self._diff.cursor :] if one.file is not row.file
        )
        if first := next(following, None):
            self._diff.go_to_file(first.file.diff.path)
        else:
            self.action_close()

    def action_land(self) -> None:
        if (row := self._diff.selected) and (step := row.file.step_of(row.changed)):
            self.answer(self._review.places[step.key])
