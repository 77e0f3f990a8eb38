"""Edits valid JSON text in place, so that everything else keeps its bytes, comments too."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Route = Sequence[str | int]
"""The keys and positions that lead from the top to a value."""


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


# An editor needs each value's place, and its errors a line and a column. `decode` gives neither.
_decoder = json.JSONDecoder(parse_constant=_refuse)  # noqa: TID251
_SPACE = re.compile(r"\s*")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)


class _Member(NamedTuple):
    name: str | int
    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """Spaces take their place, so that every position stays the same."""
    return _STRING_OR_COMMENT.sub(lambda m: re.sub(r"\S", " ", m[1]) if m[1] else m[0], text)


def parse(text: str, *, comments: bool = True) -> Any:
    return _decoder.decode(without_comments(text) if comments else text)


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Add a last item to the array at `route`, or with `key` a last member to the object."""
    bare = without_comments(text)
    opening = _find(bare, route)
    members, closing = _members(bare, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    step = indented[0] if indented else "  "
    outer = newline + step * len(route)
    lead = _space_before(text, members[-1].start) if members else outer + step
    lead = newline + lead.rpartition("\n")[2] if "\n" in lead else lead
    item = json.dumps(value, indent=step if "\n" in lead else None, ensure_ascii=False)
    item = (f"{json.dumps(key)}: " if key else "") + item.replace("\n", lead)
    if members:
        return f"{text[: members[-1].end]},{lead}{item}{text[members[-1].end :]}"
    inside = text[opening + 1 : closing]
    return f"{text[: opening + 1]}{lead}{item}{inside if inside.strip() else outer}{text[closing:]}"


def remove(text: str, route: Route) -> str:
    bare = without_comments(text)
    opening = _find(bare, route[:-1])
    members, closing = _members(bare, opening)
    place = _place(members, route[-1])
    if len(members) == 1:
        start, end = (
            opening + 1,
            members[0].end if text[members[0].end : closing].strip() else closing,
        )
    elif place:
        start, end = members[place - 1].end, members[place].end
    else:
        start, end = members[0].start, members[1].start
    comments = filter(None, _STRING_OR_COMMENT.findall(text, start, end))
    return text[:start] + "".join(f" {comment}\n" for comment in comments) + text[end:]


def _find(text: str, route: Route) -> int:
    position = _skip(text, 0)
    for name in route:
        members, _ = _members(text, position)
        position = members[_place(members, name)].value
    return position


def _place(members: list[_Member], name: str | int) -> int:
    """Of a key that is given twice, parsers keep the last."""
    return max(place for place, member in enumerate(members) if member.name == name)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or array that opens here, and where it closes."""
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        start = position
        name: str | int = len(members)
        if text[opening] == "{":
            name, position = _decoder.raw_decode(text, position)
            position = _skip(text, _skip(text, position) + 1)
        end = _decoder.raw_decode(text, position)[1]
        members.append(_Member(name=name, start=start, value=position, end=end))
        position = _skip(text, end)
        if text[position] == ",":
            position = _skip(text, position + 1)
    return members, position


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _space_before(text: str, position: int) -> str:
    return text[len(text[:position].rstrip()) : position]
