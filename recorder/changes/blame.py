"""Weighs what ties a session to a line, a file, a commit or a pull request of one repository."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from recorder.changes.git import BlamedLine, Commit, Repository
from recorder.changes.line_matches import (
    CLOCKS_DIFFER,
    EditRecords,
    Key,
    LineMatch,
    matches,
    weighed,
)
from recorder.model.paths import file_name, is_same_file
from recorder.model.sessions import Session
from recorder.model.steps import Step, Verb
from recorder.model.text import count, one_line
from recorder.system.errors import Problem
from recorder.system.projects import project_at

MAX_SESSIONS = 20

_NEIGHBOURS = 6
_TELLING = 12
"""The weight of a line that is unlikely to be written twice in one file by chance."""
_SURE, _SURE_ELSEWHERE = 120, 60
"""The least that names one more session, and one from a project of another name."""
_SHARE = 0.3
"""Together the sessions must account for this much of a commit."""
_FRESH_SECONDS, _FRESH, _FRESH_SHARE = 4 * 3600, 36, 0.05
_MOST_OF_A_FILE = 3000
"""No file weighs more, or a generated one would outweigh all that was written."""
_COMMITTING_SECONDS = 5
_MAX_FILE_BYTES = 8 << 20

IsIt = Callable[[Step], object]


@dataclass
class Clue:
    is_it: IsIt
    """Tells the step. The last that it fits is the one."""
    evidence: list[str] = field(default_factory=list)


Clues = dict[str, Clue]
"""They are kept by session, the best first."""


class Records(EditRecords, Protocol):
    """What blame needs to know of the recorded sessions. The index has it."""

    def session(self, id: str) -> Session | None: ...

    def steps(self, id: str) -> list[Step]: ...

    def command_of(self, id: str, step: Step) -> str: ...

    def active_at(self, moment: float, margin: float) -> list[str]: ...

    def products(self, start: str) -> list[tuple[str, str]]:
        """The commits and pull requests that start so, each with the session that made it."""

    def made_by(self, hash: str) -> list[tuple[str, str]]:
        """What git printed of each commit that this may be, and the session that made it."""

    def changed(self, name: str) -> list[tuple[str, str]]:
        """The session and the path of each file of this name that was left different."""


class BlameSearch:
    def __init__(self, records: Records, folder: Path) -> None:
        self._records = records
        self.repository = Repository(folder)
        self._project = project_at(str(self.repository.root))

    def pull_request(self, link: str, repository: str, number: int) -> Clues:
        clues: Clues = {}
        for product, id in self._records.products(link):
            if product == link.lower():
                clues[id] = Clue(
                    lambda step: step.action and link.lower() in map(str.lower, step.action.links),
                    ["it opened the pull request"],
                )
        merge = self.repository.merge_of(link.split("/")[2], repository, number)
        if merge and (commit := self.repository.commit(merge)):
            _join(clues, self.commit(commit))
        return clues

    def printed(self, hash: str) -> Clues:
        return {
            id: Clue(_printed(start), [f"it made commit {start}"])
            for start, id in self._records.made_by(hash)
        }

    def commit(self, commit: Commit) -> Clues:
        weights: dict[Key, float] = {}
        for path, lines in commit.lines.items():
            own = weighed(path, lines)
            scale = min(_MOST_OF_A_FILE / max(sum(own.values()), 1), 1)
            weights |= {key: weight * scale for key, weight in own.items()}
        made = self.printed(commit.hash) | self._committing(commit)
        candidates, clues = matches(self._records, weights, commit.committed_at), Clues()
        left, total, certain = dict(weights), sum(weights.values()), set(made)
        while candidates and len(clues) < MAX_SESSIONS:
            # Each is judged by the lines that no better one accounts for.
            best = max(candidates, key=lambda m: (m.weight(left), m.session in made, self._age(m)))
            weight = best.weight(left)
            if weight < _TELLING and not (weight and best.session in made):
                break
            candidates.remove(best)
            is_enough = weight >= min(_SURE, total * _SHARE) and self._may_be(best, weight)
            # Work from just before the commit is seldom someone's old lines that recur.
            is_fresh = 0 <= commit.authored_at + CLOCKS_DIFFER - best.last_at < _FRESH_SECONDS
            is_fresh = is_fresh and weight >= max(_FRESH, total * _FRESH_SHARE)
            if (is_fresh and self._may_be(best, weight + _FRESH)) or best.session in made:
                certain.add(best.session)
            if is_enough or best.session in certain:
                clues[best.session] = _wrote(best, weights, "the commit changed")
                left = {key: value for key, value in left.items() if key not in best.edits}
        if sum(left.values()) > total * (1 - _SHARE):  # Some lines are always someone's old ones.
            clues = {id: clue for id, clue in clues.items() if id in certain}
        _join(clues, made)
        return dict(sorted(clues.items(), key=lambda pair: pair[0] not in made))

    def lines(self, file: Path, numbers: range) -> Clues:
        """Each session comes with the first of these lines that it wrote."""
        clues = Clues()
        for number in within(file, numbers):
            own = self.line(file, number)
            clues |= {id: clue for id, clue in own.items() if id not in clues}
        return clues

    def line(self, file: Path, number: int) -> Clues:
        path, lines = self._path(file), _lines_of(file)
        if not 1 <= number <= len(lines):
            raise Problem(f"{one_line(path, 100)} has {count(len(lines), 'line')}.")
        first, last = max(number - _NEIGHBOURS, 1), min(number + _NEIGHBOURS, len(lines))
        near = self.repository.blame(path, first, last)
        if len(near) != last - first + 1:
            near = [BlamedLine(text) for text in lines[first - 1 : last]]
        own, clues = near[number - first], Clues()
        alike = [f"+{line.text}" for line in near if line.commit == own.commit]
        for name in dict.fromkeys([own.path or path, path]):
            weights, [(key, weight)] = weighed(name, alike), weighed(name, [f"+{own.text}"]).items()
            # A short line, or one that the file has twice, needs its neighbours as witnesses.
            is_telling = (
                weight >= _TELLING and list(map(str.strip, lines)).count(own.text.strip()) < 2
            )
            needed = weight if is_telling else max(min(_SURE_ELSEWHERE, sum(weights.values())), 2)
            found = [m for m in matches(self._records, weights, own.committed_at) if key in m.edits]
            for match in sorted(found, key=lambda m: (-m.weight(weights), -m.edits[key].at)):
                if (
                    not clues
                    and (sum_ := match.weight(weights)) >= needed
                    and self._may_be(match, sum_)
                ):
                    clues[match.session] = _wrote_line(match, key, own)
        return clues

    def file(self, file: Path) -> Clues:
        path = self._path(file)
        lines = [f"+{line}" for line in _lines_of(file)] if file.exists() else []
        ranked: list[tuple[float, float, str, Clue]] = []
        for name in {path, *self.repository.earlier_names(path)}:
            weights = weighed(name, lines)
            found = {m.session: m for m in matches(self._records, weights, float("inf"))}
            for id, recorded in self._records.changed(file_name(name)):
                session, match = self._records.session(id), found.get(id, LineMatch(id))
                if not (session and is_same_file(name, recorded)):
                    continue
                weight = match.weight(weights)
                is_that_file = recorded == name or Path(session.project.root, recorded) == file
                if weight >= _TELLING and self._may_be(match, weight):
                    clue = _wrote(match, weights, "the file has now")
                elif is_that_file and self._is_ours(session):
                    clue = Clue(_touches(recorded), ["it changed the file"])
                else:
                    continue
                ranked.append((weight, session.ended_at, id, clue))
        clues = Clues()
        for *_, id, clue in sorted(ranked, key=lambda row: row[:3], reverse=True):
            clues.setdefault(id, clue)
        return clues

    def _committing(self, commit: Commit) -> Clues:
        """A quiet commit prints no hash, and a rebase changes it. Its time and its subject stay."""
        clues, at = Clues(), commit.authored_at
        for id in self._records.active_at(at, _COMMITTING_SECONDS)[:MAX_SESSIONS]:
            for step in self._records.steps(id):
                until = step.at + (step.seconds or 0) + _COMMITTING_SECONDS
                is_then = step.at - _COMMITTING_SECONDS <= at <= until
                if not (is_then and step.action and step.action.does(Verb.COMMIT)):
                    continue
                command = self._records.command_of(id, step)
                is_printed = any(map(commit.hash.startswith, step.commits))
                if not is_printed and commit.subject and commit.subject in command:
                    words = "it ran `git commit` at that moment, with that subject"
                    clues[id] = Clue(step.__eq__, [words])
        return clues

    def _age(self, match: LineMatch) -> tuple[float, float]:
        """Of two that wrote the same, the later counts."""
        session = self._records.session(match.session)
        return match.last_at, session.started_at if session else 0

    def _may_be(self, match: LineMatch, weight: float) -> bool:
        """A project of another name may be an old clone of this one, unless it is still there."""
        if not (session := self._records.session(match.session)):
            return False
        if self._is_ours(session):
            return True
        if any(
            Path(edit.path).is_relative_to(self.repository.root) for edit in match.edits.values()
        ):
            return True
        root = Path(session.project.root)
        if root in self.repository.root.parents:
            return True
        if not session.machine and session.project.root and os.path.exists(root / ".git"):
            return not set(self.repository.remotes).isdisjoint(Repository(root).remotes)
        depth = max(min(path.count("/"), e.path.count("/")) for (path, _), e in match.edits.items())
        return weight + depth * _TELLING >= _SURE_ELSEWHERE  # Few projects share a long path.

    def _is_ours(self, session: Session) -> bool:
        project, root = session.project, self.repository.root
        if Path(project.root).is_relative_to(root):
            return True
        is_beside = project.root.startswith((f"{root}-", f"{root}_", f"{root}."))
        if is_beside and not os.path.exists(project.root):  # As worktrees are often named.
            return True
        names = {self._project.name.lower(), *map(file_name, self.repository.remotes)}
        return not project.is_home and project.name.lower() in names

    def _path(self, file: Path) -> str:
        return file.relative_to(self.repository.root).as_posix()


def within(file: Path, numbers: range) -> range:
    """Without the numbers past the file's end. The first always stays."""
    return numbers[: max(len(_lines_of(file)) - numbers.start + 1, 1)]


def _lines_of(file: Path) -> list[str]:
    if file.stat().st_size > _MAX_FILE_BYTES:
        raise Problem(f"{file} has over {_MAX_FILE_BYTES >> 20} MiB. No edit to it has been kept.")
    return file.read_bytes().decode(errors="replace").removesuffix("\n").split("\n")


def _wrote(match: LineMatch, weights: dict[Key, float], whose: str) -> Clue:
    by_edit: dict[int, float] = defaultdict(float)
    for key, edit in match.edits.items():
        by_edit[edit.digest] += weights[key]
    own = sum(bool(weights[key]) for key in match.edits)
    lines = count(sum(map(bool, weights.values())), "distinct line")
    return Clue(
        _made(max(by_edit, key=by_edit.__getitem__)),
        [f"its edits have {own:,} of the {lines} that {whose}"],
    )


def _wrote_line(match: LineMatch, key: Key, line: BlamedLine) -> Clue:
    others = len(match.edits) - 1
    words = "its edit wrote this line" + (f" and {others} beside it" if others else "")
    standing = f"git has it from commit {line.commit[:7]}" if line.commit else "it is not committed"
    return Clue(_made(match.edits[key].digest), [words, standing])


def _made(digest: int) -> IsIt:
    return lambda step: any(touch.edit == digest for touch in step.touches)


def _printed(hash: str) -> IsIt:
    return lambda step: hash in step.commits


def _touches(path: str) -> IsIt:
    def is_it(step: Step) -> bool:
        named = step.action.paths if step.action and step.action.changes else ()
        return path in named or any(path in (touch.path, touch.to) for touch in step.touches)

    return is_it


def _join(clues: Clues, more: Clues) -> Clues:
    for id, clue in more.items():
        if clues.setdefault(id, clue) is not clue:
            clues[id].evidence += clue.evidence
    return clues
