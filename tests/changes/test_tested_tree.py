"""With snapshots, a result belongs to the tree that it ran on. The disk is the oracle."""

import random

import pytest

from tests.support.editing import repository
from tests.support.live import Live, by_hand, tree_of

FILES = {"a.py": "a = 0\n", "b.py": "b = 0\n", "README.md": "0\n"}


@pytest.fixture
def live(machine, tmp_path):
    return Live(machine, repository(tmp_path / "shop", FILES))


def green(live):
    return live.begin("Bash", {"command": "pytest -q"}).end(stdout="3 passed in 0.1s")


def verdict(live):
    return next(session.verdict for session in live.machine.sessions() if session.id == live.id)


def findings(live, *arguments):
    found = live.machine.json("review", "--json", *arguments, cwd=live.folder)["findings"]
    return {finding["kind"]: finding["files"] for finding in found}


@pytest.mark.parametrize("seed", range(4))
def test_the_tests_are_fresh_exactly_while_the_source_is_as_it_was(live, seed):
    def source():
        return {name: file for name, file in tree_of(live.folder).items() if name.endswith(".py")}

    chance = random.Random(seed)
    green(live.prompt())
    tested = source()
    for _ in range(8):
        name = chance.choice([*FILES, "c.py"])
        text = FILES.get(name, "").replace("0", chance.choice("001")).strip()
        command = (
            f"printf '{text}\\n' | tee {name}"
            if text
            else chance.choice(["touch c.py", "rm -f c.py"])
        )
        action = chance.choice(["agent", "agent", "person", "commit", "test"])
        if action == "person":
            live.stop()
            by_hand(live.folder, command)
            live.prompt()
        elif action == "test":
            green(live)
            tested = source()
        else:
            live.run(command if action == "agent" else "git add -A; git commit -qm x; true")
        assert verdict(live) == ("passing" if source() == tested else "stale"), (action, command)


def test_a_script_that_is_seen_to_write_nothing_leaves_the_tests_fresh(live):
    green(live.prompt()).run('python3 -c \'open("/dev/null", "w")\'').stop()
    assert verdict(live) == "passing"


def test_what_git_brings_in_makes_the_tests_stale_until_it_is_gone_again(live):
    by_hand(
        live.folder,
        "git checkout -qb other && echo 1 > b.py && git commit -qam x && git checkout -q -",
    )
    green(live.prompt()).run("git checkout -q other")
    assert (verdict(live), live.changes().files) == ("stale", [])
    live.run("git checkout -q -")
    assert verdict(live) == "passing"


def test_a_review_sees_what_was_changed_after_the_session(live):
    green(live.prompt().edit("a.py", "0", "1")).stop()
    assert findings(live) == {}
    by_hand(live.folder, "echo 'b = 1' > b.py && echo 1 > README.md && git commit -qam 'By hand'")
    assert findings(live) == findings(live, "last") == {"changed_since_tested": ["b.py"]}
    by_hand(live.folder, "echo 'b = 0' > b.py")
    assert findings(live) == {}


def test_a_secret_that_a_script_wrote_counts_once_it_is_committed(live):
    generate = "python3 -c \"import secrets; print('ghp_' + secrets.token_hex(18))\" > key.yml"
    live.prompt().run(generate)
    assert findings(live) == {}
    live.run("git add -A && git commit -qm x").stop()
    assert findings(live) == {"secret_seen": ["key.yml"]}
