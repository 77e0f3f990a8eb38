"""The times that a record gives itself, in any agent's JSON, without reading the rest."""

import re
from collections.abc import Callable
from contextlib import suppress

import msgspec

from recorder.agents.kit.records import moment
from recorder.decoding import Unreadable, decode

# Quotes inside a text are escaped, so only keys match.
_TIME = re.compile(
    rb'"(?:timestamp|ts|time_created|time_updated|updated_at)": ?(?:"([^"]{10,40})"|(\d{13})\b)'
)

_PLAIN = re.compile(r"version|kind|agent|startTime|lastUpdated|updated_at|\w+(?:Id|Hash)")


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
    """Its first messages, with its ids and times but not its other texts. Empty without any."""
    with suppress(Unreadable, KeyError):
        fields = decode(document, dict[str, msgspec.Raw])
        if kept := decode(fields["messages"], list[msgspec.Raw])[:number]:
            plain = {name: value for name, value in fields.items() if _PLAIN.fullmatch(name)}
            return msgspec.json.encode({**plain, "messages": kept})
    return b""
