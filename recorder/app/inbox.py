"""Keeps track of how all sessions stand, and of the selected one's steps."""

import time
from collections.abc import Container, Iterable, Sequence
from enum import IntEnum
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from recorder.agents import title_of
from recorder.index.database import ImportProgress, Index, Steps
from recorder.index.filters import ALL, Filter
from recorder.index.sessions import as_of_now
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.model.text import one_line, some_of
from recorder.timeline.shown import nested, steps_of
from recorder.vault.seen import SeenMarks

_FIRST_PAINT_SESSIONS = 60
_FIRST_PAINT_SEGMENTS = 20
_QUESTION_SECONDS = 24 * 3600


class Group(IntEnum):
    NEEDS_YOU = 0
    ASKS = 1
    RUNNING = 2
    UNSEEN = 3
    EARLIER = 4


def group_of(session: Session, unseen: Container[str]) -> Group:
    if session.state.is_open:
        return Group.NEEDS_YOU if session.asks else Group.RUNNING
    if session.question and (session.id in unseen or _is_at_its_prompt(session)):
        return Group.ASKS
    return Group.UNSEEN if session.id in unseen else Group.EARLIER


def _is_at_its_prompt(session: Session) -> bool:
    """A question that was seen still stands for a day, unless the agent was closed."""
    return not session.presence.left and time.time() - session.ended_at < _QUESTION_SECONDS


class News(NamedTuple):
    sessions: Sequence[Session]
    """They are sorted by group, and then the newest first."""
    selected: Session | None
    steps: Sequence[Step]
    importing: ImportProgress | None
    paused: bool
    is_whole: bool = True
    trouble: str = ""
    """Why recording does not go on by itself."""
    unseen: frozenset[str] = frozenset()
    filtered_by: Filter = ALL
    matching: frozenset[str] = frozenset()
    """The sessions that the filter lets through, if it is set."""
    clash: str = ""
    """It warns of a file that two running sessions change."""


def first_paint(index: Index, seen: SeenMarks, *, paused: bool) -> News:
    """Reads only the first sessions and the last steps, so that the window opens at once."""
    with index.snapshot():
        sessions = list(map(as_of_now, index.open_and_newest(_FIRST_PAINT_SESSIONS)))
        sessions.sort(key=partial(_urgency, unseen := unseen_among(sessions, seen)))
        first = next(iter(sessions), None)
        turns = index.turns(first.id, last=_FIRST_PAINT_SEGMENTS) if first else []
    steps = nested(steps_of(first, turns)) if first else []
    return News(
        sessions=sessions,
        selected=first,
        steps=steps,
        importing=None,
        paused=paused,
        is_whole=False,
        unseen=unseen,
    )


class Inbox:
    """It follows one index. When that is replaced, so must this be."""

    def __init__(self, index: Index, seen: Path) -> None:
        self.index = index
        self.unseen: frozenset[str] = frozenset()
        self._seen = seen
        self._arranged_for: object = None
        self.sessions: list[Session] = []
        self.open: dict[str, Session] = {}
        self.selected: Session | None = None
        self.steps: list[Step] = []
        self.filtered_by = ALL
        self.matching: frozenset[str] = frozenset()
        self.clash = ""
        self._revision = -1
        self._by_id: dict[str, Session] = {}
        self._known_steps: Steps = {}

    def update(self, wanted: str | None, filtered_by: Filter = ALL) -> list[Session]:
        """Returns the sessions that are new or different. Without an id, the first is selected."""
        with self.index.snapshot():
            since, self._revision = self._revision, self.index.revision
            stored = self.index.changes(since) if self._revision != since else {}
            changed, is_shorter = self._take_note(stored)
            self._arrange(wanted, has_changed=bool(changed or is_shorter))
            if changed or is_shorter:
                self.clash = _clash(self.index, list(self.open.values()))
            if filtered_by != ALL and (stored or filtered_by != self.filtered_by):
                self.matching = filtered_by.ids(self.index)
            self.filtered_by = filtered_by
            if wanted is None and (first := self.selected or next(iter(self.sessions), None)):
                wanted = first.id
            selected = self._by_id.get(wanted or "")
            if selected is not self.selected or wanted in stored:
                turns = self.index.turns(selected.id, self._known_steps) if selected else []
                self.steps = nested(steps_of(selected, turns)) if selected else []
            self.selected = selected
        return changed

    def _take_note(self, stored: dict[str, Session | None]) -> tuple[list[Session], bool]:
        changed, gone = [], False
        # An agent that dies writes nothing, so the open sessions are looked at again.
        for id, session in {**self.open, **stored}.items():
            self.open.pop(id, None)
            if not session:
                gone |= self._by_id.pop(id, None) is not None
                continue
            if (session := as_of_now(session)).state.is_open:
                self.open[id] = session
            if session != self._by_id.get(id):
                self._by_id[id] = session
                changed.append(session)
        return changed, gone

    def _arrange(self, wanted: str | None, *, has_changed: bool) -> None:
        """A session that was seen stays in its place until the cursor leaves it."""
        marked_at = self._seen.stat().st_mtime_ns if self._seen.is_dir() else 0
        held = self.unseen & {wanted} & self._by_id.keys()
        if has_changed or (marked_at, held) != self._arranged_for:
            self._arranged_for = marked_at, held
            unseen = unseen_among(self._by_id.values(), SeenMarks(self._seen)).union(held)
            if has_changed or unseen != self.unseen:
                self.unseen = unseen
                self.sessions = sorted(self._by_id.values(), key=partial(_urgency, unseen))


def _clash(index: Index, running: list[Session]) -> str:
    for one, other in combinations(running, 2):
        is_one_tree = (one.project.root, one.machine) == (other.project.root, other.machine)
        if is_one_tree and (files := index.changed_by_both(one.id, other.id)):
            both = (f"“{one_line(title_of(session), 30)}”" for session in (one, other))
            return f"Two running sessions change {some_of(files, 2)}: {' and '.join(both)}"
    return ""


def unseen_among(sessions: Iterable[Session], seen: SeenMarks) -> frozenset[str]:
    recent = (session for session in sessions if session.ended_at > seen.oldest)
    finished = (session for session in recent if not (session.state.is_open or session.machine))
    return frozenset(s.id for s in finished if seen.is_new(s.id, s.ended_at))


def _urgency(unseen: frozenset[str], session: Session) -> tuple[int, float, str]:
    """Running sessions go by their start, or they would change places at every step."""
    group = group_of(session, unseen)
    return group, -(session.started_at if group is Group.RUNNING else session.ended_at), session.id
