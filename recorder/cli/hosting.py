"""serve and token."""

from pathlib import Path

import click

from recorder.actions import hosting
from recorder.cli.common import folders, print_text, tell

_FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option("--data", type=_FOLDER, required=True, help="The host's data folder.")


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
        tell("Stopped." if hosting.stop_local(folders()) else "The local host is not running.")
    elif data:
        hosting.run_team(data, bind or "127.0.0.1", public_url, tell)
    else:
        hosting.run_local(folders(), tell)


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
    click.echo(hosting.grant(data, name))
    tell("Only its hash is stored, so it cannot be shown again.")


@token.command()
@click.argument("name")
@data_option
def revoke(name: str, data: Path) -> None:
    """End NAME's token. Their reports stay.

    Example: stepreel token revoke NAME --data /srv/reports
    """
    hosting.revoke(data, name)
    tell("Revoked.")


@token.command("list")
@data_option
def list_people(data: Path) -> None:
    """Print who has a token.

    Example: stepreel token list --data /srv/reports
    """
    for name in hosting.people(data):
        print_text(name)
