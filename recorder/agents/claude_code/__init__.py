"""Claude Code."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from recorder.agents.base import Attachments, Hook, HookSettings, Reader, Sender, Source
from recorder.agents.claude_code import hooks, layout, registration
from recorder.agents.claude_code.transcript import SubagentNote, Transcript
from recorder.events import Event


class ClaudeCode:
    name = layout.AGENT
    title = "Claude Code"

    def home(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()

    def is_installed(self, home: Path) -> bool:
        return home.is_dir() or shutil.which("claude") is not None

    def hook_settings(self, home: Path) -> HookSettings:
        return registration.hook_settings(home)

    def sessions_folder(self, home: Path) -> Path:
        return home / layout.PROJECTS

    def sources(self, home: Path) -> Iterator[Source]:
        return layout.sources(home)

    def source(self, home: Path, session_id: str) -> Source | None:
        return layout.source(home, session_id)

    def session_of(self, home: Path, file: Path) -> str | None:
        return layout.session_of(home, file)

    def start_folder(self, source: Source) -> str:
        return layout.start_folder(source)

    def sender(self, payload: bytes) -> Sender | None:
        return hooks.sender(payload)

    def read_hook(self, hook: Hook) -> Iterable[Event]:
        return hooks.read(hook)

    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        if "/tool-results/" in file:
            return None
        if file.endswith(".meta.json"):
            return SubagentNote(file)
        return Transcript(session_id, file, state, attachments) if file.endswith(".jsonl") else None
