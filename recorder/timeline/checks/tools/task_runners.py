"""Tools that run a project's own targets, whose names tell what kind of check they are."""

from recorder.model.checks import Kind, Tests
from recorder.model.steps import Verb
from recorder.timeline.checks.summaries import (
    Summary,
    remainder,
)
from recorder.timeline.checks.tools.row import (
    Tasks,
    Tool,
)

ROWS = (
    Tool(
        "npm",
        Verb.RUN,
        is_javascript=True,
        options={"-w": "--workspace"},
        tasks=Tasks(
            takes_one=True,
            failed={
                "npm (?:ERR!|error) (?:Lifecycle script|Test failed)": (
                    "npm error Lifecycle script `lint` failed"
                ),
            },
        ),
        never_ran={
            ".*Missing script": 'npm error Missing script: "test"',
            ".*could not determine executable": "npm error could not determine executable to run",
            r".*Could not read package\.json": "npm error enoent Could not read package.json",
        },
    ),
    Tool(
        "pnpm",
        Verb.RUN,
        is_javascript=True,
        tasks=Tasks(
            takes_one=True,
            filters_packages=True,
            failed={
                r"\[?ELIFECYCLE": "ELIFECYCLE  Command failed with exit code 1.",
                r"\[?ERR_PNPM_RECURSIVE_\w+_FAIL": "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  web lint",
            },
            ran_nothing={
                "No projects matched|None of the selected packages has": (
                    'None of the selected packages has a "lint" script'
                ),
            },
        ),
        never_ran={
            r".*ERR_PNPM_\w*NO_(?:SCRIPT|IMPORTER|PKG)": "ERR_PNPM_NO_IMPORTER_MANIFEST_FOUND",
            ".*No (?:projects|packages) matched": 'No projects matched the filters in "/shop"',
        },
    ),
    Tool(
        "yarn",
        Verb.RUN,
        is_javascript=True,
        tasks=Tasks(
            takes_one=True,
            failed={"error Command failed with exit": "error Command failed with exit code 1."},
        ),
        never_ran={r'.*Command "\S+" not found': 'error Command "test" not found.'},
    ),
    Tool(
        "bun",
        Verb.RUN,
        is_javascript=True,
        tasks=Tasks(
            takes_one=True,
            filters_packages=True,
            failed={
                'error: (?:script )?"[^"]+" exited with': 'error: script "lint" exited with code 1',
                ".*Exited with code [1-9]": "web lint: Exited with code 1",
            },
        ),
        never_ran={".*Script not found": 'error: Script not found "lint"'},
    ),
    Tool("deno", Verb.RUN, is_javascript=True, tasks=Tasks(takes_one=True)),
    Tool(
        "turbo",
        Verb.RUN,
        is_npm_bin=True,
        finds_root=True,
        tasks=Tasks(
            filters_packages=True,
            failed={".*ERROR +run failed": "ERROR  run failed: command  exited (1)"},
            ran_nothing={"Tasks: +0 successful, 0 total": "Tasks:    0 successful, 0 total"},
        ),
        passed={
            r"Tasks: +(?P<all>[1-9]\d*) successful, (?P=all) total": "Tasks: 4 successful, 4 total"
        },
        signs_also_for=(Kind.TESTS, Kind.LINT, Kind.TYPES, Kind.BUILD),
        only_asks="--dry",
    ),
    Tool(
        "nx",
        Verb.RUN,
        is_npm_bin=True,
        finds_root=True,
        tasks=Tasks(
            takes_one=True,
            options=("-t", "--target", "--targets"),
            failed={"NX +Running target.* failed": "NX   Running target lint for web failed"},
            ran_nothing={">? *NX +No (?:tasks|projects).* were run": "NX   No tasks were run"},
        ),
    ),
    Tool("lerna", Verb.RUN, is_javascript=True, tasks=Tasks()),
    Tool(
        "make",
        Verb.RUN,
        tasks=Tasks(
            default="build",
            failed={r"make(?:\[\d+\])?: \*\*\* .*Error \d": "make: *** [Makefile:2: lint] Error 1"},
        ),
        never_ran={
            "make.*(?:No rule to make target|No targets specified)": (
                "make: *** No rule to make target 'lint'.  Stop."
            ),
        },
        only_asks="-n --just-print --recon -q --question -t --touch",
    ),
    Tool(
        "just",
        Verb.RUN,
        finds_root=True,
        tasks=Tasks(
            passes_options_on=True,
            failed={r"error: [Rr]ecipe `\S+` failed": "error: Recipe `lint` failed"},
        ),
        never_ran={"error: Justfile does not contain": "error: Justfile does not contain `lint`."},
        only_asks="-n --show -s",
    ),
    Tool(
        "task",
        Verb.RUN,
        finds_root=True,
        tasks=Tasks(failed={"task: Failed to run task": 'task: Failed to run task "lint"'}),
        never_ran={r'task: Task "\S+" does not exist': 'task: Task "lint" does not exist'},
        only_asks="-n --dry --summary",
    ),
    Tool(
        "mise",
        Verb.RUN,
        finds_root=True,
        tasks=Tasks(
            takes_one=True,
            passes_options_on=True,
            failed={".*ERROR +task failed": "[lint] ERROR task failed"},
            passed=r"\[{}\] Finished in .*",
        ),
        never_ran={
            r".*[Nn]o task \S+ found": "mise ERROR no task lint found",
            ".*is not trusted": "mise ERROR Config file /shop/mise.toml is not trusted.",
        },
        only_asks="-n",
    ),
    Tool(
        "tox",
        Verb.RUN,
        tasks=Tasks(
            options=("-e",),
            only_by_option=True,
            default="test",
            failed={r"evaluation failed :\(": "evaluation failed :( (1.20 seconds)"},
        ),
        only_asks="list config -l -a --listenvs --showconfig --notest",
    ),
    Tool(
        "nox",
        Verb.RUN,
        tasks=Tasks(
            options=("-s", "-e"),
            only_by_option=True,
            default="test",
            failed={r"nox > Session \S+ failed": "nox > Session lint failed."},
        ),
        only_asks="-l --list-sessions --install-only",
    ),
    Tool(
        "mvn",
        Verb.RUN,
        tasks=Tasks(skip_tests=("-DskipTests", "-Dmaven.test.skip")),
        summaries=(
            Summary(
                cue="Tests run: ",
                # The line of each class goes on with its time, and is left out.
                pattern=r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+,"
                r" Skipped: \d+(?:, Flakes: \d+)?$",
                read=remainder("tests run", "failure,error", "skipped", word_first=True),
                example=(
                    "[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 1",
                    Tests(passed=5, failed=2, skipped=1),
                ),
            ),
        ),
        failed={r"\[INFO\] BUILD FAILURE": "[INFO] BUILD FAILURE"},
        passed={r"\[INFO\] BUILD SUCCESS": "[INFO] BUILD SUCCESS"},
        signs_also_for=(Kind.TESTS, Kind.BUILD),
        ran_nothing={r"\[INFO\] (?:Tests are skipped|No tests to run)": "[INFO] No tests to run."},
    ),
    Tool(
        "gradle",
        Verb.RUN,
        tasks=Tasks(),
        options={"-x": "--exclude"},
        summaries=(
            Summary(
                cue=" completed, ",
                pattern=r"\d+ tests? completed(?:, \d+ (?:failed|skipped))+$",
                read=remainder("test", "failed", "skipped"),
                example=(
                    "7 tests completed, 2 failed, 1 skipped",
                    Tests(passed=4, failed=2, skipped=1),
                ),
            ),
        ),
        failed={"BUILD FAILED": "BUILD FAILED in 2s"},
        passed={"BUILD SUCCESSFUL": "BUILD SUCCESSFUL in 2s"},
        signs_also_for=(Kind.TESTS, Kind.BUILD),
        only_asks="-m",
        ran_nothing={r"> Task \S*:test\w* (?:NO-SOURCE|SKIPPED)": "> Task :app:test NO-SOURCE"},
        ran_some={
            r"> Task \S*:test(?!Classes)\w*(?: UP-TO-DATE| FROM-CACHE)?$": "> Task :lib:test"
        },
    ),
    Tool("composer", Verb.RUN, tasks=Tasks(takes_one=True)),
    Tool("poe", Verb.RUN, tasks=Tasks(takes_one=True)),
    Tool("rake", Verb.RUN, tasks=Tasks()),
    Tool("sbt", Verb.RUN, tasks=Tasks()),
)
