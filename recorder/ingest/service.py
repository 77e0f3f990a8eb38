"""Has the system's service manager run `stepreel watch`, from the units in packaging/watch."""

import getpass
import json
import os
import plistlib
import re
import subprocess
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from recorder import system
from recorder.agents import PROGRAMS
from recorder.model.text import one_line
from recorder.system.errors import Problem
from recorder.system.files import private_folder, write_atomically
from recorder.system.folders import Folders
from recorder.system.processes import python_command
from recorder.vault.data_folder import open_data_folder

_FOLDER_VARIABLES = (
    *("STEPREEL_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)
"""A service does not get the shell's variables. No token is ever written into one."""
_PROXY = re.compile(r"(?i)(?:https?|all|no)_proxy")
"""These may hold the proxy's password, so only the person can read the service's file."""


class _Service(NamedTuple):
    file: Path
    content: bytes
    start: list[list[str]]
    stop: list[list[str]]


def install(folders: Folders) -> str:
    open_data_folder(folders)
    service = _service(folders)
    if service.file.exists():
        _stop(service)
    private_folder(service.file.parent)
    write_atomically(service.file, service.content)
    for command in service.start:
        if trouble := _run(command):
            raise Problem(
                f"{service.file} is written, but {command[0]} failed: {trouble}. "
                "Try again from a login session, or run `stepreel watch` yourself."
            )
    return f"`stepreel watch` now runs whenever you are logged in: {service.file}"


def remove(folders: Folders) -> str:
    service = _service(folders)
    if not service.file.exists():
        return "The service is not installed."
    trouble = _stop(service)
    service.file.unlink()
    return f"Removed {service.file}" + (f". Stopping it failed: {trouble}" if trouble else "")


def _stop(service: _Service) -> str:
    return [_run(command) for command in service.stop][-1]


def _run(command: list[str]) -> str:
    """What went wrong, if anything."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = one_line(done.stderr.decode(errors="replace")).rstrip(".")
    return (said or f"exit {done.returncode}") if done.returncode else ""


def _service(folders: Folders) -> _Service:
    command = python_command("recorder.cli", "watch")
    homes = [home for agent in PROGRAMS.values() for home in (agent.home, *agent.other_homes)]
    folder_names = [*_FOLDER_VARIABLES, *(home.moved_by for home in homes)]
    variables = {
        name: os.path.abspath(os.path.expanduser(value))
        for name in folder_names
        if (value := os.environ.get(name))
    }
    # These are named from the agent's home, not from the working folder.
    file_names = [agent.store.moved_by for agent in PROGRAMS.values()]
    variables |= {name: value for name in file_names if (value := os.environ.get(name))}
    variables |= {name: value for name, value in os.environ.items() if _PROXY.fullmatch(name)}
    # It runs git and gh, and a service's own PATH lacks Homebrew's folder.
    variables["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    if system.is_windows():
        return _task(command, folders)
    return (_launchd if system.NAME == "darwin" else _systemd)(command, variables)


def _template(name: str) -> str:
    return files("stepreel_units").joinpath(name).read_text("utf-8")


def _systemd(command: list[str], variables: dict[str, str]) -> _Service:
    def quoted(word: str) -> str:
        return json.dumps(word, ensure_ascii=False).replace("%", "%%")

    name = "stepreel-watch.service"
    lines = [f"Environment={quoted(f'{key}={value}')}" for key, value in variables.items()]
    lines.append(f"ExecStart={' '.join(map(quoted, command))}")
    unit = re.sub(r"(?m)^ExecStart=.*", lambda _: "\n".join(lines), _template(name))
    config = Path(variables.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    control = ["systemctl", "--user"]
    start = [[*control, "daemon-reload"], [*control, "enable", "--now", name]]
    stop = [[*control, "disable", "--now", name]]
    return _Service(
        file=config / "systemd" / "user" / name, content=unit.encode(), start=start, stop=stop
    )


def _launchd(command: list[str], variables: dict[str, str]) -> _Service:
    file = Path.home() / "Library" / "LaunchAgents" / "stepreel.watch.plist"
    agent = plistlib.loads(_template(file.name).encode())
    agent |= {"ProgramArguments": command, "EnvironmentVariables": variables}
    place = [f"gui/{os.getuid()}", str(file)]
    start, stop = ["launchctl", "bootstrap", *place], ["launchctl", "bootout", *place]
    return _Service(file=file, content=plistlib.dumps(agent), start=[start], stop=[stop])


def _task(command: list[str], folders: Folders) -> _Service:
    file = folders.data / "stepreel-watch.xml"
    values = {
        "UserId": getpass.getuser(),
        "Command": f'"{Path(command[0]).with_name("pythonw.exe")}"',  # It opens no console.
        "Arguments": subprocess.list2cmdline(command[1:]),
    }
    slots = re.compile(f"<({'|'.join(values)})>[^<]*")
    task = slots.sub(lambda m: f"<{m[1]}>{escape(values[m[1]])}", _template(file.name))

    def schtasks(verb: str, *more: str) -> list[str]:
        return ["schtasks", verb, "/TN", "stepreel watch", *more]

    start = [schtasks("/Create", "/XML", str(file), "/F"), schtasks("/Run")]
    stop = [schtasks("/End"), schtasks("/Delete", "/F")]
    return _Service(file=file, content=task.encode("utf-16"), start=start, stop=stop)
