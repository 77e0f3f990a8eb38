"""Searches the prompts, commands, answers and output of all sessions."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Literal

from recorder.index.database import Index
from recorder.index.filters import changers_of
from recorder.index.sessions import newest_first
from recorder.index.texts import SHORTEST_PART, Candidate, Part, Text, fold
from recorder.model import Value
from recorder.model.sessions import Session
from recorder.model.text import printable, well_formed

_TERM = re.compile(r'"([^"]*\S[^"]*)"|(\S+)')
_QUALIFIER = re.compile(r'(?<!\S)(project|branch|file):(?!//)(?:"([^"]*)"?|(\S*))')
_PRINTED = 7
_BEFORE, _AFTER = 30, 200

Snippet = list[tuple[str, bool]]
"""The pieces of one printable line, and whether each is a word that was asked for."""


class Hit(Value, frozen=True):
    session_id: str
    step: str
    part: Part
    at: float
    line: str
    """Printable, from a little before the first term."""


def terms_in(query: str) -> list[str]:
    """Words, and phrases in double quotes. No other character has a meaning."""
    found = _TERM.findall(fold(well_formed(query)))
    return list(dict.fromkeys(phrase or word for phrase, word in found))


def search(
    index: Index,
    query: str,
    *,
    each: int,
    sessions: int | None = None,
    among: Container[str] | None = None,
    only: Literal["prompts", "failures"] | None = None,
    is_stale: Callable[[], bool] = lambda: False,
) -> Iterator[Hit]:
    """Steps that have every term, at most `each` of so many `sessions`.

    Sessions with the terms in their title come first, then those that changed a file that a term
    names, then requests, and then all else. Among equals the newest comes first. With `only`,
    just the prompts or the output of failed checks are searched, and all are equals.
    """
    if not (terms := [_as_printed(index, term) for term in terms_in(query)]):
        return
    found: Counter[str] = Counter()
    seen = set()
    candidates = index.texts.candidates(terms)
    if only:
        candidates = [
            one for one in candidates if (one.is_asked if only == "prompts" else one.has_failure)
        ]
    else:
        _rank(index, candidates, terms)
    for id, number, *_ in candidates:
        if is_stale():
            return
        is_full = found[id] == each if id in found else len(found) == sessions
        if is_full or (among is not None and id not in among):
            continue
        for text in sorted(index.texts.block(number), key=lambda text: text.at)[::-1]:
            folded = fold(text.body) if _is_searched(text, only) else ""
            if terms[0] not in folded or not _has_all(folded, terms):
                continue
            # A hook and the transcript give the same answer under different keys.
            identity = id, text.body.strip() if text.part == "answer" else text.key
            if identity not in seen:
                seen.add(identity)
                found[id] += 1
                yield Hit(
                    session_id=id,
                    step=text.key,
                    part=text.part,
                    at=text.at,
                    line=_line(text, folded, terms[0]),
                )
                if found[id] == each:
                    break


def _is_searched(text: Text, only: str | None) -> bool:
    if text.inherited or text.part == "proposal":
        return False
    return text.part == "prompt" if only == "prompts" else text.is_failure or not only


def _rank(index: Index, candidates: list[Candidate], terms: list[str]) -> None:
    changers = {id for term in terms for id in changers_of(index, term)}
    asking = {one.session_id for one in candidates if one.is_asked}
    titled = {id for id, title in index.titles(asking) if _has_all(fold(title), terms)}
    candidates.sort(
        key=lambda one: (
            one.session_id not in titled,
            one.session_id not in changers,
            not one.is_asked,
        )
    )


def _has_all(folded: str, terms: list[str]) -> bool:
    return all(place_of(term, folded) >= 0 for term in terms)


def qualified(index: Index, query: str) -> tuple[str, list[Session] | None]:
    """The words without `project:`, `branch:` and `file:`, and the sessions that those leave."""
    if not (wanted := _QUALIFIER.findall(query)):
        return query, None
    sessions = newest_first(index)
    for kind, quoted, bare in wanted:
        if kind == "file" and (quoted or bare):
            ids = changers_of(index, well_formed(quoted or bare))
            sessions = [session for session in sessions if session.id in ids]
        elif kind != "file":
            names = [fold(s.branch if kind == "branch" else s.project.name) for s in sessions]
            part = fold(quoted or bare)
            fits = str.__eq__ if part and part in names else str.__contains__
            sessions = [s for s, name in zip(sessions, names, strict=True) if fits(name, part)]
    return _QUALIFIER.sub("", query).strip(), sessions


def made_by(index: Index, hash: str) -> list[tuple[str, str]]:
    """What git printed of each commit that this may be, and the session that made it."""
    hash = hash.lower()
    found = index.products(hash[:_PRINTED])
    return [(start, id) for start, id in found if start.startswith(hash) or hash.startswith(start)]


def _as_printed(index: Index, term: str) -> str:
    """Git prints only the start of a commit's hash, so that is what a longer one is found by."""
    is_hash = len(term) > _PRINTED and re.fullmatch("[0-9a-f]+", term)
    starts = [start for start, _ in made_by(index, term)] if is_hash else []
    return min([term, *starts], key=len)


def place_of(term: str, folded: str, start: int = 0) -> int:
    """Where a term stands, or -1. A short one may end inside an ASCII word, but not begin there."""
    if len(term) >= SHORTEST_PART:
        return folded.find(term, start)
    while (place := folded.find(term, start)) > 0:
        pair = folded[place - 1 : place + 1]
        if not (pair.isascii() and pair.isalnum()):
            break
        start = place + 1
    return place


def _line(text: Text, folded: str, term: str) -> str:
    first = place_of(term, folded)
    line_start = folded.rfind("\n", 0, first) + 1
    start, end = max(first - _BEFORE, line_start), first + len(term) + _AFTER
    line = " ".join(printable(text.body[start:end]).split())
    return f"…{line}" if start > line_start else line


def highlighted(line: str, terms: Sequence[str]) -> Snippet:
    folded, spans = fold(line), []
    for term in terms:
        place = place_of(term, folded)
        while place >= 0:
            spans.append((place, place + len(term)))
            place = place_of(term, folded, place + len(term))
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [(line[done:start], False), (line[max(start, done) : end], True)]
        done = max(done, end)
    return [piece for piece in [*pieces, (line[done:], False)] if piece[0]]
