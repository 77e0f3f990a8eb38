"""Any other harness, which sends its steps to `stepreel record`."""

from collections.abc import Iterator
from pathlib import Path

from recorder.agents.base import Agent, Attachments, Reader, Source

STEPS = "steps.jsonl"
REJECTED = "rejected.txt"


class Harness(Agent):
    """It has no files of its own."""

    name = "harness"
    title = "Harness"

    def home(self) -> Path:
        return Path()

    def sources(self, home: Path) -> Iterator[Source]:
        return iter(())

    def start_folder(self, source: Source) -> str:
        return ""

    def reader(
        self, session_id: str, file: str, state: bytes, attachments: Attachments
    ) -> Reader | None:
        from recorder.agents.harness.steps import Steps

        return Steps(session_id, state) if file == STEPS else None
