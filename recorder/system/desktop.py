"""Sends desktop notifications, and builds the command that opens a file in the person's editor."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from recorder import system
from recorder.system.errors import Problem

_AFTER_A_COLON = {
    "code": ["-g"],
    "codium": ["-g"],
    "cursor": ["-g"],
    "subl": [],
    "zed": [],
    "hx": [],
}
"""The editors that take FILE:LINE, with the options that they need for it. Others take +LINE."""
_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "stepreel"\nend run'
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, 'stepreel', [Console]::In.ReadToEnd(), 'Info');"
    "Start-Sleep 5; $icon.Dispose()"
)


def editor_command(file: Path, number: int, text: str) -> list[str]:
    """The command that opens the file at the line with this text that is nearest to this number."""
    if not file.is_file():
        raise Problem(f"{file} is not there any more.")
    try:
        editor = _words_of(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except ValueError as error:
        raise Problem(f"$EDITOR is no command: {error}.") from error
    if not editor:
        raise Problem("Set $EDITOR to the editor that you want.")
    lines = file.read_bytes().decode(errors="replace").split("\n")
    places = [at for at, line in enumerate(lines, 1) if line.strip() == text.strip()]
    number = min(places, key=lambda at: abs(at - number), default=number)
    program = PureWindowsPath(editor[0].lower())
    if program.suffix in (".cmd", ".bat") and re.search(r"[&|<>^%!]", str(file.absolute())):
        raise Problem(f"{program.name} would take a part of {file} for a command. Open it by hand.")
    if program.stem == "notepad":  # It takes no line.
        return [*editor, str(file.absolute())]
    if (options := _AFTER_A_COLON.get(program.stem)) is not None:
        return [*editor, *options, f"{file.absolute()}:{number}"]
    return [*editor, f"+{number}", str(file.absolute())]


def _words_of(command: str) -> list[str]:
    """On Windows a backslash is no escape, and a program may be a batch file, as `code` is."""
    if not system.is_windows():
        return shlex.split(command)
    is_one_path = os.path.isfile(command)
    words = [command] if is_one_path else [w.strip('"') for w in shlex.split(command, posix=False)]
    return [shutil.which(word) or word for word in words[:1]] + words[1:]


def _desktop_command(words: str) -> list[str]:
    if system.NAME == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, words]
    if system.is_windows():
        return ["powershell", "-NoProfile", "-Command", _POWERSHELL]
    return ["notify-send", "--app-name=stepreel", "--", "stepreel", words]


def notify_desktop(words: str) -> None:
    """It blocks for a moment, and does nothing on a machine without a desktop."""
    command = _desktop_command(words)
    if shutil.which(command[0]):
        with suppress(OSError, subprocess.TimeoutExpired):
            # PowerShell's own way to hide its window would hide the terminal that it shares.
            flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
            subprocess.run(
                command, input=words.encode(), capture_output=True, timeout=10, creationflags=flags
            )
