"""Wires the screen to the recorder."""

from textual import on, work
from textual.app import App

from recorder.actions.demo import Demo
from recorder.actions.live import Live, News, Retried
from recorder.settings import Folders
from recorder.text import one_line
from tui.messages import NewsArrived, Notice, ShareRetried
from tui.screens.main import MainScreen
from tui.sharer import Sharer
from tui.threads import off_screen


class Stepreel(App[None]):
    TITLE = "stepreel"
    CSS_PATH = "stepreel.tcss"

    def __init__(self, folders: Folders, demo: Demo | None = None) -> None:
        super().__init__()
        homes = demo.homes if demo else None
        self._demo = demo
        self._live = Live(folders, self._pass_on, self._tell, homes)
        sharer = Sharer(folders, homes, self._tell)
        self._main = MainScreen(self._live, sharer, is_sample=demo is not None)

    def run_to_exit_code(self) -> int:
        self.run()
        return self.return_code or 0

    def get_default_screen(self) -> MainScreen:
        return self._main

    def on_ready(self) -> None:
        self._follow()
        if self._demo:
            self._demo.start()

    def on_unmount(self) -> None:
        self._live.stop()

    @work
    async def _follow(self) -> None:
        await off_screen(self._live.run)

    def _pass_on(self, news: News | Retried) -> None:
        self._main.post_message(NewsArrived(news) if isinstance(news, News) else ShareRetried(news))

    def _tell(self, text: str) -> None:
        self.post_message(Notice(text))

    @on(Notice)
    def _show_notice(self, notice: Notice) -> None:
        self.notify(one_line(notice.text, 1000), markup=False, timeout=20)
