"""install, uninstall, sync, watch and service."""

import sys
import threading
import time
from typing import TYPE_CHECKING

import click

from recorder.cli.common import console, folders, open_archive, tell

if TYPE_CHECKING:
    from rich.progress import Progress


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
def install(agents: tuple[str, ...]) -> None:
    """Add the hook to each agent's settings. Default: all that are found.

    Example: stepreel install claude-code
    """
    from recorder.actions import hooks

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
    from recorder.actions import hooks

    for agent, change in hooks.uninstall(folders(), agents):
        if change.changed:
            tell(f"{agent.title}: hook removed from {change.file}")
        elif agents:
            tell(f"{agent.title}: there was no hook.")
    tell(f"Your recordings stay in {folders().data}")


@click.command()
def sync() -> None:
    """Take in the spool and all history, and retry queued shares.

    Example: stepreel sync
    """
    from recorder.capture.history import import_history
    from recorder.errors import Problem
    from recorder.text import count

    archive = open_archive(current=False)
    if archive.marks.is_paused:
        tell("Recording is paused, so no files are read. `stepreel resume` ends the pause.")
    with _Progress() as advance:
        imported = archive.mending(lambda archive: import_history(archive, advance))
    tell(
        f"{count(imported.sessions, 'session')} taken in." if imported.sessions else "Nothing new."
    )
    if archive.folders.shares.exists():
        from recorder.actions import sharing

        for share in sharing.retry_queued(archive.folders, only_due=False):
            tell(sharing.outcome(share))
    if imported.failures:
        raise Problem(f"{count(imported.failures, 'file')} could not be taken in; see above.")


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Send no desktop notifications.")
def watch(quiet: bool) -> None:
    """Follow the agents, notify, and retry queued shares, without a window.

    Example: stepreel watch
    """
    from recorder.actions.attention import Summons, tell_desktop
    from recorder.actions.live import Live, News, Retried
    from recorder.capture.background import log

    def on_news(news: News | Retried | Summons) -> None:
        if isinstance(news, Retried):
            tell(news.outcome)
        elif isinstance(news, Summons):
            tell(f"{news.words} (session {news.session.id[:8]}).")
            if not quiet:
                threading.Thread(target=tell_desktop, args=[news.words], daemon=True).start()

    def on_notice(message: str) -> None:
        tell(message)
        log(folders(), message)

    tell("Watching. Ctrl-C stops it.")
    live = Live(folders(), on_news, on_notice)
    try:
        live.run()
    except KeyboardInterrupt:
        live.stop()


@click.command()
@click.argument("action", type=click.Choice(["install", "remove"]))
def service(action: str) -> None:
    """Have the system run `stepreel watch` while you are logged in, or no longer.

    Example: stepreel service install
    """
    from recorder.actions import service as system

    tell(system.install(folders()) if action == "install" else system.remove(folders()))


class _Progress:
    """A bar on a terminal; elsewhere a line every few seconds."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._told_at = 0.0

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            if done < total and time.monotonic() - self._told_at > 3:
                self._told_at = time.monotonic()
                tell(f"Importing, newest first: {done:,} of {total:,} sessions done")
            return
        if total and not self._bar:
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = "Importing, newest first", BarColumn(), MofNCompleteColumn()
            self._bar = Progress(*columns, console=console(stderr=True), transient=True)
            self._bar.add_task("")
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)


COMMANDS = install, uninstall, sync, watch, service
