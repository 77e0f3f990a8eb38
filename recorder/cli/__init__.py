"""The command line. Results go to stdout, and everything else to stderr.

Commands import what they need when they run, so that each starts quickly.
"""

import click

from recorder import __version__
from recorder.cli import control, finding, hooks, hosting, sessions, sharing, steps
from recorder.cli.common import Commands


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="stepreel")
def stepreel() -> None:
    """Record what coding agents do, and share only a redacted report.

    Without a command, it opens the window. SESSION is the start of an id, the agent's own
    session id, or `last`.

    Example: stepreel install && stepreel
    """


for _module in (hooks, sessions, finding, sharing, steps, control, hosting):
    for _command in _module.COMMANDS:
        stepreel.add_command(_command)
