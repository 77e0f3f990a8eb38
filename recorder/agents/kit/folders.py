"""Looks into agents' folders."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from recorder import system
from recorder.model.text import is_well_formed

_LINKED_DEPTH = 2
"""People link the store and its project folders to other disks. No other link is followed."""

_PATTERN_PARTS = {
    "**/": "(?:.+/)?",
    "**": ".+",
    "*": "[^/]*",
    "?": "[^/]",
    "{id}": r"(?P<id>\w[\w-]{0,127})",
}

_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "VSCodium": ".vscodium-server",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}

Entries = list[os.DirEntry[str]]


class Folder(NamedTuple):
    usual: str
    moved_by: str = ""
    """The variable that takes the place of `usual`."""
    below: str = ""

    @property
    def is_set(self) -> bool:
        return bool(self.usual or os.environ.get(self.moved_by))

    def path(self) -> Path:
        """Resolves it by this process's environment."""
        return Path(os.environ.get(self.moved_by) or self.usual, self.below).expanduser().absolute()


def entries(folder: str | Path) -> Entries:
    """Lists a folder, in falling order of the names."""
    try:
        with os.scandir(folder) as found:
            named = [entry for entry in found if is_well_formed(entry.name)]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    return sorted(named, key=lambda entry: entry.name, reverse=True)


@lru_cache(maxsize=1024)
def regex_of(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/?|[*?]|\{id\})", pattern)
    regex = "".join(_PATTERN_PARTS.get(piece) or re.escape(piece) for piece in pieces)
    before, id, after = regex.partition(_PATTERN_PARTS["{id}"])
    return re.compile(
        before + id + after.replace(_PATTERN_PARTS["{id}"], "(?P=id)"), re.ASCII | re.DOTALL
    )


def glob(home: Path, *patterns: str) -> Iterator[str]:
    """The files that match, named from the home."""
    listed = cache(lambda folder: entries(f"{home}/{folder}"))
    for pattern in patterns:
        yield from _matches(home, listed, "", pattern.split("/"))


def _matches(
    home: Path, listed: Callable[[str], Entries], folder: str, parts: list[str]
) -> Iterator[str]:
    part, *rest = parts
    follows = folder.count("/") < _LINKED_DEPTH
    if part == "**":
        yield from _matches(home, listed, folder, rest or ["*"])
        for entry in listed(folder):
            if entry.is_dir(follow_symlinks=False):
                yield from _matches(home, listed, f"{folder}{entry.name}/", parts)
    elif "*" in part or "{id}" in part:
        fits = regex_of(part).fullmatch
        for entry in listed(folder):
            if not rest and entry.is_file(follow_symlinks=False) and fits(entry.name):
                yield folder + entry.name
            elif rest and entry.is_dir(follow_symlinks=follows) and fits(entry.name):
                yield from _matches(home, listed, f"{folder}{entry.name}/", rest)
    elif not (rest and follows) and os.path.islink(f"{home}/{folder}{part}"):
        return
    elif rest:
        yield from _matches(home, listed, f"{folder}{part}/", rest)
    elif os.path.isfile(f"{home}/{folder}{part}"):
        yield folder + part


def start_of(file: str | Path, size: int) -> bytes:
    try:
        with open(file, "rb") as content:
            return content.read(size)
    except OSError:
        return b""


def editor_folders(below: str, *editors: str) -> tuple[Folder, ...]:
    """A folder in the user data of each of these builds of VS Code, and then of their servers."""
    if system.is_windows():
        data = Folder("~/AppData/Roaming", moved_by="APPDATA")
    elif system.NAME == "darwin":
        data = Folder("~/Library/Application Support")
    else:
        data = Folder("~/.config", moved_by="XDG_CONFIG_HOME")
    here = (data._replace(below=f"{editor}/User/{below}") for editor in editors)
    remote = (Folder(f"~/{_SERVERS[editor]}/data/User/{below}") for editor in editors)
    return (*here, *remote)
