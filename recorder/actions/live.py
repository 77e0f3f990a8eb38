"""Follows everything that is going on, for a window or for `watch`.

What writes is imported late, since it need not come before the first paint.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from recorder.actions.attention import Attention, Summons
from recorder.actions.sessions import address_of, as_of_now, complete_index
from recorder.capture.archive import Archive, Tell
from recorder.errors import Problem, Upgraded, explain
from recorder.model import Session, Step, Turn
from recorder.processes import start_detached
from recorder.settings import Folders
from recorder.store.index import IMPORT_PROGRESS
from recorder.timeline.shown import nested, steps_of

if TYPE_CHECKING:
    from recorder.capture.follow import Follower

_BUSY_POLL_SECONDS = 0.02
"""For a moment after any activity: another process may be the one that takes it in."""

_IMPORT_NEWS_SECONDS = 0.5
"""Painting the list for each imported session would take a core, and hold live steps up."""

_GLIMPSED = 60
_OUTBOX_SECONDS = 3
_TIDY_SECONDS = 3600

Homes = dict[str, list[Path]] | None


class News(NamedTuple):
    sessions: Sequence[Session]
    """Those that need the person first, then the newest."""
    selected: Session | None
    steps: Sequence[Step]
    importing: tuple[int, int] | None
    paused: bool
    is_whole: bool = True


class Retried(NamedTuple):
    """A queued share has gone through, or has been given up."""

    session_id: str
    outcome: str
    failed: bool


class Live:
    """`run` blocks its thread and calls back from it. The other methods are for any thread."""

    def __init__(
        self,
        folders: Folders,
        on_news: Callable[[News | Retried | Summons], None],
        on_notice: Tell,
        homes: Homes = None,
    ) -> None:
        """With `homes`, only those folders are followed and no history is imported."""
        self._folders = folders
        self._on_news = on_news
        self._on_notice = on_notice
        self._homes = homes
        self._wake = threading.Event()
        self._stopped = threading.Event()
        self._wanted: str | None = None
        self._last_trouble = ""
        self._importer: Popen[bytes] | None = None
        self._attention = Attention()
        self._tidied_at = self._told_at = time.monotonic()
        self._is_owed = False
        self._forget()

    def select(self, id: str) -> None:
        self._wanted = id
        self._wake.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()

    def glimpse(self) -> News:
        """For the first paint, before `run`: only the first sessions and the last turns."""

        def look(archive: Archive) -> News:
            index = archive.index
            with index.snapshot():
                sessions = sorted(map(as_of_now, index.open_and_newest(_GLIMPSED)), key=_urgency)
                first = next(iter(sessions), None)
                turns = index.last_turns(first.id, steps=2 * _GLIMPSED) if first else []
            steps = nested(steps_of(first, turns)) if first else []
            return News(sessions, first, steps, None, archive.marks.is_paused, is_whole=False)

        with closing(Archive(self._folders, self._on_notice, self._homes)) as archive:
            return archive.mending(look)

    def run(self) -> None:
        with closing(Archive(self._folders, self._on_notice, self._homes)) as archive:
            archive.mending(self._publish)
            from recorder.capture.follow import POLL_SECONDS, Follower

            with closing(Follower(archive, self._wake)) as follower:
                self._import(archive)
                threading.Thread(target=self._empty_outbox, daemon=True).start()
                busy_until = 0.0
                while not self._stopped.is_set():
                    self._guarded(lambda: archive.mending(lambda _: self._tick(archive, follower)))
                    pause = _BUSY_POLL_SECONDS if time.monotonic() < busy_until else POLL_SECONDS
                    if self._wake.wait(min(pause, 0.25) if self._importing else pause):
                        busy_until = time.monotonic() + 0.5
                    self._wake.clear()

    def _forget(self) -> None:
        self._revision = -1
        self._sessions: dict[str, Session] = {}
        self._open: set[str] = set()
        self._sorted: list[Session] = []
        self._selected: Session | None = None
        self._turns: list[Turn] = []
        self._steps: list[Step] = []
        self._importing: tuple[int, int] | None = None
        self._paused = False

    def _import(self, archive: Archive) -> None:
        if self._homes is None:
            self._importer = start_detached(
                "recorder.actions.prepare", "history", *self._folders.arguments
            )
        elif not archive.is_complete:
            complete_index(archive)

    def _tick(self, archive: Archive, follower: "Follower") -> None:
        if archive.reopen_if_replaced() or archive.index.revision < self._revision:
            self._forget()
            self._import(archive)
        follower.take_hooks()
        self._publish(archive)
        for id in self._open:
            follower.keep_an_eye_on(address_of(self._sessions[id]))
        follower.take_files()
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            from recorder.capture.erasing import tidy

            self._tidied_at = time.monotonic()
            tidy(archive)
        self._publish(archive)

    def _publish(self, archive: Archive) -> None:
        index, since, before = archive.index, self._revision, self._sorted
        with index.snapshot():
            self._revision = index.revision
            stored = index.changes(since) if self._revision != since else {}
            changed = self._take_note(stored)
            if not self._wanted and self._sorted:
                self._wanted = self._sorted[0].id
            selected = self._sessions.get(self._wanted or "")
            moved = selected is not self._selected or self._wanted in stored
            if selected and moved:
                same = self._selected and self._selected.id == selected.id
                turns = index.turns(selected.id, since if same else -1)
                self._turns = [turn or self._turns[place] for place, turn in enumerate(turns)]
                self._steps = nested(steps_of(selected, self._turns))
            self._selected = selected
            doing = self._progress(index.note(IMPORT_PROGRESS)), archive.marks.is_paused
        self._is_owed |= self._sorted is not before or doing != (self._importing, self._paused)
        summonses = list(filter(None, map(self._attention.summons, changed)))
        self._importing, self._paused = doing
        can_wait = self._importing and time.monotonic() - self._told_at < _IMPORT_NEWS_SECONDS
        is_live = moved or summonses or any(session.state.is_open for session in changed)
        if is_live or since < 0 or (self._is_owed and not can_wait):
            self._is_owed, self._told_at = False, time.monotonic()
            self._on_news(News(self._sorted, selected, self._steps if selected else [], *doing))
        for summons in summonses:
            self._on_news(summons)

    def _take_note(self, stored: dict[str, Session | None]) -> list[Session]:
        """Returns the sessions that are new or different."""
        changed, gone = [], False
        # An agent that dies writes nothing, so the open sessions are looked at again.
        for id, session in ({id: self._sessions[id] for id in self._open} | stored).items():
            self._open.discard(id)
            if not session:
                gone |= self._sessions.pop(id, None) is not None
                continue
            if session.state.is_open and (session := as_of_now(session)).state.is_open:
                self._open.add(id)
            if session != self._sessions.get(id):
                self._sessions[id] = session
                changed.append(session)
        if changed or gone:
            self._sorted = sorted(self._sessions.values(), key=_urgency)
        return changed

    def _progress(self, note: bytes | None) -> tuple[int, int] | None:
        if not self._importer or self._importer.poll() is not None:
            return None
        done, total = msgspec.json.decode(note or b"[0, 0]", type=tuple[int, int])
        return (done, total) if done < total else (0, 0)

    def _empty_outbox(self) -> None:
        """On a thread of its own, since the network may be slow."""
        if self._folders.shares.exists():
            self._guarded(partial(self._tend_shares, first=True))
        while not self._stopped.wait(_OUTBOX_SECONDS):
            if self._folders.shares.exists():
                self._guarded(partial(self._tend_shares, first=False))

    def _tend_shares(self, *, first: bool) -> None:
        from recorder.actions import sharing  # Deferred: httpx takes 15 MB.

        if first:
            sharing.wake_local_links(self._folders)
        for share in sharing.retry_queued(self._folders, only_due=True):
            if share.stage != "queued":
                self._on_news(Retried(share.session, sharing.outcome(share), share.stage != "done"))

    def _guarded(self, work: Callable[[], None]) -> None:
        """A full disk or a broken config is said once, and tried again until it is mended."""
        try:
            work()
        except Upgraded:
            raise
        except (Problem, OSError, sqlite3.Error) as error:
            trouble = explain(error)
            if trouble != self._last_trouble and not self._stopped.is_set():
                self._on_notice(trouble)
            self._last_trouble = trouble


def _urgency(session: Session) -> tuple[bool, float, str]:
    return not session.asks, -session.ended_at, session.id
