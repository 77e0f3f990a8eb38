"""What all commands share: how they open the data folder, speak and fail."""

import json
import sqlite3
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from recorder.errors import Problem, explain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from recorder.capture.archive import Archive
    from recorder.settings import Folders

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except (Problem, OSError, sqlite3.Error) as error:
            tell(f"stepreel: {explain(error)}")
            ctx.exit(1)


def tell(message: str) -> None:
    from recorder.text import one_line

    click.echo(one_line(message, 2000), err=True)


def folders() -> "Folders":
    from recorder.settings import Folders

    return Folders.default()


def open_archive(*, current: bool = True) -> "Archive":
    """It is closed with the command. `current` takes in what live sessions have added."""
    from recorder.actions.sessions import catch_up
    from recorder.capture.archive import Archive

    archive = Archive(folders(), tell)
    click.get_current_context().call_on_close(archive.close)
    if current:
        archive.mending(catch_up)
    return archive


def ask(work: Callable[["Archive"], T]) -> T:
    """For work that only reads: if it finds the index damaged, that is rebuilt first."""
    from recorder.actions.sessions import catch_up

    def current(archive: "Archive") -> T:
        catch_up(archive)
        return work(archive)

    return open_archive(current=False).mending(current)


def need_terminal(refusal: str) -> None:
    if not sys.stdin.isatty():
        raise Problem(refusal)


def print_text(text: str) -> None:
    """As UTF-8, whatever the console's code page."""
    click.echo(text.encode())


def print_json(value: object) -> None:
    """In ASCII, so that no character acts on a terminal."""
    from msgspec.json import format  # `json` drops its C encoder when it indents.

    print_text(format(json.dumps(value), indent=2))


def console(*, stderr: bool = False) -> "Console":
    """It reads no markup. In a pipe it cuts and wraps nothing."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 500
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str, wide: str) -> "Table":
    """Only the `wide` column gives way on a narrow terminal."""
    from rich.table import Table

    result = Table(box=None, pad_edge=False, header_style="dim", expand=sys.stdout.isatty())
    for heading in headings:
        result.add_column(heading, no_wrap=True, ratio=1 if heading == wide else None)
    return result


def print_table(rows: "Table") -> None:
    output = console()
    with output.capture() as captured:
        output.print(rows)
    print_text("\n".join(line.rstrip() for line in captured.get().splitlines()))


def iso(seconds: float) -> str:
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(seconds, UTC).astimezone().strftime(form)
