"""list and show."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import click
from msgspec.structs import asdict

from recorder.agents import agent_title, resume_command, title_of
from recorder.app import sessions
from recorder.app.sessions import mark_seen, way_to_resume
from recorder.cli import common
from recorder.cli.common import filter_options, iso, json_option, local_time, open_archive, tell
from recorder.index.filters import Filter
from recorder.index.sessions import newest_first, said_in
from recorder.model import text
from recorder.model.checks import Check, Tests
from recorder.model.sessions import Session
from recorder.model.steps import Step


@click.command("list")
@json_option
@filter_options
def list_sessions(as_json: bool, wanted: Filter) -> None:
    """List sessions, newest first.

    Example: stepreel list --since 7d --tests failed
    """
    sessions = common.ask(lambda archive: newest_first(archive.index, wanted))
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
@click.option("--conversation", is_flag=True, help="Print all that was said, as Markdown.")
@json_option
def show(session: str, conversation: bool, as_json: bool) -> None:
    """Print a session's private timeline.

    Example: stepreel show last
    """
    if conversation and as_json:
        raise click.UsageError("Give --conversation or --json, not both.")
    found, steps = common.ask(lambda archive: sessions.timeline(archive, session))
    if conversation:
        common.print_text("\n\n".join(_conversation(found, steps)))
        return
    if as_json:
        common.print_json(session_json(found) | {"timeline": list(map(_step_json, steps))})
        return

    resume, note = way_to_resume(open_archive(), found)
    mark_seen(open_archive().folders, found)
    lines = [
        title_of(found),
        " · ".join([text.shown_state(found)[1], agent_title(found.agent), *text.facts(found)]),
        *([" · ".join(delivered)] if (delivered := text.delivered(found)) else []),
        *([text.why_stopped(found.stop)] if found.stop else []),
        *filter(None, [text.waits_for(found), note]),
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


def _conversation(session: Session, steps: Sequence[Step]) -> Iterator[str]:
    spoken = [step for step in steps if step.kind in ("prompt", "message")]
    said = common.ask(lambda archive: said_in(archive.index, session.id, spoken))
    yield f"# {title_of(session)}"
    for is_person, run in groupby(steps, lambda step: step.kind == "prompt"):
        own = list(run)
        who = "You" if is_person else agent_title(session.agent)
        yield f"## {who}, {local_time(own[0].at)}{' (rewound)' if own[0].rewound else ''}"
        for is_spoken, alike in groupby(own, lambda step: step.key in said):
            if is_spoken:
                yield from (said[step.key].strip() for step in alike)
            else:
                yield "\n".join(
                    f"    {text.symbol(s)} {text.one_line(s.label, 100)}" for s in alike
                )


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
        "question": session.question or None,
        "usage_limit": None if session.limit is None else {"resets": session.limit or None},
        "verdict": session.verdict,
        "checks": list(map(check_json, session.checks)),
        "untested": session.is_untested,
        "finding_count": len(session.findings),
        "started_at": iso(session.started_at),
        "ended_at": iso(session.ended_at),
        "worked_seconds": round(totals.worked_seconds),
        "steps": totals.tool_calls,
        "tests": _tests_json(totals.tests),
        "had_failing_tests": totals.tests_failed,
        "commits": session.commits,
        "pull_requests": session.pull_requests,
        "changes": asdict(session.net),
        "plan": asdict(session.plan) if session.plan else None,
        "cost_usd": totals.cost_usd,
        "resume": resume_command(session),
        "tokens": {model: asdict(usage) for model, usage in totals.usage},
    }


def check_json(check: Check) -> dict[str, Any]:
    return {
        "kind": check.kind,
        "tool": check.tool,
        "standing": check.standing,
        "tests": _tests_json(check.tests),
        "changed_since": check.changed_since,
        "skipped": check.tests.skipped if check.tests else 0,
        "scope": "subset" if check.is_subset else "whole",
        "already_failing": check.already_failing,
    }


def _tests_json(tests: Tests | None) -> dict[str, int] | None:
    return {"passed": tests.passed, "failed": tests.failed} if tests else None


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "id": step.key,
        "at": iso(step.at),
        "kind": step.kind,
        "label": step.label,
        "status": step.status,
        "seconds": step.seconds,
        "tests": _tests_json(step.tests),
        "depth": step.depth,
        "rewound": step.rewound,
    }
