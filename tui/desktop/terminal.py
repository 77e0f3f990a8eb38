"""Lends the terminal to another program."""

import subprocess
from contextlib import ExitStack, suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from recorder.system.errors import Problem, explain


def run_in_terminal(app: App[Any], command: list[str]) -> None:
    """The window waits, and goes on recording."""
    failure = ""
    with ExitStack() as stack:
        with suppress(SuspendNotSupported):
            stack.enter_context(app.suspend())
        try:  # An error that left the block would leave the window suspended.
            if code := subprocess.run(command).returncode:
                failure = f"{command[0]} ended with status {code}."
        except OSError as error:
            failure = explain(error)
        except KeyboardInterrupt:
            pass
    if failure:
        raise Problem(failure)
