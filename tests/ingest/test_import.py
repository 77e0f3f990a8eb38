"""A large import: its helper process, and the commands that run meanwhile."""

import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from recorder.app.control import forget
from recorder.index.database import delete_index
from recorder.index.rows import IndexedSession
from recorder.ingest import index_queue
from recorder.ingest.history import import_history
from recorder.vault.labels import SessionRef
from tests.index.test_rebuild import contents
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.samples import NAMES, Sample

# Each test ends the processes that it started, and Python's tracker of a pool is one of them.
pytestmark = pytest.mark.filterwarnings("ignore:resource_tracker")


@pytest.fixture
def adopted(monkeypatch):
    """The helper is started for any import. This gives what was taken over from it."""
    monkeypatch.setattr(index_queue, "HELPER_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    taken, adopt = [], IndexedSession.adopt
    monkeypatch.setattr(
        IndexedSession, "adopt", lambda self, rows: taken.append(rows) or adopt(self, rows)
    )
    return taken


def indexed(machine):
    with closing(sqlite3.connect(machine.folders.index_file)) as database:
        costs = database.execute(
            "SELECT id, turn, costs.usd FROM costs JOIN segments ON segments.number = segment"
            " JOIN sessions ON sessions.number = segments.session"
            " AND costs.session = segments.session"
        )
        rows = (*costs, *contents(database))
        return sorted(msgspec.json.encode(row, order="sorted") for row in rows)


def import_with(machine, step):
    with machine.archive() as archive:
        import_history(archive, lambda progress: step(archive, progress))


def test_the_helper_makes_the_same_index(machine, adopted, monkeypatch, tmp_path):
    for name in NAMES:
        if name.endswith("basic") or name.startswith("claude-code"):
            machine.copy_in(Sample(name).home)
    (tmp_path / "pickle.py").write_text("raise SystemExit('from the current folder')")
    monkeypatch.chdir(tmp_path)
    machine.sync()
    assert adopted
    helped, found = indexed(machine), machine.json("search", "discount", "--json")
    delete_index(machine.folders.index_file)
    monkeypatch.setattr(index_queue, "HELPER_BYTES", 1 << 40)
    machine.sync()
    assert helped == indexed(machine)
    assert len(found) == len(machine.json("search", "discount", "--json")) > 5


def test_what_the_helper_made_is_dropped_if_the_session_has_changed_since(machine, adopted):
    gone, growing, same = (red_to_green(machine, title) for title in ("gone", "growing", "same"))
    done = []

    def step(archive, progress):
        if progress.copied == progress.total == 3 and not done:
            done.append(forget(archive, SessionRef("claude-code", gone.id).id))
            machine.spool(growing.prompt("More").bash("ls").hook("Stop"), growing.at)

    import_with(machine, step)
    assert {s.title: s.turns for s in machine.sessions()} == {"growing": 2, "same": 1}
    assert {rows["sessions"][0]["agent_session_id"] for rows in adopted} <= {same.id}


def test_a_session_with_a_huge_line_is_indexed_once_the_helper_has_ended(
    machine, adopted, monkeypatch
):
    monkeypatch.setattr(index_queue, "_HUGE_LINE_BYTES", 4 << 20)
    for _ in range(3):
        red_to_green(machine)
    Transcript(machine, "Huge").bash("make", "x" * (5 << 20)).answer()
    helpers = []

    def step(archive, progress):
        if any(session.title == "Huge" for session in archive.index.sessions("1", {})):
            helpers.append(multiprocessing.active_children())

    import_with(machine, step)
    assert (len(machine.sessions()), helpers[0]) == (4, [])


def test_an_import_is_whole_though_its_helper_dies(machine, adopted):
    for _ in range(12):
        red_to_green(machine)
    killed = []

    def step(archive, progress):
        for helper in multiprocessing.active_children():
            killed.append(helper.kill())

    import_with(machine, step)
    assert (bool(killed), adopted, len(machine.sessions())) == (True, [], 12)


def test_a_killed_import_leaves_no_helper_behind(machine):
    if (os.cpu_count() or 1) < 2:
        pytest.skip("the helper needs a second core")
    for _ in range(40):
        session = Transcript(machine, "Go").bash("cat noise", os.urandom(200_000).hex())
        for number in range(150):
            session.bash(f"echo {number}")
    with machine.start("sync") as sync:
        wait_until(lambda: machine.processes("spawn_main"))
        sync.kill()
    wait_until(lambda: not machine.processes())
    listed = machine.run("list")
    assert "was interrupted" in listed.stderr or listed.stdout.count("Go\n") == 40
    machine.run("sync")
    listed = machine.run("list")
    assert (listed.stderr, listed.stdout.count("Go\n")) == ("", 40)


@pytest.mark.parametrize("command", ["list", "search discount", "stats", "digest", "status"])
def test_a_command_during_an_import_says_that_its_answer_may_be_incomplete(machine, command):
    for _ in range(3):
        red_to_green(machine)
    told = []

    def step(archive, progress):
        if progress.stage == ("indexing", 1):
            told.append(machine.run(*command.split()).stderr)

    import_with(machine, step)
    assert "still being imported (1 of 3 sessions), so this may be incomplete" in told[0]
    assert "incomplete" not in machine.run(*command.split()).stderr


def test_commands_tell_of_an_interrupted_import_and_review_check_finishes_it(machine):
    machine.sync()
    session = Transcript(machine, "Go").edit("cart.py").pytest(2, 1).answer()

    def interrupt(archive, progress):
        if progress.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_with(machine, interrupt)
    assert "was interrupted (0 of 1 sessions)" in machine.run("list").stderr
    done = machine.run("review", session.id, "--check", ok=False)
    assert "1 finding to read" in done.stdout


def test_history_is_safe_once_it_is_copied(machine):
    for _ in range(3):
        red_to_green(machine)

    def clean_up(archive, progress):
        if progress.total and progress.stage == ("indexing", 0):
            shutil.rmtree(machine.claude)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_with(machine, clean_up)
    assert len(machine.json("list", "--json")) == 3
    assert machine.run("list").stderr == ""
