"""Secrets and personal data that show by their shape alone, which Kingfisher can miss."""

import re
from collections.abc import Iterator

from recorder.model.tokens import SHAPES, looks_random

_TOKEN = re.compile("|".join(shape.pattern for shape in SHAPES), re.ASCII)
_WORD = re.compile(r"[\w+=-]{16,}", re.ASCII)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{14,}")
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


def _is_scrambled(word: str) -> bool:
    """A key whose own hyphens and underscores leave no long run."""
    mixed = len(re.findall(r"[a-z][A-Z0-9]|\d[A-Za-z]", word)) >= 6
    return len(word) >= 20 and mixed and looks_random(re.sub(r"[\W_]", "", word))
