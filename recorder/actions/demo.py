"""A throw-away folder in which a sample session plays through the real hook."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from recorder.actions.hooks import rules_are_cached
from recorder.agents.claude_code import AGENT
from recorder.agents.claude_code.sample import Sample
from recorder.capture.hook.script import interpreter, script_path, write_hook
from recorder.settings import Folders
from recorder.store.format import open_data_folder


class _Closed(Exception):
    pass


class Demo:
    def __init__(self, root: Path, own: Folders) -> None:
        folders = Folders.under(root / "stepreel")
        # Rules that are compiled already save the first share several seconds.
        self.folders = replace(folders, cache=own.cache) if rules_are_cached(own) else folders
        self.homes = {AGENT.name: [root / "agent"]}
        self._project = root / "sample-shop"
        self._closed = threading.Event()
        self._player = threading.Thread(target=self._play, daemon=True)
        (self._project / ".git").mkdir(parents=True)
        open_data_folder(self.folders)
        write_hook(self.folders)

    def start(self) -> None:
        self._player.start()

    def close(self) -> None:
        self._closed.set()
        if self._player.is_alive():
            self._player.join()

    def _play(self) -> None:
        with suppress(_Closed):
            Sample(self.homes[AGENT.name][0], self._project, self._fire, self._wait).play()

    def _fire(self, event: str, payload: bytes) -> None:
        # No catch-up: the window takes everything in, and nothing must outlive the folder.
        script = [*interpreter(), str(script_path(self.folders))]
        subprocess.run([*script, AGENT.name, event, str(os.getpid())], input=payload)

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise _Closed


@contextmanager
def demo(own: Folders) -> Iterator[Demo]:
    """`own` are the person's real folders, which it leaves alone."""
    with tempfile.TemporaryDirectory(prefix="stepreel-demo-", ignore_cleanup_errors=True) as root:
        playing = Demo(Path(root).resolve(), own)
        try:
            yield playing
        finally:
            playing.close()
