"""watch."""

import click

from recorder.actions import watching
from recorder.cli.common import folders, tell


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Send no desktop notifications.")
def watch(quiet: bool) -> None:
    """Follow the agents, notify, and retry queued shares, without a window.

    Example: stepreel watch
    """
    tell("Watching. Ctrl-C stops it.")
    watching.watch(folders(), tell, notify=not quiet)
