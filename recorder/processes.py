"""Starts our own background processes, and tells whether another program's still lives."""

import site
import subprocess
import sys
from pathlib import Path

if sys.platform == "win32":
    _WINDOWS_FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _WINDOWS_FLAGS = 0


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
        creationflags=_WINDOWS_FLAGS,
    )


def still_runs(pid: int, seen_at: float) -> bool:
    """Whether the process that had this pid at `seen_at` is alive."""
    import psutil  # Deferred: 25 ms, and only open sessions need it.

    try:
        process = psutil.Process(pid)
        # Start times are rounded. Zombies and kernel threads have no command line.
        return process.create_time() <= seen_at + 2 and bool(process.cmdline())
    except (psutil.Error, OverflowError):
        return False
