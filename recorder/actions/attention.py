"""Decides when a session calls for the person, and tells the desktop."""

import shutil
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

from recorder import system
from recorder.actions.sessions import agent_title
from recorder.model import Session, Status

_FRESH_SECONDS = 60
"""A session that ended longer ago is history coming in, not news."""

_WORDS = {
    "permission": "needs your permission",
    "question": "has a question",
    Status.DONE: "has finished",
    Status.FAILED: "has failed",
}
_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "stepreel"\nend run'
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, 'stepreel', [Console]::In.ReadToEnd(), 'Info');"
    "Start-Sleep 5; $icon.Dispose()"
)


class Alert(NamedTuple):
    session: Session
    words: str
    """They name the agent, and nothing of the session."""


class Attention:
    def __init__(self) -> None:
        self._started_at = time.time()
        self._told: dict[str, tuple[object, ...]] = {}

    def alert(self, session: Session) -> Alert | None:
        """Once for each request, and for each turn that ends from now on."""
        over_at = max(self._started_at, time.time() - _FRESH_SECONDS)
        if not session.asks and session.ended_at < over_at:
            return None
        if not (words := _WORDS.get(session.asks or session.state)):
            return None
        if session.is_failing and session.state is Status.DONE:
            words = "has finished with a failing check"
        occasion = words, session.turns, session.totals.tool_calls if session.asks else 0
        if self._told.get(session.id) == occasion:
            return None
        self._told[session.id] = occasion
        return Alert(session, f"{agent_title(session.agent)} {words}")


def _desktop_command(words: str) -> list[str]:
    if system.NAME == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, words]
    if system.is_windows():
        return ["powershell", "-NoProfile", "-WindowStyle", "Hidden", "-Command", _POWERSHELL]
    return ["notify-send", "--app-name=stepreel", "--", "stepreel", words]


def tell_desktop(words: str) -> None:
    """It blocks for a moment, and does nothing on a machine without a desktop."""
    command = _desktop_command(words)
    if shutil.which(command[0]):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(command, input=words.encode(), capture_output=True, timeout=10)
