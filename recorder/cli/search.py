"""search."""

import os
import sys
from collections.abc import Iterator

import click

from recorder.agents import title_of
from recorder.cli import common
from recorder.cli.common import filter_options, iso, json_option, local_time, tell
from recorder.cli.sessions import session_json
from recorder.index.filters import Filter
from recorder.index.search import Hit, highlighted, search, terms_in
from recorder.index.sessions import session_of
from recorder.ingest.archive import Archive
from recorder.model.sessions import Session
from recorder.model.text import one_line

_SCREENFUL = 20


@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("words", nargs=-1, required=True, metavar="WORDS")
@json_option
@click.option(
    "--matches", type=click.IntRange(1), default=1, metavar="N", help="Show up to N a session."
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"Show the first N sessions, or all for 0. Default: {_SCREENFUL}, or all with --json.",
)
@filter_options
def search_command(
    words: tuple[str, ...], as_json: bool, matches: int, limit: int | None, wanted: Filter
) -> None:
    """Search the prompts, commands, answers and output of all sessions.

    A step matches if it has every word, whole or as a part. "Double quotes" make a phrase.

    Example: stepreel search discount rounding
    """
    query = " ".join(words)
    if limit is None and not as_json:
        limit = _SCREENFUL

    def find(archive: Archive) -> list[tuple[Session, list[Hit]]]:
        hits: dict[str, list[Hit]] = {}
        one_more = limit + 1 if limit else None
        among = None if wanted == Filter() else wanted.ids(archive.index)
        for hit in search(archive.index, query, each=matches, sessions=one_more, among=among):
            hits.setdefault(hit.session_id, []).append(hit)
        sessions = filter(None, (session_of(archive.index, id) for id in hits))
        return [(session, hits[session.id]) for session in sessions]

    found = common.ask(find)
    shown = found[: limit or None]
    if as_json:
        common.print_json([session_json(s) | {"matches": _hits_json(hits)} for s, hits in shown])
    elif shown:
        common.print_text("\n".join(line for pair in shown for line in _hits_text(*pair, query)))
    else:
        tell("Nothing matches.")
    if len(found) > len(shown):
        tell("More sessions match. `--limit 0` shows them all.")


def _hits_text(session: Session, hits: list[Hit], query: str) -> Iterator[str]:
    terms = terms_in(query) if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else []
    about = local_time(session.ended_at), one_line(session.project.name, 30)
    yield "  ".join([session.id[:8], *about, one_line(title_of(session), 80)])
    for hit in hits:
        pieces = (click.style(p, bold=True) if on else p for p, on in highlighted(hit.line, terms))
        yield f"  {hit.part:>6}: {''.join(pieces)}"


def _hits_json(hits: list[Hit]) -> list[dict[str, str]]:
    return [{"step": h.step, "at": iso(h.at), "in": h.part, "text": h.line} for h in hits]
