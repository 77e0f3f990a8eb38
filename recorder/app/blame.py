"""Names the sessions behind a line, a file, a commit or a pull request. It does not guess."""

import os
import re
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from recorder.changes.blame import MAX_SESSIONS, BlameSearch, Clue, Clues, Records, within
from recorder.changes.git import Repository
from recorder.index.database import Index
from recorder.index.edits import edits_to
from recorder.index.filters import date_of
from recorder.index.search import made_by
from recorder.index.sessions import detail_of, with_steps
from recorder.model.prompts import is_assent
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.model.text import one_line
from recorder.system.errors import Problem
from recorder.system.files import as_on_disk

_LINK = re.compile(
    r"<?(https?://[^/]+/(\S+?)(?:/-)?/(?:pulls?|merge_requests)/(\d{1,9}))(?:[/#?>]\S*)?"
)
_LINE = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|(?::\d+)?:?)")
_MAX_LINES = 500


class Blamed(NamedTuple):
    session: Session
    step: Step
    request: str
    turn: int
    evidence: list[str]


class _IndexedRecords:
    """The index, as `changes.blame` asks for it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.session = index.session
        self.active_at = index.active_at
        self.products = index.products
        self.edits_to = partial(edits_to, index.database)
        self.changed = index.files_changed

    def steps(self, id: str) -> list[Step]:
        return with_steps(self._index, id)[1]

    def command_of(self, id: str, step: Step) -> str:
        return detail_of(self._index, id, step).get("input", "")

    def made_by(self, hash: str) -> list[tuple[str, str]]:
        return made_by(self._index, hash)


def blame(index: Index, target: str) -> list[Blamed]:
    found = (
        _blamed(index, id, clue)
        for id, clue in _clues(_IndexedRecords(index), target.strip()).items()
    )
    return list(islice(filter(None, found), MAX_SESSIONS))


def _clues(records: Records, target: str) -> Clues:
    if link := _LINK.fullmatch(target):
        return BlameSearch(records, Path.cwd()).pull_request(link[1], link[2], int(link[3]))
    place = None if os.path.lexists(target) else _LINE.fullmatch(target)
    file = as_on_disk(place[1] if place else target)
    if not target or file.is_dir():
        raise Problem("Give a file, FILE:LINE, a commit, or the link of a pull request.")
    search = BlameSearch(records, next(folder for folder in file.parents if folder.is_dir()))
    if file.is_file():
        return search.lines(file, _numbers(place)) if place else search.file(file)
    here = BlameSearch(records, Path.cwd())
    if not place and (commit := here.repository.commit(target)):
        return here.commit(commit)
    if re.fullmatch(r"[0-9a-fA-F]{4,64}", target):
        return here.printed(target)
    if not place and (clues := search.file(file)):  # It may have been deleted.
        return clues
    raise Problem(f"{one_line(target, 100)!r} is neither a file nor a commit here.")


def _numbers(place: re.Match[str]) -> range:
    numbers = range(int(place[2]), int(place[3] or place[2]) + 1)
    if not 0 < len(numbers) <= _MAX_LINES:
        raise Problem(f"Give a range from a line to a later one, of at most {_MAX_LINES} lines.")
    return numbers


def what_git_knows(target: str) -> list[str]:
    """The commits behind a line or a range, each in a line. Nothing for any other target."""
    place = None if os.path.lexists(target) else _LINE.fullmatch(target.strip())
    if not (place and (file := as_on_disk(place[1])).is_file()):
        return []
    repository, numbers = Repository(file.parent), within(file, _numbers(place))
    lines = repository.blame(str(file), numbers[0], numbers[-1])
    told = (
        f"{line.commit[:7]}  {line.author}, {date_of(line.committed_at)}: {line.subject}"
        if line.commit
        else "It is not committed yet."
        for line in lines
    )
    return list(dict.fromkeys(map(one_line, told)))


def _blamed(index: Index, id: str, clue: Clue) -> Blamed | None:
    session, steps = with_steps(index, id)
    place = next((at for at in reversed(range(len(steps))) if clue.is_it(steps[at])), None)
    if place is None:
        return None
    prompts = [step for step in steps[:place] if step.opens_turn]
    return Blamed(
        session=session,
        step=steps[place],
        request=_request(index, id, prompts),
        turn=len(prompts),
        evidence=clue.evidence,
    )


def _request(index: Index, id: str, prompts: list[Step]) -> str:
    """The last that says more than to go on."""
    asked = [step for step in prompts if not is_assent(step.label)] or prompts
    return detail_of(index, id, asked[-1]).get("prompt", asked[-1].label) if asked else ""
