"""Drives the window through Textual's pilot."""

import asyncio
import functools
import re
import threading
import time
from contextlib import asynccontextmanager

import pytest
from rich.cells import cell_len

from recorder.app.background import import_in_background
from recorder.ingest.background import run
from recorder.ingest.hook.install import install
from recorder.system.settings import load_config, save_setting
from tui.app import Stepreel


def in_event_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@asynccontextmanager
async def window(machine, size=(120, 30), *, first_run=False, asks_where=False, is_open=True):
    if is_open:
        save_setting(machine.folders, "share", "open_projects", ["*"])
    if not (asks_where or load_config(machine.folders).share.destination):
        save_setting(machine.folders, "share", "destination", "local")
    with pytest.MonkeyPatch.context() as patch:
        if not first_run:  # A new interpreter for each import would take most of a test's time.
            for module in ("recorder.app.live", "recorder.ingest.hook.install"):
                patch.setattr(f"{module}.start_detached", _InThread)
            if not machine.folders.installs.exists():
                list(install(machine.folders, []))
                _InThread.wait_for_all()
        try:
            async with Stepreel(machine.folders).run_test(size=size, notifications=True) as pilot:
                yield pilot
                pilot.app.workers.cancel_all()  # As quitting does, and `run_test` does not.
        finally:
            _InThread.wait_for_all()


class _InThread(threading.Thread):
    """Stands in for the process that imports history."""

    _starting = threading.Lock()
    """A thread is listed before it has started, and cannot be joined until then."""

    def __init__(self, module, job, *folders):
        assert (module, job) == ("recorder.app.background", "history")
        super().__init__(target=run, args=[import_in_background, folders], daemon=True)
        with self._starting:
            self.start()

    def poll(self):
        return None if self.is_alive() else 0

    @classmethod
    def wait_for_all(cls):
        with cls._starting:
            started = [thread for thread in threading.enumerate() if isinstance(thread, cls)]
        for thread in started:
            thread.join()


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def picture(app):
    """As SVG, without the links to fonts, which would be fetched."""
    return re.sub(r"(?s)@font-face {.*?}", "", app.export_screenshot(title="stepreel"))


async def until(pilot, check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline, screen_text(pilot.app)
        await pilot.pause(0.05)


async def sees(pilot, *all_words):
    await until(pilot, lambda: all(words in screen_text(pilot.app) for words in all_words))


async def no_longer_sees(pilot, words):
    await until(pilot, lambda: words not in screen_text(pilot.app))


async def click_on(pilot, words, times=1):
    """Once the words have come to rest: a screen that has just opened may still shift."""
    before = None
    while True:
        await sees(pilot, words)
        lines = screen_text(pilot.app).splitlines()
        y = next(y for y, line in enumerate(lines) if words in line)
        if (place := (cell_len(lines[y].partition(words)[0]), y)) == before:
            return await pilot.click(offset=place, times=times)
        before = place
        await pilot.pause(0.2)
