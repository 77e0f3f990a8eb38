"""Opens the window, on the person's own sessions or on the demo's."""

import signal
import sys

from recorder.actions.workspace import Folders
from recorder.errors import Problem
from tui.app import Stepreel


def open_window(*, demo: bool = False) -> int:
    """Returns the exit status."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The window needs a terminal. `stepreel --help` lists the other commands.")
    if not demo:
        app = Stepreel(Folders.default())
        app.run()
        return app.return_code or 0
    from recorder.actions.demo import demo as throw_away  # Deferred: the first paint.

    # Closing the terminal must remove the folder too.
    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with throw_away(Folders.default()) as sample:
        app = Stepreel(sample.folders, sample.homes)
        sample.start()
        app.run()
    return app.return_code or 0
