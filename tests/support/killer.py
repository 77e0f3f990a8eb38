"""Kills real stepreel processes at chosen moments.

A new Python spends most of its life importing. These are forked from one that has done so, and
every kill therefore lands in the command's own work.
"""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

_LAUNCH = str(Path(__file__).with_name("launch.py"))


@contextmanager
def killer(machine):
    """Gives `run(seconds, *arguments)`, which returns the exit code and how long it took."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-P", __file__, machine.folders.rules]
    with subprocess.Popen(command, env=machine.environment, **pipes) as parent:

        def run(seconds, *arguments):
            asked = seconds, json.dumps(machine.stand_ins), *arguments
            print(json.dumps(asked), file=parent.stdin, flush=True)
            return json.loads(parent.stdout.readline())

        yield run


def _serve():
    import pkgutil

    import filelock  # noqa: F401
    import genai_prices  # noqa: F401
    import httpcore  # noqa: F401

    import recorder
    from recorder.report.redact.scanner import token_scanner

    for module in pkgutil.walk_packages(recorder.__path__, "recorder."):
        if not module.name.endswith("__main__"):
            __import__(module.name)
    token_scanner(Path(sys.argv[1]))
    for line in sys.stdin:
        seconds, *sys.argv[1:] = json.loads(line)
        start = time.monotonic()
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.setitimer(signal.ITIMER_REAL, 120)
            try:
                runpy.run_path(_LAUNCH)
            except SystemExit as ending:
                os._exit(ending.code or 0)
        if seconds is not None:
            time.sleep(seconds)
            os.kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(json.dumps([code, time.monotonic() - start]), flush=True)


if __name__ == "__main__":
    _serve()
