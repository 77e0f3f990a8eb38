"""Narrows a list of sessions, in the same way for every command and the window."""

import json
import os
import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

from recorder.index.database import Index
from recorder.model.paths import file_name, from_root, is_same_file
from recorder.model.text import well_formed
from recorder.system.projects import project_at, repository_of

VERDICTS = ("failing", "stale", "passing", "none")

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()


class Filter(NamedTuple):
    agent: str | None = None
    project: str | None = None
    """This is the project's name."""
    folder: str | None = None
    """The project's root, or that of one of its worktrees. With a name, either will do."""
    within: float | None = None
    """Active in the last so many seconds."""
    tests: str | None = None
    """`failing` now, or `failed` at some time."""
    start: float = -inf
    until: float = inf
    branch: str | None = None
    file: str | None = None
    """A name, or the end of a path."""
    verdict: str | None = None
    """One of `VERDICTS`."""

    @property
    def since(self) -> float:
        return self.start if self.within is None else time.time() - self.within

    def sql(self, index: Index) -> tuple[str, dict[str, object]]:
        """A condition on the table `sessions`, and the values that it names."""
        values: dict[str, object] = {"since": self.since, "until": self.until}
        conditions = ["ended_at >= :since", "started_at < :until"]
        for column, value in ("agent", self.agent), ("branch", self.branch):
            if value is not None:
                conditions.append(f"{column} = :{column}")
                values[column] = well_formed(value)
        if self.verdict:
            conditions.append("ifnull(verdict, 'none') = :verdict")
            values["verdict"] = self.verdict
        if self.tests:
            conditions.append("tests_failing" if self.tests == "failing" else "tests_failed")
        if self.project is not None or self.folder:
            conditions.append(
                "(project = :project OR (root, project) IN (SELECT json_extract(value, '$[0]'),"
                " json_extract(value, '$[1]') FROM json_each(:projects)))"
            )
            values["project"] = self.project and well_formed(self.project)
            values["projects"] = json.dumps(_projects_at(index, self.folder))
        if self.file:
            conditions.append("id IN (SELECT value FROM json_each(:ids))")
            values["ids"] = json.dumps(list(changers_of(index, well_formed(self.file))))
        return " AND ".join(conditions), values

    def ids(self, index: Index) -> frozenset[str]:
        condition, values = self.sql(index)
        rows = index.database.execute(f"SELECT id FROM sessions WHERE {condition}", values)
        return frozenset(id for (id,) in rows)

    def count_by(self, index: Index, column: Literal["agent", "project"]) -> list[tuple[str, int]]:
        """How many sessions have each value, the commonest first."""
        condition, values = self.sql(index)
        return index.database.execute(
            f"SELECT {column}, count(*) FROM sessions WHERE {condition} AND {column} != ''"
            " GROUP BY 1 ORDER BY 2 DESC, max(ended_at) DESC",
            values,
        ).fetchall()


ALL = Filter()


def _projects_at(index: Index, folder: str | None) -> list[tuple[str, str]]:
    """The roots and names of the recorded projects that share this folder's repository."""
    if not folder:
        return []

    def is_there(root: str, name: str) -> bool:
        if os.path.exists(root) or root == folder:
            return repository_of(root) == repository_of(folder)
        # A worktree that is gone has only its repository's name, which is not its own.
        return file_name(root) != name == project_at(folder).name

    rows = index.database.execute("SELECT DISTINCT root, project FROM sessions WHERE root != ''")
    return [(root, name) for root, name in rows if is_there(root, name)]


def changers_of(index: Index, file: str) -> frozenset[str]:
    """The sessions that left a file of this name or path different."""
    path = os.path.normpath(os.path.expanduser(file))
    changed = index.files_changed(file_name(path))
    if not (os.path.isabs(path) or path.startswith("..")):
        end = re.compile(rf"(?:^|/){re.escape(Path(path).as_posix())}(?:\.[^/]*)?$", re.IGNORECASE)
        return frozenset(id for id, own in changed if end.search(own))
    whole = os.path.abspath(path)
    here = project_at(os.path.dirname(whole))
    names = from_root(whole, here), here.name
    return frozenset(
        id
        for id, own in changed
        if is_same_file(whole, own) and (session := index.session(id))
        if Path(session.project.root, own) == Path(whole) or (own, session.project.name) == names
    )


def seconds_in(words: str) -> float | None:
    """Such as `7d`."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([mhdw])", words.strip().lower())
    return float(found[1]) * _UNITS[found[2]] if found else None


def period_in(words: str) -> tuple[float, float] | None:
    """The start and end of a local day, or twice the one moment that the words name."""
    words, today = words.strip().lower(), date_of(time.time())
    if (seconds := seconds_in(words)) is not None:
        return (time.time() - seconds,) * 2
    days_ago = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        days_ago[name] = days_ago[name[:3]] = (today.weekday() - number) % 7
    with suppress(ValueError, OverflowError, OSError):
        if words in days_ago:
            return day_of(today - timedelta(days_ago[words]))
        if len(words) <= len("2026-01-31"):
            return day_of(date.fromisoformat(words))
        return (datetime.fromisoformat(words.upper()).timestamp(),) * 2
    return None


def date_of(moment: float) -> date:
    return datetime.fromtimestamp(moment, UTC).astimezone().date()


def day_of(day: date) -> tuple[float, float]:
    start = datetime.combine(day, datetime.min.time())
    return start.timestamp(), (start + timedelta(1)).timestamp()
