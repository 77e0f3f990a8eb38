"""record."""

import sys
from io import BufferedIOBase
from typing import cast

import click

from recorder.actions import harness
from recorder.cli.common import open_archive, tell
from recorder.errors import Problem
from recorder.text import count


@click.command()
@click.option("--session", "name", metavar="NAME", required=True, help="The session to add to.")
def record(name: str) -> None:
    """Record a harness's steps, read from stdin as JSON lines.

    Each line is a live.agent-stream-step@1 or a common.agent-step@1.

    Example: my-harness | stepreel record --session nightly
    """
    done = harness.record(open_archive(), name, cast(BufferedIOBase, sys.stdin.buffer))
    kept = f"{count(done.kept, 'line')} recorded" + (
        f" in session {done.id[:8]}" if done.kept else ""
    )
    if done.rejected:
        raise Problem(f"{kept}, and {done.rejected:,} rejected. Correct those and send them again.")
    tell(f"{kept}.")
