"""Takes pictures of the real window on made-up sessions. It needs Chromium.

python -m tests.tui.pictures             # the README's pictures
python -m tests.tui.pictures FOLDER      # every screen, dark and light, in both sizes
"""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from playwright.sync_api import sync_playwright

from recorder.report.page import as_html
from recorder.report.redact.scanner import token_scanner
from tests.support import needs, scene
from tests.support.machine import Machine
from tests.support.window import picture


async def take(machine, screen, size, theme):
    machine.configure(f'[window]\ntheme = "textual-{theme}"')
    async with scene.opened_at(machine, screen, size) as pilot:
        await pilot.pause(0.6)
        return picture(pilot.app)


def main():
    docs = needs.ROOT / "docs"
    wanted = {
        docs / "window.png": [("timeline", (120, 30), "dark")],
        docs / "review.png": [("review", (122, 28), "dark")],
        docs / "diff.png": [("changes", (122, 30), "dark")],
    }
    if sys.argv[1:]:
        sizes = [(size, theme) for theme in ("dark", "light") for size in ((80, 24), (140, 40))]
        wanted = {
            Path(sys.argv[1], f"{screen}.png").absolute(): [(screen, *look) for look in sizes]
            for screen in sys.argv[2:] or scene.WAYS
        }
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "home"))
        machine.folders.data.mkdir()
        token_scanner(machine.folders.rules)  # Or `install` would compile them in the background.
        with (
            mock.patch.dict(os.environ, machine.environment, clear=True),
            mock.patch("time.time", return_value=scene.NOW),
        ):
            time.tzset()
            scene.record(machine)
            taken = {
                file: [asyncio.run(take(machine, *shot)) for shot in shots]
                for file, shots in wanted.items()
            }
            [id] = [s.id for s in machine.sessions() if s.pull_requests]
            report = as_html(machine.report(id, names=True))
        machine.end_processes()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for file, pictures in taken.items():
            columns, width = ("4fr 7fr", 2000) if pictures[1:] else ("1fr", 1480)
            grid = f"display: grid; grid-template-columns: {columns}; width: {width}px"
            page.set_content(f'<main style="{grid}">{"".join(pictures)}</main>')
            page.locator("main").screenshot(path=file, omit_background=True)
        if not sys.argv[1:]:
            page.set_viewport_size({"width": 900, "height": 640})
            page.set_content(report)
            page.screenshot(path=docs / "page.png")


if __name__ == "__main__":
    main()
