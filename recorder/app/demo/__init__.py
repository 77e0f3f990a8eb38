"""A throw-away folder in which three made-up agents play through the real hook."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from recorder.agents.claude_code.sample import Sample as Fix
from recorder.agents.codex.sample import Sample as Feature
from recorder.agents.gemini_cli.sample import Sample as Upgrade
from recorder.ingest.hook.install import rules_are_cached
from recorder.ingest.hook.script import interpreter, script_path, write_hook
from recorder.system.folders import Folders
from recorder.system.settings import save_setting
from recorder.vault.migrations import open_data_folder

_CAST: dict[str, tuple[type[Fix | Feature | Upgrade], str, str]] = {
    "claude-code": (Fix, "shop", "fix-discount"),
    "codex": (Feature, "shop", "shipping"),
    "gemini-cli": (Upgrade, "blog", ""),
}
"""Each agent's session, project and branch."""


class _Closed(Exception):
    pass


class Demo:
    def __init__(self, root: Path, own: Folders) -> None:
        folders = Folders.under(root / "stepreel")
        # Rules that are compiled already save the first share several seconds.
        self.folders = folders._replace(cache=own.cache) if rules_are_cached(own) else folders
        self.homes = {agent: [root / agent] for agent in _CAST}
        self._root = root
        self._closed = threading.Event()
        self._players = [threading.Thread(target=self._play, args=[a], daemon=True) for a in _CAST]
        for _, project, _ in _CAST.values():
            (root / project / ".git").mkdir(parents=True, exist_ok=True)
        open_data_folder(self.folders)
        write_hook(self.folders)
        save_setting(self.folders, "share", "destination", "local")
        save_setting(self.folders, "share", "open_projects", ["*"])  # They are made up.

    def start(self) -> None:
        for player in self._players:
            player.start()

    def close(self) -> None:
        self._closed.set()
        for player in self._players:
            if player.is_alive():
                player.join()

    def _play(self, agent: str) -> None:
        sample, project, branch = _CAST[agent]
        place = self.homes[agent][0], self._root / project, branch
        with suppress(_Closed):
            self._wait(list(_CAST).index(agent) * 0.7)
            sample(*place, partial(self._fire, agent), self._wait).play()

    def _fire(self, agent: str, event: str, payload: bytes) -> None:
        # No catch-up: the window takes everything in, and nothing must outlive the folder.
        script = [*interpreter(), str(script_path(self.folders))]
        subprocess.run([*script, agent, event, str(os.getpid())], input=payload)

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise _Closed


@contextmanager
def demo_folder(own: Folders) -> Iterator[Demo]:
    """`own` are the person's real folders, which it leaves alone."""
    with tempfile.TemporaryDirectory(prefix="stepreel-demo-", ignore_cleanup_errors=True) as root:
        playing = Demo(Path(root).resolve(), own)
        try:
            yield playing
        finally:
            playing.close()
