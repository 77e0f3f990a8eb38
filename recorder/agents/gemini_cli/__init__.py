"""Gemini CLI."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from recorder.agents.base import Agent, Attachments, Hook, HookSettings, Reader, Source, Unpack
from recorder.agents.folders import from_environment
from recorder.agents.gemini_cli import layout
from recorder.events import Event


class GeminiCli(Agent):
    name = layout.AGENT
    title = "Gemini CLI"
    program = "gemini"
    resume_with = "--resume"
    sessions_in = layout.PROJECTS

    def home(self) -> Path:
        return from_environment("GEMINI_CLI_HOME", "~") / ".gemini"

    def sources(self, home: Path) -> Iterator[Source]:
        return layout.sources(home)

    def source(self, home: Path, session_id: str) -> Source | None:
        return next(layout.sources(home, only=session_id), None)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        return layout.sessions_of(file)

    def start_folder(self, source: Source) -> str:
        return layout.start_folder(source)

    def hook_settings(self, home: Path) -> HookSettings:
        from recorder.agents.gemini_cli import hooks

        return hooks.settings(home)

    def read_hook(self, hook: Hook) -> Iterable[Event]:
        from recorder.agents.gemini_cli import hooks

        return hooks.read(hook)

    def unpacker(self, file: str) -> Unpack | None:
        from recorder.agents.gemini_cli import chat

        return chat.as_lines if file.endswith(".json") else None

    def reader(self, session_id: str, file: str, state: bytes, attachments: Attachments) -> Reader:
        from recorder.agents.gemini_cli import chat

        return chat.Chat(layout.subagent_in(file), state)
