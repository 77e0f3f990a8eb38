"""tail."""

from contextlib import suppress

import click

from recorder.actions import tailing
from recorder.cli.common import find, open_archive
from recorder.cli.report import names_option


@click.command()
@click.argument("session", default="last")
@click.option(
    "--format", "form", type=click.Choice(["stream-step", "agent-step"]), default="stream-step"
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing steps as they change.")
@names_option
def tail(session: str, form: str, follow: bool, names: bool) -> None:
    """Print a session's steps, redacted, as JSON lines.

    Example: stepreel tail last --format agent-step --follow
    """
    archive, id = open_archive(), find(session).id
    with suppress(KeyboardInterrupt):
        as_steps = form == "agent-step"
        for line in tailing.tail(
            archive, id, as_agent_steps=as_steps, follow=follow, with_names=names
        ):
            click.echo(line)
