"""forget, pause, resume, doctor and completion."""

import click

from recorder.cli import common
from recorder.cli.common import open_archive, tell, yes_option
from recorder.errors import Problem


@click.command()
@click.argument("session")
@yes_option
def forget(session: str, yes: bool) -> None:
    """Erase a session from stepreel for good. It is not imported again.

    Example: stepreel forget last
    """
    from recorder.actions import control, sessions

    archive = open_archive()
    found = sessions.find(archive, session)
    if not yes:
        common.need_terminal(f"Erasing session {found.id[:8]} needs your confirmation. Add --yes.")
        tell(f"Session {found.id[:8]}: {sessions.title_of(found)}")
        click.confirm("Erase it for good?", abort=True, err=True)
    remains = control.forget(archive, found.id)
    tell(f"Session {found.id[:8]} is erased. {remains}")


@click.command()
def pause() -> None:
    """Stop recording. What runs meanwhile is never imported.

    Example: stepreel pause
    """
    from recorder.actions import control

    began = control.pause(open_archive(current=False))
    tell(f"Recording is {'now' if began else 'already'} paused. `stepreel resume` ends the pause.")


@click.command()
def resume() -> None:
    """Record again after a pause.

    Example: stepreel resume
    """
    from recorder.actions import control
    from recorder.text import count

    ran = control.resume(open_archive(current=False))
    if ran is None:
        tell("Recording was not paused.")
    else:
        left_out = f" What {count(ran, 'session')} did meanwhile stays out." if ran else ""
        tell(f"Recording again.{left_out}")


@click.command()
@click.option("--online", is_flag=True, help="Also ask the destination whether the token works.")
@click.option("--mend", is_flag=True, help="Close open files, and repair the vault and the index.")
def doctor(online: bool, mend: bool) -> None:
    """Check the set-up, and name the remedy for each problem.

    Example: stepreel doctor
    """
    from recorder.actions.doctor import examine
    from recorder.text import count, one_line

    problems = 0
    for subject, finding in examine(common.folders(), tell, online=online, mend=mend):
        problems += bool(finding.remedy)
        line = f"{'✗' if finding.remedy else '✓'} {subject}: {finding.state}"
        common.print_text(one_line(line, 2000))
        if finding.remedy:
            common.print_text(f"  → {one_line(finding.remedy, 2000)}")
    if problems:
        raise Problem(f"{count(problems, 'problem')} found. Each is followed by its remedy.")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in a shell.

    Example: eval "$(stepreel completion bash)"
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "stepreel", "_STEPREEL_COMPLETE", f"{shell}_source")


COMMANDS = forget, pause, resume, doctor, completion
