"""Claude Code."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.agents.base import Agent, Attachments, Hook, HookSettings, Reader, Source
from recorder.agents.claude_code import layout
from recorder.agents.folders import from_environment

if TYPE_CHECKING:
    from recorder.events import Event


class ClaudeCode(Agent):
    name = layout.AGENT
    title = "Claude Code"
    program = "claude"
    resume_with = "--resume"
    sessions_in = layout.PROJECTS
    only_appends = True

    def home(self) -> Path:
        return from_environment("CLAUDE_CONFIG_DIR", "~/.claude")

    def hook_settings(self, home: Path) -> HookSettings:
        from recorder.agents.claude_code import registration

        return registration.hook_settings(home)

    def sources(self, home: Path) -> Iterator[Source]:
        return layout.sources(home)

    def source(self, home: Path, session_id: str) -> Source | None:
        return layout.source(home, session_id)

    def sessions_of(self, home: Path, file: Path) -> Iterable[str]:
        return layout.sessions_of(home, file)

    def start_folder(self, source: Source) -> str:
        return layout.start_folder(source)

    def read_hook(self, hook: Hook) -> Iterable["Event"]:
        from recorder.agents.claude_code import hooks

        return hooks.read(hook)

    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        from recorder.agents.claude_code.transcript import SubagentNote, Transcript

        if "/tool-results/" in file:
            return None
        if file.endswith(".meta.json"):
            return SubagentNote(file)
        return Transcript(session_id, file, state, attachments) if file.endswith(".jsonl") else None
