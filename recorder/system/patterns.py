"""Reads the patterns of `capture.exclude`, `share.never` and `share.open_projects`."""

import glob
import os
import posixpath
import re
from contextlib import suppress
from typing import NamedTuple

ANY_DEPTH = "**"

_VARIABLE = re.compile(
    r"\$\{(?:env:)?([A-Za-z_]\w*)\}|\$(?:env:)?([A-Za-z_]\w*)|%([A-Za-z_]\w*)%", re.ASCII
)
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_CHOICES = 256
_ON_A_DRIVE = re.compile(r"[A-Za-z]:(?:[/\\]|\Z)|\\\\|/[A-Za-z]:[/\\]")
_SLIPS = {
    r"\A\s*\Z": "it is empty",
    r"[\x00-\x1f]": "it holds a control character. Write a Windows path in single quotes",
    r"\A\w[\w+.-]+://|\A[\w.-]+@[\w.-]+:": "it is an address. Name the project's folder",
    r"\A!": "a pattern cannot be negated",
    r"[\s,;:]~[/\\]": "it holds several folders. Give each its own quotes",
    r"\$\(|`|\$\{(?!(?:env:)?\w+\})": "only a shell could work it out",
    r"\A\.[/\\]?\Z|\A\.\.(?:[/\\]|\Z)|\$\{?(?:OLD)?PWD\b": "it depends on the working folder",
}


class BadPattern(ValueError):
    """It can match nothing. The message says why."""


class Pattern(NamedTuple):
    text: str
    folders: tuple[str, ...]
    """Globs with forward slashes. Each is absolute, or starts with `ANY_DEPTH`."""
    names: tuple[str, ...]
    """Globs for a project's name."""


def parse(text: str) -> Pattern:
    """A folder's own name may look like a glob or a variable, so that reading counts too."""
    literal = os.path.expanduser(text) if "\0" not in text else text
    try:
        globs = [_expanded(choice) for choice in _choices(_checked(text))]
    except BadPattern:
        if not (is_absolute(literal) and os.path.lexists(literal)):
            raise
        globs = []
    if not globs or re.search(r"[\[{]|^ | $", text):
        globs.append(glob.escape(literal))
        with suppress(BadPattern):
            globs.append(_expanded(glob.escape(text)))
    folders, names = [], []
    for one in dict.fromkeys(globs):
        one = one if os.sep == "/" and one.startswith("/") else one.replace("\\", "/")
        if is_absolute(one):
            folders.append(tidy(one))
        elif "/" in one:
            folders.append(tidy(f"{ANY_DEPTH}/{one}"))
        else:
            names.append(one)
    return Pattern(text=text, folders=tuple(folders), names=tuple(names))


def escape(folder: str) -> str:
    """The pattern that matches this folder and no other."""
    return re.sub(r"[*?\[$%{`~\x00-\x1f]", r"[\g<0>]", folder)


def is_absolute(path: str) -> bool:
    """It knows every system's paths, since a session may have run on another."""
    return path.startswith("/") or bool(_ON_A_DRIVE.match(path))


def tidy(path: str) -> str:
    """Spells it with forward slashes, and without `.`, `..` or spare separators."""
    if _ON_A_DRIVE.match(path):
        path = re.sub(r"\A(?://[?.])?/(?=[A-Za-z]:)", "", path.replace("\\", "/"))
        return posixpath.normpath(path)
    return posixpath.normpath(path).replace("//", "/")


def _checked(text: str) -> str:
    unescaped = re.sub(r"(?s)\[.\]", "_", text)
    for slip, reason in _SLIPS.items():
        if re.search(slip, unescaped):
            raise BadPattern(reason)
    return text.strip(" ")


def _choices(text: str) -> list[str]:
    """Expands `{a,b}` as a shell does."""
    if not (found := _CHOICES.search(text)):
        return [text]
    choices: list[str] = []
    for choice in found[1].split(","):
        choices += _choices(text[: found.start()] + choice + text[found.end() :])
        if len(choices) > _MOST_CHOICES:
            raise BadPattern(f"its braces give more than {_MOST_CHOICES} choices")
    return choices


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3]
        if not (given := os.environ.get(name) or ("~" if name == "HOME" else "")):
            raise BadPattern(f"the variable {name} is not set")
        return glob.escape(given)

    text = _VARIABLE.sub(value, text)
    if not (tilde := re.match(r"~[^/\\]*", text)):
        return text
    if (home := os.path.expanduser(tilde[0])) == tilde[0]:
        raise BadPattern(f"there is no user {tilde[0][1:]}")
    return glob.escape(home) + text[tilde.end() :].replace("\\", "/")
