import time

import pytest

from tests.support.claude import Transcript
from tests.support.editing import Editor, commit, git, repository

CART = "def subtotal(prices):\n    return sum(prices)\n"
DISCOUNT = "\n\ndef discount(total, percent):\n    return total * (100 - percent) / 100\n"
SHIPPING = "def shipping(grams):\n    return {\n        'standard_parcel': grams // 500,\n    }\n"
LINK = "https://github.com/acme/shop/pull/7"


@pytest.fixture
def shop(machine):
    return repository(machine.home / "shop", {"src/cart.py": CART})


@pytest.fixture
def blame(machine, shop):
    def run(target, cwd=shop):
        machine.sync()
        return [one["title"] for one in machine.json("blame", target, "--json", cwd=cwd)]

    return run


def discount(machine, folder, **options):
    session = Editor(machine, folder, "Add a discount", **options).answer().prompt("yes")
    return session.swap("src/cart.py", "sum(prices)\n", f"sum(prices)\n{DISCOUNT}")


def test_a_line_names_its_session_request_step_and_evidence_and_git_is_only_read(
    machine, shop, blame
):
    session = discount(machine, shop)
    assert blame("src/cart.py:6") == ["Add a discount"]
    hash = commit(shop, "By hand")
    before = {path: path.stat().st_mtime_ns for path in (shop / ".git").rglob("*")}
    [found] = machine.json("blame", "cart.py:6", "--json", cwd=shop / "src")
    assert found.keys() > machine.json("list", "--json")[0].keys()
    assert (found["request"], found["step"]["id"]) == ("Add a discount", session.call_id)
    assert hash[:7] in found["evidence"][1]
    assert "Edit src/cart.py" in machine.run("blame", f"{shop}/src/cart.py:6").stdout
    assert blame("src/cart.py:2") == []
    assert blame("src/cart.py") == blame("HEAD") == blame(hash[:5]) == ["Add a discount"]
    assert {path: path.stat().st_mtime_ns for path in (shop / ".git").rglob("*")} == before


def test_it_outlasts_a_squash_a_rename_a_formatter_and_a_removed_worktree(machine, shop, blame):
    git(shop, "worktree", "add", "-q", tree := machine.home / "shop-x")
    discount(machine, tree, ago=9 * 86400)
    Editor(machine, tree, "Add shipping", ago=8 * 86400).write("src/ship.py", SHIPPING)
    (tree / "src/ship.py").write_text(SHIPPING.replace("    ", "\t"))
    commit(tree, "Work")
    git(shop, "merge", "-q", "--squash", "shop-x")
    squashed = commit(shop, "Both (#7)")
    git(shop, "worktree", "remove", tree)
    git(shop, "mv", "src/ship.py", "src/post.py")
    renamed = commit(shop, "Rename")
    assert sorted(blame(squashed)) == ["Add a discount", "Add shipping"]
    assert (
        blame("src/post.py:3") == blame("src/post.py:4") == blame("src/post.py") == ["Add shipping"]
    )
    assert blame(renamed) == blame(LINK) == []
    git(shop, "remote", "add", "origin", "git@github.com:acme/shop.git")
    assert len(blame(LINK)) == 2


def test_there_is_no_guess(machine, shop, blame):
    discount(machine, repository(machine.home / "another", {"src/cart.py": CART}))
    Editor(machine, shop, "Only reads").read("src/cart.py").bash("git log", git(shop, "log"))
    Editor(machine, shop, "Undone", ago=90 * 86400).write("x.py", "import os\n}\n").run("rm x.py")
    (shop / "src/cart.py").write_text(CART + DISCOUNT)
    (shop / "x.py").write_text(f"import os\n{SHIPPING}}}\n")
    hash = commit(shop, "By hand", at=time.time() - 7200)
    git(shop, "checkout", "-q", "HEAD~", "--", "src")
    discount(machine, shop)  # The same lines, but later.
    for target in hash, "HEAD~", "src/cart.py:6", "x.py:1", "x.py:6", "x.py", "abcdef12", LINK:
        assert blame(target) == [], target


def test_a_commit_and_a_pull_request_that_a_session_made(machine, shop, blame):
    session = Editor(machine, shop, "Ship it")
    session.extra = {"gitBranch": "feature/x"}
    loud = commit(shop, "Loud")
    session.bash("git commit -m Loud", f"[main {loud[:7]}] Loud").bash("gh pr create", LINK)
    quiet = Editor(machine, shop, "Quietly", ago=600).bash("git commit -q -m 'Say nothing'")
    assert blame(commit(shop, "Say nothing", at=quiet.at)) == ["Quietly"]
    assert blame(loud) == blame(loud, cwd=machine.home) == blame(f"{LINK}/files#top") == ["Ship it"]
    assert blame(f"{LINK}0") == []
    for length in 4, 7, 12, 40:
        assert [one["title"] for one in machine.json("search", "--json", loud[:length])] == [
            "Ship it"
        ]
    shown = machine.run("show", session.id).stdout
    assert all(words in shown for words in ("shop ⎇ feature/x", f"commit {loud[:7]} · PR #7"))


@pytest.mark.parametrize(
    ("target", "said"),
    [("src/cart.py:99", "has 2 lines"), ("src", "Give a file"), ("nothing.py", "neither a file")],
)
def test_a_bad_target_is_named(machine, shop, target, said):
    Transcript(machine, "Go")
    assert said in machine.run("blame", target, cwd=shop, ok=False).stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("blame.ignoreRevsFile", "missing"),
        ("diff.orderFile", "missing"),
        ("log.showRoot", "false"),
        ("i18n.logOutputEncoding", "UTF-16"),
    ],
)
def test_it_survives_gits_settings(machine, tmp_path, blame, key, value):
    git(tmp_path, "init", "-q", "fresh")
    Editor(machine, fresh := tmp_path / "fresh", "Add shipping").write("ship.py", SHIPPING)
    first = commit(fresh, "Première")
    git(fresh, "config", key, value)
    assert blame(first, cwd=fresh) == ["Add shipping"]
    [found] = machine.json("blame", "ship.py:1", "--json", cwd=fresh)
    assert first[:7] in found["evidence"][-1]


@pytest.mark.parametrize(
    ("remotes", "is_ours"),
    [
        (["git@github.com:acme/shop.git"], True),
        (["ssh://git@github.com:22/Acme/shop"], True),
        (["work:acme/shop"], True),
        (["https://github.com/not-acme/shop"], False),
        (["https://gitlab.com/acme/shop"], False),
        (["https://github.com/acme/shop", "https://github.com/fork/shop"], False),
    ],
)
def test_a_pull_requests_number_counts_only_in_its_own_repository(
    machine, shop, blame, remotes, is_ours
):
    discount(machine, shop)
    commit(shop, "Add a discount (#7)")
    (shop / "src/cart.py").write_text("other\n")
    git(shop, "stash")  # Its subject ends as that commit's does.
    for number, url in enumerate(remotes):
        git(shop, "remote", "add", f"r{number}", url)
    assert blame(LINK) == (["Add a discount"] if is_ours else [])
    git(shop, "update-ref", "refs/remotes/r0/main", "HEAD")
    assert bool(blame(LINK)) == (is_ours or len(remotes) > 1)
