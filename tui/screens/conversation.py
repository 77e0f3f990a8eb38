"""The session as a conversation."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from recorder.agents import title_of
from recorder.app.inbox import News
from recorder.index.sessions import said_in
from recorder.model.steps import Step
from recorder.model.text import one_line, printable
from recorder.system.errors import Problem
from tui.desktop import clipboard
from tui.screens.dialog import Dialog
from tui.widgets.conversation_view import SAID, ConversationView
from tui.workers import Workers


class Conversation(Dialog[Step]):
    """It answers with a step to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "fold", "Steps"),
        Binding("right_square_bracket", "turn(1)", "Next turn"),
        Binding("left_square_bracket", "turn(-1)", "Previous"),
        Binding("c", "copy", "Copy last answer"),
        Binding("enter", "land", show=False),
        Binding("v", "close", show=False),
    ]
    AUTO_FOCUS = "Reader"

    def __init__(self, workers: Workers, news: News, step: Step | None) -> None:
        """Without a step to open at, it follows the end."""
        super().__init__()
        self._workers, self._news, self._opens_at = workers, news, step
        self._session_id = news.selected.id if news.selected else ""
        self._said: dict[str, str] = {}
        self._reader = ConversationView()
        self.heading = one_line(title_of(news.selected), 100) if news.selected else ""

    def contents(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        self._load()

    def hear(self, news: News) -> None:
        if (
            news.selected
            and news.selected.id == self._session_id
            and news.steps is not self._news.steps
        ):
            self._news = news
            self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        steps = self._news.steps
        said = [step for step in steps if step.kind in SAID and not step.lane]
        wanted = [step for step in said if step.key not in self._said or step is said[-1]]
        try:
            self._said |= await self._workers.run(
                lambda a: said_in(a.index, self._session_id, wanted)
            )
        except Problem as problem:
            self.notify(str(problem), severity="error")
        self._reader.show(steps, self._said)
        if self._opens_at:
            self._reader.go_to(self._opens_at)
            self._opens_at = None

    def action_fold(self) -> None:
        self._reader.fold()

    def action_turn(self, direction: int) -> None:
        self._reader.go_to_turn(direction)

    def action_land(self) -> None:
        self.answer(self._reader.first_step)

    @work
    async def action_copy(self) -> None:
        answers = (
            s for s in reversed(self._news.steps) if s.kind == "message" and s.key in self._said
        )
        if last := next(answers, None):
            self.notify(await clipboard.copy(self.app, printable(self._said[last.key])), timeout=2)
