"""serve, token and hosted."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import click

from recorder.cli.common import folders, iso, json_option, local_time, print_json, print_text, tell
from recorder.host import admin
from recorder.host.database import exists
from recorder.host.server import serve_local, serve_team
from recorder.model.text import one_line
from recorder.share import local_host
from recorder.share.connection import checked_address, is_loopback
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.vault.data_folder import open_data_folder

_FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option("--data", type=_FOLDER, required=True, help="The host's data folder.")

DEFAULT_PORT = 8750


@click.command()
@click.option("--stop", is_flag=True, help="Stop the local host.")
@click.option("--data", type=_FOLDER, help="Serve a team from this folder.")
@click.option("--bind", metavar="ADDRESS:PORT", help="Where to listen. Default: 127.0.0.1:8750.")
@click.option("--public-url", metavar="URL", help="The https address that links start with.")
def serve(stop: bool, data: Path | None, bind: str | None, public_url: str | None) -> None:
    """Run the report host: your local one or, with --data, a team's.

    Example: stepreel serve --data /srv/reports --public-url https://reports.example.com
    """
    if (bind or public_url) and not data:
        raise click.UsageError("--bind and --public-url are for a team's host. Add --data DIR.")
    if stop and data:
        raise click.UsageError("--stop is for the local host. End a team's host with SIGTERM.")
    if stop:
        tell("Stopped." if stop_local(folders()) else "The local host is not running.")
    elif data:
        run_team(data, bind or "127.0.0.1", public_url, tell)
    else:
        run_local(folders(), tell)


@click.group()
def token() -> None:
    """Manage who may write to a team's host.

    Example: stepreel token add NAME --data /srv/reports
    """


@token.command()
@click.argument("name")
@data_option
def add(name: str, data: Path) -> None:
    """Print a new token for NAME, in place of any earlier one.

    Example: stepreel token add NAME --data /srv/reports
    """
    is_new = not exists(data)
    click.echo(admin.grant(data, name))
    if is_new:
        tell(f"A new host is set up in {data}.")
    tell("Only its hash is stored, so it cannot be shown again.")


@token.command()
@click.argument("name")
@data_option
def revoke(name: str, data: Path) -> None:
    """End NAME's token. Their reports stay.

    Example: stepreel token revoke NAME --data /srv/reports
    """
    admin.revoke(data, name)
    tell("Revoked.")


@token.command("list")
@data_option
def list_people(data: Path) -> None:
    """Print who has a token.

    Example: stepreel token list --data /srv/reports
    """
    for name in admin.people(data):
        print_text(name)


@click.group()
def hosted() -> None:
    """See and remove the reports on a team's host, whoever shared them.

    Example: stepreel hosted list --data /srv/reports
    """


@hosted.command("list")
@data_option
@json_option
def list_reports(data: Path, as_json: bool) -> None:
    """Print every report, newest first.

    Example: stepreel hosted list --data /srv/reports
    """
    rows = [
        {
            "id": one.report.id,
            "created_at": iso(one.created_at) if as_json else local_time(one.created_at),
            "visibility": {"public": "public", "link": "unlisted"}.get(one.audience, "private"),
            "person": one.person,
            "title": one.report.task.title,
        }
        for one in admin.reports(data)
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_text("\n".join("  ".join(map(one_line, row.values())) for row in rows))
    else:
        tell("This host has no reports.")


@hosted.command()
@click.argument("report")
@data_option
def remove(report: str, data: Path) -> None:
    """Erase a report, by its id or its link.

    Example: stepreel hosted remove https://reports.example.com/s/ID --data /srv/reports
    """
    removed = admin.remove(data, report)
    tell(f"Erased {removed.person}'s report: {removed.report.task.title}")


def run_local(folders: Folders, say: Callable[[str], None]) -> None:
    open_data_folder(folders)
    if running := local_host.running(folders):
        say(f"The local host is already running at {running.address}.")
    else:
        serve_local(folders.host, lambda address: say(f"Serving at {address}"))


def stop_local(folders: Folders) -> bool:
    return local_host.stop(folders)


def run_team(folder: Path, bind: str, public_url: str | None, say: Callable[[str], None]) -> None:
    try:
        parts = urlsplit(f"//{bind}")
        host, port = parts.hostname or "", DEFAULT_PORT if parts.port is None else parts.port
    except ValueError as error:
        raise Problem("--bind takes an address and a port, such as 127.0.0.1:8750.") from error
    if not public_url and not is_loopback(f"//{bind}"):
        raise Problem("Links need an address that others can open. Give --public-url https://….")
    address = checked_address(public_url) if public_url else ""
    serve_team(folder, (host, port), address, lambda shown: say(f"Serving at {shown}"))
