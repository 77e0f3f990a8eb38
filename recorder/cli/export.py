"""export, restore and merge."""

import os
import sys
from pathlib import Path

import click

from recorder.agents import resume_command
from recorder.app import sessions
from recorder.cli import common
from recorder.cli.common import open_archive, tell
from recorder.ingest.merge import Merged, Outcome, merge
from recorder.model.text import count, listed, one_line, printable
from recorder.system.errors import Problem
from recorder.vault.export import export
from recorder.vault.restore import restore

_OUTCOMES: dict[Outcome, str] = {
    "new": "{} taken in",
    "longer": "{} added to",
    "same": "{} here already",
    "forgotten": "{} left out as forgotten",
    "excluded": "{} left out by capture.exclude",
    "old": "{} left out by capture.keep_days",
    "erased": "{} erased here, as forgotten there",
}


@click.command("export")
@click.argument("session")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--earlier", is_flag=True, help="Also the earlier copies of files that were rewritten."
)
def export_command(session: str, folder: Path, earlier: bool) -> None:
    """Write a session's raw files to DIR, byte for byte. They are not redacted.

    Example: stepreel export last ./raw
    """
    id = common.ask(lambda archive: sessions.stored_id(archive, session))
    exported = export(open_archive().recording(id), folder, earlier=earlier)
    for path in exported.files:
        _print_path(path)
    for note in exported.notes:
        tell(note)
    if exported.missing:
        raise Problem(
            f"The vault is damaged, so these are missing: {listed(exported.missing)}. "
            "`stepreel doctor` says what can be done."
        )


@click.command("restore")
@click.argument("session")
def restore_command(session: str) -> None:
    """Put a session's files back where its agent looks, so that it can resume.

    No file that is there is changed. Example: stepreel restore last
    """
    found, archive = common.find(session), open_archive()
    pauses = archive.opt_outs.pauses(found.id)
    restored = restore(archive.recording(found.id), found, pauses, archive.tell)
    for path in restored.written:
        _print_path(path)
    if restored.different:
        raise Problem(
            f"Left untouched, since the vault holds something else: "
            f"{listed([str(path) for path in restored.different])}. "
            "For the vault's copy, move that file away and restore again. "
            f"`stepreel export {found.id[:8]} DIR --earlier` gives all its copies."
        )
    done = (
        f"{count(len(restored.written), 'file')} restored" if restored.written else "All is there"
    )
    tell(f"{done}. Resume with: {resume_command(found)}")


@click.command("merge")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--machine", metavar="NAME", help="What to call its machine. Default: its host name.")
def merge_command(folder: Path, machine: str | None) -> None:
    """Take in another machine's data folder, or a backup. That folder is only read.

    Example: stepreel merge /mnt/old-laptop/stepreel
    """
    merged = open_archive().retry_after_rebuild(lambda archive: merge(archive, folder, machine))
    counted = ((words, merged.outcomes[outcome]) for outcome, words in _OUTCOMES.items())
    parts = [words.format(count(number, "session")) for words, number in counted if number]
    tell(f"{', '.join(parts) or 'It holds no sessions'}.")
    common.tell_news()
    if troubles := _troubles_of(merged):
        raise Problem(" ".join(troubles))


def _troubles_of(merged: Merged) -> list[str]:
    troubles = []
    if merged.failures:
        troubles.append(f"{count(merged.failures, 'session')} could not be read.")
    if merged.not_whole:
        troubles.append(f"That folder lacks part of {listed(merged.not_whole[:50])}.")
    if troubles:
        troubles.append("If it was still being copied or written, run the merge again.")
    if merged.unsafe:
        names = listed([one_line(name) for name in merged.unsafe[:50]])
        troubles.append(f"Left out, since the name leads out of the agent's folder: {names}.")
    return troubles


def _print_path(path: Path) -> None:
    """Exactly, unless it holds what a terminal would act on."""
    click.echo(printable(str(path)) if sys.stdout.isatty() else os.fsencode(path))
