"""What a team's operator does to a host: granting and revoking tokens, and removing reports."""

from contextlib import closing
from pathlib import Path

from recorder.host.database import HostDatabase, Stored
from recorder.report.contract import report_id_in
from recorder.system.errors import Problem


def grant(folder: Path, name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise Problem("A person's name must be printable text.")
    with closing(HostDatabase(folder, set_up=True)) as database:
        return database.grant(name.strip())


def revoke(folder: Path, name: str) -> None:
    with closing(HostDatabase(folder)) as database:
        if not (name.isprintable() and database.revoke(name.strip())):
            raise Problem(f"{name!r} has no token. `stepreel token list` shows who has.")


def reports(folder: Path) -> list[Stored]:
    with closing(HostDatabase(folder)) as database:
        return database.newest(only_public=False)


def remove(folder: Path, name: str) -> Stored:
    """Removes a report by its id or its link."""
    id = report_id_in(name)
    with closing(HostDatabase(folder)) as database:
        if not (id.isprintable() and (stored := database.get(id))):
            raise Problem("This host has no such report. `stepreel hosted list` shows them all.")
        database.delete(id, stored.report.owner)
    return stored


def people(folder: Path) -> list[str]:
    with closing(HostDatabase(folder)) as database:
        return database.people()
