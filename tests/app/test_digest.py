"""The digest, and the filters that it shares with the other commands."""

import time
from datetime import UTC, datetime

import pytest

from tests.support.claude import LONG_AGO, Transcript
from tests.support.editing import Editor, git, repository

DAY = 86400


def test_it_has_the_periods_turns_by_project_and_branch(machine):
    folder = repository(machine.home / "shop", {"a.py": "1\n"})
    session = Editor(machine, folder, None)
    session.at, session.extra = LONG_AGO, {"gitBranch": "fix"}
    session.prompt("Write the old thing").write("old.py", "1\n").answer().wait(DAY)
    session.prompt("Fix *the* [total](x) <b>").swap("a.py", "1", "2").pytest(3)
    session.bash("git commit -am x", "[fix abc1234] x").answer()
    Transcript(machine, "Write a post", cwd="/work/blog", at=LONG_AGO + DAY).answer()
    machine.sync()
    text = machine.run("digest", "--full").stdout
    assert text == machine.run("digest", "--full", "--since", "2026-11-03").stdout
    assert text.startswith("# Tuesday 2026-11-03\n\n## shop ⎇ fix\n")
    for words in (
        r"Fix \*the\* \[total\](x) \<b\>",
        "(+1 −1 lines): a.py",
        "abc1234",
        "tests passing",
    ):
        assert words in text
    assert "old.py" not in text
    [monday] = machine.json("digest", "--json", "--until", "2026-11-02")
    assert (monday["requests"], monday["files"]) == (["Write the old thing"], ["old.py"])
    whole = machine.json("digest", "--json", "--since", "2026-11-01", "--project", "shop")[0]
    assert whole["cost_usd"] == machine.json("show", session.id, "--json")["cost_usd"]
    assert (
        machine.json("stats", "--json", "--until", "2026-11-02")["total"]["cost_usd"]
        == monday["cost_usd"]
    )


def test_days_are_named_in_words(machine):
    midnight = time.time() // DAY * DAY
    for ago in range(9):
        Transcript(machine, f"{ago} ago", at=midnight - ago * DAY).answer()
    machine.sync()

    def days(*options):
        return [int(one["title"][0]) for one in machine.json("list", "--json", *options)]

    third = datetime.fromtimestamp(midnight - 3 * DAY, UTC)
    assert days("--since", "Today") == [0]
    assert days("--since", "yesterday", "--until", "yesterday") == [1]
    assert days("--since", f"{third:%A}") == days("--since", f"{third:%a}") == [0, 1, 2, 3]
    assert days("--until", f"{third:%F}", "--since", f"{third:%F}") == [3]
    assert days("--until", "7d") == [7, 8]


@pytest.mark.parametrize("options", ["--since soon", "--until 2026-13-01", "--since 1d --until 2d"])
def test_a_time_that_is_none_is_refused(machine, options):
    machine.run("list", *options.split(), ok=False)


def test_sessions_are_found_by_branch_file_and_worktree(machine):
    shop = repository(machine.home / "shop", {"src/a.py": "1\n", "b.py": "1\n"})
    git(shop, "worktree", "add", "-q", tree := machine.home / "elsewhere")
    Editor(machine, shop, "Changes").swap("src/a.py", "1", "2").swap("b.py", "1", "2").swap(
        "b.py", "2", "1"
    )
    other = Editor(machine, tree, "In a worktree", ago=60)
    other.extra = {"gitBranch": "next"}
    other.read("src/a.py").swap("b.py", "1", "3")
    Editor(machine, repository(machine.home / "blog", {"a.py": "1\n"}), "Blog", ago=9000).swap(
        "a.py", "1", "2"
    )
    machine.sync()

    def titles(*options):
        return [one["title"] for one in machine.json("list", "--json", *options)]

    assert titles("--file", "a.py") == ["Changes", "Blog"]
    assert titles("--file", "src/a.py") == titles("--file", shop / "src/a.py") == ["Changes"]
    assert titles("--file", shop / "b.py") == titles("--branch", "next") == ["In a worktree"]
    assert titles("--project", shop) == ["In a worktree", "Changes"]
    git(shop, "worktree", "remove", "--force", tree)
    assert titles("--project", shop) == ["In a worktree", "Changes"]
