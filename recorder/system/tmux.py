"""Takes the person to an agent's terminal, or to a file in their editor."""

import os
import subprocess
from contextlib import suppress
from typing import NamedTuple

import psutil

from recorder.model.sessions import Session
from recorder.system.processes import is_alive, local_pid


class Pane(NamedTuple):
    socket: str
    id: str

    @property
    def is_beside_us(self) -> bool:
        return _socket_in(dict(os.environ)) == self.socket

    def choose(self) -> None:
        """Makes it its session's current pane and, within its server, takes the person there."""
        commands = ["select-window", "select-pane"]
        if self.is_beside_us:
            commands.append("switch-client")
        for command in commands:
            _tmux(self.socket, command, "-t", self.id)

    @property
    def attaching(self) -> list[str]:
        return ["env", "-u", "TMUX", "tmux", "-S", self.socket, "attach-session", "-t", self.id]


def pane_of(session: Session) -> Pane | None:
    """The one that it runs in. Its variables may be left from a pane that started an editor."""
    presence = session.presence
    if not (local_pid(presence) and is_alive(presence)):
        return None
    with suppress(psutil.Error):
        process = psutil.Process(local_pid(presence))
        family = {str(one.pid) for one in (process, *process.parents())}
        if socket := _socket_in(process.environ()):
            for line in _tmux(
                socket, "list-panes", "-a", "-F", "#{pane_pid} #{pane_id}"
            ).splitlines():
                pid, _, id = line.partition(" ")
                if pid in family:
                    return Pane(socket, id)
    return None


def is_in_tmux() -> bool:
    return bool(_socket_in(dict(os.environ)))


def open_tmux_window(command: str) -> None:
    """A failure stays on its screen."""
    script = f'{command} || {{ echo "Press Enter to close."; read _; }}'
    path = f"PATH={os.environ.get('PATH', '')}"
    _tmux(_socket_in(dict(os.environ)), "new-window", "env", path, "/bin/sh", "-c", script)


def _socket_in(environment: dict[str, str]) -> str:
    return environment.get("TMUX", "").rsplit(",", 2)[0]


def _tmux(socket: str, *arguments: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["tmux", "-S", socket, *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5)
        return done.stdout.decode(errors="replace")
    return ""
