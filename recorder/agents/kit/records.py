"""What all readers need for the records that agents write."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar

import msgspec

from recorder.model.events import Origin, Reply, Rewound
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

T = TypeVar("T")

_REMEMBERED = 500
_LAST_MOMENT = datetime(3000, 1, 1, tzinfo=UTC).timestamp()
_NOT_TEXT = ("image", "input_image", "document", "encrypted_content")

NOTHING = msgspec.Raw(b"null")

Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 40)] | None
Milliseconds = Annotated[float, msgspec.Meta(ge=0, lt=_LAST_MOMENT * 1000)]
Duration = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)] | None
"""Bounded, since `decode` would read the text "nan" or "inf" as a float."""

Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
ExitCode = Annotated[int, msgspec.Meta(ge=-(1 << 40), le=1 << 40)]

# Quotes inside a text are escaped, so only keys match.
_TIME = re.compile(
    rb'"(?:timestamp|ts|time_created|time_updated|updated_at)": ?(?:"([^"]{10,40})"|(\d{13})\b)'
)

_PLAIN = re.compile(r"version|kind|agent|startTime|lastUpdated|updated_at|\w+(?:Id|Hash)")


class EventPlace(NamedTuple):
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


def rewound(turns: dict[str, str], after: str, place: EventPlace) -> Iterator[Rewound]:
    """Gives the rewinds that a prompt implies by following the record `after`.

    `turns` has what each earlier one followed.

    If one of them followed the same record, the person went back to before it.
    """
    followed = list(turns.values())
    if after in followed:
        for key in list(turns)[followed.index(after) :]:
            del turns[key]
            yield Rewound(key, place.origin, place.at)


def seconds_of(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else max(milliseconds, 0) / 1000


class _Counted(Protocol):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count
    cache_write_tokens: Count


def usage_of(used: _Counted) -> Usage:
    """Reads the usage of an agent whose input tokens include those of the cache."""
    read, written = used.cache_read_tokens or 0, used.cache_write_tokens or 0
    fresh = max((used.input_tokens or 0) - read - written, 0)
    return Usage(
        input=fresh, output=used.output_tokens or 0, cache_read=read, cache_write_5m=written
    )


def untold_cost(place: EventPlace) -> Reply:
    """For work whose tokens are recorded nowhere, so that no sum passes for whole."""
    return Reply(f"untold {place.turn}", *place, model="unknown", usage=Usage(), partial=True)


def texts_in(blocks: Any) -> str:
    """The `text` of a message's parts, without the model's thoughts."""
    parts = blocks if isinstance(blocks, list) else [blocks]
    spoken = (
        part.get("text") if isinstance(part, dict) else part
        for part in parts
        if not (isinstance(part, dict) and (part.get("thought") or part.get("type") == "reasoning"))
    )
    return "\n".join(text for text in spoken if isinstance(text, str))


def objects_in(value: Any) -> list[dict[str, Any]]:
    """Gives the objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def times_in(record: bytes) -> list[float]:
    times = []
    for text, milliseconds in _TIME.findall(record):
        with suppress(Unreadable):
            times.append(moment(text.decode("latin-1")) if text else int(milliseconds) / 1000)
    return times


def only_messages(document: bytes, keep: Callable[[bytes], bool]) -> bytes | None:
    """The document with some of its messages, or None if it is no list of messages."""
    with suppress(Unreadable, KeyError):
        fields = decode(document, dict[str, msgspec.Raw])
        messages = decode(fields["messages"], list[msgspec.Raw])
        kept = [message for message in messages if keep(bytes(message))]
        if len(kept) == len(messages):
            return document
        return msgspec.json.encode({**fields, "messages": kept}) if kept else None
    return None


def first_messages(document: bytes, number: int) -> bytes:
    """Keeps its first messages, ids and times, but not its other texts. Empty without any."""
    with suppress(Unreadable, KeyError):
        fields = decode(document, dict[str, msgspec.Raw])
        if kept := decode(fields["messages"], list[msgspec.Raw])[:number]:
            plain = {name: value for name, value in fields.items() if _PLAIN.fullmatch(name)}
            return msgspec.json.encode({**plain, "messages": kept})
    return b""
