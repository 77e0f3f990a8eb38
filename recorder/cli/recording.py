"""sync, record, forget, pause and resume."""

import sys
import time
from io import BufferedIOBase
from typing import TYPE_CHECKING, cast

import click

from recorder.agents import title_of
from recorder.app import control, sessions
from recorder.app.retry import retry_shares
from recorder.cli import common
from recorder.cli.common import (
    need_sound_config,
    open_archive,
    tell,
    tell_news,
    yes_option,
)
from recorder.index.database import ImportProgress
from recorder.ingest import harness
from recorder.model.text import count
from recorder.system.errors import Problem

if TYPE_CHECKING:
    from rich.progress import Progress


@click.command()
@click.option("--trust-clock", is_flag=True, help="Let keep_days follow a clock that has leapt.")
def sync(trust_clock: bool) -> None:
    """Take in the spool and all history, and retry queued shares.

    Example: stepreel sync
    """
    archive = open_archive(to_record=True)
    with _Progress() as advance:
        imported = control.sync(archive, advance, trust_clock=trust_clock)
    tell_news()
    tell(
        f"{count(imported.sessions, 'session')} taken in." if imported.sessions else "Nothing new."
    )
    for retried in retry_shares(archive.folders, only_due=False):
        tell(retried.outcome)
    need_sound_config()
    if imported.failures:
        raise Problem(f"{count(imported.failures, 'file')} could not be taken in; see above.")


_STAGES = {"copying": "copying to the vault", "indexing": "all copied, indexing the newest first"}


class _Progress:
    """A bar on a terminal; elsewhere a line every few seconds."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._told_at = time.monotonic()

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, progress: ImportProgress) -> None:
        (stage, done), total = progress.stage, progress.total
        what = f"Importing, {_STAGES[stage]}"
        if not sys.stderr.isatty():
            if done < total and time.monotonic() - self._told_at > 3:
                self._told_at = time.monotonic()
                tell(f"{what}: {done:,} of {total:,} sessions done")
            return
        if total and not self._bar:
            # It takes 60 ms to import, and only a terminal needs it.
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = "{task.description}", BarColumn(), MofNCompleteColumn()
            self._bar = Progress(
                *columns,
                console=Console(stderr=True, markup=False, emoji=False, highlight=False),
                transient=True,
            )
            self._bar.add_task("")
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=what)


@click.command()
@click.option("--session", "name", metavar="NAME", required=True, help="The session to add to.")
def record(name: str) -> None:
    """Record a harness's steps, read from stdin as JSON lines.

    Each line is a live.agent-stream-step@1 or a common.agent-step@1.

    Example: my-harness | stepreel record --session nightly
    """
    done = harness.record(open_archive(), name, cast(BufferedIOBase, sys.stdin.buffer))
    kept = f"{count(done.kept, 'line')} recorded" + (
        f" in session {done.id[:8]}" if done.kept else ""
    )
    if done.rejected:
        raise Problem(f"{kept}, and {done.rejected:,} rejected. Correct those and send them again.")
    tell(f"{kept}.")


@click.command()
@click.argument("session", required=False)
@click.option("--excluded", is_flag=True, help="All that capture.exclude covers, in its place.")
@yes_option
def forget(session: str | None, excluded: bool, yes: bool) -> None:
    """Erase a session from stepreel for good. It is not imported again.

    Example: stepreel forget last
    """
    if (session is None) != excluded:
        raise click.UsageError("Give either a SESSION or --excluded.")
    if session is None:
        _forget_excluded(yes)
        return
    id = common.ask(lambda archive: sessions.stored_id(archive, session))
    if not yes:
        common.need_terminal(f"Erasing session {id[:8]} needs your confirmation. Add --yes.")
        found = open_archive().index.session(id)
        tell(f"Session {id[:8]}: {title_of(found) if found else 'it has no steps'}")
        click.confirm("Erase it for good?", abort=True, err=True)
    remains = open_archive().retry_after_rebuild(lambda archive: control.forget(archive, id))
    tell(f"Session {id[:8]} is erased. {remains}")


def _forget_excluded(yes: bool) -> None:
    if not (reasons := common.ask(control.excluded_sessions)):
        tell("No recorded session is under capture.exclude.")
        return
    for id, reason in reasons.items():
        tell(f"Session {id[:8]}: {reason}")
    number = count(len(reasons), "session")
    if not yes:
        common.need_terminal(f"Erasing {number} needs your confirmation. Add --yes.")
        click.confirm(f"Erase {number} for good?", abort=True, err=True)
    remains = open_archive().retry_after_rebuild(
        lambda archive: control.forget_excluded(archive, [*reasons])
    )
    tell(f"{number} erased. {remains}")


@click.command()
def pause() -> None:
    """Stop recording. What runs meanwhile is never imported.

    Example: stepreel pause
    """
    began = open_archive().retry_after_rebuild(control.pause)
    tell(f"Recording is {'now' if began else 'already'} paused. `stepreel resume` ends the pause.")


@click.command()
def resume() -> None:
    """Record again after a pause.

    Example: stepreel resume
    """
    ran = open_archive().retry_after_rebuild(control.resume)
    if ran is None:
        tell("Recording was not paused.")
    else:
        left_out = f" What {count(ran, 'session')} did meanwhile stays out." if ran else ""
        tell(f"Recording again.{left_out}")
