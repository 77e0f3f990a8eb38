"""install, uninstall and service."""

from collections import Counter

import click

from recorder.actions import hooks
from recorder.actions import service as system
from recorder.cli.common import folders, tell


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
def install(agents: tuple[str, ...]) -> None:
    """Add the hook to each agent's settings. Default: all that are found.

    Example: stepreel install claude-code
    """
    for agent, change in hooks.install(folders(), agents):
        tell(hooks.describe(agent, change))
        if change.note:
            tell(change.note)


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
def uninstall(agents: tuple[str, ...]) -> None:
    """Remove the hook. What was recorded stays.

    Example: stepreel uninstall
    """
    removed: Counter[str] = Counter()
    for agent, change in hooks.uninstall(folders(), agents):
        removed[agent.title] += change.changed
        if change.changed:
            tell(f"{agent.title}: hook removed from {change.file}")
    for title, times in removed.items():
        if agents and not times:
            tell(f"{title}: there was no hook.")
    tell(f"Your recordings stay in {folders().data}")


@click.command()
@click.argument("action", type=click.Choice(["install", "remove"]))
def service(action: str) -> None:
    """Have the system run `stepreel watch` while you are logged in, or no longer.

    Example: stepreel service install
    """
    tell(system.install(folders()) if action == "install" else system.remove(folders()))
