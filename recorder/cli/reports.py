"""report."""

import click

from recorder.app import sessions
from recorder.app.reports import FORMATS, preview, saved_edits
from recorder.cli import common
from recorder.cli.common import tell
from recorder.ingest.archive import Archive
from recorder.report.build import Draft
from recorder.report.contract import Report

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

    def build(archive: Archive) -> tuple[Report, Draft]:
        id = sessions.find(archive, session).id
        edits = saved_edits(archive.folders, id, strict=strict, title=title, names=names)
        return preview(archive, id, edits, with_names=names)

    built, draft = common.ask(build)
    common.print_text(FORMATS[form](built).rstrip("\n"))
    if draft.withheld:
        tell(draft.withheld_line)
