"""The commands that open the window."""

import signal
import sys

import click

from recorder.actions.workspace import Folders
from recorder.errors import Problem
from tui.app import Stepreel


def open_window(context: click.Context) -> None:
    _need_terminal()
    app = Stepreel(Folders.default())
    app.run()
    context.exit(app.return_code or 0)


@click.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Play a sample session in the window, in a throw-away folder.

    Example: stepreel demo
    """
    _need_terminal()
    from recorder.actions.demo import demo as throw_away  # Deferred: the first paint.

    # Closing the terminal must remove the folder too.
    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with throw_away(Folders.default()) as sample:
        app = Stepreel(sample.folders, sample.homes)
        sample.start()
        app.run()
    context.exit(app.return_code or 0)


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The window needs a terminal. `stepreel --help` lists the other commands.")
