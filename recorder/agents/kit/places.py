"""The folders and files that a record shows an agent at work in, in any agent's JSON.

It goes by the names of fields and not through a reader, so that it also covers the tools and the
types of record that no reader knows.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from recorder.system.decoding import Unreadable, decode
from recorder.system.patterns import is_absolute


class Evidence(Enum):
    PATH = auto()
    """It is given as a path."""
    WORD = auto()
    """A word of a command, which may be no path at all."""
    OUTPUT = auto()
    """A line of output starts with something in this folder, as those of `grep -r` do."""


class Place(NamedTuple):
    path: str
    evidence: Evidence = Evidence.PATH


class _Field(Enum):
    IGNORED = auto()
    FOLDER = auto()
    PATH = auto()
    COMMAND = auto()
    INPUT = auto()
    PROSE = auto()
    OTHER = auto()


_FIELDS = {
    # These name the agent's own files, or places that it may use but need not.
    _Field.IGNORED: r".*transcript_?path|.*sandbox_?policy|permission_profile|.*signature",
    _Field.FOLDER: r"(?:new_)?cwd|workdir|working_?directory|directory|dir_path",
    _Field.PATH: r".*(?:path|file|filename|dir|directory|folder|root|uri)s?|.*directories",
    _Field.COMMAND: r"commands?|cmd|command_?line|chars",
    _Field.INPUT: r"(?:tool_?)?(?:input|args|arguments)|data",
    _Field.PROSE: r".*(?:content|text|string|str|prompt|description|message|body|plan|summary)s?",
}
_FOLLOWED = 4
_MOST_MATCHES = 1000
_MAX_PATH = 4096

_HEADINGS = r"diff --git a/|[-+]{3} [ab]/|==> |File: |Content from @|\*\*\* \w+ (?:File|to): "
_LINE_START = re.compile(
    rf"""^(?:{_HEADINGS})?((?:[A-Za-z]:)?[^\s:"'<>|*][^\n\t:"<>|*]{{0,300}})[/\\][^\s/\\:*]""",
    re.MULTILINE,
)
_TYPED_COMMAND = re.compile(r"<bash-input>(.*?)</bash-input>", re.DOTALL)
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n(.*?)(?:^\s*\1$|\Z)""", re.S | re.M)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_TOKEN = re.compile(rf"""(?:{_QUOTED}|\\.|[^ \t\r\n"'`\\;&|<>(),=])++|[;&|\n=]""", re.DOTALL)
_QUOTING = re.compile(rf"{_QUOTED}|\\[^\w.]", re.DOTALL)
_FRAGMENT = re.compile(r"""(?:[A-Za-z]:(?=[/\\])|[^ \t\r\n"'`;&|<>()\[\],=:@])++""")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(?:env:)?(\w+)|%(\w+)%")
_CHANGES_FOLDER = ("cd", "pushd", "-C", "Set-Location")
_TAKES_A_COMMAND = re.compile(r"-l?c|-Command|/c|eval")


class FolderTracker:
    """Follows one file's records, since a relative path can depend on an earlier `cd`."""

    def __init__(self, start: str, root: str, home: str, folders: list[str]) -> None:
        self.folders = folders
        """The last few that it moved to, the latest first."""
        self._start, self._root, self._home = start, root, home

    def places_in(self, record: bytes) -> Iterator[Place]:
        try:
            pending = [(decode(record, object), _Field.OTHER, "")]
        except Unreadable:
            yield from self._in_broken(record.decode(errors="replace"))
            return
        while pending:
            value, field, folder = pending.pop()
            if isinstance(value, dict):
                folder = self._folder_of(value, folder) if field is not _Field.PROSE else folder
                for key, inner in reversed(value.items()):
                    if is_absolute(key):  # Some agents list a patch's files in this way.
                        yield Place(key)
                    if (kind := _field_named(key)) is _Field.FOLDER and isinstance(inner, str):
                        yield from [Place(folder)] if folder else self._resolved(inner, "")
                    elif kind is not _Field.IGNORED:
                        is_input = field is _Field.INPUT and kind is _Field.OTHER
                        pending.append((inner, field if is_input else kind, folder))
            elif isinstance(value, list):
                if field is _Field.COMMAND and all(isinstance(word, str) for word in value):
                    yield from self._in_words(value, folder, are_quoted=False)
                pending += [(inner, field, folder) for inner in reversed(value)]
            elif isinstance(value, str) and value:
                if field is _Field.INPUT and (inner := _json_in(value)):
                    pending.append((inner, _Field.OTHER if "role" in inner else field, folder))
                else:
                    yield from self._in_string(value, field, folder)

    def places_in_text(self, text: str, folder: str = "") -> Iterator[Place]:
        """Finds the places in a tool's output, or in any other text."""
        if "<bash-input>" in text:
            for command in _TYPED_COMMAND.findall(text):
                yield from self._in_command(command, folder)
        if text.startswith(('{"', '[{"')):  # Some agents wrap output in JSON.
            text = re.sub(r'\\n|": ?"', "\n", text)
        if "/" in text or "\\" in text:
            bases = {folder, self._start, self._root, *self.folders}
            for start in set(_LINE_START.findall(text)):
                paths = {self._joined(base, start) for base in bases}
                yield from (Place(path, Evidence.OUTPUT) for path in paths if path)

    def _folder_of(self, fields: dict[str, Any], folder: str) -> str:
        for key, value in fields.items():
            is_folder = isinstance(value, str) and _field_named(key) is _Field.FOLDER
            if is_folder and (path := self._joined(folder or self._start, value)):
                self._move_to(folder := path)
        return folder

    def _move_to(self, folder: str) -> None:
        self.folders = [folder, *(known for known in self.folders if known != folder)][:_FOLLOWED]

    def _in_string(self, text: str, field: _Field, folder: str) -> Iterator[Place]:
        is_one_line = "\n" not in text and len(text) < _MAX_PATH
        if text.startswith("file://") or (field in (_Field.PATH, _Field.FOLDER) and is_one_line):
            yield from self._resolved(text, folder)
        elif field is _Field.COMMAND or (field is _Field.INPUT and "tools." in text[:2000]):
            yield from self._in_command(text, folder)
        else:
            if field is _Field.INPUT and is_one_line and re.search(r"[/\\]", text):
                yield from self._in_word(text, folder)
            yield from self.places_in_text(text, folder)

    def _in_command(self, command: str, folder: str) -> Iterator[Place]:
        bodies = [found[3] for found in _HEREDOC.finditer(command)]
        words = _TOKEN.findall(_HEREDOC.sub(r"\2", command))
        yield from self._in_words(words, folder, are_quoted=True)
        for body in bodies:
            yield from self._in_fragments(body, folder)

    def _in_words(self, words: list[str], folder: str, *, are_quoted: bool) -> Iterator[Place]:
        variables = {"HOME": self._home, "USERPROFILE": self._home, "PWD": folder or self._start}
        folders = [folder]
        for place, raw in enumerate(words):
            before = words[place - 1] if place else ""
            word = _QUOTING.sub(_unquoted, raw) if are_quoted else raw
            word = _VARIABLE.sub(lambda found: _value(found, variables), word)
            if before == "=" and place > 1:
                variables[words[place - 2]] = word
            if word == "cd" and words[place + 1 : place + 2] in ([], [";"], ["&"], ["\n"]):
                folders.append(self._home)
            if not word.strip(";&|=\n"):
                continue
            for base in folders[-_FOLLOWED:]:
                yield from self._in_word(word, base)
            if before in _CHANGES_FOLDER:
                bases = [folders[-1] or self._start] + ([] if folders[-1] else self.folders[:1])
                for target in filter(None, [self._joined(base, word) for base in bases]):
                    folders.append(target)
                    self._move_to(target)
            elif word != raw and (_TAKES_A_COMMAND.fullmatch(before) or "cmd:" in before + raw):
                yield from self._in_command(word.partition("cmd:")[2] or word, folders[-1])
            else:
                yield from self._in_fragments(word.replace("\\n", "\n"), folders[-1])

    def _in_fragments(self, text: str, folder: str) -> Iterator[Place]:
        """A script in a command may open any path that it holds."""
        if "/" in text or "\\" in text:
            pieces = {*_FRAGMENT.findall(text), *(q[1:-1] for q in re.findall(_QUOTED, text))}
            for piece in pieces - {text}:
                if "\n" not in piece and re.search(r"[/\\]", piece):
                    yield from self._in_word(piece, folder)

    def _in_word(self, word: str, folder: str) -> Iterator[Place]:
        is_whole = is_absolute(word) or word.startswith("~")
        for place in self._resolved(word, folder):
            yield place if is_whole else Place(place.path, Evidence.WORD)
            if glob.has_magic(word) and os.path.isabs(place.path):
                with suppress(re.error, ValueError):
                    yield from map(Place, islice(glob.iglob(place.path), _MOST_MATCHES))

    def _resolved(self, path: str, folder: str) -> Iterator[Place]:
        """A record that does not name its folder may be in any that the session has moved to."""
        if whole := self._joined(folder or self._start, path):
            yield Place(whole)
        for base in () if folder else self.folders:
            if (other := self._joined(base, path)) not in ("", whole):
                yield Place(other, Evidence.WORD)

    def _joined(self, base: str, path: str) -> str:
        """Empty for what cannot be a path."""
        if path.startswith("file://"):
            path = unquote(path.removeprefix("file://"))
        if not 0 < len(path) < _MAX_PATH or "://" in path:
            return ""
        if path == "~" or path.startswith(("~/", "~\\")):
            return self._home + path[1:]
        return path if is_absolute(path) else f"{base}/{path}" if base else ""

    def _in_broken(self, text: str) -> Iterator[Place]:
        """A record may be cut short, or be too deep to decode."""
        for quoted in re.findall(r'"((?:[^"\\]|\\.)*+)(?:"|\Z)', text):
            with suppress(Unreadable):
                value = decode(f'"{quoted.rstrip()}"', str)
                yield from self._in_word(value, "") if is_absolute(value) else ()
                yield from self._in_fragments(value, "")


@lru_cache(maxsize=4096)
def _field_named(key: str) -> _Field:
    found = (field for field, names in _FIELDS.items() if re.fullmatch(names, key, re.IGNORECASE))
    return next(found, _Field.OTHER)


def _json_in(text: str) -> dict[str, Any] | None:
    with suppress(Unreadable):
        return decode(text, dict[str, Any]) if text.startswith("{") else None
    return None


def _unquoted(found: re.Match[str]) -> str:
    return found[0][1] if found[0][0] == "\\" else found[0][1:-1].replace('\\"', '"')


def _value(found: re.Match[str], variables: dict[str, str]) -> str:
    name = found[1] or found[2] or found[3]
    return variables.get(name) or os.environ.get(name) or found[0]
