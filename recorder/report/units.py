"""Measures and cuts text as OpenVibe does, in UTF-16 units, but never inside a character."""

import unicodedata

_JOINER = "\u200d"


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int) -> str:
    """The start of the text, with an ellipsis if some is missing."""
    if units(text) <= limit:
        return text
    end = len(text.encode("utf-16-le")[: (limit - 1) * 2].decode("utf-16-le", "ignore"))
    while end and _continues(text, end):
        end -= 1
    return text[:end].rstrip() + "…"


def cut_start(text: str, limit: int) -> str:
    """The end of the text: for a path, that is the part that tells."""
    if units(text) <= limit:
        return text
    kept = text.encode("utf-16-le")[-(limit - 1) * 2 :].decode("utf-16-le", "ignore")
    start = len(text) - len(kept)
    while start < len(text) and _continues(text, start):
        start += 1
    return "…" + text[start:]


def _continues(text: str, place: int) -> bool:
    """Whether this code point belongs to the character before it: an accent, a tone, a flag."""
    here = text[place]
    if _JOINER in (here, text[place - 1]) or unicodedata.category(here).startswith("M"):
        return True
    letters = place - len(text[:place].rstrip("".join(map(chr, range(0x1F1E6, 0x1F200)))))
    return "\U0001f3fb" <= here <= "\U0001f3ff" or letters % 2 == 1
