"""When a window or `watch` searches for a live session's files, and when it leaves them alone."""

import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from watchdog.events import FileModifiedEvent

from recorder.ingest.follow import Follower
from recorder.ingest.sources import SourceFinder
from recorder.vault.labels import ref_of
from tests.support.machine import wait_until
from tests.support.repeats import AGENTS, repeated


class Following:
    """A follower of one live session, on a clock that only the test moves."""

    def __init__(self, archive, follower, monkeypatch):
        self.archive, self.follower = archive, follower
        self.now = self.worked = self.cost = self.searches = 0
        clock = SimpleNamespace(
            monotonic=lambda: self.now, thread_time=lambda: self.worked, time=time.time
        )
        monkeypatch.setattr("recorder.ingest.follow.time", clock)
        search = SourceFinder.sources

        def counted(finder, ref):
            self.searches += 1
            self.worked += self.cost
            return search(finder, ref)

        monkeypatch.setattr(SourceFinder, "sources", counted)
        (source,) = SourceFinder(archive).all_sources()
        self.ref = ref_of(source)

    def poll(self, times=1, seconds=1):
        """Returns how many searches that took. Any file events have time to arrive."""
        before = self.searches
        for _ in range(times):
            time.sleep(0.02)
            self.now += seconds
            self.follower.take_files()
        return self.searches - before

    def settle(self):
        self.follower.follow(self.ref)
        assert self.poll(6)

    @property
    def recorded(self):
        return self.archive.recording(self.ref.id).size


@pytest.fixture
def follow(machine, monkeypatch):
    def start(*, events):
        machine.sync()
        if not events:
            monkeypatch.setattr(Follower, "on_any_event", lambda *_: None)
        followers.append(Follower(archive, threading.Event()))
        return Following(archive, followers[0], monkeypatch)

    followers = []
    with machine.archive() as archive:
        yield start
        followers[0].close()


@pytest.mark.parametrize("agent", AGENTS)
def test_a_quiet_session_is_left_alone_until_it_is_written_to(machine, follow, monkeypatch, agent):
    session = repeated(machine, agent)
    following = follow(events=False)
    following.settle()
    with monkeypatch.context() as patched:
        patched.setattr(sqlite3, "connect", lambda *_, **__: pytest.fail("It was opened."))
        # A database is asked each time, and answers from what it knew.
        assert following.poll(5) == (5 if agent == "opencode" else 0)
    before = following.recorded
    session.add_turn()
    following.poll()
    assert following.recorded > before


def test_reading_a_database_in_use_does_not_lead_to_another_read(machine, follow, monkeypatch):
    session = repeated(machine, "opencode")
    with closing(sqlite3.connect(session.file)) as theirs:
        assert theirs.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
        theirs.execute("SELECT count(*) FROM session").fetchone()
        following = follow(events=True)
        before = following.recorded
        session.add_turn()
        wait_until(lambda: following.poll() and following.recorded > before)
        (log,) = session.file.parent.glob("*.db-wal")
        following.poll(10)
        following.follower.on_any_event(FileModifiedEvent(str(log)))
        following.poll(10)
        opened, connect = [], sqlite3.connect
        monkeypatch.setattr(
            sqlite3, "connect", lambda *a, **k: opened.append(a) or connect(*a, **k)
        )
        # What watchdog 6 reports when root reads the database, which sets the log's owner again.
        following.follower.on_any_event(FileModifiedEvent(str(log)))
        following.poll(10)
        assert not opened


def test_a_quiet_session_is_still_searched_now_and_then_until_it_is_over(machine, follow):
    repeated(machine, "codex")
    following = follow(events=False)
    following.settle()
    searches = []
    for following.now in 15, 17, 31, 33, 16 * 60:
        searches.append(following.poll(seconds=0))
    assert searches == [0, 1, 0, 1, 0]


def test_a_costly_search_is_followed_by_a_rest_and_misses_nothing(machine, follow):
    session = repeated(machine, "opencode")
    following = follow(events=False)
    following.settle()
    following.cost = 0.5
    session.add_turn()
    assert following.poll() == 1
    before = following.recorded
    session.add_turn()
    assert following.poll(seconds=4.4) == 0
    assert following.poll(seconds=0.2) == 1
    assert following.recorded > before


def test_a_write_that_met_a_held_lock_is_taken_at_the_next_poll(machine, follow):
    session = repeated(machine, "codex")
    following = follow(events=False)
    following.settle()
    before = following.recorded
    session.add_turn()
    with machine.archive() as other, other.writing():
        following.poll()
    assert following.recorded == before
    following.poll()
    assert following.recorded > before


def test_an_agent_folder_that_is_a_link_is_watched_where_it_leads(machine, follow):
    session = repeated(machine, "codex")
    link = machine.home / ".codex"
    link.symlink_to(link.rename(machine.home / "dotfiles"))
    following = follow(events=True)
    following.poll()
    before = following.recorded
    session.add_turn()
    wait_until(lambda: following.poll(seconds=0.01) and following.recorded > before, 20)
