"""What all commands share: their options, opening the data folder, and printing."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Container, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache, wraps
from itertools import starmap
from math import inf
from typing import Any, TypeVar

import click
import msgspec
from rich.cells import cell_len, set_cell_size

from recorder.agents import AGENTS
from recorder.app import sessions
from recorder.app.retry import expire_shares
from recorder.index.filters import VERDICTS, Filter, period_in
from recorder.ingest.archive import Archive
from recorder.ingest.hook.health import pending_notices
from recorder.ingest.recent import take_in_recent
from recorder.model.sessions import Session
from recorder.model.text import as_message
from recorder.system.errors import Problem
from recorder.system.files import as_on_disk
from recorder.system.folders import Folders
from recorder.system.settings import load_config

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
redacted_option = click.option(
    "--redacted", is_flag=True, help="Take secrets out, for an agent to read. The skill uses this."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


def tell(message: str) -> None:
    click.echo(as_message(message), err=True)


def folders() -> Folders:
    return Folders.default()


def need_sound_config() -> None:
    load_config(folders())


def open_archive(*, to_record: bool = False) -> Archive:
    """It is opened once, and closed with the command."""
    context = click.get_current_context()
    if __name__ not in context.meta:
        if not to_record:
            need_sound_config()
        context.meta[__name__] = context.with_resource(closing(Archive(folders(), cache(tell))))
        tell_news()
        for expired in () if context.meta[__name__].write_error else expire_shares(folders()):
            tell(expired.outcome)
    archive: Archive = context.meta[__name__]
    return archive


def tell_news() -> None:
    archive: Archive = click.get_current_context().meta[__name__]
    for words in pending_notices(archive.folders):
        archive.tell(words)


def ask(work: Callable[[Archive], T]) -> T:
    """Runs the work after taking in what live sessions have added.

    If the index is damaged, it runs again.
    """

    def current(archive: Archive) -> T:
        take_in_recent(archive)
        return work(archive)

    return open_archive().retry_after_rebuild(current)


def find(name: str) -> Session:
    return ask(lambda archive: sessions.find(archive, name))


def need_terminal(refusal: str) -> None:
    if not sys.stdin.isatty():
        raise Problem(refusal)


def print_text(text: str) -> None:
    """It prints UTF-8, whatever the console's code page."""
    click.echo(text.encode())


def print_for_an_agent(about: Sequence[Session], lines: list[str]) -> None:
    from recorder.app.for_agents import for_an_agent  # The redactor is slow to import.

    print_text(ask(lambda archive: for_an_agent(archive, about, lines)))


def print_json(value: object) -> None:
    """In ASCII, so that no character acts on a terminal."""
    print_text(msgspec.json.format(json.dumps(value), indent=2))


def print_table(rows: list[tuple[str, ...]], figures: Container[int] = ()) -> None:
    """The first row heads it. A terminal cuts the lines at its edge, and a pipe cuts nothing."""
    # The last column is mostly the widest, and needs no padding.
    widths = [max(map(cell_len, column)) for column in zip(*(r[:-1] for r in rows), strict=True)]

    def padded(column: int, cell: str) -> str:
        return (
            cell.rjust(widths[column]) if column in figures else set_cell_size(cell, widths[column])
        )

    lines = ["  ".join([*starmap(padded, enumerate(row[:-1])), row[-1]]).rstrip() for row in rows]
    if sys.stdout.isatty():
        edge = shutil.get_terminal_size().columns
        lines = [s if cell_len(s) <= edge else f"{set_cell_size(s, edge - 1)}…" for s in lines]
        lines[0] = lines[0] if os.environ.get("NO_COLOR") else click.style(lines[0], dim=True)
    print_text("\n".join(lines))


def iso(seconds: float) -> str:
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(seconds, UTC).astimezone().strftime(form)


def _period(context: click.Context, option: click.Parameter, value: str | None) -> float:
    """--since takes a day from its start, and --until to its end."""
    period = (-inf, inf) if value is None else period_in(value)
    if not period:
        raise click.BadParameter(
            "give today, yesterday, a weekday, a date such as 2026-12-31, "
            "or a number and m, h, d or w, such as 7d."
        )
    return period[option.name == "until"]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command is given them as one `Filter`, named `wanted`."""

    @click.option("--agent", metavar="A", help="Only this agent's.")
    @click.option("--project", metavar="P", help="Only this project's, by name or folder.")
    @click.option("--branch", metavar="B", help="Only those on this branch.")
    @click.option("--file", metavar="F", help="Only those that changed it, by name or path.")
    @click.option("--since", metavar="WHEN", callback=_period, help="Such as 7d, today or monday.")
    @click.option("--until", metavar="WHEN", callback=_period, help="Up to the end of that day.")
    @click.option(
        "--tests",
        type=click.Choice(["failing", "failed"]),
        help="Only where tests are failing now, or where any run failed.",
    )
    @click.option("--verdict", type=click.Choice(VERDICTS), help="Only where the checks stand so.")
    @wraps(command)
    def run(
        agent: str | None,
        project: str | None,
        branch: str | None,
        file: str | None,
        since: float,
        until: float,
        tests: str | None,
        verdict: str | None,
        **rest: Any,
    ) -> None:
        if agent not in (None, *AGENTS):
            raise click.BadParameter(f"choose from {', '.join(AGENTS)}.", param_hint="--agent")
        if since > until:
            raise click.BadParameter("it lies before --since.", param_hint="--until")
        wanted = Filter(
            agent=agent,
            project=project,
            folder=str(as_on_disk(project)) if project else None,
            branch=branch,
            file=file,
            start=since,
            until=until,
            tests=tests,
            verdict=verdict,
        )
        command(wanted=wanted, **rest)

    return run
