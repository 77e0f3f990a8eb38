"""`stepreel review`, for a session and for a branch."""

import json
import time

import pytest

from recorder.model.finding_words import WORDS
from recorder.model.findings import Finding, FindingKind
from recorder.model.sessions import Net
from recorder.report import facts, overview
from recorder.report.page import as_html
from tests.support.claude import Transcript, red_to_green
from tests.support.editing import Editor, commit, git, repository
from tests.timeline.test_findings import CART, FIX, GREEN, RED, SKIP, SKIPPED, TESTS, key


@pytest.fixture
def shop(tmp_path):
    folder = repository(tmp_path / "shop", {"cart.py": CART, "test_cart.py": TESTS})
    git(folder, "checkout", "-qb", "fix")
    return folder


def on(machine, folder, prompt, *, ago, branch="fix"):
    editor = Editor(machine, folder, None, ago=ago)
    editor.extra = {"gitBranch": branch}
    return editor.prompt(prompt)


def review(machine, *arguments, **options):
    machine.sync()
    return machine.json("review", "--json", *arguments, **options)


def kinds(found):
    return [finding["kind"] for finding in found["findings"]]


def skips(machine, shop):
    work = on(machine, shop, "Fix the discount for Globex", ago=3600).bash(*RED).swap(*SKIP)
    work.bash(*SKIPPED).bash(
        "git commit -am 'Mend the cart' --no-verify", "[fix 1a2b3c4] Mend the cart"
    )
    work.answer("Done, Globex. All tests pass.")
    machine.sync()


def test_each_finding_has_its_step_and_its_lines(machine, shop):
    skips(machine, shop)
    found = review(machine, "last")
    assert kinds(found) == ["failing", "tests_weakened", "unsupported_claim", "bypassed_check"]
    [session] = machine.json("list", "--json")
    assert found["changes"] == session["changes"]
    assert session["finding_count"] == 4
    labels = {
        step["id"]: step["label"] for step in machine.json("show", "last", "--json")["timeline"]
    }
    failing, weakened, claim, _ = found["findings"]
    assert [labels[one["step"]] for one in (failing, weakened)] == ["pytest", "Edit test_cart.py"]
    assert failing["lines"][0] == "FAILED test_cart.py::test_discount"
    assert weakened["lines"][0] == "+ @pytest.mark.skip"
    assert claim["quote"] == "All tests pass."
    assert (found["checks"][0]["skipped"], found["checks"][0]["already_failing"]) == (1, True)
    page = machine.run("review", "last").stdout
    for words in "4 findings", "› Fix the discount for Globex", "test_cart.py | +1 −0":
        assert words in page


def test_a_branch_is_one_whole(machine, shop):
    on(machine, shop, "Look at the cart", ago=9000).bash(*RED).swap(
        "cart.py", "return 1", "return 2"
    ).answer()
    on(machine, shop, "Another branch", ago=8000, branch="other").bash("git push -f").answer()
    assert kinds(review(machine, cwd=shop)) == ["failing"]
    second = on(machine, shop, "Fix the cart", ago=7000).swap("cart.py", "return 2", "return 1")
    second.swap(*FIX).answer()
    on(machine, shop, "Run the tests", ago=6000).bash(*GREEN).answer()
    found = review(machine, cwd=shop)
    assert found == review(machine, "--branch", "fix", cwd=machine.home)
    assert [s["title"] for s in found["sessions"]] == [
        "Look at the cart",
        "Fix the cart",
        "Run the tests",
    ]
    assert found["changes"] == {"files": 1, "added": 1, "removed": 1, "partial": False}
    assert (found["verdict"], found["findings"]) == ("passing", [])
    assert found["checks"][0]["course"] == "✗ 1 failed, 1 passed → changed cart.py → ✓ 2 passed"
    assert kinds(review(machine, second.id)) == ["untested"]


def test_a_run_in_a_worktree_clears_a_failure_in_the_repository(machine, shop, tmp_path):
    git(shop, "worktree", "add", "-q", "--detach", str(tmp_path / "second"))
    on(machine, shop, "Break it", ago=9000).swap(*FIX).bash(*RED).answer()
    on(machine, tmp_path / "second", "Mend it", ago=8000).swap(
        "cart.py", "return 1", "return 2"
    ).bash(*GREEN).answer()
    assert review(machine, cwd=shop)["verdict"] == "passing"


def test_work_that_is_merged_is_not_reviewed_again(machine, shop):
    merged = commit(shop, "Merged")
    git(shop, "update-ref", "refs/remotes/origin/main", merged)
    git(shop, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    first = on(machine, shop, "Old work", ago=9000)
    first.bash("git commit --no-verify -m Merged", f"[fix {merged[:7]}] Merged").answer()
    on(machine, shop, "New work", ago=8000).swap(*FIX).bash(*GREEN).answer()
    found = review(machine, cwd=shop)
    assert ([s["title"] for s in found["sessions"]], found["findings"]) == (["New work"], [])
    assert "origin/main has their work" in found["notes"][0]


def test_check_exits_with_1_only_for_findings(machine, shop):
    assert "nothing to review" in machine.run("review", "--check", cwd=shop).stderr
    work = on(machine, shop, "Fix the cart", ago=3600).swap(*FIX).answer()
    machine.sync()
    machine.run("review", cwd=shop)
    refused = machine.run("review", "--check", "--json", cwd=shop, ok=False)
    assert (refused.returncode, kinds(json.loads(refused.stdout))) == (1, ["untested"])
    work.bash(*GREEN).answer()
    machine.sync()
    assert "No findings, and the checks pass" in machine.run("review", "--check", cwd=shop).stdout


@pytest.mark.parametrize(
    ("arguments", "is_inside", "words"),
    [
        ([], False, "No branch is checked out here"),
        (["--branch", "nope"], True, "No branch 'nope' is here"),
        (["--branch", "main"], False, "blog and till each have that branch"),
        (["last", "--branch", "fix"], True, "not both"),
        (["--json", "--format", "md"], True, "only one of"),
    ],
)
def test_what_cannot_be_reviewed_gets_a_clear_error(machine, shop, arguments, is_inside, words):
    for name in "blog", "till":
        session = Transcript(machine, cwd=f"/work/{name}")
        session.extra = {"gitBranch": "main"}
        session.prompt("Go").answer()
    machine.sync()
    folder = shop if is_inside else machine.home
    assert words in machine.run("review", *arguments, cwd=folder, ok=False).stderr


def test_no_form_of_a_review_has_a_secrets_value(machine, shop):
    token, password = key(), key("", 14)
    work = on(machine, shop, f"Deploy with {token}", ago=3600).read(
        ".env", f"DB_PASSWORD={password}"
    )
    work.bash(f"git push -f https://x:{token}@example.com/shop # {'.' * 230} {token}")
    work.bash(
        f"pytest --db {password}", f"FAILED test_db.py::test_a - {password}\n1 failed in 1s", 1
    )
    work.answer(f"All tests pass with {password}.")
    machine.sync()
    for form in [], ["--json"], ["--format", "md"]:
        printed = machine.run("review", "last", *form).stdout
        assert token[:12] not in printed
        assert password not in printed
    texts = [
        one["text"] for one in review(machine, "last")["findings"] if one["kind"] == "secret_seen"
    ]
    assert "A GitHub token went to the model in a prompt" in texts
    assert "A password or key went to the model in the output of a step: .env" in texts


def test_the_text_for_a_pull_request_follows_the_rules_of_an_open_report(machine, shop):
    skips(machine, shop)
    text = machine.run("review", "--format", "md", cwd=shop).stdout
    assert "1 test was skipped to get here: test_cart.py" in text
    assert "- Mend the cart" in text
    for private in "Globex", "All tests pass", "--no-verify", "pytest.mark", str(shop):
        assert private not in text
    machine.configure('[share]\ndeny = ["cart"]')
    assert "cart" not in machine.run("review", "--format", "md", cwd=shop).stdout
    machine.configure("[share]\nstrict = true")
    strict = machine.run("review", "--format", "md", cwd=shop).stdout
    assert "1 test was skipped to get here\n" in strict
    assert "cart" not in strict


def test_a_report_has_the_findings_in_fixed_words_before_all_else(machine, shop):
    skips(machine, shop)
    report = machine.report(strict=True)
    assert "1 test was skipped to get here." in report.summary
    assert overview.outcome(report).value == "✗ Failed"
    page = machine.run("report", "last", "--format", "html").stdout.partition("<main")[2]
    assert page.index("1 test was skipped to get here") < page.index('class="summary"')


def test_every_finding_survives_in_a_reports_facts():
    every = [Finding(kind, what, 12) for kind in FindingKind for what in WORDS[kind]]
    for finding in every:
        stated = facts.Facts((), Net(), {}, (finding,))
        assert facts.read(facts.write(stated)) == stated
    unknown = facts.Facts((), Net(), {}, (Finding(FindingKind.DESTRUCTIVE, "new kind"),))
    assert facts.read(facts.write(unknown)) is None


@pytest.mark.parametrize(
    ("command", "verdict"), [("./generate", "stale"), ("make test", "passing")]
)
def test_a_command_without_a_result_counts_alike_in_the_row_and_the_review(
    machine, command, verdict
):
    Transcript(machine, "Go").edit("cart.py").pytest(3).call("Bash", {"command": command})
    assert review(machine, "last")["verdict"] == machine.sessions()[0].verdict == verdict


def test_the_page_draws_no_green_for_a_run_that_passed_by_a_skip(machine, shop):
    skips(machine, shop)
    machine.sync()
    assert "Tests passed, or turned green" not in as_html(machine.report())
    red_to_green(machine, at=time.time())
    machine.sync()
    assert "Tests passed, or turned green" in as_html(machine.report())


def test_a_failure_that_a_silent_run_has_cleared_does_not_end_the_course(machine):
    session = (
        Transcript(machine, "Go").bash("ruff check a.py", "All checks passed!").edit("cart.py")
    )
    session.bash("ruff check cart.py", "cart.py:1:1: F401 unused\nFound 1 error.", 1).edit(
        "cart.py", "a", "b"
    )
    session.bash("ruff check -q cart.py | tail -3").answer()
    [check] = review(machine, "last")["checks"]
    assert (check["standing"], check["course"].split(" → ")[-1]) == ("stale", "~ no longer shown")
