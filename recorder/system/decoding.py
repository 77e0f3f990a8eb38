"""Decodes JSON, whoever wrote it. ruff bans the libraries' own functions everywhere else."""

import re
from contextlib import suppress
from itertools import islice
from typing import TypeVar

import msgspec

T = TypeVar("T")

_MAX_SEAMS = 100
_ESCAPE = r"(?i)\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)|\\."


class Unreadable(ValueError):
    """The data is not JSON, or not of the shape that its type has. The message says where."""


class PastLimit(Unreadable):
    """The message names the limit."""


def decode(data: bytes | str | msgspec.Raw, kind: type[T], *, strict: bool = False) -> T:
    """`strict` is for input that must meet a contract. Without it, 12.0 is a count too."""
    try:
        return msgspec.json.decode(data, type=kind, strict=strict)
    except RecursionError as error:
        raise PastLimit("a record may be nested 500 levels deep") from error
    except ValueError as error:
        if strict or isinstance(error, msgspec.ValidationError):
            raise Unreadable(str(error)) from error
    try:
        return msgspec.json.decode(_well_formed(data), type=kind, strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from error


def is_json(data: bytes) -> bool:
    try:
        decode(data, msgspec.Raw)
    except Unreadable:
        return False
    return True


def side_by_side(line: bytes) -> list[bytes]:
    """The objects of a line on which a writer left the line feed out."""
    records, start = [], 0
    for seam in islice(re.finditer(rb'\}\s*(?=\{")', line), _MAX_SEAMS):
        with suppress(Unreadable):
            decode(line[start : seam.end()], msgspec.Raw)
            records.append(line[start : seam.end()])
            start = seam.end()
    return [*records, line[start:]]


def _well_formed(data: bytes | str | msgspec.Raw) -> str:
    """Agents cut long output anywhere, even inside a character. That must not cost the record."""
    text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
    return re.sub(_ESCAPE, lambda escape: r"\ufffd" if escape[1] else escape[0], text)
