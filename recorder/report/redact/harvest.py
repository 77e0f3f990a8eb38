"""Collects the values that appear as secrets anywhere in a session."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from recorder.report.redact.contexts import ORDINARY, credentials

MIN_LENGTH = 4

_HINTS = (
    b"pass,pw,pin,secret,token,key,cred,auth,sig,salt,sessionid,cookie,bearer,basic,identified,"
    b"mysql,mariadb,redis-cli,ldap,mongo,sqlcmd,zip,7z,sudo,login,curl,://, / "
).split(b",")
"""Every context has one of these, and finding them is many times quicker than the patterns."""

_AROUND = 300
_ENV_FILE = re.compile(r"\.env\b|\.envrc|\bprintenv\b|(?:^|[;&|] *)env *(?:$|\|)|\.secrets?\b")
_VARIABLE = r"""([A-Z][A-Z0-9_]*)=(?:"([^"\n]*)"|'([^'\n]*)'|([^\s;&|]*))"""
_IN_ENV_FILE = re.compile(rf"^(?: *\d+[\t→:] ?)?(?:export +)?{_VARIABLE}", re.MULTILINE)
_EXPORTED = re.compile(rf"export +{_VARIABLE}")
_PLAIN_SETTING = re.compile(
    r"(?:^|_)(?:ENV|ENVIRONMENT|NAME|HOST|HOSTNAME|PORT|LEVEL|MODE|DIR|PATH|HOME|PWD|LANG|TERM|SHELL"
    r"|REGION|VERSION|MODEL|DEBUG|EDITOR|TZ|USER|USERNAME|DB|DATABASE|DRIVER|CONNECTION|PROJECT"
    r"|BRANCH|PROFILE|FILE|FORMAT|TYPE|PROVIDER)$|PATH$"
)
_NEXT_LINE = r"\r?\n[ \t]*+(?:\d+[\t→])?+(?:[+-] )?+[ \t]*+"
"""It may start with a line number, or a diff's sign."""
_APART = (
    re.compile(rf"\\{_NEXT_LINE}(?![-\\|&>])(.{{1,200}})"),
    re.compile(rf": [|>][+-]?{_NEXT_LINE}(.{{1,200}})"),
    re.compile(rf"= \({_NEXT_LINE}([\"'].{{1,200}})"),
    re.compile(r"""value["']?[:=] ?(.{1,200})"""),
)
"""A continued command, a block in YAML, brackets, and a pair such as `name: PIN, value: 1234`."""
_NAME_BEFORE = re.compile(rf"""(?<![\w-])([\w-]++)["' ,=]*+(?:{_NEXT_LINE}["']?)?\Z""")
_MAX_NAME = 120
_PLAIN_VALUE = re.compile(r"[$/~.]|[\d.]{1,7}$|(?:production|development|staging|localhost)$")


def secrets_in(text: str, *, about: str = "") -> set[str]:
    """`about` is the command or path that the text came from."""
    values = set()
    for passage in {*_passages(text), *_joined_up(text)}:
        for start, end in credentials(passage):
            value = passage[start:end]
            # An unquoted value may run on into the next setting, and an address escapes its own.
            values |= {value, re.split(r"[;&,]", value)[0], unquote(value)}
    for variable in (_IN_ENV_FILE if _ENV_FILE.search(about) else _EXPORTED).finditer(text):
        value = variable[variable.lastindex or 0]
        if len(value) >= 6 and not (
            _PLAIN_SETTING.search(variable[1]) or _PLAIN_VALUE.match(value)
        ):
            values.add(value)
    return {value for value in values if len(value) >= MIN_LENGTH and value.lower() not in ORDINARY}


def _joined_up(text: str) -> Iterator[str]:
    """Each value that stands apart from its name, as an assignment on one line."""
    for pattern in _APART:
        for found in pattern.finditer(text):
            name = _NAME_BEFORE.search(text, max(found.start() - _MAX_NAME, 0), found.start())
            if name:
                yield f"{name[1]}={found[1]}"


def _passages(text: str) -> Iterator[str]:
    """The lines that have a hint, or the part of a long line around it."""
    data = text.encode(errors="replace")
    lowered = data.lower()
    spans = set()
    for hint in _HINTS:
        place = lowered.find(hint)
        while place >= 0:
            window = max(place - _AROUND, 0)
            start = lowered.rfind(b"\n", window, place) + 1 or window
            end = lowered.find(b"\n", place, place + 2 * _AROUND)
            spans.add((start, end if end >= 0 else place + 2 * _AROUND))
            place = lowered.find(hint, end if end >= 0 else place + _AROUND)
    return iter({data[start:end].decode(errors="ignore") for start, end in spans})
