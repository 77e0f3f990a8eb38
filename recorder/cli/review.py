"""review."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import asdict

from recorder.agents import agent_title, title_of
from recorder.app import sessions
from recorder.app.branches import Branch, branch_in
from recorder.app.review import Found, Review, review_of
from recorder.cli import common
from recorder.cli.changes import stat_lines
from recorder.cli.common import iso, json_option, local_time, tell
from recorder.cli.sessions import check_json, session_json
from recorder.ingest.archive import Archive
from recorder.model import text
from recorder.model.sessions import Net

_SHOWN_REQUESTS = 12
_COLOURS = {text.FLAG: "yellow", text.DOUBT: "yellow", "✓": "green", "✗": "red"}


@click.command("review")
@click.argument("session", required=False)
@click.option("--branch", metavar="B", help="All sessions on this branch, as one whole.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "md"]),
    default="text",
    help="md is redacted text for a pull request.",
)
@click.option("--check", is_flag=True, help="Exit with 1 if there are findings.")
@common.redacted_option
@json_option
def review_command(
    session: str | None, branch: str | None, form: str, check: bool, redacted: bool, as_json: bool
) -> None:
    """Print what to know before merging: the requests, the changes, the checks and the findings.

    Without SESSION or --branch, it takes the branch that is checked out.

    Example: stepreel review --check
    """
    if session is not None and branch is not None:
        raise click.UsageError("Give a session or --branch, not both.")
    if as_json + (form == "md") + redacted > 1:
        raise click.UsageError("Give only one of --json, --format md and --redacted.")

    def build(archive: Archive) -> Review | Branch:
        if check and archive.index.import_progress.is_short:
            # A script reads only the exit status, so the answer must be whole.
            from recorder.ingest.history import import_history

            tell("Finishing the import first, since --check needs every session.")
            import_history(archive)
        if session is not None:
            return review_of(archive, sessions.find(archive, session))
        found = branch_in(archive.index, os.getcwd(), branch)
        return review_of(archive, found) if found.sessions else found

    if isinstance(review := common.ask(build), Branch):
        tell(f"No session is recorded on the branch {review.name}, so there is nothing to review.")
        if as_json:
            empty: dict[str, Any] = {key: [] for key in ("sessions", "checks", "findings")}
            common.print_json({"branch": review.name, "changes": asdict(Net())} | empty)
        return
    if as_json:
        common.print_json(_as_json(review))
    elif form == "md":
        from recorder.app.reports import pull_request_text  # The redactor is slow to import.

        common.print_text(common.ask(lambda archive: pull_request_text(archive, review)).rstrip())
    elif redacted:
        common.print_for_an_agent(review.sessions, list(_as_text(review)))
    else:
        common.print_text("\n".join(map(_coloured, _as_text(review))))
    if check and review.findings:
        click.get_current_context().exit(1)


def _as_text(review: Review) -> Iterator[str]:
    last = review.sessions[-1]
    agents = text.listed(list(dict.fromkeys(agent_title(s.agent) for s in review.sessions)))
    about = [] if review.branch else [last.id[:8], text.whereabouts(last)]
    yield from (review.heading, " · ".join(filter(None, [*about, agents])))
    yield from ("", review.answer)
    for found in review.findings:
        session, step = found.place
        where = f"{session.id[:8]} " if review.sessions[1:] else ""
        yield from ("", f"{text.FLAG} {found.statement}")
        label = "the agent's words" if found.quote else text.one_line(found.label, 100)
        yield f"    {where}{local_time(step.at, '%b %d %H:%M:%S')}  {label}"
        yield from (f"    {line}" for line in found.lines)
    yield from ("", "Checks")
    for check, course, _ in review.courses:
        yield f"  {text.check_line(check)}"
        yield from [f"      {course}"] if course else []
    yield from [] if review.courses else ["  No check is on record."]
    yield from ("", "Asked")
    for (session, _), words in review.requests[:_SHOWN_REQUESTS]:
        yield f"  {f'{session.id[:8]} ' if review.sessions[1:] else ''}› {words}"
    if (more := len(review.requests) - _SHOWN_REQUESTS) > 0:
        yield f"  and {text.count(more, 'more request')}"
    yield from ("", "Changed", *(f"  {review.mask(line)}" for line in stat_lines(review.changes)))
    yield from ("", *map(text.as_message, review.notes)) if review.notes else ()


def _coloured(line: str) -> str:
    colour = _COLOURS.get(line.lstrip()[:1]) if not line.startswith("    ") else None
    is_plain = os.environ.get("NO_COLOR") or not sys.stdout.isatty()
    return line if is_plain or not colour else click.style(line, colour)


def _as_json(review: Review) -> dict[str, Any]:
    return {
        "branch": review.branch or None,
        "verdict": review.verdict,
        "sessions": [
            session_json(session) | {"title": review.mask(title_of(session))}
            for session in review.sessions
        ],
        "requests": [
            {"session": session.id, "step": step.key, "text": words}
            for (session, step), words in review.requests
        ],
        "checks": [check_json(c.check) | {"course": c.words or None} for c in review.courses],
        "changes": asdict(review.changes.net),
        "files": [file.diff.path for file in review.changes.files if not file.is_outside],
        "findings": list(map(_finding_json, review.findings)),
        "notes": review.notes,
    }


def _finding_json(found: Found) -> dict[str, Any]:
    session, step = found.place
    return {
        "kind": found.finding.kind,
        "text": found.statement,
        "session": session.id,
        "step": step.key,
        "at": iso(step.at),
        "label": found.label,
        "files": found.files,
        "lines": found.lines,
        "quote": found.quote or None,
    }
