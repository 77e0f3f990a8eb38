"""Opens the window, and wires its screens to the recorder."""

import os
import signal
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from rich.text import Text
from textual import events, on, work
from textual.app import App, SystemCommand
from textual.notifications import Notify
from textual.screen import Screen
from textual.theme import Theme

from recorder.app.alerts import Alert
from recorder.app.demo import demo_folder
from recorder.app.inbox import News
from recorder.app.live import Live
from recorder.app.retry import Retried
from recorder.ingest.archive import Homes
from recorder.model.text import as_message
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.settings import load_config, save_setting
from tui import keys
from tui.desktop.alerts import Alerts
from tui.messages import Heard
from tui.screens.main import MainScreen
from tui.widgets.notice_bar import Notices
from tui.widgets.welcome import Welcome
from tui.workers import Workers, in_thread


class Stepreel(App[None]):
    TITLE = "stepreel"
    CSS_PATH = "stepreel.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012

    def __init__(self, folders: Folders, sample_homes: Homes = None) -> None:
        """With `sample_homes` it is the demo, and follows only those folders."""
        # Otherwise Textual answers NO_COLOR with greys, which are colours too.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._folders = folders
        self._config = load_config(folders).window
        self.notices = Notices(self)
        self._alerts = Alerts(self, self.notices, self._config)
        self._live = Live(folders, self._hear, self.tell, sample_homes)
        workers = Workers(folders, sample_homes, self.tell)
        self._main = MainScreen(self._live, workers, is_sample=sample_homes is not None)
        if self.no_color:
            self.theme = "ansi-dark"
        elif self._config.theme in self.available_themes:
            self.theme = self._config.theme

    def get_default_screen(self) -> MainScreen:
        return self._main

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose a theme. It is remembered", self.action_change_theme)
        for binding in keys.ALL if screen is self._main else ():
            run = partial(self.run_action, binding.action, screen)
            yield SystemCommand(binding.tooltip, f"Key: {keys.shown(self, binding)}", run)

    def tell(self, text: str) -> None:
        """Any thread may call it."""
        self.notify(as_message(text), markup=False, timeout=20)

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded
        if is_input and self._main.is_mounted:
            self._main.person_acted()
        await super().on_event(event)

    def _on_notify(self, event: Notify) -> None:
        event.prevent_default()
        self.notices.add(event.notification)

    def on_ready(self) -> None:
        self._follow()
        self._main.query_one(Welcome).offer_to_new_agents()
        self.theme_changed_signal.subscribe(self, self._remember)
        if (wanted := self._config.theme) not in self.available_themes:
            self.tell(f"window.theme in the config names no theme: {wanted!r}. Ctrl-P lists them.")

    def on_unmount(self) -> None:
        self._live.stop()

    @work
    async def _follow(self) -> None:
        try:
            await in_thread(self._live.run)
        except Problem as problem:
            self.exit(return_code=1, message=Text(as_message(f"stepreel: {problem}")))

    @work
    async def _remember(self, theme: Theme) -> None:
        try:
            await in_thread(lambda: save_setting(self._folders, "window", "theme", theme.name))
        except Problem as problem:
            self.tell(f"The theme could not be remembered. {problem}")

    def _hear(self, news: News | Retried | Alert) -> None:
        self.post_message(Heard(news))

    @on(Heard)
    def _pass_on(self, message: Heard) -> None:
        news = message.news
        if not self.is_running:  # The widgets are being taken down.
            return
        if isinstance(news, Alert):
            self._alerts.show(news)
        elif isinstance(news, News):
            self._alerts.keep_only_open(news.sessions)
            self._main.show(news)
            for screen in self.screen_stack[1:]:
                if hear := getattr(screen, "hear", None):
                    hear(news)
        else:
            self._main.sharing.retried(news)


def open_window(*, demo: bool = False) -> int:
    """Returns the exit status."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The window needs a terminal. `stepreel --help` lists the other commands.")
    if not demo:
        app = Stepreel(Folders.default())
        app.run()
        return app.return_code or 0

    # Closing the terminal must remove the folder too.
    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with demo_folder(Folders.default()) as sample:
        app = Stepreel(sample.folders, sample.homes)
        sample.start()
        app.run()
    return app.return_code or 0
