"""Codex CLI."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from recorder import system
from recorder.agents.base import Agent, Attachments, Hook, HookSettings, Reader, Source, Unpack
from recorder.agents.codex import layout
from recorder.agents.folders import from_environment
from recorder.events import Event


class Codex(Agent):
    name = layout.AGENT
    title = "Codex"
    program = "codex"
    resume_with = "resume"
    sessions_in = layout.SESSIONS
    only_appends = True

    def home(self) -> Path:
        return from_environment("CODEX_HOME", "~/.codex")

    def sources(self, home: Path) -> Iterator[Source]:
        return layout.sources(home)

    def source(self, home: Path, session_id: str) -> Source | None:
        return layout.source(home, session_id)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        return layout.sessions_of(file)

    def recent(self, home: Path) -> Iterable[str]:
        return layout.recent(home)

    def start_folder(self, source: Source) -> str:
        return layout.start_folder(source)

    def hook_settings(self, home: Path) -> HookSettings | None:
        """On Windows no one command suits each shell that may run it, so there it gets none."""
        from recorder.agents.codex import hooks

        return None if system.is_windows() else hooks.settings(home)

    def read_hook(self, hook: Hook) -> Iterable[Event]:
        from recorder.agents.codex import hooks

        return hooks.read(hook)

    def unpacker(self, file: str) -> Unpack | None:
        return layout.decompress if file.endswith(".zst") else None

    def reader(self, session_id: str, file: str, state: bytes, attachments: Attachments) -> Reader:
        from recorder.agents.codex.rollout import Rollout

        thread = layout.thread_in(file)
        return Rollout(thread, "" if thread == session_id else thread, state)
