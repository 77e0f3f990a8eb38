"""doctor."""

import click

from recorder.actions.doctor import examine
from recorder.cli import common
from recorder.cli.common import tell
from recorder.errors import Problem
from recorder.text import as_message, count


@click.command()
@click.option("--online", is_flag=True, help="Also ask the destination whether the token works.")
@click.option("--mend", is_flag=True, help="Close open files, and repair the vault and the index.")
def doctor(online: bool, mend: bool) -> None:
    """Check the set-up, and name the remedy for each problem.

    Example: stepreel doctor
    """
    problems = 0
    for subject, finding in examine(common.folders(), tell, online=online, mend=mend):
        problems += bool(finding.remedy)
        line = f"{'✗' if finding.remedy else '✓'} {subject}: {finding.state}"
        common.print_text(as_message(line))
        for detail in finding.details:
            common.print_text(f"    {as_message(detail)}")
        if finding.remedy:
            common.print_text(f"  → {as_message(finding.remedy)}")
    if problems:
        raise Problem(f"{count(problems, 'problem')} found. Each is followed by its remedy.")
