"""Sees through invisible and look-alike characters."""

import re
import unicodedata

_LOOK_ALIKES = str.maketrans(
    "АВЕЅІЈКМНОРСТУХаеѕіјорсухԁһӏԛԝɡɑıΑΒΕΖΗΙΚΜΝΟΡΤΥΧοανρικυ‐‑‒–—―−∕⁄꞉",
    "ABESIJKMHOPCTYXaesijopcyxdhlqwgaiABEZHIKMNOPTYXoavpiku-------//:",
)
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_JOINERS_IN_ASCII = re.compile(r"(?<=[\x00-\x7f])[\u200c\u200d]+|[\u200c\u200d]+(?=[\x00-\x7f])")


def visible(text: str) -> str:
    """The text without characters that take no room. Emoji and some scripts need their joiners."""
    if text.isascii():
        return text
    kept = (c for c in text if c in "\u200c\u200d" or not _is_invisible(c))
    return _JOINERS_IN_ASCII.sub("", "".join(kept))


def skeleton(text: str) -> tuple[str, list[int]]:
    """The text as it reads, and for each of its characters the place that it came from."""
    if text.isascii():
        return text, list(range(len(text)))
    plain, places = [], []
    for place, character in enumerate(text):
        for part in unicodedata.normalize("NFKD", character):
            if not _is_invisible(part) and not unicodedata.category(part).startswith("M"):
                plain.append(part)
                places.append(place)
    return "".join(plain).translate(_LOOK_ALIKES), places


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or character in _BLANK_LETTERS
