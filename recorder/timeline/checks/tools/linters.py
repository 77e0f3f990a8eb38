"""Linters, formatters and type checkers."""

from recorder.model.checks import Kind
from recorder.model.steps import Verb
from recorder.timeline.checks.tools.row import (
    CARGO_FINISHED,
    CARGO_OPTIONS,
    GO_ERROR,
    RUST_ERROR,
    Tool,
)

ROWS = (
    # These lint.
    Tool(
        "ruff",
        Verb.LINT,
        commands=("ruff", "ruff check"),
        failed={
            r"Found [1-9]\d* errors?\.$": "Found 2 errors.",
            r"Found \d+ errors \(\d+ fixed, [1-9]": "Found 3 errors (1 fixed, 2 remaining).",
        },
        passed={
            "All checks passed!": "All checks passed!",
            r"Found \d+ errors? \(\d+ fixed, 0 rem": "Found 1 error (1 fixed, 0 remaining).",
        },
        never_ran={".*E902 ": "nowhere:1:1: E902 No such file or directory (os error 2)"},
        only_asks="--show-files --show-settings",
        ran_nothing={
            "warning: No Python files found": "warning: No Python files found under the path"
        },
    ),
    Tool("flake8", Verb.LINT, failed={r"\S+:\d+:\d+: [A-Z]{1,4}\d{3,4} ": "a.py:1:1: F401 'os'"}),
    Tool(
        "eslint",
        Verb.LINT,
        is_npm_bin=True,
        failed={
            r"✖ \d+ problems? \([1-9]": "✖ 3 problems (1 error, 2 warnings)",
            r"\d+:\d+ +[Ee]rror:? ": "3:7  error  'rate' is not defined  no-undef",
            "ESLint found too many warnings": "ESLint found too many warnings (maximum: 0).",
        },
        passed={
            r"✖ \d+ problems? \(0 errors": "✖ 2 problems (0 errors, 2 warnings)",
        },
        never_ran={".*No files matching the pattern": 'No files matching the pattern "src" found.'},
        only_asks="-v --env-info --inspect-config",
    ),
    Tool(
        "oxlint",
        Verb.LINT,
        is_npm_bin=True,
        failed={r"Found \d+ warnings? and [1-9]\d* errors?": "Found 0 warnings and 1 error."},
        passed={r"Found \d+ warnings? and 0 errors": "Found 2 warnings and 0 errors."},
    ),
    Tool(
        "biome",
        Verb.LINT,
        is_npm_bin=True,
        failed={"× Some (?:errors|warnings) were emitted": "× Some errors were emitted."},
        passed={
            r"Checked \d+ files? in \w+\. (?:No fixes applied|Fixed \d+ files?)\.$"
            r"(?!\nFound \d+ error)": ("Checked 29 files in 10ms. No fixes applied.")
        },
        never_ran={".*No files were processed": "× No files were processed in these paths."},
        only_asks="init migrate explain rage search",
    ),
    Tool(
        "golangci-lint",
        Verb.LINT,
        failed={r"\d+ issues:$": "2 issues:"},
        passed={r"0 issues\.": "0 issues."},
        only_asks="linters formatters cache config migrate",
    ),
    Tool("go vet", Verb.LINT, implies=("go build",), failed=GO_ERROR, only_asks="-n"),
    Tool(
        "pre-commit",
        Verb.LINT,
        failed={r".*\.{5}Failed$": "ruff..............Failed"},
        only_asks="install install-hooks uninstall autoupdate clean gc "
        "sample-config validate-config",
        ran_nothing={
            r".*\.{3}(?:\(no files to check\))?Skipped$": "ruff...(no files to check)Skipped"
        },
        ran_some={r".*\.{3}Passed$": "mypy..............Passed"},
    ),
    Tool(
        "rubocop",
        Verb.LINT,
        failed={r"\d+ files? inspected, [1-9]": "4 files inspected, 2 offenses detected"},
        passed={r"\d+ files? inspected, no offenses": "4 files inspected, no offenses detected"},
        options={"-a": "--fix", "-A": "--fix"},
        ran_nothing={"0 files inspected": "0 files inspected, no offenses detected"},
    ),
    Tool(
        "markdownlint",
        Verb.LINT,
        failed={r"\S+:\d+(?::\d+)? (?:error )?MD\d+/": "README.md:3:81 MD013/line-length"},
        reads_documents=True,
    ),
    Tool(
        "cargo clippy", Verb.LINT, options=CARGO_OPTIONS, failed=RUST_ERROR, passed=CARGO_FINISHED
    ),
    Tool(
        "next lint",
        Verb.LINT,
        is_npm_bin=True,
        passed={"✔ No ESLint warnings or errors": "✔ No ESLint warnings or errors"},
    ),
    Tool("stylelint", Verb.LINT, is_npm_bin=True),
    Tool("actionlint", Verb.LINT),
    Tool("bandit", Verb.LINT),
    Tool("deno lint", Verb.LINT),
    Tool("gosec", Verb.LINT),
    Tool("govulncheck", Verb.LINT),
    Tool("hadolint", Verb.LINT),
    Tool("knip", Verb.LINT),
    Tool("ktlint", Verb.LINT),
    Tool(
        "markdownlint-cli2",
        Verb.LINT,
        passed={r"Summary: 0 error\(s\)": "Summary: 0 error(s)"},
        reads_documents=True,
    ),
    Tool("mix credo", Verb.LINT),
    Tool("phpcs", Verb.LINT),
    Tool(
        "pylint",
        Verb.LINT,
        failed={r"\S+:\d+:\d+: [CRWEF]\d{4}: ": "cart.py:1:0: E0602: Undefined variable"},
    ),
    Tool("revive", Verb.LINT),
    Tool("semgrep", Verb.LINT),
    Tool("shellcheck", Verb.LINT),
    Tool("staticcheck", Verb.LINT),
    Tool("swiftlint", Verb.LINT),
    Tool("yamllint", Verb.LINT),
    # These format, or with an option such as --check, lint.
    Tool(
        "prettier",
        Verb.FORMAT,
        is_npm_bin=True,
        failed={r"\[warn\] Code style issues": "[warn] Code style issues found in 2 files."},
        passed={"All matched files use Prettier": "All matched files use Prettier code style!"},
    ),
    Tool(
        "ruff format",
        Verb.FORMAT,
        failed={"Would reformat: ": "Would reformat: cart.py"},
        passed={r"\d+ files? already formatted$": "9 files already formatted"},
    ),
    Tool(
        "cargo fmt",
        Verb.FORMAT,
        options=CARGO_OPTIONS,
        failed={r"Diff in \S+": "Diff in /shop/src/lib.rs:3:"},
    ),
    Tool(
        "mix format",
        Verb.FORMAT,
        failed={r"\*\* \(Mix\) mix format failed": "** (Mix) mix format failed due to a check."},
    ),
    Tool("biome format", Verb.FORMAT, is_npm_bin=True),
    Tool("oxfmt", Verb.FORMAT, is_javascript=True),
    Tool("black", Verb.FORMAT),
    Tool("clang-format", Verb.FORMAT),
    Tool("deno fmt", Verb.FORMAT),
    Tool("dotnet format", Verb.FORMAT),
    Tool("go fmt", Verb.FORMAT),
    Tool("gofmt", Verb.FORMAT),
    Tool("gofumpt", Verb.FORMAT),
    Tool("goimports", Verb.FORMAT),
    Tool("isort", Verb.FORMAT),
    Tool("rustfmt", Verb.FORMAT),
    Tool("shfmt", Verb.FORMAT),
    Tool("terraform fmt", Verb.FORMAT),
    # These check types.
    Tool(
        "mypy",
        Verb.TYPECHECK,
        failed={
            r"Found \d+ errors? in \d+ files?": "Found 1 error in 1 file (checked 9 source files)",
            r"\S+\.pyi?:\d+(?::\d+)?: error: ": 'cart.py:3: error: Name "rate" is not defined',
        },
        passed={"Success: no issues found": "Success: no issues found in 9 source files"},
    ),
    Tool(
        "pyright",
        Verb.TYPECHECK,
        failed={r"[1-9]\d* errors?, \d+ warning": "2 errors, 0 warnings, 0 informations"},
        passed={r"0 errors, \d+ warning": "0 errors, 1 warning, 0 informations"},
    ),
    Tool(
        "tsc",
        Verb.TYPECHECK,
        is_npm_bin=True,
        options={"-p": "--manifest-path", "--project": "--manifest-path", "--target": "-o"},
        failed={r".*\berror TS\d+: ": "src/a.ts(1,1): error TS2304: Cannot find name 'x'."},
        never_ran={
            "This is not the tsc command": "This is not the tsc command you are looking for",
            ".*error TS50(?:23|57|58)": "error TS5058: The specified path does not exist: 'web'.",
        },
        signs_also_for=(Kind.BUILD,),
        only_asks="-v --listFilesOnly",
    ),
    Tool("tsc", Verb.TYPECHECK, commands=("vue-tsc",), is_npm_bin=True),
    Tool("tsc", Verb.TYPECHECK, commands=("tsgo",)),
    Tool(
        "svelte-check",
        Verb.TYPECHECK,
        is_npm_bin=True,
        failed={"svelte-check found [1-9]": "svelte-check found 2 errors and 0 warnings"},
        passed={"svelte-check found 0 errors": "svelte-check found 0 errors and 1 warning"},
    ),
    Tool(
        "cargo check",
        Verb.TYPECHECK,
        options=CARGO_OPTIONS,
        failed=RUST_ERROR,
        passed=CARGO_FINISHED,
    ),
    Tool("astro check", Verb.TYPECHECK, is_npm_bin=True),
    Tool("basedpyright", Verb.TYPECHECK),
    Tool("deno check", Verb.TYPECHECK),
    Tool("flow check", Verb.TYPECHECK),
    Tool("mix dialyzer", Verb.TYPECHECK),
    Tool("phpstan", Verb.TYPECHECK),
    Tool("pyrefly", Verb.TYPECHECK),
    Tool("ty check", Verb.TYPECHECK),
)
