"""record and tail."""

import sys
from contextlib import suppress
from io import BufferedIOBase
from typing import cast

import click

from recorder.cli.common import open_archive, tell
from recorder.errors import Problem


@click.command()
@click.option("--session", "name", metavar="NAME", required=True, help="The session to add to.")
def record(name: str) -> None:
    """Record a harness's steps, read from stdin as JSON lines.

    Each line is a live.agent-stream-step@1 or a common.agent-step@1.

    Example: my-harness | stepreel record --session nightly
    """
    from recorder.actions import steps
    from recorder.text import count

    done = steps.record(open_archive(current=False), name, cast(BufferedIOBase, sys.stdin.buffer))
    kept = f"{count(done.kept, 'line')} recorded" + (
        f" in session {done.id[:8]}" if done.kept else ""
    )
    if done.rejected:
        raise Problem(f"{kept}, and {done.rejected:,} rejected. Correct those and send them again.")
    tell(f"{kept}.")


@click.command()
@click.argument("session", default="last")
@click.option(
    "--format", "form", type=click.Choice(["stream-step", "agent-step"]), default="stream-step"
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing steps as they change.")
def tail(session: str, form: str, follow: bool) -> None:
    """Print a session's steps, redacted, as JSON lines.

    Example: stepreel tail last --format agent-step --follow
    """
    from recorder.actions import sessions, steps

    archive = open_archive()
    id = sessions.find(archive, session).id
    with suppress(KeyboardInterrupt):
        for line in steps.tail(archive, id, as_agent_steps=form == "agent-step", follow=follow):
            click.echo(line)


COMMANDS = record, tail
