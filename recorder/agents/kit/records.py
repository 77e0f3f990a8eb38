"""What all readers need for the records that agents write."""

from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from recorder.decoding import Unreadable
from recorder.events import Origin

T = TypeVar("T")

_REMEMBERED = 500
_LAST_MOMENT = datetime(3000, 1, 1, tzinfo=UTC).timestamp()
_NOT_TEXT = ("image", "input_image", "document", "encrypted_content")

NOTHING = msgspec.Raw(b"null")

Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 40)] | None
Milliseconds = Annotated[float, msgspec.Meta(ge=0, lt=_LAST_MOMENT * 1000)]
Duration = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)] | None
"""Bounded, since `decode` would read the text "nan" or "inf" as a float."""

ExitCode = Annotated[int, msgspec.Meta(ge=-(1 << 40), le=1 << 40)]


class Place(NamedTuple):
    """The fields that every event has after its key."""

    origin: Origin
    at: float
    turn: str = ""
    lane: str = ""
    inherited: bool = False


class UnknownRecord(Exception):
    """A type of record that this version has not met."""


def moment(timestamp: str) -> float:
    try:
        time = datetime.fromisoformat(timestamp)
    except ValueError as error:
        raise Unreadable from error
    seconds = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if not 0 < seconds < _LAST_MOMENT:
        raise Unreadable
    return seconds


def text_in(value: Any) -> str:
    """Every string inside a JSON value, one to a line. Images are left out."""
    if isinstance(value, str):
        return value
    found, pending = [], [value]
    while pending:
        kind = type(item := pending.pop())
        if kind is str:
            found.append(item)
        elif kind is list:
            pending += reversed(item)
        elif kind is dict and "type" not in item:
            pending += reversed(item.values())
        elif kind is dict and item["type"] not in _NOT_TEXT:
            pending += [inner for name, inner in reversed(item.items()) if name != "type"]
    return "\n".join(found)


def remember(known: dict[str, T], key: str, value: T) -> None:
    """A reader's state is saved with every append, so it must stay small."""
    known[key] = value
    if len(known) > _REMEMBERED:
        del known[next(iter(known))]
