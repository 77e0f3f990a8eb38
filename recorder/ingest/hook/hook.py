"""stepreel's hook on Windows, written by `stepreel install`. It saves its input to the spool.

Arguments: agent, event, the agent's pid or "-", and "catch-up" to have the spool taken in.
It runs under `python -I -S` and imports next to nothing, since the agent waits for it.
"""

import os
import sys
import time

PROGRAM = "@PROGRAM@"
SPOOL = "@SPOOL@"
PAUSED = "@PAUSED@"
CATCH_UP = ["@CATCH_UP@"]

_UNSEEN_AND_SLOW = 0x08000000 | 0x00000200 | 0x00004000
"""CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP and BELOW_NORMAL_PRIORITY_CLASS."""


def main(agent: str, event: str, pid: str, catch_up: str = "") -> None:
    payload = sys.stdin.buffer.read()  # All of it, come what may, or the agent's write would fail.
    if not os.path.exists(PROGRAM) or os.path.exists(PAUSED):
        return
    if not os.path.isdir(SPOOL):
        os.mkdir(SPOOL, 0o700)
    name = f"{agent}.{event}.{pid if pid.isdigit() else ''}.{os.getpid()}-{time.time_ns():x}"
    file = os.path.join(SPOOL, name)
    with open(f"{file}.part", "xb", opener=lambda path, how: os.open(path, how, 0o600)) as draft:
        draft.write(payload)
    os.rename(f"{file}.part", file)
    if catch_up:
        import subprocess

        subprocess.Popen(
            CATCH_UP,
            cwd=os.path.abspath(os.sep),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=_UNSEEN_AND_SLOW if os.name == "nt" else 0,
        )


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:
        os._exit(0)
