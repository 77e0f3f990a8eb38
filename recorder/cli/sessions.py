"""list, show and export."""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recorder.cli import common
from recorder.cli.common import iso, json_option, local_time, open_archive, tell

if TYPE_CHECKING:
    from recorder.model import Session, Step

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def _seconds(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([mhdw])", (value or "").strip().lower())
    if value is not None and not found:
        raise click.BadParameter("give a number and m, h, d or w, such as 7d.")
    return float(found[1]) * _UNITS[found[2]] if found else None


@click.command("list")
@json_option
@click.option("--agent", metavar="A", help="Only this agent's.")
@click.option("--project", metavar="P", help="Only this project's, by name or folder.")
@click.option("--since", metavar="7d", callback=_seconds, help="Only those active this recently.")
@click.option("--tests", type=click.Choice(["failed"]), help="Only those where a test run failed.")
def list_sessions(
    as_json: bool, agent: str | None, project: str | None, since: float | None, tests: str | None
) -> None:
    """List sessions, newest first.

    Example: stepreel list --since 7d --tests failed
    """
    from recorder import text
    from recorder.actions.sessions import newest_first, title_of

    folder = str(Path(project).expanduser().resolve()) if project else None
    sessions = [
        session
        for session in newest_first(open_archive())
        if agent in (None, session.agent)
        and (project in (None, session.project.name) or folder == session.project.root)
        and (since is None or session.ended_at >= time.time() - since)
        and (not tests or session.totals.tests_failed)
    ]
    if as_json:
        common.print_json([_session_json(session) for session in sessions])
    elif not sessions:
        tell("No sessions. `stepreel sync` imports history, and `stepreel install` records live.")
    else:
        headings = "ID", "Active", "State", "Agent", "Project", "Steps", "Tests", "Cost", "Title"
        table = common.table(*headings, wide="Title")
        for session in sessions:
            table.add_row(
                session.id[:8],
                text.age(time.time() - session.ended_at),
                text.state(session.state),
                session.agent,
                text.one_line(session.project.name, 20),
                f"{session.totals.tool_calls:,}",
                text.counts(session.totals.tests) if session.totals.tests else "",
                text.cost(session.totals),
                text.one_line(title_of(session), 100),
            )
        common.print_table(table)


@click.command()
@click.argument("session")
@json_option
def show(session: str, as_json: bool) -> None:
    """Print a session's private timeline.

    Example: stepreel show last
    """
    from recorder import text
    from recorder.actions import sessions
    from recorder.timeline.sessions import nested

    archive = open_archive()
    found, steps = sessions.with_steps(archive, sessions.find(archive, session).id)
    steps = list(nested(steps))
    if as_json:
        common.print_json(_session_json(found) | {"timeline": list(map(_step_json, steps))})
        return
    lines = [
        sessions.title_of(found),
        " · ".join([text.state(found.state), sessions.agent_title(found), *text.facts(found)]),
        *([f"Resume: {resume}"] if (resume := sessions.resume_command(found)) else []),
        "",
    ]
    for step in steps:
        took = text.duration(step.seconds) if step.seconds is not None else ""
        note = ", ".join(filter(None, [text.step_note(step), took]))
        line = (
            f"{local_time(step.at, '%H:%M:%S')}  {'  ' * step.depth}{text.mark(step)} {step.label}"
        )
        lines.append(f"{line}  ({note})" if note else line)
    common.print_text("\n".join(lines))


@click.command()
@click.argument("session")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def export(session: str, folder: Path) -> None:
    """Write a session's raw files to DIR, byte for byte. They are not redacted.

    Example: stepreel export last ./raw
    """
    from recorder.actions import sessions

    archive = open_archive()
    for path in sessions.export(archive, sessions.find(archive, session), folder):
        click.echo(path)


def _session_json(session: "Session") -> dict[str, Any]:
    from msgspec.structs import asdict

    from recorder.actions.sessions import resume_command, title_of

    totals = session.totals
    return {
        "id": session.id,
        "agent": session.agent,
        "agent_session_id": session.agent_session_id,
        "project": session.project.name,
        "folder": session.project.root,
        "title": title_of(session),
        "state": session.state,
        "started_at": iso(session.started_at),
        "ended_at": iso(session.ended_at),
        "worked_seconds": round(totals.worked_seconds),
        "steps": totals.tool_calls,
        "tests": asdict(totals.tests) if totals.tests else None,
        "had_failing_tests": totals.tests_failed,
        "cost_usd": totals.cost_usd,
        "resume": resume_command(session),
        "tokens": {model: asdict(usage) for model, usage in totals.usage},
    }


def _step_json(step: "Step") -> dict[str, Any]:
    from msgspec.structs import asdict

    return {
        "id": step.key,
        "at": iso(step.at),
        "kind": step.kind,
        "label": step.label,
        "status": step.status,
        "seconds": step.seconds,
        "tests": asdict(step.tests) if step.tests else None,
        "depth": step.depth,
    }


COMMANDS = list_sessions, show, export
