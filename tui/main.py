"""The `stepreel` command: the recorder's command line, plus the window and the demo."""

import click

from recorder.cli import MODULES, stepreel
from recorder.processes import collect_garbage_seldom

MODULES["tui.commands"] = "demo"


@click.pass_context
def _window(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        from tui.commands import open_window  # Deferred: Textual takes 400 ms.

        open_window(context)


def main() -> None:
    collect_garbage_seldom()
    stepreel.callback = _window
    stepreel(prog_name="stepreel")
