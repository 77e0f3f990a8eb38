"""watch and tail."""

from contextlib import suppress

import click

from recorder.app.live import watch
from recorder.app.tail import tail
from recorder.cli.common import find, folders, open_archive, tell
from recorder.cli.reports import names_option


@click.command("watch")
@click.option("--quiet", "-q", is_flag=True, help="Send no desktop notifications.")
def watch_command(quiet: bool) -> None:
    """Follow the agents, notify, and retry queued shares, without a window.

    Example: stepreel watch
    """
    tell("Watching. Ctrl-C stops it.")
    watch(folders(), tell, notify=not quiet)


@click.command("tail")
@click.argument("session", default="last")
@click.option(
    "--format", "form", type=click.Choice(["stream-step", "agent-step"]), default="stream-step"
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing steps as they change.")
@names_option
def tail_command(session: str, form: str, follow: bool, names: bool) -> None:
    """Print a session's steps, redacted, as JSON lines.

    Example: stepreel tail last --format agent-step --follow
    """
    archive, id = open_archive(), find(session).id
    with suppress(KeyboardInterrupt):
        as_steps = form == "agent-step"
        for line in tail(archive, id, as_agent_steps=as_steps, follow=follow, with_names=names):
            click.echo(line)
