"""How checks stand at the end of a session. Each case is a list of what the agent did."""

import pytest

from recorder.index.filters import VERDICTS
from recorder.model import text
from tests.support.claude import Transcript

EDIT = None
RED, GREEN = "3 failed, 9 passed in 1s", "12 passed in 1s"
JEST_RED, JEST_GREEN = "Tests: 1 failed, 4 passed, 5 total", "Tests: 5 passed, 5 total"
GO_RED, GO_GREEN = "--- FAIL: TestA (0.00s)\nFAIL\tshop/a\t0.1s", "ok  \tshop/a\t0.1s"
TYPE_ERROR = "src/a.ts(1,1): error TS2304: Cannot find name 'x'."
COMMITTED = "[main 1a2b3c4] Fix\n 1 file changed"
REJECTED = " ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs"
SUITE = "pytest", RED, 1
STILL_RED = "tests failing (3 failed, 9 passed)"
CLEARED = "tests passing (12 passed)"
STALE = "tests stale (12 passed)"
RED_FILE = f"FAIL src/a.test.ts\n{JEST_RED}"

FAILING = {
    "the first of two runs on a line": (
        [
            ("pytest a | tail; pytest b | tail", f"{RED}\n2 passed in 1s"),
            ("pytest b", "2 passed in 1s"),
        ],
        "tests failing (3 failed, 11 passed)",
    ),
    "the first of two packages on a line": (
        [
            ("go test ./a | tail; go test ./b | tail", f"{GO_RED}\nok  \tshop/b\t0.1s"),
            ("go test ./b", "ok  \tshop/b\t0.1s"),
        ],
        "tests failing",
    ),
    "a log without a suffix": ([("pytest > /tmp/result &",), ("cat /tmp/result", RED)], STILL_RED),
    "another file is green": ([SUITE, EDIT, ("pytest tests/test_b.py", GREEN)], STILL_RED),
    "another file behind conda": (
        [SUITE, EDIT, ("conda run -n shop python -m pytest tests/test_b.py", GREEN)],
        STILL_RED,
    ),
    "another file behind an unknown launcher": (
        [SUITE, EDIT, ("inside pytest tests/test_b.py", GREEN)],
        STILL_RED,
    ),
    "the first of two linters": (
        [("ruff check .; bandit -r . | tail", "Found 1 error."), ("bandit -r .",)],
        "lint failing, other lint passing",
    ),
    "a rerun whose output is thrown away": (
        [("npx tsc | head", TYPE_ERROR), ("npx tsc >/dev/null; git log -1", "Fix")],
        "type check failing",
    ),
    "a rerun of a failure that only its status showed": (
        [("npx tsc", "broken", 1), ("npx tsc | tail; git log -1", "broken\nFix")],
        "type check failing",
    ),
    "a filter is green": ([SUITE, ("pytest -k 'not cart'", GREEN)], STILL_RED),
    "the red test is left out": ([SUITE, ("pytest --deselect a.py::b", GREEN)], STILL_RED),
    "it was changed and not run": ([SUITE, EDIT], STILL_RED),
    "another runner is green": (
        [SUITE, ("npx jest", JEST_GREEN)],
        f"{STILL_RED}, other tests passing (5 passed)",
    ),
    "a script says nothing": ([SUITE, ("npm test",)], f"{STILL_RED}, other tests passing"),
    "another folder is green": (
        [("cd api && pytest", RED, 1), ("cd web && pytest", GREEN)],
        "tests failing (3 failed, 21 passed)",
    ),
    "unit tests are green": (
        [("npm run test:e2e", "", 1), ("npm run test:unit", JEST_GREEN)],
        "tests failing, other tests passing (5 passed)",
    ),
    "a narrow run breaks": (
        [("pytest", GREEN), ("pytest a.py", "1 failed, 1 passed in 1s", 1)],
        "tests failing (1 failed, 11 passed)",
    ),
    "a coverage gate": ([("pytest --cov", GREEN, 1)], "tests failing (12 passed)"),
    "a collection error": ([("pytest", GREEN), ("pytest", "ImportError", 4)], "tests failing"),
    "go behind a pipe": ([("go test ./... | tail", GO_RED)], "tests failing"),
    "a test that prints not found": (
        [("go test ./...", f"a_test.go:3: x: command not found\n{GO_RED}", 1)],
        "tests failing",
    ),
    "a part of the go package is green": (
        [("go test ./...", GO_RED, 1), ("go test -run B ./a", GO_GREEN)],
        "tests failing",
    ),
    "another go package is green": (
        [("go test ./...", GO_RED, 1), ("go test .", "ok  \tshop\t0.1s")],
        "tests failing",
    ),
    "an exit status that is thrown away": ([("pytest || true", RED)], STILL_RED),
    "types behind a pipe": ([("npx tsc --noEmit | head", TYPE_ERROR)], "type check failing"),
    "a script behind a pipe": ([("pnpm lint | tail", " ELIFECYCLE  failed")], "lint failing"),
    "a build": ([("cd web && npm run build", "", 2)], "build failing"),
    "the first of a chain": ([("ruff check . && pytest", "Found 2 errors.", 1)], "lint failing"),
    "the last of a chain": ([("ruff check . && pytest", RED, 1)], f"{STILL_RED}, lint passing"),
    "after green tests": (
        [("pytest && mypy .", GREEN, 1)],
        f"type check failing, {CLEARED}",
    ),
    "a hook stops the commit": ([("git commit -m x", "lint failed", 1)], "commit failing"),
    "after staging": ([("git add -A && git commit -m x", "no", 1)], "commit failing"),
    "a script after an install": ([("pnpm i && pnpm build", " ELIFECYCLE ", 1)], "build failing"),
    "a push": (
        [("git add . && git commit -m x && git push", f"{COMMITTED}\n{REJECTED}", 1)],
        "push failing, committed",
    ),
    "a commit in a sandbox": (
        [("git commit -m x", "fatal: .git/index.lock: Operation not permitted", 128)],
        "commit failing",
    ),
    "a piped lint with errors in a form that we do not know": (
        [("npm run lint", "", 1), ("npm run lint | tail", "a.ts: 3 things are wrong")],
        "lint failing",
    ),
    "a status that is echoed": ([('make build; echo "exit $?"', "exit 2")], "build failing"),
    "a gate of the project's own": ([("python scripts/check.py", "", 1)], "project check failing"),
    "a gate that fails after green tests": (
        [("./scripts/ci.sh", GREEN, 1)],
        f"project check failing, {CLEARED}",
    ),
    "a launcher": ([("corepack pnpm run lint", "", 1)], "lint failing"),
    "a script that does not show the red file": (
        [("npm test", RED_FILE, 1), ("npm run test:unit", f"PASS src/b.test.ts\n{JEST_GREEN}")],
        "tests failing (1 failed, 4 passed)",
    ),
    "all tests are skipped": ([SUITE, EDIT, ("pytest", "12 skipped in 1s")], STILL_RED),
    "a log that is read later": (
        [("pytest > /tmp/t.log 2>&1 &",), ("tail /tmp/t.log", RED)],
        STILL_RED,
    ),
    "a deploy": ([("fly deploy", "", 1)], "deploy failing"),
    "only the preview deploys": ([("vercel --prod", "", 1), ("vercel",)], "deploy failing"),
}
SOUND = {
    "the mended package is cut from the output": (
        [("go test ./a/...", GO_RED, 1), ("go test ./a/... | tail -1", "ok  \tshop/a/z\t0.1s")],
        "tests passing",
    ),
    "only the stashed code is red": (
        [("git stash; pytest | tail; git stash pop; pytest | tail", f"{RED}\n{GREEN}")],
        CLEARED,
    ),
    "another spelling": ([SUITE, EDIT, ("uv run python -m pytest -x -n 4 tests/", GREEN)], CLEARED),
    "through a task": ([SUITE, ("make test", GREEN)], CLEARED),
    "without its task": ([("npm test", JEST_RED, 1), ("npx jest",)], "tests passing"),
    "whole after narrow": ([("pytest a.py::b -k c", RED, 1), ("pytest", GREEN)], CLEARED),
    "a wider filter": (
        [("pytest -k cart_total", RED, 1), ("pytest -k 'cart or b'", GREEN)],
        CLEARED,
    ),
    "each red file in turn": (
        [("pytest a.py b.py", RED, 1), ("pytest a.py", GREEN), ("pytest b.py", GREEN)],
        "tests passing (24 passed)",
    ),
    "a package by its folder": (
        [("pnpm --filter @shop/api test", JEST_RED, 1), ("cd apps/api && npx jest", JEST_GREEN)],
        "tests passing (5 passed)",
    ),
    "go without counts": (
        [("go test ./a", GO_RED, 1), ("go test ./... 2>&1 | tail", GO_GREEN)],
        "tests passing",
    ),
    "the go package that failed": (
        [("mise run test", GO_RED, 1), ("go test ./a", GO_GREEN)],
        "tests passing",
    ),
    "not found": ([("pytest", "pytest: command not found", 127), ("npm test", GREEN)], CLEARED),
    "a sandbox": ([("pnpm test", "Error: getaddrinfo ENOTFOUND example.com", 1)], ""),
    "no such module": ([("python -m pytest", "/bin/python: No module named pytest", 1)], ""),
    "no such script": ([("npm run lint", 'npm error Missing script: "lint"', 1)], ""),
    "the wrong folder": ([("cd api && pytest", "bash: cd: api: No such file or directory", 1)], ""),
    "no match": ([("rg secret src", "", 1)], ""),
    "no match in output": ([("go vet ./... | grep cart", "", 1)], ""),
    "a chain that cannot be pinned": ([("go build -o x . && ./x --bad", "usage", 2)], ""),
    "something after green tests": ([("pytest && ./smoke", GREEN, 1)], STALE),
    "the code before the change": ([("git stash && pytest; git stash pop", RED)], ""),
    "nothing to commit": ([("git commit -m x", "nothing to commit, working tree clean", 1)], ""),
    "nothing staged": ([("git add x && git commit", "fatal: pathspec 'x' did not", 128)], ""),
    "a second push": ([("git push", REJECTED, 1), ("git pull -r && git push",)], "pushed"),
    "tests that compile": ([("go build ./...", "", 1), ("go test ./...",)], "tests passing"),
    "the faulty file": (
        [("ruff check .", "a.py:1:1: F401 x\nFound 1 error.", 1), ("ruff check a.py",)],
        "lint passing",
    ),
    "a git hook": (
        [
            ("bun run test", "1 pass\n1 fail\n1 error", 1),
            ("rtk git commit", f"$ bun test\n{COMMITTED}"),
        ],
        "committed",
    ),
    "committed by hand": (
        [("git commit", "", 128), ("git status", "nothing to commit, working tree clean")],
        "",
    ),
    "silence behind a pipe clears a failure, and is no green": (
        [("bun run lint", "", 1), ("bun run lint | tail", "$ biome check --error-on-warnings")],
        "",
    ),
    "a formatter": ([("prettier --check .", "", 1), ("prettier --write .",)], ""),
    "a gate": ([("make ci", TYPE_ERROR, 2), ("make ci",)], "project check passing"),
    "changed since": (
        [("pytest", GREEN), ("mypy .",), EDIT],
        "tests stale (12 passed), type check stale",
    ),
    "only a part since": (
        [("pytest", GREEN), EDIT, ("pytest a.py", "1 passed in 1s")],
        "tests stale (12 passed)",
    ),
    "a piped build that is not understood": ([("npm run build | tail", "2 things broke")], ""),
    "another tool's line of success": (
        [("eslint . | tail", "All checks passed!\na.ts is wrong")],
        "",
    ),
    "a rerun among other output": (
        [("npx tsc | head", TYPE_ERROR), ("npx tsc | tail -3; git log -1", "Fix")],
        "",
    ),
    "a formatter behind a pipe": (
        [
            ("prettier --check a.ts | tail", "[warn] a.ts\n[warn] Code style issues found in"),
            ("prettier --write a.ts | tail -1", "a.ts 12ms"),
        ],
        "",
    ),
    "a script that breaks the source and runs the tests": (
        [("python - <<E\nopen('cart.py', 'w').write(bad); subprocess.run(tests)\nE", RED)],
        "",
    ),
    "the coverage of one file": (
        [("pytest a/test_a.py", f"FAIL Required test coverage of 80% not reached.\n{GREEN}", 1)],
        CLEARED,
    ),
    "a fault that is put in to try the tests": (
        [("python break.py; pytest | tail; cp /tmp/cart.orig cart.py", RED)],
        "",
    ),
    "output that head has cut": ([("go test ./... | head -1", GO_GREEN)], ""),
    "a filter that hides failures": ([("go test ./... | grep ^ok", GO_GREEN)], ""),
    "no test matched": ([("go test -run X ./a", "ok  \tshop/a\t0.1s [no tests to run]")], ""),
    "an echo after success": ([("mypy . && echo FINE || echo BAD", "FINE")], "type check passing"),
    "an echoed status of 0": ([('make build; echo "exit $?"', "exit 0")], "build passing"),
    "the status of tail": ([('make build | tail; echo "exit $?"', "x\nexit 0")], ""),
    "MSBuild in Portuguese": ([("dotnet build | tail", "2 Aviso(s)\n0 Erro(s)")], "build passing"),
    "a gate that passes": ([("uv run python scripts/check.py",)], "project check passing"),
    "a script that only sounds like a gate": ([("python check_users.py", "", 1)], ""),
    "a script that shows the red file": (
        [("npm test", RED_FILE, 1), ("npm run test:unit", f"PASS src/a.test.ts\n{JEST_GREEN}")],
        "tests passing (5 passed)",
    ),
    "a script that echoes the red file's folder": (
        [
            ("npx jest src/a.test.ts", JEST_RED, 1),
            ("npm run test:unit", f"> jest src\n{JEST_GREEN}"),
        ],
        "tests passing (5 passed)",
    ),
    "the go package with its tags": (
        [("mise run test:ci", GO_RED, 1), ("go test -tags=integration ./a", GO_GREEN)],
        "tests passing",
    ),
    "a green log": ([("pytest > /tmp/t.log 2>&1 &",), ("cat /tmp/t.log", GREEN)], CLEARED),
    "a log of a tree that has changed": (
        [("pytest > /tmp/t.log 2>&1 &",), EDIT, ("cat /tmp/t.log", GREEN)],
        STALE,
    ),
    "another log": ([("pytest > /tmp/t.log 2>&1 &",), ("cat /tmp/old.log", RED)], ""),
    "an edit later on the line": ([("pytest && sed -i s/a/b/ a.py", GREEN)], STALE),
    "an edit earlier on the line": ([("sed -i s/a/b/ a.py && pytest", GREEN)], CLEARED),
    "a hook has run the tests again": (
        [("pytest", GREEN), EDIT, ("git commit -am x", f"$ pytest\n{COMMITTED}")],
        f"{CLEARED}, committed",
    ),
    "a scratch file since": ([("pytest", GREEN), ("echo x > /tmp/a.py",)], CLEARED),
    "a heredoc since": ([("pytest", GREEN), ("cat >a.py <<E\nE",)], "tests stale (12 passed)"),
}


def after(machine, steps, *, edits=True):
    transcript = Transcript(machine, "Go")
    for step in [EDIT] * edits + steps:
        transcript.bash(*step) if step else transcript.edit("cart.py")
    transcript.answer()
    machine.sync()
    return machine.sessions()[0]


@pytest.mark.parametrize("case", FAILING | SOUND)
def test_how_the_checks_stand(machine, case):
    steps, expected = (FAILING | SOUND)[case]
    session = after(machine, steps)
    assert ", ".join(text.checks(session.checks)) == expected
    assert (session.state, session.is_failing) == ("done", case in FAILING)
    assert machine.report().outcome == ("failed" if case in FAILING else "done")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("make -j4 test", "tests"),
        ("just test-unit", "tests"),
        ("mise run test", "tests"),
        ("mise test", "tests"),
        ("task lint", "lint"),
        ("npx nx run shop:test", "tests"),
        ("nx affected --target=build", "build"),
        ("pnpm turbo run typecheck", "types"),
        ("tox", "tests"),
        ("tox -e py312", "tests"),
        ("tox -e lint", "lint"),
        ("nox -s mypy", "types"),
        ("bazel test //...", "tests"),
        ("yarn workspace web check-types", "types"),
        ("bun run format:check", "lint"),
        ("npm run deploy:staging", "deploy"),
        ("docker compose -f ci.yml run --rm web sh -c 'cd api && pytest'", "tests"),
        ("docker-compose run tests", "tests"),
        ("./scripts/test.sh", "tests"),
    ],
)
def test_task_runners_are_seen_through(machine, command, kind):
    session = after(machine, [(command, "", 1)])
    assert [(check.kind, check.standing) for check in session.checks] == [(kind, "failing")]


def test_a_task_is_the_tool_that_its_runner_says_it_ran(machine):
    steps = [("pnpm compile", f"> shop@1 compile\n> tsc -p .\n{TYPE_ERROR}", 2), ("npx tsc",)]
    assert not after(machine, steps).is_failing


def test_a_task_is_not_blamed_on_the_tool_of_another(machine):
    output = "[lint:sh] $ shellcheck a.sh\n[lint:go] 1 issues:"
    assert after(machine, [("mise run lint", output, 1)]).checks[0].tool == "mise"


def test_a_shell_that_stays_in_its_folder_is_followed(machine):
    transcript = Transcript(machine, "Go").edit("a.py").bash("cd api && pytest", RED, 1)
    transcript.cwd += "/web"
    transcript.pytest(12).answer()
    assert machine.report().outcome == "failed"
    transcript.cwd = "/work/shop/api"
    transcript.pytest(12).answer()
    assert machine.report().outcome == "done"


def test_a_diagnosis_is_no_failure_but_a_failed_deploy_is(machine):
    session = after(machine, [SUITE], edits=False)
    assert (session.verdict, session.has_failing_tests) == (None, True)
    report = machine.report()
    assert (report.outcome, "The tests failed" in report.summary) == ("done", True)
    machine.run("forget", "last", "--yes")
    assert after(machine, [("fly deploy", "", 1)], edits=False).is_failing


def test_list_show_and_the_filters_use_the_same_verdict(machine):
    Transcript(machine, "Mended").pytest(2, 1).edit("a.py").pytest(3).answer()
    Transcript(machine, "Broken").edit("a.py").pytest(2, 1).bash("pytest b.py", GREEN).answer()
    machine.sync()
    assert len(machine.json("list", "--json", "--tests", "failed")) == 2
    [broken] = machine.json("list", "--json", "--tests", "failing")
    tests = {"passed": 2, "failed": 1}
    assert (broken["state"], broken["verdict"], broken["tests"]) == ("done", "failing", tests)
    check = {"kind": "tests", "tool": "pytest", "standing": "failing", "changed_since": False}
    more = {"tests": tests, "skipped": 0, "scope": "whole", "already_failing": False}
    assert broken["checks"] == [check | more]
    for command in ["list", "--tests", "failing"], ["show", broken["id"]]:
        assert "✗ failing" in machine.run(*command).stdout.splitlines()[1]


@pytest.mark.parametrize(
    ("command", "standing"),
    [
        ("rm cart.py", "stale"),
        ("python scripts/migrate.py", "stale"),
        ("python -c \"open('a.py', 'w').write('')\"", "stale"),
        ("ruff format .", "stale"),
        ("npm run lint:fix", "stale"),
        ("npm install left-pad", "stale"),
        ("git pull", "stale"),
        ("git checkout -- cart.py", "stale"),
        ("some-generator --all", "stale"),
        ("echo x >> requirements.txt", "stale"),
        ("> cart.py", "stale"),
        ("ls 2>cart.py", "stale"),
        ("fix() { sed -i s/a/b/ cart.py; }; fix", "stale"),
        ('echo "$(rm cart.py)"', "stale"),
        ('echo "$(git status)" 2>/tmp/errors', "passing"),
        ("sort -o cart.py cart.py", "stale"),
        ("rubocop -a", "stale"),
        ("git submodule update", "stale"),
        ("npx biome init", "stale"),
        ("pytest --collect-only", "passing"),
        ("source ./secrets.sh", "passing"),
        ("echo x >> README.md", "passing"),
        ("rm -rf node_modules dist __pycache__", "passing"),
        ("python -c 'import cart; print(cart.total([]))'", "passing"),
        ("npm run lint", "passing"),
        ("npm ci", "passing"),
        ("go build -o /tmp/shop .", "passing"),
        ("git add -A && git stash list && git checkout -b fix", "passing"),
        ("gh pr merge 3 --squash", "passing"),
        ("cd /tmp/try && ./run.sh", "passing"),
        ("some-tracker list", "passing"),
    ],
)
def test_without_snapshots_a_command_that_may_write_source_makes_tests_stale(
    machine, command, standing
):
    assert after(machine, [("pytest", GREEN), (command,)]).checks[0].standing == standing


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("README.md", "passing"),
        ("docs/a.rst", "passing"),
        ("docs/conf.py", "stale"),
        ("CMakeLists.txt", "stale"),
        ("tests/fixtures/page.md", "stale"),
        ("pyproject.toml", "stale"),
    ],
)
def test_a_change_to_documentation_alone_makes_nothing_stale(machine, path, verdict):
    Transcript(machine, "Go").edit("cart.py").pytest(3).edit(path).answer()
    machine.sync()
    assert machine.sessions()[0].verdict == verdict


def test_a_change_that_is_taken_back_makes_the_tests_fresh_again(machine):
    session = Transcript(machine, "Go").edit("cart.py").pytest(3)
    for old, new, verdict in ("a", "b", "stale"), ("b", "a", "passing"), ("a", "c", "stale"):
        session.edit("cart.py", old, new).answer()
        machine.sync()
        assert machine.sessions()[0].verdict == verdict


def test_a_run_in_another_folder_does_not_speak_for_a_change_in_this_one(machine):
    session = Transcript(machine, "Go").bash("cd api && pytest", GREEN).edit("api/a.py")
    session.bash("cd web && pytest", GREEN).answer()
    machine.sync()
    assert machine.sessions()[0].verdict == "stale"


@pytest.mark.parametrize("cause", ["rm cart.py", "python tweak.py", "git pull", "true"])
def test_green_and_then_red_is_failing_whatever_caused_it(machine, cause):
    session = after(machine, [("pytest", GREEN), (cause,), SUITE], edits=False)
    assert (session.verdict, session.checks[0].already_failing) == ("failing", False)


def test_what_was_red_before_the_first_change_is_said_to_have_been(machine):
    worse = "pytest", "5 failed, 7 passed in 1s", 1
    session = after(machine, [SUITE, EDIT, worse], edits=False)
    assert (session.verdict, session.checks[0].already_failing) == ("failing", True)
    assert (
        "already so before the first change, though only 3 failed then" in machine.report().summary
    )
    machine.run("forget", "last", "--yes")
    mended = after(machine, [SUITE, EDIT, ("pytest", GREEN), EDIT, SUITE], edits=False)
    assert not mended.checks[0].already_failing


@pytest.mark.parametrize(
    ("command", "output", "passed"),
    [
        ("pytest 2>&1 | tail", RED, False),
        ("pytest 2>&1 | tail", GREEN, True),
        ('npm test > /tmp/t.log; echo "EXIT=$?"', "EXIT=1", False),
    ],
)
def test_a_background_run_counts_when_its_output_file_is_read(machine, command, output, passed):
    session = Transcript(machine, "Go").edit("cart.py")
    session.bash(command, "Running in the background", details={"backgroundTaskId": "b1"})
    session.read("/tmp/claude/tasks/b1.output", f"     1→{output}").answer()
    machine.sync()
    assert machine.sessions()[0].verdict == ("passing" if passed else "failing")


def test_the_verdict_filter_picks_each_session_once(machine):
    Transcript(machine, "failing").edit("a.py").pytest(2, 1).answer()
    Transcript(machine, "stale").pytest(3).edit("a.py").answer()
    Transcript(machine, "passing").edit("a.py").bash(
        "pytest -k a", "1 passed, 2 skipped in 1s"
    ).answer()
    Transcript(machine, "none").edit("a.py").answer()
    machine.sync()
    found = {v: machine.json("list", "--json", "--verdict", v) for v in VERDICTS}
    assert {v: [s["title"] for s in own] for v, own in found.items()} == {v: [v] for v in VERDICTS}
    [check] = found["passing"][0]["checks"]
    assert (check["scope"], check["skipped"], check["tests"]) == (
        "subset",
        2,
        {"passed": 1, "failed": 0},
    )
    assert "~ untested" in machine.run("list", "--verdict", "none").stdout
    assert "It is untested" in machine.report(found["none"][0]["id"]).summary
