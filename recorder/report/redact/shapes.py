"""Secrets and personal data that show by their shape alone, where Kingfisher misses them."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Shape(NamedTuple):
    name: str
    pattern: str
    example: tuple[str, int]
    """A start, and how many random capitals and digits complete it."""


SHAPES = (
    Shape("Anthropic", r"sk-ant-[\w-]{20,}", ("sk-ant-oat01-", 40)),
    Shape("AWS key id", r"(?:AKIA|ASIA)[A-Z0-9]{16}", ("AKIA", 16)),
    Shape("Google client", r"GOCSPX-[\w-]{20,}", ("GOCSPX-", 28)),
    Shape("Google access", r"ya29\.[\w.-]{20,}", ("ya29.", 60)),
    Shape("Stripe webhook", r"whsec_[\w+/=]{20,}", ("whsec_", 32)),
    Shape("Tailscale", r"tskey-[\w-]{20,}", ("tskey-auth-", 40)),
    Shape("PlanetScale", r"pscale_[a-z]+_[\w.=-]{20,}", ("pscale_tkn_", 43)),
    Shape("GitLab", r"gl[a-z]{2,4}-[\w-]{20,}", ("glrt-", 20)),
    Shape("Telegram", r"\d{8,10}:A[\w-]{30,}", ("7000000000:A", 34)),
    Shape("Discord", r"discord(?:app)?\.com/api/webhooks/\S+", ("discord.com/api/webhooks/1/", 68)),
    Shape("Mailchimp", r"[0-9a-f]{32}-us\d+", ("0" * 32 + "-us1", 0)),
    Shape("OpenVibe, stepreel", r"(?:wpt|ovk|ovsec|srh)_[\w-]{16,}", ("ovsec_", 24)),
    Shape("JWT", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", ("eyJ" + "a" * 12 + "." + "b" * 12 + ".", 20)),
    Shape(
        "private key", r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)", ("-----BEGIN PRIVATE " + "KEY", 9)
    ),
)

_TOKEN = re.compile("|".join(shape.pattern for shape in SHAPES), re.ASCII)
_WORD = re.compile(r"[\w+=-]{16,}", re.ASCII)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{14,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

EMAIL = re.compile(r"[\w.%+-]{1,64}@(?!\dx\.)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
HOME_FOLDER = re.compile(r"(?:(?<![\w.-])/(?:home|Users)/|[A-Za-z]:[/\\]Users[/\\])[^/\\\s]+")


def tokens(text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _TOKEN.finditer(text))


def random_strings(text: str) -> Iterator[tuple[int, int]]:
    """An unknown provider's keys. Hashes and UUIDs go too, which in a title or name is fair."""
    for word in _WORD.finditer(text):
        runs = _LONG_RUN.findall(word[0])
        if any(map(looks_random, runs)) or _UUID.search(word[0]) or _is_scrambled(word[0]):
            yield word.span()


def looks_random(run: str) -> bool:
    """Names are made of words; keys change between digits, capitals and small letters often."""
    if len(run) >= 32 and re.fullmatch(r"[0-9a-fA-F]+", run):
        return True
    return len(run) < 3 * len(_PIECE.findall(run))


def _is_scrambled(word: str) -> bool:
    """A key whose own hyphens and underscores leave no long run."""
    mixed = len(re.findall(r"[a-z][A-Z0-9]|\d[A-Za-z]", word)) >= 6
    return len(word) >= 20 and mixed and looks_random(re.sub(r"[\W_]", "", word))
