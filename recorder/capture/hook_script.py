"""Writes the hook script, and the command by which an agent runs it."""

import re
import shlex
import sysconfig
from importlib.resources import files
from pathlib import Path

from recorder.agents.base import HookSettings
from recorder.files import write_atomically
from recorder.processes import python_command
from recorder.settings import Folders


def write_hook(folders: Folders) -> None:
    """The script lives in the data folder, so its path outlasts any upgrade."""
    # The launcher survives a reinstall under another Python, and goes with an uninstall.
    launcher = Path(sysconfig.get_path("scripts"), "stepreel")
    values = {
        "PROGRAM": [str(launcher if launcher.exists() else Path(__file__))],
        "SPOOL": [str(folders.spool)],
        "CATCH_UP": python_command("recorder.capture.catch_up", *folders.arguments),
    }
    template = files(__package__).joinpath("hook.sh").read_text("utf-8")
    script = re.sub(r"@([A-Z_]+)@", lambda slot: shlex.join(values[slot[1]]), template).encode()
    if not folders.hook.exists() or folders.hook.read_bytes() != script:
        write_atomically(folders.hook, script)


def hook_command(folders: Folders, agent: str, event: str, settings: HookSettings) -> str:
    """Silent and successful whatever happens: output reaches the model, and exit 2 blocks a tool.

    `cat` takes the input that a missing or failing script leaves, or the agent's write would fail.
    """
    script = shlex.quote(str(folders.hook))
    catch_up = " catch-up" if event in settings.catch_up_on else ""
    pid = f'"${settings.pid_variable}"'
    passed = '"$1"' if settings.any_shell else pid
    call = f"/bin/sh {script} {agent} {event} {passed}{catch_up}"
    command = f"{{ {call} || cat; }} >/dev/null 2>&1; exit 0"
    return f"/bin/sh -c {shlex.quote(command)} hook {pid}" if settings.any_shell else command
