"""brief and recall."""

import os

import click

from recorder.app import sessions
from recorder.app.brief import brief
from recorder.app.recall import recall
from recorder.cli import common
from recorder.cli.common import filter_options
from recorder.index.filters import Filter
from recorder.system.projects import project_at


@click.command("brief")
@click.argument("session")
def brief_command(session: str) -> None:
    """Print a redacted summary from which another agent can carry on.

    Example: codex "$(stepreel brief last)"
    """
    common.print_text(common.ask(lambda archive: brief(archive, sessions.find(archive, session))))


@click.command(
    "recall", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("words", nargs=-1, required=True, metavar="WORDS")
@click.option("--all-projects", is_flag=True, help="Look beyond the project of this folder.")
@filter_options
def recall_command(words: tuple[str, ...], all_projects: bool, wanted: Filter) -> None:
    """Say how an error with these words was fixed before, redacted.

    Example: stepreel recall ImportError rounding
    """
    if not (all_projects or wanted.project):
        wanted = wanted._replace(folder=project_at(os.getcwd()).root)
    common.print_text(common.ask(lambda archive: recall(archive, " ".join(words), wanted)))
