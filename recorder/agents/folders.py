"""Looks into agents' folders. Links inside them are not followed to files."""

import os
from collections.abc import Iterator
from pathlib import Path


def from_environment(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return [entry for entry in found if entry.name.isprintable()]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def walk(home: Path, name: str) -> Iterator[str]:
    """The files at or below a folder, named from the home."""
    for entry in entries(f"{home}/{name}"):
        if entry.is_dir(follow_symlinks=False):
            yield from walk(home, f"{name}/{entry.name}")
        elif entry.is_file(follow_symlinks=False):
            yield f"{name}/{entry.name}"


def start_of(file: str | Path, size: int) -> bytes:
    try:
        with open(file, "rb") as content:
            return content.read(size)
    except OSError:
        return b""
