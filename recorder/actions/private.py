"""Reads a session's whole text for the two things that a report needs from it."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from recorder.agents import AGENTS
from recorder.capture.archive import Archive
from recorder.capture.reading import Progress, Reading, is_outdated
from recorder.events import Event, Titled, ToolFact
from recorder.model import Session
from recorder.report.redact.harvest import secrets_in


@dataclass
class _Findings:
    progress: Progress
    title: Titled | None = None
    secrets: set[str] = field(default_factory=set)
    seen: set[int] = field(default_factory=set)

    def add(self, event: Event) -> None:
        if type(event) is Titled and event.body and not event.lane:
            # The latest, unless the person has named it.
            self.title = max(event, self.title or event, key=lambda title: title.edition)
        about = event.invocation.subject if isinstance(event, ToolFact) and event.invocation else ""
        # Hooks and transcript mostly say the same.
        if event.body and (mark := hash((event.body, about))) not in self.seen:
            self.secrets |= secrets_in(event.body, about=about)
            self.seen.add(mark)


@dataclass
class _Memory:
    lock: threading.Lock = field(default_factory=threading.Lock)
    findings: _Findings | None = None


@lru_cache(maxsize=8)
def _memory(vault: Path, id: str) -> _Memory:
    """A window asks again after every turn, and then only what is new is read."""
    return _Memory()


def title_and_secrets(archive: Archive, session: Session) -> tuple[str, set[str]]:
    """The agent's own title, and every value that the session treats as a secret."""
    memory = _memory(archive.folders.vault, session.id)
    with memory.lock:
        recording = archive.recording(session.id)
        findings, memory.findings = memory.findings, None  # A read that fails leaves nothing.
        if not findings or is_outdated(recording, findings.progress):
            findings = _Findings(Progress(recording.identity))
        for _, _, events in Reading(recording, AGENTS[session.agent], findings.progress).further():
            for event in events:
                findings.add(event)
        memory.findings = findings
        return findings.title.body if findings.title else "", set(findings.secrets)
