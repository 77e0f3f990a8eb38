"""diff, undo, blame and digest."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import asdict

from recorder.agents import agent_title, title_of
from recorder.app import sessions, undo
from recorder.app.blame import Blamed, blame, what_git_knows
from recorder.app.digest import digest, digest_json, digest_markdown
from recorder.changes.diff import (
    Caveat,
    ChangedFile,
    Changes,
    caveat_lines,
    only_paths,
    with_own_line_ends,
)
from recorder.changes.patch import header_of, patch_of
from recorder.cli import common
from recorder.cli.common import filter_options, iso, json_option, local_time, tell
from recorder.cli.sessions import session_json
from recorder.index.changes import changes_of
from recorder.index.filters import Filter
from recorder.model import text
from recorder.model.sessions import Session
from recorder.model.text import one_line

_COLOURS = {"+": "green", "-": "red", "@": "cyan", "#": "yellow"}


@click.command()
@click.argument("session")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--turn", type=click.IntRange(1), metavar="N", help="Only that of the Nth prompt.")
@click.option("--stat", is_flag=True, help="Print only the files, and how much each changed.")
@json_option
def diff(session: str, paths: tuple[str, ...], turn: int | None, stat: bool, as_json: bool) -> None:
    """Print a session's net change, as a patch for `git apply`. It is not redacted.

    Example: stepreel diff last src --stat
    """
    found, changes = common.ask(lambda a: changes_of(a.index, sessions.find(a, session).id, turn))
    changes = only_paths(changes, found, paths) if paths else changes
    if as_json:
        files = [_file_json(found, file, stat) for file in changes.files]
        about = {"session": found.id, "turn": turn} | asdict(changes.net)
        common.print_json(about | {"reasons": _reasons_json(changes.gaps), "files": files})
    elif not changes.files:
        where = f" in {', '.join(paths)}" if paths else ""
        tell(f"{text.net(changes.net).capitalize()}{where}.")
        for line in caveat_lines(changes):
            tell(line)
    elif stat:
        common.print_text("\n".join(stat_lines(changes)))
    else:
        _print_patch(found, changes, with_outside=bool(paths))


def stat_lines(changes: Changes) -> Iterator[str]:
    rows = []
    for file in changes.files:
        one = file.diff
        name = f"{one.old_path} → {one.path}" if one.kind == "renamed" else one.path
        notes: list[str] = [] if one.kind == "modified" else [one.kind]
        if one.modes[0] != one.modes[1]:
            notes.append(f"mode {one.modes[0]:o} → {one.modes[1]:o}")
        if one.partial:
            notes.append("partial")
        if file.is_outside:
            notes.append("outside the project")
        size = f"+{one.lines.added:,} −{one.lines.removed:,}" if one.has_content else "?"
        rows.append((one_line(name), size, ", ".join(notes)))
    widths = [max((len(row[column]) for row in rows), default=0) for column in (0, 1)]
    yield from (f"{a:{widths[0]}} | {b:{widths[1]}}  {c}".rstrip() for a, b, c in rows)
    yield text.net(changes.net)
    yield from (f"  {line}" for line in caveat_lines(changes))


def _reasons_json(caveats: list[Caveat]) -> list[dict[str, str | None]]:
    return [
        {"reason": reason, "text": reason.words, "step": step.key if step else None}
        for reason, step in caveats
    ]


def _print_patch(session: Session, changes: Changes, *, with_outside: bool) -> None:
    lines = []
    if changes.may_lack_files:
        lines.append("# partial: commands may have changed more than is on record\n")
    lines += [f"# {line}\n" for line in caveat_lines(changes)]
    for file in changes.files:
        if file.is_outside and not with_outside:
            lines.append(f"# {one_line(file.diff.path)}: outside the project. Name it to see it\n")
        else:
            lines += patch_of(with_own_line_ends(session, file.diff))
    if sys.stdout.isatty():
        lines = [text.visible(line.replace("\r\n", "\n")) for line in lines]
        if not os.environ.get("NO_COLOR"):
            lines = [f"{click.style(line[:-1], _COLOURS.get(line[0]))}\n" for line in lines]
    click.echo("".join(lines).encode(), nl=False)


def _file_json(session: Session, file: ChangedFile, only_stat: bool) -> dict[str, Any]:
    one = with_own_line_ends(session, file.diff)
    about = {
        "path": one.path,
        "old_path": one.old_path,
        "status": one.kind,
        "added": one.lines.added,
        "removed": one.lines.removed,
        "partial": one.partial,
        "reasons": _reasons_json(file.caveats),
        "outside": file.is_outside,
    }
    if only_stat:
        return about
    hunks = [
        {"header": header_of(hunk), "step": step and step.key}
        for hunk in one.hunks
        for step in [file.step_of(hunk.lines)]
    ]
    return about | {"hunks": hunks, "patch": "".join(patch_of(one))}


@click.command("undo")
@click.argument("session")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--turn", type=click.IntRange(1), metavar="N", help="Only that of the Nth prompt.")
@click.option("--restore", type=click.IntRange(1), metavar="N", help="Take the Nth undo back.")
@common.yes_option
def undo_command(
    session: str, paths: tuple[str, ...], turn: int | None, restore: int | None, yes: bool
) -> None:
    """Reverse a session's change in its project, and keep all later work.

    It changes nothing unless it can do all of it. Example: stepreel undo last --turn 2
    """
    if restore and (paths or turn):
        raise click.UsageError("--restore takes a whole undo back, so give no turn or path.")
    request = undo.Request(common.find(session).id, turn, paths, restore)
    try:
        planned = common.ask(lambda archive: undo.prepare(archive, request))
        if not planned.writes:
            tell("No file of the project needs to change.")
            return
        common.print_text("\n".join(planned.lines()))
        if not yes:
            common.need_terminal("Nothing was changed. Without a terminal, add --yes.")
            click.confirm(f"Do this in {one_line(str(planned.root))}?", abort=True, err=True)
        undo.perform(
            common.open_archive(),
            planned,
            lambda command: common.print_text(f"To take this back: {command}"),
        )
    except undo.Refused as refusal:
        for line in refusal.details:
            tell(line)
        raise


@click.command("blame")
@click.argument("target")
@common.redacted_option
@json_option
def blame_command(target: str, redacted: bool, as_json: bool) -> None:
    """Name the session behind FILE:LINE, FILE:10-20, a FILE, a commit, or a pull request's link.

    It only reads from git. Example: stepreel blame src/cart.py:42
    """
    if redacted and as_json:
        raise click.UsageError("Give --redacted or --json, not both.")
    found = common.ask(lambda archive: blame(archive.index, target))
    if as_json:
        common.print_json([session_json(one.session) | _blame_json(one) for one in found])
    elif not found:
        tell("No recorded session shows evidence of that.")
        if known := what_git_knows(target):
            common.print_text("\n".join(["git says:", *(f"  {line}" for line in known)]))
    else:
        lines = [line for one in found for line in ("", *_blame_text(one))][1:]
        if redacted:
            common.print_for_an_agent([one.session for one in found], lines)
        else:
            common.print_text("\n".join(lines))


def _blame_text(one: "Blamed") -> Iterator[str]:
    session, step = one.session, one.step
    about = agent_title(session.agent), text.whereabouts(session)
    yield f"{session.id[:8]}  {one_line(title_of(session), 100)}"
    yield f"            {' · '.join(filter(None, about))}"
    if one.request:
        yield f"  Request:  {one_line(one.request)} (turn {one.turn})"
    yield f"  Step:     {local_time(step.at)}  {one_line(step.label, 100)}"
    yield f"  Evidence: {one_line('; '.join(one.evidence), 1000)}"


def _blame_json(one: "Blamed") -> dict[str, Any]:
    step = {"id": one.step.key, "at": iso(one.step.at), "label": one.step.label}
    return {
        "request": one.request or None,
        "turn": one.turn,
        "step": step,
        "evidence": one.evidence,
    }


@click.command("digest")
@click.option("--full", is_flag=True, help="Add requests, checks, files and commits.")
@json_option
@filter_options
def digest_command(full: bool, as_json: bool, wanted: Filter) -> None:
    """Print the day's work as Markdown, by project and branch. It is not redacted.

    Without --since or --until, it is the last day with any work.

    Example: stepreel digest --since yesterday
    """
    made = common.ask(lambda archive: digest(archive.index, wanted))
    if as_json:
        common.print_json([digest_json(group, iso) for group in made.groups])
    elif made.groups:
        common.print_text(digest_markdown(made, in_full=full))
    else:
        tell("No work is recorded for that.")
