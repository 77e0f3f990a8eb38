"""Starts our own background processes, and tells whether an agent's process still lives."""

import site
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from recorder.model.sessions import SILENCE_SECONDS, Presence

# psutil takes 15 ms to import, and most commands meet no process to look at.

_OWN_GROUP_AND_NO_WINDOW = 0x00000200 | 0x08000000
_WAITING_SECONDS = 24 * 3600
"""An agent whose process cannot be seen is taken to wait this long for an answer."""
_START_TIME_ROUNDING_SECONDS = 2


def python_command(module: str, *arguments: object) -> list[str]:
    """Runs one of our modules, whatever the caller's folder and PYTHON variables hold."""
    in_user_site = Path(__file__).is_relative_to(site.getusersitepackages())
    # -I is -E, -P and -s, and the last would hide a `pip install --user`.
    isolation = "-EP" if in_user_site else "-I"
    return [sys.executable, isolation, "-m", module, *map(str, arguments)]


def start_detached(module: str, *arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        python_command(module, *arguments),
        cwd=Path(sys.executable).anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_OWN_GROUP_AND_NO_WINDOW if sys.platform == "win32" else 0,
    )


def local_pid(presence: Presence) -> int | None:
    """The agent's pid, unless it belongs to another container and so means nothing here."""
    return presence.pid if presence.space in ("", _own_pid_space()) else None


def is_alive(presence: Presence, *, is_waiting: bool = False) -> bool:
    """Without a process to look at, a long silence counts as the agent's end."""
    if presence.left:
        return False
    if pid := local_pid(presence):
        return _still_runs(pid, presence.seen_at)
    if presence.pid:
        import psutil

        if presence.seen_at < psutil.boot_time():
            return False
    patience = _WAITING_SECONDS if presence.pid and is_waiting else SILENCE_SECONDS
    return time.time() - presence.seen_at < patience


@cache
def _own_pid_space() -> str:
    """Containers are told apart by when their first process started, which hook.sh records."""
    try:
        return Path("/proc/1/stat").read_text("latin-1").rpartition(") ")[2].split()[19]
    except (OSError, IndexError):
        return ""


def _still_runs(pid: int, seen_at: float) -> bool:
    """Pids are reused, so the process must be older than the agent's last sign of life."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_old_enough = process.create_time() <= seen_at + _START_TIME_ROUNDING_SECONDS
        # Zombies and kernel threads have no command line.
        return is_old_enough and bool(process.cmdline())
    except (psutil.Error, OverflowError):
        return False
