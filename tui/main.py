"""The `stepreel` command: the recorder's command line, plus the window and the demo."""

import click

from recorder.cli import stepreel
from recorder.system import collect_garbage_seldom


@click.pass_context
def _window(context: click.Context, *, demo: bool = False) -> None:
    if context.invoked_subcommand is None:
        from tui.app import open_window  # Textual takes 400 ms to import.

        context.exit(open_window(demo=demo))


@stepreel.command()
def demo() -> None:
    """Play three made-up agents in the window, in a throw-away folder.

    Example: stepreel demo
    """
    _window(demo=True)


def main() -> None:
    collect_garbage_seldom()
    stepreel.callback = _window
    stepreel(prog_name="stepreel")
