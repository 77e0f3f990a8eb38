"""Finds what is surely a secret. The redactor casts a far wider net, since it may take too much."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recorder.model.tokens import SHAPES, looks_random

_AROUND = 400
_CUED = [(cue, shape) for shape in SHAPES for cue in shape.cues.split()]
_CUES = tuple(dict.fromkeys(cue for cue, _ in _CUED))


def _search_for(sign: str, cues: list[str]) -> re.Pattern[str]:
    halves = (map(re.escape, cue.partition(sign)) for cue in cues)
    either = "|".join(f"(?<={before}{own}){after}" for before, own, after in halves)
    return re.compile(f"{re.escape(sign)}(?:{either})")


def _sign_in(cue: str) -> str:
    return next((sign for sign in "_-A" if sign in cue), cue[0])


_ANY_CUE = [
    _search_for(sign, [cue for cue in _CUES if _sign_in(cue) == sign])
    for sign in dict.fromkeys(map(_sign_in, _CUES))
]
"""Cues that share a character are looked for together, which takes a quarter of the time."""
_MADE_UP = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|redacted|your|change.?me|xxxx|12345|abcde|abc123"
    r"|\*\*\*|\.\.\.|[<>]|\$[{(A-Z]|\{\{|^(?:secret|password)\d*$"
    r"|(?<![\w])(?:test|dev|local|e2e|my|some)(?:[_-]|\d{1,4}[a-z]{0,4}$)"
)
_KEY_TEXT = re.compile(r"-----(?:\s|\\n|\d+[→\t])+([A-Za-z0-9+/]{40,})")
_IN_ADDRESS = re.compile(r"://[\w.-]{1,64}:([^\s/@]{8,200})@([\w.-]+\.[a-z]{2,})")
_SECRET_FILE = re.compile(
    r"\.env(?:\.(?!example|sample|template|dist|test)\w+)*(?![\w.])|\.envrc|\.dev\.vars|\bprintenv\b"
    r"|(?:^|[;&|] *)env *(?:$|\|)|\.aws/credentials|\.npmrc|\.pypirc"
)
_SETTING = re.compile(
    r"(?im)^(?: *\d+[\t→:] ?)?(?:export +)?(?!\w*public)"
    r"[\w/:.]*(?:password|passwd|secret|token|(?:api|access|private|secret|signing)_?key)"
    r""" *= *["']?([^\s"'#]{8,200})["']?\r?$"""
)


class Secret(NamedTuple):
    kind: str
    value: str


def secrets_in(text: str, about: str = "") -> Iterator[Secret]:
    """`about` is the command or path that the text came from."""
    cues = _CUES if any(pattern.search(text) for pattern in _ANY_CUE) else ()
    tokens = dict.fromkeys(token for cue in cues for token in _tokens(text, cue))
    yield from tokens
    for found in _IN_ADDRESS.finditer(text) if "@" in text and "://" in text else ():
        if _is_password(found[1]) and not _MADE_UP.search(found[2]):
            yield Secret("a password in an address", found[1])
    for found in _SETTING.finditer(text) if is_secret_file(about) else ():
        if _is_password(found[1]) and not any(token.value in found[1] for token in tokens):
            yield Secret("a password or key", found[1])


def is_secret_file(about: str) -> bool:
    has_cue = "env" in about or "rc" in about or ".dev." in about or ".aws" in about
    return has_cue and bool(_SECRET_FILE.search(about))


def _tokens(text: str, cue: str) -> Iterator[Secret]:
    place = text.find(cue)
    while place >= 0:
        window = max(place - _AROUND, 0), place + _AROUND
        for shape in (shape for own, shape in _CUED if own == cue):
            for found in re.compile(shape.pattern, re.ASCII).finditer(text, *window):
                key = _KEY_TEXT.search(found[0]) if cue == "PRIVATE" else None
                value = key[1] if key else found[0]
                is_whole = found.start() <= place < found.end() and (key or cue != "PRIVATE")
                if is_whole and not _MADE_UP.search(value) and _is_random(value):
                    yield Secret(shape.name, value)
        place = text.find(cue, place + len(cue))


def _is_random(token: str) -> bool:
    end = re.sub(r"[\W_]", "", token[4:])[-32:]
    is_one_case = end.isupper() or end.islower()
    return len(set(end)) >= 8 and (looks_random(end) or (is_one_case and token.isalnum()))


def _is_password(value: str) -> bool:
    """Words alone, such as `postgres`, are the defaults of local services."""
    has_digit = any(character.isdigit() for character in value)
    is_mixed = (has_digit and not value.isdigit()) or looks_random(value)
    return is_mixed and not _MADE_UP.search(value) and not value.startswith(("/", "./", "~"))
