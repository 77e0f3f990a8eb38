"""report."""

import click

from recorder.actions import sessions, signing
from recorder.actions.reporting import FORMATS, Draft, Report, saved_edits
from recorder.actions.workspace import Archive
from recorder.cli import common
from recorder.cli.common import tell

strict_option = click.option(
    "--strict", is_flag=True, help="Leave out every name and link, and your own words."
)
names_option = click.option(
    "--names", is_flag=True, help="Name the project, branch, files and commits, this once."
)
title_option = click.option("--title", metavar="TEXT", help="Your own title. It is redacted.")


@click.command()
@click.argument("session")
@click.option("--format", "form", type=click.Choice(["json", "md", "html"]), default="json")
@title_option
@names_option
@strict_option
def report(session: str, form: str, title: str | None, names: bool, strict: bool) -> None:
    """Print a session's redacted report. Nothing is uploaded.

    Example: stepreel report last --format md
    """

    def preview(archive: Archive) -> tuple[Report, Draft]:
        id = sessions.find(archive, session).id
        edits = saved_edits(archive.folders, id, strict=strict, title=title, names=names)
        return signing.preview(archive, id, edits, with_names=names)

    built, draft = common.ask(preview)
    common.print_text(FORMATS[form](built).rstrip("\n"))
    if draft.withheld:
        tell(draft.withheld_line)
