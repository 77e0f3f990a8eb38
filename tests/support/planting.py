"""Measures the redactor on first sentences. The tests and the benchmark share it."""

import json
import re
from pathlib import Path

import msgspec

from recorder.model.sessions import Project
from recorder.report.headline import headline
from recorder.report.redact import Redactor
from recorder.report.redact.harvest import secrets_in
from tests.support import secrets_gen
from tests.support.needs import shared

PROJECT = Project("/work/shop", "shop", "/work/shop")
FRAMES = ("{}", "Please look at this: {}", "Deploy with {} and tell me how it went")
BARE_FRAMES = ("Use {} to reach the staging API", "Why is ({}) rejected?")


def title(prompt, scanner, **options):
    return headline(prompt, PROJECT, Redactor(scanner, secrets=secrets_in(prompt), **options))[0]


def shows(secret, text):
    """Any eight characters of it in a row count, or all of a shorter one."""
    size = min(len(secret), 8)
    return any(secret[at : at + size] in text for at in range(len(secret) - size + 1))


def leaks_from_first_sentences(scanner, seed):
    """The prompts whose title shows their secret, and how many were tried."""
    prompts = []
    for kind, secret, line in secrets_gen.secrets(seed):
        prompts += [(secret, frame.format(line)) for frame in FRAMES]
        if kind.startswith("token:"):
            prompts += [(secret, frame.format(secret)) for frame in BARE_FRAMES]
    return [prompt for secret, prompt in prompts if shows(secret, title(prompt, scanner))], len(
        prompts
    )


def written_sentences():
    file = Path(__file__).parents[1] / "report" / "ordinary_sentences.txt"
    return file.read_text(encoding="utf-8").splitlines()


def public_sentences():
    """The first sentence of every prompt that a person typed in the public sessions."""
    prompts = []
    for file in sorted(shared("samples/public/home").rglob("*.json*")):
        if file.name.startswith("agent-"):
            continue
        data = file.read_bytes()
        lines = (
            json.loads(data)["messages"]
            if file.suffix == ".json"
            else msgspec.json.Decoder().decode_lines(data)
        )
        for line in lines:
            if line.get("payload", {}).get("type") == "user_message":
                prompts.append(line["payload"]["message"])
            elif line.get("type") == "user" and not (
                line.get("isMeta") or line.get("isCompactSummary")
            ):
                content = line.get("message", line).get("content")
                prompts.append(content if isinstance(content, str) else content[0].get("text", ""))
    typed = [
        prompt.strip()
        for prompt in prompts
        if re.match(r"(?![<[/]|# Context from).", prompt.strip())
    ]
    firsts = (re.split(r"(?<=[.?!])\s", " ".join(text.split("\n")[0].split()))[0] for text in typed)
    return sorted({first.removeprefix("> ") for first in firsts})


def changed(sentences, scanner):
    """Those that do not stay whole, as far as the title's 200 units reach."""
    ungreeted = (sentence.removeprefix("Hey Claude, ") for sentence in sentences)
    return [s for s in ungreeted if not title(s, scanner).startswith(s[:198].rstrip(": "))]
