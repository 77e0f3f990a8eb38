import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.claude import Transcript
from tests.support.editing import git, repository
from tests.support.samples import NAMES, sample_home


def branch(machine):
    machine.sync()
    [session] = machine.sessions()
    return session.branch


@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith("/basic")])
def test_every_agents_recorded_session_has_its_branch(machine, name):
    machine.copy_in(sample_home(name))
    assert branch(machine) == "main"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("git status", "On branch fix/a\nnothing to commit", "fix/a"),
        ("cd src && git checkout -b b", "Switched to a new branch 'b'", "b"),
        ("git switch b && git switch c", "Switched to branch 'b'\nSwitched to branch 'c'", "c"),
        ('git commit -m "$(cat <<E\nFix\nE\n)"', "[b (root-commit) 1a2b3c4] Fix", "b"),
        ("git commit -m Fix", "[detached HEAD 1a2b3c4] Fix", ""),
        ("cd /work/other && git status", "On branch b", ""),
        ("cd src; cd ~/other && git status", "On branch b", ""),
        ('cd "$DIR" && git status', "On branch b", ""),
        ("cd .worktrees/b && git status", "On branch b", ""),
        ("git -C ../other status", "On branch b", ""),
        ("git status -s; go test ./...", "Switched to a new branch 'b'", ""),
        ("git log", "On branch b", ""),
    ],
)
def test_only_what_git_says_of_this_folder_tells_the_branch(machine, command, output, expected):
    Transcript(machine, "Go").bash(command, output)
    assert branch(machine) == expected


def test_codex_moves_on_from_the_branch_that_it_recorded_at_its_start(machine):
    machine.copy_in(sample_home("codex/basic"))
    [file] = machine.home.glob(".codex/sessions/**/*.jsonl")
    file.write_text(file.read_text().replace("[main ", "[fix/discount "))
    assert branch(machine) == "fix/discount"


def gemini_hook(machine, folder, event, ago=0):
    payload = {"session_id": "abc", "cwd": str(folder), "hook_event_name": event, "prompt": "Go"}
    machine.spool(payload, time.time() - ago, agent="gemini-cli", event=event)


def test_a_live_session_is_on_the_branch_that_its_worktree_has_while_it_works(machine):
    shop, tree = repository(machine.home / "shop", {}), machine.home / "tree"
    git(shop, "worktree", "add", "-b", "fix/ü", tree)
    gemini_hook(machine, tree, "BeforeAgent", ago=3)
    assert branch(machine) == "fix/ü"
    git(tree, "switch", "-c", "next")
    gemini_hook(machine, tree, "BeforeAgent", ago=2)
    assert branch(machine) == "next"
    git(tree, "switch", "-c", "afterwards")
    gemini_hook(machine, tree, "SessionEnd")
    assert branch(machine) == "next"
    machine.folders.index_file.unlink()
    assert branch(machine) == "next"


def test_todays_branch_is_not_given_to_earlier_work(machine):
    gemini_hook(machine, repository(machine.home / "shop", {}), "BeforeAgent", ago=600)
    assert branch(machine) == ""


@pytest.mark.parametrize(("ago", "expected"), [(0, "live"), (600, "main")])
def test_an_agent_without_hooks_is_judged_by_its_rows_own_time(machine, ago, expected):
    machine.copy_in(sample_home("opencode/basic"))
    git(shop := repository(machine.home / "shop", {}), "switch", "-c", "live")
    [file] = machine.home.glob(".local/share/opencode/opencode.db")
    with closing(sqlite3.connect(file)) as database, database:
        now = int((time.time() - ago) * 1000)
        database.execute("UPDATE session SET directory = ?", (str(shop),))
        database.execute("UPDATE message SET time_updated = ?", (now,))
    assert branch(machine) == expected
