"""A throw-away folder in which three made-up sessions play through the real hook.

Each is a script beside this file, with one `_Move` on each line.
"""

import json
import os
import subprocess
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec

from recorder.ingest.hook.install import rules_are_cached
from recorder.ingest.hook.script import interpreter, script_path, write_hook
from recorder.system.decoding import decode
from recorder.system.folders import Folders
from recorder.system.settings import save_setting
from recorder.vault.data_folder import open_data_folder

_PROJECTS = {"claude-code": "shop", "codex": "shop.worktrees/shipping", "gemini-cli": "blog"}


class _Move(msgspec.Struct):
    """One thing that an agent does. Its files are named from the agent's home."""

    wait: float = 0
    hook: str = ""
    append: str = ""
    json: dict[str, object] = {}
    """The hook's payload, or the line to append."""
    write: str = ""
    text: str = ""


class Demo:
    def __init__(self, root: Path, own: Folders) -> None:
        folders = Folders.under(root / "stepreel")
        # Rules that are compiled already save the first share several seconds.
        self.folders = folders._replace(cache=own.cache) if rules_are_cached(own) else folders
        self.homes = {agent: [root / agent] for agent in _PROJECTS}
        self._root = root
        self._closed = threading.Event()
        self._players = [
            threading.Thread(target=self._play, args=[agent], daemon=True) for agent in _PROJECTS
        ]
        for project in _PROJECTS.values():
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
        for move in _moves(agent, self._root / _PROJECTS[agent]):
            if self._closed.wait(move.wait):
                return
            line = msgspec.json.encode(move.json) + b"\n"
            if move.hook:
                # There is no catch-up, since nothing must outlive the folder.
                script = [*interpreter(), str(script_path(self.folders))]
                subprocess.run([*script, agent, move.hook, str(os.getpid())], input=line)
            elif move.append or move.write:
                path = self._root / agent / (move.append or move.write)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab" if move.append else "wb") as file:
                    file.write(line if move.append else move.text.encode())


def _moves(agent: str, project: Path) -> Iterator[_Move]:
    """Any other placeholder, such as $TIME_3, stands for the moment at which it is first met."""
    id = str(uuid.uuid4())
    values = defaultdict(
        lambda: datetime.now(UTC).isoformat(),
        ID=id,
        SHORT_ID=id[:8],
        PROJECT=json.dumps(str(project))[1:-1],
        DAY=time.strftime("%Y/%m/%d"),
        STAMP=time.strftime("%FT%H-%M-%S"),
    )
    for line in files(__package__).joinpath(f"{agent}.jsonl").read_text("utf-8").splitlines():
        yield decode(Template(line).substitute(values), _Move)


@contextmanager
def demo_folder(own: Folders) -> Iterator[Demo]:
    """`own` are the person's real folders, which it leaves alone."""
    with tempfile.TemporaryDirectory(prefix="stepreel-demo-", ignore_cleanup_errors=True) as root:
        playing = Demo(Path(root).resolve(), own)
        try:
            yield playing
        finally:
            playing.close()
