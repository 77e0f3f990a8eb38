"""Decodes the JSON that agents write."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

import msgspec

from recorder.text import well_formed

if TYPE_CHECKING:
    from recorder.events import Origin

T = TypeVar("T")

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

    origin: "Origin"
    at: float
    turn: str = ""
    lane: str = ""
    inherited: bool = False


class Unreadable(Exception):
    """Not JSON, or not the shape that its type has."""


class UnknownRecord(Exception):
    """A type of record that this version has not met."""


def decode(data: bytes | msgspec.Raw, kind: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(data, type=kind, strict=False)  # 12.0 is a count too.
        except msgspec.ValidationError:
            raise
        except ValueError:
            # msgspec refuses a BOM, bad UTF-8 and the half surrogate pairs that JavaScript writes.
            value = json.loads(bytes(data).decode("utf-8-sig", "replace"))
            return msgspec.json.decode(
                well_formed(json.dumps(value, ensure_ascii=False)), type=kind, strict=False
            )
    except (ValueError, RecursionError) as error:
        raise Unreadable from error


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


def restored(state: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(state, type=kind) if state else kind()
