"""Where the hook was installed. This file is part of the stored format."""

from pathlib import Path

import msgspec

from recorder.system.decoding import decode
from recorder.system.files import write_atomically
from recorder.system.folders import Folders


class Receipt(msgspec.Struct):
    """Also what uninstalling must leave although it is empty."""

    agent: str
    home: str
    had_file: bool = True
    had_empty: list[list[str]] = []
    events: list[str] | None = None
    """These are hooked. It is None after an uninstall, and in the first release's receipts."""
    hooked_at: float = 0
    """When the hook was last put in or changed."""
    files: list[str] = []
    """All that it was ever put in. Some lie outside `home`, by a variable of their own."""


def receipts(folders: Folders) -> list[Receipt]:
    try:
        return decode(folders.installs.read_bytes(), list[Receipt], strict=True)
    except (FileNotFoundError, ValueError):
        return []


def receipt_for(folders: Folders, agent: str, home: Path) -> Receipt | None:
    return next((r for r in receipts(folders) if (r.agent, r.home) == (agent, str(home))), None)


def keep(folders: Folders, receipt: Receipt) -> None:
    others = [r for r in receipts(folders) if (r.agent, r.home) != (receipt.agent, receipt.home)]
    write_atomically(folders.installs, msgspec.json.encode([*others, receipt]))
