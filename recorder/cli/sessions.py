"""list and show."""

import time
from typing import Any

import click
from msgspec.structs import asdict

from recorder import text
from recorder.actions import sessions
from recorder.actions.filters import Filter
from recorder.actions.sessions import newest_first, resume_command, title_of
from recorder.cli import common
from recorder.cli.common import iso, json_option, local_time, open_archive, tell
from recorder.cli.filters import filter_options
from recorder.model import Session, Step


@click.command("list")
@json_option
@filter_options
def list_sessions(as_json: bool, wanted: Filter) -> None:
    """List sessions, newest first.

    Example: stepreel list --since 7d --tests failed
    """
    sessions = wanted.apply(common.ask(newest_first))
    if as_json:
        common.print_json([session_json(session) for session in sessions])
    elif not sessions:
        tell("No sessions. `stepreel sync` imports history, and `stepreel install` records live.")
    else:
        headings = "ID", "Active", "State", "Agent", "Project", "Steps", "Lines", "Tests", "Cost"
        rows = [
            (
                session.id[:8],
                text.age(time.time() - session.ended_at),
                text.shown_state(session)[1],
                session.agent,
                text.place(session, 20),
                f"{session.totals.tool_calls:,}",
                text.net_lines(session.net),
                text.counts(session.totals.tests) if session.totals.tests else "",
                text.cost(session.totals),
                text.one_line(title_of(session), 100),
            )
            for session in sessions
        ]
        common.print_table([(*headings, "Title"), *rows])


@click.command()
@click.argument("session")
@json_option
def show(session: str, as_json: bool) -> None:
    """Print a session's private timeline.

    Example: stepreel show last
    """
    found, steps = common.ask(lambda archive: sessions.timeline(archive, session))
    if as_json:
        common.print_json(session_json(found) | {"timeline": list(map(_step_json, steps))})
        return
    from recorder.actions.board import mark_seen  # Deferred: `list` needs none of these.
    from recorder.actions.restoring import way_to_resume

    resume, note = way_to_resume(open_archive(), found)
    mark_seen(open_archive().folders, found)
    lines = [
        sessions.title_of(found),
        " · ".join(
            [text.shown_state(found)[1], sessions.agent_title(found.agent), *text.facts(found)]
        ),
        *([" · ".join(delivered)] if (delivered := text.delivered(found)) else []),
        *([text.why_stopped(found.stop)] if found.stop else []),
        *([note] if note else []),
        *([f"Resume: {resume}"] if resume else []),
        "",
    ]
    turn, has_turns = 0, sum(step.opens_turn for step in steps) > 1
    for step in steps:
        turn += step.opens_turn
        took = text.duration(step.seconds) if step.seconds is not None else ""
        number = f"turn {turn}" if step.opens_turn and has_turns else ""
        note = ", ".join(filter(None, [number, text.step_note(step), took]))
        at = local_time(step.at, "%H:%M:%S")
        line = f"{at}  {'  ' * step.depth}{text.symbol(step)} {step.label}"
        lines.append(f"{line}  ({note})" if note else line)
    common.print_text("\n".join(lines))


def session_json(session: Session) -> dict[str, Any]:

    totals = session.totals
    return {
        "id": session.id,
        "agent": session.agent,
        "agent_session_id": session.agent_session_id,
        "project": session.project.name,
        "folder": session.project.root,
        "machine": session.machine or None,
        "branch": session.branch or None,
        "title": title_of(session),
        "state": session.state,
        "recording_stopped": text.why_stopped(session.stop) if session.stop else None,
        "verdict": session.verdict,
        "checks": [
            asdict(check) | {"tests": asdict(check.tests) if check.tests else None}
            for check in session.checks
        ],
        "started_at": iso(session.started_at),
        "ended_at": iso(session.ended_at),
        "worked_seconds": round(totals.worked_seconds),
        "steps": totals.tool_calls,
        "tests": asdict(totals.tests) if totals.tests else None,
        "had_failing_tests": totals.tests_failed,
        "commits": session.commits,
        "pull_requests": session.pull_requests,
        "changes": asdict(session.net),
        "plan": asdict(session.plan) if session.plan else None,
        "cost_usd": totals.cost_usd,
        "resume": resume_command(session),
        "tokens": {model: asdict(usage) for model, usage in totals.usage},
    }


def _step_json(step: Step) -> dict[str, Any]:

    return {
        "id": step.key,
        "at": iso(step.at),
        "kind": step.kind,
        "label": step.label,
        "status": step.status,
        "seconds": step.seconds,
        "tests": asdict(step.tests) if step.tests else None,
        "depth": step.depth,
        "rewound": step.rewound,
    }
