import time

import pytest

from recorder.report import render
from recorder.report.edits import Edits
from recorder.report.names import Names
from recorder.report.redact import Redactor
from recorder.report.titles import step_title
from recorder.timeline.commands import name_command
from tests.support.claude import Transcript, red_to_green
from tests.support.samples import Sample

PULL = "https://github.com/acme/shop/pull/12"


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (
            "cd api && FOO=1 timeout 60 uv run --with x python3.12 -m pytest -k secret | tail",
            "Run pytest",
        ),
        ("(source .venv/bin/activate && ruff check . && pytest)", "Run pytest"),
        ("npm run test:unit -- --watch=false", "Run npm test"),
        ("pnpm --filter web vitest run", "Run vitest"),
        ("python manage.py test", "Run manage.py test"),
        ("cargo +nightly test -p core", "Run cargo test"),
        ("sudo npm i left-pad", "Install packages with npm"),
        ("python -m pip install -e .", "Install packages with pip"),
        (
            "git -C x add . && git commit -m \"$(cat <<'EOF'\nrm -rf; pytest\nEOF\n)\"",
            "Commit with git",
        ),
        ("git commit -m x && git push", "Commit and push with git"),
        ("git push && gh pr create --fill", "Open a pull request"),
        ("gh pr create --help", "Run gh"),
        ("glab mr create", "Open a merge request"),
        ("npx vercel --prod", "Deploy with vercel"),
        ("vercel env ls", "Run vercel"),
        ("make -j4 build", "Build with make"),
        ("make secret-target", "Run make"),
        ("git secret-alias", "Run git"),
        ("./secret-script.sh arg", "Run a shell script"),
        ("./secret arg", "Run a command"),
        ('eval "$(mise activate bash)" && mise run test', "Run mise test"),
        ("docker compose run --rm -e A=1 web pytest", "Run pytest"),
        ("nx run-many -t lint", "Lint with nx"),
        ("cat <<EOF >notes\npytest\nEOF", "Write a file"),
        ("which secret; pwd", "Look at the environment"),
        ("rg -n secret src | head", "Search the code"),
        ("curl https://secret.example.com", "Send a web request with curl"),
        ("'unclosed $(", "Run a command"),
        ("", "Run a command"),
    ],
)
def test_a_command_is_named_for_its_work_and_never_by_its_arguments(scanner, command, title):
    names = Names(Redactor(scanner), Edits(), (), is_open=False)
    assert step_title(name_command(command).action, names) == title


def test_the_summary_and_highlights_tell_the_story(machine):
    session = red_to_green(machine).prompt("Ship it").bash("npm run build", exit_code=2)
    session.bash("npm run build").bash("gh pr create", PULL).bash("fly deploy", "https://x.fly.dev")
    session.answer()
    report = machine.report(names=True)
    assert report.summary == (
        "Claude Code took 9 steps in 20 s and changed at least 1 file (+1 −1 lines on record). "
        "There were 2 requests "
        "(fix and deploy). Tests went from 1 failing to 3 passing. The build passed. "
        "It made 1 commit, opened 1 pull request and deployed."
    )
    assert report.highlights == [
        "Tests went from 1 failing to 3 passing",
        "Opened pull request #12",
        "Deployed with fly",
        "Recovered from a failing build",
    ]
    assert [(output.kind, output.title, output.url) for output in report.outputs] == [
        ("pr", "Pull request #12", PULL),
        ("deploy", "Deploy with fly", None),
        ("file", "cart.py", None),
    ]


def test_nothing_is_claimed_that_was_not_earned(machine):
    session = (
        Transcript(machine, "Go").pytest(3).bash("gh pr view 12", PULL).bash(f"echo {PULL}", PULL)
    )
    session.bash("gh pr create || true", f"a pull request already exists:\n{PULL}")
    session.bash("gh pr create", f"{PULL}?token=abc").bash("fly deploy", exit_code=1)
    session.tool("Edit", {"file_path": "/work/shop/a.py"}, "Not found", error=True).answer(PULL)
    report = machine.report()
    assert (report.highlights, report.outputs) == ([], [])


def test_a_pull_request_from_a_tool_or_from_gitlab_is_an_output(machine):
    merge = "https://gitlab.com/a/shop/-/merge_requests/3"
    session = Transcript(machine, "Go").bash("glab mr create", f"!3 Fix\n {merge}\n")
    session.tool("mcp__github__create_pull_request", {}, f'{{"html_url":"{PULL}"}}').answer()
    assert [output.url for output in machine.report(names=True).outputs] == [merge, PULL]


def test_proof_is_the_count_that_stands(machine):
    session = Transcript(machine, "Go").pytest(3).edit("a.py").answer()
    assert "3 tests passed, but files changed after they ran." in machine.report().summary
    session.pytest(9, 3).edit("a.py").bash("pytest tests/test_b.py", "12 passed in 1s").answer()
    report = machine.report()
    assert (report.proof.tests.failed, report.proof.tests.passed) == (3, 9)
    assert (report.outcome, report.highlights) == ("failed", [])
    assert report.stopped_because == "The tests failed (pytest: 3 failed, 9 passed)"
    assert report.stopped_because in report.summary
    session.bash("pytest -q >/dev/null").answer()
    assert (machine.report().proof.tests, machine.report().outcome) == (None, "done")


TODOS = {"todos": [{"status": status} for status in ("completed", "in_progress", "pending")]}


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        (lambda s: s.answer(), "It left changes uncommitted."),
        (lambda s: s.bash("git commit -am x").answer(), "It left commits unpushed."),
        (lambda s: s.bash("git commit -am x && git push").answer(), "It made 1 commit and pushed."),
        (
            lambda s: s.answer("Done. **Shall I commit?**"),
            "It ended on a question, and left changes uncommitted.",
        ),
        (
            lambda s: s.tool("TodoWrite", TODOS).answer(),
            "It left 2 plan items open and changes uncommitted.",
        ),
        (
            lambda s: (
                s.tool("TaskCreate", {})
                .tool("TaskCreate", {})
                .tool("TaskUpdate", {"taskId": "1", "status": "completed"})
                .answer()
            ),
            "It left 1 plan item open and changes uncommitted.",
        ),
    ],
)
def test_the_summary_ends_with_what_is_left_to_do(machine, ending, said):
    ending(Transcript(machine, "Go").edit("a.py"))
    assert machine.report().summary.endswith(said)


def test_time_worked_leaves_out_waiting_for_the_person(machine):
    session = Transcript(machine, "Go").call("AskUserQuestion", {}).wait(300).result()
    session.call("Bash", {"command": "make"}).wait(200).line(
        "call-started", toolUseId=session.call_id
    )
    session.wait(2000).result(permissionDecision={"source": "user_temporary"}).answer()
    session.wait(500).prompt("More").call("Edit", {}).wait(100).result().answer()
    assert machine.report().worked_seconds == 1 + 1 + 2001 + 1 + 2


@pytest.mark.parametrize(
    ("scenario", "prompts", "outcome", "because"),
    [
        ("e-api-error", 9, "failed", "The model's API returned an error (HTTP 529, overloaded)"),
        ("f-kill9", 9, "stopped", "The agent ended before it had answered"),
        ("c-permissions-interrupt", 2, "stopped", "The person denied a step"),
        ("c-permissions-interrupt", 3, "stopped", "Interrupted by the person"),
        ("c-permissions-interrupt", 4, "stopped", "Interrupted by the person"),
    ],
)
def test_the_outcome_is_how_the_last_turn_ended(machine, scenario, prompts, outcome, because):
    machine.copy_in(Sample(f"claude-code/{scenario}").home)
    for file in machine.claude.rglob("*.jsonl"):
        lines = file.read_text().splitlines(keepends=True)
        starts = [number for number, line in enumerate(lines) if '"promptSource"' in line]
        file.write_text("".join(lines[: next(iter(starts[prompts:]), None)]))
    report = machine.report()
    assert (report.outcome, report.stopped_because) == (outcome, because)


def test_a_running_session_says_so_and_ends_at_its_last_event(machine):
    session = Transcript(machine, "Go", at=time.time() - 100).call("Bash", {"command": "make"})
    report = machine.report()
    assert (report.outcome, report.stopped_because) == ("stopped", "Still running when shared")
    assert report.timeline[0].status == "started"
    assert report.ended_at.timestamp() == pytest.approx(session.at, abs=0.002)


@pytest.mark.parametrize(
    ("start", "path", "title"),
    [
        ("/work/shop", "/work/shop/../other/a.py", "Edit a file"),
        ("/work/shop", "/work/shop-two/a.py", "Edit a file"),
        ("/home/someone", "/home/someone/taxes.txt", "Edit a file"),
        ("/", "/etc/hosts", "Edit a file"),
        ("/work/shop", "D:\\clients\\a.py", "Edit a file"),
        ("C:\\Users\\someone", "C:\\Users\\someone\\a.py", "Edit a file"),
        ("C:\\code\\shop", "c:\\Code\\shop\\src\\a.py", "Edit src/a.py"),
    ],
)
def test_only_paths_inside_a_real_project_are_named(machine, start, path, title):
    Transcript(machine, "x = 1", cwd=start).tool("Edit", {"file_path": path}).answer()
    report = machine.report(names=True)
    assert report.timeline[0].title == title
    assert "someone" not in report.task.title


def test_the_project_is_the_git_root_even_after_it_is_removed(machine):
    root = machine.home / "shop"
    (root / ".git").mkdir(parents=True)
    Transcript(machine, "x = 1", cwd=root / "api").edit(f"{root}/web/a.ts").answer()
    machine.sync()
    (root / ".git").rmdir()
    machine.folders.index_file.unlink()
    report = machine.report(names=True)
    assert (report.task.title, report.timeline[0].title) == (
        "Change in shop: a.ts",
        "Edit web/a.ts",
    )


def test_a_last_run_of_fewer_tests_than_had_failed_is_no_turnaround(machine):
    Transcript(machine, "Go").pytest(1, 5).edit("a.py").pytest(1).answer()
    report = machine.report()
    assert "1 test passed, after a run in which 5 failed." in report.summary
    assert report.highlights == []


def rows(machine):
    return [render.step_line(step) for step in machine.report(names=True).timeline]


def test_reads_are_counted_and_a_heredoc_is_a_write(machine):
    session = Transcript(machine, "Go").bash("cd src && cat > cart.py <<'EOF'\npytest\nEOF")
    for number in range(14):
        session.read(f"{number}.{'py' if number else 'md'}")
    session.bash("grep -rn total .", exit_code=1).edit("ci/stage.yml").answer()
    assert rows(machine) == [
        "✓ Write src/cart.py",
        "✓ Look through the code  (14 reads, 1 search)",
        "✓ Edit ci/stage.yml  (+1 −1 lines)",
    ]


def test_each_request_is_a_chapter_with_its_time_cost_and_checks(machine):
    session = Transcript(machine, "Why is the total off?").read("cart.py").pytest(2, 1).answer()
    session.prompt("Fix it for Zorblax").edit("cart.py").answer("Shall I run them?")
    session.prompt("Yes, go ahead").pytest(3).answer().prompt("Commit").bash("git commit").answer()
    assert rows(machine) == [
        "✗ Request 1 of 3 — Investigation  (5 s · $0.01 · "
        "tests failing since before the first change (1 failed, 2 passed))",
        "✓ Read cart.py",
        "✗ Run pytest  (1 failed, 2 passed, exit 1)",
        "✓ Request 2 of 3 — Fix: cart.py  (6 s · $0.02 · tests passing (3 passed))",
        "✓ Edit cart.py  (+1 −1 lines)",
        "✓ Run pytest  (3 passed, tests green again)",
        "✓ Request 3 of 3 — Commit  (3 s · $0.0090 · committed)",
        "✓ Commit with git",
    ]
    report = machine.report(names=True)
    costs = [step.cost_usd for step in report.timeline if render.is_heading(step)]
    assert sum(costs) == pytest.approx(report.cost_usd)


def test_folding_keeps_the_first_failure_and_its_fix_and_gives_failures_no_tick(machine):
    session = Transcript(machine, "Go")
    for failed in [0] * 20 + [2] * 20 + [0] * 20:
        session.read("cart.py").edit("cart.py").pytest(5 - failed, failed)
    session.answer()
    assert [row.partition("  (")[::2] for row in rows(machine)] == [
        ("✓ Edit cart.py, and run checks", "21 reads, 21 edits, 20 test runs)"),
        ("✗ Run pytest", "2 failed, 3 passed, exit 1)"),
        ("✗ Edit cart.py, and run checks", "20 reads, 20 edits, 19 test runs; 19 failed)"),
        ("✓ Run pytest", "5 passed, tests green again)"),
        ("✓ Edit cart.py, and run checks", "19 reads, 19 edits, 18 test runs)"),
        ("✓ Run pytest", "5 passed)"),
    ]
