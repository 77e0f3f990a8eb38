"""Writes the hook script, and the command by which an agent runs it."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

import recorder
from recorder import system
from recorder.agents.kit.hooks import PID, HookCommand, Hooks
from recorder.model.text import powershell_word
from recorder.system.files import write_atomically
from recorder.system.folders import Folders
from recorder.system.processes import python_command
from recorder.vault.opt_outs import OptOuts


def script_path(folders: Folders) -> Path:
    return folders.hook_script("py" if system.is_windows() else "sh")


def script_text(folders: Folders) -> bytes:
    # The launcher survives a reinstall under another Python, and goes with an uninstall.
    launcher = Path(
        sysconfig.get_path("scripts"), "stepreel.exe" if os.name == "nt" else "stepreel"
    )
    values = {
        "PROGRAM": [str(launcher if launcher.exists() else recorder.__file__)],
        "SPOOL": [str(folders.spool)],
        "PAUSED": [str(OptOuts(folders.opt_outs).pause_file)],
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


def hook_command(folders: Folders, agent: str, event: str, hooks: Hooks) -> HookCommand:
    words = [*interpreter(), script_path(folders).as_posix(), agent, event]
    more = ["catch-up"] if event in hooks.catch_up_on else []
    language = ""
    if system.is_windows():
        language = (
            "bash" if hooks.on_windows == "git bash" and shutil.which("git") else "powershell"
        )
    line = _in_shell(words, " ".join(["", *more]), hooks, language)
    return HookCommand(shell=line, language=language, arguments=[*words, PID, *more])


def _in_shell(words: list[str], catch_up: str, hooks: Hooks, language: str) -> str:
    """Silent and successful whatever happens: output reaches the model, and exit 2 blocks a tool.

    `cat` takes the input that a missing or failing script leaves, or the agent's write would fail.
    """
    if language == "powershell":
        call = f"& {' '.join(map(powershell_word, words))} '-'{catch_up} *> $null"
        # Cursor puts the command on the right of a pipe, where `try` is no keyword.
        return f"{call}; exit 0" if hooks.any_shell else f"try {{ {call} }} catch {{ }}; exit 0"
    pid = f'"${hooks.pid_variable}"'
    passed = '"$1"' if hooks.any_shell else pid
    command = f"{{ {shlex.join(words)} {passed}{catch_up} || cat; }} >/dev/null 2>&1; exit 0"
    return f"/bin/sh -c {shlex.quote(command)} hook {pid}" if hooks.any_shell else command
