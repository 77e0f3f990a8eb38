"""Finds the tool calls in the JavaScript of Codex's code mode. Nothing is evaluated."""

import re
from collections.abc import Iterator
from typing import Any

_MAX_CALLS = 100
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|//[^\n]*|\btools\.(?P<tool>\w+)\s*\(|(?P<name>[\w$]+)|(?P<sign>[^\s\w])",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_MAX_TOKENS = 20_000

Token = tuple[str, str]


def calls_in(script: str) -> Iterator[tuple[str, Any]]:
    """Each tool's name and its literal argument: a string, a dictionary of them, or None."""
    found = zip(range(_MAX_TOKENS), _TOKEN.finditer(script), strict=False)
    tokens = [(m.lastgroup, m[m.lastgroup]) for _, m in found if m.lastgroup]
    constants: dict[str, str] = {}
    calls = 0
    for place, (kind, text) in enumerate(tokens):
        after = tokens[place + 1 : place + 4]
        if kind == "name" and after[:1] == [("sign", "=")] and (value := _text(after[1:], {})):
            constants[text] = value
        elif kind == "tool" and (calls := calls + 1) <= _MAX_CALLS:
            is_object = after[:1] == [("sign", "{")]
            yield (
                text,
                _object(tokens[place + 2 :], constants) if is_object else _text(after, constants),
            )


def _object(tokens: list[Token], constants: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    depth = 0
    for place, (kind, text) in enumerate(tokens):
        if kind == "tool" or (kind == "sign" and text in "{[("):
            depth += 1
        elif kind == "sign" and text in "}])" and (depth := depth - 1) < 0:
            break
        elif (kind, text, depth) == ("sign", ":", 0) and place:
            value = tokens[place + 1 : place + 3]
            number = value[0][1] if value and value[0][1].isdecimal() else None
            fields[tokens[place - 1][1].strip("\"'")] = number or _text(value, constants)
    return fields


def _text(tokens: list[Token], constants: dict[str, str]) -> str | None:
    """The value of the expression that starts here, if it is one plain string."""
    if not tokens or (tokens[1:] and tokens[1] in (("sign", "+"), ("sign", "."))):
        return None
    kind, text = tokens[0]
    if kind != "string":
        return constants.get(text)
    return None if text[0] == "`" and "${" in text else _unquoted(text)


def _unquoted(literal: str) -> str:
    # By way of UTF-16, so that a pair of escapes becomes one character.
    halves = _ESCAPE.sub(_unescaped, literal[1:-1]).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1][1:]:
        return chr(int(escape[1][1:], 16))
    return _CONTROLS.get(escape[1], escape[1])
