"""What all commands share: how they open the data folder and speak."""

import os
import sys
from collections.abc import Callable, Container
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from itertools import starmap
from typing import TypeVar

import click
import msgspec

from recorder.actions import sessions
from recorder.actions.retrying import expire_shares
from recorder.actions.workspace import Archive, Folders, load_config, news_for_the_person
from recorder.errors import Problem
from recorder.model import Session
from recorder.text import as_message

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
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
        for expired in () if context.meta[__name__].hindrance else expire_shares(folders()):
            tell(expired.outcome)
    archive: Archive = context.meta[__name__]
    return archive


def tell_news() -> None:
    archive: Archive = click.get_current_context().meta[__name__]
    for words in news_for_the_person(archive.folders):
        archive.tell(words)


def ask(work: Callable[[Archive], T]) -> T:
    """After taking in what live sessions have added. If the index is damaged, it runs again."""

    def current(archive: Archive) -> T:
        sessions.catch_up(archive)
        return work(archive)

    return open_archive().mending(current)


def find(name: str) -> Session:
    return ask(lambda archive: sessions.find(archive, name))


def need_terminal(refusal: str) -> None:
    if not sys.stdin.isatty():
        raise Problem(refusal)


def print_text(text: str) -> None:
    """As UTF-8, whatever the console's code page."""
    click.echo(text.encode())


def print_json(value: object) -> None:
    """In ASCII, so that no character acts on a terminal."""
    # `json` drops its C encoder when it indents.
    import json  # Deferred: 3 ms.

    print_text(msgspec.json.format(json.dumps(value), indent=2))


def print_table(rows: list[tuple[str, ...]], figures: Container[int] = ()) -> None:
    """The first row heads it. A terminal cuts the lines at its edge, and a pipe cuts nothing."""
    from rich.cells import cell_len, set_cell_size  # Its tables take 1 ms for each row.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        return (
            cell.rjust(widths[column]) if column in figures else set_cell_size(cell, widths[column])
        )

    lines = ["  ".join(starmap(padded, enumerate(row))).rstrip() for row in rows]
    if sys.stdout.isatty():
        import shutil  # Deferred: 3 ms.

        edge = shutil.get_terminal_size().columns
        lines = [s if cell_len(s) <= edge else f"{set_cell_size(s, edge - 1)}…" for s in lines]
        lines[0] = lines[0] if os.environ.get("NO_COLOR") else click.style(lines[0], dim=True)
    print_text("\n".join(lines))


def iso(seconds: float) -> str:
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(seconds, UTC).astimezone().strftime(form)
