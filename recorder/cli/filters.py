"""The options that `list` and `stats` share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from recorder.actions.filters import Filter
from recorder.actions.sessions import agent_names

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def _seconds(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([mhdw])", (value or "").strip().lower())
    if value is not None and not found:
        raise click.BadParameter("give a number and m, h, d or w, such as 7d.")
    return float(found[1]) * _UNITS[found[2]] if found else None


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command is given them as one `Filter`, named `wanted`."""

    @click.option("--agent", metavar="A", help="Only this agent's.")
    @click.option("--project", metavar="P", help="Only this project's, by name or folder.")
    @click.option("--since", metavar="7d", callback=_seconds, help="Only this recent.")
    @click.option(
        "--tests",
        type=click.Choice(["failing", "failed"]),
        help="Only where tests are failing now, or where any run failed.",
    )
    @wraps(command)
    def run(
        agent: str | None, project: str | None, since: float | None, tests: str | None, **rest: Any
    ) -> None:

        if agent is not None and agent not in agent_names():
            raise click.BadParameter(
                f"choose from {', '.join(agent_names())}.", param_hint="--agent"
            )
        folder = str(Path(project).expanduser().resolve()) if project else None
        command(wanted=Filter(agent, project, folder, since, tests), **rest)

    return run
