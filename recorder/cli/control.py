"""forget, pause and resume."""

import click

from recorder.actions import control, sessions
from recorder.cli import common
from recorder.cli.common import open_archive, tell, yes_option
from recorder.text import count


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
        tell(f"Session {id[:8]}: {sessions.title_of(found) if found else 'it has no steps'}")
        click.confirm("Erase it for good?", abort=True, err=True)
    remains = open_archive().mending(lambda archive: control.forget(archive, id))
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
    remains = open_archive().mending(lambda archive: control.forget_excluded(archive, [*reasons]))
    tell(f"{number} erased. {remains}")


@click.command()
def pause() -> None:
    """Stop recording. What runs meanwhile is never imported.

    Example: stepreel pause
    """
    began = open_archive().mending(control.pause)
    tell(f"Recording is {'now' if began else 'already'} paused. `stepreel resume` ends the pause.")


@click.command()
def resume() -> None:
    """Record again after a pause.

    Example: stepreel resume
    """
    ran = open_archive().mending(control.resume)
    if ran is None:
        tell("Recording was not paused.")
    else:
        left_out = f" What {count(ran, 'session')} did meanwhile stays out." if ran else ""
        tell(f"Recording again.{left_out}")
