"""Copies text for the person."""

from typing import Any

from textual.app import App

from tui.workers import in_thread


async def copy(app: App[Any], text: str) -> str:
    """Returns what can honestly be said of it."""
    if await in_thread(lambda: _to_the_system(text)):
        return "Copied"
    app.copy_to_clipboard(text)  # The terminal does not say whether this worked.
    return "Copied, if your terminal allows"


def _to_the_system(text: str) -> bool:
    import pyperclip  # Importing it looks for a clipboard program.

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True
