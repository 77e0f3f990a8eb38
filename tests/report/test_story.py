import time

import pytest

from recorder.report.titles import step_title
from recorder.timeline.commands import name_command
from tests.support.claude import Scenario, Transcript, red_to_green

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
        ("./secret-script.sh arg", "Run a command"),
        ("rg -n secret src | head", "Search the code"),
        ("curl https://secret.example.com", "Send a web request with curl"),
        ("'unclosed $(", "Run a command"),
        ("", "Run a command"),
    ],
)
def test_a_command_is_named_for_its_work_and_never_by_its_arguments(command, title):
    assert step_title(name_command(command).action, str) == title


def test_the_summary_and_highlights_tell_the_story(machine):
    session = red_to_green(machine).prompt("Ship it").bash("npm run build", exit_code=2)
    session.bash("npm run build").bash("gh pr create", PULL).bash("fly deploy", "https://x.fly.dev")
    session.answer()
    report = machine.report()
    assert report.summary == (
        "Asked: “Fix the discount.” Claude Code took 9 steps in 20 s and changed cart.py. "
        "Tests went from 1 failing to 3 passing. "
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
    merge = "https://gitlab.example.com/a/b/-/merge_requests/3"
    session = Transcript(machine, "Go").bash("glab mr create", f"!3 Fix\n {merge}\n")
    session.tool("mcp__github__create_pull_request", {}, f'{{"html_url":"{PULL}"}}').answer()
    assert [output.url for output in machine.report().outputs] == [merge, PULL]


def test_proof_is_the_last_runs_counts_and_never_an_earlier_runs(machine):
    session = Transcript(machine, "Go").pytest(3).edit("a.py").answer()
    assert "ended with 3 passing; files changed after the last run." in machine.report().summary
    session.bash("pytest | head -1", "collecting").answer()
    report = machine.report()
    assert report.proof.tests is None
    assert "The last of 2 test runs printed no counts." in report.summary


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
    machine.copy_in(Scenario(scenario).home)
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
        ("/work/shop", "/work/shop/../other/a.py", "Read a file"),
        ("/work/shop", "/work/shop-two/a.py", "Read a file"),
        ("/home/someone", "/home/someone/taxes.txt", "Read a file"),
        ("/", "/etc/hosts", "Read a file"),
        ("/work/shop", "D:\\clients\\a.py", "Read a file"),
        ("C:\\Users\\someone", "C:\\Users\\someone\\a.py", "Read a file"),
        ("C:\\code\\shop", "c:\\Code\\shop\\src\\a.py", "Read src/a.py"),
    ],
)
def test_only_paths_inside_a_real_project_are_named(machine, start, path, title):
    Transcript(machine, "x = 1", cwd=start).tool("Read", {"file_path": path}).answer()
    report = machine.report()
    assert report.timeline[0].title == title
    assert "someone" not in report.task.title


def test_the_project_is_the_git_root_even_after_it_is_removed(machine):
    root = machine.home / "shop"
    (root / ".git").mkdir(parents=True)
    Transcript(machine, "x = 1", cwd=root / "api").read(f"{root}/web/a.ts").answer()
    machine.sync()
    (root / ".git").rmdir()
    machine.folders.index.unlink()
    report = machine.report()
    assert (report.task.title, report.timeline[0].title) == (
        "Claude Code session in shop",
        "Read web/a.ts",
    )


def test_a_last_run_of_fewer_tests_than_had_failed_is_no_turnaround(machine):
    Transcript(machine, "Go").pytest(1, 5).edit("a.py").pytest(1).answer()
    report = machine.report()
    assert "ended with 1 passing, after one with 5 failing." in report.summary
    assert report.highlights == []


def test_a_long_session_folds_its_runs_of_looking_around(machine):
    session = Transcript(machine, "Go").pytest(1).read("/work/shop").edit("a.py")
    for number in range(40):
        session.read(f"{number}.py")
    session.pytest(1).answer()
    titles = [step.title for step in machine.report().timeline]
    assert titles == ["Run pytest", "Read a file", "Edit a.py", "Read 40 files", "Run pytest"]
