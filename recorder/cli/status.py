"""status."""

import json

import click

from recorder.app.status import current_counts
from recorder.ingest.hook import health
from recorder.system.errors import EXPECTED, Problem
from recorder.system.folders import Folders
from recorder.vault.opt_outs import OptOuts

_BROKEN = "not recording"
"""A bar shows nothing of stderr."""


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(as_json: bool) -> None:
    """Print one line for a tmux bar or a prompt: who needs you, runs, or has finished unseen.

    Example: tmux set -g status-right '#(stepreel status)'
    """
    folders = Folders.default()
    try:
        found = current_counts(folders, lambda words: click.echo(words, err=True))
    except EXPECTED:
        if not as_json:
            click.echo(_BROKEN)
        raise
    cause = health.trouble(folders) if health.why_broken(folders) else ""
    if as_json:
        click.echo(json.dumps(found._asdict()))
    else:
        words = "needs you" if found.needs_you == 1 else "need you", "running", "unseen"
        parts = [f"{number} {word}" for number, word in zip(found, words, strict=True) if number]
        if cause:
            parts.insert(0, _BROKEN)
        elif OptOuts(folders.opt_outs).is_paused:
            parts.insert(0, "paused")
        click.echo((" · ".join(parts) or "idle").encode())
    if cause:
        raise Problem(cause)
