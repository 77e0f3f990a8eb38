"""Tells what a person typed from what Claude Code put in their name."""

import re

from recorder.agents.claude_code.tools import tag
from recorder.agents.kit.records import Place
from recorder.events import Prompt
from recorder.prompts import is_request

NOTIFICATION = "<task-notification>"

_INJECTED = re.compile(r"\s*<(system-reminder|ide_\w+)>.*?</\1>", re.DOTALL)
_TEAMMATE = re.compile(r"(?:Another Claude session sent a message:\s*)?<teammate-message[^>]*>")
_PLAN = re.compile(r"Implement the following plan:\s+(?:#+ +)?(?:(?:\w+ )?Plan: +)?(.+)")
# Commands such as /clear start with their name. Those that reach the model start with a message.
_NOT_FOR_THE_MODEL = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>")


def prompt_in(text: str, place: Place) -> Prompt | None:
    """The prompt that opens `place`'s turn with this text, unless it starts no turn."""
    start = 0
    while injected := _INJECTED.match(text, start):
        start = injected.end()
    text = text[start:].strip()
    if text.startswith("<command-name>/goal<") and is_request(goal := tag(text, "command-args")):
        return Prompt(place.turn, *place, body=goal)
    if not text or text.startswith(_NOT_FOR_THE_MODEL):
        return None
    if text.startswith(NOTIFICATION):
        return Prompt(place.turn, *place, by="agent")
    if opening := _TEAMMATE.match(text):
        words = text[opening.end() :].partition("</teammate-message>")[0].strip()
        return Prompt(place.turn, *place, body=words, by="agent")
    if text.startswith("<command-message>"):
        text = f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    plan = _PLAN.match(text)
    return Prompt(place.turn, *place, body=text, title=plan[1] if plan else "")
