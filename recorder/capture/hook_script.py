"""Writes the hook script, and the command by which an agent runs it."""

import os
import re
import shlex
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

from recorder import system
from recorder.agents.base import HookSettings
from recorder.files import write_atomically
from recorder.processes import python_command
from recorder.settings import Folders
from recorder.store.marks import Marks

SCRIPT_STEM = "stepreel-hook"


def script_path(folders: Folders) -> Path:
    """The script lives in the data folder, so its path outlasts any upgrade."""
    return folders.data / f"{SCRIPT_STEM}.{'py' if system.is_windows() else 'sh'}"


def script_text(folders: Folders) -> bytes:
    # The launcher survives a reinstall under another Python, and goes with an uninstall.
    launcher = Path(
        sysconfig.get_path("scripts"), "stepreel.exe" if os.name == "nt" else "stepreel"
    )
    values = {
        "PROGRAM": [str(launcher if launcher.exists() else __file__)],
        "SPOOL": [str(folders.spool)],
        "PAUSED": [str(Marks(folders.marks).pause_file)],
        "CATCH_UP": python_command("recorder.capture.catch_up", *folders.arguments),
    }
    template = files(__package__).joinpath(f"hook{script_path(folders).suffix}").read_text("utf-8")
    if system.is_windows():
        return re.sub(
            r'"@(\w+)@"', lambda m: ", ".join(map(ascii, values[m[1]])), template
        ).encode()
    return re.sub(r"@([A-Z_]+)@", lambda slot: shlex.join(values[slot[1]]), template).encode()


def write_hook(folders: Folders) -> None:
    path, script = script_path(folders), script_text(folders)
    if not path.exists() or path.read_bytes() != script:
        write_atomically(path, script)


def interpreter() -> list[str]:
    if not system.is_windows():
        return ["/bin/sh"]
    # The Python under our environment: it starts sooner, and a reinstall does not remove it.
    return [Path(getattr(sys, "_base_executable", sys.executable)).as_posix(), "-I", "-S"]


def hook_command(folders: Folders, agent: str, event: str, settings: HookSettings) -> str:
    """Silent and successful whatever happens: output reaches the model, and exit 2 blocks a tool.

    `cat` takes the input that a missing or failing script leaves, or the agent's write would fail.
    """
    words = [*interpreter(), script_path(folders).as_posix(), agent, event]
    catch_up = " catch-up" if event in settings.catch_up_on else ""
    if system.is_windows() and settings.windows_shell == "powershell":
        # PowerShell takes typographic quotes for plain ones.
        quoted = " ".join("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words)
        return f"try {{ & {quoted} '-'{catch_up} *> $null }} catch {{ }}; exit 0"
    pid = f'"${settings.pid_variable}"'
    passed = '"$1"' if settings.any_shell else pid
    command = f"{{ {shlex.join(words)} {passed}{catch_up} || cat; }} >/dev/null 2>&1; exit 0"
    return f"/bin/sh -c {shlex.quote(command)} hook {pid}" if settings.any_shell else command
