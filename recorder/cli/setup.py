"""install, uninstall, service and doctor."""

from collections import Counter

import click

from recorder.app.doctor import examine
from recorder.cli import common
from recorder.cli.common import folders, tell
from recorder.ingest import service
from recorder.ingest.hook.install import describe, install, skill_files, uninstall
from recorder.ingest.hook.skill import install_skill, remove_skill
from recorder.model.text import as_message, count
from recorder.system.errors import Problem


@click.command("install")
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@click.option("--skill", is_flag=True, help="Also tell the agents of recall, blame and review.")
def install_command(agents: tuple[str, ...], skill: bool) -> None:
    """Add the hook to each agent's settings. Default: all that are found.

    Example: stepreel install claude-code
    """
    for agent, change in install(folders(), agents):
        tell(describe(agent, change))
        if change.note:
            tell(change.note)
    for file in install_skill(skill_files(folders(), agents, to_remove=False) if skill else ()):
        tell(f"The skill is in {file}")


@click.command("uninstall")
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
def uninstall_command(agents: tuple[str, ...]) -> None:
    """Remove the hook and the skill. What was recorded stays.

    Example: stepreel uninstall
    """
    removed: Counter[str] = Counter()
    for agent, change in uninstall(folders(), agents):
        removed[agent.title] += change.changed
        if change.changed:
            tell(f"{agent.title}: hook removed from {change.file}")
    for file in remove_skill(skill_files(folders(), agents, to_remove=True)):
        tell(f"Skill removed from {file}")
    for title, times in removed.items():
        if agents and not times:
            tell(f"{title}: there was no hook.")
    tell(f"Your recordings stay in {folders().data}")


@click.command("service")
@click.argument("action", type=click.Choice(["install", "remove"]))
def service_command(action: str) -> None:
    """Have the system run `stepreel watch` while you are logged in, or no longer.

    Example: stepreel service install
    """
    tell(service.install(folders()) if action == "install" else service.remove(folders()))


@click.command()
@click.option("--online", is_flag=True, help="Also ask the destination whether the token works.")
@click.option("--mend", is_flag=True, help="Fix permissions, and repair the vault and the index.")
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
