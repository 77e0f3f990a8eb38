import os
import signal
import subprocess
import sys

import pytest

from recorder.app import undo
from recorder.changes import undo as writing
from recorder.system.errors import Problem
from tests.changes.test_snapshots import FILES, TEN
from tests.support.editing import Editor, git, repository
from tests.support.live import Live, by_hand, tree_of


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", FILES)


@pytest.fixture
def live(machine, shop):
    live = Live(machine, shop).turn("sed -i 's/line 1/first/' a.py; echo new | tee new.py")
    return live.turn("sed -i 's/line 8/second/' a.py; rm -r legacy")


def refused(machine, shop, *arguments):
    before = tree_of(shop)
    done = machine.run("undo", *arguments, ok=False)
    assert tree_of(shop) == before
    return done.stderr


def test_undoing_a_turn_keeps_later_work_and_the_printed_command_brings_it_back(
    machine, live, shop
):
    by_hand(shop, "sed -i 's/line 4/mine/' a.py; chmod 640 a.py; git add -A")
    before, in_git = tree_of(shop), tree_of(shop / ".git")
    printed = machine.run("undo", live.id, "--turn", 1, "--yes").stdout
    assert (shop / "a.py").read_text() == TEN.replace("line 4", "mine").replace("line 8", "second")
    assert (shop / "a.py").stat().st_mode & 0o777 == 0o640
    assert {*before} - {*tree_of(shop)} == {"new.py"}
    assert tree_of(shop / ".git") == in_git
    by_hand(shop, "echo later >>a.py")
    machine.run(*printed.split("stepreel ")[-1].split(), "--yes")
    assert tree_of(shop) == before | {"a.py": (before["a.py"][0] + b"later\n", False)}


def test_paths_narrow_it_and_a_second_undo_changes_nothing(machine, live, shop):
    for _ in range(2):
        machine.run("undo", live.id, "legacy", "--yes")
        assert (shop / "legacy/deep/older.py").read_text() == "older\n"
        assert (shop / "new.py").exists()
    refused(machine, shop, live.id, "b.py", "--yes")
    refused(machine, shop, live.id, "--restore", 7, "--yes")


def test_without_a_terminal_it_needs_yes(machine, live, shop):
    assert "--yes" in refused(machine, shop, live.id)


@pytest.mark.parametrize(
    ("later", "named"),
    [
        ("sed -i s/first/mine/ a.py", "a.py"),
        ("echo mine >>new.py", "new.py"),
        ("rm a.py", "a.py"),
        ("mkdir legacy; echo mine >legacy/old.py", "legacy/old.py"),
        ("echo mine >legacy", "legacy/old.py"),
        ("mkdir ../outside; ln -s ../outside legacy", "legacy/old.py"),
        ("mv a.py ..; ln -s ../a.py a.py", "a.py"),
    ],
)
def test_a_conflict_changes_nothing_and_names_the_file(machine, live, shop, later, named):
    by_hand(shop, later)
    around = tree_of(shop.parent / "outside"), (shop.parent / "a.py").exists()
    assert f"{named}:" in refused(machine, shop, live.id, "--yes")
    assert (tree_of(shop.parent / "outside"), (shop.parent / "a.py").exists()) == around


def test_a_file_without_content_on_record_stops_all_of_it(machine, live, shop):
    live.turn("echo A=1 | tee .env")
    assert ".env:" in refused(machine, shop, live.id, "--yes")
    machine.run("undo", live.id, "a.py", "--yes")
    assert (shop / "a.py").read_text() == TEN


def test_it_refuses_while_a_turn_runs_in_that_tree(machine, live, shop):
    other = Live(machine, shop).prompt()
    assert other.id[:8] in refused(machine, shop, live.id, "--yes")
    other.stop()
    machine.run("undo", live.id, "--yes")


def test_it_refuses_if_a_file_changed_while_it_asked(machine, live, shop):
    with machine.archive() as archive:
        planned = undo.prepare(archive, undo.Request(live.id))
        by_hand(shop, "echo mine >>a.py")
        before = tree_of(shop)
        with pytest.raises(Problem):
            undo.perform(archive, planned, print)
    assert tree_of(shop) == before


def test_a_write_that_fails_takes_the_others_back(machine, live, shop, monkeypatch):
    def write(path, *arguments, **options):
        if path.name == "old.py":
            raise PermissionError
        real(path, *arguments, **options)

    real, before = writing.write_atomically, tree_of(shop)
    monkeypatch.setattr(writing, "write_atomically", write)
    with machine.archive() as archive, pytest.raises(PermissionError):
        undo.perform(archive, undo.prepare(archive, undo.Request(live.id)), print)
    assert tree_of(shop) == before


KILLED = """
import os, signal, sys
from recorder.changes import undo
from recorder.cli import stepreel
left, real = [int(sys.argv[2])], undo._write
def write(*arguments):
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    left[0] -= 1
    real(*arguments)
undo._write = write
stepreel(["undo", sys.argv[1], "--yes"])
"""


@pytest.mark.parametrize("written", [0, 2])
def test_a_kill_halfway_loses_nothing(machine, live, shop, written):
    before = tree_of(shop)
    command = [sys.executable, "-c", KILLED, live.id, str(written)]
    done = subprocess.run(command, env=machine.environment, capture_output=True, text=True)
    assert (done.returncode, tree_of(shop) == before) == (-signal.SIGKILL, not written)
    machine.run(*done.stdout.split("stepreel ")[-1].split(), "--yes")
    assert tree_of(shop) == before


def test_imported_edits_are_undone_by_their_context(machine, shop):
    start = tree_of(shop)
    session = Editor(machine, shop).swap("a.py", "line 1", "own").write("sub/new.py", "new\n")
    session.run("mv b.py c.py").answer()
    machine.sync()
    by_hand(shop, "echo mine >>a.py")
    machine.run("undo", "last", "--yes")
    assert tree_of(shop) == start | {"a.py": (f"{TEN}mine\n".encode(), False)}
    assert not os.path.exists(shop / "sub")


def test_after_an_unrecorded_command_only_named_files_are_undone(machine, shop):
    Editor(machine, shop).swap("a.py", "line 1", "own").run("python3 -c pass").answer()
    machine.sync()
    refused(machine, shop, "last", "--yes")
    machine.run("undo", "last", "a.py", "--yes")
    assert (shop / "a.py").read_text() == TEN


def test_a_path_is_named_from_the_working_folder_first(machine, shop):
    live = Live(machine, shop).turn("echo x | tee -a a.py legacy/a.py b.py")
    machine.run("undo", live.id, ".", "--yes", cwd=shop / "legacy/deep", ok=False)
    machine.run("undo", live.id, "a.py", "b.py", "--yes", cwd=shop / "legacy")
    assert git(shop, "status", "--short") == "M a.py"
