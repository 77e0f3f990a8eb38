"""Tells what a person typed from what Claude Code put in their name."""

import re
from typing import Literal

from recorder.agents.claude_code.tools import tag

NOTIFICATION = "<task-notification>"

_INJECTED = re.compile(r"\s*<(system-reminder|ide_\w+)>.*?</\1>", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
# Commands such as /clear start with their name. Those that reach the model start with a message.
_NOT_FOR_THE_MODEL = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>")


def prompt_in(text: str) -> tuple[Literal["person", "command", "agent"], str] | None:
    """Who starts a turn with this text, and their words. None if it starts no turn."""
    start = 0
    while injected := _INJECTED.match(text, start):
        start = injected.end()
    text = text[start:].strip()
    if not text or text.startswith(_NOT_FOR_THE_MODEL):
        return None
    if text.startswith(NOTIFICATION):
        return "agent", ""
    if text.startswith("<command-message>"):
        return "command", f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    return "command" if _SLASH_COMMAND.match(text) else "person", text
