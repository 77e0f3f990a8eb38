"""The `stepreel` command: the recorder's command line, plus the window and the demo."""

import signal
import sys

import click

from recorder.cli import stepreel
from recorder.cli.common import folders
from recorder.errors import Problem
from recorder.processes import collect_garbage_seldom


@click.pass_context
def window(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        _need_terminal()
        from tui.app import Stepreel  # Deferred: Textual takes 400 ms.

        app = Stepreel(folders())
        app.run()
        context.exit(app.return_code or 0)


@stepreel.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Play a sample session in the window, in a throw-away folder.

    Example: stepreel demo
    """
    _need_terminal()
    from recorder.actions.demo import demo as throw_away
    from tui.app import Stepreel

    # Closing the terminal must remove the folder too.
    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with throw_away(folders()) as sample:
        app = Stepreel(sample.folders, sample.homes)
        sample.start()
        app.run()
    context.exit(app.return_code or 0)


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The window needs a terminal. `stepreel --help` lists the other commands.")


def main() -> None:
    collect_garbage_seldom()
    stepreel.callback = window
    stepreel(prog_name="stepreel")
